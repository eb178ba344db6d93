// A grid of cards. Arrow keys go from card to card, and Home to the first, so that Tab need not visit them all.

import { html } from "../view.js";

function onKeyDown(event) {
  const grid = event.currentTarget;
  const card = event.target.closest(".card");
  if (!card || event.altKey || event.ctrlKey || event.metaKey) return;
  const here = [...grid.children].indexOf(card);
  const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns, Home: -here };
  const next = grid.children[here + steps[event.key]];
  if (!next) return;
  event.preventDefault();
  next.querySelector(event.target.matches(".tick input") ? ".tick input" : ".card-picture")?.focus();
}

export const Grid = ({ label, children }) => html`<ol class="grid" aria-label=${label} onKeyDown=${onKeyDown}>${children}</ol>`;

export const Skeletons = ({ length }) =>
  html`<div class="grid">${Array.from({ length }, () => html`<div class="skeleton"></div>`)}</div>`;
