// The two forms of a record's page: one for its words, and one for its other fields.

import { call, change } from "../service.js";
import { go, state } from "../state.js";
import { inPercent, shareOf, t } from "../words.js";
import { appliesField, editor, kindField, listOf, tagsField } from "./editor.js";
import { done } from "./notices.js";

const READERS = { tags: listOf, applies_to: (typed) => listOf(typed, "\n"), importance: shareOf, confidence: shareOf };

export const isSkill = ({ kind, details }) => kind === "skill" && typeof details.body === "string";

/** `write` is given the version that stands when Save is pressed. */
function recordEditor(key, record, fieldsOf, write) {
  let standing = record;
  const reread = async () => {
    standing = await call("get", { id: (await call("timeline", { id: record.id })).latest });
    return fieldsOf(standing);
  };
  const save = async (values, changed) => {
    const { id } = changed.length ? await write(standing, values, changed) : standing;
    if (changed.length) await done(t("Saved"), id, () => go("record", standing.id));
    return () => go("record", id);
  };
  return editor(key, fieldsOf(record), save, reread);
}

function wording(record) {
  const { text, details } = record;
  if (!isSkill(record)) {
    return [{ name: "text", label: t("Text"), rows: Math.min(text.split("\n").length + 3, 18), value: text }];
  }
  return [
    { name: "description", label: t("Description"), rows: 2, value: details.description },
    { name: "body", label: t("Instructions"), rows: 16, value: details.body, class: "mono" },
  ];
}

function reword(record, values) {
  const { id, kind, project } = record;
  if (isSkill(record)) return change("edit_skill", { name: id, ...values });
  if (kind === "persona") return change("edit_persona", { project, ...values });
  return change({ scene: "edit_scene", experience: "edit_experience" }[kind] ?? "correct", { id, ...values });
}

function otherFields(record) {
  const share = (name) => ({ name, label: `${t(name)} (%)`, inputmode: "numeric", value: inPercent(record[name]) });
  const plain = !state.overview.kinds[record.kind].derived;
  return [
    plain && kindField(record.kind),
    tagsField(record.tags),
    share("importance"),
    share("confidence"),
    plain && appliesField(record.applies_to),
  ].filter(Boolean);
}

function adjust({ id }, values, changed) {
  const given = changed.map((name) => [name, (READERS[name] ?? String)(values[name])]);
  return change("edit", { id, ...Object.fromEntries(given) });
}

export const textEditor = (record) => recordEditor(record.id, record, wording, reword);

export const fieldsEditor = (record) => recordEditor(`${record.id} fields`, record, otherFields, adjust);
