"""`import`."""

from argparse import Namespace
from collections import Counter, defaultdict
from pathlib import Path

from ..base.errors import PoolsError, command
from ..base.paths import expand, short_path
from ..base.strings import counted, excerpt, hanging
from ..manage.reports import AUDIENCE_WORDS, audience_json, describe_narrowed, with_audience
from ..pools.catalog import selector
from ..pools.entries import Entry
from ..projects.resolve import working_folder
from ..projects.selection import NoProject, pool_to_write
from ..transfer.intake import Considered, Intake, take_in
from ..transfer.pages import Found, Skipped
from ..transfer.sources import find_facts
from .context import USER_AT_TERMINAL, note_skipped_scan, open_for_reading, open_profile
from .output import can_ask, confirm, say, say_json, warn

_ADDING_CUES = (
    "An archived fact comes back far more surely with cues. To have the model add them after the import, tell Hermes "
    'or a connected agent in this project: "tidy this project\'s memory"'
)


def _describe(entry: Entry) -> str:
    keys = [*entry.patterns, *([f"topic: {entry.topic_name}"] if entry.is_archived and entry.topic_name else [])]
    return hanging("  + ", with_audience(entry, entry.text) + (f"  [{', '.join(keys)}]" if keys else ""))


def _title(fact: Considered) -> str:
    if fact.fate == "loaded":
        return "Loaded in every session:"
    if fact.entry.patterns:
        return "Archived, to come back when their files are touched:"
    return f"Archived. {fact.why}" if fact.why else "Archived:"


def _listing(found: Found, intake: Intake) -> list[str]:
    groups: dict[str, list[str]] = defaultdict(list)
    for fact in (*intake.having("loaded"), *intake.having("archived")):
        groups[_title(fact)].append(_describe(fact.entry))
    repeats = [Skipped(excerpt(fact.entry.text), "The pool has it already.") for fact in intake.having("duplicate")]
    for text, why in (*repeats, *found.skipped):
        groups[f"Skipped. {why}"].append(f"  - {text}")
    return [line for title, lines in groups.items() for line in (title, *lines)]


def _say_how_to_add_cues(intake: Intake) -> None:
    if any(not fact.entry.cues for fact in intake.having("archived")):
        say(_ADDING_CUES)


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
        "skipped": [each._asdict() for each in found.skipped],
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
    say(
        f"From {', '.join(map(short_path, found.places))}:", *_listing(found, intake), *_summary(intake, "Would import")
    )
    _name_what_is_left_out(intake)
    if new and not can_ask():
        flags = [
            *([] if args.project is None else selector(intake.after.name)),
            *(["--archive"] if args.archive else []),
            *(["--audience", args.audience] if args.audience else []),
            *(["--from", args.earlier] if args.earlier else []),
        ]
        say(f"Nothing has changed yet. To import them: {command('import', args.source, *flags, '--apply')}")
    _say_how_to_add_cues(intake)
    return bool(new) and confirm("Import them?")


def run(args: Namespace) -> int:
    try:
        profile, pool = open_for_reading(args)
    except NoProject as error:
        if error.is_blocked:
            raise
        raise PoolsError(f"{error}\nAn import goes into one pool. Of a full export, import each in turn.") from None
    earlier = Path(expand(args.earlier)) if args.earlier else None
    found = find_facts(profile, USER_AT_TERMINAL, args.source, pool, working_folder(), earlier)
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
        say(*_summary(intake, "Imported"), *(f'Skipped "{text}". {why}' for text, why in found.skipped))
        say(*(describe_narrowed(pool, entry) for entry in intake.narrowed))
        if intake.change:
            say(f"To take it all back: {command('undo', intake.change.id)}")
        _name_what_is_left_out(intake)
        _say_how_to_add_cues(intake)
    return 1 if intake.having("refused", "no_room") else 0
