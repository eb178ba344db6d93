// The dialogs that begin watches: for queries, and for all the stored marks that pass a filter.

import { refresh, useGet } from "../answers.js";
import { post } from "../api.js";
import { count } from "../format.js";
import { checkDistinct } from "../marks/add-form.js";
import { filterFields, Filters } from "../search/filters.js";
import { toast } from "../store.js";
import { html } from "../view.js";
import { Field, Input } from "../widgets/controls.js";
import { Dialog, Form, useValues } from "../widgets/dialog.js";
import { TextBox } from "../widgets/text-box.js";

function Options({ input }) {
  const { answer } = useGet("watches");
  return html`
    <div class="pair">
      <${Field} label="Minimum score, 0 to 1">
        <${Input} type="number" min="0" max="1" step="any" placeholder=${answer && `Default: ${answer.default_minimum}`} ...${input("minimum")} />
      <//>
      <${Field} label="Leave out the filings of"><${TextBox} field="owner" placeholder="The mark’s owner" ...${input("owner", "onChange")} /><//>
    </div>
  `;
}

const optionsOf = ({ minimum, owner }) => ({ minimum, owners: owner && [owner] });

/** A query that is empty is typed here, as words. `filters` are those of the search that it came from. */
export function WatchForm({ queries, filters, close }) {
  const rows = queries.map(({ name, ...query }) => ({ query, name: name ?? query.key ?? "" }));
  const [form, update, input] = useValues({ rows, lacking: true, ...(filters?.where?.length && filters), filter: filters?.filter });
  const typed = !Object.keys(queries[0]).length;

  async function begin() {
    checkDistinct(form.rows.map(({ name }) => name), "name");
    for (const row of form.rows.filter(({ done }) => !done)) {
      const fields = { ...(typed ? { words: row.name } : row.query), name: row.name, ...optionsOf(form), ...filterFields(form), unclassified: String(Boolean(form.lacking)) };
      await post("watches", fields).then(() => (row.done = true), (error) => (row.error = error));
      update();
    }
    refresh();
    const failed = form.rows.filter(({ done }) => !done);
    if (failed.length) throw form.rows.length > 1 ? new Error(`${failed.length} of ${form.rows.length} could not be watched.`) : failed[0].error;
    close();
    toast(`Watching ${form.rows.length > 1 ? count(form.rows.length, "mark") : form.rows[0].name}`);
  }

  const name = (row) => html`<${Input} value=${row.name} required disabled=${row.done} aria-label=${rows.length > 1 ? `Name for ${rows[form.rows.indexOf(row)].name}` : null}
    onInput=${(name) => update(void Object.assign(row, { name }))} />`;
  return html`
    <${Dialog} title=${rows.length > 1 ? `Watch ${rows.length} marks` : typed ? "Watch words" : "Watch this mark"} close=${close}>
      <${Form} action="Start watching" onSubmit=${begin}>
        <p class="hint">Look-alikes that are added from now on are listed under Watch.</p>
        ${rows.length > 1
          ? html`
            <ul class="uploads">
              ${form.rows.map((row) => html`<li>${name(row)}<span class=${row.done ? "success" : "problem"}>${row.done ? "watched" : row.error?.message}</span></li>`)}
            </ul>`
          : html`<${Field} label=${typed ? "Words" : "Name"}>${name(form.rows[0])}<//>`}
        <${Options} input=${input} />
        <h3>Only filings with</h3>
        <${Filters} at=${form} onChange=${update} />
      <//>
    <//>
  `;
}

export function StoredForm({ close }) {
  const [form, update, input] = useValues({});
  const chosen = () => Boolean(filterFields(form).where?.length);
  const { answer, error } = useGet("images/count", chosen() ? filterFields(form) : null);
  async function begin() {
    if (!chosen()) throw new Error("Say which marks to watch, for example by their owner.");
    const { added, unchanged, failed } = await post("watches/stored", { ...filterFields(form), ...optionsOf(form) });
    refresh();
    if (failed.length) throw new Error(`${added + unchanged} are watched, but not these: ${failed.map(({ path, reason }) => `${path} (${reason})`).join("; ")}`);
    if (!added && !unchanged) throw new Error("No stored mark passes this filter.");
    close();
    toast(`Watching ${count(added + unchanged, "mark")}`);
  }
  return html`
    <${Dialog} title="Watch stored marks" close=${close}>
      <${Form} action="Start watching" onSubmit=${begin} beside=${html`<p role="status">${error?.message ?? (answer && count(answer.images, "mark"))}</p>`}>
        <p class="hint">Each stored mark that passes this filter gets a watch, named by its key.</p>
        <${Filters} at=${form} onChange=${update} />
        <${Options} input=${input} />
      <//>
    <//>
  `;
}
