// The search that an address stands for.

import { present } from "../address.js";
import { useAnswer } from "../answers.js";
import { submit, thumbnail, url } from "../api.js";
import { go, state, toast } from "../store.js";
import { keep } from "../uploads.js";

const pick = (at, names) => present(Object.fromEntries(names.map((name) => [name, at[name]])));

/** The query's picture: a stored mark, a file that the browser keeps, or one that a matter keeps. */
export const sourceOf = (at) => pick(at, ["key", "upload", "saved"]);

export const hasSource = (at) => Object.keys(sourceOf(at)).length > 0;

export const queryOf = (at) => ({ ...sourceOf(at), ...pick(at, ["crop", "select", "words", "subject"]) });

export const settingsOf = (at) => pick(at, ["mode", "threshold", "exact", "where", "lacking", "filter"]);

export const refinementOf = (at) => pick(at, ["like", "unlike"]);

export const nameOf = (at) => at.name ?? at.key ?? at.words ?? at.subject;

export const numbersIn = (text) => (text ? text.split(",").map(Number) : []);

/** Opens a search for another query. The matter and the filters stay, and the mode if it suits the query. */
export function searchFor(query) {
  const { at } = state;
  const searching = at.view === "search";
  const { mode, threshold, ...others } = searching || at.view === "sketch" ? settingsOf(at) : {};
  const alike = searching && hasSource(query) && hasSource(at);
  go({ view: "search", ...query, ...others, ...(alike && { mode, threshold }), ...pick(at, ["matter", "hide"]) });
}

export async function searchFiles([file, ...others]) {
  if (others.length) toast(`A search takes one picture: this one is for ${file.name}.`);
  searchFor(await keep(file));
}

const previews = new Map();

/** The server draws an upload, since browsers cannot read TIFF or PDF. */
async function preview(path, { upload }) {
  if (!previews.has(upload)) {
    const response = await submit("POST", path, { upload });
    previews.set(upload, URL.createObjectURL(await response.blob()));
  }
  return previews.get(upload);
}

/** The address of a query's picture, if it has one. `mark` is the stored mark that its key names. */
export function useQueryPicture({ upload, saved }, mark) {
  const { answer } = useAnswer(preview, "preview", upload ? { upload } : null);
  if (saved) return url("matters/picture", { saved, size: "large" });
  return mark?.picture ? thumbnail(mark, "large") : answer;
}
