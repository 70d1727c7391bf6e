import json
import re

import pytest
from click.testing import CliRunner

from harkback.core.settings import Settings
from harkback.service.cli.app import COMMANDS, app
from harkback.service.cli.config import MAIN_SETTINGS


def test_demo_learns_a_rule_changes_it_gives_it_before_a_call_and_is_silent_otherwise(cli, scratch_home):
    said, changed, called, unrelated, _ = cli("demo").stdout.split("\n\n")
    assert said.endswith("Learned: We always use a 30 second timeout in src/payments/.")
    assert "Learned: From now on we use a 10 second" in changed and "Retired: We always use a 30 second" in changed
    assert "10 second" in called and "30 second" not in called
    assert unrelated.endswith("stays silent.") and not (scratch_home / "store").exists()


def test_demo_says_so_when_it_has_no_model(cli):
    assert "needs the model" in cli("demo", env={"HARKBACK_ENCODER": "none"}, check=False).stderr


def listed(*arguments):
    return re.findall(r"^  ([a-z][a-z-]*)  ", CliRunner().invoke(app, arguments).output, re.MULTILINE)


def test_help_lists_a_dozen_commands_and_the_rest_on_request():
    assert len(listed("--help")) == 12 and listed("help") == listed("--help")
    assert "help --all" in CliRunner().invoke(app, "--help").output
    every = {name for section in COMMANDS.values() for name in section}
    assert set(listed("--help")) < set(listed("help", "--all")) == every - {"slash", "dsh-manifest"}


def test_help_explains_one_command():
    assert CliRunner().invoke(app, "help sync join").output == CliRunner().invoke(app, "sync join --help").output
    for unknown in ("help nonsense", "help sync nonsense", "help search nonsense"):
        refused = CliRunner().invoke(app, unknown)
        assert refused.exit_code == 1 and "no command 'nonsense'" in refused.output


def test_config_shows_a_person_the_main_and_changed_settings_and_a_pipe_all(keyword_store):
    def shown(*arguments, stdin=None):
        output = CliRunner().invoke(app, arguments, input=stdin).output
        return re.findall(r"^(\w+) += ", output, re.MULTILINE)

    keyword_store.config_set("nightly_hour", 4)
    assert shown("slash", stdin="config") == [*MAIN_SETTINGS, "model_cache", "nightly_hour"]
    every = shown("config")
    assert every[:6] == [*MAIN_SETTINGS] and sorted(every) == sorted(Settings.model_fields)
    assert shown("slash", stdin="config --all") == every


def test_remember_search_show_forget(cli, tmp_path):
    memory = json.loads(
        cli("remember", "-", "--kind", "fact", "--tag", "ops", "--json", stdin="Deploys need the VPN.\n").stdout
    )
    assert memory["project"] == str(tmp_path.resolve())
    assert [hit["id"] for hit in json.loads(cli("search", "deploy", "--tag", "ops", "--json").stdout)] == [memory["id"]]
    assert "keyword #1" in cli("search", "deploy", "-x", "--explain").stdout
    assert memory["id"] in cli("recall", "do deploys need the VPN?").stdout
    assert "ops" in cli("show", memory["id"]).stdout
    assert cli("search", "deploy", "--project", "elsewhere").stdout == ""
    cli("forget", memory["id"])
    assert cli("list").stdout == ""


def test_import_goes_on_past_bad_lines_and_counts_them(cli, tmp_path):
    (tmp_path / "in.jsonl").write_text(
        '{"text": "done \\ud83d"}\nnot json\n{"text": "连接池"}\n{"text": "half', "utf-8"
    )
    ascii_locale = {"LANG": "C", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    report = json.loads(cli("import", "in.jsonl", "--json", env=ascii_locale).stdout)
    assert (report["memories"], sum(report["skipped"].values())) == (2, 2)
    assert "连接池" in cli("export", env=ascii_locale).stdout
    assert len(cli("list", env=ascii_locale).stdout.splitlines()) == 2
    assert json.loads(cli("status", "--json").stdout)["unembedded"] == 0


def test_stored_text_does_not_drive_the_terminal(cli, keyword_store):
    keyword_store.remember("title \x1b]0;hijacked\x07 [bold]x")
    printed = cli("list").stdout
    assert "\x1b" not in printed and "\x07" not in printed and "[bold]x" in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["remember", " "], "text: must not be empty"),
        (["remember", "x", "--kind", "rumour"], "kind:"),
        (["search", "x", "--since", "soon"], "since: 'soon' is not a date"),
        (["search", "x", "--limt", "3"], "No such option: --limt"),
        (["show", "nothing"], "No record has the id"),
        (["export", "missing/out.jsonl"], "missing/out.jsonl"),
        (["--home", "/dev/null/store", "status"], "cannot be used"),
    ],
)
def test_bad_input_gets_one_clear_message(cli, arguments, message):
    done = cli(*arguments, check=False)
    assert done.returncode and message in done.stderr


def test_a_dot_excludes_the_working_folder_from_capture(cli, keyword_store, tmp_path):
    cli("config", "set", "capture_excluded_projects", ".", "--yes")
    turns = [{"role": "user", "text": "The launch is on Friday."}]
    assert keyword_store.capture("here", turns, project=tmp_path) == []
    assert keyword_store.capture("elsewhere", turns, project="shop")


def test_an_export_is_imported_into_the_project_that_is_named(cli, keyword_store, tmp_path):
    keyword_store.remember("Staging deploys need the VPN.", project="shop")
    cli("export", "shop.jsonl", "--project", "shop", env={"HARKBACK_ENCODER": "none"})
    other = {"HARKBACK_HOME": str(tmp_path / "other"), "HARKBACK_ENCODER": "none"}
    cli("import", "shop.jsonl", "--project", ".", env=other)
    assert "VPN" in cli("list", env=other).stdout


def test_an_excluded_plain_folder_stays_excluded_when_it_is_renamed(cli, keyword_store, tmp_path):
    for name in ("secret/notes", "open"):
        (tmp_path / name).mkdir(parents=True)
    cli("config", "set", "capture_excluded_projects", tmp_path / "secret", "--yes")
    (tmp_path / "secret").rename(tmp_path / "renamed")
    turns = [{"role": "user", "text": "The launch is on Friday."}]
    for name, kept in (("renamed", False), ("renamed/notes", False), ("open", True)):
        assert bool(keyword_store.capture(name, turns, project=tmp_path / name)) == kept
