// Draws a map and a frame on a canvas. Seekers are round and hiders square, as in the pictures.

const GROUNDS = { ".": "#f5f3ed", "~": "#c4e0b4", "+": "#e0d0b4", o: "#daccf0", X: "#384052", "#": "#927c6c" };
const TEAMS = ["#d63031", "#186ade"];
const [SPOT, FLARE, GOLD, FOUND, DARK] = ["#7e57c2", "#d61fa0", "#ffc107", "#1c9654", "#181c26"];
const LARGEST_CELL = 44;
const GLIDE_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 1 : 90;

export class Board {
  /** Below this many pixels a cell, it shows only the part round the frame's `place`. */
  leastCell = 0;
  /** The text on a figure. */
  nameOf = () => "";

  constructor(canvas) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
    addEventListener("resize", () => this.paint());
  }

  setMap({ ground, rooms = [] }) {
    Object.assign(this, { ground, rooms, rows: ground.length, cols: ground[0].length });
  }

  /** A frame's `figures` are [label, team, row, col, facing]. Besides the server's entries it may have `fog`,
   * `own` (a label), `tintKind`, and `marks`: [row, col, kind]. */
  show(frame, glide = false) {
    [this.before, this.frame, this.since] = [glide ? this.frame : null, frame, performance.now()];
    this.paint();
  }

  cellAt(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    const row = Math.floor((event.clientY - top) / this.cell + this.top);
    const col = Math.floor((event.clientX - left) / this.cell + this.left);
    return this.ground[row]?.[col] ? [row, col] : null;
  }

  paint() {
    cancelAnimationFrame(this.request);
    if (!this.frame || !this.canvas.parentElement.clientWidth) return;
    const { frame, before } = this;
    const share = before ? Math.min((performance.now() - this.since) / GLIDE_MS, 1) : 1;
    const between = (from, to) => (from && to.every((x, i) => Math.abs(x - from[i]) <= 2)
      ? to.map((x, i) => from[i] + share * (x - from[i])) : to);
    this.#aim(between(before?.place, frame.place ?? [0, 0]));
    this.#ground();
    for (const box of frame.boxes ?? []) this.#box(box);
    for (const [row, col, kind] of frame.marks ?? []) this.#mark(row + 0.5, col + 0.5, kind);
    for (const [row, col, found] of frame.objects ?? []) this.#star(row, col, 2, 0.55, 0.55, found ? FOUND : GOLD);
    for (const [row, col] of frame.flares ?? []) this.#star(row, col, 8, 0.55, 0.24, FLARE);
    const rank = ([label, team]) => (label === frame.own ? 2 : 1 - team);
    for (const figure of [...(frame.figures ?? [])].sort((a, b) => rank(a) - rank(b))) {
      const earlier = before?.figures.find(([label]) => label === figure[0]);
      this.#figure(figure, between(earlier?.slice(2, 4), figure.slice(2, 4)));
    }
    if (share < 1) this.request = requestAnimationFrame(() => this.paint());
  }

  /** Sizes the canvas to its holder's width and `max-height`, and lets the pen count in cells. */
  #aim([row, col]) {
    const { canvas, rows, cols } = this;
    const [wide, high] = [canvas.parentElement.clientWidth, parseFloat(getComputedStyle(canvas.parentElement).maxHeight)];
    const cell = Math.max(Math.min(wide / cols, high / rows, LARGEST_CELL), this.leastCell);
    const pixels = Math.max(Math.floor(cell * devicePixelRatio), 1);
    this.cell = pixels / devicePixelRatio;
    const [width, height] = [Math.min(wide, cols * this.cell), Math.min(high, rows * this.cell)];
    const size = [width, height].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== size[0] || canvas.height !== size[1]) {
      [canvas.width, canvas.height] = size;
      Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    }
    const corner = (middle, shown, all) => Math.max(Math.min(middle + 0.5 - shown / 2, all - shown), 0);
    [this.down, this.across] = [height / this.cell, width / this.cell];
    [this.top, this.left] = [corner(row, this.down, rows), corner(col, this.across, cols)];
    this.pen.setTransform(pixels, 0, 0, pixels, -Math.round(this.left * pixels), -Math.round(this.top * pixels));
  }

  #ground() {
    const { pen, frame, cols } = this;
    const sight = new Set(frame.sight);
    const tint = frame.tint && Int8Array.from(atob(frame.tint), (byte) => byte.charCodeAt(0));
    const line = 1 / (this.cell * devicePixelRatio);
    for (let row = Math.floor(this.top); row < Math.min(this.top + this.down, this.rows); row++) {
      for (let col = Math.floor(this.left); col < Math.min(this.left + this.across, cols); col++) {
        const [kind, index] = [this.ground[row][col], row * cols + col];
        const fill = (colour, inset = 0) => {
          pen.fillStyle = colour;
          pen.fillRect(col + inset, row + inset, 1 - inset, 1 - inset);
        };
        if ("X#".includes(kind)) {
          fill(GROUNDS[kind]);
          continue;
        }
        fill("#d9d7d2");
        fill(GROUNDS[kind] ?? GROUNDS["."], line);
        if (sight.has(index)) fill(`rgb(255 232 110 / ${tint ? 0.4 : 0.55})`);
        else if (frame.fog) fill("rgb(80 90 116 / 0.42)");
        if (tint?.[index]) fill(tintColour(tint[index], frame.tintKind));
        if (frame.signals?.includes(this.rooms[index])) fill("rgb(214 48 49 / 0.2)");
        if (kind === "o") this.#shape(null, SPOT, 0.09, () => pen.arc(col + 0.5, row + 0.5, 0.24, 0, 7));
      }
    }
  }

  #shape(fill, edge, width, trace) {
    const { pen } = this;
    pen.beginPath();
    trace();
    Object.assign(pen, { fillStyle: fill, strokeStyle: edge, lineWidth: width, lineJoin: "round" });
    if (fill) pen.fill();
    if (edge) pen.stroke();
  }

  #box([top, left, bottom, right, lock]) {
    const { pen } = this;
    this.#shape("#deaa60", "#8c6028", 0.08, () =>
      pen.roundRect(left + 0.07, top + 0.07, right - left + 0.86, bottom - top + 0.86, 0.12));
    if (!lock) return;
    const [x, y] = [(left + right + 1) / 2, (top + bottom + 1) / 2];
    this.#shape(null, TEAMS[lock - 1], 0.08, () => pen.arc(x, y - 0.1, 0.15, 0, 7));
    this.#shape(TEAMS[lock - 1], null, 0, () => pen.rect(x - 0.24, y - 0.06, 0.48, 0.36));
  }

  #mark(y, x, kind) {
    const colour = { usable: SPOT, aim: DARK, used: FOUND, start: TEAMS[1], cursor: FLARE }[kind];
    this.pen.setLineDash(kind === "start" ? [0.16, 0.12] : []);
    this.#shape(kind === "usable" ? "rgb(126 87 194 / 0.35)" : null, colour, kind === "usable" ? 0.04 : 0.11, () =>
      this.pen.roundRect(x - 0.45, y - 0.45, 0.9, 0.9, 0.15));
    this.pen.setLineDash([]);
  }

  #star(row, col, points, outer, inner, colour) {
    this.#shape(colour, "white", 0.05, () => {
      for (let i = 0; i < 2 * points; i++) {
        this.pen.lineTo(...polar(col + 0.5, row + 0.5, i % 2 ? inner : outer, (180 * i) / points));
      }
      this.pen.closePath();
    });
  }

  #figure([label, team, cellRow, cellCol, facing], [row, col]) {
    const { pen } = this;
    const [x, y, ahead] = [col + 0.5, row + 0.5, 45 * (facing - 1)];
    const isInSpot = team === 1 && this.ground[cellRow][cellCol] === "o";
    const [fill, edge] = isInSpot ? ["white", TEAMS[team]] : [TEAMS[team], "white"];
    if (label === this.frame.own) this.#shape("rgb(255 255 255 / 0.6)", DARK, 0.07, () => pen.arc(x, y, 0.7, 0, 7));
    if (facing) {
      this.#shape(TEAMS[team], "white", 0.04, () => {
        for (const [far, turn] of [[0.4, -45], [0.9, 0], [0.4, 45]]) pen.lineTo(...polar(x, y, far, ahead + turn));
      });
    }
    this.#shape(fill, edge, 0.08, () =>
      (team ? pen.roundRect(x - 0.42, y - 0.42, 0.84, 0.84, 0.2) : pen.arc(x, y, 0.46, 0, 7)));
    pen.save();
    pen.translate(x, y);
    pen.scale(0.04, 0.04); // Browsers round a font that is under a pixel high.
    Object.assign(pen, { fillStyle: edge, font: "bold 16px system-ui", textAlign: "center", textBaseline: "middle" });
    pen.fillText(this.nameOf(label, team), 0, 1);
    pen.restore();
  }
}

function polar(x, y, length, degrees) {
  const angle = (degrees * Math.PI) / 180;
  return [x + length * Math.sin(angle), y - length * Math.cos(angle)];
}

function tintColour(value, kind) {
  if (kind === "belief") return `rgb(0 137 123 / ${0.8 * Math.sqrt(value / 127)})`;
  return `rgb(${value > 0 ? "255 112 67" : "72 140 196"} / ${(0.75 * Math.abs(value)) / (Math.abs(value) + 5)})`;
}
