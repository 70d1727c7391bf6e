// What waits for the user: pending writes, conflicts, and upkeep's suggestions.

import { fill, h } from "../dom.js";
import { diff } from "../parts/diff.js";
import { done, toast } from "../parts/notices.js";
import { badge, button, empty, facts, header, recordLink, skillText, tabs, text } from "../parts/widgets.js";
import { call, change } from "../service.js";
import { isBusy, refresh, state } from "../state.js";
import { number, said, t } from "../words.js";

const SHOWN = 25;
const QUOTED = 3;
const MOST = 1000;

const whole = (record) => h("p.text", { dir: "auto" }, record.text);
const open = (record) => h("a.link", { href: recordLink(record) }, t("Details"));
const side = (label, record) => h(".side", h("h3", label), text(record.text), facts(record, open(record)));
const quote = (record) => h("a.quote", { href: recordLink(record) }, text(record.text, 300), facts(record));
const quotes = (title, records) =>
  records.length && h(".evidence", h("h3", title), records.slice(0, QUOTED).map(quote));

/** Nothing that is approved here is cut short. */
function proposed(record, old) {
  const proposals = {
    forget: t("Forget this"),
    "promote to project": t("Share with its project"),
    "promote to user": t("Share with every project"),
  };
  if (record.proposal) {
    const [, quoted, reason] = record.text.match(/^[^:]*: (“.*”)(?: Reason: (.*))?$/s) ?? [null, record.text];
    const why = reason && h("p.reason", t("Reason: {reason}", { reason: said(reason) }));
    return [h("b", proposals[record.proposal]), whole({ text: quoted }), why];
  }
  if (typeof record.details.body !== "string") return old ? diff(old.text, record.text) : whole(record);
  return [
    typeof old?.details.body === "string" && diff(old.details.body, record.details.body),
    skillText(record.details),
  ];
}

function pendingItem(record, { replaces, contradicts, links }) {
  const turns = (exact) => links.conversations.filter(({ cited }) => cited === exact).map(({ turn }) => turn);
  return [
    proposed(record, replaces),
    facts(record, open(record)),
    record.waiting && h("p.reason", t("Waits because"), " ", h("b", said(record.waiting))),
    quotes(t("It contradicts"), contradicts),
    quotes(t("Evidence"), [...links.memories, ...turns(true)]),
    quotes(t("It cites nothing. This was said just before it"), turns(false)),
  ];
}

const conflictItem = ({ newer, older }) => h(".pair", side(t("Newer"), newer), side(t("Older"), older));

function suggestionItem({ action, reason, record, other }) {
  const names = { merge: t("Merge"), supersede: t("Replace"), archive: t("Archive"), promote: t("Share more widely") };
  return [
    h("p.reason", badge(names[action], "warn"), " ", t(reason)),
    other
      ? h(".pair", side(t("Goes"), record), side(t("Stays"), other))
      : [text(record.text), facts(record, open(record))],
  ];
}

const keyOf = ({ id, newer, older }) => id ?? newer.id + older.id;
const ids = (items) => ({ ids: items.map(({ id }) => id) });

function settle(operation, outcome) {
  return async (items) => {
    const [first] = await change(operation, ids(items));
    await done(outcome, first.id);
  };
}

/** A memory may be in several pairs, so a pair whose one side has just been replaced is passed over. */
function resolve(kept, rival, both = false) {
  return async (pairs) => {
    const gone = new Set();
    for (const pair of pairs) {
      if (gone.has(pair[kept].id) || gone.has(pair[rival].id)) continue;
      await change("resolve", { id: pair[kept].id, other: pair[rival].id, both });
      if (!both) gone.add(pair[rival].id);
    }
    if (pairs.length === 1) await done(t("Resolved"), pairs[0][kept].id);
    else toast(t("Resolved. Each can be undone in its memory's history."));
  };
}

