"""Writes docs/reference/ from the code's own tables, signatures, docstrings and help. `make docs` runs it."""

import ast
import inspect
import json
from dataclasses import is_dataclass
from functools import partial
from itertools import groupby, pairwise
from pathlib import Path
from typing import get_args, get_type_hints

import click

import harkback
from harkback.core import records
from harkback.core.hosts import HOSTS
from harkback.core.requests import types
from harkback.core.requests.write import MemoryDraft, TurnDraft
from harkback.core.settings import Settings
from harkback.learning.skills import write as skills
from harkback.memory.admin import config
from harkback.memory.formats import files, markdown, rows, rule_files
from harkback.memory.formats import skills as skill_folders
from harkback.memory.write import skill_files
from harkback.service import client, http_errors
from harkback.service.cli.app import COMMANDS, app
from harkback.service.operations import OPERATIONS
from harkback.service.tools import registry
from harkback.validation import PUBLIC

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "docs" / "reference"

# Each heading is followed by the docstrings of these modules.
RULES = {
    "Projects": "memory/projects",
    "Excluding a project from capture": "memory/write/exclusions",
    "The profile": "memory/read/profile",
    "Recall at a prompt": "memory/read/recall",
    "Recall at a tool call": "memory/read/before_call",
    "Reading a query": "retrieval/query",
    "Ranking": "retrieval/ranker",
    "The block": "retrieval/render",
    "Models": "models/download models/cache",
    "Learning": "learning/extraction/run",
    "The schedule": "learning/schedule learning/session_end",
    "Repeats and changes": "memory/write/bearing",
    "Scenes and personas": "learning/summaries/scenes learning/summaries/persona",
    "The LLM": "learning/llm/client",
    "Experiences": "learning/experiences/store",
    "Fixes": "learning/experiences/fixes",
    "Commands and procedures": "learning/experiences/procedures",
    "Being stuck": "learning/experiences/stuck",
    "Making skills": "learning/skills/generate memory/write/skill_files",
    "Publishing skills": "learning/skills/publish",
    "The curator": "learning/skills/curator",
    "Approval": "memory/write/approval_policy memory/write/paraphrase",
    "Commands without a terminal": "service/cli/consent",
    "The guard": "memory/safety/guard/scan",
    "Secrets": "memory/safety/secrets/redact memory/safety/private_spans",
    "Upkeep": "memory/upkeep/run",
    "What sync sends": "memory/sync/outgoing memory/sync/arrivals",
    "When stores disagree": "memory/sync/exchange",
}
FORMATS = {
    "Files and folders": "memory/formats/detect",
    "Session logs": "memory/formats/logs/read memory/write/forks",
    "Memory plugins": "memory/formats/plugins/__init__",
    "Skills": "memory/formats/skills",
    "Markdown": "memory/formats/markdown",
    "Rule files": "memory/formats/rule_files",
    "Whose a file is": "memory/formats/path_scope",
    "JSON and JSON Lines": "memory/formats/rows",
    "CSV": "memory/formats/csv_tables",
    "Dates": "memory/formats/dates",
}
SERVICE = {"The process": "service/daemon", "Tokens": "service/web/auth", "Signing in": "service/console/sign_in"}
UNDECLARED_STATUSES = {405: "An operation was called without `POST`.", 500: "A bug. `service.log` has the details."}
METHODS = {
    "What the agent is given": "benchmarks/agent/replay",
    "Ranking and silence": "benchmarks/quality/run",
    "Sets from software work": "benchmarks/coding",
    "Speed": "benchmarks/speed/latency",
    "Sync": "benchmarks/speed/sync",
    "Comparing runs": "benchmarks/figures",
}


def code(*names):
    return ", ".join(f"`{name}`" for name in names if name != "")


def table(header, lines):
    def line(cells):
        return "| " + " | ".join(" ".join(str(cell).split()).replace("|", "\\|") for cell in cells) + " |"

    return "\n".join([line(header), "|---" * len(header) + "|", *map(line, lines)])


