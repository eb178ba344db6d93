// A dialog that registers a query as a mark to protect.

import { get, post } from "./api.js";
import { fill, h } from "./dom.js";
import { filters } from "./filters.js";
import { field, openDialog, toast } from "./widgets.js";

export function openWatchForm(query, ondone) {
  const dialog = openDialog("Watch this mark");
  const name = h("input", { value: query.name, required: true });
  const minimum = h("input", { type: "number", min: 0, max: 1, step: "any", placeholder: "Default" });
  get("watches").then(
    ({ default_minimum }) => (minimum.placeholder = `Default: ${default_minimum}`),
    () => {}, // submitting reports what is wrong
  );
  const filter = filters();
  const problem = h("p", { class: "problem", role: "alert" });

  async function onsubmit(event) {
    event.preventDefault();
    try {
      await post("watches", {
        ...query.fields,
        name: name.value,
        minimum: minimum.value,
        filter: filter.value(),
      });
    } catch (error) {
      return fill(problem, error.message);
    }
    dialog.close();
    toast(`Watching ${name.value}`);
    ondone?.();
  }

  const form = h(
    "form",
    { class: "stack", onsubmit },
    h(
      "p",
      { class: "hint" },
      "Look-alikes that are added from now on are listed under Watch until you acknowledge them.",
    ),
    h("div", { class: "pair" }, field("Name", name), field("Minimum score, 0 to 1", minimum)),
    filter.element,
    problem,
    h("button", { class: "button primary" }, "Start watching"),
  );
  fill(dialog.body, form);
  name.select();
}
