import { h } from "../dom.js";
import { linesOf, summaryCard } from "../parts/summary.js";
import { empty, header, paged } from "../parts/widgets.js";
import { call } from "../service.js";
import { state } from "../state.js";
import { t } from "../words.js";

const PAGE = 24;

function card(scene) {
  const lines = linesOf(scene);
  return summaryCard(scene, lines[0].startsWith("- ") ? t("scene") : lines.shift(), lines, 4);
}

export async function scenes() {
  const load = (shown) => call("sift", { project: state.project, kinds: ["scene"], limit: PAGE, offset: shown.length });
  const nothing = empty(
    "scenes",
    t("No scenes yet"),
    t("Learning makes one when several memories share a subject."),
    "harkback evolve",
  );
  return [
    header(t("Scenes"), t("Memories that belong together.")),
    await paged(PAGE, null, load, card, nothing, h(".tiles")),
  ];
}
