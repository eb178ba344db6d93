// A matter's shortlist.

import { refresh } from "../answers.js";
import { post, remove } from "../api.js";
import { count, moment, sentence } from "../format.js";
import { Facts, ScoreBar } from "../marks/facts.js";
import { Lettering, MarkFigure, matchedRegion } from "../marks/figure.js";
import { openOver, state } from "../store.js";
import { html, useRef, useState } from "../view.js";
import { Why } from "../why/why.js";
import { Button } from "../widgets/controls.js";
import { Cautions, Notice } from "../widgets/notices.js";
import { Judgement, judgingOf, RISKS } from "./judging.js";
import { pictureOf } from "./matters.js";

const STATES = { changed: ["The mark has changed since it was judged."], removed: ["The mark has been removed from the collection."] };

function Entry({ entry, judging, onUnlist }) {
  const { key, evidence } = entry;
  return html`
    <li class="panel entry listed risk-${entry.risk} ${entry.unlisted ? "done" : ""}">
      ${entry.state === "removed"
        ? html`<div class="card-picture"><${Lettering} words=${entry.metadata.words} caption="Removed" /></div>`
        : html`
          <button class="card-picture" aria-label="Why ${key} matches" onClick=${() => openOver({ why: key })}>
            <${MarkFigure} mark=${entry} region=${entry.state === "current" && matchedRegion(evidence)} /><span class="why-link">Why?</span>
          </button>`}
      <div class="card-text"><${Facts} mark=${entry} ours=${judging.classes} /></div>
      <div class="stack finding">
        ${entry.score != null && html`<${ScoreBar} value=${entry.score} />`}
        <p>${sentence(evidence?.reason ?? "")}</p>
        <${Cautions} texts=${STATES[entry.state]} />
        <p class="hint">${moment(entry.judged_at)}, by ${entry.judged_by}</p>
        ${state.status?.may_write && !entry.unlisted && html`<${Button} kind="quiet" label="Take ${key} off the shortlist" onClick=${onUnlist}>Take off the shortlist<//>`}
      </div>
      ${entry.unlisted
        ? html`<div class="row verdict"><span>Taken off</span><${Button} icon="undo" label="Put ${key} back" onClick=${() => judging.judge(entry, {})}>Undo<//></div>`
        : html`<${Judgement} mark=${entry} judging=${judging} />`}
    </li>
  `;
}

export function Shortlist({ answer }) {
  const { matter, shortlist, searches } = answer;
  const judging = judgingOf(answer);
  // Rows keep their places while the screen is open: none slides under the pointer when another is judged or taken off.
  const rows = useRef(new Map()).current;
  const [, redraw] = useState();
  for (const [key, row] of rows) rows.set(key, { ...row, unlisted: true });
  for (const entry of shortlist) rows.set(entry.key, entry);
  const order = [...rows.keys()].filter((key) => judging.entries.has(key));
  const unsorted = shortlist.some(({ key }, index) => key !== order[index]);
  const unlist = ({ key }) => remove(`matters/${matter.id}/shortlist`, { key }).then(() => refresh("matters"));

  const tally = [...Object.keys(RISKS), null].map((risk) => [risk, shortlist.filter((entry) => entry.risk === risk).length]).filter(([, number]) => number);
  const searchOf = (entry) => searches.find(({ id, query }) => id === entry.search && Object.keys(query).length) ?? { query: matter.query, name: matter.name };
  function explain(entry) {
    const { query, settings } = searchOf(entry);
    return [post, "explain", { ...query, mode: settings?.mode, match: entry.key }];
  }
  function ours(entry) {
    const { query, name, picture } = searchOf(entry);
    return { name, words: query.words, subject: query.subject, searched: query.crop?.split(",").map(Number), href: picture ?? (query.saved && pictureOf(matter, "large")) };
  }

  return html`
    <section class="stack" aria-label="Shortlist" tabindex="-1">
      <header class="row wrap">
        <h2>Shortlist: ${count(shortlist.length, "mark")}</h2>
        ${tally.map(([risk, number]) => html`<span class="risk risk-${risk}">${number} ${risk === "none" ? "no risk" : (risk ?? "not judged")}</span>`)}
        ${unsorted && html`<button class="link" onClick=${() => redraw({ ...rows.clear() })}>Sort by risk</button>`}
      </header>
      ${rows.size
        ? html`<ol class="stack">${[...rows.values()].map((entry) => html`<${Entry} key=${entry.key} entry=${entry} judging=${judging} onUnlist=${() => unlist(entry)} />`)}</ol>`
        : html`<${Notice} icon="folder" title="Nothing is shortlisted yet" text="Open a search, and give a mark a risk or a note." />`}
      ${state.at.why != null && html`
        <${Why} items=${shortlist.filter((entry) => entry.state !== "removed")} ours=${ours} classes=${matter.nice} explain=${explain}
          footer=${(mark) => html`<${Judgement} key=${mark.key} mark=${mark} judging=${judging} />`} />`}
    </section>
  `;
}
