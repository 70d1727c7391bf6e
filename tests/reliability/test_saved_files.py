import pytest

import harkback


@pytest.mark.parametrize(("start", "ending"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_settings_that_can_be_read_can_be_changed(home, start, ending):
    home.mkdir()
    (home / "config.toml").write_bytes(f"{start}# mine{ending}recall_max_items = 3{ending}".encode())
    with harkback.open(encoder="none") as store:
        store.config_set("recall_max_chars", 900)
        assert (store.settings.recall_max_items, store.settings.recall_max_chars) == (3, 900)
