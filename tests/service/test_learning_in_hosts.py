"""What Harkback learns, as the real hosts' models get to see it."""

import json
import subprocess

from service_fixtures import eventually

# The harness runs a shell only where it has a sandbox, so the project's build is a tool. Its error is never the same.
BUILD = """
export const inject = ['tools'];
export function apply(ctx) {
  ctx.tools.register({
    name: 'build', description: 'Build the project', parameters: { type: 'object', properties: {} },
    output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
    async execute() {
      if (process.getBuiltinModule('fs').existsSync('schema.lock')) return 'Built.';
      const place = `/tmp/build-${process.pid}/app.ts:${process.pid}`;
      throw new Error(`${new Date().toISOString()} schema version is not pinned at ${place}`);
    },
  });
}
"""
RESET = "take a different approach"


class Stubborn(list):
    """A script for a model that repeats one call until it is told that it is stuck."""

    def __init__(self, llm, call):
        self.llm, self.call = llm, call

    def __bool__(self):
        return True

    def pop(self, _):
        return "I will ask instead." if RESET in self.llm.heard() or len(self.llm.requests) > 12 else self.call


def told(llm, text, number=0):
    return text in json.dumps(llm.requests[number], ensure_ascii=False)


def test_dsh_gets_a_known_fix_a_reset_and_an_approved_skill(dsh, llm, service, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (plugin := tmp_path / "build.mjs").write_text(BUILD)
    build, mend = ("build", {}), ("write", {"file_path": "schema.lock", "content": "pin = 7"})
    skill = {"name": "cut-release", "description": "Use to cut a release of Osprey.", "body": "Tag with Kestrel's key."}
    create = "skill_manage", {"action": "create", **skill}
    dsh("Build it.", build, mend, build, create, "Built.", plugins=[plugin])
    assert "overcome before" not in llm.heard(1) and "waits for the user's approval" in llm.heard(4)
    assert not [*tmp_path.rglob("SKILL.md")]

    (tmp_path / "schema.lock").unlink()
    service.call("approve", ids=[record["id"] for record in service.call("pending")])
    dsh("Try again.", build, ("skill", {"name": "cut-release"}), "Seen.", plugins=[plugin])
    assert "overcome before" not in llm.heard(0) and "pin = 7" not in llm.heard(0)
    assert "overcome before" in llm.heard(1) and "schema.lock (" in llm.heard(1) and "pin = 7" in llm.heard(1)
    assert told(llm, "Use to cut a release of Osprey.") and not told(llm, "Kestrel") and "Kestrel" in llm.heard(2)
    eventually(lambda: service.call("skills", project=str(tmp_path))[0]["loads"] == 1)

    service.call("archive_skill", name="cut-release", project=str(tmp_path))
    llm.script = Stubborn(llm, ("read", {"file_path": "settings.toml"}))
    assert "I will ask instead." in dsh("Read the settings.").stdout
    assert 3 <= len(llm.requests) <= 6 and RESET in llm.heard() and RESET not in llm.heard(-2)
    assert not told(llm, "Osprey")


def test_claude_code_and_codex_list_active_skills_only(keyword_store, request, llm, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    for name, project in (("osprey", tmp_path), ("heron", None), ("kestrel", None), ("magpie", "another")):
        keyword_store.add_skill(name, f"Use to feed the {name}.", "Gently.", project=project)
    hosts = [request.getfixturevalue(host) for host in ("claude_code", "codex")]
    keyword_store.archive_skill("kestrel")
    for host in hosts:
        host("Hello.")
        listed = [name for name in ("osprey", "heron", "kestrel", "magpie") if told(llm, f"- {name}: ")]
        assert listed == ["osprey", "heron"]
