// Shows the votes' results at the end of a game, to its players and watchers.
import { byId, element } from "./api.js";

export const letter = (label) => String.fromCharCode(65 + label);

const share = ([part, whole]) => (whole ? `${Math.round((100 * part) / whole)}% (${part} of ${whole})` : "no votes");

/** Fills the table of results of a game with votes. `own` is the viewer's label, if they played. */
export function showVerdicts(players, own) {
  byId("verdicts").hidden = !players.length;
  byId("verdicts").querySelector("tbody").replaceChildren(...players.map((player) => element(
    "tr", {},
    element("th", { scope: "row", className: player.role },
      `${letter(player.label)}, ${player.role}${player.label === own ? " (you)" : ""}`),
    ...[player.played_by, share(player.humanness), share(player.accuracy)].map((text) => element("td", {}, text)),
  )));
}
