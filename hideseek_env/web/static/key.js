// The key to a board. Each sample is a board of one cell, so it always looks like the mark that it explains.
import { element } from "./api.js";
import { Board } from "./board.js";

const figure = (team, facing = 0) => ({ figures: [[0, team, 0, 0, facing]] });
const mark = (kind) => ({ marks: [[0, 0, kind]] });

/** Each entry is [whether the game has it, its text, its cell's character, its frame]. */
function entries(rules, { ground, role }, page) {
  const [isPlay, isEnd] = [page === "play", page === "end"];
  const has = (character) => ground.some((row) => row.includes(character));
  const [isSeeker, hidesInSpots] = [role === "seeker", has("o") && !rules.objects];
  const usesSpots = has("o") && (isSeeker || rules.objects) && isPlay;
  const spot = rules.objects ? "Tile" : "Spot";
  const showsAgents = !(isEnd && rules.objects);
  return [
    [showsAgents, role ? "You" : "The chosen agent", ".", { ...figure(role === "hider" ? 1 : 0), own: 0 }],
    [showsAgents, "Seeker", ".", figure(0)],
    [showsAgents, "Hider", ".", figure(1)],
    [showsAgents && rules.facing, "The way that one faces", ".", figure(0, 3)],
    [hidesInSpots, "Hider in a spot", "o", figure(1)],
    [showsAgents, isEnd ? "In a seeker's sight" : "In sight", ".", { sight: [0] }],
    [!isEnd, "Out of sight", ".", { fog: true }],
    [has("X"), "Wall", "X"],
    [has("#"), "Furniture", "#"],
    [has("+"), "Doorway", "+"],
    [has("~"), "Yard, for seekers only", "~"],
    [has("o"), rules.objects ? "Tile that can hold an object" : "Hiding spot", "o"],
    [usesSpots, `${spot} in reach`, "o", mark("usable")],
    [usesSpots, `${spot} that the button uses`, "o", mark("aim")],
    [has("o") && (isSeeker || isEnd), "Checked, and empty", "o", mark("empty")],
    [rules.objects && !(isSeeker && isPlay), isPlay ? "Hidden object" : "Object, not found", "o", { objects: [[0, 0, false]] }],
    [rules.objects && (isSeeker || !isPlay), "Object, found", "o", { objects: [[0, 0, true]] }],
    [rules.objects && !isSeeker && isPlay, "Your start", ".", mark("start")],
    [rules.boxes, "Box", ".", { boxes: [[0, 0, 0, 0, 0]] }],
    [rules.locks, "Locked by the seekers", ".", { boxes: [[0, 0, 0, 0, 1]] }],
    [rules.locks, "Locked by the hiders", ".", { boxes: [[0, 0, 0, 0, 2]] }],
    [rules.flares, "Flare", ".", { flares: [[0, 0]] }],
    [rules.signals && !isSeeker && isPlay, "Room that a seeker entered", ".", { signals: [1] }],
    [isPlay, "Where you are walking to", ".", mark("goal")],
    [isEnd && !rules.objects, "A catch", ".", mark("caught")],
  ];
}

/** Fills `list` with every mark that this game can show on the `page`: "play", "end" or "watch". */
export function showKey(list, setup, page) {
  list.replaceChildren(...entries(JSON.parse(list.dataset.rules), setup, page).filter(([applies]) => applies).map(([, text, cell, frame = {}]) => {
    const canvas = element("canvas", { width: 0, height: 0 });
    const item = element("li", {}, element("span", { className: "sample" }, canvas), text);
    const board = new Board(canvas);
    board.setMap({ ground: [cell], rooms: [1] });
    board.margin = frame.figures || frame.marks?.[0][2] === "start" ? 0.35 : 0;
    board.show(frame);
    return item;
  }));
}
