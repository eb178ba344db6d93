// A note that saves itself. What is typed is kept with the history entry until the server has it.

import { remember, state, toast } from "../store.js";
import { html, useEffect, useRef, useState } from "../view.js";
import { Button } from "./controls.js";

const PAUSE = 700;

function setDraft(id, draft) {
  const { [id]: _, ...others } = state.memory.drafts ?? {};
  remember({ drafts: draft ? { ...others, [id]: draft } : others });
}

/**
 * `save(text, was)` gives the note as it is stored: if someone else has changed it since it was `was`, that
 * holds both texts. `id` names the note.
 */
export function Note({ id, note, label, save }) {
  const stored = note ?? "";
  const draft = state.memory.drafts?.[id];
  const [error, setError] = useState(null);
  const sending = useRef(false);
  const latest = useRef();
  latest.current = draft;

  async function send() {
    const { entry } = state;
    const sent = latest.current;
    if (!sent || sent.saved || sending.current) return;
    sending.current = true;
    const kept = await save(sent.text, sent.was).then((text) => (setError(null), text ?? ""), setError);
    sending.current = false;
    if (kept == null || state.entry !== entry) return;
    const joined = kept.trim() !== sent.text.trim();
    if (joined) toast("Someone else changed this note meanwhile. It now holds both texts.");
    const { text } = state.memory.drafts?.[id] ?? sent; // the typing may have gone on
    setDraft(id, { text: joined ? withEdit(kept, sent.text.trim(), text) : text, was: kept, before: stored, saved: text === sent.text });
  }

  useEffect(() => {
    if (!draft) return;
    // A saved draft stands in for the note until the server's next answer brings it, and while it is being typed in.
    if (draft.saved) return void (stored !== draft.was ? stored !== draft.before && setDraft(id, null) : draft.text === stored && setDraft(id, null));
    const timer = setTimeout(send, PAUSE);
    return () => clearTimeout(timer);
  }, [draft, stored]);
  useEffect(() => () => send(), []); // Back leaves the screen without a blur

  const onInput = ({ target }) => setDraft(id, { text: target.value, was: draft?.was ?? stored });
  return html`
    <div class="note">
      <textarea dir="auto" rows="2" placeholder="Note" aria-label=${label} value=${draft?.text ?? stored} onInput=${onInput} onBlur=${send}></textarea>
      ${draft && error
        ? html`<p class="problem" role="alert">Not saved yet. ${error.message} <${Button} kind="quiet" onClick=${send}>Try again<//></p>`
        : html`<span class="hint saving">${draft && !draft.saved && "Saving…"}</span>`}
    </div>
  `;
}

/** `whole`, with its last `part` replaced. */
function withEdit(whole, part, edited) {
  const at = whole.lastIndexOf(part);
  return at < 0 ? whole : whole.slice(0, at) + edited + whole.slice(at + part.length);
}
