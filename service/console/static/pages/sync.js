// What is shared through PostgreSQL, and how the last exchange went.

import { h } from "../dom.js";
import { ask, toast } from "../parts/notices.js";
import { badge, button, empty, header, properties, section, text, time } from "../parts/widgets.js";
import { call } from "../service.js";
import { refresh, state } from "../state.js";
import { folder, said, t } from "../words.js";

const QUOTED = 5;

const named = (project) => (project ? { project } : { user_wide: true });

async function exchange() {
  const report = await call("sync").finally(refresh);
  toast(t("Sent {sent} and received {received}. Waiting for review: {pending}. Refused: {refused}.", report));
}

async function share(project) {
  const { readers, leaving } = await call("sync_add", { ...named(project), dry_run: true });
  const body = [
    h("p", t("These roles will see it: {roles}.", { roles: readers.join(", ") })),
    h("p", t("{n} memory leaves this machine.|{n} memories leave this machine.", { n: leaving.length })),
    leaving.slice(0, QUOTED).map((record) => h(".quote", text(record.text, 200))),
    leaving.length > QUOTED && h("p.faint", t("and {n} more", { n: leaving.length - QUOTED })),
  ];
  if (!(await ask(t("Share it?"), body, [["share", t("Share"), "primary"]]))) return;
  await call("sync_add", named(project));
  await exchange();
}

async function stop({ project, remote }) {
  const body = h("p", t("This store and the server each keep what they have."));
  if (!(await ask(t("Stop sharing"), body, [["stop", t("Stop sharing"), "primary"]]))) return;
  await call("sync_remove", named(project ?? remote));
  refresh();
}

const row = (title, facts, action) => h(".row.shared", h(".grow", h("b", title), h(".facts", facts)), action);

function sharedRow(shared) {
  const { project, remote, unsent } = shared;
  const standing = unsent
    ? badge(t("{n} change to send|{n} changes to send", { n: unsent }), "warn")
    : badge(t("All sent"), "good");
  return row(
    remote ? folder(project ?? remote) : t("What holds in every project"),
    [standing, remote && h("span.mono", remote)],
    button(t("Stop sharing"), () => stop(shared), { style: "quiet" }),
  );
}

const unsharedRow = (project) =>
  row(
    project ? folder(project) : t("What holds in every project"),
    badge(t("Not shared")),
    button(t("Share"), () => share(project)),
  );

export async function sync() {
  const { server, role, shares, trusted, last, trouble } = await call("sync_status");
  const now = server && button(t("Sync now"), exchange, { picture: "sync", style: "primary", id: "sync" });
  const top = [
    header(t("Sync"), t("Share memories between your machines, and with your team."), now),
    trouble && h("p.banner", { role: "alert" }, said(trouble)),
  ];
  if (!server) {
    const advice = t("Nothing leaves this machine until you join a PostgreSQL server and share a project.");
    return [top, empty("sync", t("No server has been joined"), advice, "harkback sync join URL")];
  }
  const unshared = [...new Set([state.project, null])].filter(
    (project) => !shares.some((shared) => (project ? shared.project === project : !shared.remote)),
  );
  const standing = properties([
    [t("Server"), h("span.mono", server)],
    [t("Your role"), role],
    [t("Last exchange"), last ? time(last) : t("none yet")],
    [t("Trusted without review"), trusted.join(", ") || t("nobody")],
  ]);
  return [
    top,
    h(".card.padded", standing),
    section(t("What is shared"), h(".card.rows", shares.map(sharedRow), unshared.map(unsharedRow))),
  ];
}
