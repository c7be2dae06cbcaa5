// The page of one game: its lobby, the play and the result. It reconnects when the connection drops.
import { byId, openSocket } from "./api.js";
import { Board } from "./board.js";
import { Controls, wirePad } from "./controls.js";
import { Panel } from "./panel.js";
import { letter, showVerdicts } from "./result.js";
import { askConsent } from "./game_form.js";

const rules = JSON.parse(byId("game").dataset.rules);
const board = new Board(byId("board"));
const controls = new Controls(rules.real_time, (action) => sendMessage({ type: "act", step: frame.step, action }), draw);
const panel = new Panel(rules, controls);
const IS_WIDE = innerWidth > 860;
const NEAR_CELL = 24; // Pixels, enough for a finger.
let socket, setup, frame, hasEnded;

function sendMessage(message) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

function connect() {
  socket = openSocket(location.pathname);
  socket.onopen = () => (byId("connection").textContent = "");
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    handlers[message.type](message);
  };
  socket.onclose = () => {
    if (hasEnded) return;
    byId("connection").textContent = "The connection has dropped. Rejoining…";
    setTimeout(connect, 1000);
  };
}

function showRole(role) {
  for (const each of document.querySelectorAll("[data-role]")) each.hidden = each.dataset.role !== role;
}

function draw(glide = false) {
  const marks = controls.usable("spot").map(({ cell }) => [...cell, "usable"]);
  if (controls.used) marks.push([...controls.used, "used"]);
  if (controls.aim) marks.push([...controls.aim.cell, "aim"]);
  if (rules.objects && setup.role === "hider") marks.push([...setup.start, "start"]);
  board.show({ ...frame, marks, fog: true, own: setup.label }, glide);
  panel.show(setup, frame);
}

function finish(headline, detail) {
  hasEnded = true;
  controls.frame = null;
  byId("headline").textContent = headline;
  byId("detail").textContent = detail;
  for (const id of ["lobby", "controls", "leave", "doing"]) byId(id).hidden = true;
  byId("connection").textContent = "";
  byId("end").hidden = false;
  byId("headline").focus();
  scrollTo(0, 0);
}

const handlers = {
  lobby({ ready, host, wish, players }) {
    showRole(wish);
    byId("preparing").hidden = ready;
    byId("start").hidden = !host;
    byId("start").disabled = !ready;
    byId("wait-for-host").hidden = host;
    if (ready && host && !rules.shared) byId("start").focus();
    if (!rules.shared) return;
    byId("players").textContent = `${players} ${players > 1 ? "players are" : "player is"} here.`;
    document.querySelector(`[name=wish][value=${wish}]`).checked = true;
  },

  setup(message) {
    controls.setup = setup = message;
    showRole(setup.role);
    [byId("lobby").hidden, byId("playing").hidden] = [true, false];
    board.setMap(setup);
    board.minCellSize = byId("whole").checked ? 0 : NEAR_CELL;
    if (rules.votes) board.nameOf = letter;
    byId("board").focus({ preventScroll: true });
  },

  frame(message) {
    const isFirst = !frame;
    frame = message;
    byId("game").dataset.step = frame.step;
    controls.update(frame);
    draw(true);
    if (isFirst && !IS_WIDE) byId("playing").scrollIntoView(); // So that the pad fits under the board.
  },

  end({ winner, caught, ticks, players, truncated }) {
    const noun = rules.objects ? "Objects found" : "Catches";
    const lost = `The ${winner}s won`;
    const headline = !winner ? (truncated ? "The game was cut off" : "Time is up") : winner === setup.role ? "You won!" : lost;
    finish(headline, `${noun}: ${caught}, in ${ticks} ticks. The game is saved.`);
    byId("replay").hidden = false;
    showVerdicts(players, setup.label);
  },

  closed({ reason }) {
    finish("The game is closed", reason);
  },
};

byId("start").onclick = () => sendMessage({ type: "start" });
byId("lobby").onchange = ({ target }) => target.name === "wish" && sendMessage({ type: "wish", role: target.value });
byId("leave").onclick = () => sendMessage({ type: "leave" });
byId("board").onclick = (event) => controls.frame && board.cellAt(event) && controls.tap(board.cellAt(event));
byId("whole").onchange = ({ target }) => {
  board.minCellSize = target.checked ? 0 : NEAR_CELL;
  board.paint();
  byId("board").focus({ preventScroll: true });
};
byId("whole").checked = IS_WIDE;
byId("controls").onmousedown = (event) => event.preventDefault(); // Keep the keyboard focus on the board.
wirePad(byId("pad"), controls);
if (rules.shared) byId("invite").value = location.origin + location.pathname;

if (await askConsent()) connect();
else location.href = "/";
