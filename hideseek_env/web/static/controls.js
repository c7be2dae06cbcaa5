// Turns keys, the pad and taps on the board into actions.
//
// In real time a held direction is sent again after each frame. Turn by turn each press is one turn, and
// a flare or a message goes with the next one. A key that is pressed out of turn does nothing.
import { Route } from "./route.js";

const [N, E, S, W] = [[-1, 0], [0, 1], [1, 0], [0, -1]];
const DIRECTIONS = {
  ArrowUp: N, ArrowRight: E, ArrowDown: S, ArrowLeft: W, KeyW: N, KeyD: E, KeyS: S, KeyA: W, Space: [0, 0],
  Numpad8: N, Numpad6: E, Numpad2: S, Numpad4: W, Numpad5: [0, 0],
  Numpad9: [-1, 1], Numpad3: [1, 1], Numpad1: [1, -1], Numpad7: [-1, -1],
};
const CHORD_MS = 50; // Two keys pressed within this time make one diagonal step.
const [FIRST_REPEAT_MS, REPEAT_MS] = [260, 110];

const same = (a, b) => Boolean(a && b) && a[0] === b[0] && a[1] === b[1];
const span = (offset) => Math.max(...offset.map(Math.abs));
const directionOf = (offset) => offset.map((x) => Math.round((x / (Math.hypot(...offset) || 1)) * 1.3));
const sumOf = (keys) => [0, 1].map((axis) => Math.sign([...keys.values()].reduce((sum, step) => sum + step[axis], 0)));

export class Controls {
  held = new Map();
  ignored = new Set(); // Keys that went down out of turn, until they come up.
  modes = { sprint: false, pull: false, strafe: false };
  extras = {};

