"""`restore --all`."""

from argparse import Namespace
from contextlib import suppress

from ..agents.room import left_out_at_start
from ..base.errors import Unreadable, command
from ..base.strings import counted
from ..pools.catalog import selector
from ..pools.profile import Profile
from ..session.whole_archive import describe_effects, restore_all
from .context import USER_AT_TERMINAL, open_for_writing
from .output import say


def _say_which_agents_lack_room(profile: Profile, project: str) -> None:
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
        say(*describe_effects(profile, USER_AT_TERMINAL, restored))
        return
    say(f"Restored {counted(len(restored.entries), 'entry')} to {restored.pool.title}")
    say(*describe_effects(profile, USER_AT_TERMINAL, restored))
    _say_which_agents_lack_room(profile, restored.pool.name)
    say(f"To take it back: {command('undo', *selector(project))}")
