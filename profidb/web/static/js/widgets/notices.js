// What stands in for content, and passing messages.

import { refresh } from "../answers.js";
import { sentence } from "../format.js";
import { remember, state } from "../store.js";
import { html, useEffect, useLayoutEffect, useRef } from "../view.js";
import { Button, IconButton } from "./controls.js";
import { Icon } from "./icons.js";

export const Notice = ({ title, text, icon = "search", kind = "", children }) => html`
  <div class="notice ${kind}" role=${kind === "error" ? "alert" : null}>
    <span class="notice-symbol"><${Icon} name=${icon} /></span>
    <h3>${title}</h3>
    <p>${text}</p>
    ${children}
  </div>
`;

const REFUSED = 422; // the request itself is wrong, and would fail again

/** Trying again renews all that is on show, since whatever broke one request may have broken the others. */
export const Failure = ({ title, error }) => html`
  <${Notice} title=${title} text=${sentence(error.message)} icon="alert" kind="error">
    ${error.status !== REFUSED && html`<${Button} onClick=${() => refresh()}>Try again<//>`}
  <//>
`;

export const Loading = ({ children }) => html`<p class="loading" role="status">${children}</p>`;

export const Problem = ({ error }) => error && html`<p class="problem" role="alert">${sentence(error.message)}</p>`;

/** What the reader must know about a result, such as marks that could not be searched. */
export const Cautions = ({ texts }) =>
  texts?.map((text) => html`<p class="caution" role="status"><${Icon} name="alert" /><span>${sentence(text)}</span></p>`);

/** The end of a list. `onNear` is called when it comes near the screen, and again whenever `length` changes. */
export function ListEnd({ length, onNear, children }) {
  const element = useRef();
  useEffect(() => {
    if (!onNear) return;
    const observer = new IntersectionObserver((entries) => entries.at(-1).isIntersecting && onNear(), { rootMargin: "800px" });
    observer.observe(element.current);
    return () => observer.disconnect();
  }, [length, Boolean(onNear), state.entry]);
  return html`<div class="grid-end" ref=${element}>${children}</div>`;
}

const AT_ONCE = 60;

/** The items of a long list that are drawn so far, and the end that draws more. The history entry keeps how many. */
export function growing(items) {
  const { shown = AT_ONCE } = state.memory;
  const onNear = shown < items.length && (() => remember({ shown: shown + AT_ONCE }));
  return [items.slice(0, shown), html`<${ListEnd} length=${shown} onNear=${onNear} />`];
}

export function Toasts() {
  const element = useRef();
  // A popover that is shown anew lies above any open dialog.
  useLayoutEffect(() => {
    element.current.togglePopover(false);
    element.current.togglePopover(state.toasts.length > 0);
  }, [state.toasts]);
  return html`
    <div id="toasts" role="status" popover="manual" ref=${element}>
      ${state.toasts.map(({ id, text, error, undo, close }) => html`
        <p key=${id} class="toast ${error ? "error" : ""}">
          <span>${sentence(text)}</span>
          ${undo && html`<${Button} kind="quiet" onClick=${() => undo().then(close)}>Undo<//>`}
          ${error && html`<${IconButton} kind="quiet" icon="close" label="Dismiss" onClick=${close} />`}
        </p>`)}
    </div>
  `;
}
