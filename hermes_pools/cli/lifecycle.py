"""`rename` and `delete`."""

from argparse import Namespace

from ..actions import manage
from ..base.errors import command
from ..base.text import counted
from .context import USER_AT_TERMINAL, note_skipped_files, open_for_writing, open_profile
from .output import say


def rename(args: Namespace) -> None:
    profile, old = (open_profile(args), args.project) if args.project else open_for_writing(args)
    change, skipped = manage.rename(profile, USER_AT_TERMINAL, old, args.name)
    note_skipped_files(skipped)
    old, new = change.renamed or (old, args.name)
    say(f'Renamed "{old}" to "{new}". To take that back: {command("undo", change.id)}')


def delete(args: Namespace) -> None:
    profile = open_profile(args)
    change, skipped = manage.delete(profile, USER_AT_TERMINAL, args.project)
    note_skipped_files(skipped)
    [name] = change.pools
    say(f'Deleted "{name}" with {counted(len(change.edits), "entry")}. To bring it back: {command("undo", change.id)}')
    if profile.settings.project(name):
        say("config.yaml still lists it under memory.projects, so it stays as an empty pool until you remove it there.")
