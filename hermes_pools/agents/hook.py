"""Answering an agent's hook."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ..base.agents import PROBE, Agent
from ..base.hermes_modules import is_loaded
from ..base.state_files import StateFiles
from .events import HookCall, parse_call
from .shortcuts import ClaudeFolder, NothingToGive

if TYPE_CHECKING:
    from ..pools.profile import Profile
    from .conversation import Kept

_ESCAPES = "(Above, &lt; and &gt; stand for the plain angle brackets. memory_read gives the exact text.)"


def _kept(call: HookCall, agent: Agent) -> "Kept":
    """A fork has a new id, and its event does not say whose conversation it has copied."""
    if not call.is_start or call.source == "fork":
        return "everything"
    if call.source != "resume":
        return "nothing"
    return "tool results" if agent.forgets_start_on_resume else "everything"


def _folder(call: HookCall, agent: Agent, files: StateFiles) -> tuple[Path | None, bool]:
    """The session's folder, if it can be told, and whether the user has just moved the session there."""
    if not (started_in := os.environ.get(agent.start_folder_variable)):
        return call.cwd, False
    known = ClaudeFolder(files, call.session, Path(started_in))
    folder = known.now(call.cwd, call.transcript)
    if folder is None or folder == known.last or call.subagent:
        return folder, False
    known.put(folder)
    return folder, True


def _facts(call: HookCall, agent: Agent, files: StateFiles, open_profile: Callable[[], "Profile"]) -> str:
    folder, has_moved = _folder(call, agent, files)
    if folder is None:
        return ""
    cache = NothingToGive(files, call.conversation, folder)
    if not (call.is_start or has_moved) and (not call.paths or cache.holds_for(call.paths)):
        return ""
    from ..session.delivery import Event, Start, Touch
    from .conversation import Conversation

    events: list[Event] = [Start(has_moved and not call.is_start)] if call.is_start or has_moved else []
    events += [Touch(call.paths)] if call.paths else []
    conversation = Conversation(open_profile(), folder, agent, call.conversation)
    text = conversation.give(events, agent.hook_room, _kept(call, agent), call.paths if call.loads_rules else (), cache)
    return "" if call.is_start and call.source == "fork" else text  # It has the facts, and they are now on record.


def _about_this_hook(profile: "Profile") -> str:
    """The answer to `doctor`. It also shows that the libraries load and that the settings can be read."""
    found = {"scans": profile.scan("") is not None, "starts_hermes": is_loaded("hermes_cli.main")}
    return json.dumps({"home": str(profile.home), **found})


def answer(raw: bytes, agent: Agent, home: Path, open_profile: Callable[[], "Profile"]) -> str:
    """What to print for the event in `raw`, which may be nothing."""
    call = parse_call(raw)
    if call and call.name == PROBE:
        return _about_this_hook(open_profile())
    if call is None or not (facts := _facts(call, agent, StateFiles(home), open_profile)):
        return ""
    if agent.escapes_angle_brackets and ("<" in facts or ">" in facts):
        facts += f"\n\n{_ESCAPES}"
    return json.dumps({"hookSpecificOutput": {"hookEventName": call.name, "additionalContext": facts}})
