// Collection: browse what is stored, and add to it.

import { usePlace } from "../place.js";
import { Filters, filterFields } from "../search/filters.js";
import { change, openDialog, openOver, remember, state } from "../store.js";
import { html } from "../view.js";
import { Button, FileButton, FoldingPanel } from "../widgets/controls.js";
import { AddForm } from "./add-form.js";
import { EditForm } from "./edit-form.js";
import { KeyInput, Listing, useListing } from "./listing.js";

export const addFiles = (files) => openDialog(AddForm, { files });

export function Collection() {
  const { at, memory, status } = state;
  const listing = useListing({ prefix: at.prefix, ...filterFields(at) }, memory.length);
  usePlace(listing.answer);
  const narrow = (fields) => (remember({ length: undefined }), change(fields));
  return html`
    <div class="workspace">
      <aside>
        <section class="panel stack">
          <h1>Collection</h1>
          <${KeyInput} value=${at.prefix} onInput=${(prefix) => narrow({ prefix })} />
          ${status?.may_write && html`
            <div class="row wrap">
              <${FileButton} kind="primary" multiple onFiles=${addFiles}>Add images<//>
              <${Button} icon="plus" onClick=${() => openDialog(EditForm)}>Add a word mark<//>
            </div>
            <p class="hint">Or drop files on this page. Folders go through profidb add, and an office’s files through profidb import.</p>`}
        </section>
        <${FoldingPanel} title="Filters"><${Filters} at=${at} onChange=${narrow} /><//>
      </aside>
      <div tabindex="-1">
        <${Listing} listing=${listing} label="Open" onChoose=${({ key }) => openOver({ record: key })} onMore=${(length) => remember({ length })} />
      </div>
    </div>
  `;
}
