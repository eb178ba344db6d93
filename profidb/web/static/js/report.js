// Exporting the ticked matches, or all that were found, as an HTML report or as CSV.

import { submit } from "./api.js";
import { h } from "./dom.js";
import { attempt, button } from "./widgets.js";

async function save(response) {
  const href = URL.createObjectURL(await response.blob());
  const [, download] = response.headers.get("Content-Disposition").match(/filename="(.+)"/);
  h("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** `state()` gives the search on show: its request, its matches and the set of ticked keys. */
export function reportBar(state, onchange) {
  const tickedHere = ({ matches, ticked }) => matches.map(({ key }) => key).filter((key) => ticked.has(key));

  const exporter = (format) =>
    attempt(async () => {
      const keys = tickedHere(state());
      await save(await submit("report", { ...state().request, format, keys: keys.length ? keys : null }));
    });

  function untick() {
    state().ticked.clear();
    onchange();
    html.focus();
  }

  const status = h("span", { class: "hint" });
  const clear = button("Untick", untick, { kind: "quiet" });
  const html = button("Report", exporter("html"), { symbol: "download" });
  const csv = button("CSV", exporter("csv"), { symbol: "download" });
  const element = h("div", { class: "row" }, status, clear, html, csv);

  function update() {
    const { matches, ticked } = state();
    const here = tickedHere(state()).length;
    const elsewhere = ticked.size > here ? ` (${ticked.size - here} more not in these results)` : "";
    status.textContent = ticked.size ? `${here} ticked${elsewhere}` : "Tick marks, or export all";
    element.hidden = !matches.length;
    clear.hidden = !ticked.size;
    html.classList.toggle("primary", here > 0);
  }

  return { element, update };
}
