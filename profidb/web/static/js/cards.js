// The tiles of the grids: a match, and a stored image.

import { thumbnail } from "./api.js";
import { h } from "./dom.js";
import { matchFigure } from "./figure.js";
import * as format from "./format.js";
import { searchFor } from "./navigation.js";
import { button, iconButton, metadataList } from "./widgets.js";

const METADATA_LINES = 2;

const caption = ({ key, metadata }) => [
  h("h3", { title: key, dir: "auto" }, key),
  metadataList(metadata, METADATA_LINES),
];

const searchButton = (key) => iconButton("search", `Search with ${key}`, () => searchFor({ key }));

export function scoreBar(value) {
  const bar = h("span", { class: "bar", "aria-hidden": "true" });
  bar.style.setProperty("--value", value);
  return h("div", { class: "score" }, h("strong", {}, format.score(value)), bar);
}

const whyButton = ({ key, evidence }, onclick) =>
  h(
    "button",
    { class: "card-picture", "aria-label": `Why ${key} matches`, onclick },
    matchFigure(key, evidence.match),
    h("span", { class: "why-link" }, "Why?"),
  );

const scoredCaption = (match) =>
  h(
    "div",
    { class: "card-text" },
    h("div", { class: "row" }, scoreBar(match.score), searchButton(match.key)),
    caption(match),
  );

export const hitCard = (hit, { onwhy, onacknowledge }) =>
  h(
    "li",
    { class: "card" },
    whyButton(hit, onwhy),
    scoredCaption(hit),
    button("Acknowledge", onacknowledge, { symbol: "check", "aria-label": `Acknowledge ${hit.key}` }),
  );

export function matchCard(match, { onwhy, ontick }) {
  const { key } = match;
  const rank = h("span", { class: "rank" });
  const tick = h("input", {
    type: "checkbox",
    "aria-label": `Tick ${key}`,
    onchange: () => ontick(tick.checked),
  });
  const element = h(
    "li",
    { class: "card" },
    whyButton(match, onwhy),
    h("label", { class: "tick", title: "Tick for the report" }, tick, rank),
    scoredCaption(match),
  );
  return { element, rank, tick };
}

export const imageCard = (image, label, onclick) =>
  h(
    "li",
    { class: "card" },
    h(
      "button",
      { class: "card-picture", "aria-label": `${label} ${image.key}`, onclick },
      h("img", { src: thumbnail(image.key), alt: "", loading: "lazy", draggable: "false" }),
    ),
    h("div", { class: "card-text" }, caption(image)),
  );
