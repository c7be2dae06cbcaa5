// The judge's page. The server stores their progress, so a reload loses nothing.

import { byId, post } from "/static/api.js";
import { ClipPlayer } from "./clip_player.js";

const [known, tests, trials] = ["known", "tests", "trials"].map((name) => Number(byId("judging").dataset[name]));
const clipPlayer = new ClipPlayer(byId("clip"));
const ANSWERS = ["human", "computer", "seen"];
let position, watched;

function show(section) {
  for (const id of ["welcome", "judging", "thanks"]) byId(id).hidden = id !== section;
}

function allowAnswers(allowed) {
  for (const id of ANSWERS) byId(id).disabled = !allowed;
}

/** Runs a request, and shows any error with a retry button. A form is retried by its own button. */
async function attempt(action, isForm = false) {
  byId("failure").hidden = true;
  try {
    await action();
  } catch (error) {
    byId("cause").textContent = error.message;
    byId("retry").onclick = () => attempt(action);
    byId("retry").hidden = isForm;
    byId("failure").hidden = false;
    byId("failure").scrollIntoView({ block: "nearest" });
  }
}

function describeTask(task, objects) {
  if (!objects) return task === "hide" ? "The large blue player hides." : "The large red player seeks.";
  const things = objects === 1 ? "an object" : `${objects} objects`;
  return task === "hide" ? `The player hides ${things} under the tiles.` : `The player looks under the tiles for ${things}.`;
}

async function next(afterBreak) {
  const response = await fetch("/study/next").catch(() => {
    throw new Error("The server cannot be reached. Your answers so far are safe.");
  });
  const found = await response.json();
  if (!response.ok) throw new Error(found.detail);
  if (!found) return show("thanks");

  position = found.place.position;
  watched = 0;
  const trial = Math.floor(position / (known + tests)), place = position % (known + tests), example = place < known;
  const texts = {
    trial: `Round ${trial + 1} of ${trials}`,
    heading: example ? `Example ${place + 1} of ${known}` : `Clip ${place - known + 1} of ${tests}`,
    "doing": describeTask(found.place.task, found.clip.objects),
    prompt: example ? "This is how a person played." : "Who played?",
    "overlay-text": example ? "First, see how people play." : "Now it may be a person or a computer.",
  };
  for (const [id, text] of Object.entries(texts)) byId(id).textContent = text;
  for (const id of ANSWERS) byId(id).hidden = example !== (id === "seen");
  byId("overall").value = position;
  byId("shown").value = 0;
  byId("again").disabled = true;
  allowAnswers(false);
  show("judging");
  clipPlayer.load(found.clip);
  byId("overlay").hidden = !(afterBreak || place === 0 || place === known);
  if (byId("overlay").hidden) play();
  else byId("start").focus({ preventScroll: true });
}

function play() {
  byId("overlay").hidden = byId("again").disabled = true;
  clipPlayer.play((share) => {
    byId("shown").value = share;
    if (share < 1) return;
    byId("again").disabled = false;
    if (++watched === 1) allowAnswers(true);
  });
}

function answer(vote) {
  const body = { position, vote, watched };
  allowAnswers(false);
  attempt(async () => {
    await post("/study/answers", body);
    await next(false);
  });
}

function onSubmit(id, action) {
  byId(id).onsubmit = (event) => {
    event.preventDefault();
    attempt(action, true);
  };
}

onSubmit("welcome", async () => {
  byId("join").disabled = true;
  await post("/study/judges", { name: byId("name").value }).finally(() => (byId("join").disabled = false));
  await next(true);
});
onSubmit("thanks", async () => {
  await post("/study/comment", { comment: byId("comment").value });
  byId("saved").textContent = "Your comment is saved.";
});
byId("comment").oninput = () => (byId("saved").textContent = "");
byId("start").onclick = byId("again").onclick = play;
for (const id of ANSWERS) byId(id).onclick = () => answer(id === "seen" ? null : id);
addEventListener("keydown", ({ key, repeat, ctrlKey, metaKey, altKey }) => {
  if (repeat || ctrlKey || metaKey || altKey) return;
  const buttons = [...byId("judging").querySelectorAll("[aria-keyshortcuts]")];
  buttons.find((button) => button.offsetParent && button.getAttribute("aria-keyshortcuts") === key.toUpperCase())?.click();
});
byId("join").disabled = false; // Before this script ran, submitting would only have reloaded the page.
if (byId("welcome").hidden) attempt(() => next(true));
