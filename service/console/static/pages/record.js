// One memory, scene, persona, experience or skill: its text, where it came from, and its history.

import { h, icon } from "../dom.js";
import { action, feedback, purge } from "../parts/actions.js";
import { editor, isEditing, kindField, listOf, startEditing, tagsField } from "../parts/editor.js";
import { graph } from "../parts/graph.js";
import { history } from "../parts/history.js";
import { done } from "../parts/notices.js";
import { button, facts, header, meter, section, sessionName, skillText } from "../parts/widgets.js";
import { call, change } from "../service.js";
import { address, go, state } from "../state.js";
import { date, number, t } from "../words.js";

const isSkill = ({ kind, details }) => kind === "skill" && typeof details.body === "string";

function reword({ id, kind, project }, text) {
  if (kind === "persona") return change("edit_persona", { project, text });
  return change({ scene: "edit_scene", experience: "edit_experience" }[kind] ?? "correct", { id, text });
}

async function saved(old, { id }) {
  await done(t("Saved"), id, () => go("record", old.id));
  return () => go("record", id);
}

function textEditor(record) {
  if (isSkill(record)) {
    const fields = [
      { name: "description", label: t("Description"), rows: 2, value: record.details.description },
      { name: "body", label: t("Instructions"), rows: 16, value: record.details.body, class: "mono" },
    ];
    return editor(record.id, fields, async (values) =>
      saved(record, await change("edit_skill", { name: record.id, ...values })),
    );
  }
  const fields = [
    { name: "text", label: t("Text"), rows: Math.min(record.text.split("\n").length + 3, 18), value: record.text },
  ];
  return editor(record.id, fields, async ({ text }) => saved(record, await reword(record, text)));
}

function fieldsEditor(record) {
  const share = (name) => ({
    name,
    label: t(name),
    type: "number",
    min: 0,
    max: 1,
    step: 0.05,
    value: String(record[name]),
  });
  const plain = !state.overview.kinds[record.kind].derived;
  const fields = [
    plain && kindField(record.kind),
    tagsField(record.tags),
    share("importance"),
    share("confidence"),
  ].filter(Boolean);
  return editor(`${record.id} fields`, fields, async (values) => {
    const changed = fields.filter(({ name, value }) => values[name] !== value);
    const given = changed.map(({ name }) => [name, name === "tags" ? listOf(values.tags) : values[name]]);
    return given.length ? saved(record, await change("edit", { id: record.id, ...Object.fromEntries(given) })) : null;
  });
}

function actions(record) {
  const { id, status, kind, project } = record;
  const named = { values: { name: id } };
  if (status === "pending") {
    const values = { ids: [id] };
    return [
      action(t("Approve"), t("Approved"), "approve", record, { values, picture: "check", style: "primary", key: "a" }),
      action(t("Reject"), t("Rejected"), "reject", record, { values, picture: "cross", key: "r" }),
    ];
  }
  if (status === "forgotten" || status === "archived") {
    const [operation, options] = isSkill(record) ? ["restore_skill", named] : ["unforget", {}];
    return action(t("Restore"), t("Restored"), operation, record, { ...options, picture: "undo", style: "primary" });
  }
  const pin = record.pinned ? [t("Unpin"), t("Unpinned"), "unpin"] : [t("Pin"), t("Pinned"), "pin"];
  const handBack = kind === "persona" && record.author === "user";
  return (
    status === "active" && [
      button(t("Edit"), () => startEditing(id), { picture: "edit", key: "e" }),
      action(...pin, record, { picture: "pin", key: "p", id: "pin" }),
      isSkill(record) && action(t("Archive"), t("Archived"), "archive_skill", record, { ...named, picture: "review" }),
      handBack &&
        action(t("Hand back to learning"), t("Handed back"), "reset_persona", record, { values: { project } }),
      action(t("Forget"), t("Forgotten"), "forget", record, { picture: "hide", key: "f" }),
    ]
  );
}

function properties(record) {
  const { details } = record;
  const rows = [
    [t("Id"), h("span.mono", record.id)],
    [t("Holds in"), record.scope === "session" ? t("One session") : (record.project ?? t("Every project"))],
    [t("Session"), record.session && sessionName(record.session)],
    [t("Written"), [writer(record), " · ", t("through {source}", record)]],
    [t("Date"), date(record.at)],
    [t("Times seen"), number(details.occurrences ?? record.observations)],
    [t("Only for"), Object.values(record.compatibility).join(", ")],
    [t("Expires"), record.expires && date(record.expires)],
    [t("Waits because"), record.waiting && t(record.waiting)],
  ];
  const key = `${record.id} fields`;
  if (isEditing(key)) return h(".padded.properties", fieldsEditor(record));
  return h(
    ".padded.properties",
    h(
      "dl",
      rows.filter(([, value]) => value).map(([name, value]) => h("div", h("dt", name), h("dd", value))),
    ),
    h(
      ".actions",
      meter(t("Confidence"), record.confidence),
      meter(t("importance"), record.importance, "plain"),
      h(".grow"),
      record.status === "active" && [
        feedback(record, "quiet"),
        button(t("Adjust"), () => startEditing(key), { picture: "settings", style: "quiet" }),
      ],
    ),
  );
}

export async function record(id) {
  const [found, timeline, links] = await Promise.all(["get", "timeline", "links"].map((name) => call(name, { id })));
  const [source] = links.conversations;
  const linked = links.memories.length + links.conversations.length + links.used_by.length;
  const jump =
    source &&
    h("a.button", { href: address("conversation", source.turn.id) }, icon("chat"), t("Open the conversation"));
  const content = isEditing(found.id)
    ? textEditor(found)
    : [
        isSkill(found) ? skillText(found.details) : h("p.text.statement", { dir: "auto" }, found.text),
        facts(found),
        h(".actions", actions(found), h(".grow"), purge(found)),
      ];
  return [
    header(t(found.kind), null, jump),
    timeline.latest !== found.id &&
      h("a.banner", { href: address("record", timeline.latest) }, t("This version was replaced. Open the latest one.")),
    h(".card", h(".padded.subject", content), properties(found)),
    linked && section(t("Links"), graph(found, links)),
    section(t("History"), history(found, timeline)),
  ];
}

function writer(record) {
  if (record.written_by) return t("by {written_by}", record);
  return record.author === "user" ? t("by you") : t("by the agent");
}
