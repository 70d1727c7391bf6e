import json

from harkback.service.operations import OPERATIONS

KEYWORDS = {"HARKBACK_ENCODER": "none"}


def test_experiences_are_listed_shown_and_edited_and_failures_summed_up(cli, keyword_store, tmp_path):
    def observe(session, command, failed):
        result = {"exit_code": int(failed), "stderr": "bash: pytest: command not found" * failed}
        call = {"session": session, "tool": "bash", "args": {"command": command}, "result": result}
        return OPERATIONS["observe"](keyword_store, call | {"project": str(tmp_path)})

    observe("one", "pytest", True)
    observe("one", "uv run pytest", False)
    listed = cli("experiences", env=KEYWORDS).stdout
    assert "`uv run pytest`" in listed
    uid = listed.split()[0]
    assert "1 time in 1 session" in cli("experiences", "show", uid, env=KEYWORDS).stdout
    edited = json.loads(cli("experiences", "edit", uid, "Use `just test`.", "--yes", "--json", env=KEYWORDS).stdout)
    assert "just test" in observe("two", "pytest", True)["text"]
    summary = cli("failures", env=KEYWORDS).stdout
    assert "2×  pytest: command not found" in summary
    assert f"fix {edited['id']}" in summary


def test_a_wrong_id_or_type_is_explained(cli, keyword_store):
    note = keyword_store.remember("Deploys need the VPN.")
    assert "not an experience" in cli("experiences", "edit", note.id, "x", "--yes", env=KEYWORDS, check=False).stderr
    assert "'procedure'" in cli("experiences", "list", "--type", "fxi", env=KEYWORDS, check=False).stderr
