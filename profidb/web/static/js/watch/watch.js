// Watch: the open hits, the watched marks, and the hits that have been dealt with.

import { useGet } from "../answers.js";
import { change, openDialog, state } from "../store.js";
import { keep } from "../uploads.js";
import { html } from "../view.js";
import { Button, FileButton, Segments } from "../widgets/controls.js";
import { Failure, Loading, Notice } from "../widgets/notices.js";
import { History } from "./history.js";
import { HIT_SECONDS, Hits } from "./hits.js";
import { Portfolio } from "./portfolio.js";
import { StoredForm, WatchForm } from "./watch-form.js";

const LISTS = { hits: ["Open hits", Hits], marks: ["Watched marks", Portfolio], history: ["Dealt with", History] };

export const watchFiles = async (files) => openDialog(WatchForm, { queries: await Promise.all(files.map(keep)) });

export function Watch() {
  const { answer, error } = useGet("watches", {}, { every: 3 * HIT_SECONDS });
  const list = Object.hasOwn(LISTS, state.at.list) ? state.at.list : "hits";
  const [, List] = LISTS[list];
  function content() {
    if (error) return html`<${Failure} title="The watches cannot be checked" error=${error} />`;
    if (!answer) return html`<${Loading}>Checking for new look-alikes…<//>`;
    if (!answer.watches.length)
      return html`<${Notice} title="No mark is being watched" icon="bell" text=${state.status?.may_write && "Drop the images to protect here, or press the bell beside any query."} />`;
    return html`
      <${Segments} label="List" value=${list} options=${Object.entries(LISTS).map(([name, [label]]) => [name, label])} onChange=${(list) => change({ list })} />
      <${List} watches=${new Map(answer.watches.map((watch) => [watch.id, watch]))} />
    `;
  }
  return html`
    <div class="page" tabindex="-1">
      <header class="row wrap spread">
        <div><h1>Watch</h1><p class="hint">A new look-alike of a watched mark stays here until it has a verdict.</p></div>
        ${state.status?.may_write && html`
          <div class="row wrap">
            <${FileButton} kind="primary" icon="bell" multiple onFiles=${watchFiles}>Watch images<//>
            ${state.status.modes.includes("words") && html`<${Button} onClick=${() => openDialog(WatchForm, { queries: [{}] })}>Watch words<//>`}
            <${Button} onClick=${() => openDialog(StoredForm)}>Watch stored marks<//>
          </div>`}
      </header>
      ${content()}
    </div>
  `;
}
