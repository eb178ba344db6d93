// Why a mark matched: pictures, evidence and relations, with a way to step through the matches.

import { newestOnly, thumbnail } from "./api.js";
import { scoreBar } from "./cards.js";
import { fill, h } from "./dom.js";
import { score } from "./format.js";
import { icon } from "./icons.js";
import { searchFor } from "./navigation.js";
import { whyFigures } from "./why-figures.js";
import { button, checkbox, failure, iconButton, loading, metadataList, openDialog } from "./widgets.js";

const section = (title, ...children) => h("section", { class: "stack" }, h("h3", {}, title), children);

const evidenceList = ({ gave }) => [
  h(
    "dl",
    { class: "evidence" },
    gave
      .toSorted((a, b) => b.carried - a.carried)
      .map(({ label, value, text, carried }) =>
        h(
          "div",
          { class: carried ? "carried" : "secondary" },
          h("dt", {}, label, carried && h("span", { class: "tag" }, "carried the score")),
          h("dd", {}, value == null ? h("span", { class: "hint" }, "does not apply") : scoreBar(value)),
          h("dd", { class: "hint meaning" }, text),
        ),
      ),
  ),
  h("p", { class: "hint" }, "Grey bars are secondary, and can be long for unrelated marks."),
];

function relationsTable({ relations, pairs }) {
  if (!relations.length)
    return h("p", { class: "hint" }, "Relations need at least two corresponding objects.");
  const chip = (number) => {
    const element = h("span", { class: "chip", title: pairs[number].query_class }, number + 1);
    element.style.borderColor = pairs[number].colour;
    return element;
  };
  // Differences first, then objects that touch or nest: that two objects lie apart says least.
  const interest = ({ agree, query }) => (agree ? Number(query !== "disjoint") : 2);
  const row = (relation) =>
    h(
      "tr",
      { class: !relation.agree && "differs", "data-pairs": relation.pairs.join() },
      h("td", {}, relation.pairs.map(chip)),
      h("td", {}, relation.query),
      h("td", {}, relation.match),
      h(
        "td",
        { "aria-label": relation.agree ? "same" : "differs" },
        icon(relation.agree ? "check" : "close"),
      ),
    );
  const head = h(
    "tr",
    {},
    ["Objects", "In the query", "In the match", "Same"].map((name) => h("th", {}, name)),
  );
  const rows = relations.toSorted((a, b) => interest(b) - interest(a)).map(row);
  return h(
    "div",
    { class: "relations", tabindex: 0, role: "group", "aria-label": "Relations" },
    h("table", {}, h("thead", {}, head), h("tbody", {}, rows)),
  );
}

/** Lets the pointer, on an object or a relation, single out those pairs in all three pictures. */
function highlight({ target, currentTarget }) {
  const { pair, pairs = pair } = target.closest("[data-pair], [data-pairs]")?.dataset ?? {};
  for (const element of currentTarget.querySelectorAll("[data-pair]")) {
    element.classList.toggle("faded", pairs != null && !pairs.split(",").includes(element.dataset.pair));
  }
}

function content(explanation, hrefs, match) {
  const hasMetadata = Object.keys(match.metadata).length > 0;
  return h(
    "div",
    { class: "why", onpointerover: highlight },
    whyFigures(explanation, hrefs),
    h(
      "div",
      { class: "why-facts" },
      section(
        "Finding",
        h(
          "ul",
          { class: "finding" },
          explanation.summary.map((sentence) => h("li", {}, sentence)),
        ),
      ),
      section("Evidence", evidenceList(explanation)),
      h(
        "div",
        { class: "why-column" },
        hasMetadata && section("Record", metadataList(match.metadata)),
        section("Relations", relationsTable(explanation)),
      ),
    ),
  );
}

/**
 * Opens on the match `key` among `matches`. `explain(key, signal)` fetches an explanation, and `picture()`
 * the address of the query's picture. With `isTicked(key)` and `tick(key, on)`, it also ticks for the report.
 * `onleave(key)` gets the match on show when it closes.
 */
export function openWhy({ matches, key, explain, picture, isTicked, tick, onleave }) {
  let position = matches.findIndex((match) => match.key === key);
  const dialog = openDialog("", "large why-dialog");
  const run = newestOnly();
  const place = h("span", { class: "hint" });
  const ticked = h("input", {
    type: "checkbox",
    onchange: () => tick(matches[position].key, ticked.checked),
  });
  const original = h("input", {
    type: "checkbox",
    onchange: () => dialog.body.classList.toggle("plain", original.checked),
  });

  function step(by) {
    if (!matches[position + by]) return;
    position += by;
    show();
  }

  function show() {
    const match = matches[position];
    fill(
      dialog.heading,
      h("span", { class: "headline-score", title: "Score" }, score(match.score)),
      h("bdi", {}, match.key),
    );
    fill(place, `${position + 1} of ${matches.length}`);
    ticked.checked = isTicked?.(match.key);
    if (!dialog.body.querySelector(".why")) fill(dialog.body, loading("Comparing the marks…"));
    dialog.body.ariaBusy = true;
    const settle = (element) => (fill(dialog.body, element).ariaBusy = false);
    run(
      (signal) => Promise.all([explain(match.key, signal), picture()]),
      ([explanation, href]) =>
        settle(content(explanation, { query: href, match: thumbnail(match.key, "large") }, match)),
      (error) => settle(failure("The marks cannot be compared", error, show)),
    );
  }

  dialog.element.addEventListener("keydown", (event) => {
    if (event.key === "ArrowLeft") step(-1);
    if (event.key === "ArrowRight") step(1);
  });
  dialog.element.addEventListener("close", () => onleave(matches[position].key));
  dialog.tools.append(
    checkbox("Originals", original),
    tick ? checkbox("Tick", ticked) : "",
    button("Search with this", () => searchFor({ key: matches[position].key }), { symbol: "search" }),
    h(
      "div",
      { class: "row stepper" },
      iconButton("left", "Previous match", () => step(-1)),
      place,
      iconButton("right", "Next match", () => step(1)),
    ),
  );
  show();
}
