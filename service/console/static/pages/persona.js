import { h } from "../dom.js";
import { editor, isEditing, startEditing } from "../parts/editor.js";
import { done } from "../parts/notices.js";
import { linesOf, summaryCard } from "../parts/summary.js";
import { button, empty, header } from "../parts/widgets.js";
import { call, change } from "../service.js";
import { state } from "../state.js";
import { folder, t } from "../words.js";

export async function persona() {
  const { project } = state;
  const found = await call("sift", { project, kinds: ["persona"], limit: 200 });
  found.sort((one, other) => Boolean(one.project) - Boolean(other.project));
  const key = `persona of ${project}`;
  const save = async ({ text }) => done(t("Saved"), (await change("edit_persona", { project, text })).id);
  const fields = (value) => [{ name: "text", label: t("How do you like to work?"), rows: 6, value }];
  const reread = async () => fields((await call("persona", { project }))?.text ?? "");
  const write = button(t("Write one"), () => startEditing(key), { picture: "edit", style: "primary", key: "n" });
  const card = (record) =>
    summaryCard(record, record.project ? folder(record.project) : t("Every project"), linesOf(record), 12);
  return [
    header(
      t("Persona"),
      t("How you like to work. If you write or edit it, every session is given it."),
      !found.some((each) => each.project === project) && write,
    ),
    isEditing(key) && h(".card.padded", editor(key, fields(""), save, reread)),
    found.length
      ? h(".tiles", found.map(card))
      : empty(
          "persona",
          t("No persona yet"),
          t("It is assembled from the preferences that you state. You can also write one."),
        ),
  ];
}
