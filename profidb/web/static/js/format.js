// Values as people read them.

export const count = (number, one, many = `${one}s`) =>
  `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

export const score = (value) => value.toFixed(2);

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

// The month is a word, since 03/04 is another day in every second country.
export const moment = (time) => new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

export const clock = (time) => time.toLocaleTimeString("en-GB");

/** A record's date. It is the same day in every time zone. Other text is left as it is. */
export function day(text) {
  const date = /^\d{4}-\d\d-\d\d$/.test(text) && new Date(text);
  return date && !isNaN(date) ? date.toLocaleDateString("en-GB", { dateStyle: "medium", timeZone: "UTC" }) : valueText(text);
}

export function daysUntil(text) {
  const now = new Date();
  return Math.round((new Date(text) - Date.UTC(now.getFullYear(), now.getMonth(), now.getDate())) / 86400e3);
}

export function valueText(value) {
  if (value == null) return "";
  if (Array.isArray(value)) return value.map(valueText).join(value.some(hasSpace) ? "; " : ", ");
  return typeof value === "string" ? value : JSON.stringify(value);
}

const hasSpace = (value) => typeof value === "string" && value.includes(" ");

// The fields of a record, in the order in which a lawyer reads them.
const FIELD_NAMES = new Map(
  Object.entries({
    words: "Words",
    owner: "Owner",
    status: "Status",
    office_status: "Office’s status",
    kind: "Kind",
    nice: "Nice classes",
    filed: "Filed",
    priority: "Priority",
    published: "Published",
    opposition_ends: "Opposition ends",
    registered: "Registered",
    expires: "Expires",
    office: "Office",
    registration_number: "Registration no.",
    international_number: "International no.",
    vienna: "Vienna codes",
    us_design: "US design codes",
    goods: "Goods and services",
  }),
);

export const fieldName = (name) => FIELD_NAMES.get(name) ?? name;

/** A record's [field, value] pairs, the known fields first. */
export function recordEntries(metadata) {
  const known = [...FIELD_NAMES.keys()].filter((name) => Object.hasOwn(metadata, name));
  const others = Object.keys(metadata).filter((name) => !FIELD_NAMES.has(name));
  return [...known, ...others].map((name) => [name, metadata[name]]);
}
