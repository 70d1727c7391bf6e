import { h } from "../dom.js";
import { editor, isEditing, kindField, listOf, startEditing, tagsField } from "../parts/editor.js";
import { done } from "../parts/notices.js";
import { button, empty, header, live, meter, paged, recordRow, searchField, select, tabs } from "../parts/widgets.js";
import { call, change } from "../service.js";
import { refresh, state } from "../state.js";
import { folder, t } from "../words.js";

const PAGE = 30;
const VIEWS = {
  active: {},
  pinned: { pinned: true },
  forgotten: { statuses: ["forgotten"] },
  archived: { statuses: ["archived"] },
  past: { statuses: ["superseded", "rejected"] },
};
const filter = { words: "", kind: "", view: "active" };

function list() {
  const words = filter.words.split(/\s+/);
  const isTag = (word) => /^#\P{N}/u.test(word);
  const values = {
    ...VIEWS[filter.view],
    project: state.project,
    words: words.filter((word) => !isTag(word)).join(" "),
    tags: words.filter(isTag).map((word) => word.slice(1)),
    kinds: filter.kind ? [filter.kind] : [],
    limit: PAGE,
  };
  const nothing =
    filter.words || filter.kind || filter.view !== "active"
      ? empty("memories", t("Nothing matches"), t("Loosen a filter. Search also finds by meaning."))
      : empty(
          "memories",
          t("No memories yet"),
          t("Write one with New memory, or import what you have."),
          "harkback import PATH",
        );
  const row = (record) => recordRow(record, h(".scores", meter(t("Confidence"), record.confidence, "plain")));
  return paged(PAGE, (shown) => call("sift", { ...values, offset: shown.length }), row, nothing);
}

function composer() {
  const places = [["", t("Every project")], ...state.overview.projects.map((name) => [name, folder(name)])];
  const fields = [
    { name: "text", label: t("What should be remembered?"), rows: 3, value: "" },
    kindField("fact"),
    { name: "project", label: t("Holds in"), options: places, value: state.project ?? "" },
    tagsField([]),
  ];
  const save = async ({ text, kind, project, tags }) => {
    const record = await change("remember", { text, kind, project: project || null, tags: listOf(tags) });
    await done(t("Saved"), record.id);
  };
  return h(".card.padded", editor("new", fields, save));
}

export async function memories() {
  const found = h("div");
  const update = live(found, list);
  await update();
  const views = [
    ["active", t("Active")],
    ["pinned", t("Pinned")],
    ["forgotten", t("Forgotten")],
    ["archived", t("Archived")],
    ["past", t("Replaced or rejected")],
  ];
  const kinds = [["", t("All kinds")], ...Object.keys(state.overview.kinds).map((kind) => [kind, t(kind)])];
  const create = button(t("New memory"), () => startEditing("new"), { picture: "plus", style: "primary", key: "n" });
  return [
    header(t("Memories"), t("Everything that is kept, newest first."), create),
    isEditing("new") && composer(),
    h(
      ".bar",
      searchField(t("Filter by words or #tag"), filter.words, (words) => update((filter.words = words)), {
        id: "words",
      }),
      select(t("Kind"), kinds, filter.kind, (kind) => update((filter.kind = kind)), "kind"),
      tabs(t("status"), views, filter.view, (view) => refresh((filter.view = view))),
    ),
    found,
  ];
}