const queues = () => ({
  pending: {
    title: t("Pending writes"),
    draw: pendingItem,
    evidence: (items) => call("evidence", ids(items)),
    advice: t("An agent's risky writes wait here until you decide."),
    verdicts: [
      ["a", t("Approve"), settle("approve", t("Approved"))],
      ["r", t("Reject"), settle("reject", t("Rejected"))],
    ],
  },
  conflicts: {
    title: t("Conflicts"),
    draw: conflictItem,
    advice: t("Memories that contradict each other appear here."),
    verdicts: [
      ["a", t("Keep the newer"), resolve("newer", "older")],
      ["r", t("Keep the older"), resolve("older", "newer")],
      ["b", t("Keep both"), resolve("newer", "older", true)],
    ],
  },
  suggestions: {
    title: t("Suggestions"),
    draw: suggestionItem,
    advice: t("Upkeep suggests what to merge or archive. It runs by itself, or with this command."),
    command: "harkback upkeep",
    verdicts: [
      ["a", t("Accept"), settle("accept", t("Accepted"))],
      ["r", t("Dismiss"), (items) => call("dismiss", ids(items)).then(() => toast(t("Dismissed")))],
    ],
  },
});

function verdictButtons({ verdicts }, items, style) {
  const carryOut = (act) => async () => {
    // A row that is on its way out must not take a second verdict.
    if (isBusy()) return;
    items.forEach((item) => state.visit.picked.delete(keyOf(item)));
    await act(items).finally(refresh);
  };
  return verdicts.map(([key, label, act]) => button(label, carryOut(act), { key, style: key === "a" && style }));
}

async function list(queue, items) {
  const [{ visit }, batch] = [state, h(".actions")];
  const box = (label, key, onchange, checked) =>
    h("input", { type: "checkbox", "aria-label": label, "data-key": key, onchange, checked });
  const update = () => {
    const picked = items.filter((_, place) => boxes[place].checked);
    visit.picked = new Set(picked.map(keyOf));
    all.checked = picked.length === items.length;
    all.indeterminate = picked.length > 0 && !all.checked;
    fill(
      batch,
      picked.length && [h("b", t("{n} selected", { n: picked.length })), verdictButtons(queue, picked, "primary")],
    );
  };
  const boxes = items.map((item) => box(t("Select"), "x", update, visit.picked?.has(keyOf(item))));
  const all = box(t("Select all"), "*", () => update(boxes.forEach((each) => (each.checked = all.checked))));
  update();
  const evidence = await queue.evidence?.(items);
  const row = (item, place) =>
    h(
      "article.row.item",
      { "data-row": true, tabindex: 0, "data-start": place === 0 },
      boxes[place],
      h(".grow", queue.draw(item, evidence?.[place]), h(".actions", verdictButtons(queue, [item], "agree"))),
    );
  return h(".card.rows", h(".batch", h("label", all, t("Select all")), batch), items.map(row));
}

export async function review() {
  const { project, visit } = state;
  const [pending, conflicts, suggested] = await Promise.all([
    call("pending", { project, limit: MOST }),
    call("conflicts", { project, limit: MOST }),
    call("suggestions", { limit: MOST }),
  ]);
  const suggestions = suggested.filter(({ record }) => !project || [null, project].includes(record.project));
  const [all, kinds] = [{ pending, conflicts, suggestions }, queues()];
  // A queue that has just been emptied stays in view, so that a key meant for it does not fall on the next.
  const chosen = (visit.queue ??= Object.keys(all).find((name) => all[name].length) ?? "pending");
  const [queue, items] = [kinds[chosen], all[chosen]];
  const options = Object.keys(all).map((name) => [name, [kinds[name].title, h("b.count", number(all[name].length))]]);
  return [
    header(t("Review"), t("Decide what your agents may believe.")),
    h(
      ".bar",
      tabs(t("Review"), options, chosen, (name) => refresh((visit.queue = name))),
    ),
    items.length
      ? await list(queue, items.slice(0, SHOWN))
      : empty("check", t("All clear"), queue.advice, queue.command),
    items.length > SHOWN && h("p.faint.more", t("and {n} more", { n: items.length - SHOWN })),
  ];
}
