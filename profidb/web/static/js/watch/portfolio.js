// The watched marks.

import { refresh } from "../answers.js";
import { remove, url } from "../api.js";
import { count, moment, score, valueText } from "../format.js";
import { Framed, isEnlarged } from "../marks/figure.js";
import { Grid } from "../marks/grid.js";
import { usePlace } from "../place.js";
import { change, openDialog, state } from "../store.js";
import { html } from "../view.js";
import { Button } from "../widgets/controls.js";
import { Confirm } from "../widgets/dialog.js";
import { growing } from "../widgets/notices.js";

/** `digest` changes with the mark, so that a name that is used again never shows the old one. */
export const pictureOf = ({ ref, digest }, size) => url("watches/picture", { name: ref, size, v: digest });

export const WatchFigure = ({ watch }) => html`<${Framed} href=${pictureOf(watch, isEnlarged(watch.region) ? "large" : "small")} region=${watch.region} />`;

function confirmEnding({ name, ref }) {
  const text = html`The open hits of <bdi>${name}</bdi> and its past verdicts are forgotten. A new watch would only list marks added after it.`;
  const onConfirm = () => remove("watches", { name: ref }).then(() => refresh());
  openDialog(Confirm, { title: "Stop watching?", text, action: "Stop watching", onConfirm });
}

export function Portfolio({ watches }) {
  const [shown, end] = growing([...watches.values()]);
  usePlace(true);
  const card = (watch) => html`
    <li class="card" key=${watch.id}>
      <button class="card-picture" aria-label="Hits of ${watch.name}" onClick=${() => change({ list: null, watch: watch.id })}><${WatchFigure} watch=${watch} /></button>
      <div class="card-text">
        <h3 dir="auto">${watch.name}</h3>
        <p class="hint">Since ${moment(watch.created_at)}</p>
        <p class="hint">Scores from ${score(watch.minimum)}</p>
        ${watch.filter_text && html`<p class="hint">${watch.filter_text}</p>`}
        ${watch.owners?.length > 0 && html`<p class="hint">Not filings of ${valueText(watch.owners)}</p>`}
      </div>
      <footer>${state.status?.may_write && html`<${Button} kind="quiet" label="Stop watching ${watch.name}" onClick=${() => confirmEnding(watch)}>Stop watching<//>`}</footer>
    </li>
  `;
  return html`<h2>${count(watches.size, "watched mark")}</h2><${Grid} label="Watched marks">${shown.map(card)}<//>${end}`;
}
