// Calls to the server. A failure throws an Error whose message can be shown as it is.

const present = (fields) => Object.entries(fields).filter(([, value]) => value != null);

const encode = (value) =>
  typeof value === "object" && !(value instanceof Blob) ? JSON.stringify(value) : value;

export function address(path, fields = {}) {
  const parameters = new URLSearchParams(present(fields).map(([name, value]) => [name, encode(value)]));
  return parameters.size ? `api/${path}?${parameters}` : `api/${path}`;
}

async function send(url, options) {
  let response;
  try {
    response = await fetch(url, options);
  } catch {
    throw new Error("The server cannot be reached. Check that profidb serve is still running.");
  }
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new Error(body.error ?? `The server answered with status ${response.status}.`);
}

export const get = async (path, fields, signal) => (await send(address(path, fields), { signal })).json();

export const remove = (path, fields) => send(address(path, fields), { method: "DELETE" });

// Multipart rewrites the line ends in text, which would make another key of it.
const hasLineEnd = ([, value]) => typeof value === "string" && /[\r\n]/.test(value);

/** Posts a form and gives the response. */
export function submit(path, fields, signal) {
  const entries = present(fields);
  const body = entries.some(([, value]) => value instanceof Blob) ? new FormData() : new URLSearchParams();
  for (const entry of entries) if (!hasLineEnd(entry)) body.append(entry[0], encode(entry[1]));
  return send(address(path, Object.fromEntries(entries.filter(hasLineEnd))), {
    method: "POST",
    body,
    signal,
  });
}

export const post = async (path, fields, signal) => (await submit(path, fields, signal)).json();

export const thumbnail = (key, size = "small") => address("thumbnail", { key, size });

/**
 * Makes a runner in which the newest task wins: starting one aborts the one before, whose outcome
 * is then dropped even if it has already arrived. Running nothing just cancels.
 */
export function newestOnly() {
  let controller;
  return async (task, done, failed) => {
    controller?.abort();
    if (!task) return;
    const { signal } = (controller = new AbortController());
    try {
      const value = await task(signal);
      if (!signal.aborted) done(value);
    } catch (error) {
      if (!signal.aborted) failed(error);
    }
  };
}
