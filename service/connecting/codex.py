"""The settings of Codex: its hooks, and an MCP server."""

from functools import partial
from pathlib import Path
from typing import Any

from harkback.core.hosts import HOSTS, Step
from harkback.memory.formats.json_values import mapping
from harkback.service.connecting import hook_settings, mcp_settings
from harkback.service.connecting.probe import Probe
from harkback.service.connecting.settings_files import SettingsFile

_HOST = HOSTS["codex"]
_CONTEXT_TOKENS = 10_000
"""By default Codex cuts a hook's text at 2,500 tokens, which a profile in Chinese can pass."""
_PROXIES = ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY"]
_VARIABLES = [
    *_PROXIES, *map(str.lower, _PROXIES), "SSL_CERT_FILE", "SSL_CERT_DIR", "XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE",
    "HF_HUB_OFFLINE", "HF_ENDPOINT", "HARKBACK_MODEL_CACHE", "HARKBACK_LLM_API_KEY", "CODEX_HOME",
]  # fmt: skip
"""Codex hides every other variable from an MCP server, which may be the one to start the service."""


def files(folder: Path, home: str, *, chosen: bool) -> list[SettingsFile]:
    return [
        hook_settings.file(_HOST, folder / "hooks.json", home, _handler),
        mcp_settings.file(folder / "config.toml", mcp_settings.server(home) | {"env_vars": _VARIABLES}),
    ]


def probes(hooks: SettingsFile, config: SettingsFile) -> dict[str, Probe]:
    def prompt() -> str:
        features = mapping(config.values().get("features"))
        answered = hook_settings.probe(
            _HOST, hooks, disabled=features.get("hooks", features.get("codex_hooks")) is False
        )
        return f"{answered} They run only once you have trusted them with /hooks."

    return {"hooks": prompt, "tools": partial(mcp_settings.probe, config)}


def _handler(command: list[str], step: Step) -> dict[str, Any]:
    is_long = step in ("start", "subagent start", "prompt")
    return hook_settings.in_powershell(command, step) | ({"additionalContextLimit": _CONTEXT_TOKENS} if is_long else {})
