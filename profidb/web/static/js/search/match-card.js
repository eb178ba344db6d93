// The card of a match, or of several copies of one mark.

import { count, day, sentence, valueText } from "../format.js";
import { Classes, classesOf, Facts, RecordLink, ScoreBar, Status } from "../marks/facts.js";
import { MarkFigure, matchedRegion } from "../marks/figure.js";
import { RiskButtons, RiskTag } from "../matters/judging.js";
import { go, openOver, rememberIn, state } from "../store.js";
import { html } from "../view.js";
import { Button, IconButton } from "../widgets/controls.js";
import { searchFor } from "./query.js";

/** A new history entry, so that Back takes the step back. */
function refine(name, key) {
  const { at, memory } = state;
  const without = (keys = []) => keys.filter((other) => other !== key);
  const lists = { like: without(at.like), unlike: without(at.unlike) };
  if (!at[name]?.includes(key)) lists[name].push(key);
  go({ ...at, ...lists, why: null }, { ticks: memory.ticks, sketch: memory.sketch });
}

export const Refiners = ({ mark: { key } }) => html`
  <${IconButton} icon="like" label="More like ${key}" title="More like this" aria-pressed=${Boolean(state.at.like?.includes(key))} onClick=${() => refine("like", key)} />
  <${IconButton} icon="unlike" label="Not like ${key}" title="Not this" aria-pressed=${Boolean(state.at.unlike?.includes(key))} onClick=${() => refine("unlike", key)} />
  <${IconButton} icon="search" label="Search with ${key}" title="Search with this" onClick=${() => searchFor({ key })} />
`;

/** Every copy's owner and status, so that a dead one never hides a live one. */
const Copies = ({ copies, classes, judging }) => html`
  ${copies[0].metadata.words && html`<h3 dir="auto">${valueText(copies[0].metadata.words)}</h3>`}
  <ul class="copies">
    ${copies.map((mark) => html`
      <li key=${mark.key}>
        <p class="owner" dir="auto">${valueText(mark.metadata.owner)}</p>
        <p class="row wrap"><${Status} metadata=${mark.metadata} /><${RecordLink} mark=${mark} /><${RiskTag} entry=${judging?.entries.get(mark.key)} /></p>
        ${mark.metadata.filed && html`<p class="hint">Filed ${day(mark.metadata.filed)}</p>`}
      </li>`)}
  </ul>
  <${Classes} classes=${[...new Set(copies.flatMap(({ metadata }) => classesOf(metadata)))]} ours=${classes} />
`;

/** `marks` are one match or several folded copies. `group` names the copies that a single match was unfolded from. */
export function MatchCard({ marks, group, classes, judging }) {
  const [mark] = marks;
  const { key, rank, evidence } = mark;
  const keys = marks.map((copy) => copy.key);
  const ticked = keys.filter((copy) => state.memory.ticks?.includes(copy)).length;
  const folded = marks.length > 1;
  const entry = !folded && judging?.entries.get(key);
  return html`
    <li class="card match ${folded ? "folded" : ""} ${group && !folded ? "unfolded" : ""} ${entry?.risk ? `risk-${entry.risk}` : ""}">
      <button class="card-picture" aria-label="Why ${key} matches" onClick=${() => openOver({ why: key })}>
        <${MarkFigure} mark=${mark} region=${matchedRegion(evidence)} /><span class="why-link">Why?</span>
      </button>
      <label class="tick" title="Tick for the report">
        <input type="checkbox" aria-label="Tick ${key}" checked=${ticked === keys.length} indeterminate=${ticked > 0 && ticked < keys.length}
          onChange=${({ target }) => rememberIn("ticks", keys, target.checked)} />
        <span class="rank">${rank}</span>
      </label>
      <div class="card-text">
        <div class="row tools"><${ScoreBar} value=${mark.score} /><${Refiners} mark=${mark} /></div>
        ${folded ? html`<${Copies} copies=${marks} classes=${classes} judging=${judging} />` : html`<${Facts} mark=${mark} ours=${classes} />`}
        ${evidence.reason && html`<p class="reason" title=${evidence.reason}>${sentence(evidence.reason)}</p>`}
      </div>
      <footer>
        ${group && html`
          <${Button} kind="quiet" icon="copy" aria-expanded=${!folded} onClick=${() => rememberIn("unfolded", [group], folded)}>
            ${folded ? `Open ${count(marks.length, "copy", "copies")}` : "Fold the copies"}
          <//>`}
        ${judging && !folded && html`<${RiskButtons} mark=${mark} judging=${judging} />`}
      </footer>
    </li>
  `;
}
