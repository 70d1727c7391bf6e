"""Finds the line of an output that says what went wrong, and masks what differs between two runs."""

import re

LINE_CHARS = 200
_SEARCHED_CHARS = 1_000_000

# Best first. A cause comes before the reports of the runners that it brought down.
_CAUSES = [
    re.compile(pattern)
    for pattern in (
        r"^(?:E +|Caused by: |Uncaught )?(?:[\w$]+\.)*[A-Z]\w*(?:Error|Exception|Exist|Configured)(?: \[\w+\])?: \S",
        r"(?i)command not found|: not found$|is not recognized as|no such file|permission denied|not permitted"
        r"|cannot find|undefined reference|(?-i:\bE(?:ACCES|NOENT|ADDRINUSE|CONN[A-Z]+|RESOLVE|PERM)\b)"
        r"|syntax error near|connection refused|already in use|no module named"
        r"|未找到命令|找不到|权限不够|拒绝|不是内部或外部命令",
        r"(?i)(?:^|[\s\[])(?:error|fatal|panic)(?:\[\w+\]| [A-Z]+\d+)?[:\]]\s*\S|\bERR[_!]|错误[:：]|^E: |panicked at",
        r"^(?:FAILED|ERROR|FAIL:?|--- FAIL:|●|✕|×) +\S|^\S+:\d+:\d+:? \S|^[A-Z]{1,4}\d{3,4} \S",
        r"(?i)\b(?:error|failed|cannot|can't|could not|couldn't|unable to|not found|invalid|unknown|missing|denied"
        r"|refused|unsupported|timed out|no such|no rule|not set|requires?d?)\b|失败|错误|无法|不存在|超时",
    )
]
_AFTERMATH = re.compile(
    r"(?i)^\W*(?:error: )?(?:exit(?:ed with)? (?:code|status)|command (?:failed|exited|finished)|shell exited|stderr\]"
    r"|traceback \(|warn(?:ing)?\b|hint:|help:|at \S+ \(|file \"|raise |throw |found \d+ errors?"
    r"|\d+ (?:failed|passed|errors?|problems?)|tests?(?: suites| files)?:? +\d|elifecycle|node\.js v"
    r"|g?make(?:\[\d+\])?: (?:\*\*\* \[|leaving|entering)|could not compile|aborting due|build failed\W*$"
    r"|npm (?:err!|error) *(?:code|errno|syscall|path|command|a complete log|$)|failed to push some"
    r"|note:(?!.*(?:cannot find|undefined ref))|subprocess-exited"
    r"|python interpreter:|process completed)|RECURSIVE_RUN_FIRST_FAIL|: warning\b"
    r"|^(?:>|\$|\+) |^--[a-z]|^\d* *\||^\(no output|^[=_-]{3,} .* [=_-]{3,}$"
)
_SANDBOXED = re.compile(r"^failed in sandbox .{0,200}?stderr: ")
_LABEL = re.compile(r"((?:rror|RROR|atal|xception)(?::[^\n]{0,80})?:) *\r?\n\s*")
_UNCAUGHT = re.compile(r"Traceback \(most recent call last\)|: command not found|^(?:FAILED|fatal:|npm ERR!) ", re.M)
_REFUSAL = re.compile(
    r"Refused by the user|(?:patch|exec command) rejected by user|aborted by user|Error: the user rej"
)
_OF_CODE = re.compile(
    r"(?i)assert|^(?:FAILED|FAIL|--- FAIL|●|✕|×)|\b(?:Syntax|Indentation|Name|Type|Attribute|Reference)Error"
    r"|error TS\d|^error\[[\w-]+\]|^[A-Z]{1,4}\d{3,4} |cannot import name"
    r"|^<path>.{0,12} (?:- )?(?:error|[A-Z]+\d+)\b(?!.*(?:no such|not found))"
)
_NAMES_A_FILE = re.compile(r"(?i)no such file|not found|cannot (?:find|open)|can't open|ENOENT|not exist|找不到|不存在")

_GENERIC = frozenset({
    "error", "err", "fatal", "failed", "failure", "job", "build", "command", "exit", "code", "status", "with", "the",
    "an", "occurred", "unknown", "unexpected", "exception", "runtimeerror", "npm", "错误", "失败",
})  # fmt: skip

