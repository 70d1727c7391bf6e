// A record's steps, each as a diff that can be undone.

import { h } from "../dom.js";
import { call } from "../service.js";
import { go } from "../state.js";
import { clip, percent, said, t } from "../words.js";
import { diff } from "./diff.js";
import { ask, rollBack, toast } from "./notices.js";
import { badge, button, through, time } from "./widgets.js";

async function target(step) {
  const made = step.action === "create" || (step.after && !step.before);
  if (!step.others && !made) return { run: step.run };
  const body = [
    made && h("p", t("This step made the record. Its text stays under Memories, Undone, until you purge it.")),
    step.others &&
      h("p", t("The same run made {n} other change.|The same run made {n} other changes.", { n: step.others })),
  ];
  const choices = step.others
    ? [["run", t("Undo the whole run")], step.change && ["change", t("Undo only this"), "primary"]].filter(Boolean)
    : [["run", t("Take it back"), "primary"]];
  const choice = await ask(made ? t("Take the record back?") : t("Undo more than this?"), body, choices);
  return choice && { [choice]: step[choice] };
}

/** Undoing the step that made this version leaves the one before it, if there is one. */
async function undo(record, step) {
  const chosen = await target(step);
  const undone = chosen && (await rollBack(chosen));
  if (!undone) return;
  const remains = await call("get", { id: record.id }).then(
    ({ id }) => id,
    () => record.supersedes,
  );
  const afterUndo = () => go("record", record.id);
  toast(undone.run ? t("Undone") : t("That was undone already"), { run: undone.run, afterUndo });
  go("record", remains ?? record.id);
}

function shown(value) {
  if (typeof value === "number") return percent(value);
  if (typeof value === "boolean") return value ? t("yes") : t("no");
  return Array.isArray(value) ? value.join(", ") || "–" : t(value);
}

function body({ before, after, fields, reason }) {
  const field = ([name, [old, now]]) => h("span", `${t(name)}: `, h("del", shown(old)), " → ", h("ins", shown(now)));
  return [
    before && after ? diff(before, after) : after && h("p.text.diff", { dir: "auto" }, clip(after, 600)),
    h(".facts", Object.entries(fields).map(field), reason && h("span", t("Reason: {reason}", { reason: said(reason) }))),
  ];
}

export function history(record, { steps }) {
  const item = (step) =>
    h(
      "li",
      { class: step.undone && "undone" },
      h(
        ".line",
        h("b", step.action === "create" && step.before ? t("Replace") : t(step.action)),
        h(
          ".facts.grow",
          step.action !== "sync" && h("span", step.author === "user" ? t("by you") : t("by the agent")),
          h("span", through(step)),
          time(step.at),
        ),
        step.undone
          ? badge(t("Undone"))
          : button(t("Undo"), () => undo(record, step), { picture: "undo", style: "quiet" }),
      ),
      body(step),
    );
  return h("ol.card.history", steps.map(item));
}
