import { h } from "../dom.js";
import { badge, empty, header, meter, paged, placeOf, recordLink, tabs, text, time } from "../parts/widgets.js";
import { call } from "../service.js";
import { refresh, where } from "../state.js";
import { t } from "../words.js";

const PAGE = 30;
let type = "";

const types = () => ({
  fix: t("Fix"),
  procedure: t("Procedure"),
  correction: t("Correction"),
  failure: t("Unsolved error"),
  fact: t("Fact"),
});

function row(record) {
  const { details } = record;
  const evidence = [
    badge(types()[details.type] ?? t("experience"), { fix: "good", failure: "bad", correction: "warn" }[details.type]),
    details.occurrences && h("span", t("seen once|seen {n} times", { n: details.occurrences })),
    details.sessions && h("span", t("in {n} session|in {n} sessions", { n: details.sessions.length })),
  ];
  return h(
    "a.row",
    { href: recordLink(record), "data-row": true },
    h(".grow", text(record.text), h(".facts", evidence, placeOf(record), time(record.at))),
    h(".scores", meter(t("Confidence"), record.confidence, "plain")),
  );
}

export async function experiences() {
  const load = (shown) => call("experiences", { ...where(), type: type || null, limit: PAGE, offset: shown.length });
  const advice = t("They are learned when an agent overcomes an error or repeats a procedure.");
  return [
    header(t("Experiences"), t("What worked and what did not, learned from tool calls.")),
    h(
      ".bar",
      tabs(t("Kind"), [["", t("All kinds")], ...Object.entries(types())], type, (chosen) => refresh((type = chosen))),
    ),
    await paged(PAGE, type, load, row, empty("experiences", t("No experiences yet"), advice, "harkback evolve")),
  ];
}
