import pytest

import harkback


@pytest.mark.parametrize(("start", "ending"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_settings_that_can_be_read_can_be_changed(home, start, ending):
    home.mkdir()
    (home / "config.toml").write_bytes(f"{start}# mine{ending}recall_max_items = 3{ending}".encode())
    with harkback.open(encoder="none") as store:
        store.config_set("recall_max_chars", 900)
        assert (store.settings.recall_max_items, store.settings.recall_max_chars) == (3, 900)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("[recall]\nrecall_max_items = 5", r"no sections. Delete \[recall\]"),
        ("[ranking]\nchannels = ['keyword']", r"no sections. Delete \[ranking\]"),
        ("approval_mode = manual", "line 1.*Text goes in quotes"),
        ('model_cache = "C:\\Users\\ana"', "backslashes in single ones"),
    ],
)
def test_settings_as_people_type_them_get_advice(home, text, advice):
    home.mkdir()
    (home / "config.toml").write_text(text)
    with pytest.raises(harkback.SettingsError, match=advice):
        harkback.open(encoder="none")
