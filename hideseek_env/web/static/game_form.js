// Helpers for the forms that open a game, and the consent dialog.
import { byId, post } from "./api.js";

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
  byId("error").textContent = "";
  try {
    if (request.role && !(await askConsent())) return;
    const { game } = await post("/games", request);
    location.href = request.role ? `/play/${game}` : `/watch/${game}${location.search}`;
  } catch (error) {
    byId("error").textContent = error.message;
  }
}

/** Keeps a form's policies at the defaults of its chosen scenario, and calls `then` after each change. */
export function syncPoliciesWithScenario(form, then = () => {}) {
  const chosen = () => form.querySelector("[name=scenario]:checked, [name=scenario] :checked").dataset;
  const update = (isNew) => {
    for (const role of ["seeker", "hider"]) {
      const { role: own, shared, [role]: policy } = form.elements;
      if (isNew) policy.value = chosen()[role];
      policy.closest("label").hidden = own?.value === role && chosen()[`${role}s`] === "1" && !shared?.checked;
    }
    then(chosen(), isNew);
  };
  form.addEventListener("change", (event) => update(event.target.name === "scenario"));
  addEventListener("pageshow", () => update(true));
  update(true);
}

export function gameRequestOf(form) {
  const { scenario, role, seeker, hider, pace, shared, map } = Object.fromEntries(new FormData(form));
  return { scenario, role, seeker, hider, pace, shared: Boolean(shared), map: map ? Number(map) : null };
}
