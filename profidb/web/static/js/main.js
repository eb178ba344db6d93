// Draws the screen that the address names, and hands it dropped and pasted files.

import { useGet } from "./answers.js";
import { addFiles, Collection } from "./marks/collection.js";
import { RecordDialog } from "./marks/record.js";
import { Masthead } from "./masthead.js";
import { MatterBar } from "./matters/judging.js";
import { Matter } from "./matters/matter.js";
import { matterFor, Matters } from "./matters/matters.js";
import { keepPlace } from "./place.js";
import { searchFiles } from "./search/query.js";
import { Search } from "./search/search.js";
import { Sketch } from "./sketch/sketch.js";
import { start, state, toast } from "./store.js";
import { forgetOldUploads } from "./uploads.js";
import { html, render, useEffect, useState } from "./view.js";
import { Watch, watchFiles } from "./watch/watch.js";
import { Toasts } from "./widgets/notices.js";

// A screen that changes the database with dropped files needs the right to. Otherwise they are searched for.
const SCREENS = {
  search: { title: "Search", Screen: Search, inMatter: true },
  sketch: { title: "Sketch", Screen: Sketch, inMatter: true },
  matters: { title: "Matters", Screen: Matters, takeFiles: matterFor },
  matter: { title: "Matters", Screen: Matter },
  collection: { title: "Collection", Screen: Collection, takeFiles: addFiles },
  watch: { title: "Watch", Screen: Watch, takeFiles: watchFiles },
};
const STATUS_SECONDS = 60;

const screen = () => (Object.hasOwn(SCREENS, state.at.view) ? SCREENS[state.at.view] : SCREENS.search);

let redraw = () => {};

function Page() {
  const [, setDrawn] = useState();
  redraw = () => setDrawn({});
  const { answer, error } = useGet("status", {}, { every: STATUS_SECONDS });
  state.status = answer ?? null;
  const { at, dialogs } = state;
  const { title, Screen, inMatter } = screen();
  useEffect(() => void (document.title = `${title} · profidb`), [title]);
  return html`
    <${Masthead} title=${title} error=${error} />
    <main tabindex="-1">
      ${inMatter && at.matter && html`<${MatterBar} />`}
      ${(answer || error) && html`<${Screen} />`}
    </main>
    ${at.record != null && html`<${RecordDialog} name=${at.record} />`}
    ${dialogs.map(({ id, Form, props, close }) => html`<${Form} key=${id} ...${props} close=${close} />`)}
    <${Toasts} />
    <datalist id="fields">${answer?.fields.map((field) => html`<option value=${field} />`)}</datalist>
  `;
}

async function takeFiles(files) {
  const take = (state.status?.may_write && screen().takeFiles) || searchFiles;
  try {
    await take(files);
  } catch (error) {
    toast(error.message, { error: true });
  }
}

const carriesFiles = (event) => event.dataTransfer.types.includes("Files");
const takesText = (event) => event.target.matches?.("input, textarea");
const showDropTarget = (on) => document.body.classList.toggle("dropping", on);

addEventListener("dragover", (event) => {
  event.preventDefault();
  showDropTarget(carriesFiles(event));
});
addEventListener("dragleave", (event) => event.relatedTarget || showDropTarget(false));
addEventListener("drop", (event) => {
  showDropTarget(false);
  if (!carriesFiles(event) && takesText(event)) return;
  event.preventDefault();
  if (event.dataTransfer.files.length) takeFiles([...event.dataTransfer.files]);
  else toast("That was a link or text. Copy the image itself and paste it here.", { error: true });
});
addEventListener("paste", (event) => {
  // Spreadsheets put a picture of the copied cells beside their text.
  const typing = takesText(event) && event.clipboardData.types.includes("text/plain");
  if (typing || !event.clipboardData.files.length) return;
  event.preventDefault();
  takeFiles([...event.clipboardData.files]);
});

start(() => redraw());
keepPlace();
render(html`<${Page} />`, document.body);
forgetOldUploads();
