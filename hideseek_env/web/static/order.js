// The form that orders a game: on the first page to play it, and under Watch to watch it.
import { byId } from "./api.js";
import { followScenario, openGame, orderOf } from "./start.js";

const form = byId("order");

followScenario(form, (scenario, isNew) => {
  const { map } = form.elements;
  if (!map || !isNew) return;
  byId("about").textContent = scenario.about;
  const names = JSON.parse(scenario.maps);
  map.replaceChildren(new Option("Any", ""), ...names.map((name, index) => new Option(name, index)));
  map.closest("label").hidden = names.length < 2;
});

form.onsubmit = (event) => {
  event.preventDefault();
  openGame(orderOf(form));
};
