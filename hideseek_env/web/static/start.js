// The consent note, and the opening of a game.
import { byId, post } from "./api.js";

/** Whether the player has agreed, now or before. The page has the note only if they have not yet. */
export async function consented() {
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

/** Goes to the new game's page, or writes in #error why there is none. */
export async function openGame(order) {
  byId("error").textContent = "";
  try {
    if (order.role && !(await consented())) return;
    const { game } = await post("/games", order);
    location.href = order.role ? `/play/${game}` : `/watch/${game}${location.search}`;
  } catch (error) {
    byId("error").textContent = error.message;
  }
}

/** Makes a form's choice of policies follow its choice of scenario, whose data names the usual ones. */
export function followScenario(form, then = () => {}) {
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

export function orderOf(form) {
  const { scenario, role, seeker, hider, pace, shared, map } = Object.fromEntries(new FormData(form));
  return { scenario, role, seeker, hider, pace, shared: Boolean(shared), map: map ? Number(map) : null };
}