def docstring(module):
    return ast.get_docstring(ast.parse((ROOT / f"{module}.py").read_text("utf-8")))


def sections(modules):
    for heading, names in modules.items():
        yield f"## {heading}"
        yield from map(docstring, names.split())


def commands():
    def described(parent, name):
        command = parent.command.get_command(parent, name)
        if not command.hidden:
            context = click.Context(command, parent, name)
            yield f"### {context.command_path}\n\n```\n{context.get_help()}\n```"
            for below in getattr(command, "commands", ()):
                yield from described(context, below)

    root = click.Context(app, info_name="harkback", terminal_width=110)
    yield f"```\n{root.get_help()}\n```"
    for title, section in COMMANDS.items():
        yield f"## {title}"
        for name in section:
            yield from described(root, name)


def settings():
    schemas = Settings.model_json_schema()["properties"]

    def default(setting):
        shown = ", ".join(setting.default) if setting.type == "array" else str(setting.default)
        return code(shown.lower() if setting.type == "boolean" else shown) or "empty"

    def values(setting):
        if setting.choices:
            return ("any of " if setting.type == "array" else "") + code(*setting.choices)
        if setting.minimum is None:
            return {"boolean": code("true", "false"), "array": "a list", "string": "text"}[setting.type]
        limits = f"{setting.minimum:,}" + (" or more" if setting.maximum is None else f" to {setting.maximum:,}")
        if "exclusiveMinimum" in schemas[setting.name]:
            limits = "over " + limits.replace(" to ", ", up to ")
        return f"{limits} ({setting.unit})" if setting.unit and setting.unit != limits else limits

    for group, members in groupby(config.defaults(), lambda setting: setting.group):
        yield f"## {group}"
        lines = [(code(each.name), default(each), values(each), each.explanation) for each in members]
        yield table(("Setting", "Default", "Values", "Meaning"), lines)


def choices(schema):
    """The words that a JSON schema allows, wherever in it they stand."""
    parts = [*schema.get("anyOf", ()), *(schema[key] for key in ("items", "propertyNames") if key in schema)]
    return [*schema.get("enum", ()), *(word for part in parts for word in choices(part))]


def arguments(model):
    schemas = model.model_json_schema()["properties"]
    lines = []
    for name, field in model.model_fields.items():
        allowed, most = choices(schemas[name]), schemas[name].get("maximum")
        values = code(*allowed) or (most and f"at most {most:,}") or ""
        default = "required" if field.is_required() else schemas[name].get("default")
        shown = "" if default in (None, "", []) else default if field.is_required() else code(json.dumps(default))
        lines.append((code(name), shown, f"{field.description or ''} {values and f'Values: {values}.'}"))
    return table(("Argument", "Default", "Meaning"), lines) if lines else ""


def result_types(hint):
    """The dataclasses in a type, and in their fields."""
    if is_dataclass(hint):
        yield hint
    for part in get_type_hints(hint).values() if is_dataclass(hint) else get_args(hint):
        yield from result_types(part)


def spelled(hint):
    text = ast.unparse(hint) if isinstance(hint, ast.AST) else inspect.formatannotation(hint)
    return ast.unparse(Unqualified().visit(ast.parse(text)))


class Unqualified(ast.NodeTransformer):
    def visit_Attribute(self, node):
        return ast.Name(node.attr)


def function(prefix, called):
    signature = inspect.signature(called, eval_str=True)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values() if each.name != "self"]
    shown = f"{prefix}.{called.__name__}{inspect.Signature(bare)} -> {spelled(signature.return_annotation)}"
    return f"### {prefix}.{called.__name__}\n\n```python\n{shown}\n```\n\n{inspect.getdoc(called) or ''}".rstrip()


