// The pictures of an explanation: each mark, and where they fit, the query laid over the match.

import { thumbnail } from "../api.js";
import { bounds, extent, grow, rectAttributes, squareAround } from "../geometry.js";
import { closeUp, Framed, largestFirst, Lettering, MarkFigure, matchedRegion, Picture, Shape, Stage, viewOfMark } from "../marks/figure.js";
import { Ink } from "../marks/ink.js";
import { html } from "../view.js";

const NUMBER_RADIUS = 1 / 30; // of the mark's longer side, as the server assumes

const Captioned = ({ title, name, children }) => html`
  <figure>
    <div class="canvas">${children}</div>
    <figcaption class="row"><strong>${title}</strong><span class="clipped hint" dir="auto">${name}</span></figcaption>
  </figure>
`;

const fading = (singled, number) => (singled && !singled.includes(number) ? "faded" : "");

/** One side's objects. Those with a counterpart have their pair's colour. `singled` lists the pairs to stand out. */
function Outlines({ objects, pairs, side, singled }) {
  const pairOf = new Map(pairs.map((pair, number) => [pair[side], number]));
  return largestFirst(objects).map(([index, { outline, hole }]) => {
    const number = pairOf.get(index);
    if (number == null) return html`<${Shape} outline=${outline} class="unpaired ${hole ? "hole" : ""}" />`;
    const { colour } = pairs[number];
    return html`<${Shape} outline=${outline} class="paired ${fading(singled, number)}" fill=${colour} stroke=${colour} data-pair=${number} />`;
  });
}

/** The server has placed them, so that none covers another. A line joins each to a shape that it had no room on. */
function Numbers({ objects, pairs, side, singled }) {
  const radius = Math.max(...extent(bounds(objects.flatMap(({ outline }) => outline)))) * NUMBER_RADIUS;
  const group = (kind, draw) =>
    pairs.map((pair, number) => html`
      <g class="${kind} ${fading(singled, number)}" data-pair=${number}>${draw(pair[`${side}_label`], pair[`${side}_anchor`], number)}</g>`);
  return [
    group("leader", (at, anchor) => html`<path d="M${anchor}L${at}" /><circle cx=${anchor[0]} cy=${anchor[1]} r=${radius / 6} />`),
    group("number", ([x, y], _, number) => html`
      <circle cx=${x} cy=${y} r=${radius} stroke=${pairs[number].colour} /><text x=${x} y=${y} font-size=${radius * 1.25}>${number + 1}</text>`),
  ];
}

/** A mark that has a drawing. `searched` is the box that the query was narrowed to. */
function Drawn({ side, explanation: { evidence, pairs, descriptions }, href, marked, searched, singled }) {
  const description = descriptions[side];
  const { objects, width, height } = description;
  const region = matchedRegion(evidence, side);
  const part = region?.kind === "whole" ? null : region?.box;
  const box = part ?? searched;
  const labels = marked ? pairs.map((pair) => pair[`${side}_label`]) : [];
  const numbered = squareAround(bounds([...objects.flatMap(({ outline }) => outline), ...labels]), 1.12);
  const near = searched && closeUp(searched, [width, height]);
  const own = marked ? numbered : (near ?? viewOfMark(description, evidence[side]?.box));
  const view = searched && !near ? squareAround([0, 0, width, height], 1.12) : own;
  const margin = Math.max(...extent(view)) * 0.025;
  const shared = { objects, pairs, side, singled };
  return html`
    <${Stage} view=${view} class=${side} role="img" aria-label="The ${side}${marked ? ", with corresponding shapes numbered" : ""}">
      ${href && html`<${Picture} href=${href} size=${[width, height]} />`}
      ${!href && !marked && html`<${Ink} objects=${objects} />`}
      ${box && html`<rect class="region" ...${rectAttributes(grow(box, margin))} rx=${margin} />`}
      ${marked && html`<g class="marking"><${Outlines} ...${shared} /><${Numbers} ...${shared} /></g>`}
    <//>
  `;
}

const Overlay = ({ explanation: { evidence, pairs, descriptions, transform }, singled }) => html`
  <${Captioned} title="Overlaid" name="query in lines, match filled">
    <${Stage} view=${squareAround(evidence.match.box, 1.35)} class="overlay" role="img" aria-label="The query laid over the match">
      <g class="under"><${Outlines} objects=${descriptions.match.objects} pairs=${pairs} side="match" singled=${singled} /></g>
      <g class="over" transform="matrix(${transform.matrix})">
        <${Outlines} objects=${descriptions.query.objects} pairs=${pairs} side="query" singled=${singled} />
      </g>
    <//>
  <//>
`;

export const hasFit = ({ pairs }) => pairs.length > 0;

const MOST_DISPLACED = 6;

/** Numbers that found no room on their shapes lie around them, and many of those hide the mark. */
export const isCrowded = ({ pairs }) =>
  ["query", "match"].some((side) => pairs.filter((pair) => `${pair[`${side}_label`]}` !== `${pair[`${side}_anchor`]}`).length > MOST_DISPLACED);

/** `ours` is how the query looks: {name, href, words, subject, searched}. `marked` colours the corresponding shapes. */
export function Figures({ explanation, ours, match, marked, overlaid, singled }) {
  const { query: ourDrawing, match: theirDrawing } = explanation.descriptions;
  const shared = { explanation, marked, singled };
  function query() {
    if (ourDrawing.objects) return html`<${Drawn} side="query" href=${ours.href} searched=${ours.searched} ...${shared} />`;
    if (ours.href) return html`<${Framed} href=${ours.href} />`;
    return html`<${Lettering} words=${ours.words ?? ours.subject} caption=${ours.words ? "Words" : "Subject"} />`;
  }
  return html`
    <div class="why-figures">
      <${Captioned} title="Query" name=${ours.name}>${query()}<//>
      <${Captioned} title="Match" name=${match.key}>
        ${theirDrawing.objects
          ? html`<${Drawn} side="match" href=${thumbnail(match, "large")} ...${shared} />`
          : html`<${MarkFigure} mark=${match} size="large" />`}
      <//>
      ${overlaid && html`<${Overlay} ...${shared} />`}
    </div>
  `;
}
