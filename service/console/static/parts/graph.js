// A record, the memories that it was made of, and the conversations behind them, from left to right.

import { h, icon, svg } from "../dom.js";
import { address } from "../state.js";
import { clip, t } from "../words.js";
import { kindBadge, recordLink, sessionName, time } from "./widgets.js";

const recordNode = (record, to) => ({
  key: record.id,
  to,
  href: recordLink(record),
  head: [kindBadge(record), record.status !== "active" && t(record.status)],
  text: record.text,
});

const conversationNode = ({ session, turn }) => ({
  key: turn.id,
  to: [],
  href: address("conversation", turn.id),
  head: [icon("chat"), sessionName(session), time(turn.at)],
  text: turn.text,
});

function columnsOf(record, { memories, conversations, used_by }) {
  const sources = (id) => conversations.filter(({ behind }) => behind.includes(id)).map(({ turn }) => turn.id);
  const own = { ...recordNode(record, [...memories.map(({ id }) => id), ...sources(record.id)]), href: null };
  return [
    [t("Used by"), used_by.map((user) => recordNode(user, [record.id]))],
    [t("This record"), [own]],
    [t("Memories"), memories.map((memory) => recordNode(memory, sources(memory.id)))],
    [t("Conversations"), conversations.map(conversationNode)],
  ].filter(([, nodes]) => nodes.length);
}

export function graph(record, links) {
  const columns = columnsOf(record, links);
  const rows = Math.max(...columns.map(([, nodes]) => nodes.length));
  // A node takes four fifths of its column's width, and the gap after it the rest.
  const width = 100 / (columns.length - 0.2);
  // A short column stays near the top, where it is seen without scrolling.
  const height = (row, count) => ((row + 0.5 + Math.max(Math.min(rows, 5) - count, 0) / 2) / rows) * 100;
  const nodes = columns.flatMap(([, own], column) =>
    own.map((node, row) => ({ ...node, x: column * width, y: height(row, own.length) })),
  );
  const edges = nodes.flatMap((from) =>
    nodes
      .filter(({ key }) => from.to.includes(key))
      .map((to) => {
        const [start, bend] = [from.x + width * 0.8, to.x - width * 0.1];
        const d = `M${start} ${from.y}C${bend} ${from.y} ${bend} ${to.y} ${to.x} ${to.y}`;
        return { ends: [from.key, to.key], path: svg("path", { d }) };
      }),
  );
  const light = (key) => () => edges.forEach(({ ends, path }) => path.classList.toggle("lit", ends.includes(key)));
  const draw = ({ key, href, head, text, x, y }) => {
    const lighting = { onpointerenter: light(key), onfocus: light(key), onpointerleave: light(), onblur: light() };
    const attributes = { href, "--x": `${x}%`, "--y": `${y}%`, ...lighting };
    return h(href ? "a.node" : ".node.own", attributes, h(".facts", head), h("p", { dir: "auto" }, clip(text, 200)));
  };
  return h(
    ".card.graph",
    { "--rows": rows, "--columns": columns.length, "--width": `${width * 0.8}%` },
    h(
      ".heads",
      columns.map(([title]) => h("h3", title)),
    ),
    h(
      ".canvas",
      svg(
        "svg",
        { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
        edges.map(({ path }) => path),
      ),
      nodes.map(draw),
    ),
    links.left_out && h("p.faint", t("and {n} more", { n: links.left_out })),
  );
}
