// The dialog that begins a matter, or edits one.

import { refresh } from "../answers.js";
import { patch, post } from "../api.js";
import { valueText } from "../format.js";
import { go, state } from "../store.js";
import { keep } from "../uploads.js";
import { html } from "../view.js";
import { Checkbox, Field, FileButton, Input } from "../widgets/controls.js";
import { Dialog, Form, useValues } from "../widgets/dialog.js";

/** `query` is the client's mark, if it is known, and `metadata` its record. With `matter`, that is edited. */
export function MatterForm({ query = {}, metadata = {}, matter, close }) {
  const { name, upload, key, saved, crop } = query;
  const first = matter
    ? { name: matter.name, client: matter.client ?? "", words: matter.words ?? "", nice: valueText(matter.nice) }
    : { name: valueText(metadata.words) || name, client: valueText(metadata.owner), words: query.words, nice: valueText(metadata.nice) };
  const [form, update, input] = useValues({ ...first, mark: { upload, key, saved, crop }, file: (upload || key || saved) && name, usual: true });

  async function choose([file]) {
    update({ name: form.name || file.name }); // at once: later it could land in a box that is being typed in
    const { upload, name } = await keep(file);
    update({ mark: { upload }, file: name });
  }

  async function save() {
    const fields = Object.entries(first).map(([field]) => [field, form[field] ?? ""]);
    if (matter) {
      // Only what was changed, so that a colleague's edit of another field stays.
      await patch(`matters/${matter.id}`, { changes: Object.fromEntries(fields.filter(([field, text]) => text !== first[field])) });
    } else {
      if (!form.file && !form.words?.trim()) throw new Error("Give the client’s mark: a picture, words, or both.");
      const { id } = await post("matters", { ...Object.fromEntries(fields), ...form.mark });
      go({ view: "matter", matter: id }, { starting: form.usual });
    }
    close();
    refresh("matters");
  }

  return html`
    <${Dialog} title=${matter ? "Edit the matter" : "New matter"} close=${close}>
      <${Form} action=${matter ? "Save" : "Start the matter"} onSubmit=${save}>
        <${Field} label="Name"><${Input} required autofocus ...${input("name")} /><//>
        <div class="pair">
          <${Field} label="Client"><${Input} ...${input("client")} /><//>
          <${Field} label="Nice classes"><${Input} placeholder="e.g. 9, 42" ...${input("nice")} /><//>
        </div>
        ${!matter && html`
          <div class="row"><${FileButton} onFiles=${choose}>Picture of the mark<//><span class="clipped hint" dir="auto">${form.file || "None, for a word mark"}</span></div>`}
        ${state.status?.modes.includes("words") && html`
          <${Field} label="Words of the mark"><${Input} placeholder=${form.file && "Default: those in the picture"} ...${input("words")} /><//>`}
        ${!matter && html`<${Checkbox} checked=${form.usual} onChange=${(usual) => update({ usual })}>Run the usual searches: whole mark, device alone, words and subject<//>`}
      <//>
    <//>
  `;
}
