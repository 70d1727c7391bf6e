// Toasts, dialogs, and what is said when something fails.

import { fill, h, icon } from "../dom.js";
import { call, change } from "../service.js";
import { refresh } from "../state.js";
import { said, t } from "../words.js";

const TOAST_MS = 10_000;
const offered = new Set();

/** With a `run`, it offers to roll that back. */
export function toast(text, { run, afterUndo = refresh, bad } = {}) {
  const undo = async () => {
    shown.remove();
    if (!(await rollBack({ run }))) return;
    toast(t("Undone"));
    afterUndo();
  };
  const shown = h(
    ".toast",
    { class: bad && "bad" },
    icon(bad ? "stop" : "check"),
    h("span", text),
    run && h("button.quiet", { "data-key": "u", onclick: undo }, t("Undo"), h("kbd", { "aria-hidden": "true" }, "u")),
  );
  fill(document.querySelector("#toasts"), shown);
  setTimeout(() => shown.remove(), TOAST_MS);
}

/** Say what was just done to a record, and offer to roll its run back. */
export async function done(text, id, afterUndo) {
  const [last] = await call("history", { id, limit: 1 });
  // A write that changed nothing leaves an older run on top, which is not this toast's to undo.
  const own = last?.source === "console" && Date.now() - new Date(last.at) < TOAST_MS && !offered.has(last.run);
  offered.add(last?.run);
  toast(text, { run: own && last.run, afterUndo });
}

/** Undo a `run` or a `change`. Nothing is returned if the user would rather keep what was changed since. */
export async function rollBack(target) {
  try {
    return await change("rollback", target);
  } catch (error) {
    if (error.status !== 409 || !error.message.includes("force the rollback")) throw error;
    const warning = h("p", t("It has been changed since. If you undo this step, the later change is lost with it."));
    const sure = await ask(t("Undo a later change too?"), warning, [["force", t("Undo anyway"), "danger"]]);
    return sure && change("rollback", { ...target, force: true });
  }
}

export function headline({ status }) {
  if (status === 0) return t("The service has stopped. Run harkback ui again.");
  if (status === 401) return t("You are not signed in. Run harkback ui again.");
  if (status === 404) return t("It is no longer there.");
  return status >= 500 ? t("That did not work.") : t("That was refused.");
}

export const explained = (error) =>
  error.status === 401 ? headline(error) : `${headline(error)} ${said(error.message)}`;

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