def attributes(cls):
    body = ast.parse(inspect.getsource(cls)).body[0]
    notes = {
        one.target.id: (spelled(one.annotation), after.value.value if isinstance(after, ast.Expr) else "")
        for one, after in pairwise([*body.body, None])
        if isinstance(one, ast.AnnAssign)
    }
    yield f"### {cls.__name__}"
    yield ast.get_docstring(body)
    lines = [(code(name), code(hint), note) for name, (hint, note) in notes.items()]
    yield table(("Field", "Type", "Meaning"), lines)


def library():
    yield "Over HTTP, an operation takes its arguments as one JSON object, and `source` defaults to `http`."
    yield "## Functions"
    for called in (harkback.open, harkback.load_encoder, harkback.restore):
        yield function("harkback", called)
    yield "## Operations"
    methods = {method.__name__: name for name, (method, _) in PUBLIC.items()}
    methods |= {name: name for name in OPERATIONS.keys() - PUBLIC.keys()} | dict.fromkeys(("batch", "sync_join"))
    for method, name in sorted(methods.items()):
        called = getattr(harkback.Store, method, None)
        yield function("store", called) if called else f"### {name}\n\n{OPERATIONS[name].summary}"
        if name:
            yield f"HTTP: `POST /v1/{name}`"
            yield arguments(OPERATIONS[name].request)
    yield f"## A turn for capture\n\n{arguments(TurnDraft)}"
    yield "## Results"
    found = {cls: None for each in OPERATIONS.values() for cls in result_types(each.result)}
    for cls in sorted(found, key=lambda cls: (cls.__name__, cls.__module__)):
        yield from attributes(cls)
    yield "## Named values"
    names = ("Kind", "Scope", "Status", "Author", "Role", "Trait", "TurnVerdict", "Proposal", "Vouched", "Extractor")
    yield table(("Type", "Values"), [(code(name), code(*get_args(getattr(records, name)))) for name in names])
    yield "## Errors"
    errors = [getattr(harkback, name) for name in harkback.__all__ if name.endswith("Error")]
    lines = [(code(error.__name__), code(error.__base__.__name__), error.__doc__) for error in errors]
    yield table(("Class", "Base", "Meaning"), lines)


def tools():
    yield docstring("service/tools/registry")
    for name, tool in sorted(registry.TOOLS.items()):
        yield f"## {name}\n\n{tool.description}\n\n{arguments(tool.arguments)}"


def hosts():
    def place(host, name):
        return name if name[0] in "~$" else f"~/{host.folder}/{name}"

    yield from sections({"Connecting": "service/connecting/hosts", "Sessions": "service/hosts/sessions"})
    for host in HOSTS.values():
        written = host.module("harkback.service.connecting").files(Path.home() / host.folder, "STORE", chosen=False)
        lines = {
            "Command": code(f"harkback connect {host.name}"),
            "Files that it writes": code(*(f"~/{file.path.relative_to(Path.home()).as_posix()}" for file in written)),
            "Afterwards": host.next_step,
            "Variable that moves its folder": code(host.variable),
            "Session logs": code(*(place(host, name) for name in host.log_folders)),
            "Your skills": code(place(host, "skills")),
            "A repository's skills": code(host.project_skills),
            "Rule files that it loads itself": code(*host.rule_files),
            "Events": code(*host.events),
        }
        yield f"## {host.title}\n\n{table(('What', 'Value'), [line for line in lines.items() if line[1]])}"


def service():
    yield from sections(SERVICE)
    yield "## Errors"
    yield table(("Status", "Meaning"), sorted((http_errors.MEANINGS | UNDECLARED_STATUSES).items()))