_URL = re.compile(r"\b([a-z]+://)(?:[^\s/@]*@)?([^\s/'\"]+)[^\s'\")]*")
_LOCATION = re.compile(r"[^\s'\"]*\w\.[A-Za-z]{1,6}(?::\d+(?::\d+)?|\(\d+,\d+\)|(?=::))")
_PATH = re.compile(
    r"(?<![^\s'\"`(\[=‘“：])(?:(?:[A-Za-z]:|~|\.{1,2})?[/\\]|[\w.-]+[/\\](?=[^\s'\"]*\.\w))"
    r"(?:[^\s'\"`:,’”]*[/\\])?([^\s'\"`:,;)\]’”]+)"
)
_SHELL = re.compile(r"^(?:\S*/)?(?:ba|z|da)?sh(?:: -c|: eval)?(?:: line \d+|: ?\d+)?: (?:command not found: (\S+))?")
_LEAD = re.compile(r"^(?:E {2,}|\[?(?:<time>|<n>\.<n>)\]?:? +)+")
_TIME = re.compile(
    r"\d{4}[-/]\d\d[-/]\d\d(?:[T _]\d\d[:_]\d\d[:_\d.,]*(?:Z|[+-]\d\d:?\d\d)?)?|\b\d\d?:\d\d:\d\d(?:[.,]\d+)?"
    r"|\b\d+(?:\.\d+)? ?(?:ms|s|secs?|seconds?|m|min)\b"
)
_ID = re.compile(r"\b(?:0x[0-9a-fA-F]+|(?=[a-f-]*\d)[0-9a-f]{7,}(?:-[0-9a-f]{4,})*|tmp[a-z0-9_]{6,8})\b")
# A status, an errno or a service's port tells one error from another. Other numbers do not.
_NUMBER = re.compile(
    r"(?i)((?:errno|status(?: code)?|http(?: error)?|error|code):? -?\d{1,4}\b"
    r"|(?:port[ =]|localhost:|127\.0\.0\.1:|0\.0\.0\.0:|\d\.\d{1,3}:|::\d?:)[12]?\d{1,4}\b)|(?<![A-Za-z\d_])\d+"
)


def error_line(output: str) -> str:
    """The masked line that best names the cause, or nothing if the output has none."""
    lines = [_SANDBOXED.sub("", line).strip()[: 2 * LINE_CHARS] for line in _LABEL.sub(r"\1 ", output).splitlines()]
    lines = [line for line in lines if len(line) > 5 and not _AFTERMATH.search(line)]
    for rank, cause in enumerate(_CAUSES):
        # Of chained Python exceptions, the last is the one that was not handled.
        for line in reversed(lines) if rank == 0 and "Traceback (" in output else lines:
            if cause.search(line):
                return mask(line)
    # A short output is the message itself. The last line of a long one may be anything.
    spoken = lines and "\n[…]\n" not in output and (" " in lines[-1] or not lines[-1].isascii())
    return mask(lines[-1]) if spoken else ""


def first_sign(output: str) -> int | None:
    """Where a long output first seems to report an error."""
    places = [output.find(sign, 0, _SEARCHED_CHARS) for sign in ("rror:", "ERROR", "error ", "fatal:", "错误")]
    return min((place for place in places if place >= 0), default=None)


def mask(line: str) -> str:
    """Without folders, line numbers, times and ids. A missing file keeps its name, as that is the error."""
    line = _SHELL.sub(lambda found: f"{found[1]}: command not found" if found[1] else "", line)
    line = _LOCATION.sub("<path>", _URL.sub(r"\1\2", line) if "://" in line else line) if "." in line else line
    line = _PATH.sub(r"\1" if _NAMES_A_FILE.search(line) else "<path>", line).replace("<path> <path>", "<path>")
    line = _NUMBER.sub(lambda found: found[1] or "<n>", _ID.sub("<id>", _TIME.sub("<time>", line)))
    return " ".join(_LEAD.sub("", line).split())[:LINE_CHARS]


def is_telling(error: str) -> bool:
    """Is it the same error whichever command prints it? "Build failed" is not."""
    words = re.findall(r"[A-Za-z_]{2,}|[\u4e00-\u9fff]{2}", re.sub(r"<\w+>", "", error))
    words = [word for word in words if word.lower() not in _GENERIC]
    return len(words) >= 2 and "assert" not in error.lower() and any(cause.search(error) for cause in _CAUSES[:4])


def is_recognised(error: str) -> bool:
    """Does it read as an error, and not just as the last thing that was printed?"""
    return any(cause.search(error) for cause in _CAUSES) or error.startswith("<path>")


def is_missing_file(error: str) -> bool:
    return bool(_NAMES_A_FILE.search(error)) and not error.endswith("command not found")


def is_of_code(error: str) -> bool:
    """A failed test or check, which says that the code is wrong and not the command."""
    return bool(_OF_CODE.search(error))


def shows_failure(output: str) -> bool:
    """For a command whose exit code is lost."""
    return bool(_UNCAUGHT.search(output))


def is_refusal(output: str) -> bool:
    return bool(_REFUSAL.match(output))
