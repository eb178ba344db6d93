// Query files. The browser keeps a copy, so that the address can name it: it survives a reload, and
// whatever happens to the file on disk.

import { clear, createStore, delMany, get, keys, set } from "../vendor/idb-keyval.js";
import { newId, toast } from "./store.js";

const KEPT_DAYS = 7;
const shelf = createStore("profidb", "uploads");
const loaded = new Map();

/** Copies a file, and gives the address fields that name the copy. */
export async function keep(file) {
  const upload = `${Date.now()}-${newId()}`;
  const copy = { name: file.name, bytes: await file.arrayBuffer() };
  loaded.set(upload, copy);
  await set(upload, copy, shelf).catch(() => toast("This browser cannot keep the file, so a reload will lose it."));
  return { upload, name: file.name };
}

export async function fileOf(upload) {
  const copy = loaded.get(upload) ?? (await get(upload, shelf));
  if (!copy) throw new Error("This browser does not have the query's file. Choose it again.");
  return new File([copy.bytes], copy.name);
}

export async function forgetOldUploads() {
  const isOld = (upload) => parseInt(upload) < Date.now() - KEPT_DAYS * 86400e3;
  await delMany((await keys(shelf)).filter(isOld), shelf);
}

export const forgetUploads = () => clear(shelf);
