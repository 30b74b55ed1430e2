"""OpenAI's Responses API."""

import itertools
import json
import uuid

from harness.request import Part, Request

PATH = "/v1/responses"
ERROR_KINDS = {400: "invalid_request_error", 401: "invalid_api_key", 429: "rate_limit_exceeded"}


def parse(body, headers, size):
    # The system text comes as the developer messages that open the conversation.
    parts = [_part_of(item) for item in body["input"] if "tools" not in item]
    opening = [part.text for part in itertools.takewhile(lambda part: part.role == "system", parts)]
    tools = [tool for holder in (body, *body["input"]) for tool in holder.get("tools", [])]
    return Request(
        body=body,
        headers=headers,
        size=size,
        system="\n".join(opening),
        parts=parts[len(opening) :],
        tools=list(_tool_names(tools)),
    )


def _tool_names(tools, prefix=""):
    for tool in tools:
        if tool["type"] == "namespace":
            yield from _tool_names(tool["tools"], f"{tool['name']}__")
        else:
            yield prefix + tool.get("name", tool["type"])


def _text_of(content):
    return content if isinstance(content, str) else "\n".join(piece.get("text", "") for piece in content)


def _part_of(item):
    kind = item.get("type", "message")
    if kind.endswith("_output"):
        return Part("tool", _text_of(item.get("output", "")))
    if kind.endswith("_call"):
        return Part("assistant", f"{item.get('name')} {item.get('arguments') or item.get('input')}")
    role = item.get("role", "user")
    return Part("system" if role == "developer" else role, _text_of(item.get("content") or ""))


def error_body(error):
    kind = error.kind or ERROR_KINDS.get(error.status, "server_error")
    return {"error": {"type": kind, "code": kind, "message": error.message}}


def events(request, text, calls, usage):
    """The stream of one reply. `calls` holds (name, arguments) pairs."""
    response = {"id": f"resp_{uuid.uuid4().hex}"}
    yield {"type": "response.created", "response": response}
    if text:
        content = [{"type": "output_text", "text": text}]
        yield _done("msg", type="message", role="assistant", content=content)
    for name, arguments in calls:
        yield _call(name, arguments)
    all_input = usage.input + usage.cache_write + usage.cache_read
    counts = {
        "input_tokens": all_input,
        "input_tokens_details": {"cached_tokens": usage.cache_read, "cache_write_tokens": usage.cache_write},
        "output_tokens": usage.output,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": all_input + usage.output,
    }
    yield {"type": "response.completed", "response": response | {"usage": counts}}


def _call(name, arguments):
    """A tool in a namespace is named `namespace__tool`, and a custom tool takes text for its arguments."""
    namespace, _, name = name.rpartition("__")
    call = {"call_id": f"call_{uuid.uuid4().hex}", "name": name}
    if namespace:
        call["namespace"] = namespace
    if isinstance(arguments, str):
        return _done("ctc", type="custom_tool_call", input=arguments, **call)
    return _done("fc", type="function_call", arguments=json.dumps(arguments), **call)


def _done(id_prefix, **item):
    return {"type": "response.output_item.done", "item": {"id": f"{id_prefix}_{uuid.uuid4().hex}", **item}}
