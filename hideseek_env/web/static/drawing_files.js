// The editor's drawings: it keeps them in the browser, and opens map files and listed maps as new ones.
// Each has its own entry in localStorage, and the page's address says which one a tab has open.
import { byId, fetchJson } from "./api.js";

const PREFIX = "hideseek-drawing:", VERSION = 1;
const ONLY_DRAWING = "hideseek-drawing"; // Earlier releases kept a single grid under this key.
const EXAMPLE = [
  "................", ".S....X......H..", "......X..XXX....", "......X....X....", "..BB.......X.o..",
  "..BB............", ".......XXX......", ".o.......X...H..", ".........X......", "................",
];

const note = (text) => (byId("file-note").textContent = text);

/** The stored drawings, the last edited first. */
const stored = () => Object.keys(localStorage).filter((key) => key.startsWith(PREFIX))
  .map((key) => JSON.parse(localStorage.getItem(key))).sort((a, b) => b.edited - a.edited);

function unusedName(name) {
  const names = new Set(stored().map((each) => each.name));
  let number = 2;
  while (names.has(`${name} ${number}`)) number++;
  return names.has(name) ? `${name} ${number}` : name;
}

export class DrawingFiles {
  /** The open drawing: its `id`, `name`, `grid`, and the text of the `original` map that it was opened from. */
  current;
  #onOpen = () => {};

  /** `onOpen` is called with each drawing that the user opens. */
  constructor(onOpen) {
    const old = JSON.parse(localStorage.getItem(ONLY_DRAWING));
    if (old && this.#add("drawn", { grid: old })) localStorage.removeItem(ONLY_DRAWING);
    this.#open(location.hash.slice(1));
    this.#onOpen = onOpen;

    byId("drawings").onchange = () => this.#open(byId("drawings").value);
    byId("name").onchange = () => this.save({ name: byId("name").value.trim() || this.current.name });
    byId("new").onclick = () => this.#add("drawn", { grid: EXAMPLE.map((row) => ".".repeat(row.length)) });
    byId("delete").onclick = () => {
      if (!confirm(`Delete the drawing “${this.current.name}”?`)) return;
      localStorage.removeItem(PREFIX + this.current.id);
      this.#open();
    };
    byId("open").onclick = () => byId("file").click();
    byId("file").onchange = () => this.#openFile(byId("file"));
    byId("listed").onchange = () => this.#openListed(byId("listed"));
    addEventListener("storage", () => (this.#isChangedElsewhere() ? this.#continueAsCopy() : this.#list()));
  }

  save(changes) {
    if (Object.entries(changes).every(([key, value]) => this.current[key] === value)) return;
    if (this.#isChangedElsewhere()) this.#continueAsCopy();
    Object.assign(this.current, changes);
    this.#write();
  }

  #isChangedElsewhere() {
    const text = localStorage.getItem(PREFIX + this.current.id);
    return text !== null && text !== this.lastStored;
  }

  /** Keeps this tab's version under a new name, so that neither tab's work is lost. */
  #continueAsCopy() {
    const { name } = this.current;
    Object.assign(this.current, { id: newId(), name: unusedName(name) });
    note(`Another tab changed “${name}”, so this tab's version is now “${this.current.name}”.`);
    this.#write();
  }

  #open(id) {
    const all = stored(), found = all.find((each) => each.id === id) ?? all[0];
    if (!found) return this.#add("drawn", { grid: EXAMPLE });
    [this.current, this.lastStored] = [found, localStorage.getItem(PREFIX + found.id)];
    note("");
    this.#list();
    this.#onOpen(found);
  }

  #add(name, drawing) {
    this.current = { version: VERSION, id: newId(), name: unusedName(name), ...drawing };
    note("");
    const isWritten = this.#write();
    this.#onOpen(this.current);
    return isWritten;
  }

  #write() {
    const text = JSON.stringify(Object.assign(this.current, { edited: Date.now() }));
    try {
      localStorage.setItem(PREFIX + this.current.id, text);
      this.lastStored = text;
    } catch {
      note("This browser has no room for the drawing. Save it as a file, or delete another.");
    }
    this.#list();
    return this.lastStored === text;
  }

  #list() {
    const { id, name } = this.current;
    const all = [this.current, ...stored().filter((each) => each.id !== id)].sort((a, b) => a.name.localeCompare(b.name));
    byId("drawings").replaceChildren(...all.map((each) => new Option(each.name, each.id, false, each.id === id)));
    byId("name").value = name;
    if (location.hash !== `#${id}`) history.replaceState(null, "", `#${id}`);
  }

  async #openFile(input) {
    const [[file], most] = [input.files, Number(input.dataset.maxBytes)];
    if (file?.size > most) note(`${file.name} is too large: the editor opens files of up to ${most / 1024} KiB.`);
    else if (file) await this.#fetch(file.name.replace(/(?<=.)\.\w+$/, ""), `/draw/open?name=${encodeURIComponent(file.name)}`, { method: "POST", body: file });
    input.value = "";
  }

  /** The form then plays, and looks, by the rules of the map's own scenario. */
  async #openListed(select) {
    const { value, text } = select.selectedOptions[0], { scenario } = byId("new-game").elements;
    select.value = "";
    await this.#fetch(text, `/draw/listed?${value}`);
    scenario.value = new URLSearchParams(value).get("scenario");
    scenario.dispatchEvent(new Event("change", { bubbles: true }));
  }

  async #fetch(name, path, options) {
    try {
      this.#add(name, await fetchJson(path, options));
    } catch (error) {
      note(error.message);
    }
  }
}

function newId() {
  return Math.random().toString(36).slice(2);
}
