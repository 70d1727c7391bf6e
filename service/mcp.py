"""The model's tools as an MCP server, on standard input and output or inside the service."""

import asyncio
import json
import os
import secrets
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import mcp_types as types
from mcp import MCPError
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.runner import serve_loop
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from harkback import __version__
from harkback.core.errors import HarkbackError, InputError
from harkback.service import client

Call = Callable[[str, dict[str, Any]], Awaitable[Any]]
"""Posts JSON to one of the service's endpoints."""
Place = Mapping[str, str | None]
Context = ServerRequestContext[Any, Any]

_START_S, _CALL_S, _LIST_S = 8, 50, 1
_INSTRUCTIONS = """\
Long-term memory of this user and project, kept across sessions. Call memory_remember as soon as the user corrects you \
or states a lasting rule, a decision is made, or you find a root cause that the code does not show. Write one \
statement that stands on its own, with the files or commands that it applies to, and the id of any memory that it \
replaces. Call memory_search when the user refers to earlier work, and before you guess at a convention."""


def serve_stdio(home: str, project: str | None, *, handshake: bool = False) -> None:
    """Without a project, that of the calling session counts, or else the working directory's."""
    fixed = {"cwd": project or str(Path.cwd())}

    def place(context: Context) -> Place:
        return fixed if project else fixed | _session(context)

    server = _Tools(lambda path, values: asyncio.to_thread(_post, home, path, values), place).server()

    async def run() -> None:
        async with stdio_server() as (reading, writing):
            options = server.create_initialization_options()
            if handshake:
                await serve_loop(server, reading, writing, lifespan_state=None, init_options=options)
            else:
                await server.run(reading, writing, options)

    asyncio.run(run())


def http_manager(call: Call) -> StreamableHTTPSessionManager:
    """The project is part of the URL, which the user configures and the model cannot change."""
    tools = _Tools(call, lambda context: {"cwd": _project_in_url(context)})
    return StreamableHTTPSessionManager(tools.server())


def _session(context: Context) -> dict[str, Any]:
    meta: Mapping[str, Any] = context.meta or {}
    # The variable alone proves nothing, as any host that is started from Claude Code's shell inherits it.
    if call := meta.get("claudecode/toolUseId"):
        return {"call": call, "session": os.environ.get("CLAUDE_CODE_SESSION_ID") or None}
    return {"session": meta.get("threadId")}


def _project_in_url(context: Context) -> str | None:
    from harkback.memory import projects

    project: str = context.request.query_params.get("project", "") if context.request else ""
    if projects.is_relative(project):
        raise InputError("The project in the MCP server's URL must be a name or an absolute path.")
    return projects.locate(project)[0] if project.startswith("~") else project or None


def _post(home: str, path: str, values: dict[str, Any]) -> Any:
    token = client.ADAPTER_TOKEN if path.startswith("/adapter/") else client.OWNER_TOKEN
    # Hosts give their hooks the user's variables and may hide them from us, so a mere listing starts no service.
    is_listing = path == "/adapter/tools"
    link = client.find(home, time.time() + _LIST_S) if is_listing else client.reach(home, time.time() + _START_S)
    if link is None:
        raise ConnectionError("The service is not running.")
    with closing(link):
        status, body = link.post(path, json.dumps(values).encode(), token, time.time() + _CALL_S)
    if status != 200:
        raise HarkbackError(json.loads(body)["message"])
    return json.loads(body)


class _Tools:
    def __init__(self, call: Call, place: Callable[[Context], Place]) -> None:
        self._call, self._place = call, place
        self._asked: dict[str, dict[str, Any]] = {}

    def server(self) -> Server[Any]:
        return Server(
            "harkback",
            version=__version__,
            instructions=_INSTRUCTIONS,
            on_list_tools=self._list,
            on_call_tool=self._run,
        )

    async def _list(self, _context: Context, _params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        tools = [
            types.Tool(
                name=tool["name"],
                description=tool["description"],
                input_schema=tool["parameters"],
                annotations=types.ToolAnnotations(
                    read_only_hint=not tool["writes"], destructive_hint=tool["destroys"], open_world_hint=False
                ),
                _meta={"anthropic/alwaysLoad": True} if tool["essential"] else None,
            )
            for tool in await self._described()
        ]
        return types.ListToolsResult(tools=tools)

    async def _described(self) -> Any:
        """Importing the tools means importing the store, which would double the time to start."""
        with suppress(HarkbackError, OSError):
            tools = await self._call("/adapter/tools", {})
            # The service may have been running since before an upgrade.
            if "essential" in tools[0]:
                return tools
        from harkback.service.tools import registry

        return registry.described()

    async def _run(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        try:
            if result := self._asked.pop(params.request_state or "", None):
                return await self._settle(result, (params.input_responses or {}).get("approval"))
            asking = context.session.client_capabilities and context.session.client_capabilities.elicitation
            can_ask = bool(asking and (asking.form is not None or asking.url is None))
            call = {"name": params.name, "arguments": params.arguments or {}, **self._place(context)}
            result = await self._call("/adapter/tool", call | {"can_ask": can_ask})
            return await self._ask(context, result) if result["question"] else _text(result["text"], result["failed"])
        except (HarkbackError, OSError) as error:
            return _text(str(error), failed=True)

    async def _ask(self, context: Context, result: dict[str, Any]) -> types.CallToolResult | types.InputRequiredResult:
        question = result["question"]
        # A choice, not a bare confirmation: some clients accept or decline a form that no person has seen.
        choice = {"type": "string", "enum": [question["approve"], question["reject"]]}
        form = {"type": "object", "properties": {"decision": choice}, "required": ["decision"]}
        if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
            self._asked[ticket := secrets.token_hex(16)] = result
            asked = types.ElicitRequestFormParams(message=question["text"], requested_schema=form)
            requests: Any = {"approval": types.ElicitRequest(params=asked)}
            return types.InputRequiredResult(input_requests=requests, request_state=ticket)
        try:
            return await self._settle(
                result, await context.session.elicit_form(question["text"], form, context.request_id)
            )
        except MCPError:
            return _text(result["text"])

    async def _settle(self, result: dict[str, Any], answer: object) -> types.CallToolResult:
        """Without a decision, the write goes on waiting."""
        question = result["question"]
        accepted = isinstance(answer, types.ElicitResult) and answer.action == "accept" and answer.content
        decision = accepted.get("decision") if accepted else None
        if decision not in (question["approve"], question["reject"]):
            return _text(result["text"])
        values = {"id": question["id"], "approved": decision == question["approve"], "source": "mcp"}
        return _text(await self._call("/v1/answer", values))


def _text(text: str, failed: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)
