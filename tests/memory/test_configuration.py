import os
from pathlib import Path

import pytest

import harkback
from harkback.core.settings import Settings
from harkback.memory.admin import config

PAGE = Path(__file__).parents[2] / "docs" / "settings.md"
INTRODUCTION = """# Settings

`harkback config` shows each value with its source. `harkback config set NAME VALUE` and `harkback config reset NAME`
change `config.toml` in the store's folder and keep its comments. Every process follows the file without a restart.
Without a terminal, both need [`--yes`](trust.md#who-is-writing).

If an edit leaves the file unusable, a running process keeps its other settings but stops capturing and learning until
you mend it. `harkback status` and `harkback doctor` say what is wrong.

A value comes from the first of: an argument to `harkback.open`, a `HARKBACK_NAME` variable, the file, the default.
The variable's name is in capitals, as in `HARKBACK_RECALL_MAX_ITEMS`. The file has no sections: `recall_max_items = 5`.
On the command line and in variables, a list's items are separated by commas. Switching something off keeps its data.

This page is generated from `core/settings.py` by `UPDATE_DOCS=1 pytest tests/memory/test_configuration.py`."""


def test_a_switch_takes_effect_in_an_open_store_and_keeps_the_data(keyword_store):
    store, prompt = keyword_store, "Do staging deploys need the VPN?"
    store.remember("Staging deploys need the VPN.")
    with harkback.open(encoder="none") as other:
        for switch in ("enabled", "recall_enabled"):
            other.config_set(switch, "off")
            assert not store.recall(prompt)
            other.config_reset(switch)
            assert store.recall(prompt)


def test_the_file_keeps_its_comments_and_line_endings(keyword_store):
    path = keyword_store.home / "config.toml"
    path.write_bytes("\ufeff# 我的设置\r\nrecall_max_items = 4  # plenty\r\n".encode())
    keyword_store.config_set("recall-max-items", "5")
    assert path.read_bytes().decode() == "# 我的设置\r\nrecall_max_items = 5  # plenty\r\n"
    keyword_store.config_set("channels", "keyword, vector")
    assert keyword_store.settings.channels == ("keyword", "vector")


def test_each_value_has_its_source(keyword_store, monkeypatch):
    keyword_store.config_set("recall_max_items", 4)
    monkeypatch.setenv("HARKBACK_RECALL_MAX_CHARS", "900")
    found = {setting.name: (setting.value, setting.source) for setting in keyword_store.config()}
    assert [found[name] for name in ("enabled", "recall_max_items", "recall_max_chars", "encoder")] == [
        (True, "default"),
        (4, "file"),
        (900, "environment"),
        ("none", "argument"),
    ]


def test_a_setting_is_described_well_enough_to_draw_its_control(keyword_store):
    items, mode = map(keyword_store.config_get, ("recall_max_items", "approval_mode"))
    assert (items.group, items.unit, items.type, items.minimum, items.maximum) == ("recall", "items", "integer", 1, 50)
    assert (mode.choices, mode.default) == (["manual", "balanced", "autonomous"], "balanced")


def test_every_setting_takes_its_own_default(keyword_store):
    before = keyword_store.settings
    for setting in config.defaults():
        keyword_store.config_set(setting.name, setting.default)
    assert keyword_store.settings == before


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("recall_max_item", 3, "Did you mean recall_max_items"),
        ("recall_max_items", 0, "greater than"),
        ("recall_min_relevance", "nan", "recall_min_relevance"),
        ("approval_mode", "yolo", "balanced"),
        ("guard_exempt_rules", "no-such-rule", "zero-width"),
        ("enabled", None, "boolean"),
    ],
)
def test_a_bad_value_is_refused_and_not_written(keyword_store, name, value, message):
    with pytest.raises(harkback.SettingsError, match=message):
        keyword_store.config_set(name, value)
    assert not (keyword_store.home / "config.toml").exists()


def page():
    lines = INTRODUCTION.splitlines()
    group = None
    for setting in config.defaults():
        if setting.group != group:
            group = setting.group
            lines += ["", f"## {group}", "", "| Setting | Default | Values | Meaning |", "|---|---|---|---|"]
        default = ", ".join(setting.default) if setting.type == "array" else str(setting.default)
        default = default.lower() if setting.type == "boolean" else default
        cells = [f"`{setting.name}`", f"`{default}`" if default else "empty", values(setting), setting.explanation]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def values(setting):
    if setting.choices and len(setting.choices) < 10:
        return ("any of " if setting.type == "array" else "") + ", ".join(f"`{choice}`" for choice in setting.choices)
    if setting.minimum is None:
        return {"boolean": "`true`, `false`", "array": "a list", "string": "text"}.get(setting.type, setting.type)
    limits = f"{setting.minimum:,}" + (" or more" if setting.maximum is None else f" to {setting.maximum:,}")
    if "exclusiveMinimum" in Settings.model_json_schema()["properties"][setting.name]:
        limits = "over " + limits.replace(" to ", ", up to ")
    return f"{limits} ({setting.unit})" if setting.unit and setting.unit != limits else limits


def test_the_page_of_settings_is_current():
    if os.environ.get("UPDATE_DOCS"):
        PAGE.write_text(page(), "utf-8", newline="\n")
    assert PAGE.read_text("utf-8") == page(), "Run UPDATE_DOCS=1 pytest tests/memory/test_configuration.py"
