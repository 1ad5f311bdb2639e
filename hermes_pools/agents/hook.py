"""Answering an agent's hook."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ..base.agents import PROBE, AgentName
from ..base.installation import is_loaded
from .events import Event, parse_event
from .quiet import ClaudeFolder, QuietMark

if TYPE_CHECKING:
    from ..pools.profile import Profile
    from .conversation import Kept

_ESCAPES = "(Above, &lt; and &gt; stand for the plain angle brackets. memory_read gives the exact text.)"


def _kept(event: Event, agent: AgentName | None) -> "Kept":
    if event.source == "fork":  # It has a new id, and the event does not say whose conversation it has copied.
        return "another session's"
    if event.source != "resume":
        return "nothing"
    return "tool results" if agent == "gemini" else "everything"


def _facts(event: Event, agent: AgentName | None, home: Path, open_profile: Callable[[], "Profile"]) -> str:
    folder: Path | None = event.cwd
    has_moved = False
    if agent == "claude" and (started_in := os.environ.get("CLAUDE_PROJECT_DIR")):
        known = ClaudeFolder(home, event.session, Path(started_in))
        folder = known.now(event.cwd, event.transcript)
        if folder and folder != known.last and not event.subagent:
            known.put(folder)
            has_moved = True
    if folder is None:
        return ""
    mark = QuietMark(home, event.conversation, folder) if event.paths else None
    if not (event.is_start or has_moved or (mark and not mark.holds())):
        return ""
    from .conversation import AgentSession, hook_cap

    session, cap, briefing = AgentSession(open_profile(), folder, agent, event.conversation), hook_cap(agent), ""
    if event.is_start:
        briefing = session.start(cap, _kept(event, agent))
    elif has_moved:
        briefing = session.after_move(cap)
    if mark is None:
        return briefing
    if not session.has_scoped_facts():
        mark.put()
        return briefing
    room = cap._replace(most=cap.most - cap.length(f"{briefing}\n\n" if briefing else ""))
    by_path = session.touch(room, event.paths, loads_rules=event.loads_rules)
    return "\n\n".join(filter(None, (briefing, by_path)))


def _about_this_hook(profile: "Profile") -> str:
    """The answer to `doctor`. It also shows that the libraries load and that the settings can be read."""
    found = {"scans": profile.scan("") is not None, "starts_hermes": is_loaded("hermes_cli.main")}
    return json.dumps({"home": str(profile.home), **found})


def answer(raw: bytes, agent: AgentName | None, home: Path, open_profile: Callable[[], "Profile"]) -> str:
    """What to print for the event in `raw`, which may be nothing."""
    event = parse_event(raw)
    if event and event.name == PROBE:
        return _about_this_hook(open_profile())
    if event is None or not (facts := _facts(event, agent, home, open_profile)):
        return ""
    if agent == "gemini" and ("<" in facts or ">" in facts):  # It escapes them, and does not tell its model.
        facts += f"\n\n{_ESCAPES}"
    return json.dumps({"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": facts}})
