// Search: a start page until there is a query, then the query beside its matches.

import { get } from "./api.js";
import { imageCard } from "./cards.js";
import { fill, h } from "./dom.js";
import { cardGrid } from "./grid.js";
import { icon } from "./icons.js";
import { go, searchFor } from "./navigation.js";
import { queryEditor } from "./query-editor.js";
import { results } from "./results.js";
import { settings } from "./settings.js";
import { openWatchForm } from "./watch-form.js";
import { button, failure, fileButton, iconButton, notice } from "./widgets.js";

const EXAMPLES = 12;

const takeFiles = ([file]) => searchFor({ file });

function examples(images) {
  if (!images.length) {
    const action = button("Add images", () => go("collection"), { symbol: "plus" });
    return notice("The collection is empty", "Add marks before searching.", { symbol: "image", action });
  }
  const cards = images.map((image) => imageCard(image, "Search with", () => searchFor({ key: image.key })));
  return [h("h2", {}, "Or start from a stored mark"), cardGrid("Stored images", cards)];
}

function startPage() {
  const stored = h("section", { class: "stack" });
  get("images", { limit: EXAMPLES }).then(
    ({ images }) => fill(stored, examples(images)),
    (error) => fill(stored, failure("The collection cannot be read", error)),
  );
  return h(
    "div",
    { class: "start" },
    h(
      "section",
      { class: "drop-zone" },
      h("span", { class: "notice-symbol" }, icon("image")),
      h("h1", {}, "Find marks that look like yours"),
      h("p", {}, "Drop an image anywhere on this page, or paste one."),
      h(
        "div",
        { class: "row" },
        fileButton("Choose an image", takeFiles, { kind: "primary" }),
        button("Sketch a layout", () => go("sketch"), { symbol: "pencil" }),
      ),
      h("p", { class: "hint" }, "PNG, JPEG, SVG, PDF, TIFF, GIF, WebP and more. A query is not stored."),
    ),
    stored,
  );
}

export function searchView() {
  let query;
  const matches = results();
  const search = () => query && matches.search(query, options.value());
  const options = settings("overall", search);
  const editor = queryEditor(search);
  const name = h("h1", { class: "clipped", dir: "auto" });
  const heading = h(
    "header",
    { class: "row panel-heading" },
    name,
    iconButton("bell", "Watch this mark", () => openWatchForm(query)),
    fileButton(null, takeFiles, {
      kind: "square",
      "aria-label": "Choose another image",
      title: "Choose another image",
    }),
  );
  const side = h(
    "aside",
    {},
    h("section", { class: "panel stack" }, heading, editor.element),
    options.element,
  );
  const workspace = h("div", { class: "workspace" }, side, matches.element);
  const element = h("div");

  /** Coming back from another view, the last query is taken up again; marks may have been added meanwhile. */
  function enter(subject, returning) {
    const before = query;
    query = subject ?? (returning ? query : null);
    fill(element, query ? workspace : startPage());
    if (!query) return;
    if (query !== before) editor.show(query);
    name.textContent = name.title = query.name;
    search();
  }

  return { element, enter, leave: () => workspace.isConnected && matches.leave(), takeFiles };
}
