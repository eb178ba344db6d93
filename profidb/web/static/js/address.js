// The address of a screen, such as #search?key=acme&mode=layout, and its fields as an object.

const LISTS = new Set(["like", "unlike"]);

const isSet = (value) => value != null && value !== "" && value !== false && value.length !== 0;

/** Fields without those that are empty or switched off. */
export const present = (fields) => Object.fromEntries(Object.entries(fields).filter(([, value]) => isSet(value)));

export function addressOf({ view, where = [], ...fields }) {
  const parameters = new URLSearchParams();
  for (const [name, value] of Object.entries(present(fields)))
    for (const item of [value].flat()) parameters.append(name, item);
  for (const condition of where ?? []) parameters.append("where", JSON.stringify(condition));
  return parameters.size ? `#${view}?${parameters}` : `#${view}`;
}

/** A filter's condition is [field, operator, text]. One that was damaged is kept, for the server to refuse. */
function conditionOf(text) {
  try {
    const [field, operator, value] = JSON.parse(text);
    if ([field, operator, value].every((part) => typeof part === "string")) return [field, operator, value];
  } catch {}
  return [text, "=", text];
}

export function fieldsOf(address) {
  const [, view, parameters] = address.match(/^#?([^?]*)\??(.*)$/s);
  const fields = {};
  for (const [name, value] of new URLSearchParams(parameters)) {
    if (name === "where") (fields.where ??= []).push(conditionOf(value));
    else if (LISTS.has(name)) (fields[name] ??= []).push(value);
    else fields[name] = value;
  }
  return { ...fields, view: view || "search" };
}
