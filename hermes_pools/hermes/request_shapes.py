"""Where each of the four request shapes keeps its system text, its tools and its conversation.

A request shares its parts with Hermes' own state, so nothing here changes one in place.
"""

from collections.abc import Callable, Iterator
from typing import Any

Request = dict[str, Any]
Tool = dict[str, Any]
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


def texts_of(content: object) -> list[str]:
    """The texts of a message's content, which is a string or a list of parts."""
    if isinstance(content, str):
        return [content]
    if isinstance(content, list):
        return [part["text"] for part in content if isinstance(part, dict) and isinstance(part.get("text"), str)]
    return []


def _system_key(request: Request, mode: str) -> str | None:
    """The request's key for its system text. None if that is in the first message."""
    if mode == "codex_responses" or "input" in request:
        return "instructions"
    if mode in ("anthropic_messages", "bedrock_converse") or "system" in request:
        return "system"
    return None


def _system_message(request: Request) -> dict[str, Any]:
    """The first message if it has the system text, or else an empty one."""
    messages: list[dict[str, Any]] = request.get("messages") or []
    if messages and messages[0].get("role") in ("system", "developer"):
        return messages[0]
    return {}


def system_texts(request: Request, mode: str) -> list[str]:
    if key := _system_key(request, mode):
        return texts_of(request.get(key))
    return texts_of(_system_message(request).get("content"))


def _with_text(content: object, mode: str, old: str | None, new: str) -> object:
    if old is None and mode == "bedrock_converse":
        return [{"text": new}]
    if old is None or not isinstance(content, list):
        return new
    parts = []
    for part in content:
        if isinstance(part, dict) and part.get("text") is old:
            parts.append({**part, "text": new})
        else:
            parts.append(part)
    return parts


def with_system_text(request: Request, mode: str, old: str | None, new: str) -> Request:
    """The request with `new` in place of `old`, which is one of its `system_texts`, or None if it has none."""
    if key := _system_key(request, mode):
        return {**request, key: _with_text(request.get(key), mode, old, new)}
    messages = list(request.get("messages", []))
    if message := _system_message(request):
        messages[0] = {**message, "content": _with_text(message.get("content"), mode, old, new)}
    else:
        messages.insert(0, {"role": "system", "content": new})
    return {**request, "messages": messages}


def with_revised_system_texts(request: Request, mode: str, revise: Callable[[str], str]) -> Request:
    for text in system_texts(request, mode):
        revised = revise(text)
        if revised != text:
            request = with_system_text(request, mode, text, revised)
    return request


def conversation(request: Request) -> list[Any]:
    messages = request.get("messages") or request.get("input")
    return messages if isinstance(messages, list) else []


def _user_texts(message: object) -> list[str]:
    """The texts of a message in the user's role. A tool's result has none, though some shapes give it that role."""
    if isinstance(message, dict) and message.get("role") == "user":
        return texts_of(message.get("content"))
    return []


def unanswered_texts(request: Request) -> list[str]:
    """The texts in the user's role with which the conversation ends."""
    texts: list[str] = []
    for message in reversed(conversation(request)):
        said = _user_texts(message)
        if not said:
            break
        texts = said + texts
    return texts


def with_revised_user_text(request: Request, words: str, revise: Callable[[str], str]) -> Request:
    """The request with one text revised: the last in the user's role that has these words."""
    key = "messages" if request.get("messages") else "input"
    messages = list(conversation(request))
    for position, message in reversed(list(enumerate(messages))):
        for text in reversed(_user_texts(message)):
            if words in text:
                messages[position] = {**message, "content": _with_text(message["content"], "", text, revise(text))}
                return {**request, key: messages}
    return request


def added_texts(messages: object) -> Iterator[str]:
    """The texts of a conversation to which we may have added something: the user's, and the tools' results."""
    if not isinstance(messages, list):
        return
    for message in messages:
        if not isinstance(message, dict) or message.get("role") == "assistant":
            continue
        text = str(message.get("api_content") or message.get("content") or message.get("output"))
        if SUMMARY not in text[:200]:
            yield text


def _revised_tool(tool: Tool, revise: Callable[[Tool], Tool]) -> Tool:
    for wrapper in ("function", "toolSpec"):
        if wrapper in tool:
            return {**tool, wrapper: _revised_tool(tool[wrapper], revise)}
    if tool.get("name") in _TOOL_NAMES:
        return revise(tool)
    return tool


def with_memory_tool(request: Request, revise: Callable[[Tool], Tool]) -> Request:
    """The request with its `memory` tool revised, if it has one."""
    if request.get("tools"):
        return {**request, "tools": [_revised_tool(tool, revise) for tool in request["tools"]]}
    if request.get("toolConfig"):
        return {**request, "toolConfig": with_memory_tool(request["toolConfig"], revise)}
    return request
