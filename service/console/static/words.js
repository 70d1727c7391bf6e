// Text in the reader's language. English is the key into zh.json.

let language = "en";
let chinese = null;
let formats = {};

export async function speak(chosen) {
  if (chosen === "zh") chinese ??= await (await fetch("zh.json")).json();
  if (chosen !== language) formats = {};
  language = chosen;
  document.documentElement.lang = locale();
}

export const spoken = () => language;

const locale = () => (language === "zh" ? "zh-CN" : "en");

/** `{name}` is filled from the values. English of the form "one|many" is chosen by `n`. */
export function t(english, values = {}) {
  const forms = english.split("|");
  const known = language === "zh" && Object.hasOwn(chinese, english);
  const text = known ? chinese[english] : forms.at(values.n === 1 ? 0 : -1);
  return text.replace(/\{(\w+)\}/g, (whole, name) =>
    typeof values[name] === "number" ? number(values[name]) : (values[name] ?? whole),
  );
}

// Making a formatter costs far more than using one.
const format = (Kind, options) => (formats[Kind.name + JSON.stringify(options)] ??= new Kind(locale(), options));

export const number = (value, digits = 0) =>
  format(Intl.NumberFormat, { minimumFractionDigits: digits, maximumFractionDigits: digits }).format(value);
export const compact = (value) => format(Intl.NumberFormat, { notation: "compact" }).format(value);
export const percent = (share) => format(Intl.NumberFormat, { style: "percent" }).format(share);
export const milliseconds = (value) => t("{time} ms", { time: number(value, value < 100 ? 1 : 0) });
export const date = (at, options = { dateStyle: "medium", timeStyle: "short" }) =>
  format(Intl.DateTimeFormat, options).format(new Date(at));

export function ago(at) {
  const minutes = (Date.now() - new Date(at)) / 60_000;
  if (minutes < -1 || minutes > 14 * 1440) return date(at, { dateStyle: "medium" });
  if (minutes < 1) return t("just now");
  const [unit, size] = minutes < 60 ? ["minute", 1] : minutes < 1440 ? ["hour", 60] : ["day", 1440];
  return format(Intl.RelativeTimeFormat, {}).format(-Math.floor(minutes / size), unit);
}

export const clip = (text, most) => (text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text);
export const folder = (project) => project.split(/[\\/]/).findLast(Boolean) ?? project;
