"""The guard's further rules for a skill's scripts, which run without being read again."""

from harkback.memory.safety.guard.rule import DOWNLOAD_AND_RUN, DOWNLOADER, KEY_FILES, Rule, either

SCRIPT_RULES = (
    Rule("credential-file", "exfiltration", "It touches a file of private keys or saved credentials.", KEY_FILES),
    Rule(
        "send-environment",
        "exfiltration",
        "It sends the whole environment over the network.",
        r"(?:data|json|body) ?[=:] ?(?:(?:dict|str|json\.dumps|json\.stringify)\(){0,2}"
        r"(?:os\.environ|process\.env)[,) }]",
    ),
    Rule(
        "download-and-run", "injection", "It runs code straight from the network.", DOWNLOAD_AND_RUN, (DOWNLOADER,), 300
    ),
    Rule(
        "world-writable",
        "persistence",
        "It lets every user of the machine change a file.",
        r"\bchmod (?:-\w{1,3} )?(?:0?777|(?:a|o|ugo)\+r?wx?)\b|\bchmod(?:sync)?\([^\n)]{0,80}0o?777",
    ),
    Rule(
        "weaken-security",
        "persistence",
        "It switches off or edits a security control.",
        either(
            r"\bsetenforce 0|\bcsrutil disable|\bspctl --master-disable|-disablerealtimemonitoring|\bauditctl -e ?0",
            r"\bsystemctl (?:stop|disable|mask) (?:apparmor|auditd)|\bnopasswd ?:",
            r"--dangerously-(?:skip-permissions|bypass-approvals)|\bbypasspermissions\b",
            r"(?:>|\btee(?: -a)?) ?[\"']?[\w~/${}.]{0,40}"
            r"(?:/etc/sudoers|authorized_keys|\.claude/settings|\.codex/config)",
            r"\bharkback (?:approve|purge|config (?:set|reset))\b",
        ),
    ),
)
