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
    import sys

    # It is SimpleNamespace. Every hook reads the table, and must not wait for `types` or `dataclasses` to load.
    Row = type(sys.implementation)
    Step = str


class Host(Row):
    name: str
    title: str
    program: str
    """The command that starts it."""
    variable: str
    """It moves the folder."""
    folder: str
    """Where it keeps the user's settings and skills, relative to their home."""
    log_folders: tuple[str, ...]
    """Relative to its folder, unless they start with `~` or a variable. Without any, its logs are not read."""
    events: "dict[str, Step]"
    """The events that reach `harkback hook`, from its hooks or from a plugin, and what each means."""
    project_skills: str = ".agents/skills"
    """Where it looks for skills in a repository."""
    next_step: str = "Start a new session."
    """What the user is told once it is connected."""
    under_variable: str = ""
    """The folder's name, where the variable names the one above it."""
    calls: str = ""
    """A pattern of the tools before which the hook runs, where it need not run before all."""
    can_exclude: bool = False
    """Its matchers are JavaScript's patterns, which can name the tools after which the hook need not run."""
    rule_files: tuple[str, ...] = ("AGENTS.md",)
    """What it gives its model from the top of a repository."""
    log_files: str = "*.jsonl*"
    session_log: str = ""
    """Where its events name only the folder of all logs, the pattern of the log of `{session}` in that."""
    unnamed_log: str = ""
    """Where its events name no log, the log of `{session}` in its folder."""
    has_database: bool = False
    """One database holds all its sessions."""
    forks_copy: bool = False
    """A fork's log starts with a copy of its parent's, and the reader passes that on."""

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
_PLUGIN_EVENTS: "dict[str, Step]" = {"prompt": "prompt", "tool": "tool", "stop": "stop", "end": "end"}

_ROWS = (
    Host(
        name="dsh",
        title="DeepSeek Harness",
        program="dsh",
        variable="DSH_HOME",
        folder=".dsh",
        log_folders=("sessions",),
        session_log="*/{session}/session*.jsonl*",
        project_skills=".dsh/skills",
        rule_files=("AGENTS.md", "CLAUDE.md"),
        events={},
        next_step="Restart it to load the plugin.",
    ),
    # It comes before Claude Code, whose reader would recognise its logs too.
    Host(
        name="qwen-code",
        title="Qwen Code",
        program="qwen",
        variable="QWEN_HOME",
        folder=".qwen",
        log_folders=("projects", "$QWEN_RUNTIME_DIR/projects"),
        forks_copy=True,
        project_skills=".qwen/skills",
        can_exclude=True,
        # It drops the context that a PreToolUse hook gives.
        events={
            **{name: step for name, step in _COMMON_EVENTS.items() if name != "PreToolUse"},
            "PostToolUseFailure": "failed tool",
        },
    ),
    Host(
        name="claude-code",
        title="Claude Code",
        program="claude",
        variable="CLAUDE_CONFIG_DIR",
        folder=".claude",
        log_folders=("projects",),
        forks_copy=True,
        project_skills=".claude/skills",
        rule_files=("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"),
        events={**_COMMON_EVENTS, "PostToolUseFailure": "failed tool"},
        calls="^(Bash|PowerShell|Read|Edit|MultiEdit|Write|NotebookEdit|mcp__.*)$",
        can_exclude=True,
    ),
    Host(
        name="codex",
        title="Codex",
        program="codex",
        variable="CODEX_HOME",
        folder=".codex",
        log_folders=("sessions", "archived_sessions"),
        forks_copy=True,
        events=_COMMON_EVENTS,
        calls="^(Bash|apply_patch|mcp__.*)$",
        next_step="Codex skips new hooks until you trust them: start it and run /hooks.",
    ),
    Host(
        name="gemini",
        title="Gemini CLI",
        program="gemini",
        variable="GEMINI_CLI_HOME",
        under_variable=".gemini",
        folder=".gemini",
        log_folders=("tmp",),
        can_exclude=True,
        # Its PreCompress comes before every request to the model, so it tells nothing.
        events={
            "SessionStart": "start",
            "BeforeAgent": "prompt",
            "AfterTool": "tool",
            "AfterAgent": "stop",
            "SessionEnd": "end",
        },
        next_step="Start a new session, in a folder that it trusts.",
    ),
    Host(
        name="opencode",
        title="OpenCode",
        program="opencode",
        variable="XDG_CONFIG_HOME",
        under_variable="opencode",
        folder=".config/opencode",
        log_folders=("~/.local/share/opencode/opencode.db", "$XDG_DATA_HOME/opencode/opencode.db", "$OPENCODE_DB"),
        has_database=True,
        events=_PLUGIN_EVENTS,
        next_step="Restart it to load the plugin.",
    ),
    Host(
        name="pi",
        title="pi",
        program="pi",
        variable="PI_CODING_AGENT_DIR",
        folder=".pi/agent",
        log_folders=("sessions", "$PI_CODING_AGENT_SESSION_DIR"),
        forks_copy=True,
        events=_PLUGIN_EVENTS,
        next_step="Restart it, or run /reload.",
    ),
    Host(
        name="copilot",
        title="GitHub Copilot CLI",
        program="copilot",
        variable="COPILOT_HOME",
        folder=".copilot",
        log_folders=("session-state",),
        log_files="events.jsonl",
        unnamed_log="session-state/{session}/events.jsonl",
        # It denies a call whose preToolUse hook cannot run, as would happen once Harkback's Python is removed.
        events={
            "sessionStart": "start",
            "userPromptTransformed": "prompt",
            "postToolUse": "tool",
            "postToolUseFailure": "failed tool",
            "agentStop": "stop",
            "subagentStop": "subagent end",
            "preCompact": "compaction",
            "sessionEnd": "end",
        },
    ),
    Host(
        name="cursor",
        title="Cursor",
        program="cursor-agent",
        variable="",
        folder=".cursor",
        log_folders=(),
        events={
            "sessionStart": "start",
            "beforeSubmitPrompt": "prompt",
            "postToolUse": "tool",
            "postToolUseFailure": "failed tool",
            "afterAgentResponse": "stop",
            "preCompact": "compaction",
            "sessionEnd": "end",
        },
        next_step="Restart it. This adapter has not been tested with Cursor itself.",
    ),
)

HOSTS = {host.name: host for host in _ROWS}
HOOKED = {host.name: host for host in _ROWS if host.events}
"""Those that run `harkback hook`."""
