// Shows the view that the address names, and hands it dropped and pasted files.

import { collectionView } from "./collection-view.js";
import { fill } from "./dom.js";
import { current, searchFor } from "./navigation.js";
import { searchView } from "./search-view.js";
import { sketchView } from "./sketch-view.js";
import { refreshHitCount, refreshStatus } from "./status.js";
import { watchView } from "./watch-view.js";
import { toast } from "./widgets.js";

const MAKERS = { search: searchView, sketch: sketchView, collection: collectionView, watch: watchView };
const main = document.querySelector("main");
const views = {};
let active;

function route() {
  const { view, subject } = current();
  const name = Object.hasOwn(MAKERS, view) ? view : "search";
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  for (const link of document.querySelectorAll("nav a"))
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  document.title = `${name[0].toUpperCase()}${name.slice(1)} · profidb`;
  const before = active;
  before?.leave?.();
  active = views[name] ??= MAKERS[name]();
  fill(main, active.element);
  active.enter(subject, active !== before);
  // The control that led here is gone, and the keyboard would start again from the masthead.
  if (before && document.activeElement === document.body) main.focus();
  scrollTo(0, 0);
  refreshStatus();
}

function takeFiles(files) {
  if (active.takeFiles) active.takeFiles(files);
  else searchFor({ file: files[0] });
}

const carriesFiles = (event) => event.dataTransfer.types.includes("Files");
const showDropTarget = (on) => document.body.classList.toggle("dropping", on);

addEventListener("dragover", (event) => {
  event.preventDefault();
  showDropTarget(carriesFiles(event));
});
addEventListener("dragleave", (event) => event.relatedTarget || showDropTarget(false));
addEventListener("drop", (event) => {
  showDropTarget(false);
  if (!carriesFiles(event) && event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  if (event.dataTransfer.files.length) takeFiles([...event.dataTransfer.files]);
  else toast("That was a link or text. Copy the image itself and paste it here.", "error");
});
addEventListener("paste", (event) => {
  // Spreadsheets put a picture of the copied cells beside their text.
  const typing = event.target instanceof HTMLInputElement && event.clipboardData.types.includes("text/plain");
  if (typing || !event.clipboardData.files.length) return;
  event.preventDefault();
  takeFiles([...event.clipboardData.files]);
});
history.scrollRestoration = "manual"; // results arrive too late for the browser to restore it
addEventListener("popstate", route);
route();
if (!views.watch) refreshHitCount();
