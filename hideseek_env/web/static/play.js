// The page of one game: its lobby, the play and the result. It reconnects when the connection drops.
import { byId, openSocket } from "./api.js";
import { Ballot } from "./ballot.js";
import { Board } from "./board.js";
import { Controls, wirePad } from "./controls.js";
import { showClosed, showStory } from "./ending.js";
import { showKey } from "./key.js";
import { Panel } from "./panel.js";
import { letter } from "./result.js";
import { askConsent } from "./game_form.js";

history.scrollRestoration = "manual";
const rules = JSON.parse(byId("game").dataset.rules);
const board = new Board(byId("board"));
const controls = new Controls(rules.real_time, (action) => sendMessage({ type: "act", step: frame.step, action }), draw);
const panel = new Panel(rules, controls);
const IS_WIDE = innerWidth > 860 && innerHeight > 500;
const NEAR_CELL = Math.min(innerWidth, innerHeight) < 380 ? 20 : 24; // Pixels, enough for a finger.
let socket, setup, frame, ballot, hasEnded;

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
  marks.push(...frame.checks.filter((check) => check[2] === "empty"));
  if (controls.route) marks.push([...controls.route.goal, "goal"]);
  if (controls.aim) marks.push([...controls.aim.cell, "aim"]);
  if (rules.objects && setup.role === "hider") marks.push([...setup.start, "start"]);
  board.show({ ...frame, marks, fog: true, own: setup.label }, glide);
  panel.show(setup, frame);
  ballot?.show(frame);
}

/** On a phone, the board and the controls fill the screen once the top bar is scrolled away. */
function showScreen() {
  byId("playing").scrollIntoView();
}

function stopPlaying() {
  [hasEnded, controls.frame] = [true, null];
}

const handlers = {
  lobby({ ready, host, wish, players, notice }) {
    showRole(wish);
    byId("preparing").hidden = ready;
    byId("start").hidden = !host;
    byId("start").disabled = !ready;
    byId("wait-for-host").hidden = host;
    if (ready && host && !rules.shared) byId("start").focus({ preventScroll: true }); // The goal is at the top.
    if (!rules.shared) return;
    byId("players").textContent = `${players} ${players > 1 ? "players are" : "player is"} here.`;
    byId("lobby-notice").textContent = notice;
    document.querySelector(`[name=wish][value=${wish}]`).checked = true;
  },

  setup(message) {
    controls.setup = setup = message;
    controls.actedAt = null; // An action may have been lost with the last connection.
    showRole(setup.role);
    [byId("lobby").hidden, byId("playing").hidden] = [true, false];
    board.setMap(setup);
    board.minCellSize = byId("whole").checked ? 0 : NEAR_CELL;
    showKey(byId("key"), setup, "play");
    if (rules.votes) {
      board.nameOf = letter;
      ballot = new Ballot(rules.players, setup.label, (vote) => sendMessage({ type: "vote", vote }));
    }
    byId("board").focus({ preventScroll: true });
  },

  frame(message) {
    const isFirst = !frame;
    frame = message;
    byId("game").dataset.step = frame.step;
    controls.update(frame);
    draw(true);
    if (isFirst && !IS_WIDE) showScreen();
  },

  end(message) {
    stopPlaying();
    showStory(message, rules, setup);
  },

  closed(message) {
    stopPlaying();
    showClosed(message);
  },
};

byId("start").onclick = () => sendMessage({ type: "start" });
byId("lobby").onchange = ({ target }) => target.name === "wish" && sendMessage({ type: "wish", role: target.value });
for (const button of document.querySelectorAll(".leave")) button.onclick = () => byId("leaving").showModal();
byId("really-leave").onclick = () => sendMessage({ type: "leave" });
byId("rejoin").onclick = () => location.reload();
matchMedia("(orientation: portrait)").onchange = () => IS_WIDE || showScreen();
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
