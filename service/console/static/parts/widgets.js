// The small pieces that every page is made of.

import { fill, h, icon } from "../dom.js";
import { address, state } from "../state.js";
import { ago, clip, date, folder, percent, t } from "../words.js";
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

export const meter = (label, share, tone) =>
  h(".meter", { class: tone, "--share": share }, h("span", label), h("b", percent(share)), h("i"));

export const sessionName = (name) => h("span.mono", { title: name }, clip(name, /^[\da-f-]{30,}$/.test(name) ? 8 : 24));

export function kindBadge({ kind, role }) {
  const roles = { user: t("You said"), assistant: t("Agent said"), tool: t("Tool output") };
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
    record.stale?.length > 0 && badge(t("Names a removed file"), "warn"),
    record.tags.map((tag) => h("span.tag", `#${tag}`)),
    placeOf(record),
    time(record.at),
    more,
  );

export const text = (words, most = 600) => h("p.text.clamp", { dir: "auto" }, clip(words, most));

export const recordLink = (record) => address(record.kind === "turn" ? "conversation" : "record", record.id);

export const recordRow = (record, ...side) =>
  h(
    "a.row",
    { href: recordLink(record), "data-row": true },
    h(".grow", { "data-holds": record.kind }, text(record.text), facts(record)),
    side,
  );

/** A list that `load(shown)` adds to, a page at a time. */
export async function paged(size, load, draw, nothing, list = h(".card.rows")) {
  const shown = [];
  const extend = async () => {
    const page = await load(shown);
    const rows = page.map(draw);
    shown.push(...page);
    list.append(...rows);
    more.hidden = page.length < size;
    return rows;
  };
  const more = button(t("Show more"), async () => (await extend())[0]?.focus(), { style: "more" });
  await extend();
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
