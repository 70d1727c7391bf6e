// Two texts as one, with what went and what came marked.

import { h } from "../dom.js";

const MOST_CELLS = 1_000_000;
const CONTEXT = 160;
const WORDS = /\p{Script=Han}|(?:(?!\p{Script=Han})[\p{L}\p{N}_])+|\s+|./gsu;
const LINES = /[^\n]*\n|[^\n]+/g;

/** The longest common subsequence, as [tag, piece] pairs. */
function compare(old, now) {
  const width = now.length + 1;
  const common = new Uint16Array((old.length + 1) * width);
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = now.length - 1; j >= 0; j--) {
      const cell = i * width + j;
      common[cell] =
        old[i] === now[j] ? common[cell + width + 1] + 1 : Math.max(common[cell + width], common[cell + 1]);
    }
  }
  const pieces = [];
  for (let i = 0, j = 0; i < old.length || j < now.length;) {
    const cell = i * width + j;
    if (old[i] === now[j]) {
      pieces.push(["span", old[i++]]);
      j++;
    } else if (j === now.length || (i < old.length && common[cell + width] >= common[cell + 1])) {
      pieces.push(["del", old[i++]]);
    } else pieces.push(["ins", now[j++]]);
  }
  return pieces;
}

/** By words if that is quick, else by lines, else as a whole. */
function pieces(before, after) {
  for (const unit of [WORDS, LINES]) {
    const [old, now] = [before, after].map((text) => text.match(unit) ?? []);
    if (old.length * now.length <= MOST_CELLS) return compare(old, now);
  }
  return [
    ["del", before],
    ["ins", after],
  ];
}

/** Changes that only a space keeps apart read better as one. */
function stretches(all) {
  const found = [];
  all.forEach(([tag, piece], place) => {
    const bridge = piece === " " && found.at(-1)?.span === "" && (all[place + 1]?.[0] ?? "span") !== "span";
    const same = tag === "span" && !bridge;
    if (!found.length || same !== (found.at(-1).span !== "")) found.push({ span: "", del: "", ins: "" });
    for (const each of tag === "span" && bridge ? ["del", "ins"] : [tag]) found.at(-1)[each] += piece;
  });
  return found;
}

const folded = (same) => (same.length > 3 * CONTEXT ? `${same.slice(0, CONTEXT)} ⋯ ${same.slice(-CONTEXT)}` : same);

export const diff = (before, after) =>
  h(
    "p.text.diff",
    { dir: "auto" },
    stretches(pieces(before, after)).map(({ span, del, ins }) => [
      folded(span),
      del && h("del", del),
      ins && h("ins", ins),
    ]),
  );
