// Modal dialogs, and the forms in them.

import { html, useId, useLayoutEffect, useRef, useState } from "../view.js";
import { Button, IconButton } from "./controls.js";
import { Problem } from "./notices.js";

/** It is open for as long as it is drawn. A `large` one holds no form, so a click beside it closes it too. */
export function Dialog({ title, kind = "", tools, close, children }) {
  const element = useRef();
  const id = useId();
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog.showModal();
    return () => dialog.close();
  }, []);
  const onCancel = (event) => event.target === element.current && (event.preventDefault(), close());
  const onPointerDown = ({ target }) => target === element.current && kind.includes("large") && close();
  return html`
    <dialog class=${kind} aria-labelledby=${id} ref=${element} onCancel=${onCancel} onPointerDown=${onPointerDown}>
      <header>
        <h2 id=${id}>${title}</h2>
        ${tools && html`<div class="row">${tools}</div>`}
        <${IconButton} icon="close" label="Close" onClick=${close} />
      </header>
      <div class="dialog-body">${children}</div>
    </dialog>
  `;
}

/** A form whose `onSubmit` is asynchronous. It runs once at a time, and its failure is shown in the form. */
export function Form({ onSubmit, action, beside, children }) {
  const [{ busy, error }, setProgress] = useState({});
  async function submit(event) {
    event.preventDefault();
    if (busy) return;
    setProgress({ busy: true });
    setProgress(await onSubmit().then(() => ({}), (error) => ({ error })));
  }
  return html`
    <form class="stack" onSubmit=${submit}>
      ${children}
      <${Problem} error=${error} />
      <div class="row ${beside ? "spread" : "end"}">
        <div class="row">${beside}</div>
        <button class="button primary" aria-busy=${Boolean(busy)}>${action}</button>
      </div>
    </form>
  `;
}

/** A form's values, a function that changes some, and one that gives the props of a field's input. */
export function useValues(first) {
  const [, redraw] = useState();
  const { current: values } = useRef(first); // changed in place: Enter commits a text and submits in one event
  const update = (changes) => redraw({ ...Object.assign(values, changes) });
  const input = (name, event = "onInput") => ({ value: values[name], [event]: (value) => update({ [name]: value }) });
  return [values, update, input];
}

export const Confirm = ({ title, text, action, onConfirm, close }) => html`
  <${Dialog} title=${title} close=${close}>
    <${Form} action=${action} onSubmit=${() => onConfirm().then(close)} beside=${html`<${Button} onClick=${close} autofocus>Keep it<//>`}>
      <p>${text}</p>
    <//>
  <//>
`;
