"""Lends learning the model of Claude Code or Codex, by running the program once with no tools, hooks or log."""

import json
import os
import shutil
import subprocess
import tempfile
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harkback.core.hosts import HOSTS
from harkback.indexing.storage import reads
from harkback.memory import projects
from harkback.memory.admin import connected_hosts
from harkback.memory.admin.connected_hosts import HostFolder
from harkback.memory.engine import Engine

LENDERS = ("claude-code", "codex")

_LATEST_TURNS = 200
_OF_A_SESSION = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SSE_PORT", "CODEX_THREAD_ID")
"""The service inherits these from the session whose hook started it."""
_CODEX_FEATURES = (
    "hooks", "plugins", "apps", "memories", "shell_tool", "unified_exec", "shell_snapshot", "view_image", "goals",
    "image_generation", "multi_agent", "multi_agent_v2", "sleep_tool", "tool_suggest", "browser_use", "computer_use",
    "code_mode", "code_mode_only",
)  # fmt: skip
_CODEX_SETTINGS = (
    'web_search="disabled"', 'approval_policy="never"', "notify=[]", "project_doc_max_bytes=0", "agents.enabled=false",
    "skills.include_instructions=false", "tools.update_plan.enabled=false",
    "tools.experimental_request_user_input.enabled=false",
)  # fmt: skip
_CODEX_MODEL: dict[str, object] = {
    "tool_mode": None, "apply_patch_tool_type": None, "experimental_supported_tools": [], "multi_agent_version": None,
    "supports_search_tool": False,
}  # fmt: skip

Run = Callable[[list[str], str], str]
"""Runs the program with these arguments and this input, and gives its output."""


class ProgramError(Exception):
    """Its message holds no text of the request or the reply."""


@dataclass(frozen=True, slots=True)
class Lender:
    host: str
    program: str
    place: HostFolder

    def ask(self, instructions: str, material: str, *, timeout_s: float) -> str:
        name = HOSTS[self.host].program

        def run(arguments: list[str], text: str) -> str:
            return subprocess.run(
                [self.program, *arguments],
                input=text.encode(errors="replace"),
                cwd=scratch,
                env=self._environment(),
                capture_output=True,
                timeout=timeout_s,
                check=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            ).stdout.decode(errors="replace")

        try:
            with tempfile.TemporaryDirectory(prefix="harkback-", ignore_cleanup_errors=True) as scratch:
                (told := Path(scratch, "instructions.md")).write_text(instructions, "utf-8")
                arguments = _codex(run, told, Path(self.place.folder)) if self.host == "codex" else _claude(told)
                return run(arguments, material)
        except subprocess.TimeoutExpired:
            raise ProgramError(f"`{name}` gave no answer in {timeout_s:g} s") from None
        except subprocess.CalledProcessError as error:
            raise ProgramError(f"`{name}` ended with status {error.returncode}; is it signed in and current?") from None
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise ProgramError(f"`{name}` cannot be run ({type(error).__name__})") from None

    def _environment(self) -> dict[str, str]:
        variable = HOSTS[self.host].variable
        kept = {name: value for name, value in os.environ.items() if name not in (*_OF_A_SESSION, variable)}
        # Otherwise Claude Code sends the file behind each `@path` in the text, which nothing has redacted.
        kept["CLAUDE_CODE_DISABLE_ATTACHMENTS"] = "1"
        return kept | ({variable: self.place.folder} if self.place.chosen else {})


def lender(engine: Engine, project: str | None) -> Lender | None:
    """A project's text goes only to a connected host that has lately worked in that project."""
    connected = connected_hosts.connected(engine)
    hosts = list(connected)
    if project is not None:
        rows = (projects.find(engine.db, project)[1],)
        turns = reads.browse(engine.db, kinds=("turn",), statuses=("active",), projects=rows, limit=_LATEST_TURNS)
        hosts = [source for source in dict.fromkeys(turn.source for turn in turns) if source in connected]
    for host in hosts:
        if host in LENDERS and (program := shutil.which(HOSTS[host].program)):
            return Lender(host, program, connected[host])
    return None


def _claude(instructions: Path) -> list[str]:
    bare = ["--safe-mode", "--tools", "", "--strict-mcp-config", "--disable-slash-commands"]
    return ["-p", *bare, "--no-session-persistence", "--system-prompt-file", str(instructions)]


def _codex(run: Run, instructions: Path, folder: Path) -> list[str]:
    """Codex has no one switch for its tools. Some come with its settings, and some with its description of a model."""
    models = json.loads(run(["debug", "models"], ""))["models"]
    catalogue = instructions.with_name("models.json")
    catalogue.write_text(json.dumps({"models": [model | _CODEX_MODEL for model in models]}), "utf-8")
    config = folder / "config.toml"
    servers = tomllib.loads(config.read_text("utf-8-sig")).get("mcp_servers", {}) if config.exists() else {}
    off = ",".join(f"{_toml(name)}={{enabled=false}}" for name in servers)
    settings = [
        *_CODEX_SETTINGS,
        *(f"features.{name}=false" for name in _CODEX_FEATURES),
        f"mcp_servers={{{off}}}",
        f"model_catalog_json={_toml(str(catalogue))}",
        f"model_instructions_file={_toml(str(instructions))}",
    ]
    options = [word for setting in settings for word in ("-c", setting)]
    return ["exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only", *options, "-"]


def _toml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
