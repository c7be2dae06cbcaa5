// The buttons that start and close a study.

import { byId, post } from "/static/api.js";

for (const button of document.querySelectorAll("[data-post]")) {
  button.onclick = async () => {
    const { post: path, question, meanwhile = "" } = button.dataset;
    if (question && !confirm(question)) return;
    button.disabled = true;
    byId("meanwhile").textContent = meanwhile;
    try {
      await post(path);
      location.reload();
    } catch (error) {
      byId("refusal").textContent = error.message;
      byId("meanwhile").textContent = "";
      button.disabled = false;
    }
  };
}
