// Text in the reader's language. English is the key into zh.json.

const STATUS = "active|pending|rejected|superseded|archived|forgotten|purged|expired|withdrawn|a captured turn";
/** The slots of zh-service.json that hold the service's words in turn. The others hold names. */
const WORDED = ["status", "cause", "more"];

let language = "en";
let chinese = null;
let messages = [];
let formats = {};

export async function speak(chosen) {
  if (chosen === "zh" && !chinese) {
    const read = async (name) => (await fetch(name)).json();
    const [pages, service] = await Promise.all(["zh.json", "zh-service.json"].map(read));
    [chinese, messages] = [pages, patterns(service)];
  }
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

/** Those with the most fixed text come first. */
function patterns(sentences) {
  const slot = (_, name) => `(?<${name}>${name === "status" ? STATUS : ".+?"})`;
  const fixed = ([english]) => english.replace(/\{\w+\}/g, "").length;
  const pattern = (english) => literal(english).replace(/\\\{(\w+)\\\}/g, slot);
  return Object.entries(sentences)
    .sort((one, other) => fixed(other) - fixed(one))
    .map(([english, translation]) => [new RegExp(`^${pattern(english)}$`, "s"), translation]);
}

function phrase(english) {
  if (Object.hasOwn(chinese, english)) return chinese[english];
  const [pattern, translation] = messages.find(([each]) => each.test(english)) ?? [];
  if (!pattern) return english;
  const { groups } = english.match(pattern);
  return translation.replace(/\{(\w+)\}/g, (_, name) => (WORDED.includes(name) ? phrase(groups[name]) : groups[name]));
}

/** An error or a reason that the service has put in English. Sentences that zh-service.json lacks stay as they are. */
export function said(message) {
  if (language === "en") return message;
  const sentence = (english) => {
    const bare = english.trimEnd().replace(/\.$/, "");
    const translated = phrase(bare);
    return translated === bare ? english : translated + (bare === english.trimEnd() ? "" : "。");
  };
  return message.split(/(?<=[.?] )/).map(sentence).join("");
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

/** A share from 0 to 1 as a field shows it, and back. */
export const inPercent = (share) => String(Number((share * 100).toFixed(1)));

export function shareOf(typed) {
  const whole = typed.normalize("NFKC").match(/^\s*(\d+)\s*%?\s*$/)?.[1];
  // 0.8 could mean either 80% or next to nothing.
  if (!whole || whole > 100) throw new RangeError(t("Give a whole percentage, from 0 to 100."));
  return whole / 100;
}

export const literal = (text) => text.replace(/[.*+?^$(){}|[\]\\]/g, "\\$&");
export const clip = (text, most) => (text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text);
export const folder = (project) => project.split(/[\\/]/).findLast(Boolean) ?? project;
