"""The commands that change one entry."""

from argparse import Namespace

from ..actions import write
from ..actions.selection import pool_in_history
from ..base.errors import command
from ..base.text import hanging
from ..pools.catalog import existing_pool, selector
from ..pools.history import Edit
from ..pools.operations import Operation
from ..pools.store import Pool
from .context import USER_AT_TERMINAL, note_skipped_scan, open_for_writing, open_profile
from .output import say


def _state(pool: Pool) -> str:
    return f"{pool.name} [{pool.budget}]"


def _write(args: Namespace, operation: Operation, done: str, unchanged: str = "Nothing to change in") -> list[Edit]:
    profile, pool = open_for_writing(args)
    outcome = write.write(profile, USER_AT_TERMINAL, pool, [operation])
    say(f"{done if outcome.change else unchanged} {_state(outcome.pool)}")
    edits = outcome.change.edits if outcome.change else []
    if operation.content:
        note_skipped_scan(profile)
        for entry in (edit.after for edit in edits if edit.after and edit.after.private_by_inference):
            release = command("private", "--off", entry.id, *selector(pool))
            say(f"It is private, since it has words of a private entry. To make it public: {release}")
    return edits


def add(args: Namespace) -> None:
    _write(args, Operation("add", args.text, private=args.private), "Added to", "It is already in")


def replace(args: Namespace) -> None:
    edits = _write(args, Operation("patch" if args.part else "replace", args.text, args.old), "Replaced in")
    for edit in edits:
        say(*(hanging(f"  {sign} ", entry.text) for sign, entry in (("-", edit.before), ("+", edit.after)) if entry))
    old = args.old.strip()
    if not args.part and any(edit.before and old in edit.before.text and old != edit.before.text for edit in edits):
        say(f"That replaced the whole entry. To change only a part, run `{command('undo')}`, then add --part.")


def confirm(args: Namespace) -> None:
    _write(args, Operation("confirm", old_text=args.old), "Confirmed in", "Confirmed in")


def private(args: Namespace) -> None:
    done = "No longer private in" if args.off else "Now private in"
    _write(args, Operation("public" if args.off else "private", old_text=args.old), done)
    if not args.off:
        say("If a bridge has published it, the next sync withdraws it. Git's history will still have it.")


def _purge(args: Namespace) -> None:
    from ..actions.manage import purge

    if args.project is None:
        profile, pool = open_for_writing(args)
    else:
        profile = open_profile(args)
        pool = pool_in_history(profile, args.project)
    places = purge(profile, USER_AT_TERMINAL, pool, args.old)
    say(f'Erased it from "{pool}" and from the history.')
    say("Hermes' own transcripts and any git history still have it. Replace a secret that has leaked.")
    if places:
        say("What you typed is still in:", *(f"  {place}" for place in places))
        say("To erase it from a pool or its history, run this again with that pool's --project NAME.")


def remove(args: Namespace) -> None:
    if args.purge:
        _purge(args)
    else:
        _write(args, Operation("remove", old_text=args.old), "Removed from")


def move(args: Namespace) -> None:
    profile, origin = open_for_writing(args)
    target = existing_pool(profile, args.to)
    moved = write.move(profile, USER_AT_TERMINAL, origin, args.old, target)
    say(f"Moved from {_state(moved.after[origin])} to {_state(moved.after[target])}")
