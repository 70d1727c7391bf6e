// Forms. What was typed stays until it is saved or cancelled: through a refusal, a redraw, or a visit to another page.

import { fill, h } from "../dom.js";
import { refresh, state } from "../state.js";
import { t } from "../words.js";
import { explained } from "./notices.js";
import { button, select } from "./widgets.js";

/** The kinds that a person writes by hand. */
const plainKinds = () =>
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

/** `save` gets each field's text by its name. If it throws, the form stays as it is and says why. */
export function editor(key, fields, save) {
  const draft = drafts.get(key);
  const controls = fields.map((field) => control(field, draft.values[field.name] ?? field.value));
  const read = () => Object.fromEntries(fields.map((field, place) => [field.name, controls[place].value]));
  const fault = h("p.fault", { role: "alert" });
  const cancel = () => {
    drafts.delete(key);
    refresh();
  };
  const submit = async () => {
    try {
      const next = await save(read());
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

export const listOf = (typed) =>
  typed
    .split(/[,，]/)
    .map((item) => item.trim())
    .filter(Boolean);
