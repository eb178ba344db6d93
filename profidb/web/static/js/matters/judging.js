// Judging marks in a matter: a risk and a note put a mark on its shortlist.

import { refresh, useGet } from "../answers.js";
import { post } from "../api.js";
import { change, go, rememberIn, state } from "../store.js";
import { html } from "../view.js";
import { Button } from "../widgets/controls.js";
import { Icon } from "../widgets/icons.js";
import { Note } from "../widgets/note.js";

export const RISKS = { high: "High", medium: "Medium", low: "Low", none: "None" };
const MATTER_SECONDS = 15; // how soon a colleague's work shows

export const useMatter = (id) => useGet(`matters/${encodeURIComponent(id)}`, id ? {} : null, { every: id && MATTER_SECONDS });

let queue = Promise.resolve(); // two quick judgements of one mark must arrive in their order

/** `search` is the logged search that the marks come from. */
export function judgingOf({ matter, shortlist }, search) {
  async function judge({ key }, fields) {
    rememberIn("judged", [key]);
    const sent = queue.then(() => post(`matters/${matter.id}/shortlist`, { key, search, changes: fields }));
    queue = sent.catch(() => {});
    const entry = await sent;
    refresh("matters");
    return entry;
  }
  return { id: matter.id, classes: matter.nice, entries: new Map(shortlist.map((entry) => [entry.key, entry])), judge };
}

export function useJudging(id, search) {
  const { answer } = useMatter(id);
  return answer && judgingOf(answer, search);
}

export const RiskTag = ({ entry }) => entry?.risk && html`<span class="risk risk-${entry.risk}">${entry.risk === "none" ? "No" : RISKS[entry.risk]} risk</span>`;

export function RiskButtons({ mark, judging }) {
  const entry = judging.entries.get(mark.key);
  if (!state.status?.may_write) return html`<${RiskTag} entry=${entry} />`;
  return html`
    <div class="choices" role="group" aria-label="Risk of ${mark.key}">
      ${Object.entries(RISKS).map(([risk, label]) => html`
        <${Button} kind="risk-${risk}" label="${label === "None" ? "No" : label} risk: ${mark.key}" aria-pressed=${entry?.risk === risk}
          onClick=${() => judging.judge(mark, { risk })}>${label}<//>`)}
    </div>
  `;
}

export function Judgement({ mark, judging }) {
  const note = judging.entries.get(mark.key)?.note;
  const save = async (note, previous_note) => (await judging.judge(mark, { note, previous_note })).note;
  return html`
    <div class="stack verdict">
      <${RiskButtons} mark=${mark} judging=${judging} />
      ${state.status?.may_write
        ? html`<${Note} id="${judging.id}:${mark.key}" note=${note} label="Note on ${mark.key}" save=${save} />`
        : html`<p class="written" dir="auto">${note}</p>`}
    </div>
  `;
}

/** Says which matter the searches on this screen go into. */
export function MatterBar() {
  const { matter } = state.at;
  const { answer, error } = useMatter(matter);
  return html`
    <div class="matter-bar row">
      <${Icon} name="folder" />
      <p class="clipped">${error ? html`<span class="problem">${error.message}</span>` : html`In the matter <strong dir="auto">${answer?.matter.name}</strong>`}</p>
      <${Button} onClick=${() => go({ view: "matter", matter })}>Shortlist${answer && ` (${answer.shortlist.length})`}<//>
      <${Button} kind="quiet" onClick=${() => change({ matter: null, hide: null })}>Leave<//>
    </div>
  `;
}
