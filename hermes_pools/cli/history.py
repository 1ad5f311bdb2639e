"""`log` and `undo`."""

from argparse import Namespace
from itertools import islice

from ..actions import look, manage
from ..actions.plain_text import describe_change, describe_undone
from ..base.errors import command
from ..pools.history import Change
from ..pools.names import is_archive, project_of
from .context import USER_AT_TERMINAL, note_skipped_files, open_profile, past_pool
from .output import if_archived, say, say_json


def _as_json(change: Change) -> dict[str, object]:
    edits = [
        {
            "pool": project_of(edit.pool),
            **if_archived(is_archive(edit.pool)),
            "before": edit.before and edit.before.text,
            "after": edit.after and edit.after.text,
        }
        for edit in change.edits
    ]
    facts = change.model_dump(mode="json", include={"id", "time", "source", "action", "undoes", "renamed"})
    return {**facts, "interrupted": change.interrupted, "pools": change.pools, "edits": edits}


def log(args: Namespace) -> None:
    profile = open_profile(args)
    wanted = look.log(profile, USER_AT_TERMINAL, past_pool(profile, args))
    shown = list(islice(wanted, args.limit if args.limit > 0 else None))
    if args.json:
        say_json({"changes": list(map(_as_json, shown))})
        return
    say(*[line for change in shown for line in describe_change(change)] or ["No changes yet."])
    if next(wanted, None):
        say(f"There are older changes. To see all: {command('log', '--limit', 0)}")


def undo(args: Namespace) -> None:
    profile = open_profile(args)
    original, undone, skipped = manage.undo(profile, USER_AT_TERMINAL, args.id, past_pool(profile, args))
    note_skipped_files(skipped)
    say(describe_undone(USER_AT_TERMINAL, original, undone))
