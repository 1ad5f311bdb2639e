"""What a new session would have in its system prompt and be given later, by the steps that a real one takes."""

from pathlib import Path
from typing import NamedTuple

from ..base.agents import HERMES_INSTRUCTIONS
from ..manage.attention import NOT_SET_UP, is_set_up
from ..pools.actor import Actor
from ..pools.profile import Profile, turns_in_codex
from ..projects.instruction_files import pages_at_start, stands_in
from ..projects.resolve import resolve, resolve_name
from ..projects.selection import as_if_claimed
from ..projects.sessions import Session
from .banner import MEMORY_IS_OFF, describe_choice
from .delivery import system_text
from .project import access_of, new_session
from .reach import SessionAccess
from .trial import Question, try_out
from .why import Explanation


class Preview(NamedTuple):
    block: str
    project: str | None  # The one that the session gets.
    notes: list[str]  # Why that is no project, or what else keeps facts from the model.


def _why_off(profile: Profile) -> str:
    """Why no session of the profile gets project memory. Mostly empty."""
    if not is_set_up(profile):
        return NOT_SET_UP
    if not profile.settings.memory_enabled:
        return MEMORY_IS_OFF
    return ""


def _start(profile: Profile, project: str, folder: Path | None) -> tuple[Profile, Session, SessionAccess]:
    """A session in Hermes' terminal, in this folder or, without one, with --project. Nothing is recorded."""
    if folder:
        found = resolve(profile, folder)
    else:
        found = resolve_name(profile, project, "it is named")
    profile = as_if_claimed(profile, found).working_in(folder)
    session = new_session(profile, found)
    return profile, session, access_of(session, "local", is_owner=True)


def new_session_in(profile: Profile, actor: Actor, project: str, folder: Path | None) -> Preview:
    """What a new session would start with."""
    actor.check_is_owner()
    if reason := _why_off(profile):
        return Preview("", None, [reason])
    profile, session, access = _start(profile, project, folder)
    pages = pages_at_start(HERMES_INSTRUCTIONS, folder) if folder else []
    block = system_text(profile, access, stands_in(lambda: pages)).block
    notes = []
    if session.project != project:
        notes.append(describe_choice(session.project, session.reason))
    notes += session.notices
    if profile.runs_turns_in_codex:
        notes.append(turns_in_codex())
    return Preview(block.text, session.project, notes)


def try_in(profile: Profile, actor: Actor, project: str, folder: Path | None, question: Question) -> Explanation:
    """What that same session would then be stopped by and given."""
    actor.check_is_owner()
    if reason := _why_off(profile):
        return Explanation([], note=reason)
    profile, _, access = _start(profile, project, folder)
    return try_out(profile, access, question)
