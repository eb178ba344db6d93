// Small pieces that every view uses.

import { fill, h } from "./dom.js";
import { metadataEntries } from "./format.js";
import { icon } from "./icons.js";

export const button = (label, onclick, { symbol, kind = "", ...attributes } = {}) =>
  h(
    "button",
    { type: "button", class: `button ${kind}`, onclick, ...attributes },
    symbol && icon(symbol),
    label,
  );

export const iconButton = (symbol, label, onclick) =>
  button(null, onclick, { symbol, kind: "square", "aria-label": label, title: label });

export const field = (label, input) => h("label", { class: "field" }, h("span", {}, label), input);

export const checkbox = (label, input) => h("label", { class: "checkbox" }, input, label);

/** A button that opens the file chooser. Files are known by content, so every file may be chosen. */
export function fileButton(label, onfiles, { multiple = false, ...options } = {}) {
  const input = h("input", { type: "file", multiple, hidden: true });
  input.addEventListener("change", () => {
    if (input.files.length) onfiles([...input.files]);
    input.value = "";
  });
  return [button(label, () => input.click(), { symbol: "upload", ...options }), input];
}

/** What stands in for content: an empty state, or with `kind: "error"` a failure. */
export const notice = (title, text, { symbol = "search", kind = "", action } = {}) =>
  h(
    "div",
    { class: `notice ${kind}`, role: kind === "error" && "alert" },
    h("span", { class: "notice-symbol" }, icon(symbol)),
    h("h3", {}, title),
    h("p", {}, text),
    action,
  );

export const failure = (title, error, retry) =>
  notice(title, error.message, {
    symbol: "alert",
    kind: "error",
    action: retry && button("Try again", retry),
  });

export const loading = (text) => h("p", { class: "loading", role: "status" }, text);

export function toast(text, kind = "") {
  const element = h("p", { class: `toast ${kind}` }, text);
  document.querySelector("#toasts").append(element);
  setTimeout(() => element.remove(), kind === "error" ? 10000 : 4000);
}

/** Wraps a button's asynchronous action: it runs once at a time, and a failure is shown. */
export const attempt = (action) => async (event) => {
  const control = event.currentTarget;
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  try {
    await action();
  } catch (error) {
    toast(error.message, "error");
  } finally {
    control.ariaBusy = "false";
  }
};

export const metadataList = (metadata, limit = Infinity) =>
  h(
    "dl",
    { class: "metadata" },
    metadataEntries(metadata)
      .slice(0, limit)
      .map(([name, text]) => h("div", { title: `${name}: ${text}` }, h("dt", {}, name), h("dd", {}, text))),
  );

/** Opens a modal dialog, which removes itself when closed. */
export function openDialog(title, kind = "") {
  const heading = h("h2", { id: `dialog-${document.querySelectorAll("dialog").length}` }, title);
  const tools = h("div", { class: "row" });
  const body = h("div", { class: "dialog-body" });
  const element = h("dialog", {
    class: kind,
    "aria-labelledby": heading.id,
    onclose: () => element.remove(),
  });
  const close = () => element.close();
  fill(element, h("header", {}, heading, tools, iconButton("close", "Close", close)), body);
  element.addEventListener("pointerdown", (event) => event.target === element && close());
  document.body.append(element);
  element.showModal();
  return { element, heading, tools, body, close };
}
