// The sketch's drawing area: objects that are moved, resized and turned.

import { bounds, centre, mapped, shifted, turned } from "../geometry.js";
import { Stage } from "../marks/figure.js";
import { Ink } from "../marks/ink.js";
import { html, useLayoutEffect, useRef, useState } from "../view.js";
import { Box, dragBox } from "../widgets/box.js";

export const SIDE = 500;
const SIZE = [SIDE, SIDE];
const TURN_DEGREES = 15;
// Stretched, these would no longer be of their class.
const PROPORTIONAL = new Set(["circle", "square"]);

/** An object that was taken from a stored mark says so in `from`, until it is edited. */
const edited = ({ from, ...object }, changes) => ({ ...object, ...changes });

function reshaped(object, outline) {
  const box = bounds(outline);
  return edited(object, { outline: mapped(outline, box, shifted(box, 0, 0, SIZE)) });
}

/** The edits of the object at `index`. Each calls `onChange(objects, the index to select)`. */
export function editsOf(objects, index, onChange) {
  const object = objects[index];
  const reshape = (outline) => onChange(objects.with(index, reshaped(object, outline)), index);
  return {
    turn: (sign = 1) => reshape(turned(object.outline, sign * TURN_DEGREES)),
    mirror() {
      const [middle] = centre(bounds(object.outline));
      reshape(object.outline.map(([x, y]) => [2 * middle - x, y]));
    },
    duplicate: () => onChange([...objects, reshaped(object, object.outline.map(([x, y]) => [x + SIDE / 20, y + SIDE / 20]))], objects.length),
    remove: () => onChange(objects.toSpliced(index, 1), objects.length - 2),
    recolour: (colour) => onChange(objects.with(index, edited(object, { colour, hole: false })), index),
  };
}

/** `selection` is {index, focus}. A gesture is drawn at once, and reported when it ends. */
export function Canvas({ objects: saved, selection, onSelect, onChange }) {
  const [draft, setDraft] = useState(null);
  const latest = useRef(null);
  const boxes = useRef();
  const objects = draft ?? saved;
  useLayoutEffect(() => {
    if (selection.focus) boxes.current.children[selection.index]?.focus({ preventScroll: true });
  }, [selection]);

  function move(index, box) {
    const { outline } = objects[index];
    setDraft((latest.current = objects.with(index, edited(objects[index], { outline: mapped(outline, bounds(outline), box) }))));
  }
  function end(index) {
    if (latest.current) onChange(latest.current, index);
    setDraft((latest.current = null));
  }
  function grab(event, index) {
    event.preventDefault(); // or the click would take the focus from the object's box
    onSelect({ index, focus: true });
    dragBox(event, bounds(objects[index].outline), SIZE, (box) => move(index, box), () => end(index));
  }
  function onKeyDown(event) {
    if (!objects[selection.index] || event.ctrlKey || event.metaKey || event.altKey) return;
    const { turn, mirror, duplicate, remove } = editsOf(objects, selection.index, onChange);
    const edit = { r: turn, R: () => turn(-1), m: mirror, d: duplicate, Delete: remove, Backspace: remove }[event.key];
    if (edit) event.preventDefault(), edit();
  }

  // The boxes stay in the order of the objects, so that Tab visits each once.
  return html`
    <${Stage} view=${[0, 0, ...SIZE]} class="sketch" role="group" aria-label="Sketch" onPointerDown=${() => onSelect({})} onKeyDown=${onKeyDown}>
      <g><${Ink} objects=${objects} attributesOf=${(index) => ({ onPointerDown: (event) => grab(event, index) })} /></g>
      <g ref=${boxes}>
        ${objects.map((object, index) => html`
          <${Box} box=${bounds(object.outline)} size=${SIZE} label="${object.class} ${index + 1}" proportional=${PROPORTIONAL.has(object.class)}
            kind=${index === selection.index ? "selected" : ""} onChange=${(box) => move(index, box)} onEnd=${() => end(index)}
            onfocus=${() => index === selection.index || onSelect({ index })} />`)}
      </g>
    <//>
  `;
}
