// Metadata filters: Nice classes, Vienna codes and any other field.

import { h } from "./dom.js";
import { button, checkbox, field, iconButton } from "./widgets.js";

const codes = (input) => input.value.split(/[\s,;]+/).filter(Boolean);

// A Vienna category or division, such as 26.01, stands for all its sections.
const withSections = (code) => (/^\d+(\.\d+)?\.?$/.test(code) ? `${code.replace(/\.$/, "")}.*` : code);

/** Changes reach the enclosing form as `change` events. */
export function filters() {
  const nice = h("input", { placeholder: "e.g. 9, 42", autocomplete: "off" });
  const vienna = h("input", { placeholder: "e.g. 26.01", autocomplete: "off" });
  const unclassified = h("input", { type: "checkbox" });
  const others = h("div", { class: "stack" });

  function addRow() {
    const name = h("input", { placeholder: "Field", "aria-label": "Metadata field", list: "fields" });
    const value = h("input", { placeholder: "Value, or start*", "aria-label": "Value" });
    const row = h("div", { class: "filter-row" }, name, value);
    const drop = () => {
      row.remove();
      add.focus();
      others.dispatchEvent(new Event("change", { bubbles: true }));
    };
    row.append(iconButton("close", "Remove this filter", drop));
    others.append(row);
    name.focus();
  }

  function value() {
    const wanted = [
      ...codes(nice).map((code) => ["nice", code]),
      ...codes(vienna).map((code) => ["vienna", withSections(code)]),
      ...[...others.children].map((row) =>
        [...row.querySelectorAll("input")].map((input) => input.value.trim()),
      ),
    ];
    const filter = new Map();
    for (const [name, text] of wanted.filter((pair) => pair.every(Boolean))) {
      filter.set(name, [...(filter.get(name) ?? (unclassified.checked ? [null] : [])), text]);
    }
    return filter.size ? Object.fromEntries(filter) : null;
  }

  const add = button("Filter on another field", addRow, { symbol: "plus", kind: "quiet" });
  const element = h(
    "div",
    { class: "stack filters" },
    h("div", { class: "pair" }, field("Nice classes", nice), field("Vienna codes", vienna)),
    others,
    add,
    checkbox("Keep marks that lack a filtered field", unclassified),
  );
  return { element, value };
}
