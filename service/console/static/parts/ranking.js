// How a hit was found.

import { h } from "../dom.js";
import { number, t } from "../words.js";

const CHANNELS = ["keyword", "bigram", "vector"];

function channel(name, found) {
  const title = found ? t("Score {score}", { score: number(found.score, 2) }) : t("This channel did not find it");
  return h("span.channel", { class: found ? name : "missed", title }, t(name), h("b", found ? `#${found.rank}` : "–"));
}

const boost = ([name, odds]) =>
  h(
    "span.boost",
    { title: t("A boost, in log-odds") },
    `${t(name)} ${odds > 0 ? "+" : "−"}${number(Math.abs(odds), 1)}`,
  );

export const ranking = (why) =>
  h(
    ".channels",
    CHANNELS.map((name) => channel(name, why[name])),
    Object.entries(why.boosts ?? {})
      .filter(([, odds]) => Math.abs(odds) >= 0.1)
      .map(boost),
  );
