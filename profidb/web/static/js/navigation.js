// Moving between views. The fragment names the view, and a stored query too, so that links and Back work.

import { Query } from "./query.js";

// Files cannot go into the history, so its entries refer to these. A reload forgets them.
const visits = new Map();

function visitTo(subject) {
  const visit = `${performance.timeOrigin}:${visits.size}`;
  visits.set(visit, subject);
  return visit;
}

export function current() {
  const [view, parameters] = location.hash.slice(1).split("?");
  const key = new URLSearchParams(parameters).get("key");
  if (key != null && !visits.has(history.state)) history.replaceState(visitTo(new Query({ key })), "");
  return { view, subject: visits.get(history.state) ?? null };
}

/** Opens a view on a subject: for Search, the query. */
export function go(view, subject) {
  const parameters = subject?.key == null ? "" : `?${new URLSearchParams({ key: subject.key })}`;
  history.pushState(visitTo(subject), "", `#${view}${parameters}`);
  dispatchEvent(new PopStateEvent("popstate"));
}

export const searchFor = (source) => go("search", new Query(source));
