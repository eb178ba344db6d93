// Sketch: a query composed of primitives and stored objects, with matches that follow every edit.

import { get } from "./api.js";
import { BOX_KEYS } from "./box-control.js";
import { debounce, fill, h } from "./dom.js";
import { shape, stage } from "./figure.js";
import { around, bounds, centre, grow, mapped, squareAround } from "./geometry.js";
import { openObjectPicker } from "./object-picker.js";
import { Query } from "./query.js";
import { results } from "./results.js";
import { settings } from "./settings.js";
import { SIDE, sketchCanvas } from "./sketch-canvas.js";
import { button, iconButton, notice } from "./widgets.js";

const INK = "#1d2f52";
const UNIT = [0, 0, 1, 1];
// Height over width, where a square box would not show the class.
const PROPORTIONS = {
  ellipse: 0.6,
  triangle: 0.87,
  rectangle: 0.6,
  bar: 0.18,
  quadrilateral: 1.4,
  polygon: 1.15,
  arc: 0.5,
};
// Where new primitives may land, the middle first.
const SPOTS = [0.5, 0.2, 0.8].flatMap((y) => [0.5, 0.2, 0.8].map((x) => [x * SIDE, y * SIDE]));

export function sketchView() {
  const query = new Query({ objects: [] });
  const matches = results();
  const options = settings("layout", search);
  const colour = h("input", { type: "color", value: INK, "aria-label": "Colour", title: "Colour" });
  const editing = h("fieldset", { class: "row", disabled: true, "aria-label": "Selected object" });
  const palette = h("div", { class: "palette", role: "group", "aria-label": "Primitives" });
  const canvas = sketchCanvas({
    onchange: debounce(search, 120),
    onselect(item) {
      editing.disabled = !item;
      if (item) colour.value = item.colour;
    },
  });

  function search() {
    query.objects = canvas.objects();
    if (query.objects.length) return matches.search(query, options.value());
    query.ticked.clear();
    const text =
      "Place shapes, or take them from a stored mark. Matches appear here and follow every change.";
    matches.clear(notice("Sketch what you are looking for", text, { symbol: "pencil" }));
  }

  function freeSpot() {
    const taken = canvas.objects().map(({ outline }) => centre(bounds(outline)));
    const clearance = ([x, y]) => Math.min(SIDE, ...taken.map(([u, v]) => Math.hypot(x - u, y - v)));
    return SPOTS.find((spot) => clearance(spot) > SIDE / 5) ?? SPOTS[0];
  }

  function primitiveButton([name, unitOutline]) {
    const ratio = PROPORTIONS[name] ?? 1;
    const outline = mapped(
      unitOutline,
      UNIT,
      around(centre(UNIT), Math.min(1, 1 / ratio), Math.min(1, ratio)),
    );
    const place = () =>
      canvas.add({ class: name, colour: INK, outline: mapped(outline, UNIT, around(freeSpot(), SIDE / 4)) });
    const figure = stage(UNIT, { "aria-hidden": "true" }, shape(outline));
    return button(figure, place, { kind: "square", "aria-label": `Add ${name}`, title: `Add ${name}` });
  }

  /** Adds stored objects in the arrangement they had within `frame`, a box of their picture. */
  function take(objects, frame) {
    const target = grow([0, 0, SIDE, SIDE], -SIDE / 10);
    canvas.add(
      ...objects.map((item) => ({ ...item, outline: mapped(item.outline, squareAround(frame), target) })),
    );
  }

  const { edits } = canvas;
  colour.addEventListener("input", () => edits.recolour(colour.value));
  fill(
    editing,
    iconButton("turn", "Turn (R)", () => edits.turn()),
    iconButton("mirror", "Mirror (M)", edits.mirror),
    iconButton("copy", "Duplicate (D)", edits.duplicate),
    iconButton("trash", "Remove (Delete)", edits.remove),
    colour,
  );
  get("primitives").then(
    (primitives) => fill(palette, Object.entries(primitives).map(primitiveButton)),
    (error) => fill(palette, h("p", { class: "problem", role: "alert" }, error.message)),
  );

  const panel = h(
    "section",
    { class: "panel stack" },
    h(
      "header",
      { class: "row panel-heading" },
      h("h1", { class: "clipped" }, "Sketch"),
      button("From a stored mark", () => openObjectPicker(take), { symbol: "image" }),
    ),
    palette,
    h("div", { class: "canvas" }, canvas.element),
    h("div", { class: "row spread" }, editing, button("Clear", canvas.clear, { kind: "quiet" })),
    h("p", { class: "hint" }, `Drag a shape or its corners. ${BOX_KEYS}`),
  );
  const side = h("aside", {}, panel, options.element);
  const element = h("div", { class: "workspace wide" }, side, matches.element);
  return { element, enter: search, leave: matches.leave };
}
