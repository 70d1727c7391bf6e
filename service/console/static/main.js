// Signs in, and shows the page that the address names.

import { fill, h } from "./dom.js";
import { listen } from "./keys.js";
import { headline, report } from "./parts/notices.js";
import { applyTheme, sidebar } from "./parts/sidebar.js";
import { empty } from "./parts/widgets.js";
import { call, signIn } from "./service.js";
import { state } from "./state.js";
import { speak, spoken, t } from "./words.js";

const PAGES = "search memories review activity persona scenes experiences skills settings record conversation".split(
  " ",
);
const load = async (name) => (await import(`./pages/${name}.js`))[name];
const BROWSERS = navigator.language.startsWith("zh") ? "zh" : "en";
const main = document.querySelector("main");
let latest = 0;

/** Read what the frame shows. True if the page's language or project has changed by it. */
async function survey() {
  const before = [spoken(), state.project].join();
  state.overview = await call("overview", { project: state.project });
  if (state.project && !state.overview.projects.includes(state.project)) {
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

async function failure(error) {
  if (!state.overview) await speak(BROWSERS);
  if (![0, 401].includes(error.status)) return empty("stop", headline(error), error.message);
  state.overview = null;
  const title = error.status ? t("You are not signed in") : t("The service has stopped");
  return empty("leave", title, t("Run this in a terminal. It opens a link that signs you in once."), "harkback ui");
}

async function show({ inPlace = false } = {}) {
  const turn = ++latest;
  main.setAttribute("aria-busy", "true");
  const project = await signIn();
  if (project !== undefined) state.project = project;
  const [, asked, ...values] = location.hash.split("/");
  const name = PAGES.includes(asked) ? asked : "search";
  const content = await draw(name, values).catch(failure);
  if (turn !== latest) return;
  const refocus = inPlace ? focusKeeper() : () => (main.querySelector("[data-start]") ?? main).focus();
  const off =
    state.overview?.enabled === false && t("Memory is switched off: nothing is injected, captured or learned.");
  fill(document.querySelector("#side"), state.overview && sidebar(name));
  fill(main, off && h("a.banner", { href: "#/settings" }, off), content);
  if (!inPlace) scrollTo(0, 0);
  refocus();
  document.title = [main.querySelector("h1")?.dataset.title, "Harkback"].filter(Boolean).join(" · ");
  main.dataset.page = name;
  main.setAttribute("aria-busy", "false");
}

/** After a redraw the focus goes back to the same control, or to the row that is now in the same place. */
function focusKeeper() {
  const { id } = document.activeElement;
  const rows = () => [...document.querySelectorAll("[data-row]")];
  const place = rows().indexOf(document.activeElement.closest("[data-row]"));
  return () => {
    const row = place < 0 ? null : (rows()[place] ?? rows().at(-1));
    const opened = main.querySelector("[data-fresh]");
    (opened ?? document.getElementById(id) ?? row ?? main).focus({ preventScroll: !opened });
  };
}

applyTheme();
listen();
addEventListener("hashchange", () => show());
addEventListener("refresh", () => show({ inPlace: true }));
// Whatever a click set going ends here if it fails.
addEventListener("unhandledrejection", (event) => report(event.reason));
// The other pages are fetched once the first is on the screen.
show().then(() => requestAnimationFrame(() => setTimeout(() => Promise.allSettled(PAGES.map(load)))));
