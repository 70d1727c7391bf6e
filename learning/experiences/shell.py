"""Reads a command line: its parts, and whether each only looks around."""

import re
from functools import lru_cache
from typing import NamedTuple

COMMAND_CHARS = 200

_TOKEN = re.compile(r"""&&|\|\||[;|\n]|(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|&(?!&)|[^\s;|&])+""", re.DOTALL)
_HEREDOC = re.compile(r"<<-?\s*(['\"]?)(\w+)\1([^\n]*)\n.*?(?:^\s*\2\s*$|\Z)", re.DOTALL | re.MULTILINE)
_MESSAGE = re.compile(r"""( -a?m| --message| --body)[ =](?:"(?:\\.|[^"\\])*"|'[^']*')""", re.DOTALL)
_SUBSHELL = re.compile(r"\s*\((.*)\)\s*(\|.*)?", re.DOTALL)
_QUIET = re.compile(r"\s(?:\d?>&\d|[\d&]?>\s*/dev/null)")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_LAUNCHER = re.compile(
    r"(?:[A-Za-z_]\w*=\S* |(?:sudo|env|time|npx|bunx|uvx|timeout \d+\w?|bundle exec|pnpm (?:exec|dlx)|do|then|else"
    r"|(?:uv|poetry|pdm|pipenv|hatch) run|(?:\S*/)?(?:python[\d.]*|py) -m) (?:--?[a-z-]+ )*)*"
)
_LOOKS = re.compile(
    r"(?:ls|ll|dir|cat|bat|head|tail|less|more|nl|wc|[ef]?grep|rg|ag|fd|tree|pwd|cd|pushd|popd|echo|printf|which|type"
    r"|whereis|whoami|id|file|stat|du|df|ps|pgrep|lsof|ss|netstat|env|printenv|uname|date|sleep|wait|true|false|test"
    r"|diff|cmp|sort|uniq|cut|tr|awk|jq|od|xxd|hexdump|realpath|readlink|basename|dirname|man|clear|history|shuf|ping"
    r"|for|while|if|done|fi|\[\[?|#\S*|command -v|get-\w+|select-\w+|test-path|write-\w+|findstr|where"
    r"|sed(?!.* (?:-i|--in-place))|find(?!.* -delete| .*-exec (?:rm|sed|chmod|mv))|xargs (?:-\S+ )*(?:grep|wc|cat|ls)"
    r"|curl(?!.* (?:-[a-z]*o|--output|-x|-d|--data\S*)\b)"
    r"|git (?:-c \S+ |--no-pager )*(?:status|diff|log|show|blame|grep|ls-\w+|rev-\w+|describe|reflog|check-ignore"
    r"|(?:stash|worktree) list|submodule status|config (?:--get|--list|-l)|(?:branch|remote|tag)(?: -[avrl-]\S*)*$)"
    r"|gh \w+ (?:view|list|status|diff|checks)|(?:docker|podman|kubectl)(?: compose)? (?:ps|logs|images|get|describe)"
    r"|(?:uv )?(?:pip3?|npm|pnpm|yarn|brew|conda|poetry|tool) (?:list|ls|show|view|info|why|freeze|outdated|search)"
    r"|.* (?:--version|--help)|\S+ (?:-h|version|help)$|(?:node|[a-z]*npm|yarn|bun|ruby|php|docker) -v$)(?: |$)",
    re.IGNORECASE,
)
_WRITES = re.compile(r"(?:^| )\d?>>?\s*([^\s&]+)")
_ACTIVATION = re.compile(r"(?:nvm|fnm|rvm) use|(?:conda|mamba|micromamba) activate|[Aa]ctivate\b")
_MOVE_WITHIN = re.compile(r"cd (?![\"']?(?:[/~$]|[A-Za-z]:))")
_QUOTED = re.compile(r"\"[^\"]*\"|'[^']*'")
_INLINE = re.compile(r"(?:python[\d.]*|node|ruby|perl|php|tsx|deno|bun) (?:-[cep] |-? ?<<|-$)")


class Part(NamedTuple):
    """One command of a line, without what its output is piped to."""

    text: str
    core: str
    """Without variables, launchers such as `uv run`, and the program's folder."""
    unchecked: bool
    """Its exit code is lost in a pipe or an `||`."""

    @property
    def program(self) -> str:
        return self.core.partition(" ")[0]

    @property
    def looks(self) -> bool:
        return not self.core or bool(_LOOKS.match(self.core) and not self.written)

    @property
    def prepares(self) -> bool:
        """It sets up the shell for the next part."""
        return self.program in ("cd", "source", ".", "export") or bool(_ACTIVATION.match(self.core))

    @property
    def inline(self) -> bool:
        """A script that is written out in the command."""
        return bool(_INLINE.match(self.core))

    @property
    def written(self) -> str:
        """The file that its output is sent to."""
        found = _WRITES.search(_QUOTED.sub("''", self.core)) if ">" in self.core else None
        return found[1] if found else ""


@lru_cache(maxsize=256)
def parts(command: str) -> tuple[Part, ...]:
    command = _QUIET.sub("", _HEREDOC.sub(r"<<\2\3", command).replace("\\\n", " "))
    if subshell := _SUBSHELL.fullmatch(command):
        command = f"{subshell[1]} {subshell[2] or ''}"
    if "git " in command or "gh " in command:
        command = _MESSAGE.sub(r'\1 "…"', command)
    found: list[Part] = []
    words: list[str] = []
    piped = False
    for token in (*_TOKEN.findall(command), ";"):
        if token in ("&&", "||", ";", "\n"):
            if words:
                found.append(_part(" ".join(words), piped or token == "||"))
            words, piped = [], False
        elif token == "|":
            piped = True
        elif not piped:
            words.append(token)
    return tuple(found)


@lru_cache(maxsize=256)
def actions(command: str) -> tuple[Part, ...]:
    """The parts that do more than look around."""
    return tuple(part for part in parts(command) if not part.looks)


def main(command: str) -> Part | None:
    """The part that a command is run for."""
    found = actions(command) or [part for part in parts(command) if part.program not in ("echo", "true")]
    return found[-1] if found else None


def short(command: str) -> str:
    """What a command does, on one line, without the glances around it or a move to this machine's folders."""
    goal = main(command)
    kept = [part for part in parts(command) if part == goal or not part.looks or _MOVE_WITHIN.match(part.core)]
    text = " && ".join(part.text for part in kept)
    return clip(text if len(text) <= COMMAND_CHARS else _QUOTED.sub(_abridged, text), COMMAND_CHARS)


def clip(text: str, chars: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= chars else f"{text[: chars - 1]}…"


def _abridged(quoted: re.Match[str]) -> str:
    return quoted[0] if len(quoted[0]) < 50 else f"{quoted[0][:20]}…{quoted[0][-20:]}"


def _part(text: str, unchecked: bool) -> Part:
    launcher = _LAUNCHER.match(text)
    program, space, rest = text[launcher.end() if launcher else 0 :].partition(" ")
    if _ASSIGNMENT.match(program):
        return Part(text, "", unchecked)
    return Part(text, program.replace("\\", "/").rpartition("/")[2].removesuffix(".exe") + space + rest, unchecked)
