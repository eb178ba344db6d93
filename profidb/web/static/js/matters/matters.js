// The list of matters.

import { useGet } from "../answers.js";
import { url } from "../api.js";
import { count, moment } from "../format.js";
import { Classes } from "../marks/facts.js";
import { Framed, isEnlarged, Lettering } from "../marks/figure.js";
import { Grid } from "../marks/grid.js";
import { usePlace } from "../place.js";
import { change, go, openDialog, state } from "../store.js";
import { keep } from "../uploads.js";
import { html } from "../view.js";
import { Button, Input } from "../widgets/controls.js";
import { Failure, growing, Loading, Notice } from "../widgets/notices.js";
import { MatterForm } from "./matter-form.js";

export const matterFor = async ([file]) => openDialog(MatterForm, { query: await keep(file) });

export const pictureOf = ({ id, has_picture, digest }, size) => has_picture && url("matters/picture", { saved: id, size, v: digest });

export const MatterFigure = ({ matter, size = "small" }) =>
  matter.has_picture ? html`<${Framed} href=${pictureOf(matter, isEnlarged(matter.region) ? "large" : size)} region=${matter.region} />` : html`<${Lettering} words=${matter.words} caption="Word mark" />`;

const card = (matter) => html`
  <li class="card" key=${matter.id}>
    <button class="card-picture" aria-label="Open ${matter.name}" onClick=${() => go({ view: "matter", matter: matter.id })}><${MatterFigure} matter=${matter} /></button>
    <div class="card-text">
      <h3 dir="auto">${matter.name}</h3>
      <p class="owner" dir="auto">${matter.client}</p>
      <${Classes} classes=${matter.nice} />
      <p class="hint">${count(matter.searches, "search", "searches")} · ${matter.shortlisted} shortlisted</p>
      <p class="hint">${moment(matter.created_at)}</p>
    </div>
  </li>
`;

export function Matters() {
  const { answer, error } = useGet("matters");
  const wanted = (state.at.find ?? "").toLowerCase();
  const [shown, end] = growing(answer?.matters.filter(({ name, client, words }) => [name, client, words].join(" ").toLowerCase().includes(wanted)) ?? []);
  usePlace(answer);
  function content() {
    if (error) return html`<${Failure} title="The matters cannot be listed" error=${error} />`;
    if (!answer) return html`<${Loading}>Loading…<//>`;
    if (!shown.length) return html`<${Notice} icon="folder" title=${wanted ? "No such matter" : "No matters yet"} />`;
    return html`<${Grid} label="Matters">${shown.map(card)}<//>${end}`;
  }
  return html`
    <div class="page" tabindex="-1">
      <header class="row wrap spread">
        <div><h1>Matters</h1><p class="hint">A matter keeps the searches for one client’s mark, the shortlist and your advice.</p></div>
        <div class="row">
          <${Input} type="search" placeholder="Find a matter" aria-label="Find a matter" value=${state.at.find} onInput=${(find) => change({ find })} />
          ${state.status?.may_write && html`<${Button} kind="primary" icon="plus" onClick=${() => openDialog(MatterForm)}>New matter<//>`}
        </div>
      </header>
      ${content()}
    </div>
  `;
}
