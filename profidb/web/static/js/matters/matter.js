// One matter: the client's mark, the searches that were made for it, the shortlist and the report.

import { refresh } from "../answers.js";
import { download, post, remove } from "../api.js";
import { count, day, moment, sentence } from "../format.js";
import { Classes } from "../marks/facts.js";
import { usePlace } from "../place.js";
import { ReportButtons } from "../search/report.js";
import { go, openDialog, remember, state } from "../store.js";
import { html, useEffect, useState } from "../view.js";
import { WatchForm } from "../watch/watch-form.js";
import { Button, IconButton } from "../widgets/controls.js";
import { Confirm } from "../widgets/dialog.js";
import { Cautions, Failure, Loading } from "../widgets/notices.js";
import { useMatter } from "./judging.js";
import { MatterForm } from "./matter-form.js";
import { MatterFigure } from "./matters.js";
import { Shortlist } from "./shortlist.js";

function confirmRemoval({ id, name }) {
  const text = html`<bdi>${name}</bdi> is deleted, with its searches, shortlist and notes. This cannot be undone.`;
  const onConfirm = () => remove(`matters/${id}`).then(() => go({ view: "matters" }));
  openDialog(Confirm, { title: "Delete this matter?", text, action: "Delete", onConfirm });
}

function reopen(matter, { query: { objects, ...query }, settings, name }) {
  if (objects) go({ view: "sketch", matter: matter.id, ...query, ...settings }, { sketch: objects });
  else go({ view: "search", matter: matter.id, name, ...query, ...settings });
}

function coverageText({ eligible, marks, latest_filed }) {
  const among = eligible === marks ? count(marks, "mark") : `${eligible.toLocaleString("en")} of ${count(marks, "mark")}`;
  return `Among ${among}${latest_filed ? `, filed up to ${day(latest_filed)}` : ""}`;
}

function Searches({ matter, searches }) {
  const [{ busy, notices }, setProgress] = useState({});
  async function runUsual() {
    setProgress({ busy: true });
    setProgress(await post(`matters/${matter.id}/searches`).catch((error) => ({ notices: [`The searches failed: ${error.message}`] })));
    refresh("matters");
  }
  useEffect(() => {
    if (state.memory.starting) remember({ starting: false }), runUsual();
  }, []);

  const row = (search) => html`
    <li key=${search.id}>
      <button class="link" dir="auto" onClick=${() => reopen(matter, search)}>${search.label}</button>
      ${search.how && html`<p class="hint">${sentence(search.how)}</p>`}
      <p class="hint">${moment(search.searched_at)} · ${coverageText(search.coverage)}</p>
      <${Cautions} texts=${search.notices} />
    </li>
  `;
  return html`
    <section class="panel stack" aria-label="Searches" tabindex="-1">
      <h2>${count(searches.length, "search", "searches")}</h2>
      <div class="row wrap">
        ${state.status?.may_write && html`<${Button} kind=${searches.length ? "" : "primary"} disabled=${busy} onClick=${runUsual}>Run the usual searches<//>`}
        <${Button} icon="search" onClick=${() => go({ view: "search", matter: matter.id })}>Another<//>
      </div>
      ${busy && html`<${Loading}>Searching…<//>`}
      <${Cautions} texts=${notices} />
      <ol class="searches">${searches.map(row)}</ol>
    </section>
  `;
}

function Content({ answer }) {
  const { matter, searches } = answer;
  const watch = () => openDialog(WatchForm, { queries: [{ ...matter.query, name: matter.name }], filters: matter.nice.length && { where: [["nice", "=", matter.nice.join(", ")]], lacking: true } });
  return html`
    <div class="workspace">
      <aside>
        <section class="panel stack" aria-label="Matter">
          <header class="row">
            <h1 class="clipped" dir="auto" title=${matter.name}>${matter.name}</h1>
            ${state.status?.may_write && html`
              <${IconButton} icon="pencil" label="Edit the matter" onClick=${() => openDialog(MatterForm, { matter })} />
              <${IconButton} icon="bell" label="Watch this mark" onClick=${watch} />
              <${IconButton} icon="trash" label="Delete the matter" onClick=${() => confirmRemoval(matter)} />`}
          </header>
          <div class="canvas low"><${MatterFigure} matter=${matter} size="large" /></div>
          ${matter.has_picture && matter.words && html`<h3 dir="auto">${matter.words}</h3>`}
          <div class="row wrap spread"><p class="written" dir="auto">${matter.client}</p><${Classes} classes=${matter.nice} most=${Infinity} /></div>
          ${matter.note && html`<p class="written" dir="auto">${matter.note}</p>`}
          <${Button} icon="search" onClick=${() => reopen(matter, { query: matter.query, name: matter.name })}>Search with this mark<//>
        </section>
        <${Searches} matter=${matter} searches=${searches} />
      </aside>
      <div class="stack">
        <div class="row end"><${ReportButtons} primary label="Report" onReport=${(format) => download(`matters/${matter.id}/report`, { format }, matter.name)} /></div>
        <${Shortlist} answer=${answer} />
      </div>
    </div>
  `;
}

export function Matter() {
  const { answer, error } = useMatter(state.at.matter ?? "0");
  usePlace(answer);
  // While the server is away the notes stay on the screen, and say that they are not saved.
  if (error && (!answer || error.status === 404)) return html`<${Failure} title="The matter cannot be shown" error=${error} />`;
  return answer ? html`<${Content} key=${answer.matter.id} answer=${answer} />` : html`<${Loading}>Loading…<//>`;
}
