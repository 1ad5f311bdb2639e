"""`log` and `undo`."""

from argparse import Namespace
from itertools import islice

from ..actions import look, manage
from ..actions.json_forms import change_json
from ..actions.plain_text import describe_change, describe_undone
from ..base.errors import command
from .context import USER_AT_TERMINAL, note_skipped_files, open_profile, past_pool
from .output import say, say_json


def log(args: Namespace) -> None:
    profile = open_profile(args)
    wanted = look.log(profile, USER_AT_TERMINAL, past_pool(profile, args))
    shown = list(islice(wanted, args.limit if args.limit > 0 else None))
    if args.json:
        say_json({"changes": list(map(change_json, shown))})
        return
    say(*[line for change in shown for line in describe_change(change)] or ["No changes yet."])
    if next(wanted, None):
        say(f"There are older changes. To see all: {command('log', '--limit', 0)}")


def undo(args: Namespace) -> None:
    profile = open_profile(args)
    original, undone, skipped = manage.undo(profile, USER_AT_TERMINAL, args.id, past_pool(profile, args))
    note_skipped_files(skipped)
    say(describe_undone(original, undone))
