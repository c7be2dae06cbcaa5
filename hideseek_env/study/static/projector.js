// Plays a clip on a canvas, from above. It is not told who played, so it draws everyone alike.

const GROUNDS = { ".": "#f5f3ed", o: "#f5f3ed", "+": "#e0d0b4", "~": "#c4e0b4", X: "#384052", "#": "#927c6c" };
const TEAMS = ["#d63031", "#186ade"];
const SPOT = "#cdbbea", CHOSEN = "#7e57c2", OBJECT = "#ffc107", BOX = "#deaa60", BOX_EDGE = "#8c6028";
const RIPPLE_FRAMES = 4;
const LONGEST_GAP = 0.25; // Seconds. Time spent in another tab is not time spent watching.

const between = (from, to, share) => from + (to - from) * share;

export class Projector {
  #canvas; #pen; #clip; #frames; #time = 0; #request = 0;

  constructor(canvas) {
    this.#canvas = canvas;
    this.#pen = canvas.getContext("2d");
    new ResizeObserver(() => this.#clip && this.#draw()).observe(canvas);
  }

  /** Shows a clip's first frame. */
  load(clip) {
    cancelAnimationFrame(this.#request);
    this.#clip = clip;
    this.#frames = clip.frames.map(([cell, facing, choice, others, boxes]) => ({ cell, facing, choice, others, boxes }));
    this.#time = 0;
    this.#canvas.closest(".screen").style.setProperty("--shape", clip.ground[0].length / clip.ground.length);
    this.#draw();
  }

  /** From the start. `onProgress` gets the share that has been shown, which is 1 at the end. */
  play(onProgress) {
    cancelAnimationFrame(this.#request);
    const end = this.#frames.length - 1 + RIPPLE_FRAMES;
    let before;
    this.#time = 0;
    const show = (now) => {
      const gap = Math.min((now - (before ?? now)) / 1000, LONGEST_GAP);
      before = now;
      this.#time = Math.min(this.#time + gap / this.#clip.frame_seconds, end);
      this.#draw();
      if (this.#time < end) this.#request = requestAnimationFrame(show);
      onProgress(this.#time / end);
    };
    this.#request = requestAnimationFrame(show);
  }

  #draw() {
    const canvas = this.#canvas, pen = this.#pen, { ground, team } = this.#clip, frames = this.#frames;
    const side = Math.ceil((canvas.clientWidth * devicePixelRatio) / ground[0].length) || 1;
    canvas.width = side * ground[0].length;
    canvas.height = side * ground.length;
    pen.setTransform(side, 0, 0, side, side / 2, side / 2); // A cell's middle is its (col, row).
    pen.lineCap = pen.lineJoin = "round";

    const at = Math.min(Math.floor(this.#time), frames.length - 1), share = this.#time - at;
    const frame = frames[at], next = frames[at + 1] ?? frame;
    const place = frame.cell.map((value, axis) => between(value, next.cell[axis], share));
    this.#ground(ground, frame.boxes);
    this.#line([...frames.slice(0, at + 1).map((each) => each.cell), place], `${TEAMS[team]}48`, 0.16);
    frames.slice(0, at + 1).forEach(({ choice }, when) => choice && this.#choice(choice, this.#time - when, place));
    for (const [index, side, row, col] of frame.others) {
      const [, , toRow, toCol] = next.others.find((other) => other[0] === index) ?? [0, 0, row, col];
      this.#disc([between(row, toRow, share), between(col, toCol, share)], 0.3, `${TEAMS[side]}99`);
    }
    if (frame.facing !== null) this.#gaze(place, (frame.facing * Math.PI) / 180, `${TEAMS[team]}40`);
    this.#disc(place, 0.54, "#fff");
    this.#disc(place, 0.44, TEAMS[team]);
  }

  #ground(ground, boxes) {
    const pen = this.#pen;
    ground.forEach((line, row) => [...line].forEach((kind, col) => {
      pen.fillStyle = GROUNDS[kind];
      pen.fillRect(col - 0.5, row - 0.5, 1, 1);
      if (kind === "o") this.#tile(row, col, SPOT);
    }));
    Object.assign(pen, { fillStyle: BOX, strokeStyle: BOX_EDGE, lineWidth: 0.08 });
    for (const [top, left, bottom, right] of boxes) {
      const outline = [left - 0.44, top - 0.44, right - left + 0.88, bottom - top + 0.88];
      pen.fillRect(...outline);
      pen.strokeRect(...outline);
    }
  }

  #choice([row, col, object], age, place) {
    const pen = this.#pen, fresh = 1 - age / RIPPLE_FRAMES;
    this.#tile(row, col, CHOSEN);
    if (object) this.#disc([row, col], 0.26, OBJECT);
    if (fresh <= 0) return;
    pen.globalAlpha = fresh;
    this.#line([place, [row, col]], CHOSEN, 0.08);
    pen.beginPath();
    pen.arc(col, row, 1.3 - 0.8 * fresh, 0, 2 * Math.PI);
    pen.stroke();
    pen.globalAlpha = 1;
  }

  #tile(row, col, colour) {
    this.#pen.fillStyle = colour;
    this.#pen.beginPath();
    this.#pen.roundRect(col - 0.38, row - 0.38, 0.76, 0.76, 0.14);
    this.#pen.fill();
  }

  #disc([row, col], radius, colour) {
    this.#pen.fillStyle = colour;
    this.#pen.beginPath();
    this.#pen.arc(col, row, radius, 0, 2 * Math.PI);
    this.#pen.fill();
  }

  #gaze([row, col], angle, colour) {
    this.#pen.fillStyle = colour;
    this.#pen.beginPath();
    this.#pen.moveTo(col, row);
    this.#pen.arc(col, row, 1.8, angle - 0.6, angle + 0.6);
    this.#pen.fill();
  }

  #line(cells, colour, width) {
    Object.assign(this.#pen, { strokeStyle: colour, lineWidth: width }).beginPath();
    for (const [row, col] of cells) this.#pen.lineTo(col, row);
    this.#pen.stroke();
  }
}
