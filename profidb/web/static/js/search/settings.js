// The options of a search: mode, filters, threshold and exactness.

import { change, state } from "../store.js";
import { html } from "../view.js";
import { Checkbox, Field, FoldingPanel, Segments, Select } from "../widgets/controls.js";
import { Filters } from "./filters.js";

export const MODES = {
  overall: ["Overall", "All the evidence together."],
  words: ["Words", "The words alone, by spelling and by sound."],
  subject: ["Subject", "What is shown, however it is drawn."],
  colour: ["Colour", "The colours and their shares."],
  shape: ["Shape", "The look of the mark and of its parts."],
  layout: ["Layout", "The arrangement, whatever the shapes are."],
  objects: ["Objects", "The same kinds of object, similarly placed."],
};
export const DRAWING_MODES = ["shape", "layout", "objects"];

const THRESHOLDS = [0, 1, 2, 3, 5, 10].map((number) => [String(number), number ? `At most ${number}` : "None"]);

/** `modes` are those that suit the query. */
export function Settings({ mode, modes = Object.keys(MODES) }) {
  const { at, status } = state;
  const offered = Object.keys(MODES).filter((name) => name === mode || (modes.includes(name) && status?.modes.includes(name)));
  const unset = ["", mode === "objects" ? "This mode’s default" : "Any number"];
  return html`
    <${FoldingPanel} title="Mode and filters">
      <${Segments} label="Mode" value=${mode} options=${offered.map((name) => [name, MODES[name][0]])} onChange=${(mode) => change({ mode })} />
      <p class="hint">${MODES[mode]?.[1]}</p>
      <${Filters} at=${at} onChange=${change} />
      <details class="more">
        <summary>More options</summary>
        <div class="stack">
          <${Field} label="Threshold: missing objects allowed, per class">
            <${Select} value=${at.threshold} options=${[unset, ...THRESHOLDS]} onChange=${(threshold) => change({ threshold })} />
          <//>
          <${Checkbox} checked=${at.exact} onChange=${(exact) => change({ exact })}>Exact: compare with every mark (slower)<//>
        </div>
      </details>
    <//>
  `;
}
