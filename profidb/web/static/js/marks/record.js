// The dialog with a mark's full record.

import { refresh, useGet } from "../answers.js";
import { remove } from "../api.js";
import { moment } from "../format.js";
import { searchFor } from "../search/query.js";
import { closeOver, openDialog, state, toast } from "../store.js";
import { html } from "../view.js";
import { WatchForm } from "../watch/watch-form.js";
import { Button } from "../widgets/controls.js";
import { Confirm, Dialog } from "../widgets/dialog.js";
import { Failure, Loading } from "../widgets/notices.js";
import { EditForm } from "./edit-form.js";
import { Record } from "./facts.js";
import { MarkFigure } from "./figure.js";

const close = () => closeOver("record");

function confirmRemoval({ key }) {
  async function onConfirm() {
    await remove("images", { key });
    close();
    toast(`Removed ${key}`);
    refresh();
  }
  const text = html`<bdi>${key}</bdi> and its record are deleted, and no search will find it. This cannot be undone.`;
  openDialog(Confirm, { title: "Remove this mark?", text, action: "Remove", onConfirm });
}

function Content({ mark }) {
  const { key } = mark;
  const mayWrite = state.status?.may_write;
  return html`
    <div class="record">
      <div class="stack">
        <div class="canvas"><${MarkFigure} mark=${mark} size="large" /></div>
        <${Button} kind="primary" icon="search" onClick=${() => searchFor({ key })}>Find look-alikes<//>
        <div class="row wrap">
          ${mayWrite && html`<${Button} icon="bell" onClick=${() => openDialog(WatchForm, { queries: [{ key }] })}>Watch<//>`}
          ${mayWrite && html`
            <${Button} icon="pencil" onClick=${() => openDialog(EditForm, { mark })}>Edit<//>
            <${Button} icon="trash" onClick=${() => confirmRemoval(mark)}>Remove<//>`}
        </div>
      </div>
      <div class="stack">
        <${Record} metadata=${mark.metadata} />
        <p class="hint">Added to the collection on ${moment(mark.added_at)}</p>
      </div>
    </div>
  `;
}

export function RecordDialog({ name }) {
  const { answer, error } = useGet("image", { key: name });
  return html`
    <${Dialog} title=${html`<bdi>${name}</bdi>`} kind="large record-dialog" close=${close}>
      ${error
        ? html`<${Failure} title="The record cannot be shown" error=${error} />`
        : answer ? html`<${Content} mark=${answer} />` : html`<${Loading}>Loading…<//>`}
    <//>
  `;
}
