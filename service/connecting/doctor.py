"""`harkback doctor` for the hosts: a real event through each adapter, as it is installed."""

import asyncio
import json
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from harkback.memory.admin.health import Check
from harkback.service import client
from harkback.service.connecting import dsh, hook_settings
from harkback.service.connecting.hosts import HOSTS, Host, connected
from harkback.service.connecting.settings_files import SettingsFile
from harkback.service.hosts.sessions import PROBE, PROBE_ANSWER
from harkback.store import Store

_PATIENCE_S = 30
_PROMPT = "Does memory answer?"


def checks(store: Store) -> Iterator[Check]:
    home = str(store.home)
    hosts = connected(store)
    if not hosts:
        yield Check("hosts", True, f"None is connected. `harkback connect HOST` takes {', '.join(HOSTS)}.")
        return
    yield _checked("service", f"See {store.home / client.LOG}, or run `harkback serve`.", partial(_service, home))
    for host in hosts:
        where = f" with {host.variable} set to {host.folder}" if host.place.chosen else ""
        files, mend = host.files(home), f"Run `harkback connect {host.name}`{where}."
        if host.name == "dsh":
            yield _checked("dsh plugin", mend, partial(_plugin, *files))
        else:
            yield _checked(f"{host.name} hooks", mend, partial(_hook, host, *files))
            yield _checked(f"{host.name} tools", mend, partial(_tools, files[1]))
    if not store.settings.enabled:
        yield Check("switch", False, "Memory is switched off. `harkback config set enabled true` turns it on.")


def _checked(name: str, mend: str, probe: Callable[[], str]) -> Check:
    try:
        return Check(name, True, probe())
    except _MendedOtherwiseError as error:
        return Check(name, False, str(error))
    except (ValueError, OSError, subprocess.SubprocessError) as error:
        return Check(name, False, f"{str(error).rstrip('. ')}. {mend}")


class _MendedOtherwiseError(Exception):
    """Connecting again would not help, and the message says what would."""


def _service(home: str) -> str:
    if not client.is_starting(home):
        # An earlier failure must not keep this attempt from being made.
        Path(home, client.STARTING).unlink(missing_ok=True)
    deadline = time.time() + _PATIENCE_S
    try:
        with closing(client.reach(home, deadline)) as link:
            _probe(link, deadline)
    except OSError:
        last = "".join(Path(home, client.LOG).read_text("utf-8", "replace").strip().splitlines()[-1:])
        raise ValueError(f"It does not answer. Its last words: {last or 'none'}") from None
    return f"Version {link.version} answers at http://127.0.0.1:{link.port} (process {link.pid})."


def _probe(link: client.Link, deadline: float) -> None:
    status, body = link.post(
        "/adapter/dsh", json.dumps({"header": {"id": PROBE}}).encode(), client.ADAPTER_TOKEN, deadline
    )
    if status != 200:
        raise ValueError(json.loads(body)["message"])


def _hook(host: Host, hooks: SettingsFile, servers: SettingsFile) -> str:
    hooks.validate()
    servers.validate()
    if (command := hook_settings.installed_hook(hooks)) is None:
        raise ValueError(f"{hooks.path} has no hook of Harkback's")
    if hook_settings.hooks_are_disabled(hooks, servers):
        raise _MendedOtherwiseError(f"All hooks are switched off in {host.title}'s settings. Switch them on there.")
    event = {"hook_event_name": "UserPromptSubmit", "session_id": PROBE, "prompt": _PROMPT}
    began = time.perf_counter()
    # The host gives it to a shell too.
    done = subprocess.run(
        command, shell=True, input=json.dumps(event).encode(), capture_output=True, timeout=_PATIENCE_S
    )
    took_ms = (time.perf_counter() - began) * 1000
    if PROBE_ANSWER.encode() not in done.stdout:
        raise ValueError(f"The hook gave no answer: {done.stderr.decode(errors='replace').strip()[-200:]}")
    if hooks.changed(hooks.add, hooks.text()) != hooks.text():
        raise ValueError(f"The hooks in {hooks.path} are incomplete, or belong to another store or installation")
    trust = " They run only once you have trusted them with /hooks." if host.name == "codex" else ""
    return f"A prompt was answered in {took_ms:.0f} ms.{trust}"


def _tools(servers: SettingsFile) -> str:
    from mcp import Client, StdioServerParameters

    servers.validate()
    if (command := hook_settings.installed_server(servers)) is None:
        raise ValueError(f"{servers.path} has no MCP server of Harkback's")

    async def search() -> tuple[int, bool]:
        async with Client(StdioServerParameters(command=command[0], args=command[1:])) as session:
            found = await session.call_tool("memory_search", {"query": _PROMPT, "deep": False})
            return len((await session.list_tools()).tools), found.is_error

    try:
        count, failed = asyncio.run(asyncio.wait_for(search(), _PATIENCE_S))
    except Exception as error:
        raise ValueError(f"The MCP server does not run ({type(error).__name__})") from None
    if failed:
        raise _MendedOtherwiseError("The MCP server runs, but its search fails. The other checks say why.")
    return f"The MCP server has {count} tools, and its search answers."


def _plugin(plugin: SettingsFile, described: SettingsFile, patch: SettingsFile) -> str:
    if not patch.is_connected():
        raise ValueError(f"{patch.path} has no row for the plugin")
    for file in (plugin, described):
        if file.changed(file.add, file.text()) != file.text():
            raise ValueError(f"{file.path} is missing, changed, or belongs to another store or installation")
    node = shutil.which("node")
    if not node or subprocess.run([node, "-e", "process.getBuiltinModule('fs')"], capture_output=True).returncode:
        return "Its files are in place. Without Node.js 20.16 or later it can be run only by the host."
    (step,) = dsh.drive(node, plugin.path, described.path, [{"header": {"id": PROBE}, "prompt": _PROMPT}], _PATIENCE_S)
    if step["text"] != PROBE_ANSWER:
        raise ValueError("The plugin loads, but gets no answer")
    return f"A prompt was answered in {step['ms']:.0f} ms."
