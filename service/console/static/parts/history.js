// A record's steps, each as a diff that can be undone.

import { h } from "../dom.js";
import { call, change } from "../service.js";
import { go } from "../state.js";
import { clip, percent, t } from "../words.js";
import { diff } from "./diff.js";
import { ask, toast } from "./notices.js";
import { button, time } from "./widgets.js";

async function target(step) {
  if (!step.others) return { run: step.run };
  const choice = await ask(
    t("Undo more than this?"),
    h("p", t("The same run made {n} other change.|The same run made {n} other changes.", { n: step.others })),
    [["run", t("Undo the whole run")], step.change && ["change", t("Undo only this"), "primary"]].filter(Boolean),
  );
  return choice && { [choice]: step[choice] };
}

/** Undoing the step that made this version leaves the one before it, or nothing. */
async function undo(record, step) {
  const chosen = await target(step);
  if (!chosen) return;
  const { run } = await change("rollback", chosen);
  const remains = await call("get", { id: record.id }).then(
    ({ id }) => id,
    () => record.supersedes,
  );
  const redo = () => change("rollback", { run }).then(() => go("record", record.id));
  toast(run ? t("Undone") : t("That was undone already"), { undo: run && redo });
  go(...(remains ? ["record", remains] : ["memories"]));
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
    h(".facts", Object.entries(fields).map(field), reason && h("span", t("Reason: {reason}", { reason }))),
  ];
}

export function history(record, { steps }) {
  const item = (step) =>
    h(
      "li",
      h(
        ".line",
        h("b", t(step.action)),
        h(
          ".facts.grow",
          step.action !== "sync" && h("span", step.author === "user" ? t("by you") : t("by the agent")),
          h("span", t("through {source}", step)),
          time(step.at),
        ),
        button(t("Undo"), () => undo(record, step), { picture: "undo", style: "quiet" }),
      ),
      body(step),
    );
  return h("ol.card.history", steps.map(item));
}
