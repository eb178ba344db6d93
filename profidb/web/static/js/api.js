// Calls to the server. A failure throws an Error whose message can be shown as it is.

import { present } from "./address.js";
import { fileOf } from "./uploads.js";

const encode = (value) => (typeof value === "object" && !(value instanceof Blob) ? JSON.stringify(value) : value);

export function url(path, fields = {}) {
  const entries = Object.entries(present(fields)).map(([name, value]) => [name, encode(value)]);
  return entries.length ? `api/${path}?${new URLSearchParams(entries)}` : `api/${path}`;
}

async function request(address, options) {
  let response;
  try {
    response = await fetch(address, options);
  } catch {
    throw new Error("The server cannot be reached. Check that profidb serve is still running.");
  }
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  const message = body.error ?? `The server answered with status ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status });
}

// Multipart rewrites the line ends in text, which would make another key of it.
const hasLineEnd = ([, value]) => typeof value === "string" && /[\r\n]/.test(value);

/** Sends a form. The field `upload` stands for a file that the browser keeps. */
export async function submit(method, path, { upload, ...fields } = {}, signal) {
  const entries = Object.entries(present({ ...fields, ...(upload && { image: await fileOf(upload) }) }));
  const multipart = entries.some(([, value]) => value instanceof Blob);
  const inAddress = multipart ? entries.filter(hasLineEnd) : [];
  const body = multipart ? new FormData() : new URLSearchParams();
  for (const entry of entries) if (!inAddress.includes(entry)) body.append(entry[0], encode(entry[1]));
  return request(url(path, Object.fromEntries(inAddress)), { method, body, signal });
}

export const get = async (path, fields, signal) => (await request(url(path, fields), { signal })).json();

export const post = async (path, fields, signal) => (await submit("POST", path, fields, signal)).json();

export const patch = async (path, fields) => (await submit("PATCH", path, fields)).json();

export const remove = (path, fields) => request(url(path, fields), { method: "DELETE" });

/** Saves the answer as the file that the server names, after what it is `about`. The browser makes the name safe. */
export async function download(path, fields, about) {
  const response = await submit("POST", path, fields);
  const href = URL.createObjectURL(await response.blob());
  const [, name] = response.headers.get("Content-Disposition").match(/filename="(.+)"/);
  Object.assign(document.createElement("a"), { href, download: about ? `${[...about].slice(0, 50).join("")} ${name}` : name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** `picture` changes when the mark is replaced. A page never asks twice for one address, whatever its ETag. */
export const thumbnail = ({ key, picture }, size = "small") => url("thumbnail", { key, size, v: picture });
