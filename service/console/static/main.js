// Signs in, and shows the page that the address names.

import { fill, h } from "./dom.js";
import { landed, listen } from "./keys.js";
import { headline, report } from "./parts/notices.js";
import { applyTheme, sidebar } from "./parts/sidebar.js";
import { button, empty } from "./parts/widgets.js";
import { call, signIn } from "./service.js";
import { projects, refresh, state } from "./state.js";
import { folder, said, speak, spoken, t } from "./words.js";

const PAGES = [
  ...["search", "profile", "memories", "review", "activity", "persona", "scenes", "experiences", "skills"],
  ...["sync", "settings", "record", "conversation"],
];
const load = async (name) => (await import(`./pages/${name}.js`))[name];
const BROWSERS = navigator.language.startsWith("zh") ? "zh" : "en";
const main = document.querySelector("main");
/** By the key that each entry of the browser's history is given. */
const visits = new Map();
let latest = 0;
let onScreen = {};

/** Read what the frame shows. True if the page's language or project has changed by it. */
async function survey() {
  const before = [spoken(), state.project].join();
  state.overview = await call("overview", { project: state.project });
  if (state.project && !projects().includes(state.project)) {
    state.project = null;
    state.overview = await call("overview");
  }
  await speak(state.overview.language);
  return before !== [spoken(), state.project].join();
}

async function draw(name, values) {
  const [page, surveyed] = await Promise.all([load(name), !state.overview && survey().then(() => true)]);
  const [changed, content] = await Promise.all([!surveyed && survey(), page(...values)]);
  return changed ? page(...values) : content;
}

async function failure(error, spent) {
  if (!state.overview) await speak(BROWSERS);
  if (![0, 401].includes(error.status)) return empty("stop", headline(error), said(error.message));
  state.overview = null;
  const advice = t("Run this in a terminal. It opens a link that signs you in once.");
  if (!error.status) return empty("leave", t("The service has stopped"), advice, "harkback ui");
  const title = spent ? t("This link is old or has been used") : t("You are not signed in");
  const why = spent
    ? t("A link works once, for two minutes. Using it again also signs out whoever used it first.")
    : t("A sign-in ends after 12 idle hours, when the service exits, or when its link is used again.");
  return empty("leave", title, `${why} ${advice}`, "harkback ui");
}

function banners() {
  const { enabled, projects: known } = state.overview;
  const widen = () => refresh((state.project = null));
  return [
    !enabled &&
      h("a.banner", { href: "#/settings" }, t("Memory is switched off: nothing is injected, captured or learned.")),
    state.project &&
      known.length &&
      !known.includes(state.project) &&
      h(
        ".banner.line",
        h("span.grow", t("Nothing is stored for {project} yet.", { project: folder(state.project) })),
        button(t("Show all projects"), widen, { style: "link" }),
      ),
  ];
}

function enter() {
  if (!visits.has(history.state)) {
    history.replaceState(Math.random(), "");
    visits.set(history.state, { passage: state.passage });
  }
  Object.assign(state, { visit: visits.get(history.state), passage: null });
}

function startAtTop() {
  scrollTo(0, 0);
  (main.querySelector("[data-start]") ?? main).focus();
  main.querySelector("mark")?.scrollIntoView();
}

async function show() {
  const turn = ++latest;
  main.setAttribute("aria-busy", "true");
  const { project, spent } = await signIn();
  if (project !== undefined) Object.assign(state, { project, opened: project });
  enter();
  const [, asked, ...values] = location.hash.split("/");
  const name = PAGES.includes(asked) ? asked : "search";
  const content = await draw(name, values).catch((error) => failure(error, spent));
  if (turn !== latest) return;
  onScreen.comeBack = placeKeeper();
  onScreen = state.visit;
  fill(document.querySelector("#side"), state.overview && sidebar(name));
  fill(main, state.overview && banners(), content);
  (onScreen.comeBack ?? startAtTop)();
  document.title = [main.querySelector("h1")?.dataset.title, "Harkback"].filter(Boolean).join(" · ");
  main.dataset.page = name;
  main.setAttribute("aria-busy", "false");
  landed();
}

/** After a redraw or Back, the focus returns to the same control, or to the row that is now in the same place. */
function placeKeeper() {
  const [{ id }, top] = [document.activeElement, scrollY];
  const rows = () => [...document.querySelectorAll("[data-row]")];
  const place = rows().indexOf(document.activeElement.closest("[data-row]"));
  return () => {
    const row = place < 0 ? null : (rows()[place] ?? rows().at(-1));
    scrollTo(0, top);
    const opened = main.querySelector("[data-fresh]");
    (opened ?? document.getElementById(id) ?? row ?? main).focus({ preventScroll: !opened });
  };
}

applyTheme();
listen();
history.scrollRestoration = "manual";
addEventListener("hashchange", show);
addEventListener("refresh", show);
// Whatever a click set going ends here if it fails.
addEventListener("unhandledrejection", (event) => report(event.reason));
// The other pages are fetched once the first is on the screen.
show().then(() => requestAnimationFrame(() => setTimeout(() => Promise.allSettled(PAGES.map(load)))));
