// Stored marks in the order of their keys, loaded page by page as they are scrolled to.

import { useAnswer } from "../answers.js";
import { get } from "../api.js";
import { count } from "../format.js";
import { html, useRef } from "../view.js";
import { Input } from "../widgets/controls.js";
import { Failure, ListEnd, Loading, Notice } from "../widgets/notices.js";
import { Facts } from "./facts.js";
import { MarkFigure } from "./figure.js";
import { Grid, Skeletons } from "./grid.js";

export const PAGE = 60;

export const KeyInput = (props) =>
  html`<${Input} type="search" placeholder="Key starts with…" aria-label="Key starts with" ...${props} />`;

export const MarkCard = ({ mark, label, onChoose }) => html`
  <li class="card">
    <button class="card-picture" aria-label="${label} ${mark.key}" onClick=${() => onChoose(mark)}><${MarkFigure} mark=${mark} /></button>
    <div class="card-text"><${Facts} mark=${mark} /></div>
  </li>
`;

/** The first `length` marks that meet the `criteria`. A longer list only fetches what it lacks. */
export function useListing(criteria, length = PAGE) {
  const fetched = useRef({});
  async function load(path, _, signal) {
    const wanted = JSON.stringify(criteria);
    const grows = fetched.current.wanted === wanted && fetched.current.length < length;
    let images = grows ? fetched.current.images : [];
    let page;
    do {
      page = await get(path, { ...criteria, ignore_case: true, after: images.at(-1)?.key, limit: PAGE }, signal);
      images = [...images, ...page.images];
    } while (page.images.length === PAGE && images.length < length);
    fetched.current = { wanted, length, images };
    const narrowed = Boolean(criteria.prefix || criteria.where?.length);
    return { images, more: page.images.length === PAGE, narrowed, notices: page.notices ?? [] };
  }
  return useAnswer(load, "images", { ...criteria, length });
}

/** `listing` is what `useListing` gives. */
export function Listing({ listing: { answer, latest, error, busy }, label, onChoose, onMore }) {
  if (error) return html`<${Failure} title="The marks cannot be listed" error=${error} />`;
  if (!latest) return html`<${Skeletons} length=${12} />`;
  const { images, more, narrowed, notices } = latest;
  if (!images.length)
    return narrowed
      ? html`<${Notice} title="Nothing found" text=${notices.join(" ") || "No stored mark has such a key and record."} />`
      : html`<${Notice} title="The collection is empty" text="Add marks here, or whole folders with profidb add." icon="image" />`;
  return html`
    <${Grid} label="Stored marks">
      ${images.map((mark) => html`<${MarkCard} key=${mark.key} mark=${mark} label=${label} onChoose=${onChoose} />`)}
    <//>
    <${ListEnd} length=${images.length} onNear=${answer && more && (() => onMore(images.length + PAGE))}>
      ${more ? busy && html`<${Loading}>Loading…<//>` : count(images.length, "mark")}
    <//>
  `;
}
