// Toasts, dialogs, and what is said when something fails.

import { fill, h, icon } from "../dom.js";
import { call, change } from "../service.js";
import { refresh } from "../state.js";
import { t } from "../words.js";
import { cause } from "./causes.js";

const TOAST_MS = 10_000;
const offered = new Set();

export function toast(text, { undo, bad } = {}) {
  const undoing = async () => {
    shown.remove();
    await undo();
    toast(t("Undone"));
  };
  const shown = h(
    ".toast",
    { class: bad && "bad" },
    icon(bad ? "stop" : "check"),
    h("span", text),
    undo &&
      h("button.quiet", { "data-key": "u", onclick: undoing }, t("Undo"), h("kbd", { "aria-hidden": "true" }, "u")),
  );
  fill(document.querySelector("#toasts"), shown);
  setTimeout(() => shown.remove(), TOAST_MS);
}

/** Say what was just done to a record, and offer to roll its run back. */
export async function done(text, id, afterUndo = refresh) {
  const [last] = await call("history", { id, limit: 1 });
  // A write that changed nothing leaves an older run on top, which is not this toast's to undo.
  const own = last?.source === "console" && Date.now() - new Date(last.at) < TOAST_MS && !offered.has(last.run);
  offered.add(last?.run);
  toast(text, { undo: own && (() => change("rollback", { run: last.run }).then(() => afterUndo())) });
}

export function headline({ status, message }) {
  if (status === 0) return t("The service has stopped. Run harkback ui again.");
  if (status === 401) return t("You are not signed in. Run harkback ui again.");
  if (status === 404) return t("It is no longer there.");
  return `${status < 500 ? t("That was refused.") : t("That did not work.")}${cause(message) ?? ""}`;
}

export const explained = (error) => (error.status === 401 ? headline(error) : `${headline(error)} ${error.message}`);

export const report = (error) => toast(explained(error), { bad: true });

/** A dialog. Each choice is [value, label, style]; the answer is the chosen value, or "". */
export function ask(title, body, choices) {
  const button = ([value, label, style]) => h("button", { class: style, onclick: () => dialog.close(value) }, label);
  const dialog = h(
    "dialog",
    { "aria-label": title },
    h("h2", title),
    body,
    h(".actions.end", [["", choices.length ? t("Cancel") : t("Close")], ...choices].map(button)),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue);
    });
  });
}
