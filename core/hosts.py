"""The agents that Harkback plugs into, one row each.

Beside its row a host has a file of its name in three folders: its adapter in `service/hosts/`, its connector in
`service/connecting/`, and its log reader in `memory/formats/logs/`.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Literal
    from typing import NamedTuple as Row

    Step = Literal[
        "start", "prompt", "call", "tool", "failed tool", "stop", "subagent start", "subagent end", "compaction", "end"
    ]
else:
    # Every hook reads the table, and must not wait for `typing` or `dataclasses` to load.
    from types import SimpleNamespace as Row


class Host(Row):
    name: str
    title: str
    variable: str
    """It moves the folder."""
    folder: str
    """Where it keeps the user's settings and skills, relative to their home."""
    log_folders: tuple[str, ...]
    """Relative to its folder, unless they start with `~`."""
    project_skills: str
    """Where it looks for skills in a repository."""
    events: "dict[str, Step]"
    """The hooks that are installed, and what each means. A host that loads a plugin has none."""
    next_step: str
    """What the user is told once it is connected."""
    under_variable: str = ""
    """The folder's name, where the variable names the one above it."""
    calls: str = ""
    """A pattern of the tools before which the hook runs, where it need not run before all."""
    log_files: str = "*.jsonl*"
    session_log: str = ""
    """Where its events name only the folder of all logs, the pattern of the log of `{session}` in that."""

    def module(self, package: str) -> "ModuleType":
        """This host's file in a package."""
        from importlib import import_module

        return import_module(f"{package}.{self.name.replace('-', '_')}")


_COMMON_EVENTS: "dict[str, Step]" = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "call",
    "PostToolUse": "tool",
    "Stop": "stop",
    "SubagentStart": "subagent start",
    "SubagentStop": "subagent end",
    "PreCompact": "compaction",
    "SessionEnd": "end",
}

_ROWS = (
    Host(
        name="dsh",
        title="DeepSeek Harness",
        variable="DSH_HOME",
        folder=".dsh",
        log_folders=("sessions",),
        session_log="*/{session}/session*.jsonl*",
        project_skills=".dsh/skills",
        events={},
        next_step="Restart it to load the plugin.",
    ),
    Host(
        name="claude-code",
        title="Claude Code",
        variable="CLAUDE_CONFIG_DIR",
        folder=".claude",
        log_folders=("projects",),
        project_skills=".claude/skills",
        events={**_COMMON_EVENTS, "PostToolUseFailure": "failed tool"},
        calls="^(Bash|PowerShell|Read|Edit|MultiEdit|Write|NotebookEdit|mcp__.*)$",
        next_step="Start a new session.",
    ),
    Host(
        name="codex",
        title="Codex",
        variable="CODEX_HOME",
        folder=".codex",
        log_folders=("sessions", "archived_sessions"),
        project_skills=".agents/skills",
        events=_COMMON_EVENTS,
        calls="^(Bash|apply_patch|mcp__.*)$",
        next_step="Codex skips new hooks until you trust them: start it and run /hooks.",
    ),
)

HOSTS = {host.name: host for host in _ROWS}
HOOKED = {host.name: host for host in _ROWS if host.events}
"""Those that run `harkback hook`."""
