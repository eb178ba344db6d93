// The three pictures of an explanation: each mark, and the query laid over the match.

import { h, svg } from "./dom.js";
import { largestFirst, picture, shape, stage, viewOfMark } from "./figure.js";
import { extent, grow, rectAttributes, squareAround } from "./geometry.js";

// Beyond this many pairs, numbers would hide the mark.
const NUMBERED_PAIRS = 12;

const captioned = (title, name, figure) =>
  h(
    "figure",
    {},
    h("div", { class: "canvas" }, figure),
    h(
      "figcaption",
      { class: "row" },
      h("strong", {}, title),
      h("span", { class: "clipped hint", dir: "auto" }, name),
    ),
  );

/** One side's objects. Those that correspond to one of the other side carry their pair's colour and number. */
function outlines({ objects }, pairs, side) {
  const pairOf = new Map(pairs.map((pair, number) => [pair[side], number]));
  return largestFirst(objects).map(([index, { outline, hole }]) => {
    const number = pairOf.get(index);
    if (number == null) return shape(outline, { class: `unpaired ${hole ? "hole" : ""}` });
    const { colour } = pairs[number];
    return shape(outline, { class: "paired", fill: colour, stroke: colour, "data-pair": number });
  });
}

function numbers({ objects }, pairs, side, view) {
  const radius = extent(view)[0] / 36;
  const placed = [];
  const free = ([x, y]) => placed.every(([u, v]) => Math.hypot(x - u, y - v) > 2 * radius);
  return pairs.slice(0, NUMBERED_PAIRS).map((pair, number) => {
    const { centroid, outline } = objects[pair[side]];
    // Concentric objects share a centroid, so a later one is numbered on its outline.
    const [x, y] = [centroid, ...outline].find(free) ?? centroid;
    placed.push([x, y]);
    return svg(
      "g",
      { class: "number", "data-pair": number },
      svg("circle", { cx: x, cy: y, r: radius, stroke: pair.colour }),
      svg("text", { x, y, "font-size": radius * 1.25 }, number + 1),
    );
  });
}

function markFigure(title, side, { evidence, pairs, descriptions, ...names }, href) {
  const region = evidence[side];
  const view = viewOfMark(descriptions[side], region.box);
  const margin = extent(view)[0] * 0.025;
  const figure = stage(
    view,
    { class: side, role: "img", "aria-label": `${title}, with corresponding objects coloured` },
    href && picture(href, region.size),
    region.kind !== "whole" &&
      svg("rect", { class: "region", ...rectAttributes(grow(region.box, margin)), rx: margin }),
    svg(
      "g",
      { class: href ? "marking" : "" },
      outlines(descriptions[side], pairs, side),
      numbers(descriptions[side], pairs, side, view),
    ),
  );
  return captioned(title, names[side], figure);
}

function overlay({ evidence, pairs, descriptions, transform }) {
  const figure = stage(
    squareAround(evidence.match.box, 1.35),
    { class: "overlay", role: "img", "aria-label": "The query laid over the match" },
    svg("g", { class: "under" }, outlines(descriptions.match, pairs, "match")),
    svg(
      "g",
      { class: "over", transform: `matrix(${transform.matrix})` },
      outlines(descriptions.query, pairs, "query"),
    ),
  );
  return captioned("Overlaid", "query in lines, match filled", figure);
}

/** `hrefs` holds each side's picture, which a sketch lacks. */
export const whyFigures = (explanation, hrefs) =>
  h(
    "div",
    { class: "why-figures" },
    markFigure("Query", "query", explanation, hrefs.query),
    markFigure("Match", "match", explanation, hrefs.match),
    overlay(explanation),
  );
