// What the server has answered, as hooks. An earlier answer to the same request is shown at once, and asked again.

import { get, post } from "./api.js";
import { useEffect, useLayoutEffect, useRef, useState } from "./view.js";

const KEPT = 80;
const kept = new Map(); // by request, the least recently answered first
const listeners = new Set();

/** Asks again for what is on show from these paths of the API, or from all. */
export const refresh = (...paths) => listeners.forEach((listener) => listener(paths));

function keepAnswer(request, answer) {
  kept.delete(request);
  kept.set(request, { answer, time: new Date() });
  if (kept.size > KEPT) kept.delete(kept.keys().next().value);
}

/**
 * Gives {answer, time, error, busy}, and `latest`: the answer, or while that is awaited the one to the
 * request before. With `fields` null it asks nothing. `every` repeats the request, in seconds.
 */
export function useAnswer(send, path, fields, { every } = {}) {
  const request = fields && JSON.stringify([path, fields]);
  const [round, setRound] = useState(0);
  const [outcome, setOutcome] = useState({});
  const latest = useRef();
  const busy = Boolean(request) && (outcome.request !== request || outcome.round !== round);
  const again = () => setRound((count) => count + 1);

  useLayoutEffect(() => {
    if (!request) return;
    const controller = new AbortController();
    const settle = (answer, error) => {
      if (controller.signal.aborted) return; // an answer that comes late must not replace a newer one
      if (!error) keepAnswer(request, answer);
      setOutcome({ request, round, error, good: error ? null : kept.get(request) });
    };
    send(path, fields, controller.signal).then(settle, (error) => settle(null, error));
    return () => controller.abort();
  }, [request, round]);

  useLayoutEffect(() => {
    const listener = (paths) => (!paths.length || paths.includes(path) || paths.includes(path.split("/")[0])) && again();
    listeners.add(listener);
    return () => listeners.delete(listener);
  }, [path]);

  useEffect(() => {
    if (!every || busy) return;
    const poll = () => document.hidden || again();
    const timer = setInterval(poll, every * 1000);
    document.addEventListener("visibilitychange", poll);
    return () => (clearInterval(timer), document.removeEventListener("visibilitychange", poll));
  }, [every, busy]);

  const own = outcome.request === request ? outcome : {};
  const { answer, time } = own.good ?? kept.get(request) ?? {};
  latest.current = answer ?? (request && !own.error ? latest.current : undefined);
  return { answer, latest: latest.current, time, busy, error: busy ? null : own.error };
}

export const useGet = (path, fields = {}, options) => useAnswer(get, path, fields, options);

export const usePost = (path, fields, options) => useAnswer(post, path, fields, options);
