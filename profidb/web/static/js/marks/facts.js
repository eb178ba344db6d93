// What is on record about a mark: the few facts of a card, and the full record.

import { useGet } from "../answers.js";
import { day, fieldName, recordEntries, score, valueText } from "../format.js";
import { openOver } from "../store.js";
import { html } from "../view.js";

const STATUSES = new Set(["pending", "registered", "dead"]);
const CLASSES_SHOWN = 6;

export const titleOf = ({ key, metadata }) => valueText(metadata.words ?? metadata.name) || key;

export const classesOf = (metadata) => [metadata?.nice ?? []].flat();

export function Status({ metadata: { status, office_status } }) {
  const text = valueText(status);
  const known = STATUSES.has(text.toLowerCase()) ? text.toLowerCase() : "";
  return text && html`<span class="status ${known}" title=${valueText(office_status)}>${text}</span>`;
}

/** Nice classes. Those among `ours` stand out, and come first so that they are never cut off. */
export function Classes({ classes, ours = [], most = CLASSES_SHOWN }) {
  const isShared = (item) => ours.some((own) => Number(own) === Number(item));
  const sorted = classes.toSorted((a, b) => isShared(b) - isShared(a) || a - b);
  const shown = sorted.slice(0, Math.max(most, sorted.filter(isShared).length));
  const chip = (item) =>
    isShared(item) ? html`<mark title="Shared class">${valueText(item)}</mark>` : html`<span>${valueText(item)}</span>`;
  return classes.length > 0 && html`
    <p class="classes" title="Nice classes ${valueText(classes)}">
      <span class="hint">Cl.</span>${shown.map(chip)}
      ${shown.length < classes.length && html`<span class="hint">+${classes.length - shown.length}</span>`}
    </p>
  `;
}

export const RecordLink = ({ mark: { key } }) => html`
  <button type="button" class="link key" dir="auto" title="Full record of ${key}" aria-label="Record of ${key}" onClick=${() => openOver({ record: key })}>${key}</button>
`;

/** What a lawyer looks at first. The key opens the full record. */
export function Facts({ mark, ours }) {
  const { metadata } = mark;
  const words = valueText(metadata.words ?? metadata.name);
  const owner = valueText(metadata.owner);
  return html`
    ${words && html`<h3 dir="auto" title=${words}>${words}</h3>`}
    ${owner && html`<p class="owner" dir="auto" title=${owner}>${owner}</p>`}
    <p class="row wrap standing"><${Status} metadata=${metadata} />${metadata.filed && html`<span class="hint">Filed ${day(metadata.filed)}</span>`}</p>
    <${Classes} classes=${classesOf(metadata)} ours=${ours} />
    <${RecordLink} mark=${mark} />
  `;
}

export const ScoreBar = ({ value }) =>
  html`<div class="score"><strong>${score(value)}</strong><span class="bar" style=${{ "--value": value }}></span></div>`;

function Codes({ field, codes }) {
  const { answer } = useGet("headings", { field, codes });
  return codes.map((code, index) => html`<p>${code} <span class="hint">${answer?.headings[index]}</span></p>`);
}

function Value({ field, value, ours }) {
  const items = [value].flat();
  if (field === "nice") return html`<${Classes} classes=${items} ours=${ours} most=${Infinity} />`;
  if (field === "vienna" || field === "us_design") return html`<${Codes} field=${field} codes=${items.map(valueText)} />`;
  if (field === "goods" || field === "owner") return items.map((item) => html`<p dir="auto">${valueText(item)}</p>`);
  return day(value);
}

export const Record = ({ metadata, ours }) => html`
  <dl class="metadata">
    ${recordEntries(metadata).map(([field, value]) => html`
      <div key=${field}><dt>${fieldName(field)}</dt><dd><${Value} field=${field} value=${value} ours=${ours} /></dd></div>`)}
  </dl>
`;
