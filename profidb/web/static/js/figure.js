// Marks drawn in SVG, in the pixel coordinates of their descriptions.

import { thumbnail } from "./api.js";
import { svg } from "./dom.js";
import { centre, extent, grow, pathData, rectAttributes, squareAround, viewBox } from "./geometry.js";

// A region below this share of its picture, as on a scanned page, is enlarged to fill that share of the view.
// A part gets far more room than a whole mark, since the mark around it must stay in sight.
const ENLARGED = { whole: { below: 0.4, to: 0.8 }, part: { below: 0.06, to: 0.15 } };

export const stage = (view, attributes, ...children) =>
  svg("svg", { viewBox: viewBox(view), ...attributes }, ...children);

export const picture = (href, [width, height], attributes = {}) =>
  svg("image", { href, width, height, preserveAspectRatio: "none", ...attributes });

export const shape = (outline, attributes = {}, ...children) =>
  svg("path", { d: pathData(outline), ...attributes }, ...children);

/** A path that covers all of a picture except `box`. */
export function outside([left, top, right, bottom], [width, height]) {
  return `M0 0H${width}V${height}H0zM${left} ${top}H${right}V${bottom}H${left}z`;
}

/** The square to look at for a region, such as one side of a match's evidence. */
export function viewOf({ kind, box, size }) {
  const { below, to } = kind === "whole" ? ENLARGED.whole : ENLARGED.part;
  const small = Math.max(...extent(box)) < below * Math.max(...size);
  return small ? squareAround(box, 1 / to) : squareAround([0, 0, ...size], 1.08);
}

/** The square to look at for a description: the whole mark, on the page that `box` lies on. */
export function viewOfMark({ parts, width, height }, box = parts[0].box) {
  const [, y] = centre(box);
  const whole =
    parts.find((part) => part.kind === "whole" && part.box[1] <= y && y <= part.box[3]) ?? parts[0];
  return viewOf({ ...whole, size: [width, height] });
}

/** A stored mark with its matched region framed. Where only a part matched, the rest is faded. */
export function matchFigure(key, region) {
  const view = viewOf(region);
  const margin = extent(view)[0] * 0.025;
  const frame = grow(region.box, margin);
  const whole = region.kind === "whole";
  return stage(
    view,
    { class: "figure", "aria-hidden": "true" },
    picture(thumbnail(key, extent(view)[0] < Math.max(...region.size) ? "large" : "small"), region.size),
    !whole && svg("path", { class: "veil", d: outside(frame, region.size) }),
    svg("rect", { class: whole ? "region whole" : "region", ...rectAttributes(frame), rx: margin }),
  );
}

/** Objects with their positions, in the order to paint them: what lies inside another comes later. */
export const largestFirst = (objects) => [...objects.entries()].sort(([, a], [, b]) => b.area - a.area);

/** Outlines that are ticked and unticked by click or keyboard. `chosen` holds their positions. */
export function objectToggles(objects, chosen, onchange) {
  return largestFirst(objects).map(([index, object]) => {
    const label = `${object.class}${object.hole ? " hole" : ""} ${index + 1}`;
    const toggle = () => {
      if (!chosen.delete(index)) chosen.add(index);
      element.ariaChecked = chosen.has(index);
      onchange();
    };
    const onkeydown = (event) => {
      if (event.key !== " " && event.key !== "Enter") return;
      event.preventDefault();
      toggle();
    };
    const state = { role: "checkbox", "aria-checked": String(chosen.has(index)), "aria-label": label };
    const element = shape(
      object.outline,
      { class: "object", fill: object.colour, tabindex: 0, ...state, onclick: toggle, onkeydown },
      svg("title", {}, label),
    );
    return element;
  });
}
