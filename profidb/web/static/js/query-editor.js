// The query's picture, with the tools that narrow it: a crop, and clicking the objects that matter.

import { newestOnly, post } from "./api.js";
import { BOX_KEYS, boxControl, drag } from "./box-control.js";
import { debounce, fill, h, set, svg } from "./dom.js";
import { largestFirst, objectToggles, outside, picture, shape, stage, viewOf } from "./figure.js";
import { count } from "./format.js";
import { bounds, clamp, extent, grow, squareAround } from "./geometry.js";
import { button, failure, loading } from "./widgets.js";

const HINTS = {
  none: "Crop the picture, or pick the parts that matter.",
  crop: `Drag a box around the mark. ${BOX_KEYS}`,
  parts: "Click the shapes that matter, or reach them with Tab and press Space.",
};

export function queryEditor(onchange) {
  let query, tool, href, size, ink;
  const run = newestOnly();
  const changed = debounce(onchange, 200);
  const canvas = h("div", { class: "canvas" });
  const suggestions = h("div", { class: "parts", role: "group", "aria-label": "Parts found" });
  const hint = h("p", { class: "hint" });
  const tools = {
    crop: button("Crop", () => use("crop"), { symbol: "crop" }),
    parts: button("Pick parts", () => use("parts"), { symbol: "pointer" }),
  };
  const reset = button("Reset", clear, { kind: "quiet" });
  const toolbar = h("div", { class: "row" }, tools.crop, tools.parts, reset);

  const describe = (crop, signal) => post("describe", { ...query.fields, crop, select: null }, signal);
  const failed = (error) => fill(canvas, failure("This picture cannot be shown", error));

  function update() {
    for (const [name, element] of Object.entries(tools)) element.ariaPressed = name === tool;
    reset.hidden = !query.crop && !query.select;
    hint.textContent = query.select
      ? `Searching with ${count(query.select.length, "picked shape")}.`
      : HINTS[tool];
  }

  function narrow(crop, select) {
    Object.assign(query, { crop, select });
    update();
    changed();
  }

  function clear() {
    narrow(null, null);
    tool = "none";
    draw();
    tools.crop.focus();
  }

  function use(name) {
    tool = tool === name ? "none" : name;
    draw();
    canvas.querySelector(".box")?.focus();
  }

  function addCrop(figure, veil) {
    const apply = (box) => {
      set(veil, { d: outside(box, size) });
      narrow(box, null);
    };
    const box = query.crop ?? grow([0, 0, ...size], -0.02 * Math.min(...size));
    const control = boxControl({ box, size, label: "Crop box", onchange: apply });
    // Until there is a crop, dragging anywhere draws one and does not move the starting box.
    const markUnused = () => control.element.classList.toggle("unused", !query.crop);
    const drawBox = (point, start) => {
      const drawn = bounds([point, start].map(([x, y]) => [clamp(x, 0, size[0]), clamp(y, 0, size[1])]));
      if (Math.min(...extent(drawn)) < Math.max(2, 0.02 * Math.min(...size))) return;
      control.show(drawn);
      apply(drawn);
    };
    figure.addEventListener("pointerdown", (event) => drag(event, drawBox));
    for (const type of ["pointerup", "keyup"]) figure.addEventListener(type, markUnused);
    markUnused();
    figure.append(control.element);
  }

  function addObjects(figure, { objects, parts }) {
    const layer = figure.appendChild(svg("g"));
    const pick = (chosen) => narrow(query.crop, chosen.size ? [...chosen] : null);
    function showToggles() {
      const chosen = new Set(query.select);
      fill(
        layer,
        objectToggles(objects, chosen, () => pick(chosen)),
      );
    }
    function suggestion(part, number) {
      const own = largestFirst(objects).filter(([index]) => part.objects.includes(index));
      const shapes = own.map(([, { outline, colour }]) => shape(outline, { fill: colour }));
      const label = `Pick part ${number + 1}: ${part.kind}, ${count(own.length, "shape")}`;
      const choose = () => {
        pick(new Set(part.objects));
        showToggles();
      };
      const preview = stage(squareAround(part.box, 1.1), { "aria-hidden": "true" }, shapes);
      return button(preview, choose, { "aria-label": label, title: label });
    }
    showToggles();
    fill(suggestions, parts.slice(1).map(suggestion));
  }

  /** A crop is drawn on the whole picture. Otherwise the view closes in on what is searched. */
  function view() {
    if (tool === "crop") return squareAround([0, 0, ...size], 1.08);
    return query.crop ? squareAround(query.crop, 1.15) : viewOf({ kind: "whole", box: ink, size });
  }

  function draw() {
    run();
    fill(suggestions);
    const veil = svg("path", { class: "veil dark", d: query.crop && outside(query.crop, size) });
    const figure = stage(
      view(),
      { class: `tool-${tool}`, role: "group", "aria-label": "Query" },
      picture(href, size),
      veil,
    );
    if (tool === "crop") addCrop(figure, veil);
    if (tool === "parts") {
      const described = (description) => addObjects(figure, description);
      run(
        (signal) => describe(query.fields.crop, signal),
        described,
        (error) => fill(hint, error.message),
      );
    }
    fill(canvas, figure);
    update();
  }

  function show(newQuery) {
    query = newQuery;
    tool = query.select ? "parts" : "none";
    toolbar.hidden = true;
    fill(hint);
    fill(suggestions);
    fill(canvas, loading("Reading the picture…"));
    const ready = ([address, { width, height, objects, supplied }]) => {
      ink = bounds(objects.flatMap(({ outline }) => outline));
      tools.crop.hidden = supplied;
      [href, size] = [address, [width, height]];
      toolbar.hidden = false;
      draw();
    };
    run((signal) => Promise.all([query.picture(), describe(null, signal)]), ready, failed);
  }

  return { element: h("div", { class: "stack" }, toolbar, canvas, suggestions, hint), show };
}
