"""Anthropic's Messages API."""

import json
import uuid

from harness.request import Part, Request

PATH = "/v1/messages"
ERROR_KINDS = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def parse(body, headers, size):
    return Request(
        body=body,
        headers=headers,
        size=size,
        system=_text_of(body.get("system", "")),
        parts=[part for message in body["messages"] for part in _parts_of(message)],
        tools=[tool["name"] for tool in body.get("tools", [])],
    )


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text_of(content):
    return "\n".join(block.get("text", "") for block in _blocks(content))


def _parts_of(message):
    for block in _blocks(message["content"]):
        if block["type"] == "tool_result":
            yield Part("tool", _text_of(block.get("content", "")))
        elif block["type"] == "tool_use":
            yield Part("assistant", f"{block['name']} {json.dumps(block['input'])}")
        else:
            yield Part(message["role"], block.get("text", ""))


def error_body(error):
    kind = error.kind or ERROR_KINDS.get(error.status, "api_error")
    return {"type": "error", "error": {"type": kind, "message": error.message}}


def events(request, text, calls, usage):
    """The stream of one reply. `calls` holds (name, arguments) pairs."""
    counts = {
        "input_tokens": usage.input,
        "cache_creation_input_tokens": usage.cache_write,
        "cache_read_input_tokens": usage.cache_read,
        "output_tokens": usage.output,
    }
    yield {
        "type": "message_start",
        "message": {
            "id": f"msg_{uuid.uuid4().hex}",
            "type": "message",
            "role": "assistant",
            "model": request.body["model"],
            "content": [],
            "stop_reason": None,
            # As in the real API, the output is only counted at the end.
            "usage": counts | {"output_tokens": min(1, usage.output)},
        },
    }
    for index, (block, delta) in enumerate(_content(text, calls)):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop_reason = "tool_use" if calls else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": counts}
    yield {"type": "message_stop"}


def _content(text, calls):
    if text:
        yield {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
    for name, arguments in calls:
        yield (
            {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": name, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(arguments)},
        )
