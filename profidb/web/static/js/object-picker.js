// A dialog for taking objects from a stored image: choose the image, then its objects.

import { post, thumbnail } from "./api.js";
import { fill, h } from "./dom.js";
import { objectToggles, picture, stage, viewOfMark } from "./figure.js";
import { count } from "./format.js";
import { imageBrowser, keyInput } from "./image-browser.js";
import { button, failure, loading, openDialog } from "./widgets.js";

/** Calls `take(objects, box)` with the chosen objects and the box of the mark they came from. */
export function openObjectPicker(take) {
  const dialog = openDialog("Take objects from a stored mark", "large");
  const browser = imageBrowser("Take objects from", ({ key }) => open(key));
  const key = keyInput();
  key.addEventListener("input", () => browser.load({ prefix: key.value }));

  function list() {
    fill(dialog.body, h("div", { class: "stack" }, key, browser.element));
    key.focus();
  }

  function choose(name, description) {
    const { width, height, objects, parts } = description;
    const chosen = new Set();
    const [size, { box }] = [[width, height], parts[0]];
    const finish = () => {
      dialog.close();
      take(
        objects.filter((_, index) => !chosen.size || chosen.has(index)),
        box,
      );
    };
    const label = () => (chosen.size ? `Take ${count(chosen.size, "object")}` : "Take all objects");
    const confirm = button(label(), finish, { kind: "primary" });
    const toggles = objectToggles(objects, chosen, () => fill(confirm, label()));
    const figure = stage(
      viewOfMark(description),
      { role: "group", "aria-label": name },
      picture(thumbnail(name, "large"), size),
      toggles,
    );
    const hint = h(
      "p",
      { class: "hint" },
      "Click the shapes to take, or reach them with Tab and press Space.",
    );
    const actions = h("div", { class: "row spread" }, button("Back", list, { symbol: "left" }), confirm);
    fill(
      dialog.body,
      h("div", { class: "stack picker" }, h("div", { class: "canvas" }, figure), hint, actions),
    );
    confirm.focus();
  }

  function open(name) {
    fill(dialog.body, loading("Reading its objects…"));
    post("describe", { key: name }).then(
      (description) => choose(name, description),
      (error) => fill(dialog.body, failure("Its objects cannot be read", error, list)),
    );
  }

  list();
  browser.load({});
}
