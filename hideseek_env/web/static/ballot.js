// The vote buttons. The server keeps each vote until the rules let it be cast, and this shows which still wait.
import { byId, element } from "./api.js";
import { letter } from "./result.js";

const VOTES = ["", "human", "bot"];
const targetOf = (choice) => Math.floor((choice - 1) / 2);

export class Ballot {
  /** Every other player always has a column, so that no button moves just before it is tapped. */
  constructor(players, own, sendVote) {
    Object.assign(this, { own, sendVote });
    const labels = [...Array(players).keys()].filter((label) => label !== own);
    this.columns = new Map(labels.map((label) => [label, this.#column(label)]));
    byId("ballot").replaceChildren(...this.columns.values());
  }

  show(frame) {
    const distance = ([, , row, col]) => Math.hypot(row - frame.place[0], col - frame.place[1]);
    const inSight = frame.figures.filter(([label]) => frame.met.includes(label))
      .sort((a, b) => distance(a) - distance(b)).map(([label]) => label);
    this.target = inSight[0] ?? this.target; // The keys stay with one who has just left sight.
    for (const [label, column] of this.columns) {
      const votes = frame.votes.filter(([, target]) => target === label);
      const cast = votes.find(([voter]) => voter === this.own)?.[2];
      const pending = frame.pending_votes.find((choice) => targetOf(choice) === label);
      column.classList.toggle("in-sight", inSight.includes(label));
      column.lastChild.textContent = votes.filter(([voter]) => voter !== this.own)
        .map(([voter, , vote]) => `${letter(voter)}: ${VOTES[vote]}`).join("\n");
      column.querySelectorAll("button").forEach((button, i) => {
        button.disabled = !frame.met.includes(label);
        button.ariaPressed = pending ? (pending === 1 + 2 * label + i && "mixed") : cast === i + 1;
        button.dataset.key = label === this.target ? ["KeyH", "KeyB"][i] : "";
      });
    }
    const waiting = frame.pending_votes.map(targetOf).map(letter).join(", ");
    const onMe = frame.votes.filter(([, target]) => target === this.own);
    byId("judged").textContent = [
      waiting && `Not cast yet: ${waiting}. It takes a turn in sight.`,
      ...onMe.map(([voter, , vote]) => `${letter(voter)} calls you ${VOTES[vote]}.`),
    ].join(" ");
  }

  #column(label) {
    const buttons = ["Human", "Bot"].map((name, i) => element("button", {
      type: "button",
      ariaLabel: `${letter(label)} is ${i ? "a bot" : "human"}`,
      onclick: () => this.sendVote(1 + 2 * label + i),
    }, name));
    return element("li", {}, element("b", {}, letter(label)), ...buttons, element("span", { className: "faint" }));
  }
}
