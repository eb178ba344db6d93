// A dialog that adds files to the collection and accounts for each.

import { present } from "../address.js";
import { refresh } from "../answers.js";
import { patch, post } from "../api.js";
import { count, fieldName } from "../format.js";
import { toast } from "../store.js";
import { html, useEffect } from "../view.js";
import { Checkbox, Field, Input } from "../widgets/controls.js";
import { Dialog, Form, useValues } from "../widgets/dialog.js";
import { EXAMPLES } from "./edit-form.js";

const FIELDS = ["words", "owner", "nice", "vienna"];

/** Refuses rows that share a name, since one would take the other's place. */
export function checkDistinct(names, what) {
  const clash = names.find((name, index) => names.indexOf(name) < index);
  if (clash != null) throw new Error(`Two files have the ${what} “${clash}”. Give each its own.`);
}

export function AddForm({ files, close }) {
  // A row's `stored` holds the fields that it was stored with.
  const [form, update, input] = useValues({ rows: files.map((file) => ({ file, key: file.name })) });
  const typed = () => present(Object.fromEntries(FIELDS.map((field) => [field, form[field]?.trim()])));
  const isDue = ({ stored }) => JSON.stringify(stored) !== JSON.stringify(typed());
  const edit = (row, changes) => update(void Object.assign(row, changes));

  useEffect(() => {
    if (!form.busy) return;
    const warn = (event) => event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [form.busy]);

  async function send(row) {
    const { file, key, stored } = row;
    const metadata = typed();
    edit(row, { outcome: "adding…", failed: false });
    try {
      const emptied = Object.fromEntries(Object.keys(stored ?? {}).map((field) => [field, null]));
      const { outcome } = await (stored
        ? patch("images", { key, metadata: { ...emptied, ...metadata } })
        : post("images", { image: file, key, metadata, merge: true, replace: form.replace }));
      edit(row, { outcome, stored: metadata });
    } catch (error) {
      edit(row, { outcome: error.message, failed: true });
    }
  }

  async function add() {
    checkDistinct(form.rows.map(({ key }) => key), "key");
    const finishing = form.rows.every(({ stored }) => stored);
    update({ busy: true });
    for (const row of form.rows) if (isDue(row)) await send(row);
    refresh();
    // If it was closed meanwhile, it comes back only to show what failed.
    if ((form.hidden || finishing) && !form.rows.some(isDue)) {
      if (form.hidden) toast(`${count(form.rows.length, "image")} stored`);
      close();
    }
    update({ busy: false, hidden: false });
  }

  if (form.hidden) return null;
  const failed = form.rows.filter((row) => row.failed).length;
  const stored = form.rows.filter((row) => row.stored && !row.failed).length;
  const action = failed ? "Try again" : stored < files.length ? "Add" : "Done";
  const summary = stored + failed > 0 && `${stored} stored${failed ? `, ${failed} failed` : ""}`;
  function leave() {
    if (!form.busy) return close();
    update({ hidden: true });
    toast("Adding goes on");
  }
  return html`
    <${Dialog} title="Add ${count(files.length, "image")}" close=${leave}>
      <${Form} action=${action} onSubmit=${add} beside=${html`<p role="status">${summary}</p>`}>
        <p class="hint">Each image is stored under its key. The fields below apply to all of them; a stored mark keeps its other fields.</p>
        <ul class="uploads">
          ${form.rows.map((row) => html`
            <li>
              <${Input} value=${row.key} required disabled=${form.busy || Boolean(row.stored)} aria-label="Key for ${row.file.name}" onInput=${(key) => edit(row, { key })} />
              <span class=${row.failed ? "problem" : row.stored ? "success" : "hint"}>${row.outcome}</span>
            </li>`)}
        </ul>
        <div class="pair">
          ${FIELDS.map((field) => html`<${Field} label=${fieldName(field)}><${Input} placeholder=${EXAMPLES[field]} ...${input(field)} /><//>`)}
        </div>
        <${Checkbox} checked=${form.replace} onChange=${(replace) => update({ replace })}>Replace images that have the same key<//>
      <//>
    <//>
  `;
}
