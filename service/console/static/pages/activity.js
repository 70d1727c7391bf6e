// What sessions were given and why, what learning did, and how the store grows.

import { h } from "../dom.js";
import { feedback } from "../parts/actions.js";
import { chart } from "../parts/chart.js";
import { ask, rollBack, toast } from "../parts/notices.js";
import { ranking } from "../parts/ranking.js";
import {
  badge,
  button,
  empty,
  header,
  kindBadge,
  paged,
  placeOf,
  recordLink,
  sessionName,
  tabs,
  text,
  time,
} from "../parts/widgets.js";
import { call, change } from "../service.js";
import { refresh, state } from "../state.js";
import { date, milliseconds, number, percent, said, t } from "../words.js";

const PAGE = 15;
const FOLDED = 4;
const STEPS = { hour: 24, day: 30, week: 52 };
const FEEDS = { given: ["recall", "profile", "call", "fix", "stuck"], silent: ["silence"], learning: ["evolve"] };
const view = { step: "day", feed: "given", session: null, project: null };

const show = (changes) => refresh(Object.assign(view, changes));

function charts(points) {
  const style = {
    hour: { timeStyle: "short" },
    day: { month: "short", day: "numeric" },
    week: { dateStyle: "medium" },
  };
  const labels = points.map(({ start }) => date(start, style[view.step]));
  const last = (values) => values.findLast((value) => value !== null) ?? null;
  const sum = (values) => values.reduce((total, value) => total + value, 0);
  const series = (key, name, tone, summarise) => {
    const values = points.map((point) => point[key]);
    return { name, tone, values, summary: summarise(values) };
  };
  const lastTimed = labels[points.findLastIndex(({ p50_ms }) => p50_ms !== null)];
  const plot = (title, shape, format, ...all) =>
    chart({ title, shape, format, labels, series: all, note: shape === "line" && lastTimed });
  return h(
    ".charts",
    plot(
      t("Prompts"),
      "bars",
      number,
      series("injections", t("given a block"), "first", sum),
      series("silences", t("left alone"), "dim", sum),
    ),
    plot(
      t("Recall latency"),
      "line",
      milliseconds,
      series("p50_ms", t("median"), "first", last),
      series("p95_ms", t("95th percentile"), "second", last),
    ),
    plot(
      t("Growth"),
      "area",
      number,
      series("memories", t("Memories"), "first", last),
      series("turns", t("Turns"), "third", last),
    ),
  );
}

function given(hit, record, words) {
  if (!record) return h(".gift", h("p.faint", t("It is no longer there.")));
  const entry = record.applies_to[hit.why?.applies_to];
  const scores = [
    hit.relevance < 1 && `${t("Relevance")} ${percent(hit.relevance)}`,
    `${t("Confidence")} ${percent(record.confidence)}`,
    entry && t("The call touches {entry}.", { entry }),
  ];
  // A verdict on these words would fall on other words.
  const reworded = words !== record.text && badge(t("Reworded since"), "warn");
  return h(
    ".gift",
    h(
      "a.grow",
      { href: recordLink(record) },
      text(words, 300),
      h(
        ".facts",
        kindBadge(record),
        scores.map((score) => score && h("span", score)),
        hit.why?.rrf && ranking(hit.why),
      ),
    ),
    h(".actions", record.status === "active" ? reworded || feedback(record, "quiet") : badge(t(record.status), "bad")),
  );
}

function cause({ kind, details }) {
  if (kind === "profile") return t("A session started, and was given its profile.");
  if (kind === "call") return t("The agent was about to call a tool.");
  if (kind === "fix") return t("A known error came back.");
  if (kind !== "stuck") return details.prompt || t("The prompt was not kept.");
  const signals = {
    error: t("the same error"),
    repeat: t("the same call"),
    cycle: t("a cycle of calls"),
    stale: t("no progress"),
  };
  const seen = t("The agent seemed stuck: {signal}, {n} times.", { signal: signals[details.signal], n: details.steps });
  return `${seen} ${details.injected ? t("It was told so.") : t("It was not told.")}`;
}

/** A profile has dozens. */
function folded(event, gifts) {
  const unfolded = (state.visit.unfolded ??= new Set());
  if (gifts.length <= FOLDED || unfolded.has(event.id)) return gifts;
  const more = t("and {n} more", { n: gifts.length - FOLDED });
  return [gifts.slice(0, FOLDED), button(more, () => refresh(unfolded.add(event.id)), { style: "link" })];
}

