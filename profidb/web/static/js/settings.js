// The options of a search: mode, threshold, exactness and filters.

import { h } from "./dom.js";
import { filters } from "./filters.js";
import { checkbox, field } from "./widgets.js";

const MODES = {
  overall: ["Overall", "Shape, layout and parts together."],
  shape: ["Shape", "The look of the mark and of its parts."],
  layout: ["Layout", "The arrangement, whatever the shapes are."],
  objects: ["Objects", "The same kinds of object, similarly placed."],
};

const THRESHOLDS = [0, 1, 2, 3, 5, 10];

/** A panel that is folded at phone width, where it would push the results off the screen. */
export const foldingPanel = (title, content) =>
  h(
    "details",
    { class: "panel", open: matchMedia("(min-width: 861px)").matches },
    h("summary", {}, title),
    content,
  );

export function settings(firstMode, onchange) {
  const filter = filters();
  const hint = h("p", { class: "hint" }, MODES[firstMode][1]);
  const exact = h("input", { type: "checkbox" });
  const unset = h("option", { value: "" }, "Any number");
  const threshold = h(
    "select",
    {},
    unset,
    THRESHOLDS.map((number) => h("option", { value: number }, number ? `At most ${number}` : "None")),
  );
  const modes = Object.entries(MODES).map(([mode, [label]]) =>
    h(
      "label",
      {},
      h("input", { type: "radio", name: "mode", value: mode, checked: mode === firstMode }),
      label,
    ),
  );

  function changed() {
    const mode = form.elements.mode.value;
    hint.textContent = MODES[mode][1];
    unset.textContent = mode === "objects" ? "This mode’s default" : "Any number";
    onchange();
  }

  const form = h(
    "form",
    { class: "stack", onchange: changed, onsubmit: (event) => event.preventDefault() },
    h("div", { class: "segments", role: "radiogroup", "aria-label": "Mode" }, modes),
    hint,
    filter.element,
    field("Threshold: missing objects allowed, per class", threshold),
    checkbox("Exact: compare with every mark (slower)", exact),
  );

  const value = () => ({
    mode: form.elements.mode.value,
    threshold: threshold.value || null,
    filter: filter.value(),
    exact: exact.checked,
  });
  return { element: foldingPanel("Mode and filters", form), value };
}
