import { h, icon } from "../dom.js";
import { showKeys } from "../keys.js";
import { call, signOut } from "../service.js";
import { projects, refresh, state } from "../state.js";
import { folder, number, spoken, t } from "../words.js";
import { select } from "./widgets.js";

const THEME = "harkback.theme";

export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(THEME) ?? "light dark";
}

/** The other theme. Choosing the system's own goes back to following the system. */
function switchTheme() {
  const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  if (localStorage.getItem(THEME) === other) localStorage.removeItem(THEME);
  else localStorage.setItem(THEME, other);
  applyTheme();
}

async function switchLanguage() {
  const setting = await call("config_set", { name: "language", value: spoken() === "zh" ? "en" : "zh" });
  if (setting.source !== "file") throw new Error(t("A HARKBACK_* variable overrides this setting."));
  refresh();
}

const leave = () => signOut().finally(() => location.reload());

function projectMenu() {
  const all = projects();
  const label = (name) => (all.some((other) => other !== name && folder(other) === folder(name)) ? name : folder(name));
  const options = all.map((name) => [name, label(name)]).sort((one, other) => one[1].localeCompare(other[1]));
  const choose = (name) => {
    state.project = name;
    refresh();
  };
  return select(t("Project"), [["", t("All projects")], ...options], state.project ?? "", choose, "project");
}

export function sidebar(current) {
  const keys = [..."123456789", null, "0"];
  const link = (page, label, count) =>
    h(
      "a",
      { href: `#/${page}`, "data-key": keys.shift(), "aria-current": page === current && "page" },
      icon(page),
      h("span", label),
      count && h("b.count", number(count)),
    );
  const tool = (label, content, onclick, more) =>
    h("button.quiet", { title: label, "aria-label": label, onclick, ...more }, content);
  return [
    h(".brand", h("img", { src: "logo.svg", alt: "", width: 28, height: 28 }), "Harkback"),
    projectMenu(),
    h(
      "nav",
      { "aria-label": t("Pages") },
      link("search", t("Search")),
      link("profile", t("Profile")),
      link("memories", t("Memories")),
      link("review", t("Review"), state.overview.waiting),
      link("activity", t("Activity")),
      h("p", t("Learned")),
      link("persona", t("Persona")),
      link("scenes", t("Scenes")),
      link("experiences", t("Experiences")),
      link("skills", t("Skills")),
      h("hr"),
      link("sync", t("Sync")),
      link("settings", t("Settings")),
    ),
    h(
      ".tools",
      tool(t("Change the language"), spoken() === "zh" ? "EN" : "中文", switchLanguage, { id: "language" }),
      tool(t("Light or dark"), icon("theme"), switchTheme),
      tool(t("Keyboard"), icon("keys"), showKeys, { "data-key": "?" }),
      tool(t("Sign out"), icon("leave"), leave),
    ),
  ];
}
