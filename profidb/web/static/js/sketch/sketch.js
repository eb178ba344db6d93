// Sketch: a query composed of primitives and stored objects, with matches that follow every edit.

import { useGet } from "../answers.js";
import { around, bounds, centre, grow, mapped, squareAround } from "../geometry.js";
import { Shape, Stage } from "../marks/figure.js";
import { fillOf, INK } from "../marks/ink.js";
import { Results } from "../search/results.js";
import { DRAWING_MODES, Settings } from "../search/settings.js";
import { openDialog, remember, state } from "../store.js";
import { html, useState } from "../view.js";
import { BOX_KEYS } from "../widgets/box.js";
import { Button, IconButton } from "../widgets/controls.js";
import { Notice, Problem } from "../widgets/notices.js";
import { Canvas, editsOf, SIDE } from "./canvas.js";
import { ObjectPicker } from "./object-picker.js";

const UNIT = [0, 0, 1, 1];
const UNDO_STEPS = 30;
const LEAST_FILL = 0.001; // a hairline's is rounded to 0, which the server refuses
// Height over width, where a square box would not show the class.
const PROPORTIONS = { ellipse: 0.6, triangle: 0.87, rectangle: 0.6, bar: 0.18, quadrilateral: 1.4, polygon: 1.15, arc: 0.5 };
// Where new primitives may land, the middle first.
const SPOTS = [0.5, 0.2, 0.8].flatMap((y) => [0.5, 0.2, 0.8].map((x) => [x * SIDE, y * SIDE]));

function freeSpot(objects) {
  const taken = objects.map(({ outline }) => centre(bounds(outline)));
  return SPOTS.find(([x, y]) => taken.every(([u, v]) => Math.hypot(x - u, y - v) > SIDE / 5)) ?? SPOTS[0];
}

function Palette({ onAdd }) {
  const { answer = {}, error } = useGet("primitives");
  function button([name, unitOutline]) {
    const ratio = PROPORTIONS[name] ?? 1;
    const outline = mapped(unitOutline, UNIT, around(centre(UNIT), Math.min(1, 1 / ratio), Math.min(1, ratio)));
    const place = () => onAdd({ class: name, colour: INK, outline: mapped(outline, UNIT, around(freeSpot(state.memory.sketch ?? []), SIDE / 4)) });
    return html`<${Button} kind="square" label="Add ${name}" onClick=${place}><${Stage} view=${UNIT} aria-hidden="true"><${Shape} outline=${outline} /><//><//>`;
  }
  return html`<div class="palette" role="group" aria-label="Primitives">${Object.entries(answer).map(button)}</div><${Problem} error=${error} />`;
}

const rounded = (object) => ({ ...object, outline: object.outline.map((point) => point.map((value) => Math.round(value * 100) / 100)) });

/** Objects that are as they were taken from one mark are searched as that mark's, since pixels tell more than outlines. */
function queryOf(objects) {
  const key = objects[0].from?.key;
  const numbers = new Set(objects.map(({ from }) => from?.index));
  const unchanged = key != null && objects.every(({ from }) => from?.key === key) && numbers.size === objects.length;
  return unchanged ? { key, select: [...numbers].join(), itself: true } : { objects: objects.map(({ from, ...object }) => object) };
}

export function Sketch() {
  const { sketch: objects = [], undo: earlier = [] } = state.memory;
  const [selection, select] = useState({});
  const selected = objects[selection.index];
  const mode = state.at.mode ?? "layout";

  function onChange(sketch, index) {
    remember({ sketch: sketch.map(rounded), undo: [...(state.memory.undo ?? []), state.memory.sketch ?? []].slice(-UNDO_STEPS) });
    // A button of the toolbar keeps the focus, so that it can be pressed again.
    select({ index, focus: !document.activeElement.closest("fieldset") });
  }
  function add(...added) {
    const sketch = [...(state.memory.sketch ?? []), ...added];
    onChange(sketch, sketch.length - 1);
  }
  /** Adds stored objects in the arrangement that they had within `frame`, a box of their picture. */
  function take(taken, frame) {
    const target = grow([0, 0, SIDE, SIDE], -SIDE / 10);
    const placed = ({ colour, hole, from, outline, ...object }) => ({
      class: object.class,
      colour,
      hole,
      fill: Math.max(fillOf(object), LEAST_FILL),
      from,
      outline: mapped(outline, squareAround(frame), target),
    });
    add(...taken.map(placed));
  }
  const undo = () => earlier.length && remember({ sketch: earlier.at(-1), undo: earlier.slice(0, -1) });
  const onKeyDown = (event) => (event.ctrlKey || event.metaKey) && event.key === "z" && undo();
  const edits = editsOf(objects, selection.index, onChange);

  return html`
    <div class="workspace wide">
      <aside>
        <section class="panel stack" tabindex="-1" onKeyDown=${onKeyDown}>
          <header class="row">
            <h1 class="clipped">Sketch</h1>
            <${Button} icon="image" onClick=${() => openDialog(ObjectPicker, { take })}>From a stored mark<//>
          </header>
          <${Palette} onAdd=${add} />
          <div class="canvas"><${Canvas} objects=${objects} selection=${selection} onSelect=${select} onChange=${onChange} /></div>
          <div class="row wrap spread">
            <fieldset class="row" disabled=${!selected} aria-label="Selected object">
              <${IconButton} icon="turn" label="Turn (R)" onClick=${() => edits.turn()} />
              <${IconButton} icon="mirror" label="Mirror (M)" onClick=${edits.mirror} />
              <${IconButton} icon="copy" label="Duplicate (D)" onClick=${edits.duplicate} />
              <${IconButton} icon="trash" label="Remove (Delete)" onClick=${edits.remove} />
              <input type="color" aria-label="Colour" title="Colour" value=${selected?.colour ?? INK} onChange=${({ target }) => edits.recolour(target.value)} />
            </fieldset>
            <div class="row">
              <${Button} kind="quiet" icon="undo" disabled=${!earlier.length} onClick=${undo}>Undo<//>
              <${Button} kind="quiet" disabled=${!objects.length} onClick=${() => onChange([])}>Clear<//>
            </div>
          </div>
          <p class="hint">Drag a shape or its corners. ${BOX_KEYS}</p>
        </section>
        <${Settings} mode=${mode} modes=${["overall", ...DRAWING_MODES]} />
      </aside>
      ${objects.length
        ? html`<${Results} query=${queryOf(objects)} mode=${mode} ours=${{ name: "Sketch" }} />`
        : html`<${Notice} title="Sketch what you are looking for" icon="pencil" text="Place shapes, or take them from a stored mark. Matches appear here and follow every change." />`}
    </div>
  `;
}
