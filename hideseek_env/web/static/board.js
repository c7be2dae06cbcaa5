// Draws a map and a frame on a canvas. Seekers are round and hiders square, as in the pictures.

export const CELL_COLOURS = { ".": "#f5f3ed", "~": "#c4e0b4", "+": "#e0d0b4", o: "#daccf0", X: "#384052", "#": "#927c6c" };
export const TEAM_COLOURS = ["#d63031", "#186ade"];
const [SPOT, FLARE, GOLD, FOUND, DARK] = ["#7e57c2", "#d61fa0", "#ffc107", "#1c9654", "#181c26"];
const LARGEST_CELL = 44;
const GLIDE_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 1 : 90;

export class Board {
  /** If cells would be smaller than this many pixels, only the area around the frame's `place` is shown. */
  minCellSize = 0;
  /** Returns the text to draw on a figure. */
  nameOf = () => "";
  /** Shrinks all but the cells, to leave this many cells round a board of one. A figure is larger than its cell. */
  margin = 0;

  constructor(canvas) {
    this.canvas = canvas;
    this.ctx = canvas.getContext("2d");
    addEventListener("resize", () => this.paint());
    new ResizeObserver(() => requestAnimationFrame(() => this.paint())).observe(canvas.parentElement);
  }

  setMap({ ground: grid, rooms = [] }) {
    Object.assign(this, { grid, rooms, rows: grid.length, cols: grid[0].length });
  }

  /** A frame's `figures` are [label, team, row, col, facing]. Besides the server's entries it may have `fog`,
   * `own` (a label), `tintKind`, `marks`: [row, col, kind], and `catch`: the seeker's cell and the hider's. */
  show(frame, glide = false) {
    [this.previous, this.frame, this.since] = [glide ? this.frame : null, frame, performance.now()];
    this.paint();
  }

  cellAt(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    const row = Math.floor((event.clientY - top) / this.cell + this.top);
    const col = Math.floor((event.clientX - left) / this.cell + this.left);
    return this.grid[row]?.[col] ? [row, col] : null;
  }

  paint() {
    cancelAnimationFrame(this.request);
    if (!this.frame || !this.canvas.parentElement.clientWidth) return;
    const { frame, previous } = this;
    const share = previous ? Math.min((performance.now() - this.since) / GLIDE_MS, 1) : 1;
    const between = (from, to) => (from && to.every((x, i) => Math.abs(x - from[i]) <= 2)
      ? to.map((x, i) => from[i] + share * (x - from[i])) : to);
    this.#fitViewport(between(previous?.place, frame.place ?? [0, 0]));
    this.#drawCells();
    const scale = 1 / (1 + 2 * this.margin);
    this.ctx.transform(scale, 0, 0, scale, this.margin * scale, this.margin * scale);
    for (const box of frame.boxes ?? []) this.#drawBox(box);
    for (const [row, col, kind] of frame.marks ?? []) this.#drawMark(row + 0.5, col + 0.5, kind);
    for (const [row, col, found] of frame.objects ?? []) this.#drawStar(row, col, 2, 0.55, 0.55, found ? FOUND : GOLD);
    for (const [row, col] of frame.flares ?? []) this.#drawStar(row, col, 8, 0.55, 0.24, FLARE);
    const rank = ([label, team]) => (label === frame.own ? 2 : 1 - team);
    for (const figure of [...(frame.figures ?? [])].sort((a, b) => rank(a) - rank(b))) {
      const earlier = previous?.figures.find(([label]) => label === figure[0]);
      this.#drawFigure(figure, between(earlier?.slice(2, 4), figure.slice(2, 4)));
    }
    if (frame.catch) this.#drawCatch(frame.catch.map((x) => x + 0.5));
    if (share < 1) this.request = requestAnimationFrame(() => this.paint());
  }