  /** `send(action)` sends choices by part. `changed()` is called when marks or buttons need redrawing. */
  constructor(isRealTime, send, changed) {
    Object.assign(this, { isRealTime, send, changed });
    addEventListener("keydown", (event) => this.#keyDown(event));
    addEventListener("keyup", (event) => {
      if (event.key === "Shift") this.#setMode("sprint", false);
      this.release(event.code);
    });
    addEventListener("blur", () => [...this.held.keys(), ...this.ignored].forEach((key) => this.release(key)));
  }

  update(frame) {
    const [before, wasMyTurn] = [this.frame, this.isMyTurn];
    this.frame = frame;
    // A frame that was sent before the server had this turn's action does not give the turn back.
    this.isMyTurn = frame.turn && !frame.countdown && (this.isRealTime || !(frame.chosen || frame.step === this.actedAt));
    if (before && this.#interruptsRoute(before)) this.route = null;
    if (!this.isMyTurn || (wasMyTurn && frame.step === before?.step)) return;
    const { queuedMove } = this;
    this.queuedMove = null;
    if (queuedMove) queuedMove();
    else if (!this.isRealTime) this.routeTimer = setTimeout(() => this.#followRoute(), REPEAT_MS);
    else if (this.held.size) this.#walk(sumOf(this.held), true);
    else this.#followRoute();
  }

  /** A catch ends a walk. Turn by turn, so does an opponent who comes into sight. */
  #interruptsRoute(before) {
    const team = this.setup.role === "seeker" ? 1 : 0;
    const opponents = (frame) => frame.figures.filter(([, side]) => side === team).length;
    if (!this.frame.awake || this.frame.last_catch?.step !== before.last_catch?.step) return true;
    return !this.isRealTime && opponents(this.frame) > opponents(before);
  }

  allows(part, choice) {
    const start = this.setup.parts[part];
    return start !== undefined && choice >= 0 && this.frame.mask[start + choice] === "1";
  }

  /** The allowed choices of `use` with this verb, nearest first, each with its cell. */
  usable(verb) {
    const [row, col] = this.frame.place;
    return this.setup.uses.flatMap(([kind, down, across], use) =>
      (kind === verb && this.allows("use", use) ? [{ use, cell: [row + down, col + across] }] : []));
  }

  /** The spot that the X key would use. */
  get aim() {
    const spots = this.usable("spot");
    const isChecked = (cell) => this.frame.checks.some((check) => same(check, cell));
    return spots.find(({ cell }) => same(cell, this.aimed)) ?? spots.find(({ cell }) => !isChecked(cell)) ?? spots[0];
  }

  hold(key, direction) {
    if (!this.frame || same(this.held.get(key), direction) || this.ignored.has(key)) return;
    this.route = null;
    if (!this.isRealTime && !this.isMyTurn && !this.held.size) {
      this.ignored.add(key);
      return;
    }
    this.held.set(key, direction);
    if (this.isRealTime) return this.#walk(sumOf(this.held));
    this.chord = new Map([...(this.chord ?? []), ...this.held]);
    this.#scheduleRepeat(CHORD_MS, FIRST_REPEAT_MS);
  }

  release(key) {
    this.ignored.delete(key);
    if (!this.held.delete(key) || !this.isRealTime || !this.repeated) return;
    this.send(Object.fromEntries(Object.keys(this.repeated).map((part) => [part, 0])));
    this.repeated = null;
    if (this.held.size) this.#walk(sumOf(this.held), true);
  }

  /** Uses a spot in reach, makes one move, or sets out for a cell that is farther away. */
  tap(cell) {
    const { frame, setup } = this;
    const offset = cell.map((x, axis) => x - frame.place[axis]);
    const spot = this.usable("spot").find((each) => same(each.cell, cell));
    const isInReach = setup.uses.some(([verb, ...each]) => verb === "spot" && same(each, offset));
    const awaitsSpot = frame.cooldown && (setup.role === "seeker" || frame.carried) && isInReach && setup.ground[cell[0]][cell[1]] === "o";
    this.route = null;
    if (!frame.awake || (!this.isRealTime && !this.isMyTurn) || awaitsSpot) return;
    const move = this.#move(offset);
    if (spot) this.#useSpot(spot);
    else if (move > (this.modes.pull ? 8 : 0) && this.allows("move", move)) this.#act({ move, ...this.#facing(directionOf(offset)) });
    else if (span(offset) <= 1 || this.modes.pull) this.#walk(directionOf(offset));
    else {
      this.route = new Route(setup, frame, cell);
      this.#followRoute();
    }
  }

  /** Handles a button with this `data-command`. */
  command(name, value) {
    if (!this.frame) return;
    if (["turn", "spot", "lock"].includes(name)) this.route = null;
    if (name in this.modes) this.#setMode(name, !this.modes[name]);
    else if (name === "turn") this.#turnBy(value);
    else if (name === "spot" && this.aim) this.#useSpot(this.aim);
    else if (name === "lock" && this.usable("lock").length) this.#act({ use: this.usable("lock")[0].use });
    else if (name === "next") this.#aimAtNext();
    else if (this.allows(name, value)) this.#addExtra(name, value);
    this.changed();
  }

  #keyDown(event) {
    const isForButton = event.code === "Space" && event.target.closest("button, a, summary");
    if (!this.frame || event.ctrlKey || event.metaKey || event.altKey || isForButton || event.target.closest("dialog")) return;
    if (event.code in DIRECTIONS) {
      event.preventDefault();
      this.hold(event.code, DIRECTIONS[event.code]);
    } else if (event.key === "Shift") this.#setMode("sprint", true);
    else if (!event.repeat) document.querySelector(`[data-key="${CSS.escape(event.code || "none")}"]:not([hidden])`)?.click();
  }

  #scheduleRepeat(delay, nextDelay) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      const keys = this.chord ?? (this.isMyTurn ? this.held : new Map());
      this.chord = null;
      if (keys.size && this.frame) this.#walk(sumOf(keys));
      if (this.held.size) this.#scheduleRepeat(nextDelay, REPEAT_MS);
    }, delay);
  }

  #setMode(name, isOn) {
    this.modes[name] = isOn;
    if (this.frame) this.changed();
  }

  #move(offset) {
    return this.setup.moves.findIndex((each) => same(each, offset));
  }

  get #reach() {
    return this.setup.speed * (this.modes.sprint && "stamina" in this.frame ? 2 : 1);
  }

  #facing(direction) {
    return "turn" in this.setup.parts && !this.modes.strafe ? { turn: this.#move(direction) } : {};
  }

  /** Moves in a direction. Walking into a box pushes it, and a blocked diagonal slides along the wall. */
  #walk([down, across], isRepeat = false) {
    if (!this.isMyTurn) {
      // In real time, the other team's half of a tick is too short to be a wait.
      if (this.isRealTime && this.frame.awake && !this.frame.countdown) this.queuedMove = () => this.#walk([down, across]);
      return;
    }
    const [row, col] = this.frame.place;
    const box = (verb, cell) => this.usable(verb).find((each) => same(each.cell, cell));
    const handled = (this.modes.pull && box("pull", [row - down, col - across])) || box("push", [row + down, col + across]);
    const reach = this.#reach;
    const moves = [[down, across], [down, 0], [0, across]].flatMap((step) =>
      Array.from({ length: reach }, (_, shorter) => this.#move(step.map((x) => x * (reach - shorter)))));
    const move = moves.find((each) => each > 0 && this.allows("move", each)) ?? 0;
    const action = { ...(handled ? { use: handled.use } : { move }), ...this.#facing([down, across]) };
    this.repeated = isRepeat ? action : null;
    this.#act(action);
  }

  #followRoute() {
    clearTimeout(this.routeTimer);
    if (!this.frame || !this.route || !this.isMyTurn) return;
    const offsets = this.setup.moves.filter((offset, move) => this.allows("move", move) && span(offset) <= this.#reach);
    const offset = this.route.bestOffset(this.frame.place, offsets);
    if (offset) this.#act({ move: this.#move(offset), ...this.#facing(directionOf(offset)) });
    else this.route = null;
    this.changed();
  }

  #turnBy(eighths) {
    const facing = this.frame.figures.find(([label]) => label === this.setup.label)[4];
    this.#act({ turn: ((facing - 1 + eighths + 8) % 8) + 1 });
  }

  #useSpot({ use }) {
    this.aimed = null;
    this.#act({ use });
  }

  #aimAtNext() {
    const spots = this.usable("spot");
    this.aimed = spots[(spots.findIndex(({ use }) => use === this.aim.use) + 1) % spots.length]?.cell;
  }

  #addExtra(part, choice) {
    if (this.isRealTime) this.send({ [part]: choice });
    else this.extras[part] = this.extras[part] === choice ? 0 : choice;
  }

  #act(action) {
    if (!this.isMyTurn) return;
    this.send({ ...this.extras, ...action });
    if (this.isRealTime) return;
    [this.extras, this.isMyTurn, this.actedAt] = [{}, false, this.frame.step];
    this.changed();
  }
}

/** Connects the on-screen direction pad. A finger may slide from one of its buttons to the next. */
export function wirePad(pad, controls) {
  const directionAt = (target) => pad.contains(target) && target.dataset.step?.split(",").map(Number);
  const follow = (event) => {
    const direction = directionAt(document.elementFromPoint(event.clientX, event.clientY));
    if (direction && pad.hasPointerCapture(event.pointerId)) controls.hold("pad", direction);
  };
  pad.onpointerdown = (event) => {
    pad.setPointerCapture(event.pointerId);
    follow(event);
  };
  pad.onpointermove = follow;
  pad.onlostpointercapture = () => controls.release("pad");
  pad.oncontextmenu = (event) => event.preventDefault();
  pad.onclick = (event) => {
    if (event.pointerType || !directionAt(event.target)) return; // Only keyboard clicks are handled here.
    controls.hold("pad", directionAt(event.target));
    controls.release("pad");
  };
}
