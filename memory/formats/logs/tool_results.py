"""What a tool returned and whether it failed, in each shape that hosts log it or hand it to a hook."""

import json
import re
from contextlib import suppress

from harkback.memory.formats.files import loads
from harkback.memory.formats.json_values import block_text, mapping, number, string

_CODEX_HEADER = re.compile(
    r"(?:(?:Chunk ID:|Exit code:|Wall time|Process exited|Process running|Original token count:|Total output lines:)"
    r"[^\n]*\n){1,8}Output:\n?"
)
_HEADER_CODE = re.compile(r"(?:Exit code:|exited with code) (-?\d{1,10})")
# Only a mark at either end is the host's own: a file or a log that was printed may hold the same words.
_FAILED_START = re.compile(
    r"(?:Error: )?Exit code:? -?[1-9]|<tool_use_error>|failed in sandbox|execution error:|command timed out"
    r"|(?:patch|exec command) rejected|apply_patch verification failed|failed to parse function arguments"
    r"|exec_command failed|aborted by user|Script failed"
)
_FAILED_END = re.compile(
    r"^\[(?:exit code: -?[1-9]\d*|shell exited: code [1-9]\d*|killed by signal[^\n]*|timed out[^\n]*)\]"
    r"(?:\nThe persistent [^\n]*)?\s*\Z",
    re.MULTILINE,
)
_BACKGROUND_CODE = re.compile(r"<status>\w+</status>\s*<exit_code>-?[1-9]")
_OUTPUT_KEYS = ("output", "aggregated_output", "stdout", "stderr", "error", "content", "result")


def _unwrapped(result: object) -> object:
    if isinstance(result, str) and result.startswith('{"output":'):
        with suppress(ValueError):
            if "metadata" in (parsed := loads(result)):
                return parsed
    return result


def _raw_text(result: object) -> str:
    if isinstance(result, dict):
        if keys := [key for key in _OUTPUT_KEYS if isinstance(result.get(key), str | list)]:
            return "\n".join(filter(None, (block_text(result[key]) for key in keys)))
        if file := string(mapping(result.get("file")).get("content")):
            return file
        return string(json.dumps(result, ensure_ascii=False, default=str)) if result else ""
    return str(result) if isinstance(result, int | float) else block_text(result)


def result_text(result: object) -> str:
    """The output in a result, without the timings and ids that differ between two runs of one command."""
    text = _raw_text(_unwrapped(result))
    if header := _CODEX_HEADER.match(text):
        return text[header.end() :]
    return text.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")


def has_failed(result: object) -> bool:
    """Whether a result shows a failure: an error flag, an exit code other than 0, a timeout or a refusal."""
    result = _unwrapped(result)
    fields = mapping(result) | mapping(mapping(result).get("metadata"))
    if any(fields.get(flag) is True for flag in ("is_error", "isError", "interrupted", "timedOut")):
        return True
    for key in ("exit_code", "exitCode", "returncode"):
        if (code := number(fields.get(key))) is not None:
            return code != 0
    if fields.get("success") is False:
        return True
    if "stdout" in fields:
        return False
    text = _raw_text(result)
    if header := _CODEX_HEADER.match(text):
        return any(int(code) for code in _HEADER_CODE.findall(header[0]))
    return bool(_FAILED_START.match(text) or _BACKGROUND_CODE.match(text) or _FAILED_END.search(text[-400:]))
