// Collection: browse what is stored, look at one image, add more.

import { openAddForm } from "./add-form.js";
import { thumbnail } from "./api.js";
import { fill, h } from "./dom.js";
import { filters } from "./filters.js";
import { date } from "./format.js";
import { imageBrowser, keyInput } from "./image-browser.js";
import { searchFor } from "./navigation.js";
import { Query } from "./query.js";
import { foldingPanel } from "./settings.js";
import { openWatchForm } from "./watch-form.js";
import { button, fileButton, metadataList, openDialog } from "./widgets.js";

function openDetails({ key, metadata, added_at }) {
  const dialog = openDialog(key);
  const watch = () => {
    dialog.close();
    openWatchForm(new Query({ key }));
  };
  const content = h(
    "div",
    { class: "stack details" },
    h("div", { class: "canvas" }, h("img", { src: thumbnail(key, "large"), alt: key })),
    metadataList(metadata),
    h("p", { class: "hint" }, `Added ${date(added_at)}`),
    h(
      "div",
      { class: "row" },
      button("Find look-alikes", () => searchFor({ key }), { symbol: "search", kind: "primary" }),
      button("Watch", watch, { symbol: "bell" }),
    ),
  );
  fill(dialog.body, content);
}

export function collectionView() {
  const browser = imageBrowser("Open", openDetails);
  const filter = filters();
  const key = keyInput();
  const load = () => browser.load({ prefix: key.value, filter: filter.value() });
  const takeFiles = (files) => openAddForm(files, load);
  key.addEventListener("input", load);

  const form = h("form", { onchange: load, onsubmit: (event) => event.preventDefault() }, filter.element);
  const adding = h(
    "section",
    { class: "panel stack" },
    h("h1", {}, "Collection"),
    key,
    fileButton("Add images", takeFiles, { multiple: true, kind: "primary" }),
    h(
      "p",
      { class: "hint" },
      "Or drop files on this page. For folders, archives and manifests, use profidb add.",
    ),
  );
  const side = h("aside", {}, adding, foldingPanel("Filters", form));
  return { element: h("div", { class: "workspace" }, side, browser.element), enter: load, takeFiles };
}
