"""The two places where another project's facts join a conversation: a user's message, and a tool's result."""

import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from ..actions.arrivals import Arrivals, project_of_folder, tags_in
from ..actions.memory_tool.arguments import Arguments
from . import runtime
from .live_sessions import Live, live
from .own_words import own_words
from .request_shapes import added_texts
from .surface import exact_platform
from .tool_paths import paths_of

RESULT_KEY = "project_memory"
# Past these, Hermes would put the text into a file and show the model only its start.
_MESSAGE_ROOM, _RESULT_ROOM = 9_500, 90_000


def _give(current: Live, room: int, decide: Callable[[Arrivals], str]) -> str:
    with current.lock:  # Hermes runs some tool calls side by side.
        session, profile = current.session, current.profile
        assert session and profile
        arrived = list(session.arrived)
        text = decide(Arrivals(profile, current.standing, arrived, current.seen, room))
        if arrived != session.arrived:
            current.keep(profile, session.but(arrived=arrived))
    return text


def for_message(message: object, history: object, session_id: str, turn: str, platform: str, task_id: str) -> str:
    # A program may have built its agent without memory, which only its first request shows.
    if not exact_platform(platform) or runtime.is_background_review():
        return ""
    current = live(session_id)
    current.begin_turn(turn, platform, task_id, has_global_block=True)
    if not current.follows:
        return ""
    current.seen = tags_in(added_texts(history))
    return _give(current, _MESSAGE_ROOM, lambda arrivals: arrivals.for_message(own_words(message)))


def _touched_projects(current: Live, tool: str, args: Arguments, now_in: object) -> Iterator[str]:
    base, profile = current.tool_folder(), current.profile
    if base is None or profile is None:
        return
    paths = [*paths_of(tool, args), *([now_in] if tool == "terminal" and isinstance(now_in, str) else [])]
    for path in paths:
        target = os.path.join(base, os.path.expanduser(path))
        folder = target if os.path.isdir(target) else os.path.dirname(target)
        if folder not in current.projects_by_folder:
            current.projects_by_folder[folder] = project_of_folder(profile, Path(folder))
        if project := current.projects_by_folder[folder]:
            yield project


def for_tool_result(tool: str, args: Arguments, result: str, session_id: str) -> str:
    """The result, with one more key if the call has reached into another project."""
    current = live(session_id)
    if (
        not current.follows
        or not isinstance(result, str)
        or not result.startswith("{")
        or runtime.is_background_review()
    ):
        return result
    decoder = json.JSONDecoder()  # Hermes may put a hint after the object.
    now_in = decoder.raw_decode(result)[0].get("cwd") if tool == "terminal" else None
    touched = [each for each in _touched_projects(current, tool, args, now_in) if each != current.standing.project]
    if not touched:
        return result
    answer, end = decoder.raw_decode(result)
    facts = _give(current, (_RESULT_ROOM - len(result)) // 2, lambda arrivals: arrivals.for_projects(touched))
    return json.dumps({**answer, RESULT_KEY: facts}, ensure_ascii=False) + result[end:] if facts else result
