"""The real hosts, in the scratch home, with telemetry off and a scripted model.

Each fixture is a function `run(prompt, *script)` that does one session in `tmp_path`, after `harkback connect`.
"""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from scripted_llm import ScriptedLLM

_PACKAGES = Path(__file__).parents[2] / "build" / "hosts" / "node_modules"
_DSH_ROWS_OFF = (
    "session-telemetry-otel", "session-log-deepseek", "plugin-package-inventory-deepseek", "tool-web",
    "session-title-llm",
)  # fmt: skip


@pytest.fixture
def llm():
    with ScriptedLLM() as server:
        yield server
        server.shutdown()


def _environment(llm, variables):
    kept = ("PATH", "HOME", "LANG", "HARKBACK_MODEL_CACHE", "HF_HOME", "PYTHONPATH")
    # Whatever a host might still send elsewhere ends at the scripted model, which refuses it.
    fence = dict.fromkeys(("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"), llm.url) | {"NO_PROXY": "127.0.0.1"}
    return {name: os.environ[name] for name in kept if name in os.environ} | fence | variables


def run_session(llm, command, folder, variables, script):
    llm.script[:], llm.requests[:] = script, []
    done = subprocess.run(
        command,
        cwd=folder,
        env=_environment(llm, variables),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )
    assert done.returncode == 0 and llm.requests, done.stdout + done.stderr
    return done


def _program(pattern):
    if not (found := [path for path in _PACKAGES.glob(pattern) if path.is_file()]):
        pytest.skip("This host is not installed in build/hosts; .ci/run shows how.")
    return min(found, key=lambda path: len(str(path)))


@pytest.fixture
def dsh(llm, cli, cold_service, scratch_home, tmp_path):
    """DeepSeek Harness. `plugins` are paths of further plugins, which can play the part of its user interface.

    Its `bash` tool refuses to run without a sandbox, which on Linux means bubblewrap on the PATH, or Landlock.
    """
    if not find_spec("deepseek_harness_runtime"):
        pytest.skip("deepseek-harness-sdk is not installed.")
    cli("connect", "dsh")
    variables = {
        "DSH_HOME": str(scratch_home / ".dsh"),
        "DEEPSEEK_BASE_URL": llm.url,
        "DEEPSEEK_SEARCH_BASE_URL": llm.url,
        "DEEPSEEK_API_KEY": "dummy",
        "DSH_TELEMETRY_DISABLED": "1",
        "DSH_TELEMETRY_MODE": "DISABLED",
    }

    def run(prompt, *script, plugins=(), folder=tmp_path):
        rows = [{"id": row, "disabled": True} for row in _DSH_ROWS_OFF]
        rows += [{"insert": [{"id": Path(plugin).stem, "name": str(plugin)}]} for plugin in plugins]
        (patch := scratch_home / "patch.json").write_text(json.dumps(rows))
        launch = [sys.executable, "-c", "import deepseek_harness_runtime as dsh; dsh.main()"]
        return run_session(llm, [*launch, "--profile", "headless", "--patch", patch, prompt], folder, variables, script)

    return run


@pytest.fixture
def claude_code(llm, cli, cold_service, tmp_path):
    program = _program("@anthropic-ai/claude-code-*/claude")
    cli("connect", "claude-code")
    variables = {
        "ANTHROPIC_BASE_URL": llm.url,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_TELEMETRY": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_AUTOUPDATER": "1",
    }

    def run(prompt, *script, flags=(), more=None):
        allowed = "Bash,mcp__harkback,mcp__plugin_harkback_harkback"
        command = [program, "-p", prompt, *flags, "--permission-mode", "default", "--allowedTools", allowed]
        return run_session(llm, command, tmp_path, variables | (more or {}), script)

    run.program, run.environment = program, _environment(llm, variables)
    return run


@pytest.fixture
def codex(llm, cli, cold_service, scratch_home, tmp_path):
    program = _program("@openai/codex-*/vendor/*/bin/codex")
    options = [
        'model="gpt-6.2-sol"',  # Under a real model's name, Codex offers its tools only to scripts.
        'model_provider="scripted"',
        f'model_providers.scripted={{name="scripted",base_url="{llm.url}/v1",wire_api="responses"}}',
        "analytics.enabled=false",
        "feedback.enabled=false",
        "check_for_update_on_startup=false",
        "features.plugins=false",
        "features.apps=false",
        'otel.metrics_exporter="none"',
    ]
    (scratch_home / ".codex").mkdir(exist_ok=True)
    (scratch_home / ".codex/config.toml").write_text("\n".join([*options, ""]))
    cli("connect", "codex")

    def run(prompt, *script):
        # Nobody is there to trust the hooks with /hooks.
        flags = ["--skip-git-repo-check", "--dangerously-bypass-hook-trust"]
        settings = ["-c", "mcp_servers.harkback.required=true"]  # Otherwise its tools may miss the first request.
        return run_session(llm, [program, "exec", *flags, *settings, prompt], tmp_path, {}, script)

    run.program, run.environment = program, _environment(llm, {})
    return run


def scripted(tool, **arguments):
    """A call as Codex's real models make it."""
    return "exec", f"text(await tools.{tool}({json.dumps(arguments)}))"
