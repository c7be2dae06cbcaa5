// Plays a clip on a canvas, from above. It is not told who played, so it draws everyone alike.

import { CELL_COLOURS, TEAM_COLOURS } from "/static/board.js";

const SPOT = "#cdbbea", CHOSEN = "#7e57c2", OBJECT = "#ffc107", BOX = "#deaa60", BOX_EDGE = "#8c6028";
const RIPPLE_FRAMES = 4;
const LONGEST_GAP = 0.25; // Seconds. Time spent in another tab is not time spent watching.

const lerp = (from, to, share) => from + (to - from) * share;

export class ClipPlayer {
  #canvas; #ctx; #clip; #frames; #time = 0; #request = 0;

  constructor(canvas) {
    this.#canvas = canvas;
    this.#ctx = canvas.getContext("2d");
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

  /** Plays the clip from its start. `onProgress` gets the share shown so far, which is 1 at the end. */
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
    const canvas = this.#canvas, ctx = this.#ctx, { ground: grid, team } = this.#clip, frames = this.#frames;
    const side = Math.ceil((canvas.clientWidth * devicePixelRatio) / grid[0].length) || 1;
    canvas.width = side * grid[0].length;
    canvas.height = side * grid.length;
    ctx.setTransform(side, 0, 0, side, side / 2, side / 2); // A cell's middle is its (col, row).
    ctx.lineCap = ctx.lineJoin = "round";

    const at = Math.min(Math.floor(this.#time), frames.length - 1), share = this.#time - at;
    const frame = frames[at], next = frames[at + 1] ?? frame;
    const place = frame.cell.map((value, axis) => lerp(value, next.cell[axis], share));
    this.#drawCells(grid, frame.boxes);
    this.#drawLine([...frames.slice(0, at + 1).map((each) => each.cell), place], `${TEAM_COLOURS[team]}48`, 0.16);
    frames.slice(0, at + 1).forEach(({ choice }, when) => choice && this.#drawChoice(choice, this.#time - when, place));
    for (const [index, side, row, col] of frame.others) {
      const [, , toRow, toCol] = next.others.find((other) => other[0] === index) ?? [0, 0, row, col];
      this.#drawDisc([lerp(row, toRow, share), lerp(col, toCol, share)], 0.3, `${TEAM_COLOURS[side]}99`);
    }
    if (frame.facing !== null) this.#drawFacing(place, (frame.facing * Math.PI) / 180, `${TEAM_COLOURS[team]}40`);
    this.#drawDisc(place, 0.54, "#fff");
    this.#drawDisc(place, 0.44, TEAM_COLOURS[team]);
  }

  #drawCells(grid, boxes) {
    const ctx = this.#ctx;
    grid.forEach((line, row) => [...line].forEach((kind, col) => {
      ctx.fillStyle = CELL_COLOURS[kind === "o" ? "." : kind];
      ctx.fillRect(col - 0.5, row - 0.5, 1, 1);
      if (kind === "o") this.#drawTile(row, col, SPOT);
    }));
    Object.assign(ctx, { fillStyle: BOX, strokeStyle: BOX_EDGE, lineWidth: 0.08 });
    for (const [top, left, bottom, right] of boxes) {
      const outline = [left - 0.44, top - 0.44, right - left + 0.88, bottom - top + 0.88];
      ctx.fillRect(...outline);
      ctx.strokeRect(...outline);
    }
  }

  #drawChoice([row, col, object], age, place) {
    const ctx = this.#ctx, fresh = 1 - age / RIPPLE_FRAMES;
    this.#drawTile(row, col, CHOSEN);
    if (object) this.#drawDisc([row, col], 0.26, OBJECT);
    if (fresh <= 0) return;
    ctx.globalAlpha = fresh;
    this.#drawLine([place, [row, col]], CHOSEN, 0.08);
    ctx.beginPath();
    ctx.arc(col, row, 1.3 - 0.8 * fresh, 0, 2 * Math.PI);
    ctx.stroke();
    ctx.globalAlpha = 1;
  }

  #drawTile(row, col, colour) {
    this.#fill(colour, (ctx) => ctx.roundRect(col - 0.38, row - 0.38, 0.76, 0.76, 0.14));
  }

  #drawDisc([row, col], radius, colour) {
    this.#fill(colour, (ctx) => ctx.arc(col, row, radius, 0, 2 * Math.PI));
  }

  #drawFacing([row, col], angle, colour) {
    this.#fill(colour, (ctx) => {
      ctx.moveTo(col, row);
      ctx.arc(col, row, 1.8, angle - 0.6, angle + 0.6);
    });
  }

  #fill(colour, trace) {
    Object.assign(this.#ctx, { fillStyle: colour }).beginPath();
    trace(this.#ctx);
    this.#ctx.fill();
  }

  #drawLine(cells, colour, width) {
    Object.assign(this.#ctx, { strokeStyle: colour, lineWidth: width }).beginPath();
    for (const [row, col] of cells) this.#ctx.lineTo(col, row);
    this.#ctx.stroke();
  }
}
