// The reader's place: how far a history entry was scrolled, and which control had the focus.

import { remember, state } from "./store.js";
import { useLayoutEffect } from "./view.js";

let restored = null; // the visit whose place has been put back, and may now be recorded
let focusPath = []; // the focused element, then its ancestors

const note = (changes) => restored === state.visit && remember(changes, { redraw: false });

export function focusLabelled(label) {
  const control = document.querySelector(`main [aria-label="${CSS.escape(label)}"]`);
  control?.focus();
  return control;
}

/** Returns to the entry's place once `ready`: when its list is as long as it was. */
export function usePlace(ready) {
  useLayoutEffect(() => {
    if (!ready || restored === state.visit) return;
    const { top = 0, focus } = state.memory;
    if (focus && !document.querySelector("dialog[open]")) focusLabelled(focus);
    scrollTo(0, top);
    restored = state.visit;
  });
}

/** When a redraw removes the focused control, the keyboard would start again from the top of the page. */
function rescueFocus() {
  if (document.activeElement !== document.body || focusPath[0]?.isConnected !== false) return;
  focusPath.find((element) => element.isConnected && element.matches?.("[tabindex], dialog"))?.focus({ preventScroll: true });
}

export function keepPlace() {
  history.scrollRestoration = "manual"; // lists arrive too late for the browser to do it
  addEventListener("scroll", () => note({ top: scrollY }), { passive: true });
  addEventListener("click", () => note({ top: scrollY }), true); // a scroll event may come after the screen is left
  addEventListener("focusin", (event) => {
    focusPath = event.composedPath();
    if (event.target.closest("main") && !event.target.closest("dialog")) note({ focus: event.target.ariaLabel });
  });
  new MutationObserver(rescueFocus).observe(document.body, { childList: true, subtree: true });
}
