// What the masthead says about the collection, and the field names that filters suggest.

import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { count } from "./format.js";

const names = document.body.appendChild(h("datalist", { id: "fields" }));

export async function refreshStatus() {
  const line = document.querySelector("#collection-size");
  try {
    const { images, queued, failed, fields } = await get("status");
    const unsearched = [queued && `${queued} queued`, failed && `${failed} failed`]
      .filter(Boolean)
      .join(" and ");
    fill(line, count(images, "mark"), unsearched && h("strong", {}, ` · ${unsearched}, not searched`));
    fill(
      names,
      fields.map((value) => h("option", { value })),
    );
  } catch {
    fill(line, h("strong", {}, "Not connected"));
  }
}

/** Shows the number of open hits on the Watch tab; "!" if they could not be checked. */
export function showHitCount(number) {
  fill(document.querySelector("#hit-count"), number).hidden = !number;
}

export const refreshHitCount = () =>
  get("hits").then(
    ({ hits }) => showHitCount(hits.length),
    () => showHitCount("!"),
  );
