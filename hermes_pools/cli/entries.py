"""The commands that change one entry."""

from argparse import Namespace

from ..pools import writes
from ..pools.catalog import existing_pool
from ..pools.operations import Operation
from ..pools.store import Pool
from .context import chosen_pool, note_skipped_scan, open_profile, remembered_pool
from .output import say


def _state(pool: Pool) -> str:
    return f"{pool.name} [{pool.budget}]"


def _write(args: Namespace, operation: Operation, done: str, unchanged: str = "Nothing to change in") -> None:
    profile = open_profile(args)
    written = writes.write(profile, chosen_pool(profile, args), [operation], "cli")
    say(f"{done if written.change.edits else unchanged} {_state(written.pool)}")
    if operation.content:
        note_skipped_scan(profile)


def add(args: Namespace) -> None:
    _write(args, Operation("add", args.text, private=args.private), "Added to", "It is already in")


def replace(args: Namespace) -> None:
    _write(args, Operation("replace", args.text, args.old), "Replaced in")


def confirm(args: Namespace) -> None:
    _write(args, Operation("confirm", old_text=args.old), "Confirmed in", "Confirmed in")


def private(args: Namespace) -> None:
    done = "No longer private in" if args.off else "Now private in"
    _write(args, Operation("public" if args.off else "private", old_text=args.old), done)
    if not args.off:
        say("If a bridge has published it, the next sync withdraws it. Git's history will still have it.")


def _purge(args: Namespace) -> None:
    from ..pools.purge import places_with, purge
    from ..projects.sessions import forget_text

    profile = open_profile(args)
    name = remembered_pool(profile, args) or chosen_pool(profile, args)
    forget_text(profile, purge(profile, name, args.old))
    say(f'Erased it from "{name}" and from the history.')
    say("Hermes' own transcripts and any git history still have it. Replace a secret that has leaked.")
    if places := list(places_with(profile, args.old.strip())):
        say("What you typed is still in:", *(f"  {place}" for place in places))
        say("To erase it from a pool or its history, run this again with that pool's --project NAME.")


def remove(args: Namespace) -> None:
    if args.purge:
        _purge(args)
    else:
        _write(args, Operation("remove", old_text=args.old), "Removed from")


def move(args: Namespace) -> None:
    profile = open_profile(args)
    origin, target = chosen_pool(profile, args), existing_pool(profile, args.to)
    moved = writes.move(profile, origin, {args.old: target}, "move", exact=False)
    if moved.refused:
        raise moved.refused[args.old]
    say(f"Moved from {_state(moved.after[origin])} to {_state(moved.after[target])}")
