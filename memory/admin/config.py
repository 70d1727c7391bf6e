"""Shows and changes settings. It works on the file alone, so that it can mend one that keeps the store from opening."""

import difflib
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import tomlkit
from filelock import FileLock
from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python
from pydantic_settings import EnvSettingsSource

from harkback.core.errors import SettingsError
from harkback.core.requests.types import describe
from harkback.core.settings import FILE_NAME, Settings, Source, read_file
from harkback.indexing.storage.files import private_folder, replacing
from harkback.memory.admin import setting_faults
from harkback.memory.safety.guard import scan


@dataclass(frozen=True, slots=True)
class Setting:
    name: str
    value: Any
    source: Source
    default: Any
    group: str
    explanation: str
    unit: str | None
    type: str
    """boolean, integer, number, string or array (of strings)."""
    choices: list[str] | None
    """What the value, or each item of an array, is one of."""
    minimum: float | None
    maximum: float | None
    fault: str | None = None
    """Why the value is not usable."""


def describe_all(home: Path, arguments: dict[str, Any]) -> list[Setting]:
    """Every setting, group by group, with the value that applies and where it comes from."""
    layers: list[tuple[Source, dict[str, Any]]] = [
        ("file", read_file(home / FILE_NAME)),
        ("environment", EnvSettingsSource(Settings)()),
        ("argument", arguments),
    ]
    given = {name: (value, source) for source, values in layers for name, value in values.items()}
    return [_described(blank, *given[blank.name]) if blank.name in given else blank for blank in defaults()]


def describe_one(home: Path, arguments: dict[str, Any], name: str) -> Setting:
    name = _known(name)
    return next(found for found in describe_all(home, arguments) if found.name == name)


def assign(home: Path, name: str, value: Any) -> None:
    name = _known(name)
    try:
        parsed = to_jsonable_python(_adapter(name).validate_python(value))
    except ValidationError as error:
        raise SettingsError(f"{name}: {describe(error)}. Nothing was changed.") from None
    if name == "guard_exempt_rules" and (unknown := sorted(set(parsed) - set(_rule_names()))):
        raise SettingsError(f"The guard has no rule {unknown[0]!r}. Its rules are {', '.join(_rule_names())}.")
    if fault := setting_faults.of(home, name, parsed):
        raise SettingsError(f"{fault} Nothing was changed.")
    _edit(home, lambda document: document.pop(name, None) if parsed is None else document.__setitem__(name, parsed))


def reset(home: Path, name: str) -> bool:
    """Take a name out of the file, even one that is no setting. Return whether it is one."""
    name = name if name in read_file(home / FILE_NAME) else _known(name)
    _edit(home, lambda document: document.pop(name, None))
    return name in Settings.model_fields


@cache
def defaults() -> list[Setting]:
    schemas = Settings.model_json_schema()["properties"]
    found = [_blank(name, schemas[name]) for name in Settings.model_fields]
    groups = list(dict.fromkeys(setting.group for setting in found))
    return sorted(found, key=lambda setting: groups.index(setting.group))


def _blank(name: str, schema: dict[str, Any]) -> Setting:
    shape = schema | next(iter(schema.get("anyOf", ())), {})
    choices = _rule_names() if name == "guard_exempt_rules" else shape.get("items", shape).get("enum")
    default = to_jsonable_python(Settings.model_fields[name].default)
    return Setting(
        name=name,
        value=default,
        source="default",
        default=default,
        group=schema["group"],
        explanation=schema["description"],
        unit=schema["unit"],
        type=shape["type"],
        choices=choices,
        minimum=shape.get("minimum", shape.get("exclusiveMinimum")),
        maximum=shape.get("maximum"),
    )


def _described(blank: Setting, value: Any, source: Source) -> Setting:
    try:
        return replace(blank, value=to_jsonable_python(_adapter(blank.name).validate_python(value)), source=source)
    except ValidationError as error:
        return replace(blank, value=str(value), source=source, fault=describe(error))


@cache
def _adapter(name: str) -> TypeAdapter[Any]:
    field = Settings.model_fields[name]
    annotation: Any = Annotated[field.annotation, *field.metadata] if field.metadata else field.annotation
    return TypeAdapter(annotation, config={"allow_inf_nan": False})


def _known(name: str) -> str:
    if (plain := name.strip().lower().replace("-", "_").replace(".", "_")) in Settings.model_fields:
        return plain
    near = difflib.get_close_matches(plain, list(Settings.model_fields), 1)
    hint = f"Did you mean {near[0]}?" if near else "`harkback config --all` lists them."
    raise SettingsError(f"{name[:80]} is not a setting. {hint}")


def _rule_names() -> list[str]:
    return list(dict.fromkeys(rule.name for rule in scan.RULES))


def _edit(home: Path, change: Callable[[tomlkit.TOMLDocument], object]) -> None:
    # A link is followed, as people keep such files among their dotfiles.
    path = (private_folder(home) / FILE_NAME).resolve()
    with FileLock(home / "config.lock", mode=0o600):
        read_file(path)
        text = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
        # A lone carriage return ends a line when the file is read, but TOML does not allow it.
        document = tomlkit.parse(re.sub(r"\r(?!\n)", "\n", text))
        change(document)
        with replacing(path) as file:
            file.write(tomlkit.dumps(document).encode())
