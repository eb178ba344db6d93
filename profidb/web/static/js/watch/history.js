// The verdicts that hits were given, the newest first.

import { refresh, useGet } from "../answers.js";
import { post } from "../api.js";
import { count, moment } from "../format.js";
import { Facts } from "../marks/facts.js";
import { MarkFigure } from "../marks/figure.js";
import { usePlace } from "../place.js";
import { state } from "../store.js";
import { html } from "../view.js";
import { Button } from "../widgets/controls.js";
import { Failure, Loading, growing } from "../widgets/notices.js";
import { Deadline, isChosen, VERDICTS, WatchChoice } from "./hits.js";
import { WatchFigure } from "./portfolio.js";

const UNFINISHED = new Set(["oppose", "monitor"]); // the deadline still matters after these

function Row({ verdict, watch }) {
  const { key, note, judged_at, judged_by, undone_at, current } = verdict;
  const undo = () => post("hits/reopen", { watch: watch.ref, key }).then(() => refresh("hits", "verdicts"));
  const mark = { ...verdict, metadata: verdict.metadata ?? {} };
  return html`
    <li class="panel entry ${current ? "" : "done"}">
      <figure class="ours"><div class="canvas"><${WatchFigure} watch=${watch} /></div><figcaption class="clipped hint" dir="auto">${watch.name}</figcaption></figure>
      <div class="card-picture"><${MarkFigure} mark=${mark} /></div>
      <div class="card-text"><${Facts} mark=${mark} /></div>
      <div class="stack finding">
        <h3>${VERDICTS[verdict.verdict]}</h3>
        ${current && UNFINISHED.has(verdict.verdict) && html`<${Deadline} deadline=${mark.metadata.opposition_ends} />`}
        ${note && html`<p class="written" dir="auto">${note}</p>`}
        <p class="hint">${moment(judged_at)}, by ${judged_by}</p>
      </div>
      <div class="row verdict" tabindex="-1">
        ${current
          ? state.status?.may_write && html`<${Button} icon="undo" label="Undo the verdict on ${key}" onClick=${undo}>Undo<//>`
          : html`<span class="hint">${undone_at ? `Withdrawn ${moment(undone_at)}` : "No longer in force"}</span>`}
      </div>
    </li>
  `;
}

export function History({ watches }) {
  const { answer, error } = useGet("verdicts");
  const verdicts = answer?.verdicts.filter((verdict) => watches.has(verdict.watch_id) && isChosen(verdict)) ?? [];
  const [shown, end] = growing(verdicts);
  usePlace(answer);
  if (error) return html`<${Failure} title="The verdicts cannot be listed" error=${error} />`;
  if (!answer) return html`<${Loading}>Loading…<//>`;
  return html`
    <div class="row wrap spread"><h2>${count(verdicts.length, "verdict")}</h2><div class="row"><${WatchChoice} watches=${watches} /></div></div>
    <ol class="stack" aria-label="Verdicts">${shown.map((verdict) => html`<${Row} verdict=${verdict} watch=${watches.get(verdict.watch_id)} />`)}</ol>
    ${end}
  `;
}
