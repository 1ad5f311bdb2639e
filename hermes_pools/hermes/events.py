"""What we add to a conversation: facts to a message and to a tool's result, stops, and one notice to a reply."""

import json
import os
import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from ..projects.sessions import DirectChat, chat_key, direct_chats
from ..session.delivery import MESSAGE_ROOM, Event, Message, Touch, events_after
from ..session.guests import HOW_TO_BE_KNOWN
from ..session.packing import GAP
from ..session.path_projects import projects_touched
from ..session.tool_calls import files_of, places_of, read_call, text_under
from . import runtime
from .api import Turn, lookup
from .chat_users import current_message, owner_id
from .live_sessions import live_session
from .request_shapes import SUMMARY, texts_of
from .surface import exact_platform

RESULT_KEY = "project_memory"
# Past this, Hermes would put the text into a file and show the model only its start.
_RESULT_ROOM = 90_000
_MOST_STOPS_OF_A_SCRIPT = 8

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
    live.reread_delivered(history)
    return live.deliver(MESSAGE_ROOM, Message(own_words(message)))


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
    chats.put(key, chat.with_changes(was_told=True))
    return f"{reply}\n\nhermes-pools: {HOW_TO_BE_KNOWN}"


def _split_result(result: str) -> tuple[dict[str, object], str]:
    """A result's object, and the hint that Hermes may have put after it."""
    answer, end = json.JSONDecoder().raw_decode(result)
    return answer, result[end:]


def _with_text(result: str, text: str) -> str:
    """The result with one more key."""
    answer, hint = _split_result(result)
    return json.dumps({**answer, RESULT_KEY: text}, ensure_ascii=False) + hint


def _is_an_object(result: object) -> bool:
    return isinstance(result, str) and result.startswith("{")


def _room_beside(result: str) -> int:
    return (_RESULT_ROOM - len(result)) // 2


class ToolUse:
    """One call of a shell or file tool, from before it runs until its result is back."""

    def __init__(self, tool: str, args: Mapping[str, object], turn: Turn) -> None:
        # A script's calls come without a session. What they bring goes into the script's own result.
        self._script = None if turn.session_id else _running_scripts.get(turn.task_id)
        self._live = self._script.live if self._script else live_session(turn.session_id)
        self._is_ours = self._live.may_get_facts and not runtime.is_background_review()
        folder = runtime.tool_folder(self._live.task_id) if self._is_ours else None
        self._is_on_this_machine = folder is not None
        if tool == "search_files" and not text_under(args, "path"):
            args = {"path": "."}
        self._call = read_call(tool, args, folder or self._live.folder or Path(os.sep))

    @cached_property
    def _places(self) -> list[Path]:
        return places_of(self._call)

    def _other_projects(self, paths: list[Path]) -> list[str]:
        live = self._live
        if not (live.profile and self._is_on_this_machine):
            return []
        return projects_touched(live.profile, live.access, paths, live.projects_by_folder)

    def refusal(self) -> str | None:
        """The result to give in place of running the call, if a fact stops it."""
        if not (self._is_ours and (self._call.script or self._call.changes)):
            return None
        text, line = self._live.stop(self._call, self._other_projects(self._places))
        if not text:
            return None
        if self._script:
            self._script.stops[text] = line
        # Without an exit code, Hermes would show it as a command that has run.
        return json.dumps({"output": "", "exit_code": -1, "error": text, "user_summary": line}, ensure_ascii=False)

    def _events(self, result: str) -> list[Event]:
        answer: dict[str, object] = {}
        if self._call.script:
            answer, _ = _split_result(result)
        places = list(self._places)
        if ended_in := text_under(answer, "cwd"):
            places.append(Path(ended_in))
        output = f"{text_under(answer, 'output')}\n{text_under(answer, 'error')}".strip()
        error = self._call.error_in(output, has_failed=answer.get("exit_code") not in (0, None))
        paths = [*self._places, *files_of(self._call)]
        events = events_after(self._call, paths, error, self._other_projects(places))
        return [event for event in events if self._is_on_this_machine or not isinstance(event, Touch)]

    def with_facts(self, result: str) -> str:
        """The result, with one more key if its command, its error or the files that it has touched bring facts."""
        if not (self._is_ours and _is_an_object(result)):
            return result
        events = self._events(result)
        if self._script:
            self._script.events += events
            return result
        facts = self._live.deliver(_room_beside(result), *events)
        return _with_text(result, facts) if facts else result


class Script:
    """One call of `execute_code`. The results of the tools that it calls are only values to it, and may be dropped."""

    def __init__(self, turn: Turn) -> None:
        self.live = live_session(turn.session_id)
        self.events: list[Event] = []
        self.stops: dict[str, str] = {}  # The line for the user, by the text for the model.
        self._task_id = turn.task_id
        _running_scripts[turn.task_id] = self

    def refusal(self) -> None:
        return None

    def with_facts(self, result: str) -> str:
        """The script's result, with the stops and the facts of the calls that it has made."""
        _running_scripts.pop(self._task_id, None)
        texts = []
        for text, line in list(self.stops.items())[:_MOST_STOPS_OF_A_SCRIPT]:
            texts.append(f"About a call that the script has made: {text}")
            self.live.tell_user(line)
        if self.events and (facts := self.live.deliver(_room_beside(result), *self.events)):
            texts.append(facts)
        if not texts:
            return result
        if not _is_an_object(result):
            return GAP.join([result, *texts])
        return _with_text(result, GAP.join(texts))


_running_scripts: dict[str, Script] = {}  # By their task's id.
