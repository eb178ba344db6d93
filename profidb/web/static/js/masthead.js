// The bar at the top: the screens, the number of open hits, and how much there is to search.

import { useGet } from "./answers.js";
import { remove } from "./api.js";
import { count } from "./format.js";
import { goBackTo, state } from "./store.js";
import { forgetUploads } from "./uploads.js";
import { html } from "./view.js";
import { HIT_SECONDS } from "./watch/hits.js";
import { Button } from "./widgets/controls.js";

const TITLES = ["Search", "Sketch", "Matters", "Collection", "Watch"];

function HitCount() {
  const { answer, error } = useGet("hits/count", {}, { every: 3 * HIT_SECONDS });
  if (error) return html`<span class="badge" title="The watches cannot be checked">!</span>`;
  return answer?.hits > 0 && html`<span class="badge">${answer.hits}</span>`;
}

function Size({ error }) {
  if (error) return html`<strong>${error.status === 401 ? "Signed out: reload the page" : "Not connected"}</strong>`;
  if (!state.status) return null;
  const { images, queued, failed, may_write } = state.status;
  const unsearched = [queued && `${queued} queued`, failed && `${failed} failed`].filter(Boolean).join(" and ");
  return html`${count(images, "mark")}${!may_write && " · read only"}${unsearched && html`<strong> · ${unsearched}, not searched</strong>`}`;
}

/** Leaves nothing of the searches in this browser. */
async function signOut() {
  await remove("session");
  await forgetUploads();
  sessionStorage.clear();
  location.replace(location.pathname);
}

export function Masthead({ title, error }) {
  function link(name) {
    const view = name.toLowerCase();
    function onClick(event) {
      if (event.ctrlKey || event.metaKey || event.shiftKey || name === title) return;
      event.preventDefault();
      goBackTo(view);
    }
    return html`<a href="#${view}" aria-current=${name === title ? "page" : null} onClick=${onClick}>${name} ${view === "watch" && html`<${HitCount} />`}</a>`;
  }
  return html`
    <header class="masthead">
      <a class="brand" href="#search"><img src="static/logo.svg" alt="" width="26" height="26" />profidb</a>
      <nav aria-label="Views">${TITLES.map(link)}</nav>
      <p id="collection-size"><${Size} error=${error} /></p>
      ${state.status?.signed_in && html`<${Button} kind="quiet" icon="leave" label="Sign out" onClick=${signOut}><span>Sign out</span><//>`}
    </header>
  `;
}
