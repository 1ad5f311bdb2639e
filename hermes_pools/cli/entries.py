"""The commands that change entries."""

from argparse import Namespace
from collections.abc import Sequence

from pydantic import JsonValue

from ..base.errors import PoolsError, Refused, command
from ..base.strings import excerpt, hanging
from ..manage import entries, tidy
from ..manage.entries import Outcome
from ..manage.reports import (
    KEYS_DROPPED,
    NEW_TOPIC,
    describe_entry,
    describe_expiry,
    describe_narrowed,
    describe_narrowed_by,
    describe_repeat,
    difference,
    with_keys,
)
from ..pools.audiences import Audience, is_narrower
from ..pools.catalog import existing_pool, selector
from ..pools.history import Edit
from ..pools.moves import move_one
from ..pools.names import BUILT_IN
from ..pools.operations import Operation, checked_keys
from ..pools.revision import Full
from ..pools.search.similar import Pair
from ..pools.store import Pool, read_pool
from ..projects.selection import pool_in_history
from .context import USER_AT_TERMINAL, note_skipped_scan, open_for_writing, open_profile
from .output import say

_WITHDRAWAL = (
    "If a bridge has published it, its next sync withdraws it, or names what it cannot withdraw. "
    "Git's history will still have it."
)


def _place(pool: Pool, *, archived: bool) -> str:
    return f"the archive of {pool.title}" if archived else pool.title


def _repeated(outcome: Outcome) -> str | None:
    """What to say of an add whose text was there already."""
    [(before, after)] = outcome.touched
    if not (before and after):
        return None
    if effect := describe_repeat(before, after):
        return f"That entry was there already, and {effect} in {outcome.pool.title}"
    return f"It is already in {_place(outcome.pool, archived=after.is_archived)}"


def _say_similar(pool: str, pairs: Sequence[Pair]) -> None:
    if older := [pair.older for pair in pairs]:
        say("It may repeat or reverse:", *(hanging("  ", describe_entry(entry)) for entry in older))
        remove = command("remove", *(entry.id for entry in older), *selector(pool))
        say(f"If it takes {'their' if len(older) > 1 else 'its'} place, run: {remove}")


def _write(
    args: Namespace, operations: list[Operation], done: str, unchanged: str = "Nothing to change in"
) -> list[Edit]:
    """Apply the operations and report. `done` or `unchanged` starts the first line, and the pool's title ends it."""
    profile, pool = open_for_writing(args)
    topics = entries.topics_beside_new_one(profile, USER_AT_TERMINAL, pool, operations)
    similar = tidy.similar_to_adds(profile, USER_AT_TERMINAL, pool, operations)
    outcome = entries.write(profile, USER_AT_TERMINAL, pool, operations)
    edits = outcome.change.edits if outcome.change else []
    place = _place(outcome.pool, archived=bool(edits) and all(edit.archived for edit in edits))
    repeated = _repeated(outcome) if operations[0].action == "add" else None
    say(repeated or f"{done if edits else unchanged} {place}")
    if outcome.overflow:
        say("It did not fit the budget. It comes back when a message matches it, or the model searches.")
    _say_similar(pool, tidy.still_similar(outcome, similar))
    if (written := outcome.touched[0].after) and written.is_expired and operations[0].action != "archive":
        say(f"{describe_expiry(written)} If it still holds: {command('confirm', written.id, *selector(pool))}")
    if topics:
        say(excerpt(f"{NEW_TOPIC} {', '.join(topic.name for topic in topics)}", 400))
    if pool in BUILT_IN and any(operation.keys for operation in operations):
        say(KEYS_DROPPED)
    if any(operation.content or operation.keys for operation in operations):
        note_skipped_scan(profile)
    say(*(describe_narrowed(pool, entry) for entry in outcome.narrowed))
    return edits


def _keys(args: Namespace) -> dict[str, JsonValue]:
    return checked_keys(topic=args.topic, when=args.when, stop=args.stop, until=args.until)


def _flag(name: str, value: str) -> list[str]:
    """Standing alone, a value that starts with "-" would be taken for a flag."""
    return [f"--{name}={value}"] if value.startswith("-") else [f"--{name}", value]


def _how_to_make_room(args: Namespace, pool: str) -> str:
    """The line that says how to make room for a refused text, if there is a way."""
    profile = open_profile(args, quietly=True)
    leaving = tidy.entries_to_swap(profile, USER_AT_TERMINAL, read_pool(profile, pool), [args.text])
    if not leaving:
        return ""
    what = f'"{excerpt(leaving[0].text, 50)}"'
    if len(leaving) > 1:
        what += f" and {len(leaving) - 1:,} more"
    archive = command("archive", *(entry.id for entry in leaving), *selector(pool))
    return f"\nTo make room for it in place of {what}: {archive}"


