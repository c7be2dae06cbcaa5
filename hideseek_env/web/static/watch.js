// The page that shows a live or stored game. Changing the view streams the game again from its start.
import { byId, openSocket } from "./api.js";
import { Board } from "./board.js";
import { showKey } from "./key.js";
import { letter, showVerdicts } from "./result.js";

const game = JSON.parse(byId("viewer").dataset.game);
const [board, form, scrub] = [new Board(byId("board")), byId("view"), byId("scrub")];
let [frames, position, isPlaying, isComplete] = [[], 0, true, false];
let [isFollowingLive, socket, timer, view] = [game.is_live];

function connect() {
  const agent = Number(form.elements.agent.value);
  const belief = form.querySelector("[value=belief]");
  belief.disabled = agent >= game.seekers;
  if (belief.disabled && belief.checked) form.elements.layer.value = "heat";
  view = { layer: form.elements.layer.value, agent };
  for (const each of document.querySelectorAll("[data-layer]")) each.hidden = each.dataset.layer !== view.layer;
  if (socket) {
    socket.onmessage = socket.onclose = null;
    socket.close();
  }
  [frames, isComplete] = [[], false];
  byId("note").textContent = "Getting it ready. What is used for the first time compiles, which can take a minute.";
  socket = openSocket(`${location.pathname}?${new URLSearchParams([...new URLSearchParams(location.search), ...Object.entries(view)])}`);
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    handlers[message.type](message);
  };
  socket.onclose = () => {
    if (isComplete) return;
    byId("note").textContent = "The connection has dropped. Trying again…";
    setTimeout(() => socket.readyState === WebSocket.CLOSED && !isComplete && connect(), 2000);
  };
}

const handlers = {
  setup(setup) {
    board.setMap(setup);
    showKey(byId("key"), setup, "watch");
    view.own = view.layer === "truth" ? null : setup.labels[view.agent];
    board.nameOf = game.votes ? letter : (label, team) => `${label - team * game.seekers}`;
    if (game.votes) [...form.elements.agent.options].forEach((option, i) => (option.text = `${game.agents[i]} (${letter(setup.labels[i])})`));
  },
  frames(message) {
    const had = frames.length;
    frames.push(...message.frames);
    scrub.max = Math.max(frames.length - 1, scrub.max);
    if (isFollowingLive && frames.length > position) show(frames.length - 1, frames.length - had < 3);
    else if (had <= position && position < frames.length) show(position);
  },
  end({ players }) {
    [isComplete, byId("live").hidden] = [true, true];
    if (isFollowingLive) setPlaying(false);
    byId("viewer").dataset.whole = view.layer;
    showVerdicts(players);
  },
  closed({ reason }) {
    [isComplete, byId("live").hidden, byId("note").textContent] = [true, true, reason];
  },
};

function show(index, glide = false) {
  scrub.value = position = Math.max(index, 0);
  const frame = frames[position];
  if (!frame) return;
  byId("note").textContent = "";
  board.show({ ...frame, fog: view.layer === "sight", tintKind: view.layer, own: view.own }, glide);
  byId("status").textContent = scrub.ariaValueText = frame.status.replaceAll("   ", " · ").replace("score", "seekers' score");
}

/** Shows the next frame and schedules another. Each half of an alternating tick lasts half as long. */
function advance() {
  if (!isFollowingLive && position + 1 < frames.length) show(position + 1, true);
  else if (!isFollowingLive && isComplete) return setPlaying(false);
  const isHalf = frames[position] && [position - 1, position + 1].some((other) => frames[other]?.steps === frames[position].steps);
  timer = setTimeout(advance, (1000 * game.tick_seconds) / (isHalf ? 2 : 1) / byId("speed").value);
}

function setPlaying(playing) {
  clearTimeout(timer);
  [isPlaying, isFollowingLive] = [playing, false];
  byId("toggle").textContent = playing ? "Pause" : "Play";
  if (playing && isComplete && position === frames.length - 1) show(0);
  if (playing) timer = setTimeout(advance, 100);
}

function goTo(index) {
  setPlaying(false);
  show(Math.min(index, Number(scrub.max)));
}

form.onchange = connect;
scrub.oninput = () => goTo(Number(scrub.value));
byId("back").onclick = () => goTo(position - 1);
byId("forth").onclick = () => goTo(position + 1);
byId("toggle").onclick = () => setPlaying(!isPlaying);
byId("live").onclick = () => {
  setPlaying(true);
  isFollowingLive = true;
  show(frames.length - 1);
};
// Left and right step even from the choices of a view, which up and down still change.
addEventListener("keydown", (event) => {
  const button = { ArrowLeft: "back", ArrowRight: "forth", Space: "toggle" }[event.code];
  if (!button || event.altKey || event.target.closest(event.code === "Space" ? "button, select, a, [type=text]" : "[type=text]")) return;
  event.preventDefault();
  byId(button).click();
});
connect();
timer = setTimeout(advance, 500);
