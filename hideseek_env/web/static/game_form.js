// Helpers for the forms that open a game, and the consent dialog.
import { byId, post } from "./api.js";

const ROLES = ["seeker", "hider"];

/** Returns whether the player consents. The page has the dialog only if they have not done so yet. */
export async function askConsent() {
  const note = byId("consent");
  if (!note) return true;
  note.returnValue = "";
  note.showModal();
  await new Promise((resolve) => note.addEventListener("close", resolve, { once: true }));
  if (note.returnValue !== "agree") return false;
  await post("/consent");
  note.remove();
  return true;
}

/** Opens a game and goes to its page, or shows the reason for failure in #error. */
export async function openGame(request) {
  const button = byId("new-game").querySelector("button.primary");
  if (button.ariaDisabled === "true") return; // The second half of a double tap.
  [button.ariaDisabled, byId("error").textContent] = [true, ""];
  try {
    if (request.grid) await requirePlayablePolicies(request);
    if (!request.role || (await askConsent())) {
      const { game } = await post("/games", request);
      location.href = request.role ? `/play/${game}` : `/watch/${game}${location.search}`;
      return;
    }
  } catch (error) {
    byId("error").textContent = error.message;
  }
  button.ariaDisabled = false;
}

/** A drawing may have changed since its policies were listed. */
async function requirePlayablePolicies(request) {
  const form = byId("new-game");
  await offerPlayablePolicies(form, request);
  const replaced = ROLES.find((role) => form.elements[role].value !== request[role]);
  if (replaced) throw new Error(`${request[replaced]} cannot play this map, so ${form.elements[replaced].value} is now chosen. Try again.`);
}

function setOptions(select, names, value) {
  select.replaceChildren(...names.map((name) => new Option(name, name, false, name === value)));
}

async function offerPlayablePolicies(form, { grid, original }) {
  const scenario = form.elements.scenario.value;
  const playable = await post("/games/policies", { scenario, grid, original });
  if (scenario !== form.elements.scenario.value) return;
  for (const role of ROLES) {
    const [select, { names, default: fallback }] = [form.elements[role], playable[role]];
    setOptions(select, names, names.includes(select.value) ? select.value : fallback);
  }
}

/** Offers only the policies that can play the form's scenario, on the map that `drawingOf` returns if any.
 * It keeps the form's choices for as long as the tab is open, and calls `then` after each change. */
export function syncPoliciesWithScenario(form, then = () => {}, drawingOf = () => ({})) {
  const storageKey = `hideseek-choices${location.pathname}`;
  const chosen = () => form.querySelector("[name=scenario]:checked, [name=scenario] :checked").dataset;
  let listedFor;
  const listPolicies = () => {
    listedFor = drawingOf().grid;
    offerPlayablePolicies(form, drawingOf()).catch(() => {}); // Opening the game reports the same fault.
  };
  const update = (isNew, policies = chosen()) => {
    for (const role of ROLES) {
      const { role: own, shared, [role]: policy } = form.elements;
      if (isNew) setOptions(policy, [policies[role]], policies[role]);
      policy.closest("label").hidden = own?.value === role && chosen()[`${role}s`] === "1" && !shared?.checked;
    }
    if (isNew) listPolicies();
    then(chosen(), isNew);
  };
  form.addEventListener("change", (event) => {
    update(event.target.name === "scenario");
    sessionStorage.setItem(storageKey, JSON.stringify(Object.fromEntries(new FormData(form))));
  });
  for (const type of ["pointerenter", "focusin"]) form.addEventListener(type, () => listedFor !== drawingOf().grid && listPolicies());
  addEventListener("pageshow", () => (form.querySelector("button.primary").ariaDisabled = false));

  const stored = JSON.parse(sessionStorage.getItem(storageKey));
  const isOffered = stored && form.querySelector(`[value="${CSS.escape(stored.scenario)}"][data-seeker]`);
  form.autocomplete = "off"; // Else the browser would restore the choices too, but not the lists that follow from them.
  if (isOffered) restore(form, stored, ["scenario", "role", "pace", "shared", "practice"]);
  update(true, isOffered ? stored : chosen());
  if (isOffered) restore(form, stored, ["map"]);
}

function restore(form, stored, names) {
  for (const name of names.filter((each) => stored[each] && form.elements[each])) {
    form.elements[name][form.elements[name].type === "checkbox" ? "checked" : "value"] = stored[name];
  }
}

export function gameRequestOf(form) {
  const { scenario, role, seeker, hider, pace, shared, practice, map } = Object.fromEntries(new FormData(form));
  return { scenario, role, seeker, hider, pace, shared: Boolean(shared), practice: Boolean(practice), map: map ? Number(map) : null };
}
