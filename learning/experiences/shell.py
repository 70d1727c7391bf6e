"""The parts of a command line as learning sees them: what each shows, and whether it only looks around."""

import re
from functools import lru_cache
from typing import NamedTuple

from harkback.core.text import shell
from harkback.memory.safety.left_out import REDACTED
from harkback.memory.safety.secrets.randomness import looks_random

COMMAND_CHARS = 200

_MESSAGE_OPTIONS = ("-m", "-am", "--message", "--body")
_PLAIN_PIECE = re.compile(r"([^\s;|&](?:[^;|&]|(?<=>)&)*)(&&|\|\|?|)")
_PIPES = ("|", "|&")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.+)", re.DOTALL)
_LOOKS = re.compile(
    r"(?:ls|ll|dir|cat|bat|head|tail|less|more|nl|wc|[ef]?grep|rg|ag|fd|tree|pwd|cd|pushd|popd|echo|printf|which|type"
    r"|whereis|whoami|id|file|stat|du|df|ps|pgrep|lsof|ss|netstat|env|printenv|uname|date|sleep|wait|true|false|test"
    r"|diff|cmp|sort|uniq|cut|tr|awk|jq|od|xxd|hexdump|realpath|readlink|basename|dirname|man|clear|history|shuf|ping"
    r"|command -v|get-\w+|select-\w+|test-path|write-\w+|findstr|where"
    r"|sed(?!.* (?:-i|--in-place))|find(?!.* -delete| .*-exec (?:rm|sed|chmod|mv))|xargs (?:-\S+ )*(?:grep|wc|cat|ls)"
    r"|curl(?!.* (?:-[a-z]*o|--output|-x|-d|--data\S*)\b)"
    r"|git (?:-c \S+ |--no-pager )*(?:status|diff|log|show|blame|grep|ls-\w+|rev-\w+|describe|reflog|check-ignore"
    r"|(?:stash|worktree) list|submodule status|config (?:--get|--list|-l)|(?:branch|remote|tag)(?: -[avrl-]\S*)*$)"
    r"|gh \w+ (?:view|list|status|diff|checks)|(?:docker|podman|kubectl)(?: compose)? (?:ps|logs|images|get|describe)"
    r"|(?:uv )?(?:pip3?|npm|pnpm|yarn|brew|conda|poetry|tool) (?:list|ls|show|view|info|why|freeze|outdated|search)"
    r"|.* (?:--version|--help)|\S+ (?:-h|version|help)$|(?:node|[a-z]*npm|yarn|bun|ruby|php|docker) -v$)(?: |$)",
    re.IGNORECASE,
)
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
    words: tuple[str, ...]
    start: int
    """Which of the words is the program."""
    written: str
    """The file that its output is sent to."""
    subshell: int
    garbled: bool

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


@lru_cache(maxsize=256)
def parts(command: str) -> tuple[Part, ...]:
    found = shell.commands(command)
    if found and found[0].garbled and "\n" not in command:
        # A command that failed for its syntax must still be told from its mended form, word by word.
        pieces = _PLAIN_PIECE.findall(command)
        found = tuple(shell.Command(tuple(text.split()), then=then, garbled=True) for text, then in pieces)
    return tuple(_part(each) for place, each in enumerate(found) if not (place and found[place - 1].then in _PIPES))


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


def _part(command: shell.Command) -> Part:
    words, start = [_without_random_value(word) for word in command.words], command.start
    if (program := command.program) in ("git", "gh"):
        words = [*map(_without_message, ["", *words], words)]
    kept = [(sign, target) for sign, target in command.redirects if sign[-1:] != "&" and target != "/dev/null"]
    redirects = [f"{sign}{target}" if sign == "<<" else f"{sign} {target}" for sign, target in kept]
    return Part(
        text=" ".join([*words, *redirects]),
        core=program and " ".join([program, *words[start + 1 :], *redirects]),
        unchecked=command.then in (*_PIPES, "||"),
        words=tuple(words),
        start=start,
        written=next((target for sign, target in kept if sign.endswith(">")), ""),
        subshell=command.subshell,
        garbled=command.garbled,
    )


def _without_message(before: str, word: str) -> str:
    option, equals, _ = word.partition("=")
    return '"…"' if before in _MESSAGE_OPTIONS else f'{option}="…"' if equals and option in _MESSAGE_OPTIONS else word


def _without_random_value(word: str) -> str:
    """It may be a secret, and is seldom right twice. The command still runs once the variable is set."""
    if found := _ASSIGNMENT.fullmatch(shell.unquoted(word)):
        name, value = found.groups()
        if REDACTED in value or any(map(looks_random, [value, *re.split(r"[/:@?&=, ]", value)])):
            return f'{name}="${name}"'
    return word
