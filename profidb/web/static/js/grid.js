// A grid of cards. Arrow keys go from card to card, and Home to the first, so that Tab need not visit them all.

import { h } from "./dom.js";

const CONTROLS = "button, input";

function onkeydown(event) {
  const grid = event.currentTarget;
  const card = event.target.closest(".card");
  if (!card || event.altKey || event.ctrlKey || event.metaKey) return;
  const here = [...grid.children].indexOf(card);
  const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns, Home: -here };
  const next = grid.children[here + steps[event.key]];
  if (!next) return;
  event.preventDefault();
  next.querySelectorAll(CONTROLS)[[...card.querySelectorAll(CONTROLS)].indexOf(event.target)].focus();
}

export const cardGrid = (label, ...cards) =>
  h("ol", { class: "grid", "aria-label": label, onkeydown }, cards);

export const focusCard = (grid, index) => grid.children[index]?.querySelector(CONTROLS)?.focus();

export const skeletons = (length) => Array.from({ length }, () => h("li", { class: "card skeleton" }));
