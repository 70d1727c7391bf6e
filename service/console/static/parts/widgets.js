// The small pieces that every page is made of.

import { fill, h, icon } from "../dom.js";
import { address, state } from "../state.js";
import { ago, clip, date, folder, literal, percent, t } from "../words.js";
import { explained } from "./notices.js";

export const header = (title, lead, ...actions) =>
  h("header.top", h("div", h("h1", { "data-title": title }, title), lead && h("p", lead)), h(".actions", actions));

export const section = (title, ...content) => h("section", h("h2", title), content);

export const empty = (picture, title, advice, command) =>
  h(".empty", h(".halo", icon(picture)), h("h2", title), h("p", advice), command && h("code", command));

export const badge = (text, tone) => h("span.badge", { class: tone }, text);

export const time = (at) => h("time", { datetime: at, title: date(at) }, ago(at));

/** It takes no second click while the first is being dealt with. */
export function button(label, act, { picture, style, key, id } = {}) {
  const onclick = async () => {
    if (made.ariaDisabled) return;
    made.ariaDisabled = "true";
    try {
      await act();
    } finally {
      made.ariaDisabled = null;
    }
  };
  const attributes = { type: "button", id, class: style, onclick, "data-key": key, "aria-keyshortcuts": key };
  const made = h(
    "button",
    attributes,
    picture && icon(picture),
    label,
    key && h("kbd", { "aria-hidden": "true" }, key),
  );
  return made;
}

export const select = (label, options, chosen, choose, id) =>
  h(
    "select",
    { id, "aria-label": label, onchange: (event) => choose?.(event.target.value) },
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );

export function tabs(label, options, chosen, choose) {
  const tab = ([value, text]) =>
    h("button", { id: `tab-${value}`, "aria-pressed": String(value === chosen), onclick: () => choose(value) }, text);
  return h(".tabs", { role: "group", "aria-label": label }, options.map(tab));
}

/** Pairs of a name and a value. One without a value is left out. */
export const properties = (pairs) =>
  h(
    "dl.pairs",
    pairs.filter(([, value]) => value).map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );

export const meter = (label, share, tone) =>
  h(".meter", { class: tone, "--share": share }, h("span", label), h("b", percent(share)), h("i"));

/** A subagent's name is its parent's, a slash and its own. */
export function sessionName(name) {
  const short = (part) => clip(part, /^[\da-f-]{16,}$/.test(part) ? 8 : 24);
  return h("span.mono", { title: name }, name.split("/").map(short).join("/"));
}

export function through({ source }) {
  const names = {
    console: t("the console"),
    cli: t("the command line"),
    library: t("the Python library"),
    http: "HTTP",
    mcp: t("the agent's tools"),
    evolve: t("learning"),
    crystallise: t("learning"),
    schedule: t("scheduled learning"),
    curator: t("the upkeep of skills"),
    upkeep: t("upkeep"),
  };
  const own = Object.hasOwn(names, source) ? names[source] : source;
  return t("through {source}", { source: own });
}

export function kindBadge({ kind, role, author }) {
  const user = author === "user" ? t("You said") : t("An agent's prompt");
  const roles = { user, assistant: t("Agent said"), tool: t("Tool output") };
  return h("span.badge.kind", { "data-kind": kind }, role ? roles[role] : t(kind));
}

export const placeOf = ({ project }) =>
  project ? project !== state.project && h("span", { title: project }, folder(project)) : h("span", t("Every project"));

/** The line under a record's text. */
export const facts = (record, ...more) =>
  h(
    ".facts",
    kindBadge(record),
    record.pinned && badge([icon("pin"), t("Pinned")], "warn"),
    record.status !== "active" && badge(t(record.status), record.status === "pending" ? "warn" : "bad"),
    record.expires && new Date(record.expires) < Date.now() && badge(t("Expired"), "bad"),
    record.stale?.length > 0 && badge(t("Names a removed file"), "warn"),
    record.written_by && h("span", t("by {written_by}", record)),
    record.applies_to.map((entry) => h("code.applies", { title: t("Applies to") }, entry)),
    record.tags.map((tag) => h("span.tag", `#${tag}`)),
    placeOf(record),
    time(record.at),
    more,
  );

export const text = (words, most = 600) => h("p.text.clamp", { dir: "auto" }, clip(words, most));

export const recordLink = (record) => address(record.kind === "turn" ? "conversation" : "record", record.id);

/** The attributes of a row that opens a record at a passage. */
export const opening = (record, passage) => ({
  href: recordLink(record),
  "data-row": true,
  onclick: () => (state.passage = passage),
});

/** A long text with the passage that its page was opened for marked. Nothing if there is none to point out. */
export function marked(words) {
  const { passage } = state.visit;
  if (!passage || words.length <= 600 || passage.length >= words.trim().length) return null;
  const start = words.search(new RegExp(literal(passage), "i"));
  const stop = start + passage.length;
  return start < 0 ? null : [words.slice(0, start), h("mark", words.slice(start, stop)), words.slice(stop)];
}

export const recordRow = (record, { side, below, passage } = {}) =>
  h(
    "a.row",
    opening(record, passage),
    h(".grow", { "data-holds": record.kind }, text(record.text), facts(record), below),
    side,
  );

export const recordList = (title, records) =>
  records.length &&
  section(
    title,
    h(
      ".card.rows",
      records.map((record) => recordRow(record)),
    ),
  );

/** A list that `load(shown)` adds to, a page at a time. While `filter` is the same, a redraw shows as much again. */
export async function paged(size, filter, load, draw, nothing, list = h(".card.rows")) {
  const [shown, key, lengths] = [[], JSON.stringify([state.project, filter]), (state.visit.lengths ??= new Map())];
  const wanted = lengths.get(key) ?? 0;
  const extend = async () => {
    const page = await load(shown);
    const rows = page.map(draw);
    shown.push(...page);
    list.append(...rows);
    lengths.set(key, shown.length);
    more.hidden = page.length < size;
    return rows;
  };
  const more = button(t("Show more"), async () => (await extend())[0]?.focus(), { style: "more" });
  do await extend();
  while (shown.length < wanted && !more.hidden);
  return shown.length ? h("div", list, more) : nothing;
}

/** Keeps `target` filled from `load()`. One request is out at a time, and the last change always gets its own. */
export function live(target, load) {
  let running = null;
  let behind = false;
  const run = async () => {
    target.setAttribute("aria-busy", "true");
    do {
      behind = false;
      fill(target, await load().catch((error) => h("p.fault", { role: "alert" }, explained(error))));
    } while (behind);
    target.setAttribute("aria-busy", "false");
    running = null;
  };
  return () => {
    behind = true;
    return (running ??= run());
  };
}

/** It waits for an input method to finish a word. */
export function searchField(label, value, changed, attributes) {
  const typed = (event) => event.isComposing || changed(event.target.value);
  const field = { type: "search", value, placeholder: label, "aria-label": label, "data-key": "/", ...attributes };
  const input = h("input", {
    ...field,
    autocomplete: "off",
    spellcheck: "false",
    oninput: typed,
    oncompositionend: typed,
  });
  return h("label.field", icon("search"), input, h("kbd", { "aria-hidden": "true" }, "/"));
}

/** All of a skill, with every file that it would put on the disk. */
export const skillText = ({ name, description, body, files }) =>
  h(
    ".skill",
    h("h2.mono", name),
    h("p.text", description),
    h("pre", body),
    Object.entries(files ?? {}).map(([path, content]) => [h("h3.mono", path), h("pre", content)]),
  );
