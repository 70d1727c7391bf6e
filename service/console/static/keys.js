// The keyboard. A button takes a key by naming it in `data-key`; `data-row` marks what j and k step through.

import { h } from "./dom.js";
import { ask } from "./parts/notices.js";
import { go, isBusy, state } from "./state.js";
import { t } from "./words.js";

const TYPING = "textarea, select, input:not([type=checkbox])";
const NO_COMMAND = /^(?![abefjknprux])\p{L}$/iu;
const PAUSE_MS = 1000;
/** What has been typed since `/`, while its field is not there yet. */
let ahead = null;
let proseUntil = 0;

export function showKeys() {
  const keys = [
    ["0 – 9", t("Go to a page")],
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
  const next = place < 0 ? rows.find((row) => row.getBoundingClientRect().bottom > 0) : rows[place + by];
  next?.focus();
  return Boolean(next);
}

function press(key) {
  const named = `[data-key="${CSS.escape(key)}"]:enabled, a[data-key="${CSS.escape(key)}"]`;
  const shared = [...document.querySelectorAll(named)].findLast((each) => !each.closest("[data-row]"));
  const target = shared ?? document.activeElement.closest("[data-row]")?.querySelector(named);
  // A page that is on its way out takes no key that was meant for the next.
  if (!(isBusy() && target?.closest("main"))) target?.click();
  return Boolean(target);
}

function seek() {
  ahead = "";
  if (!isBusy()) landed();
  return true;
}

/** A page is on the screen. If it has no field for `/`, Search has. */
export function landed() {
  if (ahead === null) return;
  const field = document.querySelector('[data-key="/"]');
  if (!field && state.overview && !location.hash.startsWith("#/search")) return go("search");
  field?.focus();
  if (field && ahead) Object.assign(field, { value: ahead }).dispatchEvent(new InputEvent("input"));
  ahead = null;
}

/** A letter that is no command shows that someone is typing words, with no field to take them. */
function isProse(key, now) {
  const found = NO_COMMAND.test(key) || (now < proseUntil && /^[\p{L}\p{N} ]$/u.test(key));
  if (found) proseUntil = now + PAUSE_MS;
  return found;
}

function handle({ key, target, timeStamp }) {
  if (ahead !== null && key.length === 1) return Boolean((ahead += key));
  if (target.matches(TYPING)) {
    if (key === "Escape") document.querySelector("main").focus();
    return key === "Escape" || (key === "ArrowDown" && target.type === "search" && step(1));
  }
  if (key === "/") return seek();
  if (isProse(key, timeStamp)) return true;
  const onRow = target.matches("[data-row]");
  if (key === "j" || (onRow && key === "ArrowDown")) return step(1);
  if (key === "k" || (onRow && key === "ArrowUp")) return step(-1) || (key === "ArrowUp" && seek());
  return press(key);
}

export function listen() {
  // By the second click of a double click, another button may be under the pointer.
  const once = (event) => event.detail > 1 && event.target.closest("button") && event.stopPropagation();
  addEventListener("click", once, { capture: true });
  addEventListener("keydown", (event) => {
    // An input method takes Escape and the arrows for itself, and a held key must not approve a whole queue.
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (event.repeat && !/^(j|k|Arrow.*)$/.test(event.key)) return;
    if (!document.querySelector("dialog[open]") && handle(event)) event.preventDefault();
  });
}
