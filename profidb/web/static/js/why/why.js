// Why a mark matched: the pictures, the finding in plain words and the record. The address names the match.

import { useAnswer } from "../answers.js";
import { score, sentence } from "../format.js";
import { Record, ScoreBar } from "../marks/facts.js";
import { change, closeOver, remember, state } from "../store.js";
import { html, useEffect, useLayoutEffect, useState } from "../view.js";
import { Checkbox, IconButton } from "../widgets/controls.js";
import { Dialog } from "../widgets/dialog.js";
import { Failure, Loading } from "../widgets/notices.js";
import { Figures, hasFit, isCrowded } from "./figures.js";

const close = () => closeOver("why");
const idOf = (item) => item.id ?? item.key;

const Evidence = ({ items }) => html`
  <dl class="evidence">
    ${items.map(({ label, value, text, carried }) => html`
      <div class=${carried ? "carried" : "secondary"}>
        <dt>${label}</dt>
        <dd>${value == null ? html`<span class="hint">does not apply</span>` : html`<${ScoreBar} value=${value} />`}</dd>
        <dd class="hint meaning">${sentence(text ?? "")}</dd>
      </div>`)}
  </dl>
`;

const Technical = ({ explanation: { channels, details, gave, ...explanation }, marked }) => html`
  <div class="stack">
    <${Evidence} items=${channels.map((channel) => ({ ...channel, value: channel.score, text: channel.reason }))} />
    ${gave.length > 0 && html`<h3>The drawings</h3>`}
    <ul class="finding">${details.map((text) => html`<li>${text}</li>`)}</ul>
    <${Evidence} items=${gave} />
    ${marked && html`<${Relations} ...${explanation} />`}
  </div>
`;

function Relations({ relations, pairs }) {
  const chip = (number) => html`<span class="chip" style=${{ borderColor: pairs[number].colour }}>${number + 1}</span>`;
  // That two shapes lie apart in both marks goes without saying.
  const notable = relations.filter(({ query, match }) => query !== "disjoint" || match !== "disjoint").toSorted((a, b) => a.agree - b.agree);
  return notable.length > 0 && html`
    <ul class="relations" tabindex="0" aria-label="How the shapes lie">
      ${notable.map((relation) => html`
        <li class=${relation.agree ? "" : "differs"} data-pair=${relation.pairs.join()}>${relation.pairs.map(chip)} ${sentence(relation.text)}</li>`)}
    </ul>
  `;
}

function Content({ explanation, item, ours, classes, footer }) {
  const [singled, setSingled] = useState(null);
  const { memory } = state;
  const byDrawing = hasFit(explanation) && explanation.evidence.channel === "drawing";
  const marked = hasFit(explanation) && (memory.marked ?? (byDrawing && !isCrowded(explanation)));
  const onPointerOver = ({ target }) => setSingled(target.closest("[data-pair]")?.dataset.pair ?? null);
  return html`
    <div class="why" onPointerOver=${onPointerOver}>
      <${Figures} explanation=${explanation} ours=${ours} match=${item} marked=${marked} overlaid=${marked || byDrawing} singled=${singled?.split(",").map(Number)} />
      <div class="why-facts">
        <section class="stack">
          <h3>Finding</h3>
          <ul class="finding">${explanation.summary.map((text) => html`<li>${sentence(text)}</li>`)}</ul>
          ${hasFit(explanation) && html`<${Checkbox} checked=${marked} onChange=${(marked) => remember({ marked })}>Colour the shapes that correspond<//>`}
          ${footer}
          <details class="more" open=${memory.technical} onToggle=${({ target }) => remember({ technical: target.open }, { redraw: false })}>
            <summary>Technical evidence</summary>
            <${Technical} explanation=${explanation} marked=${marked} />
          </details>
        </section>
        ${Object.keys(item.metadata).length > 0 && html`<section class="stack"><h3>Record</h3><${Record} metadata=${item.metadata} ours=${classes} /></section>`}
      </div>
    </div>
  `;
}

/**
 * Shows one of `items`, and steps through them. For an item, `explain` gives [send, path, fields], `ours` how
 * the query looks, `tools` the controls for the header, and `footer` those below the finding.
 */
export function Why({ items, ours, classes, explain, tools, footer }) {
  const position = items.findIndex((item) => idOf(item) === state.at.why);
  const item = items[position];
  const [send, path, fields] = item ? explain(item) : [null, "explain", null];
  const { answer, error } = useAnswer(send, path, fields);
  const step = (by) => items[position + by] && change({ why: idOf(items[position + by]) });

  useEffect(() => void (item || change({ why: null })), [item]);
  // On the window, so that the keys work wherever the focus is.
  useLayoutEffect(() => {
    function onKeyDown({ key, target, altKey, metaKey }) {
      if (altKey || metaKey || target.matches("textarea, input:not([type=checkbox])") || document.querySelectorAll("dialog[open]").length > 1) return;
      if (key === "ArrowLeft" || key === "ArrowRight") step(key === "ArrowLeft" ? -1 : 1);
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  });
  if (!item) return null;

  const controls = html`
    ${tools?.(item)}
    <div class="row stepper">
      <${IconButton} icon="left" label="Previous match" onClick=${() => step(-1)} />
      <span class="hint">${position + 1} of ${items.length}</span>
      <${IconButton} icon="right" label="Next match" onClick=${() => step(1)} />
    </div>
  `;
  const title = html`${item.score != null && html`<span class="headline-score" title="Score">${score(item.score)}</span>`}<bdi>${item.key}</bdi>`;
  return html`
    <${Dialog} title=${title} kind="large why-dialog" tools=${controls} close=${close}>
      ${error
        ? html`<${Failure} title="The marks cannot be compared" error=${error} />`
        : answer
          ? html`<${Content} explanation=${answer} item=${item} ours=${ours(item)} classes=${classes} footer=${footer?.(item)} />`
          : html`<${Loading}>Comparing the marks…<//>`}
    <//>
  `;
}
