// The sketch's drawing area: objects that are placed, moved, resized, turned and removed.

import { boxControl } from "./box-control.js";
import { set } from "./dom.js";
import { shape, stage } from "./figure.js";
import { area, bounds, centre, mapped, pathData, shifted, turned } from "./geometry.js";

export const SIDE = 500;
const SIZE = [SIDE, SIDE];
const TURN_DEGREES = 15;
// Stretched, these would no longer be of their class.
const PROPORTIONAL = new Set(["circle", "square"]);

export function sketchCanvas({ onchange, onselect }) {
  let items = [];
  let selected = null;
  const element = stage([0, 0, ...SIZE], {
    class: "sketch",
    role: "group",
    "aria-label": "Sketch",
    onpointerdown: () => select(null),
  });

  function select(item) {
    selected = item;
    for (const other of items) other.control.element.classList.toggle("selected", other === item);
    onselect(item);
  }

  function choose(item) {
    select(item);
    item?.control.element.focus({ preventScroll: true });
  }

  function reshape(item, outline) {
    const box = bounds(outline);
    item.outline = mapped(outline, box, shifted(box, 0, 0, SIZE));
    set(item.path, { d: pathData(item.outline) });
    item.control.show(bounds(item.outline));
    onchange();
  }

  /** Puts larger objects behind, so that none is hidden or out of reach. */
  function restack(item) {
    const size = ({ outline }) => area(bounds(outline));
    // The others move, since an element that moves loses the focus.
    for (const other of items.toSorted((a, b) => size(b) - size(a))) {
      if (other === item) continue;
      if (size(other) >= size(item)) item.control.element.before(other.control.element);
      else element.append(other.control.element);
    }
  }

  function create(object) {
    const item = { class: object.class, colour: object.colour, outline: object.outline };
    item.path = shape(item.outline, { fill: item.colour });
    item.control = boxControl({
      box: bounds(item.outline),
      size: SIZE,
      label: item.class,
      proportional: PROPORTIONAL.has(item.class),
      onchange: (box) => reshape(item, mapped(item.outline, bounds(item.outline), box)),
    });
    const group = item.control.element;
    group.prepend(item.path);
    group.addEventListener("focus", () => select(item));
    // A finger that drags gives no focus, and the shape may have kept it while unselected.
    group.addEventListener("pointerdown", () => choose(item));
    for (const type of ["lostpointercapture", "keyup"]) group.addEventListener(type, () => restack(item));
    items.push(item);
    element.append(group);
    reshape(item, item.outline);
    return item;
  }

  function add(...objects) {
    const last = objects.map(create).at(-1);
    restack(last);
    choose(last);
  }

  function remove(unwanted) {
    for (const item of unwanted) item.control.element.remove();
    items = items.filter((item) => !unwanted.includes(item));
    choose(items.at(-1) ?? null);
    onchange();
  }

  const edits = {
    turn: (degrees = TURN_DEGREES) => reshape(selected, turned(selected.outline, degrees)),
    mirror() {
      const [middle] = centre(bounds(selected.outline));
      reshape(
        selected,
        selected.outline.map(([x, y]) => [2 * middle - x, y]),
      );
    },
    duplicate: () =>
      add({ ...selected, outline: selected.outline.map(([x, y]) => [x + SIDE / 20, y + SIDE / 20]) }),
    remove: () => remove([selected]),
    recolour(colour) {
      selected.colour = colour;
      set(selected.polygon, { fill: colour });
      onchange();
    },
  };

  const keys = {
    r: () => edits.turn(),
    R: () => edits.turn(-TURN_DEGREES),
    m: edits.mirror,
    d: edits.duplicate,
    Delete: edits.remove,
    Backspace: edits.remove,
  };
  element.addEventListener("keydown", (event) => {
    if (!selected || !(event.key in keys) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  });

  const objects = () =>
    items.map((item) => ({ class: item.class, colour: item.colour, outline: item.outline }));
  return { element, add, edits, objects, clear: () => remove(items) };
}
