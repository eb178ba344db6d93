// Watch: the protected marks, each with the look-alikes stored since that nobody has acknowledged.

import { address, get, newestOnly, post, remove } from "./api.js";
import { hitCard } from "./cards.js";
import { fill, h } from "./dom.js";
import * as format from "./format.js";
import { cardGrid, focusCard } from "./grid.js";
import { icon } from "./icons.js";
import { Query } from "./query.js";
import { showHitCount } from "./status.js";
import { openWatchForm } from "./watch-form.js";
import { openWhy } from "./why.js";
import {
  attempt,
  button,
  failure,
  fileButton,
  loading,
  metadataList,
  notice,
  openDialog,
  toast,
} from "./widgets.js";

const HITS_AT_ONCE = 60;

function confirmEnding(name, ondone) {
  const dialog = openDialog("Stop watching?");
  const end = attempt(async () => {
    await remove("watches", { name });
    dialog.close();
    ondone();
  });
  const text = h(
    "p",
    {},
    "The open hits of ",
    h("bdi", {}, name),
    " are forgotten. A new watch would only list images added after it.",
  );
  const actions = h(
    "div",
    { class: "row spread" },
    button("Keep it", dialog.close),
    button("Stop watching", end, { kind: "primary" }),
  );
  fill(dialog.body, h("div", { class: "stack" }, text, actions));
}

/** The watches, each with its hits or why they are unknown: one broken watch must not hide the others. */
async function checkedWatches(signal) {
  const check = (watch) =>
    get("hits", { watch: watch.name }, signal).then(
      ({ hits }) => ({ ...watch, hits }),
      (error) => ({ ...watch, hits: [], error }),
    );
  return Promise.all((await get("watches", {}, signal)).watches.map(check));
}

function watchPanel({ name, minimum, filter, created_at, hits, error }, reload) {
  const href = address("watches/picture", { name });
  const compare = {
    picture: () => href,
    explain: (match, signal) => get("hits/explain", { watch: name, match }, signal),
  };

  const acknowledge = ({ key, image_id }) =>
    attempt(async () => {
      const { acknowledged } = await post("hits/acknowledge", { watch: name, key, image_id });
      if (!acknowledged)
        toast(`${key} has changed since it was listed, so it was not acknowledged.`, "error");
      reload();
    });
  function onleave(key) {
    const index = hits.findIndex((hit) => hit.key === key);
    while (grid.children.length <= index) showMore();
    focusCard(grid, index);
  }
  const card = (hit) =>
    hitCard(hit, {
      onwhy: () => openWhy({ ...compare, matches: hits, key: hit.key, onleave }),
      onacknowledge: acknowledge(hit),
    });

  const grid = cardGrid(`Hits of ${name}`);
  const more = button("Show more", showMore);
  function showMore() {
    grid.append(...hits.slice(grid.children.length, grid.children.length + HITS_AT_ONCE).map(card));
    more.hidden = grid.children.length === hits.length;
  }
  showMore();

  const facts = h(
    "div",
    { class: "stack" },
    h("h2", { dir: "auto" }, name),
    metadataList({
      since: format.date(created_at),
      minimum: format.score(minimum),
      ...(filter && { filter: format.filterText(filter) }),
    }),
    button("Stop watching", () => confirmEnding(name, reload), { kind: "quiet" }),
  );
  const found = hits.length
    ? h("div", { class: "stack" }, h("h3", {}, format.count(hits.length, "open hit")), grid, more)
    : h("p", { class: "row all-clear" }, icon("check"), "No open hits");
  const outcome = error
    ? h("p", { class: "row problem", role: "alert" }, icon("alert"), error.message)
    : found;
  return h(
    "section",
    { class: "panel watch" },
    h("div", { class: "watched" }, h("img", { src: href, alt: "" }), facts),
    outcome,
  );
}

export function watchView() {
  const run = newestOnly();
  const list = h("div", { class: "stack watches", tabindex: -1 }, loading("Checking for new look-alikes…"));
  const takeFiles = ([file]) => openWatchForm(new Query({ file }), load);

  function show(watches) {
    showHitCount(watches.some(({ error }) => error) ? "!" : watches.flatMap(({ hits }) => hits).length);
    const hadFocus = list.contains(document.activeElement);
    const quiet = ({ hits, error }) => !hits.length && !error;
    const panels = watches.toSorted((a, b) => quiet(a) - quiet(b)).map((watch) => watchPanel(watch, load));
    const advice = "Choose an image to protect, or press the bell beside any query.";
    fill(list, panels.length ? panels : notice("No mark is being watched", advice, { symbol: "bell" }));
    if (hadFocus) list.focus({ preventScroll: true });
  }

  function load() {
    const failed = (error) => fill(list, failure("The watches cannot be checked", error, load));
    run(checkedWatches, show, failed);
  }

  const heading = h(
    "header",
    { class: "row spread" },
    h(
      "div",
      {},
      h("h1", {}, "Watched marks"),
      h("p", { class: "hint" }, "New look-alikes stay here until you acknowledge them."),
    ),
    fileButton("Watch a mark", takeFiles, { symbol: "bell", kind: "primary" }),
  );
  return { element: h("div", { class: "watch-page" }, heading, list), enter: load, takeFiles };
}
