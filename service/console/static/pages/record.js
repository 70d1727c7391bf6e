// One memory, scene, persona, experience or skill: its text, where it came from, and its history.

import { h, icon } from "../dom.js";
import { action, feedback, markConflict, purge } from "../parts/actions.js";
import { isEditing, startEditing } from "../parts/editor.js";
import { graph } from "../parts/graph.js";
import { history } from "../parts/history.js";
import { rollBack } from "../parts/notices.js";
import { fieldsEditor, isSkill, textEditor } from "../parts/record-editors.js";
import {
  button,
  facts,
  header,
  marked,
  meter,
  properties,
  recordList,
  section,
  sessionName,
  skillText,
  through,
} from "../parts/widgets.js";
import { call } from "../service.js";
import { address, refresh, state } from "../state.js";
import { date, number, said, t } from "../words.js";

function actions(record) {
  const { id, status, kind, project } = record;
  const named = { values: { name: id } };
  const edit = button(t("Edit"), () => startEditing(id), { picture: "edit", key: "e" });
  if (status === "pending") {
    const values = { ids: [id] };
    return [
      action(t("Approve"), t("Approved"), "approve", record, { values, picture: "check", style: "primary", key: "a" }),
      action(t("Reject"), t("Rejected"), "reject", record, { values, picture: "cross", key: "r" }),
      isSkill(record) && edit,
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
      edit,
      action(...pin, record, { picture: "pin", key: "p", id: "pin" }),
      isSkill(record) && action(t("Archive"), t("Archived"), "archive_skill", record, { ...named, picture: "review" }),
      handBack &&
        action(t("Hand back to learning"), t("Handed back"), "reset_persona", record, { values: { project } }),
      action(t("Forget"), t("Forgotten"), "forget", record, { picture: "hide", key: "f" }),
      !state.overview.kinds[kind].derived && markConflict(record),
    ]
  );
}

function particulars(record) {
  const { details } = record;
  const rows = [
    [t("Id"), h("span.mono", record.id)],
    [t("Holds in"), record.scope === "session" ? t("One session") : (record.project ?? t("Every project"))],
    [t("Session"), record.session && sessionName(record.session)],
    [t("Written"), [writer(record), " · ", through(record)]],
    [t("Date"), date(record.at)],
    [t("Times seen"), number(details.occurrences ?? record.observations)],
    [t("Only for"), Object.values(record.compatibility).join(", ")],
    [t("Expires"), record.expires && date(record.expires)],
    [t("Waits because"), record.waiting && said(record.waiting)],
  ];
  const key = `${record.id} fields`;
  if (isEditing(key)) return h(".padded.properties", fieldsEditor(record));
  return h(
    ".padded.properties",
    properties(rows),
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

const wording = (record) =>
  isSkill(record) ? skillText(record.details) : h("p.text.statement", { dir: "auto" }, marked(record.text) ?? record.text);

/** A record whose creation was undone lives on in the history alone. */
async function undone(id, error) {
  const [last] = error.status === 404 ? await call("history", { id, limit: 1 }) : [];
  if (!last || last.after) throw error;
  const gone = { ...last.before, status: "undone" };
  const restore = button(t("Restore"), () => rollBack({ change: last.id }).then(refresh), { picture: "undo" });
  return [
    header(t(gone.kind)),
    h("p.banner", t("This was undone. No agent is given it, but the history keeps its text until you purge it.")),
    h(".card.padded.subject", wording(gone), facts(gone), h(".actions", restore, h(".grow"), purge(gone))),
  ];
}

export const record = (id) =>
  Promise.all(["get", "timeline", "links"].map((name) => call(name, { id }))).then(standing, (error) =>
    undone(id, error),
  );

function standing([found, timeline, links]) {
  const [source] = links.conversations;
  const linked = links.memories.length + links.conversations.length + links.used_by.length;
  const jump =
    source &&
    h("a.button", { href: address("conversation", source.turn.id) }, icon("chat"), t("Open the conversation"));
  const content = isEditing(found.id)
    ? textEditor(found)
    : [wording(found), facts(found), h(".actions", actions(found), h(".grow"), purge(found))];
  return [
    header(t(found.kind), null, jump),
    timeline.latest !== found.id &&
      h("a.banner", { href: address("record", timeline.latest) }, t("This version was replaced. Open the latest one.")),
    h(".card", h(".padded.subject", content), particulars(found)),
    recordList(t("Replaced by"), links.replaced_by ? [links.replaced_by] : []),
    recordList(t("It replaced"), links.replaced),
    recordList(t("It may contradict"), links.conflicts),
    linked && section(t("Links"), graph(found, links)),
    section(t("History"), history(found, timeline)),
  ];
}

function writer(record) {
  if (record.written_by) return t("by {written_by}", record);
  if (record.author === "user") return t("by you");
  return record.vouched === "said" ? t("from your own words") : t("by the agent");
}
