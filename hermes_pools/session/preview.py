"""What a new session would have in its system prompt, by the steps that a real one takes."""

from pathlib import Path
from typing import NamedTuple

from ..base.agents import HERMES_INSTRUCTIONS
from ..manage.attention import NOT_SET_UP, is_set_up
from ..pools.actor import Actor
from ..pools.profile import Profile, turns_in_codex
from ..projects.instruction_files import pages_at_start, stands_in
from ..projects.resolve import resolve, resolve_name
from ..projects.selection import as_if_claimed
from .banner import MEMORY_IS_OFF, describe_choice
from .delivery import system_text
from .project import access_of, new_session


class Preview(NamedTuple):
    block: str
    project: str | None  # The one that the session gets.
    notes: list[str]  # Why that is no project, or what else keeps facts from the model.


def new_session_in(profile: Profile, actor: Actor, project: str, folder: Path | None) -> Preview:
    """What a session in Hermes' terminal would start with, in this folder or, without one, with --project."""
    actor.check_is_owner()
    if not is_set_up(profile):
        return Preview("", None, [NOT_SET_UP])
    if not profile.settings.memory_enabled:
        return Preview("", None, [MEMORY_IS_OFF])
    if folder:
        found = resolve(profile, folder)
        pages = pages_at_start(HERMES_INSTRUCTIONS, folder)
    else:
        found = resolve_name(profile, project, "it is named")
        pages = []
    profile = as_if_claimed(profile, found).working_in(folder)
    session = new_session(profile, found)
    access = access_of(session, "local", is_owner=True)
    block = system_text(profile, access, stands_in(lambda: pages)).block
    notes = []
    if session.project != project:
        notes.append(describe_choice(session.project, session.reason))
    notes += session.notices
    if profile.runs_turns_in_codex:
        notes.append(turns_in_codex())
    return Preview(block.text, session.project, notes)
