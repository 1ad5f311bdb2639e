"""`log` and `undo`."""

from argparse import Namespace
from itertools import islice

from ..pools.errors import Refused, command
from ..pools.history import Change, Edit, changes
from ..pools.text import hanging
from ..pools.undo import change_to_undo
from ..projects import lifecycle
from .context import catch_up, open_profile, remembered_pool
from .lifecycle import follow
from .output import say, say_json


def _edit_lines(edit: Edit, *, named: bool) -> list[str]:
    prefix = f"{edit.pool}: " * named
    before, after = edit.before, edit.after
    if before and after and before.text == after.text:
        what = "confirmed" if before.private == after.private else "private" if after.private else "not private"
        return [hanging(f"  = {prefix}", f"[{what}] {after.text}")]
    return [hanging(f"  {sign} {prefix}", entry.text) for sign, entry in (("-", before), ("+", after)) if entry]


def _describe(change: Change) -> list[str]:
    action = f"undo of {change.undoes}" if change.undoes else change.action
    pools = " -> ".join(change.renamed) if change.renamed else ", ".join(change.pools)
    pools += " (interrupted)" * change.interrupted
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
    catch_up(profile)
    pool = remembered_pool(profile, args)
    wanted = (change for change in changes(profile) if change.concerns(pool))
    shown = list(islice(wanted, args.limit if args.limit > 0 else None))
    if args.json:
        say_json({"changes": list(map(_as_json, shown))})
        return
    say(*[line for change in shown for line in _describe(change)] or ["No changes yet."])
    if next(wanted, None):
        say(f"There are older changes. To see all: {command('log', '--limit', 0)}")


def undo(args: Namespace) -> None:
    profile = open_profile(args)
    catch_up(profile)
    change = change_to_undo(profile, args.id, remembered_pool(profile, args))
    undone = lifecycle.undo(profile, change)
    follow(profile, undone)
    if not undone.pools:
        why = "a purge is for good" if change.purged else "its entries have been moved, removed or put back since"
        raise Refused(f"Nothing was undone of {change.id} ({change.action}): {why}. Another undo goes further back.")
    say(f"Undid {change.id} ({change.action}, {change.time}):", *_describe(undone))