def _how_to_archive(args: Namespace, audience: Audience | None, pool: str) -> str:
    """The line with the command that adds a refused text to the archive, with all its keys."""
    values = {
        "audience": [audience],
        "topic": [args.topic],
        "when": args.when or [],
        "stop": args.stop or [],
        "until": [args.until],
    }
    flags = []
    for name, given in values.items():
        for value in filter(None, given):
            flags += _flag(name, value)
    add_to_archive = command("add", "--archive", *flags, *selector(pool), "--", args.text)
    line = f"To keep it in the archive, where it costs no budget, run: {add_to_archive}"
    if args.when:
        return line
    return f"An archived entry comes back more surely with --topic and --when. {line}"


def add(args: Namespace) -> None:
    audience: Audience | None = "private" if args.private else args.audience
    operation = Operation(
        "add", args.text, audience=audience, archive=args.archive, paths=args.path or (), keys=_keys(args)
    )
    try:
        _write(args, [operation], "Added to")
    except Full as error:
        if error.pool in BUILT_IN:
            raise
        raise Refused(
            f"{error.fact} Shorten or remove entries, or raise its limit in config.yaml."
            f"{_how_to_make_room(args, error.pool)}\n{_how_to_archive(args, audience, error.pool)}"
        ) from None


def archive(args: Namespace) -> None:
    operations = [Operation("archive", old_text=old) for old in args.old]
    _write(args, operations, "Archived from", "That is in the archive already. Nothing to change in")


def restore(args: Namespace) -> None:
    if bool(args.old) == args.all:
        raise PoolsError("Nothing was restored: give either a part of each entry that you mean, or --all.")
    if args.all:
        from . import restore_all  # The other commands should not wait for the bridge and the agents.

        restore_all.run(args)
        return
    operations = [Operation("restore", old_text=old) for old in args.old]
    edits = _write(args, operations, "Restored to", "That is loaded already. Nothing to change in")
    for entry in (edit.after for edit in edits if edit.after and edit.after.patterns):
        say(f'"{excerpt(entry.text)}" now always loads, and keeps its paths: {", ".join(entry.patterns)}')


def replace(args: Namespace) -> None:
    if args.text is None and (args.part or not _keys(args)):
        raise PoolsError(
            "Nothing was changed: give the NEW text or, without --part, --topic, --when, --stop or --until."
        )
    operation = Operation("patch" if args.part else "replace", args.text or "", args.old, keys=_keys(args))
    edits = _write(args, [operation], "Replaced in" if args.text else "Changed in")
    for edit in edits:
        before, after = (with_keys(entry) if entry else None for entry in (edit.before, edit.after))
        say(*difference(before, after))
    old = args.old.strip()
    names_a_part = any(edit.before and old in edit.before.text and old != edit.before.text for edit in edits)
    if args.text and names_a_part and not args.part:
        say(f"That replaced the whole entry. To change only a part, run `{command('undo')}`, then add --part.")


def confirm(args: Namespace) -> None:
    _write(args, [Operation("confirm", old_text=args.old)], "Confirmed in", "Confirmed in")


def private(args: Namespace) -> None:
    if args.off:
        _write(args, [Operation("public", old_text=args.old)], 'Now for "team" in')
    else:
        _write(args, [Operation("private", old_text=args.old)], 'Now for "private" in')
        say(_WITHDRAWAL)


def audience(args: Namespace) -> None:
    operations = [Operation("audience", old_text=old, audience=args.audience) for old in dict.fromkeys(args.old)]
    done = f'Now for "{args.audience}" in'
    edits = _write(args, operations, done, unchanged=done)
    if any(edit.before and is_narrower(args.audience, edit.before.audience) for edit in edits):
        say(_WITHDRAWAL)


def _purge(args: Namespace) -> None:
    from ..manage.changes import purge

    if len(args.old) > 1:
        raise PoolsError("--purge cannot be undone, so it takes one entry at a time. Run it for each.")
    if args.project is None:
        profile, pool = open_for_writing(args)
    else:
        profile = open_profile(args)
        pool = pool_in_history(profile, args.project)
    places = purge(profile, USER_AT_TERMINAL, pool, args.old[0])
    say(f'Erased it from "{pool}" and from the history.')
    say("Hermes' own transcripts and any git history still have it. Replace a secret that has leaked.")
    if places:
        say("What you typed is still in:", *(f"  {place}" for place in places))
        say("To erase it from a pool or its history, run this again with that pool's --project NAME.")


def remove(args: Namespace) -> None:
    if args.purge:
        _purge(args)
    else:
        _write(args, [Operation("remove", old_text=old) for old in dict.fromkeys(args.old)], "Removed from")


def move(args: Namespace) -> None:
    from ..manage.publishing import publishing_notes  # The other commands should not wait for the bridge.

    profile, origin = open_for_writing(args)
    target = existing_pool(profile, args.to)
    moved = move_one(profile, USER_AT_TERMINAL, origin, args.old, target)
    say(f"Moved from {moved.after[origin].title} to {_place(moved.after[target], archived=bool(moved.archived))}")
    if moved.has_dropped_keys:
        say(KEYS_DROPPED)
    say(*describe_narrowed_by(moved.change), *publishing_notes(profile, USER_AT_TERMINAL, moved))
