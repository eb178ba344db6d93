// Buttons and fields.

import { toast } from "../store.js";
import { html, useRef, useState } from "../view.js";
import { Icon } from "./icons.js";

/** An `onClick` that returns a promise runs once at a time, and its failure is shown. */
export function Button({ icon, kind = "", label, onClick, children, ...attributes }) {
  const [busy, setBusy] = useState(false);
  async function click(event) {
    const outcome = busy || onClick?.(event);
    if (!(outcome instanceof Promise)) return;
    setBusy(true);
    await outcome.catch((error) => toast(error.message, { error: true }));
    setBusy(false);
  }
  return html`
    <button type="button" class="button ${kind}" aria-label=${label} title=${label} aria-busy=${busy} onClick=${click} ...${attributes}>
      ${icon && html`<${Icon} name=${icon} />`}${children}
    </button>
  `;
}

export const IconButton = ({ kind = "", ...props }) => html`<${Button} kind="square ${kind}" ...${props} />`;

/** Opens the file chooser. Files are known by their content, so any may be chosen. */
export function FileButton({ onFiles, multiple = false, ...props }) {
  const input = useRef();
  function chosen({ target }) {
    if (target.files.length) onFiles([...target.files]);
    target.value = "";
  }
  return html`
    <${Button} icon="upload" onClick=${() => input.current.click()} ...${props} />
    <input type="file" hidden multiple=${multiple} ref=${input} onChange=${chosen} />
  `;
}

export const Field = ({ label, children }) => html`<label class="field"><span>${label}</span>${children}</label>`;

export const Checkbox = ({ checked, onChange, children, ...attributes }) => html`
  <label class="checkbox">
    <input type="checkbox" checked=${Boolean(checked)} onChange=${({ target }) => onChange(target.checked)} ...${attributes} />${children}
  </label>
`;

/** `options` are [value, label] pairs. */
export const Select = ({ value, options, onChange, ...attributes }) => html`
  <select value=${value ?? ""} onChange=${({ target }) => onChange(target.value)} ...${attributes}>
    ${options.map(([option, label]) => html`<option value=${option}>${label}</option>`)}
  </select>
`;

/** Radio buttons that look like tabs. */
export const Segments = ({ label, value, options, onChange }) => html`
  <div class="segments" role="radiogroup" aria-label=${label}>
    ${options.map(
      ([option, text]) => html`
        <label><input type="radio" name=${label} checked=${option === value} onChange=${() => onChange(option)} />${text}</label>
      `,
    )}
  </div>
`;

/** An input that reports every keystroke. */
export const Input = ({ value, onInput, ...attributes }) =>
  html`<input dir="auto" autocomplete="off" value=${value ?? ""} onInput=${({ target }) => onInput(target.value)} ...${attributes} />`;

/** A panel that starts folded at phone width, where it would push the results off the screen. */
export function FoldingPanel({ title, children }) {
  const [open] = useState(() => matchMedia("(min-width: 861px)").matches);
  return html`<details class="panel" open=${open}><summary>${title}</summary><div class="stack">${children}</div></details>`;
}
