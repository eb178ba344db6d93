// A box that is moved and resized by pointer or keyboard. The crop and each sketched object use one.

import { around, centre, clamp, extent, rectAttributes, shifted } from "../geometry.js";
import { html } from "../view.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOMS = { "+": 1.1, "=": 1.1, "-": 1 / 1.1 };
// Each corner as the positions of its x and y in a box.
const CORNERS = [[0, 1], [2, 1], [2, 3], [0, 3]];
const STEPS_ACROSS = 50;

export const BOX_KEYS = "Arrow keys move it, Shift with arrows resizes it, + and − scale it.";

/** Follows a pointer from its `pointerdown`, in the coordinates of the SVG it went down in. */
export function drag(down, onMove, onEnd) {
  if (down.button !== 0) return;
  down.stopPropagation();
  const matrix = down.currentTarget.closest("svg").getScreenCTM().inverse();
  const locate = ({ clientX, clientY }) => {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(matrix);
    return [x, y];
  };
  const start = locate(down);
  const listening = new AbortController();
  const listen = (type, action) => addEventListener(type, action, { signal: listening.signal });
  listen("pointermove", (event) => onMove(locate(event), start));
  for (const type of ["pointerup", "pointercancel"]) listen(type, () => (listening.abort(), onEnd()));
}

export const dragBox = (event, box, size, onChange, onEnd) =>
  drag(event, ([x, y], [x0, y0]) => onChange(shifted(box, x - x0, y - y0, size)), onEnd);

/** `onChange(box)` follows every change, and `onEnd()` the last of a gesture. The box stays inside `size`. */
export function Box({ box, size, label, proportional = false, kind = "", onChange, onEnd, ...attributes }) {
  const step = Math.max(...size) / STEPS_ACROSS;
  const least = Math.min(step, Math.min(...size) / 4);

  /** The box with one corner pulled to `point`; the opposite corner stays. */
  function resized(corner, point) {
    const old = extent(box);
    const sign = corner.map((side) => (side < 2 ? -1 : 1));
    const fixed = corner.map((side) => box[(side + 2) % 4]);
    const room = fixed.map((at, axis) => (sign[axis] < 0 ? at : size[axis] - at));
    let lengths = fixed.map((at, axis) => clamp((point[axis] - at) * sign[axis], least, room[axis]));
    if (proportional) {
      const factor = Math.min((lengths[0] + lengths[1]) / (old[0] + old[1]), room[0] / old[0], room[1] / old[1]);
      lengths = old.map((length) => length * factor);
    }
    const after = [...box];
    corner.forEach((side, axis) => (after[side] = fixed[axis] + sign[axis] * lengths[axis]));
    return after;
  }

  function zoomed(wanted) {
    const [width, height] = extent(box);
    const factor = clamp(wanted, least / Math.max(width, height), Math.min(size[0] / width, size[1] / height));
    return shifted(around(centre(box), width * factor, height * factor), 0, 0, size);
  }

  function onKeyDown(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ZOOMS) onChange(zoomed(ZOOMS[event.key]));
    else if (event.key in ARROWS) {
      const [dx, dy] = ARROWS[event.key].map((direction) => direction * step);
      onChange(event.shiftKey ? resized([2, 3], [box[2] + dx, box[3] + dy]) : shifted(box, dx, dy, size));
    } else return;
    event.preventDefault();
  }

  const handle = (corner, index) => html`
    <circle class="box-handle ${index % 2 ? "rising" : "falling"}" cx=${box[corner[0]]} cy=${box[corner[1]]} r=${step * 0.8}
      onPointerDown=${(event) => drag(event, (point) => onChange(resized(corner, point)), onEnd)} />
  `;
  // As an "application", it gets the arrow keys that a screen reader would otherwise keep.
  return html`
    <g class="box ${kind}" tabindex="0" role="application" aria-label=${label} aria-description=${BOX_KEYS}
      onKeyDown=${onKeyDown} onKeyUp=${onEnd} onPointerDown=${(event) => dragBox(event, box, size, onChange, onEnd)} ...${attributes}>
      <rect class="box-frame" ...${rectAttributes(box)} />
      ${CORNERS.map(handle)}
    </g>
  `;
}
