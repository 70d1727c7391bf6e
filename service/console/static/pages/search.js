// The playground: what a prompt would be given, and what kept the rest out.

import { h, icon } from "../dom.js";
import { ranking } from "../parts/ranking.js";
import { empty, facts, header, live, meter, recordLink, searchField, section, text } from "../parts/widgets.js";
import { call } from "../service.js";
import { state, where } from "../state.js";
import { clip, folder, milliseconds, t } from "../words.js";

const asked = { prompt: "", session: "" };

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

function verdict(stopped) {
  if (!stopped) return h("span.verdict.good", icon("check"), t("Injected"));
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

const hitRow = ({ hit, stopped }) =>
  h(
    "a.row.hit",
    { href: recordLink(hit), "data-row": true, class: stopped ? "stopped" : "given" },
    h(".grow", text(hit.text), facts(hit), ranking(hit.why)),
    h(
      ".scores",
      verdict(stopped),
      meter(t("Relevance"), hit.relevance),
      meter(t("Confidence"), hit.confidence, "plain"),
    ),
  );

function blockCard({ block, max_chars, project, silenced }) {
  const line = (words) => {
    const [, label, rest] = words.match(/^(- \[.*?\])(.*)/s) ?? [];
    return label ? [h("span.label", label), rest] : h("span.frame", words);
  };
  const place = project ? t("in {project}", { project: folder(project) }) : t("outside any project");
  const silence = silenced ? filters()[silenced][1] : t("No hit cleared the filters, so the agent is not disturbed.");
  return h(
    ".card.block",
    h(".line", h("h2.grow", t("What the agent gets")), h("span.faint", { title: project }, place)),
    block ? h("pre", block.split(/(?<=\n)/).map(line)) : h(".silence", h("b", t("Nothing")), h("p", silence)),
    block && h("p.faint", t("{n} of {most} characters", { n: [...block].length, most: max_chars })),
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

async function opening(use) {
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

async function results() {
  const explanation = await call("explain", {
    prompt: asked.prompt,
    session: asked.session.trim() || null,
    ...where(),
  });
  const hits = explanation.hits.length
    ? h(".card.rows", explanation.hits.map(hitRow))
    : empty("search", t("Nothing was found"), t("Try other words, or choose another project."));
  return h(".playground", hits, h(".beside", blockCard(explanation), stagesCard(explanation.stages)));
}

export async function search() {
  const found = h("div");
  const update = live(found, () => (asked.prompt.trim() ? results() : opening(use)));
  const set = (name) => (value) => update((asked[name] = value));
  const field = searchField(t("Type a prompt"), asked.prompt, set("prompt"), { id: "prompt", "data-start": true });
  const use = (prompt) => set("prompt")((field.control.value = prompt));
  const session = h("input", {
    id: "session",
    value: asked.session,
    placeholder: t("In session (optional)"),
    "aria-label": t("In session (optional)"),
    autocomplete: "off",
    oninput: (event) => set("session")(event.target.value),
  });
  await update();
  return [header(t("Search"), t("See what an agent would be told, and why.")), h(".bar.large", field, session), found];
}
