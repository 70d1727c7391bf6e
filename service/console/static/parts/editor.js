// Forms. What was typed stays until it is saved or cancelled: through a refusal, a redraw, or a visit to another page.

import { fill, h } from "../dom.js";
import { refresh, state } from "../state.js";
import { t } from "../words.js";
import { diff } from "./diff.js";
import { explained } from "./notices.js";
import { button, select } from "./widgets.js";

/** The kinds that a person writes by hand. */
export const plainKinds = () =>
  Object.entries(state.overview.kinds)
    .filter(([kind, { derived, pointer }]) => !derived && !pointer && kind !== "turn")
    .map(([kind]) => kind);

const drafts = new Map();

addEventListener("beforeunload", (event) => {
  if ([...drafts.values()].some((draft) => draft.touched)) event.preventDefault();
});

export const isEditing = (key) => drafts.has(key);

export function startEditing(key) {
  if (!drafts.has(key)) drafts.set(key, { values: {}, fresh: true });
  refresh();
}

function control({ name, label, rows, options, ...attributes }, value) {
  const id = `edit-${name}`;
  if (options) return select(label, options, value, null, id);
  return h(rows ? "textarea" : "input", { ...attributes, id, rows, value, dir: "auto", autocomplete: "off" });
}

const valuesOf = (fields) => Object.fromEntries(fields.map(({ name, value }) => [name, value]));

/**
 * `save` gets each field's text by its name, and the names of those that the user has changed. If it throws, the form
 * stays as it is and says why. `reread` gives the fields as the store has them now.
 */
export function editor(key, fields, save, reread) {
  const draft = drafts.get(key);
  const base = (draft.base ??= valuesOf(fields));
  const controls = fields.map((field) => control(field, draft.values[field.name] ?? base[field.name]));
  const read = () => Object.fromEntries(fields.map((field, place) => [field.name, controls[place].value]));
  const fault = h(".fault", { role: "alert" });
  const cancel = () => {
    drafts.delete(key);
    refresh();
  };
  const submit = async () => {
    try {
      const [typed, now] = [read(), reread ? valuesOf(await reread()) : base];
      const changed = Object.keys(typed).filter((name) => typed[name] !== base[name]);
      const clashes = changed.filter((name) => ![base[name], typed[name]].includes(now[name]));
      if (clashes.length) {
        const warning = t("This was changed elsewhere while you were editing. Save again to replace that change.");
        fill(fault, warning, ...clashes.map((name) => diff(base[name], now[name])));
        return clashes.forEach((name) => (base[name] = now[name]));
      }
      const next = await save({ ...now, ...Object.fromEntries(changed.map((name) => [name, typed[name]])) }, changed);
      drafts.delete(key);
      (next ?? refresh)();
    } catch (error) {
      fill(fault, explained(error));
    }
  };
  const saving = button(t("Save"), submit, { style: "primary" });
  const onkeydown = (event) => {
    const sends = event.ctrlKey || event.metaKey || event.target.matches("input");
    if (event.key === "Enter" && sends && !event.isComposing) saving.click();
  };
  if (draft.fresh) controls[0].dataset.fresh = "";
  draft.fresh = false;
  return h(
    ".editor",
    { onkeydown, oninput: () => Object.assign(draft, { values: read(), touched: true }) },
    fields.map((field, place) => h("label", { class: field.rows && "wide" }, h("span", field.label), controls[place])),
    fault,
    h(".actions.wide", saving, button(t("Cancel"), cancel)),
  );
}

export const kindField = (value) => ({
  name: "kind",
  label: t("Kind"),
  value,
  options: [...new Set([...plainKinds(), value])].map((kind) => [kind, t(kind)]),
});

export const tagsField = (tags) => ({ name: "tags", label: t("Tags, separated by commas"), value: tags.join(", ") });

/** A glob may have commas in it. */
export const appliesField = (entries) => ({
  name: "applies_to",
  label: t("Applies to these paths, globs and commands, one on each line"),
  rows: 2,
  class: "mono",
  value: entries.join("\n"),
});

export const listOf = (typed, separator = /[,，]/) =>
  typed
    .split(separator)
    .map((item) => item.trim())
    .filter(Boolean);
