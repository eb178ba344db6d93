// Filters on a mark's record. Each is [field, operator, text], with the text as typed: the server reads it.

import { state } from "../store.js";
import { html } from "../view.js";
import { Button, Checkbox, Field, IconButton, Select } from "../widgets/controls.js";
import { TextBox } from "../widgets/text-box.js";

const OPERATORS = [["=", "is"], ["!=", "is not"], ["~", "has"], [">=", "from"], ["<=", "up to"], [">", "after"], ["<", "before"]];
const STATUSES = [["", "Any"], ["!= dead", "Live (not dead)"], ["= registered", "Registered"], ["= pending", "Pending"], ["= dead", "Dead"]];

// Those with a box of their own. All but the first two are shown only if the collection has the field.
const BOXES = [
  { field: "nice", operator: "=", label: "Nice classes", placeholder: "e.g. 9, 42", always: true },
  { field: "vienna", operator: "=", label: "Vienna codes", placeholder: "26.01, or lion", always: true, offers: true },
  { field: "owner", operator: "~", label: "Owner", placeholder: "Part of the name", offers: true },
  { field: "status", label: "Status" },
  { field: "filed", operator: ">=", label: "Filed from", placeholder: "e.g. 2020" },
  { field: "filed", operator: "<=", label: "Filed up to", placeholder: "e.g. 30 June 2024" },
];

const isComplete = ([field, , text]) => field.trim() && text.trim();

/** The form fields for the filters of an address. */
export const filterFields = ({ where, lacking, filter }) => ({ where: where?.filter(isComplete), lacking, filter });

const fits = (box, [field, operator, text]) =>
  field === box.field &&
  (box.operator ? operator === box.operator : STATUSES.some(([value]) => value === `${operator} ${text}`));

/** `where` with `text` added to the filter on a field of codes. */
export function withCode(where = [], field, text) {
  const old = where.find((condition) => fits({ field, operator: "=" }, condition));
  return old ? where.with(where.indexOf(old), [field, "=", `${old[2]}; ${text}`]) : [...where, [field, "=", text]];
}

function Row({ condition, onChange }) {
  const [field, operator, text] = condition;
  const edit = (position) => (value) => onChange(condition.with(position, value));
  return html`
    <div class="filter-row">
      <${TextBox} value=${field} placeholder="Field" aria-label="Metadata field" list="fields" onChange=${edit(0)} />
      <${Select} value=${operator} options=${OPERATORS} aria-label="Comparison" onChange=${edit(1)} />
      <${IconButton} icon="close" label="Remove this filter" onClick=${() => onChange(null)} />
      <${TextBox} value=${text} field=${field} placeholder="Value" aria-label="Value" onChange=${edit(2)} />
    </div>
  `;
}

/** `at` holds `where`, `lacking` and perhaps a ready `filter`, and `onChange` gets those that change. */
export function Filters({ at, onChange }) {
  const where = at.where ?? [];
  const put = (index, condition) =>
    onChange({ where: where.toSpliced(index < 0 ? where.length : index, 1, ...(condition ? [condition] : [])) });
  const boxes = BOXES.filter(({ field, always }) => always || state.status?.fields.includes(field)).map((box) => ({
    ...box,
    index: where.findIndex((condition) => condition[2] && fits(box, condition)),
  }));

  function input({ field, operator, placeholder, offers, index }) {
    const [, chosen, text] = where[index] ?? [];
    if (!operator)
      return html`<${Select} value=${text && `${chosen} ${text}`} options=${STATUSES} onChange=${(value) => put(index, value && [field, ...value.split(" ")])} />`;
    return html`<${TextBox} value=${text} field=${offers && field} placeholder=${placeholder} onChange=${(value) => put(index, value && [field, operator, value])} />`;
  }

  return html`
    <div class="stack filters" tabindex="-1">
      <div class="pair">${boxes.map((box) => html`<${Field} key=${box.label} label=${box.label}>${input(box)}<//>`)}</div>
      ${where.map((condition, index) =>
        boxes.every((box) => box.index !== index) && html`<${Row} key=${index} condition=${condition} onChange=${(edited) => put(index, edited)} />`)}
      ${at.filter && html`
        <p class="row spread hint">Also the filter that was saved with this search
          <${IconButton} icon="close" label="Remove the saved filter" onClick=${() => onChange({ filter: null })} />
        </p>`}
      <${Button} kind="quiet" icon="plus" onClick=${() => put(-1, ["", "=", ""])}>Filter on another field<//>
      <${Checkbox} checked=${at.lacking} onChange=${(lacking) => onChange({ lacking })}>Keep marks that lack a filtered field<//>
    </div>
  `;
}
