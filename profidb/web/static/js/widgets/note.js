// A note that saves itself. What is typed is kept with the history entry until the server has it, and it
// never overwrites what someone else wrote meanwhile.

import { remember, state } from "../store.js";
import { html, useEffect, useRef, useState } from "../view.js";
import { Button } from "./controls.js";

const PAUSE = 700;

function setDraft(id, draft) {
  const { [id]: _, ...others } = state.memory.drafts ?? {};
  remember({ drafts: draft ? { ...others, [id]: draft } : others });
}

/** `save(text, was)` fails with status 409 if the stored note is no longer `was`. `id` names the note. */
export function Note({ id, note, label, save }) {
  const stored = note ?? "";
  const draft = state.memory.drafts?.[id];
  const [error, setError] = useState(null);
  const sending = useRef(false);

  async function send() {
    const { entry, memory } = state;
    const sent = memory.drafts?.[id];
    if (!sent || sent.saved || sending.current) return;
    sending.current = true;
    const failure = await save(sent.text, sent.was).then(() => null, (failure) => failure);
    sending.current = false;
    setError(failure);
    if (failure || state.entry !== entry) return;
    const { text } = state.memory.drafts?.[id] ?? sent;
    setDraft(id, { text, was: sent.text, before: stored, saved: text === sent.text });
    send();
  }

  useEffect(() => {
    if (!draft) return;
    // A saved draft stands in for the note until the server's next answer brings it.
    if (draft.saved ? stored !== draft.before || stored === draft.text : !sending.current && stored === draft.text)
      return setDraft(id, null);
    const timer = setTimeout(send, PAUSE);
    return () => clearTimeout(timer);
  }, [draft, stored]);

  const onInput = ({ target }) => setDraft(id, { text: target.value, was: draft?.was ?? stored });
  const settle = (text) => (setError(null), setDraft(id, text == null ? null : { text, was: stored }));
  const clash = draft && error?.status === 409;
  return html`
    <div class="note">
      <textarea dir="auto" rows="2" placeholder="Note" aria-label=${label} value=${draft?.text ?? stored} onInput=${onInput} onBlur=${send}></textarea>
      ${clash
        ? html`
          <div class="stack" role="alert">
            <p class="problem">Meanwhile someone else wrote: <q>${stored}</q></p>
            <div class="row wrap">
              <${Button} onClick=${() => settle(`${stored}\n${draft.text}`)}>Keep both<//>
              <${Button} onClick=${() => settle(draft.text)}>Keep mine<//>
              <${Button} onClick=${() => settle(null)}>Keep theirs<//>
            </div>
          </div>`
        : draft && error
          ? html`<p class="problem" role="alert">Not saved yet. ${error.message} <${Button} kind="quiet" onClick=${send}>Try again<//></p>`
          : html`<span class="hint saving">${draft && !draft.saved && "Saving…"}</span>`}
    </div>
  `;
}
