// The operator's forms that exclude a game or a player, or undo that.
import { byId, post } from "./api.js";

for (const form of document.querySelectorAll("form[data-post]")) {
  form.onsubmit = async (event) => {
    event.preventDefault();
    try {
      await post(form.dataset.post, Object.fromEntries(new FormData(form)));
      location.reload();
    } catch (error) {
      byId("exclusion-error").textContent = error.message;
    }
  };
}
