// What is searched for: a file, a stored key or sketched objects, perhaps narrowed by a crop or to some objects.

import { submit, thumbnail } from "./api.js";

export class Query {
  crop = null;
  select = null;
  ticked = new Set();
  depth = null; // how many matches were last asked for
  place = null; // where its results were left: how many cards were shown, and the scroll position
  #picture;

  constructor({ file, key, objects }) {
    Object.assign(this, { file, key, objects });
    this.name = file?.name ?? key ?? "Sketch";
  }

  /** The form fields that every endpoint takes a query in. */
  get fields() {
    const { file, key, objects, crop, select } = this;
    return { image: file, key, objects, crop: crop?.map(Math.round).join(), select: select?.join() };
  }

  /** The address of the query's picture, or null for a sketch. The server draws it: browsers cannot read TIFF. */
  async picture() {
    if (!this.file) return this.key == null ? null : thumbnail(this.key, "large");
    this.#picture ??= URL.createObjectURL(await (await submit("preview", { image: this.file })).blob());
    return this.#picture;
  }
}
