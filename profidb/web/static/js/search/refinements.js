// The marks that steer a search. It leaves them out, so they stand above its matches and can be ticked and judged there.

import { RecordLink } from "../marks/facts.js";
import { RiskButtons } from "../matters/judging.js";
import { go, rememberIn, state } from "../store.js";
import { html } from "../view.js";
import { Checkbox, IconButton } from "../widgets/controls.js";
import { Icon } from "../widgets/icons.js";

const LABELS = { like: "More like", unlike: "Not" };

export const steering = () => Object.keys(LABELS).flatMap((name) => (state.at[name] ?? []).map((key) => ({ name, key })));

function Refinement({ mark, judging }) {
  const { name, key } = mark;
  const { ticks, sketch } = state.memory;
  const drop = () => go({ ...state.at, [name]: state.at[name].filter((other) => other !== key) }, { ticks: state.memory.ticks, sketch });
  return html`
    <li class="panel row wrap refinement">
      <${Icon} name=${name} />${LABELS[name]} <${RecordLink} mark=${mark} />
      <${Checkbox} aria-label="Tick ${key}" checked=${ticks?.includes(key)} onChange=${(on) => rememberIn("ticks", [key], on)}>Tick<//>
      ${judging && html`<${RiskButtons} mark=${mark} judging=${judging} />`}
      <${IconButton} kind="quiet" icon="close" label="Drop “${LABELS[name]} ${key}”" onClick=${drop} />
    </li>
  `;
}

export const Refinements = ({ judging }) => steering().length > 0 && html`
  <div class="refinements">
    <ul class="row wrap" aria-label="Marks that steer the search">
      ${steering().map((mark) => html`<${Refinement} key=${mark.key} mark=${mark} judging=${judging} />`)}
    </ul>
    <p class="hint">These steer the search and are not among its matches. An export has them only if they are ticked.</p>
  </div>
`;
