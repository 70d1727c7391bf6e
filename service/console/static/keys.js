// The keyboard. A button or a field takes a key by naming it in `data-key`; `data-row` marks what j and k step through.

import { h } from "./dom.js";
import { ask } from "./parts/notices.js";
import { t } from "./words.js";

const TYPING = "textarea, select, input:not([type=checkbox])";

export function showKeys() {
  const keys = [
    ["1 – 9", t("Go to a page")],
    ["/", t("Search or filter")],
    ["j k", t("Next and previous item")],
    ["Enter", t("Open it")],
    ["n e p f", t("New, edit, pin, forget")],
    ["x *", t("Select one, select all")],
    ["a r b", t("Approve, reject, keep both")],
    ["u", t("Undo")],
    ["Ctrl+Enter", t("Save")],
    ["Esc", t("Leave a field")],
  ];
  const rows = keys.map(([names, meaning]) => [
    h(
      "dt",
      names.split(" ").map((name) => (name === "–" ? name : h("kbd", name))),
    ),
    h("dd", meaning),
  ]);
  ask(t("Keyboard"), h("dl.keys", rows), []);
}

function step(by) {
  const rows = [...document.querySelectorAll("[data-row]")];
  const place = rows.indexOf(document.activeElement.closest("[data-row]"));
  const next = rows[place < 0 ? 0 : place + by];
  next?.focus();
  return Boolean(next);
}

function press(key) {
  const named = `[data-key="${CSS.escape(key)}"]:enabled, a[data-key="${CSS.escape(key)}"]`;
  const shared = [...document.querySelectorAll(named)].findLast((each) => !each.closest("[data-row]"));
  const target = shared ?? document.activeElement.closest("[data-row]")?.querySelector(named);
  if (target?.matches(TYPING)) target.focus();
  else target?.click();
  return Boolean(target);
}

function handle({ key, target }) {
  if (target.matches(TYPING)) {
    if (key === "Escape") document.querySelector("main").focus();
    return key === "Escape" || (key === "ArrowDown" && target.type === "search" && step(1));
  }
  const onRow = target.matches("[data-row]");
  if (key === "j" || (onRow && key === "ArrowDown")) return step(1);
  if (key === "k" || (onRow && key === "ArrowUp")) return step(-1) || (key === "ArrowUp" && press("/"));
  return press(key);
}

export function listen() {
  addEventListener("keydown", (event) => {
    // An input method takes Escape and the arrows for itself, and a held key must not approve a whole queue.
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (event.repeat && !/^(j|k|Arrow.*)$/.test(event.key)) return;
    if (!document.querySelector("dialog[open]") && handle(event)) event.preventDefault();
  });
}
