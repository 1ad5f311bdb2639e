"""The callbacks that Hermes calls.

No fault of ours stops a request, a tool call or a command, and nothing heavy is imported until a callback runs.
"""

from __future__ import annotations

import json
import logging
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from . import idle
from .api import inbound, remember

if TYPE_CHECKING:
    from ..session.tool_arguments import Arguments
    from .api import Gateway, MessageEvent, PluginContext
    from .request_shapes import Request

log = logging.getLogger(__name__)
Response = TypeVar("Response")
_TOOLS_WITH_PATHS = ("read_file", "write_file", "search_files", "patch", "terminal")
_ISOLATED = (
    "Project memory is off, because plugins.isolation is host. "
    "To turn it on, run: hermes config set plugins.isolation in_process"
)


def _texts(context: dict[str, object], *keys: str) -> list[str]:
    return [str(context.get(key) or "") for key in keys]


def _may_leave_to_hermes(session_id: str) -> bool:
    """After a fault of ours: whether Hermes' own memory, which is whole, holds nothing that this session must lack."""
    if not idle.may_have_private_entries():
        return True
    try:
        from .live_sessions import live_session

        return live_session(session_id).caller.is_owner
    except Exception:
        return False


def on_request(request: Request, next_call: Callable[[Request], Response], **context: object) -> Response:
    try:
        if not idle.stays_idle(*_texts(context, "session_id", "platform", "task_id")):
            from .request import revise_request

            request = revise_request(
                request, *_texts(context, "api_mode", "session_id", "turn_id", "platform", "task_id")
            )
    except Exception:
        log.exception("hermes-pools added nothing to this request")
        session_id, mode = _texts(context, "session_id", "api_mode")
        if not _may_leave_to_hermes(session_id):
            from .memory_blocks import without_shared_memory

            request = without_shared_memory(request, mode)
    return next_call(request)


def on_user_message(
    user_message: object = "", conversation_history: object = (), **context: object
) -> dict[str, str] | None:
    try:
        if idle.stays_idle(*_texts(context, "session_id", "platform", "task_id")):
            return None
        from .events import for_message

        given = _texts(context, "session_id", "turn_id", "platform", "task_id")
        text = for_message(user_message, conversation_history, *given)
    except Exception:
        log.exception("hermes-pools added nothing to this message")
        return None
    return {"context": text} if text else None


def _with_project_facts(tool_name: str, args: Arguments, result: str, session_id: str) -> str:
    try:
        if not idle.is_awake():
            return result
        from .events import for_tool_result

        return for_tool_result(tool_name, args, result, session_id)
    except Exception:
        log.exception("hermes-pools left this result as it was")
        return result


def on_tool(tool_name: str, args: Arguments, next_call: Callable[[Arguments], str], **context: object) -> str:
    if tool_name in _TOOLS_WITH_PATHS:
        return _with_project_facts(tool_name, args, next_call(args), str(context.get("session_id") or ""))
    if tool_name != "memory":
        return next_call(args)
    session_id = str(context.get("session_id") or "")
    results: list[str] = []  # Not empty once Hermes has had the call, even if that has raised.

    def pass_on(passed: Arguments) -> str:
        results.append("")
        results[0] = next_call(passed)
        return results[0]

    try:
        from .tool import MemoryCall

        idle.wake()
        result = MemoryCall(args, pass_on, session_id).run()
        return json.dumps(result, ensure_ascii=False) if isinstance(result, dict) else result
    except Exception as error:
        # If this raised, Hermes would run the call itself, and a project fact could land in global.
        log.exception("hermes-pools could not handle a memory call")
        shared = isinstance(args, dict) and args.get("target") in ("memory", "user")
        shared = shared and _may_leave_to_hermes(session_id)
        if shared and not results and "'project'" not in repr(args):
            return next_call(args)
        if shared and results and '"success": true' in str(results[0]):
            return results[0]
        advice = "The call failed, perhaps after it was saved. List the entries before you repeat it."
        return json.dumps({"success": False, "error": f"{advice} {error}"})


def on_reply(response_text: str = "", session_id: str = "", **_: object) -> str | None:
    try:
        if not idle.is_awake():
            return None
        from .events import for_reply

        return for_reply(response_text, session_id)
    except Exception:
        log.exception("hermes-pools left this reply as it was")
        return None


def on_subagent_start(parent_session_id: str | None = None, child_session_id: str | None = None, **_: object) -> None:
    if parent_session_id and child_session_id and idle.is_awake():
        from .live_sessions import adopt

        adopt(parent_session_id, child_session_id)


def on_gateway_message(event: MessageEvent, gateway: Gateway | None = None, **_: object) -> None:
    # This runs before Hermes has authorised the sender, so it only takes note.
    inbound.set((event.source, gateway))


def on_slash_command(text: str, *, session_id: str | None = None, profile: str | None = None) -> str:
    """A later Hermes passes the keywords that this declares."""
    try:
        from .caller import caller_of_command
        from .slash import run

        return run(text, caller_of_command(session_id or "", profile or ""))
    except Exception:
        # If this raised, a gateway would hand the command to the model as a message.
        log.exception("hermes-pools could not handle /pools")
        return "/pools failed. Hermes' log has the details."


def attach(ctx: PluginContext) -> None:
    if not hasattr(ctx, "register_middleware"):
        raise RuntimeError("hermes-pools needs Hermes 0.17 or later. Run: hermes update")
    if os.environ.get("HERMES_PLUGIN_HOST_PROCESS") == "1":
        # `next_call` cannot cross into this process, so a middleware here would break Hermes' own memory too.
        ctx.register_command("pools", lambda _: _ISOLATED, "Why project memory is off", "")
        return
    remember(ctx)
    ctx.register_middleware("llm_execution", on_request)
    ctx.register_middleware("tool_execution", on_tool)
    ctx.register_hook("pre_llm_call", on_user_message)
    ctx.register_hook("transform_llm_output", on_reply)
    ctx.register_hook("subagent_start", on_subagent_start)
    ctx.register_hook("pre_gateway_dispatch", on_gateway_message)
    # Registering a slash command makes Hermes import its terminal library, which a one-shot run never needs.
    if {"-z", "--oneshot"}.isdisjoint(sys.argv[1:]) or hasattr(ctx, "session_surface"):
        summary = "Memory budgets, this session's project, and held writes"
        ctx.register_command("pools", on_slash_command, summary, "[list|show|search|why|use|init|undo|pending]")
