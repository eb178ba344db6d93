// Stored images in key order, loaded page by page as they are scrolled to.

import { get, newestOnly } from "./api.js";
import { imageCard } from "./cards.js";
import { fill, h, whenNear } from "./dom.js";
import { count } from "./format.js";
import { cardGrid, skeletons } from "./grid.js";
import { failure, loading, notice } from "./widgets.js";

const PAGE = 60;

export const keyInput = () =>
  h("input", { type: "search", placeholder: "Key starts with…", "aria-label": "Key starts with" });

export function imageBrowser(label, onchoose) {
  let criteria;
  let after = null; // the last key shown, while more may follow
  const run = newestOnly();
  const grid = cardGrid("Stored images", skeletons(12));
  const footer = h("div", { class: "grid-end" });
  const lookAgain = whenNear(footer, () => after != null && page(after));

  function ending() {
    if (grid.children.length) return count(grid.children.length, "image");
    if (criteria.prefix || criteria.filter)
      return notice("Nothing found", "No stored image has such a key and metadata.");
    return notice("The collection is empty", "Add images here, or whole folders with profidb add.", {
      symbol: "image",
    });
  }

  function page(from) {
    after = null;
    fill(footer, loading("Loading…"));
    const done = ({ images }) => {
      if (from == null) fill(grid);
      grid.append(...images.map((image) => imageCard(image, label, () => onchoose(image))));
      after = images.length === PAGE ? images.at(-1).key : null;
      fill(footer, after == null && ending());
      lookAgain();
    };
    const failed = (error) => {
      if (from == null) fill(grid);
      fill(
        footer,
        failure("The images cannot be listed", error, () => page(from)),
      );
    };
    run((signal) => get("images", { ...criteria, after: from, limit: PAGE }, signal), done, failed);
  }

  /** Starts again from the first image that has the key `prefix` and passes `filter`. */
  function load(newCriteria) {
    criteria = newCriteria;
    page(null);
  }

  return { element: h("div", {}, grid, footer), load };
}
