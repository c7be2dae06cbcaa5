// Puts a frame into words: what just happened to the player, what they can do, and what they perceive.
import { letter } from "./result.js";

const RECENT_SECONDS = 2; // In real time, an event stays in the status line for this long.
const CAUGHT = {
  check: "a seeker checked your spot", touch: "a seeker touched you", adjacent: "a seeker got next to you", sight: "a seeker saw you",
};
const NOISES = ["here", "north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"];

function bearing([row, col], [fromRow, fromCol]) {
  const leg = (cells, less, more) => cells && `${Math.abs(cells)} ${cells < 0 ? less : more}`;
  return [leg(row - fromRow, "north", "south"), leg(col - fromCol, "west", "east")].filter(Boolean).join(", ") || "here";
}

export function statusText(rules, setup, frame, isMyTurn) {
  if (!frame.awake && setup.role === "seeker") return "The hiders are hiding. You cannot look yet.";
  if (!frame.awake && rules.objects) return "The search is on. Each object found costs you points.";
  if (!frame.awake) return `You were caught: ${CAUGHT[frame.last_catch.how]}. The others play on.`;
  if (frame.countdown) return "Get ready…";
  const news = (setup.role === "seeker" ? seekerNews : hiderNews)(rules, setup, frame).filter(Boolean);
  if (rules.real_time) return news.join(" ") || "Go!";
  return [...news, isMyTurn || !rules.shared ? "Your turn." : "Waiting for the others…"].join(" ");
}

/** Whether a step is the last one or, in real time, a recent one. An alternating tick has two steps. */
function isRecent(rules, frame, step) {
  return frame.step - step < (rules.real_time ? RECENT_SECONDS / rules.tick_seconds : 1) * (rules.alternating ? 2 : 1);
}

function waitText(rules, frame, what) {
  const turns = Math.ceil(frame.cooldown * rules.cooldown);
  if (!turns) return "";
  return `You can ${what} in ${rules.real_time ? "a moment" : `${turns} ${turns > 1 ? "turns" : "turn"}`}.`;
}

function seekerNews(rules, setup, frame) {
  const [, , result, step] = frame.checks.at(-1) ?? [];
  const results = {
    empty: rules.objects ? "Nothing under that tile." : "That spot is empty.",
    found: rules.objects && "You found an object!",
    "found before": "That object was found already.",
  };
  return [
    isRecent(rules, frame, frame.last_catch?.step) && "You caught a hider!",
    isRecent(rules, frame, step) && results[result],
    waitText(rules, frame, "check again"),
  ];
}

function hiderNews(rules, setup, frame) {
  if (rules.objects) return [frame.carried ? waitText(rules, frame, "hide the next") : "All hidden. Walk back to the dashed square."];
  return [
    isRecent(rules, frame, frame.last_catch?.step) && `You were caught: ${CAUGHT[frame.last_catch.how]}. You came back here.`,
    setup.ground[frame.place[0]][frame.place[1]] === "o" && "You are hidden.",
  ];
}

export function sightingsText(rules, setup, frame) {
  if (!frame.awake || (rules.objects && setup.role === "hider")) return "";
  const seen = frame.figures.filter(([label]) => label !== setup.label).map(([label, team, ...cell]) =>
    `${team ? "Hider" : "Seeker"}${rules.votes ? ` ${letter(label)}` : ""}: ${bearing(cell, frame.place)}.`);
  const rooms = (frame.signals ?? []).map((room) =>
    `A seeker entered ${room in setup.room_names ? `the ${setup.room_names[room].replaceAll("_", " ")}` : "the red room"}.`);
  const said = (frame.messages ?? []).map((symbol) => `A team mate says ${symbol}.`);
  const heard = (frame.noise ?? []).map((move) => `Footsteps: ${NOISES[move]}.`);
  const flares = (frame.flares ?? []).map((cell) => `Flare: ${bearing(cell, frame.place)}.`);
  const nobody = rules.objects ? [] : ["You see nobody."];
  return [...(seen.length ? seen : nobody), ...rooms, ...said, ...heard, ...flares].join(" ");
}
