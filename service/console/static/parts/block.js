// A block, as the agent gets it.

import { h } from "../dom.js";
import { folder, t } from "../words.js";

function line(words) {
  const [, label, rest] = words.match(/^(- \[.*?\])(.*)/s) ?? [];
  if (label) return [h("span.label", label), rest];
  return /^<\/?harkback/.test(words) ? h("span.frame", words) : words;
}

/** `silence` says why it is empty, and `most` how long it may be. */
export function blockCard(block, { project, silence, most }) {
  const place = project ? t("in {project}", { project: folder(project) }) : t("outside any project");
  return h(
    ".card.block",
    h(".line", h("h2.grow", t("What the agent gets")), h("span.faint", { title: project }, place)),
    block ? h("pre", block.split(/(?<=\n)/).map(line)) : h(".silence", h("b", t("Nothing")), h("p", silence)),
    block && most && h("p.faint", t("{n} of {most} characters", { n: [...block].length, most })),
    !project && h("p.faint", t("Choose a project in the menu to see what an agent gets there.")),
  );
}
