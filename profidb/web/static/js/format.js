// Values as people read them.

export const count = (number, one, many = `${one}s`) =>
  `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

export const score = (value) => value.toFixed(2);

export const date = (iso) =>
  new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

const FIELD_NAMES = new Map([
  ["nice", "Nice"],
  ["vienna", "Vienna"],
]);

function valueText(value) {
  if (Array.isArray(value)) return value.map(valueText).join(", ");
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** Metadata as [name, text] pairs, the classifications first. */
export const metadataEntries = (metadata) =>
  Object.entries(metadata)
    .sort(([a], [b]) => FIELD_NAMES.has(b) - FIELD_NAMES.has(a))
    .map(([name, value]) => [FIELD_NAMES.get(name) ?? name, valueText(value)]);

export const filterText = (filter) =>
  Object.entries(filter)
    .map(([name, wanted]) => {
      const values = [wanted].flat().map((value) => (value === null ? "none" : valueText(value)));
      return `${FIELD_NAMES.get(name) ?? name} ${values.join(" or ")}`;
    })
    .join(", ");
