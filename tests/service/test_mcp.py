"""The official MCP client against both transports."""

import asyncio
import json
import os
import re
import subprocess
from subprocess import PIPE
from urllib.parse import urlencode

import httpx2
import pytest
from hook_chat import Chat
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp_types import ElicitResult

from harkback.core.hosts import HOSTS
from harkback.service import client
from harkback.service.connecting.hosts import Installation
from harkback.service.tools import TOOLS


def transport(kind, service, folder):
    if kind == "stdio":
        python, *arguments = client.command(str(service.home))
        return StdioServerParameters(command=python, args=[*arguments, "mcp"], cwd=folder, env=dict(os.environ))
    headers = {"Authorization": f"Bearer {client.read(str(service.home), client.ADAPTER_TOKEN)}"}
    url = f"http://127.0.0.1:{service.port}/mcp?{urlencode({'project': folder})}"
    return streamable_http_client(url, http_client=httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60))


@pytest.mark.parametrize("kind", ["stdio", "http"])
def test_the_official_client_calls_every_tool(shared_service, tmp_path, kind):
    turns = [{"role": "user", "text": "Which port has the metrics?"}, {"role": "assistant", "text": "It is 9464."}]
    shared_service.call("capture", session=f"mcp-{kind}", turns=turns, project=str(tmp_path))

    async def talk():
        async with Client(transport(kind, shared_service, tmp_path)) as session:

            async def call(name, **arguments):
                result = await session.call_tool(name, arguments)
                assert not result.is_error, result.content
                return result.content[0].text

            assert [tool.name for tool in (await session.list_tools()).tools] == list(TOOLS)
            uid = re.search(r"\b\w{12}\b", await call("memory_remember", text="The cache lives in Redis."))[0]
            assert "lives in Redis" in await call("memory_search", query="Where does the cache live?")
            assert "9464" in await call("conversation_search", query="Which port has the metrics?")
            uid = re.search(r"\b\w{12}\b", await call("memory_correct", id=uid, text="The cache lives in Valkey."))[0]
            assert "Valkey" in await call("memory_get", id=uid)
            await call("memory_forget", id=uid)
            assert "Valkey" not in await call("memory_search", query="Where does the cache live?")
            assert not (await session.call_tool("skill_manage", {"action": "list"})).is_error
            assert (await session.call_tool("memory_search", {"query": "x", "project": "other"})).is_error
            return uid

    record = shared_service.call("get", id=asyncio.run(talk()))
    assert (record["author"], record["project"], record["status"]) == ("agent", str(tmp_path.resolve()), "forgotten")


@pytest.mark.parametrize(("kind", "mode"), [("stdio", "auto"), ("http", "legacy")])
def test_the_user_is_asked_in_the_turn_within_a_budget(service, tmp_path, kind, mode):
    answers = [("accept", {"decision": "Approve"}), ("accept", {"decision": "Reject"}), ("decline", None)]
    rules = ["Always rebase first.", "Never use tabs.", "Always sign tags.", "Never skip reviews.", "Always lint docs."]
    asked = []

    async def answer(_context, params):
        asked.append(params.message)
        action, content = answers[len(asked) - 1]
        return ElicitResult(action=action, content=content)

    async def talk():
        async with Client(transport(kind, service, tmp_path), elicitation_callback=answer, mode=mode) as session:
            for rule in rules:
                await session.call_tool("memory_remember", {"text": rule, "kind": "instruction"})
                (service.home / "config.toml").write_text("approval_ask_in_turn = true\napproval_asks_per_hour = 3")

    asyncio.run(talk())
    records = service.call("list", all_projects=True, statuses=["active", "pending", "rejected"])
    statuses = {record["text"]: record["status"] for record in records}
    assert [statuses[rule] for rule in rules] == ["pending", "active", "rejected", "pending", "pending"]
    assert [question.splitlines()[-1] for question in asked] == rules[1:4]


def test_a_relative_project_in_the_url_is_refused_and_not_filed_elsewhere(shared_service):
    async def talk():
        async with Client(transport("http", shared_service, "src/shop")) as session:
            return await session.call_tool("memory_remember", {"text": "The kiln is cold."})

    result = asyncio.run(talk())
    assert result.is_error and "absolute" in result.content[0].text


def test_a_listing_tells_the_model_when_to_write_and_starts_no_service(cold_service, tmp_path):
    async def talk():
        async with Client(transport("stdio", cold_service, tmp_path)) as session:
            return session.instructions, (await session.list_tools()).tools

    instructions, tools = asyncio.run(talk())
    assert "memory_remember" in instructions and not (cold_service.home / client.STARTING).exists()
    loaded = {tool.name for tool in tools if (tool.meta or {}).get("anthropic/alwaysLoad")}
    assert loaded == {"memory_remember", "memory_search"}
    destructive = {tool.name for tool in tools if tool.annotations.destructive_hint}
    assert destructive == {"memory_correct", "memory_forget", "skill_manage"}


def test_the_server_knows_which_session_calls(shared_service, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "at-launch")
    cleared = Chat(shared_service, tmp_path)
    cleared.send("PreToolUse", tool_name="mcp__harkback__memory_remember", tool_input={}, tool_use_id="toolu_2")
    calls = [
        ({"threadId": "thread"}, "The kiln is cold.", "thread"),
        ({"claudecode/toolUseId": "toolu_1"}, "Port 81 is taken.", "at-launch"),
        ({"claudecode/toolUseId": "toolu_2"}, "The branch is rebased.", cleared.id),
    ]

    async def talk():
        async with Client(transport("stdio", shared_service, tmp_path)) as session:
            for meta, text, caller in calls:
                result = await session.call_tool("memory_remember", {"text": text, "scope": "session"}, meta=meta)
                assert (
                    shared_service.call("get", id=re.search(r"\w{12}", result.content[0].text)[0])["session"] == caller
                )
            assert (await session.call_tool("memory_remember", {"text": "Whose?", "scope": "session"})).is_error

    asyncio.run(talk())


def test_copilot_may_fall_back_to_the_handshake_after_asking_in_the_newer_protocol(cold_service):
    _, servers = Installation(HOSTS["copilot"]).files(str(cold_service.home))
    entry = json.loads(servers.add(""))["mcpServers"]["harkback"]
    newer = {"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}}
    older = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "copilot", "version": "1"}}
    with subprocess.Popen([entry["command"], *entry["args"]], stdin=PIPE, stdout=PIPE, text=True) as server:
        for method, params in (("server/discover", newer), ("initialize", older)):
            print(
                json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params}),
                file=server.stdin,
                flush=True,
            )
            answer = json.loads(server.stdout.readline())
    assert answer["result"]["serverInfo"]["name"] == "harkback"
