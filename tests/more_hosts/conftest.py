"""The hosts that `make test-hosts` installs. The fixtures are like those in `real_hosts`."""

import json
import os
from pathlib import Path

import pytest
from real_hosts import run_session

_INSTALLED = Path(__file__).parents[2] / "build" / "more-hosts"
_QUIET = {"privacy": {"usageStatisticsEnabled": False}, "general": {"enableAutoUpdate": False}}


@pytest.fixture
def connected(llm, cli, cold_service, scratch_home, tmp_path):
    """Saves the user's own settings, connects the host, and gives its `run`."""

    def connect(host, program, words, settings, variables):
        found = sorted((_INSTALLED / "node_modules").glob(program), key=lambda path: len(str(path)))
        assert found, "This host is not installed. Run `make test-hosts`."
        for name, values in settings.items():
            (scratch_home / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch_home / name).write_text(json.dumps(values))
        cli("connect", host)
        variables = variables | {"PATH": f"{_INSTALLED / 'node' / 'bin'}{os.pathsep}{os.environ['PATH']}"}
        return lambda prompt, *script: run_session(llm, [found[0], *words, prompt], tmp_path, variables, script)

    return connect


@pytest.fixture
def qwen_code(connected, llm):
    allowed = {"permissions": {"allow": ["run_shell_command", "agent", "mcp__harkback"]}}
    # Its own memory would take replies from the script.
    memory = {"memory": {"enableManagedAutoMemory": False, "enableManagedAutoDream": False}}
    variables = {"OPENAI_BASE_URL": f"{llm.url}/v1", "OPENAI_API_KEY": "dummy", "OPENAI_MODEL": "scripted"}
    return connected(
        "qwen-code",
        ".bin/qwen",
        ["--approval-mode", "default", "-p"],
        {".qwen/settings.json": _QUIET | allowed | memory},
        variables,
    )


@pytest.fixture
def gemini(connected, llm, tmp_path):
    settings = {
        ".gemini/settings.json": _QUIET | {"security": {"auth": {"selectedType": "gemini-api-key"}}},
        ".gemini/trustedFolders.json": {str(tmp_path): "TRUST_FOLDER"},
    }
    allowed = "run_shell_command,mcp_harkback_memory_search,mcp_harkback_memory_remember"
    words = ["-m", "gemini-2.5-flash", "--allowed-tools", allowed, "-p"]
    variables = {"GOOGLE_GEMINI_BASE_URL": llm.url, "GEMINI_API_KEY": "dummy"}
    return connected("gemini", ".bin/gemini", words, settings, variables)


@pytest.fixture
def opencode(connected, llm):
    options = {"baseURL": f"{llm.url}/v1", "apiKey": "dummy"}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"scripted": {}}}
    settings = {".config/opencode/opencode.json": {"model": "scripted/scripted", "provider": {"scripted": provider}}}
    parts = ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE")
    variables = {f"OPENCODE_DISABLE_{part}": "1" for part in parts} | {"npm_config_offline": "true"}
    return connected("opencode", "opencode-*/bin/opencode", ["run"], settings, variables)


@pytest.fixture
def pi(connected, llm):
    provider = {"baseUrl": f"{llm.url}/v1", "api": "openai-completions", "apiKey": "dummy", "models": [{"id": "m"}]}
    settings = {".pi/agent/models.json": {"providers": {"scripted": provider}}}
    words = ["--provider", "scripted", "--model", "m", "-p"]
    return connected("pi", ".bin/pi", words, settings, {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"})


@pytest.fixture
def copilot(connected, llm):
    variables = {
        "COPILOT_PROVIDER_BASE_URL": f"{llm.url}/v1",
        "COPILOT_MODEL": "scripted",
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
    }
    words = ["--allow-tool", "shell", "--allow-tool", "harkback", "-p"]
    return connected("copilot", "@github/copilot-*/copilot", words, {}, variables)
