// The grid of matches. It grows as it is scrolled, and only the newest search ever fills it.

import { newestOnly, post } from "./api.js";
import { matchCard } from "./cards.js";
import { fill, h, whenNear } from "./dom.js";
import { count, filterText } from "./format.js";
import { cardGrid, focusCard, skeletons } from "./grid.js";
import { reportBar } from "./report.js";
import { openWhy } from "./why.js";
import { failure, loading, notice } from "./widgets.js";

// Each deeper search replaces the last, since it may also find matches that belong further up.
const DEPTHS = [100, 500, 2000, 10000];
const CARDS_AT_ONCE = 50;

/** What keeps marks out of a result. It is shown with the result, since settings outlast a query. */
function narrowing({ mode, threshold, filter }) {
  const limit =
    threshold == null ? mode === "objects" && "the objects mode’s threshold" : `threshold ${threshold}`;
  return [filter && filterText(filter), limit].filter(Boolean);
}

export function results() {
  let request; // the fields of the search on show
  let query;
  let matches = [];
  let shown = 0;
  let busy = false;
  const cards = new Map();
  const run = newestOnly();
  const summary = h("h2", { role: "status" });
  const report = reportBar(() => ({ request, matches, ticked: query.ticked }), draw);
  const header = h("header", { class: "results-header" }, summary, report.element);
  const grid = cardGrid("Matches");
  const footer = h("div", { class: "grid-end" });
  const element = h("section", { class: "results", "aria-label": "Results" }, header, grid, footer);
  const lookAgain = whenNear(footer, more);

  const nextDepth = () => matches.length === request.k && DEPTHS.find((depth) => depth > request.k);

  function tick(key, on) {
    query.ticked[on ? "add" : "delete"](key);
    draw();
  }

  function why(key) {
    const { k, threshold, filter, exact, ...compared } = request;
    const explain = (match, signal) => post("explain", { ...compared, match }, signal);
    const isTicked = (other) => query.ticked.has(other);
    openWhy({ matches, key, explain, picture: () => query.picture(), isTicked, tick, onleave: focusOn });
  }

  function focusOn(key) {
    const index = matches.findIndex((match) => match.key === key);
    if (index < 0 || !element.isConnected) return;
    shown = Math.max(shown, index + 1);
    draw();
    focusCard(grid, index);
  }

  /** Notes how far the grid is scrolled, for the next search with this query. */
  function leave() {
    if (matches.length) query.place ??= { shown, top: scrollY };
  }

  function cardOf(match) {
    const { key } = match;
    const identity = JSON.stringify([key, match.score, match.evidence.match, match.metadata]);
    const onwhy = () => why(key);
    if (!cards.has(identity)) cards.set(identity, matchCard(match, { onwhy, ontick: (on) => tick(key, on) }));
    return cards.get(identity);
  }

  function draw() {
    // Cards already in place are left there, so that they keep the focus.
    let slot = grid.firstChild;
    matches.slice(0, shown).forEach((match, index) => {
      const card = cardOf(match);
      card.rank.textContent = index + 1;
      card.tick.checked = query.ticked.has(match.key);
      if (card.element === slot) slot = slot.nextSibling;
      else grid.insertBefore(card.element, slot);
    });
    while (grid.children.length > Math.min(shown, matches.length)) grid.lastChild.remove();
    report.update();
  }

  function setBusy(value) {
    busy = value;
    element.ariaBusy = value;
  }

  /** Shows a notice in place of any results. */
  function clear(message) {
    run();
    setBusy(false);
    matches = [];
    header.hidden = true;
    fill(grid);
    fill(footer, message);
  }

  function found(asked, answer) {
    setBusy(false);
    [request, matches] = [asked, answer.matches];
    if (!matches.length) {
      const limits = narrowing(request).join(" · ");
      const reason = limits ? `No mark passes: ${limits}` : "There are no other marks to compare with.";
      return clear(notice("No matches", reason));
    }
    header.hidden = false;
    query.depth = request.k;
    const size = `${matches.length === request.k ? "Closest " : ""}${count(matches.length, "mark")}`;
    fill(
      summary,
      size,
      h(
        "span",
        { class: "hint" },
        narrowing(request).map((text) => ` · ${text}`),
      ),
    );
    fill(footer);
    draw();
    lookAgain();
  }

  function more() {
    if (busy || !matches.length) return;
    if (shown < matches.length) {
      shown += CARDS_AT_ONCE;
      draw();
      lookAgain();
    } else if (nextDepth()) {
      const asked = { ...request, k: nextDepth() };
      setBusy(true);
      fill(footer, loading("Finding more…"));
      const failed = (error) => {
        setBusy(false);
        fill(footer, failure("No more could be loaded", error, more));
      };
      run(
        (signal) => post("search", asked, signal),
        (answer) => found(asked, answer),
        failed,
      );
    } else {
      fill(
        footer,
        matches.length === request.k
          ? "One search gives no more. Add a filter to look further."
          : "End of the results",
      );
    }
  }

  function search(newQuery, options) {
    // Matches that were ticked or looked at far down must come back.
    const { place, ticked, depth } = newQuery;
    const asked = { ...newQuery.fields, ...options, k: ticked.size || place ? depth : DEPTHS[0] };
    if (newQuery !== query || !matches.length) {
      clear();
      header.hidden = false;
      summary.textContent = "Searching…";
      fill(grid, skeletons(15));
    }
    query = newQuery;
    report.update();
    setBusy(true);
    const done = (answer) => {
      cards.clear();
      shown = place?.shown ?? CARDS_AT_ONCE;
      query.place = null;
      if (element.getBoundingClientRect().top < 0) element.scrollIntoView();
      found(asked, answer);
      if (place && element.isConnected) scrollTo(0, place.top);
    };
    const failed = (error) => clear(failure("The search failed", error, () => search(query, options)));
    run((signal) => post("search", asked, signal), done, failed);
  }

  return { element, search, clear, leave };
}
