"""What Gemini CLI and Qwen Code, which grew out of it, spell alike: a message's parts and the shell's report."""

import re

from harkback.memory.formats.json_values import Json, mapping, mappings, string

_OWN_BLOCK = re.compile(r"\n\n(?:<hook_context>)?&lt;harkback-memory&gt;")
_UNTRUSTED = re.compile(r"\A<untrusted_context>\n|\n</untrusted_context>\s*\Z")
_REPORT_START = re.compile(r"(?:Command: .*?\nDirectory: [^\n]*\n)?Output: ", re.DOTALL)
_REPORT_FIELDS = ("Exit Code", "Signal", "Background PIDs", "Process Group PGID")


def text(parts: object) -> str:
    """Thinking and images are left out."""
    if isinstance(parts, str):
        return string(parts)
    return "".join(string(part.get("text")) for part in mappings(parts) if not part.get("thought"))


def result(tool: str, content: object) -> Json:
    """A tool's output and exit code. The hosts escape Harkback's block, and add it at the end."""
    output = _UNTRUSTED.sub("", _OWN_BLOCK.split(text(content), maxsplit=1)[0])
    if tool != "run_shell_command" or not (start := _REPORT_START.match(output)):
        return {"output": output}
    output, report = output[start.end() :], {}
    for field in reversed(_REPORT_FIELDS):
        before, _, line = output.rpartition("\n")
        if line.startswith(f"{field}: "):
            output, report[field] = before, line.removeprefix(f"{field}: ")
    code = report.get("Exit Code", "")
    # Any other last line that starts with "Error:" may be the command's own.
    output = output.removesuffix("\nError: (none)")
    return {
        "output": "" if output == "(empty)" else output,
        "exit_code": int(code) if re.fullmatch(r"-?\d{1,10}", code) else None,
    }


def response(tool: str, part: Json) -> Json:
    """The result in a `functionResponse` part."""
    given = mapping(mapping(part.get("functionResponse")).get("response"))
    return result(tool, given.get("output") or given.get("error")) | {"is_error": "error" in given}
