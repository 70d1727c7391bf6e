"""Harkback's entry among a host's MCP servers, in JSON or TOML."""

import asyncio
import tomllib
from collections.abc import MutableMapping
from functools import partial
from pathlib import Path
from typing import Any

import tomlkit

from harkback.memory.formats.json_values import mapping, sequence, string
from harkback.service import client
from harkback.service.connecting.probe import PATIENCE_S, PROMPT, MendedOtherwiseError
from harkback.service.connecting.settings_files import SettingsFile, json_change, section

_JSON_KEY, _TOML_KEY = "mcpServers", "mcp_servers"


def server(home: str) -> dict[str, Any]:
    command, *args = client.command(home)
    return {"command": command, "args": [*args, "mcp"]}


def file(path: Path, entry: dict[str, Any]) -> SettingsFile:
    if path.suffix == ".toml":
        return SettingsFile(path, partial(_with_toml_server, entry), partial(_with_toml_server, None))
    add, remove = (json_change(partial(_set_server, _JSON_KEY, each)) for each in (entry, None))
    return SettingsFile(path, add, remove)


def probe(servers: SettingsFile) -> str:
    key = _TOML_KEY if servers.path.suffix == ".toml" else _JSON_KEY
    if not (entry := mapping(mapping(servers.values().get(key)).get("harkback"))):
        raise ValueError(f"{servers.path} has no MCP server of Harkback's")
    answered = search_through(entry)
    if not servers.is_current():
        raise ValueError(f"The MCP server in {servers.path} is from an earlier version, or belongs to another store")
    return answered


def search_through(entry: dict[str, Any]) -> str:
    from mcp import Client, StdioServerParameters

    command, args = string(entry.get("command")), [*map(string, sequence(entry.get("args")))]

    async def search() -> tuple[int, bool]:
        async with Client(StdioServerParameters(command=command, args=args)) as session:
            found = await session.call_tool("memory_search", {"query": PROMPT, "deep": False})
            return len((await session.list_tools()).tools), found.is_error

    try:
        count, failed = asyncio.run(asyncio.wait_for(search(), PATIENCE_S))
    except Exception as error:
        raise ValueError(f"The MCP server does not run ({type(error).__name__})") from None
    if failed:
        raise MendedOtherwiseError("The MCP server runs, but its search fails. The other checks say why.")
    return f"The MCP server has {count} tools, and its search answers."


def _set_server(key: str, entry: dict[str, Any] | None, settings: MutableMapping[str, Any]) -> None:
    """What the user has added to our entry, such as variables, stays."""
    if entry:
        ours = section(section(settings, key, {}), "harkback", {})
        if "env_vars" in entry:
            entry = entry | {"env_vars": list(dict.fromkeys([*sequence(ours.get("env_vars")), *entry["env_vars"]]))}
        ours.update({name: value for name, value in entry.items() if ours.get(name) != value})
    elif "harkback" in mapping(settings.get(key)):
        del settings[key]["harkback"]
        if not settings[key]:
            del settings[key]


def _with_toml_server(entry: dict[str, Any] | None, text: str) -> str:
    wanted = tomllib.loads(text)
    _set_server(_TOML_KEY, entry, wanted)
    if wanted == tomllib.loads(text):
        return text
    document = tomlkit.parse(text)
    if entry and "harkback" not in document.get(_TOML_KEY, {}):
        document.setdefault(_TOML_KEY, tomlkit.table(is_super_table=True))["harkback"] = entry
    else:
        _set_server(_TOML_KEY, entry, document)
    if tomllib.loads(written := tomlkit.dumps(document)) != wanted:
        raise ValueError("its layout is one that cannot be changed safely")
    return written.rstrip("\n") + "\n" if written.strip() else ""
