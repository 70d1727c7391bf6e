// What can be done to a record from more than one page.

import { h } from "../dom.js";
import { call, change } from "../service.js";
import { go, refresh } from "../state.js";
import { t } from "../words.js";
import { plainKinds } from "./editor.js";
import { ask, done, toast } from "./notices.js";
import { button, facts, live, searchField, text } from "./widgets.js";

/** A button that runs one operation on a record, and offers to undo it. */
export function action(label, said, operation, record, { values = { id: record.id }, ...options } = {}) {
  const act = async () => {
    await change(operation, values);
    await done(said, record.id);
    refresh();
  };
  return button(label, act, options);
}

export function feedback(record, style) {
  const verdict = (name) => ({ values: { id: record.id, verdict: name }, style });
  return [
    action(t("Helpful"), t("Its confidence was raised"), "feedback", record, { ...verdict("helpful"), picture: "up" }),
    action(t("Wrong"), t("It will not be given again"), "feedback", record, { ...verdict("wrong"), picture: "down" }),
  ];
}

/** The memories that are most like it are offered first. */
export function markConflict(record) {
  const choice = (hit) =>
    h(
      "button.quote",
      { onclick: ({ target }) => target.closest("dialog").close(hit.id) },
      text(hit.text, 300),
      facts(hit),
    );
  const act = async () => {
    const [found, place] = [h(".choices"), { project: record.project, all_projects: !record.project }];
    let words = "";
    const update = live(found, async () => {
      const hits = await call("search", { query: words || record.text, kinds: plainKinds(), limit: 6, ...place });
      const others = hits.filter(({ id }) => id !== record.id);
      return others.length ? others.map(choice) : h("p.faint", t("Nothing matches"));
    });
    update();
    const field = searchField(t("Find the other memory"), "", (typed) => update((words = typed.trim())));
    const other = await ask(t("Which memory contradicts it?"), [field, found], []);
    if (!other) return;
    const { newer } = await change("mark_conflict", { id: record.id, other });
    await done([t("Marked as a conflict."), " ", h("a.link", { href: "#/review" }, t("Review"))], newer.id);
    refresh();
  };
  return button(t("Mark a conflict"), act, { picture: "conflict" });
}

export function purge(record) {
  const act = async () => {
    const plan = await call("purge", { id: record.id, dry_run: true });
    const warning = t(
      "This cannot be undone. Memories that go: {memories}. Conversation turns that go: {turns}.",
      plan,
    );
    const losses = [...plan.preview.map((loss) => loss.text), ...plan.cases];
    const body = [h("p", warning), losses.map((loss) => h(".quote", text(loss))), remainder(plan)];
    if (!(await ask(t("Purge from every file?"), body, [["purge", t("Purge for good"), "danger"]]))) return;
    const { elsewhere } = await call("purge", { id: record.id });
    go("memories");
    if (elsewhere.length)
      await ask(t("Purged, but these copies could not be removed"), h("pre", elsewhere.join("\n")), []);
    else toast(t("Purged"));
  };
  return button(t("Purge"), act, { picture: "trash", style: "risky" });
}

const remainder = ({ quoted_in, backups }) => [
  quoted_in.length && h("p", t("These records hold the same words and stay: {ids}", { ids: quoted_in.join(", ") })),
  backups.length && [h("p", t("These backups still hold it:")), h("pre", backups.join("\n"))],
];
