// Runs the form that opens a game: on the home page to play it, and on the Watch page to watch it.
import { byId } from "./api.js";
import { syncPoliciesWithScenario, openGame, gameRequestOf } from "./game_form.js";

const form = byId("new-game");

syncPoliciesWithScenario(form, (scenario, isNew) => {
  const { map } = form.elements;
  if (!map || !isNew) return;
  byId("about").textContent = scenario.about;
  const names = JSON.parse(scenario.maps);
  map.replaceChildren(new Option("Any", ""), ...names.map((name, index) => new Option(name, index)));
  map.closest("label").hidden = names.length < 2;
});

form.onsubmit = (event) => {
  event.preventDefault();
  openGame(gameRequestOf(form));
};
