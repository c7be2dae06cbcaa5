// The map editor. Its grid has a map file's characters. The server checks it and computes sight.
import { byId, element, post } from "./api.js";
import { Board } from "./board.js";
import { DrawingFiles } from "./drawing_files.js";
import { syncPoliciesWithScenario, openGame, gameRequestOf } from "./game_form.js";

const STEPS = { ArrowUp: [-1, 0], ArrowRight: [0, 1], ArrowDown: [1, 0], ArrowLeft: [0, -1] };
const [canvas, tools, form] = [byId("board"), byId("tools"), byId("new-game")];
const board = new Board(canvas);
const history = [];
const files = new DrawingFiles(open);
let [cursor, viewpoint, sight, boxes, grid, last, timer] = [[0, 0], null, [], null];
let [latestRequest, hasCone] = [0, false];

const cellsOf = (kinds) => grid.flatMap((text, row) => [...text].flatMap((each, col) => (kinds.includes(each) ? [[row, col]] : [])));
const drawing = () => ({ grid, original: files.current.original });

function open(opened) {
  [history.length, viewpoint, sight] = [0, null, []];
  change(opened.grid);
}

function show() {
  board.setMap({ ground: grid.map((row) => row.replaceAll("s", "~").replaceAll("h", "o")) });
  const figures = ["Ss&", "Hh&"].flatMap((kinds, team) => cellsOf(kinds).map((cell) => [0, team, ...cell, 0]));
  if (viewpoint && hasCone) figures.push([0, Number(form.elements.role.value === "hider"), ...viewpoint, Number(byId("facing").value)]);
  const marks = [...(viewpoint ? [[...viewpoint, "aim"]] : []), ...(canvas.matches(":focus-visible") ? [[...cursor, "cursor"]] : [])];
  board.show({ figures, marks, sight, boxes: boxes ?? cellsOf("B").map((cell) => [...cell, ...cell]) });
  byId("undo").disabled = !history.length;
}

function change(changed) {
  [grid, boxes] = [changed, null];
  [byId("rows").value, byId("cols").value] = [grid.length, grid[0].length];
  if (viewpoint && !grid[viewpoint[0]]?.[viewpoint[1]]) [viewpoint, sight] = [null, []];
  if (!grid[cursor[0]]?.[cursor[1]]) cursor = [0, 0];
  files.save({ grid });
  refreshSoon();
}

function refreshSoon() {
  show();
  clearTimeout(timer);
  latestRequest++;
  timer = setTimeout(refresh, 120);
}

async function refresh() {
  const request = latestRequest;
  const isCurrent = () => request === latestRequest;
  try {
    const map = await post("/draw/map", drawing());
    if (!isCurrent()) return;
    [boxes, byId("error").textContent] = [map.boxes, ""];
    byId("seen").textContent = viewpoint ? "Looking…" : "";
    show();
    if (!viewpoint) return;
    const { scenario, role } = gameRequestOf(form);
    const seen = await post("/draw/sight", { ...drawing(), cell: viewpoint, scenario, role, facing: Number(byId("facing").value) });
    if (!isCurrent()) return;
    [sight, hasCone] = [seen.sight, seen.angle !== null];
    byId("facing").closest("label").hidden = !hasCone;
    byId("seen").textContent = `From row ${viewpoint[0]}, column ${viewpoint[1]}, a ${role} in ${scenario} sees ${seen.free} free `
      + `${seen.free === 1 ? "cell" : "cells"}, with a vision of ${seen.vision}${hasCone ? ` and a cone of ${seen.angle}°` : ""}.`;
    show();
  } catch (error) {
    if (!isCurrent()) return;
    [sight, byId("seen").textContent, byId("error").textContent] = [[], "", error.message];
    show();
  }
}

function apply([row, col]) {
  const tool = tools.elements.tool.value;
  cursor = [row, col];
  if (tool !== "look") return change(grid.with(row, grid[row].slice(0, col) + tool + grid[row].slice(col + 1)));
  viewpoint = cursor;
  refreshSoon();
}

/** A quick stroke skips cells, so all those on the line from the last one are painted. */
function stroke(event) {
  const cell = board.cellAt(event);
  if (!cell || !canvas.hasPointerCapture(event.pointerId)) return;
  const from = last ?? cell;
  const length = Math.max(...cell.map((x, axis) => Math.abs(x - from[axis])));
  for (let i = last ? 1 : 0; i <= length; i++) {
    apply(from.map((x, axis) => Math.round(x + ((cell[axis] - x) * i) / (length || 1))));
  }
  last = cell;
}

function saveUndo() {
  if (history.at(-1) !== grid) history.push(grid);
}

function resize() {
  if (!byId("rows").reportValidity() || !byId("cols").reportValidity()) return;
  const [rows, cols] = ["rows", "cols"].map((id) => Number(byId(id).value));
  saveUndo();
  change(Array.from({ length: rows }, (_, row) => (grid[row] ?? "").padEnd(cols, ".").slice(0, cols)));
}

canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  if (tools.elements.tool.value !== "look") saveUndo();
  last = null;
  stroke(event);
};
canvas.onpointermove = stroke;
canvas.onfocus = canvas.onblur = show;
canvas.onkeydown = (event) => {
  if (event.code in STEPS) {
    const next = cursor.map((x, axis) => x + STEPS[event.code][axis]);
    if (grid[next[0]]?.[next[1]]) cursor = next;
    byId("seen").textContent = `Row ${cursor[0]}, column ${cursor[1]}.`;
    show();
  } else if (event.code === "Space" || event.code === "Enter") {
    saveUndo();
    apply(cursor);
  } else return;
  event.preventDefault();
};
byId("rows").onchange = byId("cols").onchange = resize;
byId("facing").onchange = refreshSoon;
form.addEventListener("change", refreshSoon);
byId("undo").onclick = () => change(history.pop());
byId("clear").onclick = () => {
  saveUndo();
  [viewpoint, sight] = [null, []];
  change(grid.map((row) => ".".repeat(row.length)));
};
byId("save").onclick = async () => {
  try {
    const { file } = await post("/draw/map", drawing());
    element("a", { href: URL.createObjectURL(new Blob([file])), download: `${files.current.name}.toml` }).click();
  } catch (error) {
    byId("error").textContent = error.message;
  }
};
tools.onsubmit = (event) => event.preventDefault();
form.onsubmit = (event) => {
  event.preventDefault();
  openGame({ ...gameRequestOf(form), ...drawing() });
};
open(files.current);
syncPoliciesWithScenario(form, () => form.querySelectorAll("label").forEach((label) => (label.hidden = false)), drawing);
