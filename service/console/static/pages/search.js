// The playground: what a prompt or a tool call would be given, and what kept the rest out.

import { h, icon } from "../dom.js";
import { blockCard } from "../parts/block.js";
import { ranking } from "../parts/ranking.js";
import { empty, facts, header, live, meter, opening, searchField, section, tabs, text } from "../parts/widgets.js";
import { call } from "../service.js";
import { refresh, state, where } from "../state.js";
import { clip, folder, milliseconds, t } from "../words.js";

const asked = { occasion: "prompt", prompt: "", session: "", path: "", code: "", command: "" };

/** Each filter's name, and what it means. */
const filters = () => ({
  relevance: [t("Not relevant enough"), t("It is unlikely to answer the prompt, or a far better hit does.")],
  confidence: [t("Confidence too low"), t("It is below the setting recall_min_confidence.")],
  compatibility: [
    t("Other stack"),
    t("It holds for a language, framework or package manager that this project does not use."),
  ],
  "tool output": [t("Tool output"), t("Raw tool output can be searched, but is never injected.")],
  session: [t("Another session's"), t("It is kept to the session that wrote it.")],
  "in context": [t("Still in context"), t("The session said it, and can still read it.")],
  project: [t("Another project's"), t("An agent sees only its own project and what holds everywhere.")],
  pending: [t("Waits for approval"), t("It is given once you approve it in Review.")],
  expired: [t("Expired"), t("Its time is up.")],
  forgotten: [t("Forgotten"), t("Open it to restore it.")],
  archived: [t("Archived"), t("Open it to restore it.")],
  superseded: [t("Replaced"), t("A newer memory has taken its place.")],
  rejected: [t("Rejected"), t("You turned it down in Review.")],
  withdrawn: [t("Withdrawn"), t("A memory that came from it was forgotten, replaced or rejected.")],
  summary: [t("Only a summary"), t("It quotes other memories, which are recalled in its place.")],
  rank: [t("Ranked too low"), t("It did not reach recall's shortlist.")],
  duplicate: [t("Duplicate"), t("A better hit says the same.")],
  undone: [t("Undone"), t("You rejected or reverted what this reply did.")],
  momentary: [t("For the moment"), t("It was a remark for its own session.")],
  repeat: [t("Already given"), t("The session has had it.")],
  budget: [t("Over budget"), t("The block has no room left.")],
  "no news": [t("Nothing new"), t("It only asks or orders, or the prompt has no matter of its own.")],
  guard: [t("Injection guard"), t("It reads like an attempt to steer the agent.")],
  "small talk": [t("Small talk"), t("Recall does not look for an answer to small talk.")],
  "switched off": [t("Recall is off"), t("Switch it on in the settings.")],
});

/** With All projects chosen, it says where the agent would have to be. */
function verdict(stopped, { project }) {
  const only = project && !state.project && t("Injected only in {project}", { project: folder(project) });
  if (!stopped) return h("span.verdict.good", icon("check"), only || t("Injected"));
  const [name, rule] = stopped.split(": ");
  const [label, meaning] = filters()[name] ?? [name];
  return h(
    "span.verdict",
    { title: meaning, class: name !== "relevance" && "warn" },
    icon("stop"),
    label,
    rule && `: ${rule}`,
  );
}

function hitRow({ hit, stopped }) {
  const entry = hit.applies_to[hit.why.applies_to];
  return h(
    "a.row.hit",
    { ...opening(hit, hit.text), class: stopped ? "stopped" : "given" },
    h(
      ".grow",
      text(hit.text),
      facts(hit),
      entry ? h("p.faint", t("The call touches {entry}.", { entry })) : ranking(hit.why),
    ),
    h(
      ".scores",
      verdict(stopped, hit),
      !entry && meter(t("Relevance"), hit.relevance),
      meter(t("Confidence"), hit.confidence, "plain"),
    ),
  );
}

