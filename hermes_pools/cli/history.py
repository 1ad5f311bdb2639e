"""`log` and `undo`."""

from argparse import Namespace
from itertools import islice

from ..actions import look, manage
from ..base.errors import command
from ..base.text import hanging
from ..pools.history import Change, Edit
from .context import USER_AT_TERMINAL, note_skipped_files, open_profile, past_pool
from .output import say, say_json


def _edit_lines(edit: Edit, *, named: bool) -> list[str]:
    prefix = f"{edit.pool}: " if named else ""
    before, after = edit.before, edit.after
    if before and after and before.in_full == after.in_full:
        what = "confirmed" if before.private == after.private else "private" if after.private else "not private"
        return [hanging(f"  = {prefix}", f"[{what}] {after.text}")]
    return [hanging(f"  {sign} {prefix}", entry.in_full) for sign, entry in (("-", before), ("+", after)) if entry]


def _describe(change: Change) -> list[str]:
    action = f"undo of {change.undoes}" if change.undoes else change.action
    pools = " -> ".join(change.renamed) if change.renamed else ", ".join(change.pools)
    if change.interrupted:
        pools += " (interrupted)"
    named = len(change.pools) > 1
    edits = [line for edit in change.edits for line in _edit_lines(edit, named=named)]
    return [f"{change.id}  {change.time}  {change.source}  {action}  {pools}", *edits]


def _as_json(change: Change) -> dict[str, object]:
    edits = [
        {"pool": edit.pool, "before": edit.before and edit.before.text, "after": edit.after and edit.after.text}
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
    say(*[line for change in shown for line in _describe(change)] or ["No changes yet."])
    if next(wanted, None):
        say(f"There are older changes. To see all: {command('log', '--limit', 0)}")


def undo(args: Namespace) -> None:
    profile = open_profile(args)
    original, undone, skipped = manage.undo(profile, USER_AT_TERMINAL, args.id, past_pool(profile, args))
    note_skipped_files(skipped)
    say(f"Undid {original.id} ({original.action}, {original.time}):", *_describe(undone))
