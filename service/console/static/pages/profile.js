// What the next session will be told at its start.

import { h } from "../dom.js";
import { blockCard } from "../parts/block.js";
import { header, recordList, select } from "../parts/widgets.js";
import { call } from "../service.js";
import { refresh, state } from "../state.js";
import { t } from "../words.js";

let chosen = null;

export async function profile() {
  const { project, overview } = state;
  const hosts = Object.entries(overview.hosts);
  const host = Object.hasOwn(overview.hosts, chosen) ? chosen : hosts[0]?.[0];
  // Without a session, nothing is logged or counts as given.
  const [block, on, size] = await Promise.all([
    call("profile", { project, host }),
    ...["profile_enabled", "profile_max_chars"].map((name) => call("config_get", { name })),
  ]);
  const silence =
    on.value && overview.enabled
      ? t("Rules and preferences appear here once you have stated or pinned some.")
      : t("Switch it on in the settings.");
  return [
    header(
      t("Profile"),
      t("What the next session will be told at its start."),
      hosts.length > 1 && select(t("Agent"), hosts, host, (name) => refresh((chosen = name)), "host"),
    ),
    blockCard(block.text, { project, silence, most: size.value }),
    recordList(t("Where it comes from"), block.hits),
  ];
}
