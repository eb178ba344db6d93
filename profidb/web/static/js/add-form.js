// A dialog that adds files to the collection and accounts for each.

import { post } from "./api.js";
import { fill, h } from "./dom.js";
import { count } from "./format.js";
import { refreshHitCount, refreshStatus } from "./status.js";
import { checkbox, field, openDialog } from "./widgets.js";

export function openAddForm(files, ondone) {
  const dialog = openDialog(`Add ${count(files.length, "image")}`);
  const inputs = {
    nice: h("input", { placeholder: "e.g. 9, 42" }),
    vienna: h("input", { placeholder: "e.g. 26.01.03" }),
    name: h("input"),
    owner: h("input"),
  };
  const replace = h("input", { type: "checkbox" });
  const confirm = h("button", { class: "button primary" }, "Add");
  const summary = h("p", { role: "status" });
  const rows = files.map((file) => ({
    file,
    key: h("input", { value: file.name, required: true, "aria-label": `Key for ${file.name}` }),
    outcome: h("span", { class: "hint" }),
    stored: false,
  }));

  async function add(row, metadata) {
    fill(row.outcome, "adding…");
    try {
      const fields = { image: row.file, key: row.key.value, metadata, replace: replace.checked };
      fill(row.outcome, (await post("images", fields)).outcome);
      row.stored = row.key.disabled = true;
    } catch (error) {
      fill(row.outcome, error.message);
    }
    row.outcome.className = row.stored ? "success" : "problem";
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (rows.every((row) => row.stored)) return dialog.close();
    const typed = Object.entries(inputs)
      .map(([name, input]) => [name, input.value.trim()])
      .filter(([, text]) => text);
    confirm.disabled = true;
    for (const row of rows) if (!row.stored) await add(row, typed.length ? Object.fromEntries(typed) : null);
    const failed = rows.filter((row) => !row.stored).length;
    fill(summary, `${rows.length - failed} stored${failed ? `, ${failed} failed` : ""}`);
    fill(confirm, failed ? "Try again" : "Done");
    confirm.disabled = false;
    confirm.focus();
    refreshStatus();
    refreshHitCount();
    ondone();
  }

  const form = h(
    "form",
    { class: "stack", onsubmit },
    h("p", { class: "hint" }, "Each image is stored under its key. The fields below apply to all of them."),
    h(
      "ul",
      { class: "uploads" },
      rows.map((row) => h("li", {}, row.key, row.outcome)),
    ),
    h("div", { class: "pair" }, field("Nice classes", inputs.nice), field("Vienna codes", inputs.vienna)),
    h("div", { class: "pair" }, field("Name", inputs.name), field("Owner", inputs.owner)),
    checkbox("Replace images that have the same key", replace),
    h("div", { class: "row spread" }, summary, confirm),
  );
  fill(dialog.body, form);
  confirm.focus();
}
