// A box that is moved and resized by pointer or keyboard. The crop and each sketched object use one.

import { set, svg } from "./dom.js";
import { around, centre, clamp, extent, rectAttributes, shifted } from "./geometry.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOMS = { "+": 1.1, "=": 1.1, "-": 1 / 1.1 };
// Each corner as the positions of its x and y in a box.
const CORNERS = [
  [0, 1],
  [2, 1],
  [2, 3],
  [0, 3],
];
const STEPS_ACROSS = 50;

export const BOX_KEYS = "Arrow keys move it, Shift with arrows resizes it, + and − scale it.";

/** Follows a pointer from its `pointerdown`, in the coordinates of the SVG it went down in. */
export function drag(down, onmove, onend) {
  if (down.button !== 0) return;
  const target = down.currentTarget;
  const locate = ({ clientX, clientY }) => {
    const matrix = (target.ownerSVGElement ?? target).getScreenCTM().inverse();
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(matrix);
    return [x, y];
  };
  const start = locate(down);
  const move = (event) => onmove(locate(event), start);
  down.stopPropagation();
  target.setPointerCapture(down.pointerId);
  target.addEventListener("pointermove", move);
  const end = () => {
    target.removeEventListener("pointermove", move);
    onend?.();
  };
  target.addEventListener("lostpointercapture", end, { once: true });
}

/** `onchange(box)` follows every change. The box stays inside an area of `size`. */
export function boxControl({ box, size, label, proportional = false, onchange }) {
  const step = Math.max(...size) / STEPS_ACROSS;
  const least = Math.min(step, Math.min(...size) / 4);
  const frame = svg("rect", { class: "box-frame" });
  const handles = CORNERS.map((corner, index) =>
    svg("circle", {
      class: `box-handle ${index % 2 ? "rising" : "falling"}`,
      r: step * 0.8,
      onpointerdown(event) {
        const before = box;
        drag(event, (point) => change(resized(before, corner, point)));
      },
    }),
  );

  function show(newBox) {
    box = newBox;
    set(frame, rectAttributes(box));
    handles.forEach((handle, index) =>
      set(handle, { cx: box[CORNERS[index][0]], cy: box[CORNERS[index][1]] }),
    );
  }

  function change(newBox) {
    show(newBox);
    onchange(box);
  }

  /** `before` with one corner pulled to `point`; the opposite corner stays. */
  function resized(before, corner, point) {
    const old = extent(before);
    const sign = corner.map((side) => (side < 2 ? -1 : 1));
    const fixed = corner.map((side) => before[(side + 2) % 4]);
    const room = fixed.map((at, axis) => (sign[axis] < 0 ? at : size[axis] - at));
    let lengths = fixed.map((at, axis) => clamp((point[axis] - at) * sign[axis], least, room[axis]));
    if (proportional) {
      const factor = Math.min(
        (lengths[0] + lengths[1]) / (old[0] + old[1]),
        room[0] / old[0],
        room[1] / old[1],
      );
      lengths = old.map((length) => length * factor);
    }
    const after = [...before];
    corner.forEach((side, axis) => (after[side] = fixed[axis] + sign[axis] * lengths[axis]));
    return after;
  }

  function zoomed(wanted) {
    const [width, height] = extent(box);
    const factor = clamp(
      wanted,
      least / Math.max(width, height),
      Math.min(size[0] / width, size[1] / height),
    );
    return shifted(around(centre(box), width * factor, height * factor), 0, 0, size);
  }

  function onkeydown(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ZOOMS) change(zoomed(ZOOMS[event.key]));
    else if (event.key in ARROWS) {
      const [dx, dy] = ARROWS[event.key].map((direction) => direction * step);
      change(event.shiftKey ? resized(box, [2, 3], [box[2] + dx, box[3] + dy]) : shifted(box, dx, dy, size));
    } else return;
    event.preventDefault();
  }

  function onpointerdown(event) {
    const before = box;
    drag(event, ([x, y], [x0, y0]) => change(shifted(before, x - x0, y - y0, size)));
  }

  // As an "application", it gets the arrow keys that a screen reader would otherwise keep.
  const access = { tabindex: 0, role: "application", "aria-label": label, "aria-description": BOX_KEYS };
  show(box);
  return { element: svg("g", { class: "box", ...access, onkeydown, onpointerdown }, frame, handles), show };
}
