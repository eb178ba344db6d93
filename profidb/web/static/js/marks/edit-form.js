// A dialog that edits a mark's record, or makes a word mark.

import { refresh } from "../answers.js";
import { patch, post } from "../api.js";
import { fieldName, recordEntries, valueText } from "../format.js";
import { toast } from "../store.js";
import { html, useState } from "../view.js";
import { Button, Field, Input } from "../widgets/controls.js";
import { Dialog, Form } from "../widgets/dialog.js";

const USUAL = ["words", "owner", "status", "nice", "filed", "vienna"];
const CODES = new Set(["nice", "vienna", "us_design"]); // the server reads these from text
export const EXAMPLES = { nice: "e.g. 9, 42", vienna: "e.g. 26.01.03", filed: "e.g. 2024-03-01", status: "pending, registered or dead" };

const isText = (field, value) => value == null || typeof value === "string" || CODES.has(field);

function rowsOf(metadata) {
  const unset = Object.fromEntries(USUAL.map((field) => [field, null]));
  return recordEntries({ ...unset, ...metadata }).map(([field, value]) => {
    const json = !isText(field, value);
    const text = json ? JSON.stringify(value) : valueText(value);
    return { field, json, text, was: text };
  });
}

/** Only the fields that were changed, so that the others stay as they are, whoever edited them meanwhile. */
function changesIn(rows) {
  const valueOf = ({ field, json, text }) => {
    if (!field.trim()) throw new Error(`Name the field that holds “${text}”.`);
    try {
      return !text.trim() ? null : json ? JSON.parse(text) : text.trim();
    } catch {
      throw new Error(`${fieldName(field)} is kept as JSON, such as ["one", "two"] or 12.`);
    }
  };
  return Object.fromEntries(rows.filter(({ text, was }) => text !== was).map((row) => [row.field.trim(), valueOf(row)]));
}

export function EditForm({ mark, close }) {
  const [key, setKey] = useState("");
  const [rows, setRows] = useState(() => rowsOf(mark?.metadata));
  const edit = (row, changes) => setRows(rows.map((other) => (other === row ? { ...row, ...changes } : other)));

  async function save() {
    const { words, ...others } = changesIn(rows);
    if (mark) await patch("images", { key: mark.key, metadata: changesIn(rows) });
    else await post("images", { key: key || words, words, metadata: others, merge: true, read_dates: true });
    close();
    toast(`Saved ${mark?.key ?? (key || words)}`);
    refresh();
  }

  function input(row) {
    const text = html`<${Input} value=${row.text} placeholder=${EXAMPLES[row.field]} required=${!mark && row.field === "words"}
      aria-label=${row.added ? "Value" : null} onInput=${(text) => edit(row, { text })} />`;
    if (!row.added) return html`<${Field} label=${fieldName(row.field)}>${text}<//>`;
    return html`<${Input} value=${row.field} placeholder="Field" aria-label="Field" list="fields" onInput=${(field) => edit(row, { field })} />${text}`;
  }

  const another = () => setRows([...rows, { field: "", text: "", was: "", added: true }]);
  return html`
    <${Dialog} title=${mark ? html`Edit <bdi>${mark.key}</bdi>` : "Add a word mark"} close=${close}>
      <${Form} action=${mark ? "Save" : "Add"} onSubmit=${save} beside=${html`<${Button} kind="quiet" icon="plus" onClick=${another}>Another field<//>`}>
        <div class="pair">${rows.filter((row) => !row.added).map(input)}</div>
        <div class="pair">${rows.filter((row) => row.added).map(input)}</div>
        ${mark
          ? html`<p class="hint">An emptied field is removed.</p>`
          : html`<${Field} label="Key"><${Input} value=${key} placeholder="Default: the words" onInput=${setKey} /><//>`}
      <//>
    <//>
  `;
}
