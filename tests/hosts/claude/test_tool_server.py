"""The tool server, started as the plugin starts it, against the official MCP client."""

import asyncio
import json
from pathlib import Path

import pytest
from mcp import Client, MCPError, StdioServerParameters

from goalkeeper.hosts.claude.install import write_plugin
from goalkeeper.hosts.hook_output import RELAY


@pytest.fixture
def server(tmp_path):
    write_plugin(tmp_path)
    declared = json.loads(Path(tmp_path, ".claude-plugin", "plugin.json").read_text())["mcpServers"]["goal"]
    arguments = [word.replace("${CLAUDE_PLUGIN_ROOT}", str(tmp_path)) for word in declared["args"]]
    return StdioServerParameters(command=declared["command"], args=arguments)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_lists_and_calls_the_tools(server, mode):
    async def converse():
        async with Client(server, mode=mode) as client:
            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools] == ["complete", "block", "wait", "status"]
            assert all(tool.meta == {"anthropic/alwaysLoad": True} for tool in tools)

            for refused in (False, True):
                text = "Zoë's 🎯\nsecond line " + "x" * 200_000
                result = await client.call_tool("complete", {RELAY: {"text": text, "refused": refused}})
                assert (result.content[0].text, result.is_error) == (text, refused)

            with pytest.raises(MCPError, match="Unknown tool"):
                await client.call_tool("clear", {})
            unhooked = await client.call_tool("status")
            assert unhooked.is_error
            assert "hooks did not run" in unhooked.content[0].text

    asyncio.run(converse())


def test_bad_input_is_answered_and_the_server_goes_on_until_its_input_ends(server, sandbox):
    lines = [
        "{not json",
        "",
        '{"jsonrpc": "2.0", "method": "notifications/unheard-of"}',
        '{"jsonrpc": "2.0", "id": 1, "method": "resources/list"}',
        '{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": ["status"]}}',
        '{"jsonrpc": "2.0", "id": "3", "method": "ping", "params": 7}',
    ]
    output = sandbox.run(server.command, *server.args, stdin="\n".join(lines)).check().stdout
    answers = [json.loads(line) for line in output.splitlines()]
    codes = [(answer["id"], answer.get("error", {}).get("code")) for answer in answers]
    assert codes == [(None, -32700), (1, -32601), (2, -32602), ("3", None)]
