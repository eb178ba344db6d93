// Marks drawn in SVG, in the pixel coordinates of their descriptions.

import { thumbnail } from "../api.js";
import { valueText } from "../format.js";
import { centre, extent, grow, pathData, rectAttributes, squareAround, viewBox } from "../geometry.js";
import { html } from "../view.js";

// A region below this share of its picture, as on a scanned page, is enlarged to fill that share of the view.
// A part gets far more room than a whole mark, since the mark around it must stay in sight.
const ENLARGED = { whole: { below: 0.4, to: 0.8 }, part: { below: 0.06, to: 0.15 } };
const SPECK = 0.03; // of a picture's area

export const Stage = ({ view, children, ...attributes }) =>
  html`<svg viewBox=${viewBox(view)} ...${attributes}>${children}</svg>`;

export const Picture = ({ href, size: [width, height] }) =>
  html`<image href=${href} width=${width} height=${height} preserveAspectRatio="none" />`;

export const Shape = ({ outline, children, ...attributes }) =>
  html`<path d=${pathData(outline)} ...${attributes}>${children}</path>`;

/** Covers all of a picture except `box`. */
export function Veil({ box: [left, top, right, bottom], size: [width, height], kind = "" }) {
  return html`<path class="veil ${kind}" d="M0 0H${width}V${height}H0zM${left} ${top}H${right}V${bottom}H${left}z" />`;
}

const area = ([width, height]) => width * height;

/** A crop that is a speck of its picture, such as the logo on a letterhead, is the mark itself and no part of one. */
export const closeUp = (box, size) => (area(extent(box)) < SPECK * area(size) ? squareAround(box, 1.4) : null);

/** The box to look at for a region, such as one side of a match's evidence. */
export function viewOf({ kind, box, size }) {
  if (kind === "crop" && closeUp(box, size)) return closeUp(box, size);
  const { below, to } = kind === "whole" ? ENLARGED.whole : ENLARGED.part;
  const small = Math.max(...extent(box)) < below * Math.max(...size);
  return small ? squareAround(box, 1 / to) : grow([0, 0, ...size], 0.04 * Math.max(...size));
}

/** The box to look at for a description: the whole mark, on the page that `box` lies on. */
export function viewOfMark({ parts, width, height }, box = parts[0].box) {
  const [, y] = centre(box);
  const whole = parts.find((part) => part.kind === "whole" && part.box[1] <= y && y <= part.box[3]) ?? parts[0];
  return viewOf({ ...whole, size: [width, height] });
}

const SUPPORTING = 0.2; // from this weight on, a match's reason names a second channel
const WORTH_A_LOOK = 0.2; // below this score, the reason says that the drawings have little in common

/** Where the drawings matched, on the side "query" or "match". Nothing, if they are unlike or other evidence made the match. */
export function matchedRegion(evidence, side = "match") {
  if (evidence?.channels?.drawing?.score < WORTH_A_LOOK) return;
  if (evidence?.channel === "drawing" || evidence?.channels?.drawing?.weight >= SUPPORTING) return evidence[side];
}

/** A picture. If `region` is only a part of it, that part is framed and the rest faded. */
export function Framed({ href, region }) {
  if (!region) return html`<img src=${href} alt="" loading="lazy" draggable=${false} />`;
  const view = viewOf(region);
  const margin = Math.max(...extent(view)) * 0.025;
  const frame = grow(region.box, margin);
  return html`
    <${Stage} view=${view} class="figure" aria-hidden="true">
      <${Picture} href=${href} size=${region.size} />
      ${region.kind !== "whole" && html`
        <${Veil} box=${frame} size=${region.size} />
        <rect class="region" ...${rectAttributes(frame)} rx=${margin} />`}
    <//>
  `;
}

/** Whether a region is shown so close up that its picture needs the large size. */
export const isEnlarged = (region) => Boolean(region) && Math.max(...extent(viewOf(region))) < Math.max(...region.size);

/** Words where a picture would be. */
export function Lettering({ words, caption }) {
  const text = valueText(words);
  const longest = Math.max(text.length / 3, ...text.split(" ").map((word) => word.length));
  return html`
    <span class="lettering" style=${{ "--letters": longest }}>
      <bdi>${text}</bdi><span class="hint">${caption}</span>
    </span>
  `;
}

/** A stored mark: its picture, or the words of one that has none. */
export function MarkFigure({ mark, region, size }) {
  if (!mark.picture) {
    const { kind = "word", words } = mark.metadata;
    return html`<${Lettering} words=${words} caption=${kind === "word" ? "Word mark" : "No picture received"} />`;
  }
  return html`<${Framed} href=${thumbnail(mark, isEnlarged(region) ? "large" : size)} region=${region} />`;
}

/** Objects with their positions, in the order to paint them: what lies inside another comes later. */
export const largestFirst = (objects) => [...objects.entries()].sort(([, a], [, b]) => b.area - a.area);

/** Outlines that are ticked and unticked by click or keyboard. `chosen` lists their positions. */
export const ObjectToggles = ({ objects, chosen, onChange }) =>
  largestFirst(objects).map(([index, object]) => {
    const label = `${object.class}${object.hole ? " hole" : ""} ${index + 1}`;
    const on = chosen.includes(index);
    const toggle = () => onChange(on ? chosen.filter((other) => other !== index) : [...chosen, index]);
    function onKeyDown(event) {
      if (event.key !== " " && event.key !== "Enter") return;
      event.preventDefault();
      toggle();
    }
    return html`
      <${Shape} outline=${object.outline} class="object" fill=${object.colour} tabindex="0" role="checkbox"
        aria-checked=${on} aria-label=${label} onClick=${toggle} onKeyDown=${onKeyDown}><title>${label}</title><//>
    `;
  });
