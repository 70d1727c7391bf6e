import { h } from "../dom.js";
import { badge, empty, header, placeOf, text, time } from "../parts/widgets.js";
import { call } from "../service.js";
import { address, where } from "../state.js";
import { t } from "../words.js";

const card = (skill) =>
  h(
    "a.card.tile",
    { href: address("record", skill.id), "data-row": true },
    h(
      ".line",
      h("h2.mono.grow", skill.name),
      badge(t(skill.state), { active: "good", pending: "warn", stale: "warn" }[skill.state]),
    ),
    text(skill.description),
    h(
      ".facts",
      skill.refinement && badge(t("A refinement waits for review"), "warn"),
      skill.scripts.length && badge(t("Has scripts"), "warn"),
      skill.edited_folders.length && badge(t("A published copy was edited"), "warn"),
      h("span", t("version {n}", { n: skill.version })),
      placeOf(skill),
      h("span", t("used once|used {n} times", { n: skill.loads + skill.recalls })),
      skill.last_used && time(skill.last_used),
    ),
  );

export async function skills() {
  const found = await call("skills", where());
  const advice = t("Learning proposes one when lessons or a procedure recur. You can also add your own.");
  return [
    header(t("Skills"), t("Instructions that your agents load when a task calls for them.")),
    found.length ? h(".tiles", found.map(card)) : empty("skills", t("No skills yet"), advice, "harkback skills --help"),
  ];
}
