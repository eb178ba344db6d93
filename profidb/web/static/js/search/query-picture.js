// The query's picture, with the tools that narrow it: a crop, and clicking the objects that matter.

import { usePost } from "../answers.js";
import { count } from "../format.js";
import { bounds, clamp, extent, grow, squareAround } from "../geometry.js";
import { ObjectToggles, Picture, Stage, Veil, viewOf } from "../marks/figure.js";
import { Ink } from "../marks/ink.js";
import { change, remember, state } from "../store.js";
import { html, useEffect, useRef, useState } from "../view.js";
import { Box, BOX_KEYS, drag } from "../widgets/box.js";
import { Button } from "../widgets/controls.js";
import { numbersIn, sourceOf } from "./query.js";

const HINTS = {
  crop: `Drag a box around the mark. ${BOX_KEYS}`,
  parts: "Click the shapes that matter, or reach them with Tab and press Space.",
};

const cropTo = (box) => change({ crop: box.map(Math.round).join(), select: null });
const pick = (chosen) => change({ select: chosen.join() });

/** The crop follows the pointer at once, and goes into the address when the gesture ends. */
function Cropping({ crop, size, href }) {
  const [draft, setDraft] = useState(null);
  const latest = useRef(null);
  const element = useRef();
  const move = (box) => setDraft((latest.current = box));
  const end = () => latest.current && (cropTo(latest.current), move(null));
  useEffect(() => element.current.querySelector(".box").focus({ preventScroll: true }), []);

  function draw(point, start) {
    const drawn = bounds([point, start].map(([x, y]) => [clamp(x, 0, size[0]), clamp(y, 0, size[1])]));
    if (Math.min(...extent(drawn)) >= Math.max(2, 0.02 * Math.min(...size))) move(drawn);
  }
  // Until there is a crop, dragging anywhere draws one and does not move the starting box.
  const box = draft ?? crop;
  return html`
    <${Stage} view=${squareAround([0, 0, ...size], 1.08)} class="tool-crop" role="group" aria-label="Query" onPointerDown=${(event) => drag(event, draw, end)}>
      <${Picture} href=${href} size=${size} />
      <g ref=${element}>
        ${box && html`<${Veil} kind="dark" box=${box} size=${size} />`}
        <${Box} box=${box ?? grow([0, 0, ...size], -0.02 * Math.min(...size))} size=${size} label="Crop box" kind=${box ? "" : "unused"} onChange=${move} onEnd=${end} />
      </g>
    <//>
  `;
}

const Parts = ({ parts, objects }) =>
  parts.slice(1).map((part, number) => {
    const own = part.objects.map((index) => objects[index]);
    return own.length > 0 && html`
      <${Button} label="Pick part ${number + 1}: ${part.kind}, ${count(own.length, "shape")}" onClick=${() => pick(part.objects)}>
        <${Stage} view=${squareAround(part.box, 1.1)} aria-hidden="true"><${Ink} objects=${own} /><//>
      <//>`;
  });

function Logos({ size, href }) {
  const { answer } = usePost("logos", sourceOf(state.at));
  return answer?.crops.length > 0 && html`
    <p class="hint">This looks like a page. Search one of the logos on it:</p>
    <div class="parts logos" role="group" aria-label="Likely logos">
      ${answer.crops.map((box, number) => html`
        <${Button} label="Crop to logo ${number + 1}" aria-pressed=${box.join() === state.at.crop} onClick=${() => cropTo(box)}>
          <${Stage} view=${squareAround(box)} aria-hidden="true"><${Picture} href=${href} size=${size} /><${Veil} kind="paper" box=${box} size=${size} /><//>
        <//>`)}
    </div>
  `;
}

/** `whole` is what the server found in the picture, and `cropped` what it found within the crop. */
export function QueryPicture({ whole, cropped, href }) {
  const { at, memory } = state;
  const size = [whole.width, whole.height];
  const crop = at.crop ? numbersIn(at.crop) : null;
  const chosen = numbersIn(at.select);
  const tool = memory.tool ?? (chosen.length ? "parts" : "none");
  const picking = tool === "parts" || chosen.length > 0;
  const use = (name) => remember({ tool: tool === name ? "none" : name });
  const ink = whole.objects.length ? bounds(whole.objects.flatMap(({ outline }) => outline)) : [0, 0, ...size];
  const view = crop ? squareAround(crop, 1.15) : viewOf({ kind: "whole", box: ink, size });
  const reset = () => (remember({ tool: "none" }), change({ crop: null, select: null }));
  const hint = chosen.length ? `Searching with ${count(chosen.length, "picked shape")}.` : HINTS[tool];

  return html`
    <div class="canvas">
      ${tool === "crop"
        ? html`<${Cropping} crop=${crop} size=${size} href=${href} />`
        : html`
          <${Stage} view=${view} class="tool-${tool}" role="group" aria-label="Query">
            <${Picture} href=${href} size=${size} />
            ${crop && html`<${Veil} kind="dark" box=${crop} size=${size} />`}
            ${picking && cropped && html`<${ObjectToggles} objects=${cropped.objects} chosen=${chosen} onChange=${pick} />`}
          <//>`}
    </div>
    <div class="row" tabindex="-1">
      ${!whole.supplied && html`<${Button} icon="crop" aria-pressed=${tool === "crop"} onClick=${() => use("crop")}>Crop<//>`}
      ${whole.objects.length > 0 && html`<${Button} icon="pointer" aria-pressed=${tool === "parts"} onClick=${() => use("parts")}>Pick parts<//>`}
      ${(crop || chosen.length > 0) && html`<${Button} kind="quiet" onClick=${reset}>Reset<//>`}
    </div>
    ${tool === "parts" && cropped && html`<div class="parts" role="group" aria-label="Parts found"><${Parts} ...${cropped} /></div>`}
    ${hint && html`<p class="hint">${hint}</p>`}
    ${!whole.supplied && html`<${Logos} size=${size} href=${href} />`}
  `;
}