function stagesCard(stages) {
  const names = {
    encode: t("Encode the prompt"),
    filter: t("Apply filters"),
    channels: t("Search the channels"),
    relevance: t("Score relevance"),
    fetch: t("Fetch records"),
    decide: t("Decide and render"),
  };
  const total = Object.values(stages).reduce((sum, ms) => sum + ms, 0);
  let start = 0;
  const stage = ([name, ms]) => {
    const bar = h("i", { "--from": start / total, "--share": ms / total });
    start += ms;
    return [h("span", names[name] ?? name), h(".track", bar), h("b", milliseconds(ms))];
  };
  const title = h(".line", h("h2.grow", t("Time of each stage")), h("b.total", milliseconds(total)));
  return total > 0 && h(".card.stages", title, h(".waterfall", Object.entries(stages).map(stage)));
}

async function invitation(use) {
  if (state.overview.empty) {
    const advice = t(
      "Connect an agent, and its conversations will be found here. Or write a first memory under Memories.",
    );
    return empty("search", t("The store is empty"), advice, "harkback connect HOST");
  }
  const recent = await call("activity", { project: state.project, kinds: ["recall"], limit: 20 });
  const prompts = [...new Set(recent.map(({ event }) => event.details.prompt))].filter(Boolean).slice(0, 6);
  const chip = (prompt) => h("button.chip", { onclick: () => use(prompt) }, clip(prompt, 70));
  return [
    empty("search", t("Ask as you would ask your agent"), t("Nothing that you try here is logged or counts as given.")),
    prompts.length && h(".recent", section(t("Recent prompts"), h(".actions", prompts.map(chip)))),
  ];
}

function playground(hits, advice, ...beside) {
  const rows = hits.length ? h(".card.rows", hits.map(hitRow)) : empty("search", t("Nothing was found"), advice);
  return h(".playground", rows, h(".beside", beside));
}

async function forPrompt() {
  const session = asked.session.trim() || null;
  const found = await call("explain", { prompt: asked.prompt, session, unseen: true, ...where() });
  const { project, silenced } = found;
  const silence = silenced ? filters()[silenced][1] : t("No hit cleared the filters, so the agent is not disturbed.");
  return [
    session && !found.session && h("p.banner", t("No session has that name, so this is what a new one would get.")),
    playground(
      found.hits,
      t("Try other words, or choose another project."),
      blockCard(found.block, { project, silence, most: found.max_chars }),
      stagesCard(found.stages),
    ),
  ];
}

async function forCall() {
  const { project } = state;
  const [tool, args] =
    asked.occasion === "path"
      ? ["Edit", { file_path: asked.path.trim(), new_string: asked.code }]
      : ["Bash", { command: asked.command }];
  const block = await call("before_call", { tool, args, project, dry_run: true });
  return playground(
    block.hits.map((hit) => ({ hit })),
    t("To tie a memory to a path or a command, open it and choose Adjust."),
    blockCard(block.text, { project, silence: t("No memory applies to this call, so the agent is not disturbed.") }),
  );
}

export async function search() {
  const { occasion } = asked;
  const [label, optional, hint] = {
    prompt: [t("Type a prompt"), "session", t("In session (optional)")],
    path: [t("Type a file's path"), "code", t("New code (optional)")],
    command: [t("Type a shell command")],
  }[occasion];
  const found = h(".found");
  const update = live(found, async () => {
    if (asked[occasion].trim()) return occasion === "prompt" ? forPrompt() : forCall();
    if (occasion === "prompt") return invitation(use);
    const advice = t("Before a tool call, an agent is given what is known of the file, the command or the code.");
    return empty("experiences", t("Try a tool call"), advice);
  });
  const set = (name) => (value) => update((asked[name] = value));
  const field = searchField(label, asked[occasion], set(occasion), { id: occasion, "data-start": true });
  const use = (prompt) => set("prompt")((field.control.value = prompt));
  const second =
    optional &&
    h("input", {
      id: optional,
      value: asked[optional],
      placeholder: hint,
      "aria-label": hint,
      autocomplete: "off",
      oninput: (event) => set(optional)(event.target.value),
    });
  const occasions = [
    ["prompt", t("A prompt")],
    ["path", t("A file edit")],
    ["command", t("A command")],
  ];
  await update();
  return [
    header(
      t("Search"),
      t("See what an agent would be told, and why."),
      tabs(t("Occasion"), occasions, occasion, (chosen) => refresh((asked.occasion = chosen))),
    ),
    h(".bar.large", field, second),
    found,
  ];
}