def formats():
    yield from sections(FORMATS)
    yield "## Fields of a row in JSON or CSV"
    of_memory, of_turn = rows.MEMORY_FIELDS, rows.TURN_FIELDS
    described = TurnDraft.model_fields | MemoryDraft.model_fields
    lines = [
        (
            code(name),
            ", ".join(["memory"] * (name in of_memory) + ["turn"] * (name in of_turn)),
            code(*(alias for alias, field in rows.ALIASES.items() if field == name)),
            described[name].description or "" if name in described else "",
        )
        for name in sorted(rows.FIELDS)
    ]
    yield table(("Field", "Of a", "Also read from", "Meaning"), lines)
    yield "## Names that are recognised"
    names = {
        "The text of a row that has no `text`": rows.DESCRIPTIONS,
        "The title of such a row": rows.SUBJECTS,
        "Rule files, in any letter case": rule_files.NAMES,
        "Compressed files": files.COMPRESSED,
    }
    yield table(("What", "Names"), [(what, code(*found)) for what, found in names.items()])
    yield "## Limits"
    limits = [
        ("A memory, a turn, or standard input", types.MAX_RECORD_CHARS, "characters"),
        ("A query or a prompt", types.MAX_QUERY_CHARS, "characters"),
        ("A name, ref, tag or project", types.MAX_NAME_CHARS, "characters"),
        ("A record's tags or citations", MemoryDraft.model_json_schema()["properties"]["tags"]["maxItems"], "items"),
        ("An HTTP body or a hook's event", client.MOST_BODY_BYTES >> 20, "MiB"),
        ("A line of an imported file", files.MAX_LINE_BYTES >> 20, "MiB"),
        ("A JSON file, or a plugin's Markdown", files.MAX_DOCUMENT_BYTES >> 20, "MiB"),
        ("Other Markdown", markdown.MAX_MARKDOWN_BYTES >> 20, "MiB"),
        ("Other Markdown", markdown.MAX_MARKDOWN_LINES, "lines"),
        (f"A file that unpacks to over {files.MAX_DOCUMENT_BYTES >> 20} MiB", files.MAX_EXPANSION, "times its size"),
        (f"A compressed file of over {files.MAX_FREE_LINES:,} lines", files.MAX_LINES_PER_BYTE, "lines for each byte"),
        ("A skill's name", skill_files.MAX_NAME_CHARS, "characters"),
        ("A skill's description", skill_files.MAX_DESCRIPTION_CHARS, "characters"),
        ("A written skill's body", skills.MAX_BODY_CHARS, "characters"),
        ("One file of a written skill", skills.MAX_FILE_CHARS, "characters"),
        ("A written skill", skills.MAX_FILES, "files"),
        ("A written skill", skills.MAX_CHARS, "characters"),
        ("One file of an imported skill", markdown.MAX_MARKDOWN_BYTES >> 20, "MiB"),
        ("An imported skill", skill_folders.MAX_SUPPORT_FILES, "files"),
        ("An imported skill", skill_folders.MAX_SUPPORT_CHARS, "characters"),
    ]
    yield table(("What", "At most"), [(what, f"{most:,} {unit}") for what, most, unit in limits])


def index():
    yield "\n".join(f"- [{title}]({name})" for name, (title, parts) in PAGES.items() if parts is not index)


PAGES = {
    "README.md": ("Reference", index),
    "commands.md": ("Commands", commands),
    "settings.md": ("All settings", settings),
    "library.md": ("Library and HTTP operations", library),
    "tools.md": ("The model's tools", tools),
    "hosts.md": ("Hosts", hosts),
    "service.md": ("The service", service),
    "formats.md": ("Import formats and size limits", formats),
    "rules.md": ("Exact rules", partial(sections, RULES)),
    "methods.md": ("Benchmark methods", partial(sections, METHODS)),
}


def page(name):
    title, parts = PAGES[name]
    return "\n\n".join(filter(None, [f"# {title}", "`make docs` generates this page from the code.", *parts()])) + "\n"


if __name__ == "__main__":
    for name in PAGES:
        (FOLDER / name).write_text(page(name), "utf-8", newline="\n")
