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
from .api import ChatMessage, Turn, noted_message, remember
from .request_shapes import Request, with_sent_messages

if TYPE_CHECKING:
    from ..session.tool_arguments import Arguments
    from .api import Gateway, MessageEvent, PluginContext
    from .events import Script, ToolUse

log = logging.getLogger(__name__)
Response = TypeVar("Response")
_TOOLS_WITH_PATHS = ("read_file", "write_file", "search_files", "patch", "terminal")


def _turn(context: dict[str, object]) -> Turn:
    return Turn(
        session_id=str(context.get("session_id") or ""),
        id=str(context.get("turn_id") or ""),
        platform=str(context.get("platform") or ""),
        task_id=str(context.get("task_id") or ""),
    )


def _may_leave_to_hermes(session_id: str) -> bool:
    """Whether the session may have all of Hermes' own memory. This is asked after a fault of ours."""
    if not idle.may_have_private_entries():
        return True
    try:
        from .live_sessions import live_session

        return live_session(session_id).caller.is_owner
    except Exception:
        return False


def on_request(request: Request, next_call: Callable[[Request], Response], **context: object) -> Response:
    """Add the session's memory to a request to the model."""
    turn = _turn(context)
    mode = str(context.get("api_mode") or "")
    try:
        if not idle.stays_idle(turn):
            from .request import revise_request

            request = with_sent_messages(request, lambda sent: revise_request(sent, mode, turn))
    except Exception:
        log.exception("hermes-pools added nothing to this request")
        if not _may_leave_to_hermes(turn.session_id):
            from .memory_blocks import with_shared_memory

            request = with_sent_messages(request, lambda sent: with_shared_memory(sent, mode, {}))
    return next_call(request)


def on_user_message(
    user_message: object = "", conversation_history: object = (), **context: object
) -> dict[str, str] | None:
    """Add the facts that a message brings."""
    turn = _turn(context)
    try:
        if idle.stays_idle(turn):
            return None
        from .events import for_message

        if text := for_message(user_message, conversation_history, turn):
            return {"context": text}
    except Exception:
        log.exception("hermes-pools added nothing to this message")
    return None


def _begin_tool(tool_name: str, args: Arguments, turn: Turn) -> ToolUse | Script | None:
    """None for a call that is nothing to us."""
    if tool_name not in (*_TOOLS_WITH_PATHS, "execute_code") or not idle.is_awake():
        return None
    from .events import Script, ToolUse

    if tool_name == "execute_code":
        return Script(turn)
    return ToolUse(tool_name, args, turn)


def on_tool(tool_name: str, args: Arguments, next_call: Callable[[Arguments], str], **context: object) -> str:
    """Take over a call of `memory`. Stop another tool's call if a fact forbids it, or add the facts that it brings."""
    turn = _turn(context)
    if tool_name == "memory":
        return _on_memory_tool(args, next_call, turn.session_id)
    use = None
    try:
        use = _begin_tool(tool_name, args, turn)
        if use and (refusal := use.refusal()):
            return refusal
    except Exception:
        log.exception("hermes-pools could not check this call for stops")
    result = next_call(args)
    try:
        if use:
            return use.with_facts(result)
    except Exception:
        log.exception("hermes-pools left this result as it was")
    return result


def _on_memory_tool(args: Arguments, next_call: Callable[[Arguments], str], session_id: str) -> str:
    hermes_result: str | None = None  # Not None once Hermes has had the call, even if that has raised.

    def pass_on(passed: Arguments) -> str:
        nonlocal hermes_result
        hermes_result = ""
        hermes_result = next_call(passed)
        return hermes_result

    try:
        from .tool import MemoryCall

        idle.wake()
        result = MemoryCall(args, pass_on, session_id).run()
        if isinstance(result, dict):
            return json.dumps(result, ensure_ascii=False)
        return result
    except Exception as error:
        # If this raised, Hermes would run the call itself, and a project fact could land in global.
        log.exception("hermes-pools could not handle a memory call")
        is_for_hermes = isinstance(args, dict) and args.get("target") in ("memory", "user")
        if is_for_hermes and _may_leave_to_hermes(session_id):
            if hermes_result is None and "'project'" not in repr(args):
                return next_call(args)
            if hermes_result and '"success": true' in str(hermes_result):
                return hermes_result
        advice = "The call failed, perhaps after it was saved. List the entries before you repeat it."
        return json.dumps({"success": False, "error": f"{advice} {error}"})


def on_reply(response_text: str = "", session_id: str = "", **_: object) -> str | None:
    """Tell a direct chat, once, how its owner becomes known."""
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
    noted_message.set(ChatMessage(event.source, gateway))


def on_slash_command(text: str, *, session_id: str | None = None, profile: str | None = None) -> str:
    """Answer /pools. Only a later Hermes passes the keywords."""
    try:
        from .caller import caller_of_command
        from .slash import run

        return run(text, caller_of_command(session_id or "", profile or ""))
    except Exception:
        # If this raised, a gateway would hand the command to the model as a message.
        log.exception("hermes-pools could not handle /pools")
        return "/pools failed. Hermes' log has the details."


def _why_memory_is_off(_arguments: str) -> str:
    from ..base.errors import command_of
    from ..base.installation import find_home, suggest_commands_for

    suggest_commands_for(find_home(None))
    remedy = command_of("hermes", "config", "set", "plugins.isolation", "in_process")
    return f"Project memory is off, because plugins.isolation is host. To turn it on, run: {remedy}"


def attach(ctx: PluginContext) -> None:
    """Register the callbacks."""
    if not hasattr(ctx, "register_middleware"):
        raise RuntimeError("hermes-pools needs Hermes 0.17 or later. Run: hermes update")
    if os.environ.get("HERMES_PLUGIN_HOST_PROCESS") == "1":
        # `next_call` cannot cross into this process, so a middleware here would break Hermes' own memory too.
        ctx.register_command("pools", _why_memory_is_off, "Why project memory is off", "")
        return
    remember(ctx)
    ctx.register_middleware("llm_execution", on_request)
    ctx.register_middleware("tool_execution", on_tool)
    ctx.register_hook("pre_llm_call", on_user_message)
    ctx.register_hook("transform_llm_output", on_reply)
    ctx.register_hook("subagent_start", on_subagent_start)
    ctx.register_hook("pre_gateway_dispatch", on_gateway_message)
    # Registering a slash command makes Hermes import its terminal library, which a one-shot run never needs.
    is_one_shot = "-z" in sys.argv[1:] or "--oneshot" in sys.argv[1:]
    if not is_one_shot or hasattr(ctx, "session_surface"):
        summary = "Memory budgets, this session's project, and waiting changes"
        ctx.register_command("pools", on_slash_command, summary, "[list|show|search|why|use|init|undo|pending]")
