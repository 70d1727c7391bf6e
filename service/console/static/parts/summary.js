// A scene or a persona, as a card.

import { h } from "../dom.js";
import { clip, t } from "../words.js";
import { badge, placeOf, recordLink, time } from "./widgets.js";

export function summaryCard(record, title, lines, most) {
  return h(
    "a.card.tile",
    { href: recordLink(record), "data-row": true },
    h("h2", { dir: "auto" }, clip(title, 120)),
    h(
      "ul",
      lines.slice(0, most).map((line) => h("li", { dir: "auto" }, clip(line.replace(/^- /, ""), 240))),
    ),
    lines.length > most && h("p.faint", t("and {n} more", { n: lines.length - most })),
    h(
      ".facts",
      record.cites.length && badge(t("{n} memory|{n} memories", { n: record.cites.length })),
      record.author === "user" && badge(t("In your words"), "good"),
      record.kind === "scene" && placeOf(record),
      record.details.version && h("span", t("version {n}", { n: record.details.version })),
      time(record.updated),
    ),
  );
}

export const linesOf = (record) => record.text.split("\n").filter((line) => line.trim());
