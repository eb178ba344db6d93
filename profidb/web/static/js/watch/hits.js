// The open hits, the nearest opposition deadline first.

import { refresh, useGet } from "../answers.js";
import { get, post } from "../api.js";
import { clock, count, day, daysUntil, moment, sentence } from "../format.js";
import { classesOf, Facts, ScoreBar } from "../marks/facts.js";
import { MarkFigure, matchedRegion } from "../marks/figure.js";
import { usePlace } from "../place.js";
import { change, openOver, remember, state, toast } from "../store.js";
import { html, useEffect, useRef, useState } from "../view.js";
import { Why } from "../why/why.js";
import { Button, Input, Select } from "../widgets/controls.js";
import { Icon } from "../widgets/icons.js";
import { Cautions, Failure, Loading, growing } from "../widgets/notices.js";
import { pictureOf, WatchFigure } from "./portfolio.js";

export const HIT_SECONDS = 10;
export const VERDICTS = { oppose: "Oppose", monitor: "Monitor", ignore: "Ignore", seen: "Seen" };
const URGENT_DAYS = 14;

const refOf = ({ watch, watch_id }) => `${watch}#${watch_id}`;
const byDeadline = (a, b) => (a.deadline ?? "9").localeCompare(b.deadline ?? "9") || b.score - a.score || a.id.localeCompare(b.id);

export function Deadline({ deadline }) {
  const days = typeof deadline === "string" ? daysUntil(deadline) : NaN; // a record may hold anything
  if (Number.isNaN(days)) return null;
  const left = days < 0 ? "passed" : days === 0 ? "today" : `${count(days, "day")} left`;
  return html`<p class="deadline ${days < 0 ? "passed" : days <= URGENT_DAYS ? "urgent" : ""}">Oppose by ${day(deadline)} · ${left}</p>`;
}

export const WatchChoice = ({ watches }) => html`
  <${Select} aria-label="Watched mark" value=${state.at.watch} onChange=${(watch) => change({ watch })}
    options=${[["", "All watched marks"], ...[...watches.values()].map(({ id, name }) => [String(id), name])]} />
`;

export const isChosen = ({ watch_id }) => !state.at.watch || String(watch_id) === state.at.watch;

/** Nothing here moves or changes its meaning when it is pressed, so a double click does no more than a single one. */
function Verdict({ hit, onJudged }) {
  const { id, key, image_id, verdict } = hit;
  const watch = refOf(hit);
  const note = state.memory.notes?.[id] ?? "";

  async function give(verdict) {
    const { acknowledged } = await post("hits/acknowledge", { watch, key, image_id, verdict, note });
    if (acknowledged) onJudged({ ...hit, verdict, note });
    refresh("hits", "verdicts");
    if (!acknowledged) throw new Error(`${key} has changed since it was listed, so it got no verdict. Look at it again.`);
  }
  async function undo() {
    await post("hits/reopen", { watch, key });
    onJudged({ ...hit, verdict: null });
    refresh("hits", "verdicts");
  }
  const saveNote = () => verdict && note !== hit.note && give(verdict).catch((error) => toast(error.message, { error: true }));
  return html`
    <div class="stack verdict">
      <${Input} value=${note} placeholder="Note, kept with the verdict" aria-label="Note on ${key}" onBlur=${saveNote}
        onKeyDown=${({ key }) => key === "Enter" && saveNote()} onInput=${(text) => remember({ notes: { ...state.memory.notes, [id]: text } })} />
      <div class="choices" role="group" aria-label="Verdict on ${key}">
        ${Object.entries(VERDICTS).map(([name, label]) => html`
          <${Button} label="${label}: ${key}" aria-pressed=${name === verdict} onClick=${() => name === verdict || give(name)}>${label}<//>`)}
      </div>
      <p class="row outcome">${verdict && html`<span class="success">Dealt with</span><${Button} kind="quiet" icon="undo" label="Undo the verdict on ${key}" onClick=${undo}>Undo<//>`}</p>
    </div>
  `;
}

const Hit = ({ hit, watch, children }) => html`
  <li class="panel entry ${hit.verdict ? "done" : ""}">
    <figure class="ours"><div class="canvas"><${WatchFigure} watch=${watch} /></div><figcaption class="clipped hint" dir="auto">${watch.name}</figcaption></figure>
    <button class="card-picture" aria-label="Why ${hit.key} matches ${watch.name}" onClick=${() => openOver({ why: hit.id })}>
      <${MarkFigure} mark=${hit} region=${matchedRegion(hit.evidence)} /><span class="why-link">Why?</span>
    </button>
    <div class="card-text"><${Facts} mark=${hit} ours=${classesOf(watch.metadata)} /></div>
    <div class="stack finding">
      <${Deadline} deadline=${hit.deadline} />
      <${ScoreBar} value=${hit.score} />
      <p>${sentence(hit.evidence.reason ?? "")}</p>
      <p class="hint">Added ${moment(hit.added_at)}</p>
    </div>
    ${children}
  </li>
`;

export function Hits({ watches }) {
  const { answer, error, time } = useGet("hits", {}, { every: HIT_SECONDS });
  // A hit that was judged here keeps its row until the screen is left, or the next would slide under the pointer.
  const judged = useRef(new Map()).current;
  const [, redraw] = useState();
  const onJudged = (hit) => redraw({ ...judged.set(hit.id, hit) });
  const open = new Map(answer?.hits.map((hit) => ({ ...hit, id: `${hit.watch_id}:${hit.image_id}` })).map((hit) => [hit.id, hit]));
  const hits = [...new Map([...open, ...judged]).values()].filter((hit) => watches.has(hit.watch_id) && isChosen(hit)).sort(byDeadline);
  const [shown, end] = growing(hits);
  const unknown = [...open.values()].some(({ watch_id }) => !watches.has(watch_id)); // someone has just begun a watch
  useEffect(() => void (unknown && refresh("watches")), [unknown]);
  useEffect(() => void (answer && refresh("hits/count")), [answer?.hits.length]); // the badge in the masthead
  usePlace(answer);

  if (error) return html`<${Failure} title="The watches cannot be checked" error=${error} />`;
  if (!answer || (unknown && !hits.length)) return html`<${Loading}>Checking for new look-alikes…<//>`;
  const left = hits.filter(({ verdict }) => !verdict).length;
  const verdict = (hit) => state.status?.may_write && html`<${Verdict} key=${hit.id} hit=${hit} onJudged=${onJudged} />`;
  function ours({ watch_id }) {
    const watch = watches.get(watch_id);
    return { name: watch.name, words: watch.words, href: pictureOf(watch, "large"), searched: watch.region?.box };
  }
  return html`
    <div class="row wrap spread">
      <h2 class="row ${left || answer.notices ? "" : "all-clear"}" role="status">${left ? count(left, "open hit") : html`<${Icon} name="check" />No open hits`}</h2>
      <div class="row wrap">
        <span class="hint checked">Last checked at ${clock(time)}</span>
        <${Button} kind="quiet" onClick=${() => refresh()}>Check now<//>
        <${WatchChoice} watches=${watches} />
      </div>
    </div>
    <${Cautions} texts=${answer.notices} />
    <ol class="stack" aria-label="Hits">
      ${shown.map((hit) => html`<${Hit} key=${hit.id} hit=${hit} watch=${watches.get(hit.watch_id)}>${verdict(hit)}<//>`)}
    </ol>
    ${end}
    ${state.at.why != null && html`
      <${Why} items=${hits} ours=${ours} footer=${verdict} explain=${(hit) => [get, "hits/explain", { watch: refOf(hit), match: hit.key, v: hit.image_id }]} />`}
  `;
}
