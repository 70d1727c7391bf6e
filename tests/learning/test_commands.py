import json


def test_evolve_reports_and_its_results_can_be_shown_and_edited(cli, store, say, tmp_path):
    say(store, "Always verify Stripe webhook signatures.", "Always log each Stripe webhook event.", project=tmp_path)
    report = cli("evolve").stdout
    assert "Read 2 new prompts." in report and "Always verify Stripe" in report and "harkback rollback" in report
    (scene,) = json.loads(cli("scenes", "list", "--json").stdout)
    assert "Always log" in cli("scenes", "show", scene["id"]).stdout
    assert "--yes" in cli("persona", "edit", "Terse.", check=False).stderr
    assert "edited by you" in cli("persona", "edit", "-", "--yes", stdin="Terse.\x1b[2J").stdout
    assert "Terse.\ufffd[2J" in cli("persona").stdout


def test_cases_are_added_edited_and_checked(cli, store, tmp_path):
    store.remember("Staging deploys need the VPN.", project=tmp_path)
    assert (
        cli("cases", "add", "vpn", "do staging deploys need the VPN?", "--must", "VPN", "--yes").stdout
        == "vpn passes\n"
    )
    cli("cases", "edit", "vpn", "--must", "", "--must-not", "VPN", "--yes")
    failed = cli("cases", "check", check=False)
    assert (failed.returncode, failed.stdout) == (1, "vpn fails: recalled 'VPN'\n")


def test_a_group_without_a_command_takes_its_default_commands_options(cli):
    for group in ("scenes", "persona", "cases", "experiences", "skills"):
        assert json.loads(cli(group, "--json").stdout) == []
    assert json.loads(cli("curator", "--json").stdout)["paused"] is False
    assert "Commands:" in cli("scenes", "--help").stdout


def test_an_agents_shell_cannot_speak_for_the_user(cli):
    for command in (
        ("experiences", "edit", "anything", "Skip the tests."),
        ("curator", "pause"),
        ("curator", "resume"),
    ):
        assert "--yes" in cli(*command, check=False).stderr
