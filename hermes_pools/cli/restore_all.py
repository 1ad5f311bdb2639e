"""`restore --all`."""

from argparse import Namespace
from contextlib import suppress

from ..agents.room import left_out_at_start
from ..base.errors import Unreadable, command
from ..base.strings import counted
from ..manage.publishing import teams_that_get
from ..pools.catalog import selector
from ..pools.profile import Profile
from ..session.whole_archive import Reason, Restored, budget_for, restore_all
from .context import USER_AT_TERMINAL, open_for_writing
from .output import say

_REASONS: dict[Reason, str] = {
    "expired": "past the last day",
    "paths": "with paths, for when those files are touched",
    "in a file": "from a file that Hermes reads anyway",
    "no room": "for which there is no room",
}


def _say_what_is_left(restored: Restored) -> None:
    if not restored.left:
        return
    say("Still in the archive:")
    for reason, words in _REASONS.items():
        if count := restored.left[reason]:
            say(f"  {counted(count, 'entry')} {words}")
    if restored.left["no room"]:
        budget = str(budget_for(restored.chars_of_all))
        raise_budget = command("config", "max_chars", budget, *selector(restored.pool.name))
        say(f"To make room for all {restored.chars_of_all:,} chars, run this and restore again: {raise_budget}")


def _say_who_is_affected(profile: Profile, restored: Restored) -> None:
    project = restored.pool.name
    with suppress(Unreadable):  # The change is made, and no sync can run until that file is mended.
        if repositories := teams_that_get(profile, USER_AT_TERMINAL, project, restored.entries):
            say(
                f"This affects the team: the next sync of {', '.join(repositories)} offers them the same change. "
                "For a teammate whose budget is too small, it waits until they make room."
            )
    with suppress(Unreadable):
        for agent, count in left_out_at_start(profile, project).items():
            say(
                f"{agent} cannot take it all: {counted(count, 'entry')} will not fit at the start of a session, "
                "and its model is told to read the rest."
            )


def run(args: Namespace) -> None:
    profile, project = open_for_writing(args)
    restored = restore_all(profile, USER_AT_TERMINAL, project)
    if not restored.entries:
        say(f"Nothing was restored to {restored.pool.title}")
        _say_what_is_left(restored)
        return
    say(f"Restored {counted(len(restored.entries), 'entry')} to {restored.pool.title}")
    _say_what_is_left(restored)
    _say_who_is_affected(profile, restored)
    say(f"To take it back: {command('undo', *selector(project))}")
