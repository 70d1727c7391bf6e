// The turns around one turn.

import { h } from "../dom.js";
import { action, purge } from "../parts/actions.js";
import {
  badge,
  button,
  header,
  kindBadge,
  marked,
  placeOf,
  recordLink,
  recordList,
  sessionName,
  time,
} from "../parts/widgets.js";
import { call } from "../service.js";
import { refresh, state } from "../state.js";
import { clip, t } from "../words.js";

const REACH = 12;
const MOST = 999;
const FOLDED_CHARS = 700;

function words(turn, chosen) {
  const { unfolded } = state.visit.view;
  const tag = turn.role === "tool" ? "pre" : "p.text";
  const most = chosen ? 4 * FOLDED_CHARS : turn.role === "tool" ? FOLDED_CHARS / 3 : FOLDED_CHARS;
  const whole = (chosen && marked(turn.text)) || (unfolded.has(turn.id) && turn.text);
  const shown = h(tag, { dir: "auto" }, whole || clip(turn.text, most));
  const unfold = () => {
    unfolded.add(turn.id);
    shown.textContent = turn.text;
    shown.parentElement.focus({ preventScroll: true });
    more.remove();
  };
  const more = !whole && turn.text.length > most && button(t("Show all"), unfold, { style: "quiet" });
  return [shown, more];
}

function bubble(turn, chosen) {
  const standing =
    turn.status === "active"
      ? action(t("Forget"), t("Forgotten"), "forget", turn, { picture: "hide" })
      : action(t("Restore"), t("Restored"), "unforget", turn, { picture: "undo" });
  return h(
    "article.turn",
    {
      id: `turn-${turn.id}`,
      class: chosen && "chosen",
      tabindex: -1,
      "data-role": turn.role,
      "data-row": true,
      "data-start": chosen,
    },
    h(
      ".facts",
      kindBadge(turn),
      turn.speaker && h("span", turn.speaker),
      time(turn.at),
      turn.status !== "active" && badge(t(turn.status), "bad"),
    ),
    words(turn, chosen),
    chosen && h(".actions", standing, purge(turn)),
  );
}

export async function conversation(id) {
  const view = (state.visit.view ??= { before: REACH, after: REACH, unfolded: new Set() });
  // One more on each side shows whether there are more.
  const [around, links] = await Promise.all([
    call("around", { id, before: view.before + 1, after: view.after + 1 }),
    call("links", { id }),
  ]);
  const place = around.findIndex((turn) => turn.id === id);
  const [first, last] = [Math.max(place - view.before, 0), place + view.after];
  const chosen = around[place];
  const bubbles = around.slice(first, last + 1).map((turn) => bubble(turn, turn === chosen));
  const widen = (side, label, next) => {
    if (!next) return null;
    if (view[side] === MOST) return h("a.button.more", { href: recordLink(next) }, label);
    const act = () => refresh(Object.assign(view, { [side]: Math.min(view[side] + 3 * REACH, MOST), next: next.id }));
    return button(label, act, { style: "more" });
  };
  bubbles.find((each) => each.id === `turn-${view.next}`)?.setAttribute("data-fresh", "");
  view.next = null;
  return [
    header(t("Conversation"), h("span.facts", chosen.session && sessionName(chosen.session), placeOf(chosen))),
    h(
      ".thread",
      recordList(t("Learned from the marked turn"), links.used_by),
      widen("before", t("Earlier turns"), around[first - 1]),
      bubbles,
      widen("after", t("Later turns"), around[last + 1]),
    ),
  ];
}
