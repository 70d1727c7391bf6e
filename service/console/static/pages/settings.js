// Made from the settings model, so a new setting appears here by itself.

import { fill, h } from "../dom.js";
import { explained, toast } from "../parts/notices.js";
import { badge, button, empty, header, searchField, section, select } from "../parts/widgets.js";
import { call } from "../service.js";
import { refresh } from "../state.js";
import { inPercent, said, shareOf, t } from "../words.js";

/** What was typed and refused, and why, by the setting's name. */
const refused = new Map();
const MOST_CHIPS = 8;
let words = "";

const isOverridden = ({ source }) => source === "environment" || source === "argument";
const isShare = ({ type, minimum, maximum }) => type === "number" && minimum === 0 && maximum === 1;
const choiceName = ({ name }, choice) => (name === "guard_exempt_rules" ? choice : t(choice));

function toggles(setting, save) {
  const value = Array.isArray(setting.value) ? setting.value : [];
  const toggle = (choice) => {
    const on = value.includes(choice);
    const onclick = () => save(on ? value.filter((other) => other !== choice) : [...value, choice]);
    return h(
      "button.chip",
      { id: `set-${setting.name}-${choice}`, "aria-pressed": String(on), onclick },
      choiceName(setting, choice),
    );
  };
  const many = setting.choices.length > MOST_CHIPS;
  const others = setting.choices.filter((choice) => !value.includes(choice)).sort();
  const options = [["", t("Add…")], ...others.map((choice) => [choice, choice])];
  return h(
    ".actions",
    { role: "group", "aria-label": setting.name },
    (many ? value : setting.choices).map(toggle),
    many && select(t("Add…"), options, "", (choice) => save([...value, choice]), `set-${setting.name}`),
  );
}

function control(setting, save) {
  const { name, type, choices, value } = setting;
  const common = { id: `set-${name}`, "aria-label": name, "aria-describedby": `about-${name}` };
  if (type === "boolean") {
    return h("input.switch", {
      ...common,
      type: "checkbox",
      role: "switch",
      checked: value === true,
      onchange: ({ target }) => save(target.checked),
    });
  }
  if (choices && type === "array") return toggles(setting, save);
  if (choices)
    return select(
      name,
      choices.map((choice) => [choice, choiceName(setting, choice)]),
      value,
      save,
      common.id,
    );
  const numeric = type === "integer" || type === "number";
  const input = h("input", {
    ...common,
    class: numeric && "number",
    inputmode: numeric && "decimal",
    autocomplete: "off",
    spellcheck: "false",
    value: refused.get(name)?.typed ?? (isShare(setting) && !setting.fault ? inPercent(value) : [value].flat().join(", ")),
    onchange: ({ target }) => save(target.value),
  });
  return [input, numeric && h("span.unit", isShare(setting) ? "%" : setting.unit && t(setting.unit))];
}

function row(setting) {
  const { name, source } = setting;
  const apply = async (operation, values) => {
    try {
      const share = values && isShare(setting) && { value: shareOf(values.value) };
      Object.assign(setting, await call(operation, { name, ...values, ...share }));
      refused.delete(name);
      toast(t("Saved"));
    } catch (error) {
      refused.set(name, { typed: values?.value, why: explained(error) });
    }
    // Only this row is redrawn, as the user may be typing in the next one by now.
    const focused = made.contains(document.activeElement) && (document.activeElement.id || `set-${name}`);
    made.replaceWith(row(setting));
    document.getElementById(focused)?.focus();
    if (name === "language" || name === "enabled") refresh();
  };
  const sources = {
    default: t("default"),
    file: "config.toml",
    environment: `HARKBACK_${name.toUpperCase()}`,
    argument: t("argument"),
  };
  const reset = button(t("Reset"), () => apply("config_reset"), { style: "link" });
  reset.title = t("Default: {value}", {
    value: isShare(setting) ? `${inPercent(setting.default)}%` : JSON.stringify(setting.default),
  });
  const made = h(
    ".row.setting",
    { "data-setting": name },
    h(
      ".grow",
      h("p", { id: `about-${name}` }, t(setting.explanation)),
      h(
        ".facts",
        h("span.mono", name),
        badge(sources[source], isOverridden(setting) ? "warn" : source === "file" && "good"),
        source === "file" && reset,
      ),
      isOverridden(setting) && h("p.faint", t("A HARKBACK_* variable overrides this setting.")),
      h("p.fault", { role: "alert" }, refused.get(name)?.why ?? (setting.fault && said(setting.fault))),
    ),
    h(
      "fieldset",
      { disabled: isOverridden(setting) },
      control(setting, (value) => apply("config_set", { value })),
    ),
  );
  return made;
}

export async function settings() {
  const all = await call("config");
  const groups = h(".settings");
  const draw = () => {
    const matches = (each) =>
      `${each.name} ${t(each.group)} ${t(each.explanation)}`.toLowerCase().includes(words.trim().toLowerCase());
    const found = [...Map.groupBy(all.filter(matches), ({ group }) => group)];
    const drawn = found.map(([group, members]) =>
      section(group === "llm" ? "LLM" : t(group), h(".card.rows", members.map(row))),
    );
    return fill(
      groups,
      drawn.length ? drawn : empty("settings", t("Nothing matches"), t("Try a part of a setting's name.")),
    );
  };
  return [
    header(t("Settings"), t("A change is saved at once.")),
    h(
      ".bar",
      searchField(t("Find a setting"), words, (typed) => draw((words = typed)), { id: "words" }),
    ),
    draw(),
  ];
}
