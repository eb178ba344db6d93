// Metadata filters: Nice classes, Vienna codes and any other field.

import { h } from "./dom.js";
import { button, checkbox, field, iconButton } from "./widgets.js";

const words = (text) => text.split(/(?:[\s,;|+&]|\band\b)+/i).filter(Boolean);

// As people write them: "Classes 9 and 42", "cl. 9/42". What is left and is no class, the database refuses.
const NICE_WORDS = /\b(?:nice|class(?:es)?|klassen?|cl|kl|ic)(?![a-z])[.:]?|\//gi;

function niceClasses(text) {
  const classes = words(text.replace(NICE_WORDS, " "));
  return classes.length ? classes : words(text);
}

/** "A26.1.3" and "260103" are sections. A category or division, such as 26.01, stands for all its sections. */
const viennaCodes = (text) =>
  words(text.replace(/\ba\s*(?=\d)/gi, "")).map((code) =>
    code.replace(/^(\d\d)(\d\d)(\d\d)$/, "$1.$2.$3").replace(/^(\d\d?(?:\.\d\d?)?)\.?$/, "$1.*"),
  );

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
      ...niceClasses(nice.value).map((code) => ["nice", code]),
      ...viennaCodes(vienna.value).map((code) => ["vienna", code]),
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
