// What every page's script shares.

/** Posts JSON, and gives the JSON of the answer. A refusal throws an Error with the server's sentence. */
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

/** An element with these properties. Strings among the children stay text. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const socketTo = (path) => new WebSocket(`${location.origin.replace(/^http/, "ws")}${path}`);
