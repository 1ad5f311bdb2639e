"""What we add to a conversation: facts to a message and to a tool's result, and one notice to a reply."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from ..projects.sessions import DirectChat, chat_key, direct_chats
from ..session.delivery import Command, Event, Failure, Message, Touch, project_of_folder
from ..session.guests import HOW_TO_BE_KNOWN
from ..session.packing import tags_in
from ..session.touched_paths import files_in_command, paths_in_command, paths_in_patch, text_under, usable
from . import runtime
from .api import inbound, lookup
from .chat_users import message_source, owner_id
from .live_sessions import LiveSession, live_session
from .request_shapes import SUMMARY, added_texts, texts_of
from .surface import exact_platform

_ATTACHED = re.compile(r"\n\n--- (?:Attached Context|Context Warnings) ---\n")
_FILE = re.compile(r"^\[Content of .*\]:$", re.MULTILINE)
_NOTICE = ("[IMPORTANT:", "[SYSTEM", "[ASYNC", SUMMARY, "[Continuing ")
_LEAD_IN = re.compile(r"\[(?:Replying to|The user |Triggering message|Image attached)")


def own_words(message: object) -> str:
    """What the user has typed, without the notices, quotes and attached files that Hermes adds."""
    text = "\n".join(texts_of(message))
    if text.startswith(_NOTICE):
        typed_with_skill = lookup("extract_user_instruction_from_skill_message")
        typed = typed_with_skill(text) if typed_with_skill else None
        text = typed if isinstance(typed, str) and typed != text else ""
    # Nothing marks where an attached file ends and its caption begins.
    text = _FILE.split(_ATTACHED.split(text)[0])[0]
    text = text.rpartition("\n\n[New message]\n")[2]
    if _LEAD_IN.match(text):
        _, end_of_lead_in, typed = text.rpartition("]\n\n")
        return str(typed) if end_of_lead_in else ""
    return text


RESULT_KEY = "project_memory"
# Past these, Hermes would put the text into a file and show the model only its start.
_MESSAGE_ROOM, _RESULT_ROOM = 9_500, 90_000


def for_message(message: object, history: object, session_id: str, turn: str, platform: str, task_id: str) -> str:
    # A program may have built its agent without memory, which only its first request shows.
    if not exact_platform(platform) or runtime.is_background_review():
        return ""
    current = live_session(session_id)
    current.begin_turn(turn, platform, task_id, has_global_block=True)
    if not (current.follows or current.access.project):
        return ""
    current.given.later = tags_in(added_texts(history))
    return current.deliver(_MESSAGE_ROOM, Message(own_words(message)))


def for_reply(reply: str, session_id: str) -> str | None:
    """The reply with a notice, once in each direct chat that may be the owner's and goes without their entries."""
    current = live_session(session_id)
    if current.surface != "direct chat" or runtime.is_background_review():
        return None
    if not (current.profile and current.withheld()):
        return None
    source, gateway = message_source(runtime.session_values(), inbound.get())
    chats, key = direct_chats(current.profile), chat_key(source.platform.value, source.chat_id, None)
    chat = chats.get(key) or DirectChat()
    if chat.was_told or owner_id(source, gateway):
        return None
    chats.put(key, chat.but(was_told=True))
    return f"{reply}\n\nhermes-pools: {HOW_TO_BE_KNOWN}"


def _other_projects(current: LiveSession, paths: list[str]) -> Iterator[str]:
    if not (current.profile and current.follows):
        return
    for path in paths:
        folder = path if os.path.isdir(path) else os.path.dirname(path)
        if folder == current.access.root:
            continue
        if folder not in current.projects_by_folder:
            current.projects_by_folder[folder] = project_of_folder(current.profile, Path(folder))
        if (project := current.projects_by_folder[folder]) and project != current.access.project:
            yield project


def _command_events(args: Mapping[str, object], answer: Mapping[str, object]) -> list[Event]:
    has_failed = answer.get("exit_code") not in (0, None)
    failure = [Failure(f"{text_under(answer, 'output')}\n{text_under(answer, 'error')}".strip())] if has_failed else []
    return [*failure, Command(text_under(args, "command"))]


def _touch(current: LiveSession, tool: str, args: Mapping[str, object], base: Path, now_in: str) -> Touch:
    """Relative paths start at `base`. `now_in` is the folder that a command has ended in."""
    if tool == "terminal":
        command, workdir = text_under(args, "command"), text_under(args, "workdir")
        typed = usable(paths_in_command(command, workdir)) + ([now_in] if now_in else [])
        files = files_in_command(command, base / os.path.expanduser(workdir))
    else:
        typed, files = usable([text_under(args, "path") or ".", *paths_in_patch(text_under(args, "patch"))]), []
    paths = list(dict.fromkeys(os.path.join(base, os.path.expanduser(path)).removesuffix("/.") for path in typed))
    return Touch([*map(Path, paths), *files], list(_other_projects(current, paths)))


def for_tool_result(tool: str, args: Mapping[str, object], result: str, session_id: str) -> str:
    """The result, with one more key if its command, its error or the files that it has touched bring facts."""
    current = live_session(session_id)
    if not (current.follows or current.access.project) or runtime.is_background_review():
        return result
    if not isinstance(result, str) or not result.startswith("{"):
        return result
    decoded = cache(lambda: json.JSONDecoder().raw_decode(result))  # Hermes may put a hint after the object.
    events: list[Event] = []
    if base := runtime.tool_folder(current.task_id):
        events.append(_touch(current, tool, args, base, text_under(decoded()[0], "cwd") if tool == "terminal" else ""))
    if tool == "terminal":
        events += _command_events(args, decoded()[0])
    if facts := current.deliver((_RESULT_ROOM - len(result)) // 2, *events):
        answer, end = decoded()
        return json.dumps({**answer, RESULT_KEY: facts}, ensure_ascii=False) + result[end:]
    return result
