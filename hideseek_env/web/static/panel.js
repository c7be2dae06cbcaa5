// Updates everything around the board during a game: clock, score, status text, buttons and votes.
import { byId, element } from "./api.js";
import { letter } from "./result.js";

const VOTES = ["", "human", "bot"];

function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function bearing([row, col], [fromRow, fromCol]) {
  const leg = (cells, less, more) => cells && `${Math.abs(cells)} ${cells < 0 ? less : more}`;
  return [leg(row - fromRow, "north", "south"), leg(col - fromCol, "west", "east")].filter(Boolean).join(", ") || "here";
}

export class Panel {
  constructor(rules, controls) {
    Object.assign(this, { rules, controls });
    byId("controls").addEventListener("click", ({ target }) => {
      const { command, value } = target.closest("[data-command]")?.dataset ?? {};
      if (command) controls.command(command, Number(value));
    });
  }

  show(setup, frame) {
    const { rules } = this;
    const left = frame.preparation || (rules.clock ? rules.clock - frame.tick : frame.tick);
    const seconds = Math.ceil(left * rules.tick_seconds);
    setText("clock-name", frame.preparation ? "Head start" : `${rules.real_time ? "Time" : "Turns"}${rules.clock ? " left" : ""}`);
    setText("clock", rules.real_time ? `${Math.floor(seconds / 60)}:${`${seconds % 60}`.padStart(2, "0")}` : `${left}`);
    if (frame.score !== (this.score ?? frame.score)) this.scoredAt = frame.step;
    this.score = frame.score;
    setText("score", `${+frame.score.toFixed(2)}`);
    setText("who", `${setup.role}${rules.votes ? ` ${letter(setup.label)}` : ""}`);
    byId("who").className = setup.role;
    const count = this.#progress(setup, frame);
    byId("count").parentElement.hidden = !count;
    if (count) ["count-name", "count"].forEach((id, i) => setText(id, count[i]));
    byId("stamina").parentElement.hidden = !("stamina" in frame && setup.role === "seeker");
    byId("stamina").value = frame.stamina ?? 0;
    setText("doing", this.#statusText(setup, frame));
    setText("news", this.#sightings(setup, frame).join(" "));
    byId("board").ariaLabel = `The map. You are at row ${frame.place[0]}, column ${frame.place[1]}.`;
    if (rules.votes) this.#updateBallot(setup, frame);
    this.#updateButtons();
  }

  #progress({ role }, frame) {
    const { objects, hiders, respawn } = this.rules;
    const all = objects || hiders;
    if (role === "hider") return objects && ["Hidden", `${frame.objects.length} of ${all}`];
    return !respawn && [objects ? "Found" : "Caught", `${all - Math.round(frame.remaining * all)} of ${all}`];
  }

  #statusText({ role }, frame) {
    if (frame.countdown) return "Get ready…";
    if (!frame.awake && role === "seeker") return "The hiders are hiding. You cannot look yet.";
    if (!frame.awake) return this.rules.objects ? "The search is on." : "You were caught. The others play on.";
    if (this.rules.objects && role === "hider" && !frame.carried) return "All hidden. Walk back to the dashed square.";
    if (this.rules.respawn && frame.step < this.scoredAt + (this.rules.real_time ? 15 : 1)) {
      return role === "seeker" ? "A catch!" : "You were caught, and are back here.";
    }
    if (this.rules.real_time) return "Go!";
    return this.controls.isMyTurn || !this.rules.shared ? "Your turn." : "Waiting for the others…";
  }

  #sightings(setup, frame) {
    const seen = frame.figures.filter(([label]) => label !== setup.label).map(([label, team, ...cell]) =>
      `${team ? "Hider" : "Seeker"}${this.rules.votes ? ` ${letter(label)}` : ""}: ${bearing(cell, frame.place)}.`);
    const rooms = (frame.signals ?? []).map((room) =>
      `A seeker entered ${room in setup.room_names ? `the ${setup.room_names[room].replaceAll("_", " ")}` : "the red room"}.`);
    const said = (frame.messages ?? []).map((symbol) => `A team mate says ${symbol}.`);
    const flares = (frame.flares ?? []).map((cell) => `Flare: ${bearing(cell, frame.place)}.`);
    return [...(seen.length ? seen : ["Nobody in sight."]), ...rooms, ...said, ...flares];
  }

  /** Every other player always has a column, so that no button moves just before it is tapped. */
  #updateBallot(setup, frame) {
    const list = byId("ballot");
    if (!list.children.length) {
      const labels = [...Array(this.rules.players).keys()].filter((label) => label !== setup.label);
      list.append(...labels.map((label) => this.#ballotRow(label)));
    }
    const distance = ([, , row, col]) => Math.hypot(row - frame.place[0], col - frame.place[1]);
    const [nearest] = frame.figures.filter(([label]) => this.controls.allows("vote", 1 + 2 * label))
      .sort((a, b) => distance(a) - distance(b));
    for (const row of list.children) {
      const label = Number(row.dataset.label);
      const votes = frame.votes.filter(([, target]) => target === label);
      const others = votes.filter(([voter]) => voter !== setup.label);
      row.lastChild.textContent = others.map(([voter, , vote]) => `${letter(voter)}: ${VOTES[vote]}`).join("\n");
      const isChanging = Math.floor((this.controls.extras.vote - 1) / 2) === label;
      row.querySelectorAll("button").forEach((button, i) => {
        button.dataset.cast = !isChanging && votes.some(([voter, , vote]) => voter === setup.label && vote === i + 1);
        button.dataset.key = label === nearest?.[0] ? ["KeyH", "KeyB"][i] : "";
      });
    }
    const onMe = frame.votes.filter(([, target]) => target === setup.label);
    setText("judged", onMe.map(([voter, , vote]) => `${letter(voter)} calls you ${VOTES[vote]}.`).join(" "));
  }

  #ballotRow(label) {
    const buttons = ["Human", "Bot"].map((name, i) => {
      const button = element("button", { type: "button", ariaLabel: `${letter(label)} is ${i ? "a bot" : "human"}` }, name);
      Object.assign(button.dataset, { command: "vote", value: 1 + i + 2 * label });
      return button;
    });
    const row = element("li", {}, element("b", {}, letter(label)), ...buttons, element("span", { className: "faint small" }));
    row.dataset.label = label;
    return row;
  }

  #updateButtons() {
    const { controls } = this;
    for (const button of byId("controls").querySelectorAll("[data-command]")) {
      const { command, value, cast } = button.dataset;
      if (command in controls.modes) button.ariaPressed = controls.modes[command];
      else if (command === "next") button.disabled = controls.usable("spot").length < 2;
      else if (command === "spot" || command === "lock") button.disabled = !controls.usable(command).length;
      else if (command !== "turn") {
        button.disabled = !controls.allows(command, Number(value));
        button.ariaPressed = controls.extras[command] === Number(value) || cast === "true";
      }
    }
  }
}
