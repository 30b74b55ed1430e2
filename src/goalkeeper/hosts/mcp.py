"""A tools-only MCP server on stdio. The SDK's takes so long to start that it misses the first request."""

from __future__ import annotations

import json
import sys

from goalkeeper.engine.tool_specs import TOOLS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    # (tool, arguments, the call's metadata) -> (result, whether it is an error)
    CallTool = Callable[[str, dict[str, Any], dict[str, Any]], tuple[str, bool]]

_PROTOCOLS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
_PARSE_ERROR, _UNKNOWN_METHOD, _INVALID_PARAMS = -32700, -32601, -32602


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _error(code: int, message: str) -> dict[str, Any]:
    return {"error": {"code": code, "message": message}}


def _answer(
    method: object, params: dict[str, Any], call: CallTool, extras: Mapping[str, Any]
) -> dict[str, Any]:
    result: dict[str, Any]
    if method == "initialize":
        asked = params.get("protocolVersion")
        result = {
            "protocolVersion": asked if asked in _PROTOCOLS else _PROTOCOLS[0],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "goalkeeper", "version": "1"},
        }
    elif method == "ping":
        result = {}
    elif method == "tools/list":
        tools = [
            {"name": name, "description": what, "inputSchema": schema}
            for name, (what, schema) in TOOLS.items()
        ]
        result = {"tools": [{**tool, **extras} for tool in tools]}
    elif method != "tools/call":
        return _error(_UNKNOWN_METHOD, "Method not found")
    elif str(params.get("name")) not in TOOLS:
        return _error(_INVALID_PARAMS, "Unknown tool")
    else:
        text, is_error = call(
            params["name"], _mapping(params.get("arguments")), _mapping(params.get("_meta"))
        )
        result = {"content": [{"type": "text", "text": text}], "isError": is_error}
    return {"result": result}


def serve(call: CallTool, extras: Mapping[str, Any]) -> None:
    """Answer until the host closes our input. `extras` are added to each tool's definition."""
    for line in filter(bytes.strip, sys.stdin.buffer):
        try:
            message = _mapping(json.loads(line))
        except ValueError:
            answer = {"id": None, **_error(_PARSE_ERROR, "Parse error")}
        else:
            if "id" not in message or "method" not in message:
                continue
            answer = {
                "id": message["id"],
                **_answer(message["method"], _mapping(message.get("params")), call, extras),
            }
        print(json.dumps({"jsonrpc": "2.0", **answer}), flush=True)
