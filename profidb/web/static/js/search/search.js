// Search: a start page until there is a query, then the query beside its matches.

import { usePost } from "../answers.js";
import { bounds } from "../geometry.js";
import { classesOf } from "../marks/facts.js";
import { Framed, MarkFigure } from "../marks/figure.js";
import { MatterForm } from "../matters/matter-form.js";
import { change, openDialog, state } from "../store.js";
import { html, useState } from "../view.js";
import { WatchForm } from "../watch/watch-form.js";
import { Field, FileButton, IconButton } from "../widgets/controls.js";
import { Loading, Problem } from "../widgets/notices.js";
import { TextBox } from "../widgets/text-box.js";
import { filterFields, withCode } from "./filters.js";
import { QueryPicture } from "./query-picture.js";
import { hasSource, nameOf, numbersIn, queryOf, searchFiles, sourceOf, useQueryPicture } from "./query.js";
import { Results } from "./results.js";
import { Settings } from "./settings.js";
import { Start } from "./start.js";

const has = (mode) => state.status?.modes.includes(mode);

/** `read` are the words that the picture or its record gives. */
function Typed({ read, stated }) {
  const { at } = state;
  const origin = stated ? "From the record." : "Read from the picture. Correct them if they are wrong.";
  return html`
    ${has("words") && html`
      <${Field} label="Words">
        <${TextBox} value=${at.words ?? read} placeholder=${read === "" ? "None were read" : ""} onChange=${(words) => change({ words: words === read ? null : words })} />
      <//>
      ${read && html`<p class="hint">${at.words ? html`Instead of <q dir="auto">${read}</q>. <button class="link" onClick=${() => change({ words: null })}>Restore</button>` : origin}</p>`}`}
    ${has("subject") && html`
      <${Field} label="Subject"><${TextBox} value=${at.subject} placeholder="e.g. a lion with a crown" onChange=${(subject) => change({ subject })} /><//>`}
  `;
}

function SuggestedCodes({ query }) {
  const [open, setOpen] = useState(false);
  const { answer, error } = usePost("codes", open ? query : null);
  const filterOn = (code) => change({ where: withCode(state.at.where, "vienna", code) });
  return html`
    <details class="more" onToggle=${({ target }) => setOpen(target.open)}>
      <summary>Suggested Vienna codes</summary>
      <${Problem} error=${error} />
      ${open && !answer && !error && html`<${Loading}>Looking…<//>`}
      <ul class="codes">
        ${answer?.vienna.map(({ code, heading }) => html`
          <li><button class="link" aria-label="Filter on ${code}, ${heading}" title=${heading} onClick=${() => filterOn(code)}>${code}</button> <span>${heading}</span></li>`)}
      </ul>
    </details>
  `;
}

/** The part of its picture that the query was narrowed to, if any. */
function searchedBox({ crop, select }, found) {
  const picked = numbersIn(select).flatMap((index) => found?.objects[index]?.outline ?? []);
  return picked.length ? bounds(picked) : crop && numbersIn(crop);
}

function Workspace() {
  const { at, status } = state;
  const source = hasSource(at) ? sourceOf(at) : null;
  const { answer: whole, error } = usePost("inspect", source);
  const { answer: narrowed } = usePost("inspect", source && at.crop ? { ...source, crop: at.crop } : null);
  const cropped = at.crop ? narrowed : whole;
  const href = useQueryPicture(at, whole?.mark);
  const query = queryOf(at);
  const mode = at.mode ?? "overall";
  const drawn = Boolean(whole?.width);
  const typedModes = ["overall", (at.words || whole?.words) && "words", at.subject && "subject"];
  const picture = () => {
    if (drawn) return html`<${QueryPicture} whole=${whole} cropped=${cropped} href=${href} />`;
    if (whole) return html`<div class="canvas low">${whole.mark ? html`<${MarkFigure} mark=${whole.mark} />` : html`<${Framed} href=${href} />`}</div>`;
    return !error && html`<div class="canvas"><${Loading}>Reading the picture…<//></div>`; // the results give the error
  };
  const watch = () => openDialog(WatchForm, { queries: [{ ...query, subject: null, name: nameOf(at) }], filters: filterFields(at) });

  return html`
    <div class="workspace">
      <aside>
        <section class="panel stack" aria-label="Query">
          <header class="row">
            <h1 class="clipped" dir="auto" title=${nameOf(at)}>${nameOf(at)}</h1>
            ${status?.may_write && !at.matter && (source || at.words) && html`
              <${IconButton} icon="folder" label="Start a matter for this mark" onClick=${() => openDialog(MatterForm, { query: { ...query, name: nameOf(at) }, metadata: whole?.mark?.metadata })} />`}
            ${status?.may_write && (source || at.words) && html`<${IconButton} icon="bell" label="Watch this mark" onClick=${watch} />`}
            <${FileButton} kind="square" label="Choose another image" onFiles=${searchFiles} />
          </header>
          ${source && picture()}
          <${Typed} read=${at.select ? undefined : cropped?.words} stated=${!cropped?.read} />
          ${has("subject") && drawn && !whole.supplied && html`<${SuggestedCodes} query=${{ ...source, crop: at.crop }} />`}
        </section>
        <${Settings} mode=${mode} modes=${source && (!whole || href) ? undefined : typedModes} />
      </aside>
      <${Results} query=${query} mode=${mode} classes=${classesOf(whole?.mark?.metadata)}
        ours=${{ href, name: nameOf(at), words: at.words ?? whole?.words, subject: at.subject, searched: searchedBox(at, cropped) }} />
    </div>
  `;
}

export const Search = () => (hasSource(state.at) || state.at.words || state.at.subject ? html`<${Workspace} />` : html`<${Start} />`);
