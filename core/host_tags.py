"""The tags in which hosts wrap what they add to a conversation."""

WRAPPERS = (
    "system-reminder", "ide_selection", "ide_opened_file", "ide_diagnostics", "local-command-caveat",
    "local-command-stdout", "local-command-stderr", "command-name", "command-message", "command-args",
    "command-contents", "user-prompt-submit-hook", "session-start-hook", "post-tool-use-hook", "task-notification",
    "bash-notification", "environment_context", "user_instructions", "turn_aborted", "user_shell_command",
    "subagent_notification", "skill_content", "relevant-memories", "hook_context", "session_context",
    "qwen:user-prompt-submit-context", "qwen:session-start-context",
)  # fmt: skip
