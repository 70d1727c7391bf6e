import pytest

import harkback
from harkback.memory.admin import config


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
