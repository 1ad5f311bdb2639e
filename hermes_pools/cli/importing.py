"""`import`."""

from argparse import Namespace
from collections import Counter

from ..base.errors import PoolsError, command
from ..base.paths import short_path
from ..base.strings import counted, excerpt, hanging
from ..manage.reports import AUDIENCE_WORDS, audience_json, with_audience
from ..pools.catalog import selector
from ..projects.resolve import working_folder
from ..projects.selection import NoProject, pool_to_write
from ..transfer.files import Found
from ..transfer.intake import Considered, Intake, take_in
from ..transfer.sources import find_facts
from .context import USER_AT_TERMINAL, note_skipped_scan, open_for_reading, open_profile
from .output import can_ask, confirm, say, say_json, warn


def _describe(fact: Considered) -> str:
    label = "[archive] " if fact.fate == "archived" else ""
    return hanging("  + ", label + with_audience(fact.entry, fact.entry.text))


def _summary(intake: Intake, verb: str) -> list[str]:
    new, archived, known = intake.having("loaded", "archived"), intake.having("archived"), intake.having("duplicate")
    what = f"{verb} {counted(len(new), 'fact')}" if new else "Nothing to import"
    lines = [f"{what} into {intake.after.title}"]
    if archived:
        overflow = sum(bool(fact.why) for fact in archived)
        lines.append(f"  {len(archived):,} into its archive" + (f", {overflow:,} for lack of room" if overflow else ""))
    audiences = Counter(fact.entry.audience for fact in new if fact.entry.private)
    lines += [f"  {number:,} {AUDIENCE_WORDS[audience]}" for audience, number in audiences.items()]
    if known:
        lines.append(f"  {counted(len(known), 'duplicate')} skipped")
    return lines


def _name_what_is_left_out(intake: Intake) -> None:
    warn(*(f'Skipped "{excerpt(fact.entry.text)}". {fact.why}' for fact in intake.having("refused")))
    if left := intake.having("no_room"):
        warn(f'"{intake.after.name}" has no archive, so what does not fit stays in the source alone:')
        warn(*(hanging("  - ", fact.entry.text) for fact in left))
        warn(f"To take those {len(left):,} too, make room and import again. {intake.after.room_remedy}")


def _as_json(found: Found, intake: Intake, *, applied: bool) -> dict[str, object]:
    entries = [
        {
            "text": entry.text,
            "private": entry.private,
            "paths": entry.patterns,
            "fate": fate,
            "why": why,
            **entry.recall_keys,
            **audience_json(entry),
        }
        for entry, fate, why in intake.considered
    ]
    before, after = intake.before, intake.after
    return {
        "read": list(map(str, found.places)),
        "pool": {"name": after.name, "limit": after.limit, "before": before.budget.chars, "after": after.budget.chars},
        "entries": entries,
        "notes": list(found.notes),
        "applied": applied,
        "change": intake.change and intake.change.id,
    }


def _preview(args: Namespace, found: Found, intake: Intake) -> bool:
    """Show what would happen, and say whether the user wants it now."""
    if args.json:
        say_json(_as_json(found, intake, applied=False))
        return False
    new = intake.having("loaded", "archived")
    say(f"From {', '.join(map(short_path, found.places))}:", *map(_describe, new), *_summary(intake, "Would import"))
    _name_what_is_left_out(intake)
    if new and not can_ask():
        flags = [
            *([] if args.project is None else selector(intake.after.name)),
            *(["--archive"] if args.archive else []),
            *(["--audience", args.audience] if args.audience else []),
        ]
        say(f"Nothing has changed yet. To import them: {command('import', args.source, *flags, '--apply')}")
    return bool(new) and confirm("Import them?")


def run(args: Namespace) -> int:
    try:
        profile, pool = open_for_reading(args)
    except NoProject as error:
        if error.is_blocked:
            raise
        raise PoolsError(f"{error}\nAn import goes into one pool. Of a full export, import each in turn.") from None
    found = find_facts(profile, USER_AT_TERMINAL, args.source, pool, working_folder())
    warn(*found.notes)
    note_skipped_scan(profile)
    if not args.apply:
        planned = take_in(
            profile, USER_AT_TERMINAL, pool, found.facts, archive=args.archive, audience=args.audience, apply=False
        )
        if not _preview(args, found, planned):
            return 0
    profile, claimed, _ = pool_to_write(open_profile(args, quietly=True), args.project, working_folder())
    if claimed != pool:
        raise PoolsError(f'Nothing was imported: this folder\'s pool has just become "{claimed}". Run it again.')
    intake = take_in(
        profile, USER_AT_TERMINAL, pool, found.facts, archive=args.archive, audience=args.audience, apply=True
    )
    if args.json:
        say_json(_as_json(found, intake, applied=True))
    else:
        say(*_summary(intake, "Imported"))
        if intake.change:
            say(f"To take it all back: {command('undo', intake.change.id)}")
        _name_what_is_left_out(intake)
    return 1 if intake.having("refused", "no_room") else 0
