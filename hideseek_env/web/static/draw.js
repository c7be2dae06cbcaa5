// The map editor. Its grid has a map file's characters. The server checks it and computes sight.
import { byId, element, post } from "./api.js";
import { Board } from "./board.js";
import { syncPoliciesWithScenario, openGame, gameRequestOf } from "./game_form.js";

const EXAMPLE = [
  "................", ".S....X......H..", "......X..XXX....", "......X....X....", "..BB.......X.o..",
  "..BB............", ".......XXX......", ".o.......X...H..", ".........X......", "................",
];
const STEPS = { ArrowUp: [-1, 0], ArrowRight: [0, 1], ArrowDown: [1, 0], ArrowLeft: [0, -1] };
const [canvas, tools, form] = [byId("board"), byId("tools"), byId("new-game")];
const board = new Board(canvas);
const history = [];
let grid = JSON.parse(localStorage.getItem("hideseek-drawing")) ?? EXAMPLE;
let [cursor, viewpoint, sight, boxes, last, timer] = [[0, 0], null, [], null];

const cellsOf = (kind) => grid.flatMap((text, row) => [...text].flatMap((each, col) => (each === kind ? [[row, col]] : [])));

function show() {
  board.setMap({ ground: grid });
  const figures = ["S", "H"].flatMap((kind, team) => cellsOf(kind).map((cell) => [0, team, ...cell, 0]));
  const marks = [...(viewpoint ? [[...viewpoint, "aim"]] : []), ...(canvas.matches(":focus-visible") ? [[...cursor, "cursor"]] : [])];
  board.show({ figures, marks, sight, boxes: boxes ?? cellsOf("B").map((cell) => [...cell, ...cell]) });
  byId("undo").disabled = !history.length;
}

function change(changed) {
  [grid, boxes] = [changed, null];
  [byId("rows").value, byId("cols").value] = [grid.length, grid[0].length];
  if (viewpoint && !grid[viewpoint[0]]?.[viewpoint[1]]) [viewpoint, sight] = [null, []];
  if (!grid[cursor[0]]?.[cursor[1]]) cursor = [0, 0];
  localStorage.setItem("hideseek-drawing", JSON.stringify(grid));
  refreshSoon();
}

function refreshSoon() {
  show();
  clearTimeout(timer);
  timer = setTimeout(refresh, 120);
}

async function refresh() {
  const [asked, from] = [grid, viewpoint];
  const isCurrent = () => asked === grid && from === viewpoint;
  try {
    const map = await post("/draw/map", { grid });
    if (!isCurrent()) return;
    [boxes, byId("error").textContent] = [map.boxes, ""];
    byId("seen").textContent = viewpoint ? "Looking…" : "";
    show();
    if (!viewpoint) return;
    const seen = await post("/draw/sight", { grid, cell: viewpoint, radius: Number(byId("radius").value) });
    if (!isCurrent()) return;
    sight = seen.sight;
    byId("seen").textContent = `From row ${viewpoint[0]}, column ${viewpoint[1]}, ${sight.length} cells are in sight.`;
    show();
  } catch (error) {
    if (isCurrent()) byId("error").textContent = error.message;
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
byId("radius").onchange = refreshSoon;
byId("undo").onclick = () => change(history.pop());
byId("clear").onclick = () => {
  saveUndo();
  [viewpoint, sight] = [null, []];
  change(grid.map((row) => ".".repeat(row.length)));
};
byId("save").onclick = async () => {
  try {
    const { file } = await post("/draw/map", { grid });
    element("a", { href: URL.createObjectURL(new Blob([file])), download: "drawn.toml" }).click();
  } catch (error) {
    byId("error").textContent = error.message;
  }
};
tools.onsubmit = (event) => event.preventDefault();
form.onsubmit = (event) => {
  event.preventDefault();
  openGame({ ...gameRequestOf(form), grid });
};
syncPoliciesWithScenario(form, () => form.querySelectorAll("label").forEach((label) => (label.hidden = false)), () => grid);
change(grid);
