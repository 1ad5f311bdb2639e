"""What we add to a conversation: facts to a message and to a tool's result, and one notice to a reply."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path

from ..projects.sessions import DirectChat, chat_key, direct_chats
from ..session.delivery import Command, Event, Failure, Message, Touch, project_of_folder
from ..session.guests import HOW_TO_BE_KNOWN
from ..session.touched_paths import files_in_command, paths_in_command, paths_in_patch, text_under, usable
from . import runtime
from .api import Turn, lookup
from .chat_users import current_message, owner_id
from .live_sessions import LiveSession, live_session
from .request_shapes import SUMMARY, texts_of
from .surface import exact_platform

RESULT_KEY = "project_memory"
# Past these, Hermes would put the text into a file and show the model only its start.
_MESSAGE_ROOM = 9_500
_RESULT_ROOM = 90_000

_NOTICE = ("[IMPORTANT:", "[SYSTEM", "[ASYNC", SUMMARY, "[Continuing ")
_ATTACHED = re.compile(r"\n\n--- (?:Attached Context|Context Warnings) ---\n")
_FILE = re.compile(r"^\[Content of .*\]:$", re.MULTILINE)
_LEAD_IN = re.compile(r"\[(?:Replying to|The user |Triggering message|Image attached)")


def _typed_with_skill(notice: str) -> str:
    """What the user has typed after a skill's name, if that is what this notice of Hermes' is about."""
    extract = lookup("extract_user_instruction_from_skill_message")
    if extract is None:
        return ""
    typed = extract(notice)
    if isinstance(typed, str) and typed != notice:
        return typed
    return ""


def own_words(message: object) -> str:
    """What the user has typed, without the notices, quotes and attached files that Hermes adds."""
    text = "\n".join(texts_of(message))
    if text.startswith(_NOTICE):
        text = _typed_with_skill(text)
    text = _ATTACHED.split(text)[0]
    text = _FILE.split(text)[0]  # Nothing marks where an attached file ends and its caption begins.
    text = text.rpartition("\n\n[New message]\n")[2]
    if not _LEAD_IN.match(text):
        return text
    _, end_of_lead_in, typed = text.rpartition("]\n\n")
    return typed if end_of_lead_in else ""


def for_message(message: object, history: object, turn: Turn) -> str:
    """The facts that the user's message brings."""
    if not exact_platform(turn.platform):  # A program may have no memory, which only its first request shows.
        return ""
    if runtime.is_background_review():
        return ""
    live = live_session(turn.session_id)
    live.begin_turn(turn, has_global_block=True)
    if not live.may_get_facts:
        return ""
    live.reread_given(history)
    return live.deliver(_MESSAGE_ROOM, Message(own_words(message)))


def for_reply(reply: str, session_id: str) -> str | None:
    """The reply with a notice, once in each direct chat that may be the owner's and goes without their entries."""
    live = live_session(session_id)
    if live.surface != "direct chat" or runtime.is_background_review():
        return None
    if not (live.profile and live.withheld()):
        return None
    message = current_message()
    chats = direct_chats(live.profile)
    key = chat_key(message.platform, message.source.chat_id, None)
    chat = chats.get(key) or DirectChat()
    if chat.was_told or owner_id(message):
        return None
    chats.put(key, chat.but(was_told=True))
    return f"{reply}\n\nhermes-pools: {HOW_TO_BE_KNOWN}"


def _other_projects(live: LiveSession, paths: list[str]) -> list[str]:
    """The projects that these paths are in, other than the session's own."""
    access = live.access
    if not (live.profile and access.follows(live.profile)):
        return []
    projects = []
    for path in paths:
        folder = path if os.path.isdir(path) else os.path.dirname(path)
        if folder == access.root:
            continue
        if folder not in live.projects_by_folder:
            live.projects_by_folder[folder] = project_of_folder(live.profile, Path(folder))
        project = live.projects_by_folder[folder]
        if project and project != access.project:
            projects.append(project)
    return projects


def _touch(live: LiveSession, base: Path, typed_paths: list[str], files: list[Path]) -> Touch:
    """The event of touching these paths, of which the relative ones start at `base`, and these files."""
    paths = []
    for typed in typed_paths:
        path = os.path.join(base, os.path.expanduser(typed)).removesuffix("/.")
        if path not in paths:
            paths.append(path)
    return Touch([*map(Path, paths), *files], _other_projects(live, paths))


def _events_of_file_tool(live: LiveSession, args: Mapping[str, object]) -> list[Event]:
    base = runtime.tool_folder(live.task_id)
    if base is None:
        return []
    typed_paths = [text_under(args, "path") or ".", *paths_in_patch(text_under(args, "patch"))]
    return [_touch(live, base, usable(typed_paths), [])]


def _events_of_command(live: LiveSession, args: Mapping[str, object], answer: Mapping[str, object]) -> list[Event]:
    command = text_under(args, "command")
    events: list[Event] = []
    if base := runtime.tool_folder(live.task_id):
        workdir = text_under(args, "workdir")
        typed_paths = usable(paths_in_command(command, workdir))
        if ended_in := text_under(answer, "cwd"):
            typed_paths.append(ended_in)
        files = files_in_command(command, base / os.path.expanduser(workdir))
        events.append(_touch(live, base, typed_paths, files))
    if answer.get("exit_code") not in (0, None):
        events.append(Failure(f"{text_under(answer, 'output')}\n{text_under(answer, 'error')}".strip()))
    events.append(Command(command))
    return events


def _split_result(result: str) -> tuple[dict[str, object], str]:
    """A result's object, and the hint that Hermes may have put after it."""
    answer, end = json.JSONDecoder().raw_decode(result)
    return answer, result[end:]


def for_tool_result(tool: str, args: Mapping[str, object], result: str, session_id: str) -> str:
    """The result, with one more key if its command, its error or the files that it has touched bring facts."""
    live = live_session(session_id)
    if not live.may_get_facts or runtime.is_background_review():
        return result
    if not isinstance(result, str) or not result.startswith("{"):
        return result
    if tool == "terminal":
        answer, _ = _split_result(result)
        events = _events_of_command(live, args, answer)
    else:
        events = _events_of_file_tool(live, args)
    facts = live.deliver((_RESULT_ROOM - len(result)) // 2, *events)
    if not facts:
        return result
    answer, hint = _split_result(result)
    return json.dumps({**answer, RESULT_KEY: facts}, ensure_ascii=False) + hint
