"""Answering an agent's hook."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ..actions.visits.quiet import QuietMark
from ..base.agent_homes import AgentName
from .events import Event, parse_event

if TYPE_CHECKING:
    from ..actions.visits.session import Kept
    from ..pools.profile import Profile

_ESCAPES = "(Above, &lt; and &gt; stand for the plain angle brackets. memory_read gives the exact text.)"


def _kept(event: Event, agent: AgentName | None) -> "Kept":
    if event.source == "fork":  # It has a new id, and the event does not say whose conversation it has copied.
        return "another session's"
    if event.source != "resume":
        return "nothing"
    return "tool results" if agent == "gemini" else "everything"


def _facts(event: Event, agent: AgentName | None, home: Path, open_profile: Callable[[], "Profile"]) -> str:
    mark = None if event.is_start else QuietMark(home, event.conversation, event.folder)
    if mark and mark.holds():
        return ""
    from ..actions.visits.session import AgentSession
    from .caps import hook_cap

    session = AgentSession(open_profile(), event.folder, agent, event.conversation)
    if mark is None:
        return session.start(hook_cap(agent), _kept(event, agent))
    if session.has_scoped_facts():
        return session.touch(hook_cap(agent), event.paths)
    mark.put()
    return ""


def answer(raw: bytes, agent: AgentName | None, home: Path, open_profile: Callable[[], "Profile"]) -> str:
    """What to print for the event in `raw`, which may be nothing."""
    event = parse_event(raw, agent)
    if event is None or not (facts := _facts(event, agent, home, open_profile)):
        return ""
    if agent == "gemini" and ("<" in facts or ">" in facts):  # It escapes them, and does not tell its model.
        facts += f"\n\n{_ESCAPES}"
    return json.dumps({"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": facts}})
