// What Search shows until there is a query.

import { useGet } from "../answers.js";
import { Grid } from "../marks/grid.js";
import { MarkCard } from "../marks/listing.js";
import { usePlace } from "../place.js";
import { go, state } from "../store.js";
import { html } from "../view.js";
import { Button, Field, FileButton, Input } from "../widgets/controls.js";
import { useValues } from "../widgets/dialog.js";
import { Icon } from "../widgets/icons.js";
import { Failure, Notice } from "../widgets/notices.js";
import { searchFiles, searchFor } from "./query.js";

const EXAMPLES = 10;

function TypedQuery() {
  const [values, , input] = useValues({});
  const has = (mode) => state.status?.modes.includes(mode);
  function onSubmit(event) {
    event.preventDefault();
    if (values.words?.trim() || values.subject?.trim()) searchFor({ words: values.words?.trim(), subject: values.subject?.trim() });
  }
  return (has("words") || has("subject")) && html`
    <form class="panel stack typed" onSubmit=${onSubmit}>
      <h2>Or describe it</h2>
      ${has("words") && html`<${Field} label="Words, by spelling and sound"><${Input} placeholder="e.g. Koka Kola" ...${input("words")} /><//>`}
      ${has("subject") && html`<${Field} label="Subject, however it is drawn"><${Input} placeholder="e.g. a lion with a crown" ...${input("subject")} /><//>`}
      <button class="button"><${Icon} name="search" />Search</button>
    </form>
  `;
}

function Examples() {
  const { answer, error } = useGet("images", { limit: EXAMPLES });
  usePlace(answer);
  if (error) return html`<${Failure} title="The collection cannot be read" error=${error} />`;
  if (!answer) return null;
  if (!answer.images.length)
    return html`
      <${Notice} title="The collection is empty" text="Add marks before searching." icon="image">
        ${state.status?.may_write && html`<${Button} icon="plus" onClick=${() => go({ view: "collection" })}>Add images<//>`}
      <//>`;
  return html`
    <h2>Or start from a stored mark</h2>
    <${Grid} label="Stored marks">
      ${answer.images.map((mark) => html`<${MarkCard} key=${mark.key} mark=${mark} label="Search with" onChoose=${({ key }) => searchFor({ key })} />`)}
    <//>
  `;
}

export const Start = () => html`
  <div class="start">
    <div class="ways">
      <section class="drop-zone">
        <span class="notice-symbol"><${Icon} name="image" /></span>
        <h1>Find marks that look like yours</h1>
        <p>Drop an image anywhere on this page, or paste one.</p>
        <div class="row">
          <${FileButton} kind="primary" onFiles=${searchFiles}>Choose an image<//>
          <${Button} icon="pencil" onClick=${() => go({ view: "sketch", matter: state.at.matter })}>Sketch a layout<//>
        </div>
        <p class="hint">PNG, JPEG, SVG, PDF, TIFF, GIF, WebP and more. Outside a matter, the server does not keep a query.</p>
      </section>
      <${TypedQuery} />
    </div>
    <section class="stack" tabindex="-1"><${Examples} /></section>
  </div>
`;
