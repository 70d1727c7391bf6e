import { h } from "../dom.js";
import { appliesField, editor, isEditing, kindField, listOf, startEditing, tagsField } from "../parts/editor.js";
import { done } from "../parts/notices.js";
import {
  button,
  empty,
  header,
  live,
  meter,
  paged,
  recordLink,
  recordRow,
  searchField,
  select,
  tabs,
} from "../parts/widgets.js";
import { call, change } from "../service.js";
import { projects, refresh, state } from "../state.js";
import { clip, folder, literal, t } from "../words.js";

const PAGE = 30;
const VIEWS = {
  active: {},
  pinned: { pinned: true },
  forgotten: { statuses: ["forgotten"] },
  archived: { statuses: ["archived"] },
  past: { statuses: ["superseded", "rejected"] },
};
const filter = { words: "", kind: "", view: "active" };

/** `#` starts the longest tag in use that follows it, spaces and all. With no such tag, `#12` is just a word. */
function parse(typed, known) {
  const names = known.toSorted((one, other) => other.length - one.length).map(literal);
  const tag = new RegExp(`(?<!\\S)#"?(${[...names, '[^\\s\\d"][^\\s"]*'].join("|")})"?(?!\\S)`, "gi");
  return { words: typed.replace(tag, " ").trim(), tags: [...typed.matchAll(tag)].map(([, name]) => name) };
}

async function page(values) {
  const { project, limit, offset } = values;
  if (filter.view === "undone") {
    return (await call("undone", { project, limit, offset })).map((record) => ({ ...record, status: "undone" }));
  }
  const records = await call("sift", values);
  if (filter.view !== "past") return records;
  const evidence = await call("evidence", { ids: records.map(({ id }) => id) });
  return records.map((record, place) => ({ ...record, successor: evidence[place].links.replaced_by }));
}

async function list() {
  const { project } = state;
  const values = {
    ...VIEWS[filter.view],
    ...parse(filter.words, filter.words.includes("#") ? await call("tags", { project }) : []),
    project,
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
  const row = ({ successor, ...record }) =>
    recordRow(record, {
      passage: values.words.split(/\s/)[0],
      below: successor && h("p.successor", h("b", t("Replaced by")), " ", clip(successor.text, 200)),
      side: h(".scores", meter(t("Confidence"), record.confidence, "plain")),
    });
  return paged(PAGE, filter, (shown) => page({ ...values, offset: shown.length }), row, nothing);
}

/** What became of a new memory, with a link to each record that it concerns. */
async function outcome(record) {
  const { replaced, conflicts } = await call("links", { id: record.id });
  const link = (to, words) => h("a.link", { href: recordLink(to) }, words);
  const about = (lead) => (other) => h("span.also", lead, " ", link(other, clip(other.text, 80)));
  return [
    record.observations > 1 ? t("It was known already.") : t("Saved."),
    " ",
    link(record, t("Open it")),
    replaced.map(about(t("It replaced:"))),
    conflicts.map(about(t("It may contradict:"))),
  ];
}

function composer() {
  const places = [["", t("Every project")], ...projects().map((name) => [name, folder(name)])];
  const fields = [
    { name: "text", label: t("What should be remembered?"), rows: 3, value: "" },
    kindField("fact"),
    { name: "project", label: t("Holds in"), options: places, value: state.project ?? "" },
    tagsField([]),
    appliesField([]),
  ];
  const save = async ({ text, kind, project, tags, applies_to }) => {
    const lists = { tags: listOf(tags), applies_to: listOf(applies_to, "\n") };
    const record = await change("remember", { text, kind, project: project || null, ...lists });
    await done(await outcome(record), record.id);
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
    ["undone", t("Undone")],
  ];
  const kinds = [["", t("All kinds")], ...Object.keys(state.overview.kinds).map((kind) => [kind, t(kind)])];
  const create = button(t("New memory"), () => startEditing("new"), { picture: "plus", style: "primary", key: "n" });
  const narrowing = [
    searchField(t("Filter by words or #tag"), filter.words, (words) => update((filter.words = words)), { id: "words" }),
    select(t("Kind"), kinds, filter.kind, (kind) => update((filter.kind = kind)), "kind"),
  ];
  return [
    header(t("Memories"), t("Everything that is kept, newest first."), create),
    isEditing("new") && composer(),
    h(
      ".bar",
      filter.view !== "undone" && narrowing,
      tabs(t("status"), views, filter.view, (view) => refresh((filter.view = view))),
    ),
    found,
  ];
}