  /** Fits the canvas to its parent's width and `max-height` or height, and scales drawing so that one unit is a cell. */
  #fitViewport([row, col]) {
    const { canvas, rows, cols } = this;
    const box = canvas.parentElement;
    const [wide, high] = [box.clientWidth, parseFloat(getComputedStyle(box).maxHeight) || box.clientHeight];
    const cell = Math.max(Math.min(wide / cols, high / rows, LARGEST_CELL), this.minCellSize);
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
    this.ctx.setTransform(pixels, 0, 0, pixels, -Math.round(this.left * pixels), -Math.round(this.top * pixels));
  }

  #drawCells() {
    const { ctx, frame, cols } = this;
    const sight = new Set(frame.sight);
    const tint = frame.tint && Int8Array.from(atob(frame.tint), (byte) => byte.charCodeAt(0));
    const line = 1 / (this.cell * devicePixelRatio);
    for (let row = Math.floor(this.top); row < Math.min(this.top + this.down, this.rows); row++) {
      for (let col = Math.floor(this.left); col < Math.min(this.left + this.across, cols); col++) {
        const [kind, index] = [this.grid[row][col], row * cols + col];
        const fill = (colour, inset = 0) => {
          ctx.fillStyle = colour;
          ctx.fillRect(col + inset, row + inset, 1 - inset, 1 - inset);
        };
        if ("X#".includes(kind)) {
          fill(CELL_COLOURS[kind]);
          continue;
        }
        fill("#d9d7d2");
        fill(CELL_COLOURS[kind] ?? CELL_COLOURS["."], line);
        if (sight.has(index)) fill(`rgb(255 232 110 / ${tint ? 0.4 : 0.55})`);
        else if (frame.fog) fill("rgb(80 90 116 / 0.42)");
        if (tint?.[index]) fill(tintColour(tint[index], frame.tintKind));
        if (frame.signals?.includes(this.rooms[index])) fill("rgb(214 48 49 / 0.2)");
        if (kind === "o") this.#drawShape(null, SPOT, 0.09, () => ctx.arc(col + 0.5, row + 0.5, 0.24, 0, 7));
      }
    }
  }

  #drawShape(fill, edge, width, trace) {
    const { ctx } = this;
    ctx.beginPath();
    trace();
    Object.assign(ctx, { fillStyle: fill, strokeStyle: edge, lineWidth: width, lineJoin: "round" });
    if (fill) ctx.fill();
    if (edge) ctx.stroke();
  }

  #drawBox([top, left, bottom, right, lock]) {
    const { ctx } = this;
    this.#drawShape("#deaa60", "#8c6028", 0.08, () =>
      ctx.roundRect(left + 0.07, top + 0.07, right - left + 0.86, bottom - top + 0.86, 0.12));
    if (!lock) return;
    const [x, y] = [(left + right + 1) / 2, (top + bottom + 1) / 2];
    this.#drawShape(null, TEAM_COLOURS[lock - 1], 0.08, () => ctx.arc(x, y - 0.1, 0.15, 0, 7));
    this.#drawShape(TEAM_COLOURS[lock - 1], null, 0, () => ctx.rect(x - 0.24, y - 0.06, 0.48, 0.36));
  }

  #drawMark(y, x, kind) {
    if (kind === "empty") return this.#drawCross(y, x, 0.28, DARK);
    if (kind === "caught") return this.#drawCross(y, x, 0.42, TEAM_COLOURS[0]);
    if (kind === "goal") return this.#drawShape(FOUND, "white", 0.06, () => this.ctx.arc(x, y, 0.24, 0, 7));
    const colour = { usable: SPOT, aim: DARK, start: TEAM_COLOURS[1], cursor: FLARE }[kind];
    const half = kind === "start" ? 0.65 : 0.45; // A frozen seeker may stand on the start.
    this.ctx.setLineDash(kind === "start" ? [0.16, 0.12] : []);
    this.#drawShape(kind === "usable" ? "rgb(126 87 194 / 0.35)" : null, colour, kind === "usable" ? 0.04 : 0.11, () =>
      this.ctx.roundRect(x - half, y - half, 2 * half, 2 * half, 0.15));
    this.ctx.setLineDash([]);
  }

  #drawCross(y, x, arm, colour) {
    this.#drawShape(null, colour, 0.4 * arm, () => {
      for (const slope of [-1, 1]) {
        this.ctx.moveTo(x - arm, y - slope * arm);
        this.ctx.lineTo(x + arm, y + slope * arm);
      }
    });
  }

  #drawCatch([fromY, fromX, y, x]) {
    this.#drawShape(null, TEAM_COLOURS[0], 0.14, () => {
      this.ctx.moveTo(fromX, fromY);
      this.ctx.lineTo(x, y);
    });
    this.#drawMark(y, x, "caught");
  }

  #drawStar(row, col, points, outer, inner, colour) {
    this.#drawShape(colour, "white", 0.05, () => {
      for (let i = 0; i < 2 * points; i++) {
        this.ctx.lineTo(...polar(col + 0.5, row + 0.5, i % 2 ? inner : outer, (180 * i) / points));
      }
      this.ctx.closePath();
    });
  }

  #drawFigure([label, team, cellRow, cellCol, facing], [row, col]) {
    const { ctx } = this;
    const [x, y, ahead] = [col + 0.5, row + 0.5, 45 * (facing - 1)];
    const isInSpot = team === 1 && this.grid[cellRow][cellCol] === "o";
    const [fill, edge] = isInSpot ? ["white", TEAM_COLOURS[team]] : [TEAM_COLOURS[team], "white"];
    if (label === this.frame.own) this.#drawShape("rgb(255 255 255 / 0.6)", DARK, 0.07, () => ctx.arc(x, y, 0.7, 0, 7));
    if (facing) {
      this.#drawShape(TEAM_COLOURS[team], "white", 0.04, () => {
        for (const [far, turn] of [[0.4, -45], [0.9, 0], [0.4, 45]]) ctx.lineTo(...polar(x, y, far, ahead + turn));
      });
    }
    this.#drawShape(fill, edge, 0.08, () =>
      (team ? ctx.roundRect(x - 0.42, y - 0.42, 0.84, 0.84, 0.2) : ctx.arc(x, y, 0.46, 0, 7)));
    ctx.save();
    ctx.translate(x, y);
    ctx.scale(0.04, 0.04); // Browsers round a font that is under a pixel high.
    Object.assign(ctx, { fillStyle: edge, font: "bold 16px system-ui", textAlign: "center", textBaseline: "middle" });
    ctx.fillText(this.nameOf(label, team), 0, 1);
    ctx.restore();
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
