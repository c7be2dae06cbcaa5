// Helpers that all pages' scripts use: HTTP, WebSockets and the DOM.

/** Fetches JSON. On failure it throws an Error with the server's message, and the response's `status`. */
export async function fetchJson(path, options = {}) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  const answer = await response.json().catch(() => undefined); // A proxy's own error pages are not JSON.
  if (response.ok && answer !== undefined) return answer;
  const message = answer?.detail ?? `The server did not answer properly (status ${response.status}). Try again in a moment.`;
  throw Object.assign(new Error(message), { status: response.status });
}

export const post = (path, body = {}) =>
  fetchJson(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

export const byId = (id) => document.getElementById(id);

/** Creates an element. Children that are strings become text, never HTML. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const openSocket = (path) => new WebSocket(`${location.origin.replace(/^http/, "ws")}${path}`);
