// Objects drawn from their outlines, where there is no picture to show.

import { contains, enclosed, perimeter } from "../geometry.js";
import { html, useId } from "../view.js";
import { Shape } from "./figure.js";

const PAPER = "#ffffff";
export const INK = "#1d2f52";
const FILL = 14; // its position among an object's features
const UNEXPLAINED = 0.1; // as in the server's drawing of supplied objects

/** The share of an object's area that is inked. A sketched object states it, and an extracted one has it as a feature. */
export const fillOf = (object) => object.fill ?? object.features?.[FILL] ?? 1;

const liesOn = (inner, outer) => enclosed(inner.outline) < enclosed(outer.outline) && inner.outline.every((point) => contains(outer.outline, point));

/** A frame has less ink than the objects on it account for. Gives the width of its line, or 0 for a solid object. */
function lineWidth(object, objects) {
  const [fill, area] = [fillOf(object), enclosed(object.outline)];
  if (fill > 1 - UNEXPLAINED) return 0;
  const within = objects.filter((other) => liesOn(other, object));
  const outermost = within.filter((inner) => !within.some((outer) => liesOn(inner, outer)));
  const uncovered = 1 - outermost.reduce((sum, { outline }) => sum + enclosed(outline), 0) / area;
  return uncovered - fill < UNEXPLAINED ? 0 : ((2 * area) / perimeter(object.outline)) * (1 - Math.sqrt(1 - fill));
}

/** White shapes from a mark on a dark ground would not be seen on paper. */
function colourOf(object, objects) {
  if (object.hole) return PAPER;
  const pale = object.colour.match(/\w\w/g).every((part) => parseInt(part, 16) > 220);
  return pale && !objects.some((other) => !other.hole && liesOn(object, other)) ? INK : object.colour;
}

function Inked({ object, objects, ...attributes }) {
  const id = useId();
  const { outline } = object;
  const colour = colourOf(object, objects);
  const width = lineWidth(object, objects);
  if (!width) return html`<${Shape} outline=${outline} fill=${colour} ...${attributes} />`;
  // A stroke lies on both sides of its path, so the outer half is clipped away.
  return html`
    <clipPath id=${id}><${Shape} outline=${outline} /></clipPath>
    <${Shape} outline=${outline} class="hollow" clip-path="url(#${id})" style=${{ stroke: colour, strokeWidth: 2 * width }} ...${attributes} />
  `;
}

/** Larger objects are painted behind, so that none is hidden. `attributesOf` gets an object's position. */
export const Ink = ({ objects, attributesOf = () => ({}) }) =>
  [...objects.entries()]
    .sort(([, a], [, b]) => enclosed(b.outline) - enclosed(a.outline))
    .map(([index, object]) => html`<${Inked} key=${index} object=${object} objects=${objects} ...${attributesOf(index)} />`);
