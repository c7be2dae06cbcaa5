// Helpers that all pages' scripts use: HTTP, WebSockets and the DOM.

/** Posts JSON and returns the response's JSON. On failure it throws an Error with the server's message. */
export async function post(path, body = {}) {
  const response = await fetch(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.detail ?? response.statusText);
  return answer;
}

export const byId = (id) => document.getElementById(id);

/** Creates an element. Children that are strings become text, never HTML. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const openSocket = (path) => new WebSocket(`${location.origin.replace(/^http/, "ws")}${path}`);
