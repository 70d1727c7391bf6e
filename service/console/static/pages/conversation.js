// The turns around one turn.

import { h } from "../dom.js";
import { action, purge } from "../parts/actions.js";
import { badge, button, header, kindBadge, placeOf, recordRow, section, sessionName, time } from "../parts/widgets.js";
import { call } from "../service.js";
import { refresh } from "../state.js";
import { clip, t } from "../words.js";

const REACH = 12;
const FOLDED_CHARS = 700;
let view = {};

function words(turn, whole) {
  const tag = turn.role === "tool" ? "pre" : "p.text";
  const most = whole ? 4 * FOLDED_CHARS : turn.role === "tool" ? FOLDED_CHARS / 3 : FOLDED_CHARS;
  const shown = h(tag, { dir: "auto" }, clip(turn.text, most));
  const unfold = () => {
    shown.textContent = turn.text;
    more.remove();
  };
  const more = turn.text.length > most && button(t("Show all"), unfold, { style: "quiet" });
  return [shown, more];
}

function bubble(turn, chosen) {
  const standing =
    turn.status === "active"
      ? action(t("Forget"), t("Forgotten"), "forget", turn, { picture: "hide" })
      : action(t("Restore"), t("Restored"), "unforget", turn, { picture: "undo" });
  return h(
    "article.turn",
    { "data-role": turn.role, "data-row": true, tabindex: -1, class: chosen && "chosen", "data-start": chosen },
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
  if (view.id !== id) view = { id, before: REACH, after: REACH };
  const [turns, links] = await Promise.all([call("around", view), call("links", { id })]);
  const chosen = turns.find((turn) => turn.id === id);
  const widen = (side) => () => refresh((view[side] = Math.min(view[side] + 3 * REACH, 1000)));
  const later = turns.at(-1).position - chosen.position === view.after;
  return [
    header(t("Conversation"), h("span.facts", chosen.session && sessionName(chosen.session), placeOf(chosen))),
    h(
      ".thread",
      links.used_by.length &&
        section(
          t("Learned from the marked turn"),
          h(
            ".card.rows",
            links.used_by.map((made) => recordRow(made)),
          ),
        ),
      chosen.position > view.before && button(t("Earlier turns"), widen("before"), { style: "more", id: "earlier" }),
      turns.map((turn) => bubble(turn, turn === chosen)),
      later && button(t("Later turns"), widen("after"), { style: "more", id: "later" }),
    ),
  ];
}
