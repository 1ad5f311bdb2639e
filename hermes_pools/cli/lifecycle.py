"""`rename` and `delete`."""

from argparse import Namespace

from ..pools.catalog import existing_project
from ..pools.errors import command
from ..pools.history import Change
from ..pools.profile import Profile
from ..pools.text import counted
from ..projects import lifecycle
from .context import chosen_pool, open_profile
from .output import say


def follow(profile: Profile, change: Change) -> None:
    """The pools know nothing of the bridges, so these are told here."""
    if change.renamed or change.deleted:
        from ..bridge.state import follow_pool

        follow_pool(profile, *(change.renamed or (change.deleted or "", None)))


def rename(args: Namespace) -> None:
    profile = open_profile(args)
    old = existing_project(profile, args.project or chosen_pool(profile, args))
    change = lifecycle.rename(profile, old, args.name)
    follow(profile, change)
    say(f'Renamed "{old}" to "{change.pools[0]}". To take that back: {command("undo", change.id)}')


def delete(args: Namespace) -> None:
    profile = open_profile(args)
    name = existing_project(profile, args.project)
    change = lifecycle.delete(profile, name)
    follow(profile, change)
    say(f'Deleted "{name}" with {counted(len(change.edits), "entry")}. To bring it back: {command("undo", change.id)}')
    if profile.settings.project(name):
        say("config.yaml still lists it under memory.projects, so it stays as an empty pool until you remove it there.")
