// The end of the play page: the story of a finished game, or why this page is no longer in the game.
import { byId, element } from "./api.js";
import { Board } from "./board.js";
import { showKey } from "./key.js";
import { letter, showVerdicts } from "./result.js";

const CATCH_CELL = 18; // Pixels. On a small screen, the picture of a catch shows only the area round it.
const CLOSED = {
  ended: "The game is closed",
  left: "You left the game",
  moved: "The game goes on in another tab",
  refused: "You cannot join this game",
  error: "This page was disconnected",
};

function showEnd(headline, detail) {
  byId("headline").textContent = headline;
  byId("detail").textContent = detail;
  for (const id of ["lobby", "playing"]) byId(id).hidden = true;
  byId("connection").textContent = "";
  byId("leaving").close();
  byId("end").hidden = false;
  byId("headline").focus();
  scrollTo(0, 0);
}

export function showClosed({ cause, reason }) {
  showEnd(CLOSED[cause], reason.startsWith(CLOSED[cause]) ? "" : reason);
  byId("rejoin").hidden = !["moved", "error"].includes(cause);
}

export function showStory({ story, players }, rules, setup) {
  showEnd(story.headline, "The game is saved.");
  byId("story").replaceChildren(...story.lines.map((line) => element("li", {}, line)));
  byId("caption").textContent = byId("end-board").ariaLabel = story.caption;
  byId("replay").hidden = byId("picture").hidden = false;
  const board = new Board(byId("end-board"));
  const seekers = rules.players - rules.hiders;
  board.nameOf = rules.votes ? letter : (label, team) => ((team ? rules.hiders : seekers) > 1 ? `${label - team * seekers}` : "");
  if (story.frame.catch) board.minCellSize = CATCH_CELL;
  board.setMap(setup);
  board.show({ ...story.frame, own: setup.label });
  showKey(byId("end-key"), setup, "end");
  showVerdicts(players, setup.label);
}
