// The judge's page. The server stores their progress, so a reload loses nothing.

import { byId, fetchJson, post } from "/static/api.js";
import { ClipPlayer } from "./clip_player.js";

const [known, tests, trials] = ["known", "tests", "trials"].map((name) => Number(byId("judging").dataset[name]));
const clipPlayer = new ClipPlayer(byId("clip"));
const ANSWERS = ["human", "computer", "seen"];
const STUDY_CLOSED = 409;
let { judge, ...joining } = JSON.parse(byId("welcome").dataset.page);
let position, watched;

/** Every request names this page's judge, and so their study, whoever else has joined in this browser. */
const asJudge = (path) => `/study/${path}?judge=${judge}`;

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
    if (judge && error.status === STUDY_CLOSED) return attempt(showEnd);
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

async function showEnd() {
  const { finished, completion_code: code } = await fetchJson(asJudge("end"));
  byId("farewell").textContent = finished ? "All your answers are saved, and you can close this page."
    : "The study has closed, so there are no more clips for you. The answers that you gave before then are saved.";
  [byId("completion").hidden, byId("completion-code").textContent] = [!code, code];
  show("thanks");
}

async function next(afterBreak) {
  const found = await fetchJson(asJudge("next"));
  if (!found) return showEnd();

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
    const stored = await post(asJudge("answers"), body);
    byId("other-tab").textContent = stored.vote === vote ? ""
      : `You had already answered that clip in another tab. Your first answer, “${stored.vote}”, stands.`;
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
  const body = { ...joining, name: byId("name").value };
  ({ judge } = await post("/study/judges", body).finally(() => (byId("join").disabled = false)));
  const address = new URL(location);
  address.searchParams.set("judge", judge);
  history.replaceState(null, "", address); // A reload then goes on as this judge.
  await next(true);
});
onSubmit("thanks", async () => {
  if (!byId("comment").value.trim()) return;
  await post(asJudge("comment"), { comment: byId("comment").value });
  byId("saved").textContent = "Your comment is saved.";
  byId("comment").readOnly = byId("save").hidden = true; // Whoever sits down next cannot overwrite it.
});
byId("start").onclick = byId("again").onclick = play;
for (const id of ANSWERS) byId(id).onclick = () => answer(id === "seen" ? null : id);
addEventListener("keydown", ({ key, repeat, ctrlKey, metaKey, altKey }) => {
  if (repeat || ctrlKey || metaKey || altKey) return;
  const buttons = [...byId("judging").querySelectorAll("[aria-keyshortcuts]")];
  buttons.find((button) => button.offsetParent && button.getAttribute("aria-keyshortcuts") === key.toUpperCase())?.click();
});
byId("join").disabled = false; // Before this script ran, submitting would only have reloaded the page.
if (judge) attempt(() => next(true));