function injection({ event, records, texts }) {
  const { kind, session, details } = event;
  const names = {
    recall: t("Recall"),
    silence: t("Silence"),
    profile: t("Profile"),
    call: t("Tool call"),
    fix: t("Known fix"),
    stuck: t("Stuck"),
  };
  const only = { title: t("Show only this session"), onclick: () => show({ session }) };
  return h(
    "article.row.event",
    { "data-row": true, tabindex: -1 },
    h(
      ".facts",
      badge(names[kind], { recall: "good", call: "good", fix: "good", stuck: "warn" }[kind]),
      session && h("button.link", only, sessionName(session)),
      event.project && placeOf(event),
      time(event.at),
      details.ms && h("span", milliseconds(details.ms)),
    ),
    h("p.text.cause", { dir: "auto" }, cause(event)),
    folded(event, details.hits?.map((hit) => given(hit, records[hit.id], texts[hit.id])) ?? []),
  );
}

async function undoRun(run) {
  const warning = h("p", t("All that it learned is taken back."));
  const sure = await ask(t("Undo the whole run"), warning, [["undo", t("Undo"), "primary"]]);
  const undone = sure && (await rollBack({ run }));
  if (!undone) return;
  toast(undone.run ? t("Undone") : t("That was undone already"), { run: undone.run });
  refresh();
}

function learning({ event: { at, details }, undone }) {
  const { memories, experiences, scenes, personas, skills, tended, gate, llm, run } = details;
  const counts = [
    [memories.turns, t("prompts read")],
    [memories.added.length, t("new memories")],
    [memories.replaced?.length, t("replaced")],
    [memories.reinforced.length, t("reinforced")],
    [
      memories.pending.length + scenes.pending.length + personas.pending.length + (skills.pending ?? 0),
      t("sent to review"),
    ],
    [experiences && experiences.added + experiences.updated, t("Experiences")],
    [scenes.created.length + scenes.updated.length, t("Scenes")],
    [personas.created.length + personas.updated.length, t("Persona")],
    [skills.created + skills.refined, t("Skills")],
    [tended?.conflicts, t("Conflicts")],
    [tended?.suggestions, t("Suggestions")],
    [llm.calls, t("LLM calls")],
  ].filter(([count]) => count);
  const depths = { full: t("Full run"), review: t("Session review"), upkeep: t("Upkeep") };
  return h(
    "article.row.event",
    { "data-row": true, tabindex: -1, class: (undone || gate.rolled_back) && "undone" },
    h(
      ".line",
      h(
        ".facts.grow",
        badge(depths[details.depth], !undone && "good"),
        time(at),
        gate.cases && h("span", t("{passed_after} of {cases} frozen cases pass", gate)),
        gate.rolled_back ? badge(t("Rolled back: it harmed a frozen case"), "bad") : undone && badge(t("Undone"), "bad"),
        llm.trouble && badge(said(llm.trouble), "warn"),
      ),
      run && !undone && !gate.rolled_back && button(t("Undo"), () => undoRun(run), { picture: "undo", style: "quiet" }),
    ),
    counts.length
      ? h(
          ".tallies",
          counts.map(([count, name]) => h("div", h("b", number(count)), h("span", name))),
        )
      : h("p.faint", t("There was nothing new to learn.")),
  );
}

function feed() {
  const learns = view.feed === "learning";
  const values = { kinds: FEEDS[view.feed], ...(!learns && { project: state.project, session: view.session }) };
  const load = (shown) => call("activity", { ...values, before: shown.at(-1)?.event.id, limit: PAGE });
  const filtered = empty("activity", t("Nothing matches"), t("Only one session is shown."));
  const nothing = learns
    ? empty(
        "activity",
        t("No learning run yet"),
        t("The service learns by itself when it is idle. Learn now starts a run at once."),
      )
    : empty(
        "activity",
        t("Nothing has happened yet"),
        t("Each prompt of a connected agent is listed here."),
        "harkback connect HOST",
      );
  return paged(PAGE, values, load, learns ? learning : injection, values.session ? filtered : nothing);
}

async function learn() {
  toast(t("Learning…"));
  const { enabled } = await change("evolve", {});
  toast(enabled ? t("Learning has finished") : t("Learning is switched off in the settings"), { bad: !enabled });
  show({ feed: "learning" });
}

export async function activity() {
  if (view.project !== state.project) Object.assign(view, { project: state.project, session: null });
  const [points, events] = await Promise.all([
    call("trends", { project: state.project, step: view.step, steps: STEPS[view.step] }),
    feed(),
  ]);
  const spans = [
    ["hour", t("24 hours")],
    ["day", t("30 days")],
    ["week", t("1 year")],
  ];
  const feeds = [
    ["given", t("Injected")],
    ["silent", t("Silence")],
    ["learning", t("Learning reports")],
  ];
  return [
    header(
      t("Activity"),
      t("What your agents were told, and what was learned."),
      tabs(t("Period"), spans, view.step, (step) => show({ step })),
    ),
    charts(points),
    h(
      ".bar",
      tabs(t("Activity"), feeds, view.feed, (name) => show({ feed: name })),
      view.session &&
        view.feed !== "learning" &&
        button(sessionName(view.session), () => show({ session: null }), { picture: "cross", style: "chip" }),
      h(".grow"),
      button(t("Learn now"), learn, { picture: "experiences" }),
    ),
    events,
  ];
}
