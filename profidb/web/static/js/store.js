// The page's one store. Every screen is drawn from it, and changes only through the functions here.
//
// `at` is the address: the view, the query and the settings. `memory` is what else belongs to a history entry:
// ticks, a sketch, how far the list was scrolled. Both survive Back, Forward and a reload.

import { addressOf, fieldsOf } from "./address.js";

export const state = {
  at: null,
  entry: null, // names the history entry; a dialog with an address of its own shares that of the screen below
  visit: 0, // counts the moves from one entry to another
  memory: null,
  status: null, // the server's answer about the collection, and what this role may do
  dialogs: [],
  toasts: [],
};

let draw = () => {};

export const newId = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);

export function set(changes) {
  Object.assign(state, changes);
  draw();
}

const MEMORY = "entry:";

function save(entry, memory) {
  try {
    sessionStorage.setItem(MEMORY + entry, JSON.stringify(memory));
  } catch {
    // The tab's storage is full, or switched off. The oldest entry makes room.
    const [oldest] = Object.keys(sessionStorage).filter((name) => name.startsWith(MEMORY)).sort();
    if (!oldest) return;
    sessionStorage.removeItem(oldest);
    save(entry, memory);
  }
}

const newEntry = () => `${Date.now()}-${newId()}`;

const left = new Map(); // by view

function readAddress() {
  if (state.at) left.set(state.at.view, { at: state.at, memory: state.memory });
  if (!history.state?.entry) history.replaceState({ entry: newEntry() }, "");
  const { entry } = history.state;
  const memory = entry === state.entry ? state.memory : JSON.parse(sessionStorage.getItem(MEMORY + entry));
  set({ at: fieldsOf(location.hash), entry, visit: state.visit + (entry !== state.entry), memory: memory ?? {} });
}

/** Opens another screen, as a new history entry. */
export function go(at, memory = {}) {
  const entry = newEntry();
  save(entry, memory);
  history.pushState({ entry }, "", addressOf(at));
  readAddress();
}

/** Opens a view as it was last left in this tab. */
export function goBackTo(view) {
  const { at, memory } = left.get(view) ?? { at: { view } };
  go({ ...at, why: null, record: null }, memory);
}

/** Changes fields of the address, in the same history entry. */
export function change(fields) {
  history.replaceState(history.state, "", addressOf({ ...state.at, ...fields }));
  readAddress();
}

/** Opens a dialog that the address names, so that Back closes it and a reload keeps it. */
export function openOver(fields) {
  history.pushState({ entry: state.entry, over: true }, "", addressOf({ ...state.at, ...fields }));
  readAddress();
}

export function closeOver(name) {
  if (state.at[name] == null) return;
  if (history.state.over) history.back();
  else change({ [name]: null });
}

/** Keeps something with this history entry. */
export function remember(changes, { redraw = true } = {}) {
  state.memory = { ...state.memory, ...changes };
  save(state.entry, state.memory);
  if (redraw) draw();
}

/** Puts `items` into a remembered list, or takes them out. */
export function rememberIn(name, items, on = true) {
  const others = (state.memory[name] ?? []).filter((item) => !items.includes(item));
  remember({ [name]: on ? [...others, ...items] : others });
}

function addTo(list, item) {
  const id = newId();
  const close = () => set({ [list]: state[list].filter((other) => other.id !== id) });
  set({ [list]: [...state[list], { ...item, id, close }] });
  return close;
}

/** Shows a form over any screen. It gets `props` and `close`. */
export const openDialog = (Form, props = {}) => addTo("dialogs", { Form, props });

/** A passing message. An error stays until it is closed. `undo` adds a button. */
export function toast(text, { error = false, undo } = {}) {
  const close = addTo("toasts", { text, error, undo });
  if (!error) setTimeout(close, undo ? 12000 : 4000);
}

export function start(onchange) {
  draw = onchange;
  addEventListener("popstate", readAddress);
  readAddress();
}
