"""Where each of the four request shapes keeps its system text, its tools and its conversation.

A request shares its parts with Hermes' own state, so nothing here changes one in place.
"""

from collections.abc import Callable, Iterator
from typing import Any

from .tool_schema import Offer, extend_description, extend_parameters

Request = dict[str, Any]
SUMMARY = "[CONTEXT COMPACTION"  # How the message begins that stands for what a compaction took away.
# Under an Anthropic subscription, Hermes sends its tools under other names.
_TOOL_NAMES = ("memory", "mcp_memory", "mcp__memory", "mcp__context_notes")


# With a mixture of agents, Hermes sends the messages under this key, and takes only the tools from the request.
_PREPARED = "_moa_prepared_request"


def with_sent_messages(request: Request, revise: Callable[[Request], Request]) -> Request:
    """Revise the request that the model will really get."""
    prepared = request.get(_PREPARED)
    if not isinstance(prepared, dict) or "messages" not in prepared:
        return revise(request)
    revised = revise({**request, "messages": prepared["messages"]})
    return {**request, **revised, _PREPARED: {**prepared, "messages": revised["messages"]}}


def is_known_shape(request: Request) -> bool:
    return "input" in request or isinstance(request.get("messages"), list)


def _system_message(request: Request) -> dict[str, Any] | None:
    messages = request.get("messages")
    return messages[0] if messages and messages[0].get("role") in ("system", "developer") else None


def _system_key(request: Request, mode: str) -> str | None:
    if mode == "codex_responses" or "input" in request:
        return "instructions"
    return "system" if mode in ("anthropic_messages", "bedrock_converse") or "system" in request else None


def texts_of(content: object) -> list[str]:
    """A string, or a list of parts between cache markers."""
    if isinstance(content, list):
        return [part["text"] for part in content if isinstance(part, dict) and isinstance(part.get("text"), str)]
    return [content] if isinstance(content, str) else []


def system_texts(request: Request, mode: str) -> list[str]:
    key = _system_key(request, mode)
    return texts_of(request.get(key) if key else (_system_message(request) or {}).get("content"))


def with_system_text(request: Request, mode: str, old: str | None, new: str) -> Request:
    def swap(content: object) -> object:
        if old is None:
            return [{"text": new}] if mode == "bedrock_converse" else new
        if not isinstance(content, list):
            return new
        return [
            {**part, "text": new} if isinstance(part, dict) and part.get("text") is old else part for part in content
        ]

    if key := _system_key(request, mode):
        return {**request, key: swap(request.get(key))}
    messages = list(request.get("messages", []))
    if message := _system_message(request):
        messages[0] = {**message, "content": swap(message.get("content"))}
    else:
        messages.insert(0, {"role": "system", "content": new})
    return {**request, "messages": messages}


def conversation(request: Request) -> list[Any]:
    messages = request.get("messages") or request.get("input")
    return messages if isinstance(messages, list) else []


def _inside(mapping: Request, path: tuple[str, ...], revise: Callable[[Any], Any]) -> Any:
    return {**mapping, path[0]: _inside(mapping[path[0]], path[1:], revise)} if path else revise(mapping)


def _extended_spec(spec: dict[str, Any], offer: Offer) -> dict[str, Any]:
    spec = {**spec, "description": extend_description(spec.get("description", ""), offer)}
    path = next(path for path in (("parameters",), ("input_schema",), ("inputSchema", "json")) if path[0] in spec)
    extended: dict[str, Any] = _inside(spec, path, lambda parameters: extend_parameters(parameters, offer))
    return extended


def _extended_tools(tools: list[Any], offer: Offer) -> list[Any]:
    for index, tool in enumerate(tools):
        path = ("function",) if "function" in tool else ("toolSpec",) if "toolSpec" in tool else ()
        if (tool[path[0]] if path else tool).get("name") in _TOOL_NAMES:
            return [*tools[:index], _inside(tool, path, lambda spec: _extended_spec(spec, offer)), *tools[index + 1 :]]
    return tools


def with_project_tool(request: Request, offer: Offer) -> Request:
    path = ("tools",) if request.get("tools") else ("toolConfig", "tools") if request.get("toolConfig") else None
    return _inside(request, path, lambda tools: _extended_tools(tools, offer)) if path else request


def added_texts(messages: object) -> Iterator[str]:
    """The texts of a conversation to which we may have added something: the user's, and the tools' results."""
    for message in messages if isinstance(messages, list) else ():
        if isinstance(message, dict) and message.get("role") != "assistant":
            content = message.get("api_content") or message.get("content") or message.get("output")
            text = content if isinstance(content, str) else str(content)
            if SUMMARY not in text[:200]:
                yield text
