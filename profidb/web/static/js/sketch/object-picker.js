// A dialog for taking objects from a stored mark: choose the mark, then its objects.

import { usePost } from "../answers.js";
import { thumbnail } from "../api.js";
import { count } from "../format.js";
import { bounds } from "../geometry.js";
import { ObjectToggles, Picture, Stage, viewOfMark } from "../marks/figure.js";
import { KeyInput, Listing, PAGE, useListing } from "../marks/listing.js";
import { html, useState } from "../view.js";
import { Button } from "../widgets/controls.js";
import { Dialog } from "../widgets/dialog.js";
import { Failure, Loading, Notice } from "../widgets/notices.js";

function Objects({ mark, onBack, onTake }) {
  const { answer, error } = usePost("inspect", { key: mark.key, itself: true }); // numbered as the search will number them
  const [chosen, setChosen] = useState([]);
  const back = html`<${Button} icon="left" onClick=${onBack}>Back<//>`;
  if (error) return html`<${Failure} title="Its objects cannot be read" error=${error} />${back}`;
  if (!answer) return html`<${Loading}>Reading its objects…<//>`;
  const { objects, width, height } = answer;
  if (!objects.length) return html`<${Notice} title="This mark has no shapes" icon="image">${back}<//>`;
  const taken = objects
    .map((object, index) => ({ ...object, from: answer.supplied ? undefined : { key: mark.key, index } }))
    .filter((_, index) => !chosen.length || chosen.includes(index));
  const take = () => onTake(taken, bounds(objects.flatMap(({ outline }) => outline)));
  return html`
    <div class="stack picker">
      <div class="canvas">
        <${Stage} view=${viewOfMark(answer)} role="group" aria-label=${mark.key}>
          <${Picture} href=${thumbnail(mark, "large")} size=${[width, height]} />
          <${ObjectToggles} objects=${objects} chosen=${chosen} onChange=${setChosen} />
        <//>
      </div>
      <p class="hint">Click the shapes to take, or reach them with Tab and press Space.</p>
      <div class="row spread">${back}<${Button} kind="primary" onClick=${take}>${chosen.length ? `Take ${count(chosen.length, "object")}` : "Take all objects"}<//></div>
    </div>
  `;
}

/** Calls `take(objects, box)` with the chosen objects and the box of the mark that they came from. */
export function ObjectPicker({ take, close }) {
  const [{ prefix, length }, setExtent] = useState({ length: PAGE });
  const [mark, setMark] = useState(null);
  const listing = useListing({ prefix }, length);
  return html`
    <${Dialog} title="Take objects from a stored mark" kind="large" close=${close}>
      ${mark
        ? html`<${Objects} mark=${mark} onBack=${() => setMark(null)} onTake=${(...taken) => (close(), take(...taken))} />`
        : html`
          <div class="stack">
            <${KeyInput} value=${prefix} autofocus onInput=${(prefix) => setExtent({ prefix, length: PAGE })} />
            <${Listing} listing=${listing} label="Take objects from" onChoose=${setMark} onMore=${(length) => setExtent({ prefix, length })} />
          </div>`}
    <//>
  `;
}
