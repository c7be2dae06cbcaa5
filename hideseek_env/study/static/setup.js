// The buttons that start and close a study.

import { byId, post } from "/static/api.js";

for (const button of document.querySelectorAll("[data-post]")) {
  button.onclick = async () => {
    const { post: path, question, progress = "" } = button.dataset;
    if (question && !confirm(question)) return;
    button.disabled = true;
    byId("progress").textContent = progress;
    try {
      await post(path);
      location.reload();
    } catch (error) {
      byId("error").textContent = error.message;
      byId("progress").textContent = "";
      button.disabled = false;
    }
  };
}
