// An input that reports its text when it is left or Enter is pressed, and can offer values meanwhile.

import { useGet } from "../answers.js";
import { html, useEffect, useId, useState } from "../view.js";

/** `value`, once it has stood still for a moment. */
export function useSettled(value, milliseconds) {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(() => value), milliseconds);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

/** With `field`, the server offers that field's values. Each offer is the whole text that choosing it gives. */
export function TextBox({ value, onChange, field, ...attributes }) {
  const [draft, setDraft] = useState(null);
  const [active, setActive] = useState(-1);
  const id = useId();
  const typed = useSettled(draft, 150);
  const { latest } = useGet("values", field && typed != null && draft != null ? { field, typed } : null);
  const offers = latest?.values ?? [];

  function commit(text) {
    setDraft(null);
    setActive(-1);
    if (text !== (value ?? "")) onChange(text);
  }

  function onKeyDown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (event.key === "Enter") commit(offers[active]?.text ?? event.target.value);
    if (!offers.length) return;
    if (step) setActive((Math.max(active, -step) + step + offers.length) % offers.length);
    else if (event.key === "Escape") commit(event.target.value);
    else if (event.key !== "Enter" || active < 0) return;
    event.preventDefault();
  }

  const combobox = field && {
    role: "combobox",
    "aria-expanded": offers.length > 0,
    "aria-controls": id,
    "aria-activedescendant": active < 0 ? null : `${id}-${active}`,
  };
  const choose = (event, text) => (event.preventDefault(), commit(text)); // the input keeps the focus
  return html`
    <span class="text-box">
      <input dir="auto" autocomplete="off" value=${draft ?? value ?? ""}
        onInput=${({ target }) => (setDraft(target.value), setActive(-1))}
        onBlur=${({ target }) => commit(target.value)} onKeyDown=${onKeyDown} ...${combobox} ...${attributes} />
      ${offers.length > 0 && html`
        <ul role="listbox" id=${id} tabindex="-1">
          ${offers.map(({ text, value, heading }, index) => html`
            <li role="option" id="${id}-${index}" aria-selected=${index === active} onMouseDown=${(event) => choose(event, text)}>
              <bdi>${value}</bdi> <span class="hint">${heading}</span>
            </li>`)}
        </ul>`}
    </span>
  `;
}
