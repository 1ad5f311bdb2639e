"""`import`."""

from argparse import Namespace
from collections import Counter, defaultdict
from pathlib import Path

from ..base.errors import PoolsError, command
from ..base.paths import expand, short_path
from ..base.strings import counted, excerpt, hanging
from ..manage.reports import AUDIENCE_WORDS, audience_json, describe_narrowed, describe_repeat, with_audience, with_keys
from ..pools.catalog import selector
from ..pools.entries import Entry
from ..projects.resolve import working_folder
from ..projects.selection import NoProject, pool_to_write
from ..transfer.in_step import Leaving
from ..transfer.intake import Considered, Intake, take_in
from ..transfer.pages import Found, Skipped
from ..transfer.sources import find_facts
from .context import USER_AT_TERMINAL, note_skipped_scan, open_for_reading, open_profile
from .output import can_ask, confirm, say, say_json, warn

_ADDING_CUES = (
    "An archived fact comes back far more surely with cues. To have the model add them after the import, tell Hermes "
    'or a connected agent in this project: "tidy this project\'s memory"'
)


_TAKEN_OUT = "You have removed or reworded it, or a part of it. To have it again, add it."


def _describe(entry: Entry) -> str:
    keys = [*entry.patterns, *([f"topic: {entry.topic_name}"] if entry.is_archived and entry.topic_name else [])]
    return hanging("  + ", with_audience(entry, entry.text) + (f"  [{', '.join(keys)}]" if keys else ""))


def _title(fact: Considered) -> str:
    if fact.fate == "loaded":
        return "Loaded in every session:"
    if fact.entry.patterns:
        return "Archived, to come back when their files are touched:"
    return f"Archived. {fact.why}" if fact.why else "Archived:"


def _removal_title(removal: Leaving) -> str:
    if removal.why == "replaced":
        return "Replaced by a larger entry that has them:"
    if removal.waits:
        return "Gone from the source, but published, so their removal waits for your approval:"
    return "Removed, since the source has lost them:"


def _effect(fact: Considered) -> str:
    """What a duplicate does to the entry that has its text. Empty if nothing."""
    if fact.before is None:
        return ""
    return f"It {describe_repeat(fact.before, fact.entry) or 'now follows this source'}."


def _changes_to_known(intake: Intake) -> list[str]:
    groups: dict[str, list[str]] = defaultdict(list)
    for removal in intake.removals:
        groups[_removal_title(removal)].append(hanging("  - ", with_keys(removal.entry)))
    for fact in intake.considered:
        if fact.before:
            groups[f"Already in the pool. {_effect(fact)}"].append(f"  = {excerpt(fact.entry.text)}")
    return [line for title, lines in groups.items() for line in (title, *lines)]


def _skipped(found: Found, intake: Intake) -> list[Skipped]:
    taken_out = [Skipped(excerpt(fact.entry.text), _TAKEN_OUT) for fact in intake.having("taken_out")]
    return [*taken_out, *found.skipped]


def _listing(found: Found, intake: Intake) -> list[str]:
    groups: dict[str, list[str]] = defaultdict(list)
    for fact in (*intake.having("loaded"), *intake.having("archived")):
        groups[_title(fact)].append(_describe(fact.entry))
    for fact in intake.having("duplicate"):
        if not fact.before:
            groups["Skipped. The pool has it already."].append(f"  - {excerpt(fact.entry.text)}")
    for text, why in _skipped(found, intake):
        groups[f"Skipped. {why}"].append(f"  - {text}")
    return [line for title, lines in groups.items() for line in (title, *lines)] + _changes_to_known(intake)


def _say_how_to_add_cues(intake: Intake) -> None:
    if any(not (fact.entry.cues or fact.is_read_anyway) for fact in intake.having("archived")):
        say(_ADDING_CUES)


def _summary(intake: Intake, verb: str) -> list[str]:
    new, archived = intake.having("loaded", "archived"), intake.having("archived")
    what = f"{verb} {counted(len(new), 'fact')}" if intake.changes_anything else "Nothing to import"
    lines = [f"{what} into {intake.after.title}"]
    if archived:
        line = f"  {len(archived):,} into its archive"
        if overflow := sum(fact.lacks_room for fact in archived):
            line += f", {overflow:,} for lack of room"
        if read_anyway := sum(fact.is_read_anyway for fact in archived):
            line += f", {read_anyway:,} since Hermes loads their file anyway"
        lines.append(line)
    audiences = Counter(fact.entry.audience for fact in new if fact.entry.private)
    lines += [f"  {number:,} {AUDIENCE_WORDS[audience]}" for audience, number in audiences.items()]
    if known := [fact for fact in intake.having("duplicate") if not fact.before]:
        lines.append(f"  {counted(len(known), 'duplicate')} skipped")
    if removed := [removal for removal in intake.removals if not removal.waits]:
        lines.append(f"  {len(removed):,} removed")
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
            "text": fact.entry.text,
            "private": fact.entry.private,
            "paths": fact.entry.patterns,
            "fate": fact.fate,
            "why": fact.why or _effect(fact),
            **fact.entry.recall_keys,
            **audience_json(fact.entry),
        }
        for fact in intake.considered
        if fact.fate != "taken_out"
    ]
    before, after = intake.before, intake.after
    return {
        "read": list(map(str, found.places)),
        "pool": {"name": after.name, "limit": after.limit, "before": before.budget.chars, "after": after.budget.chars},
        "entries": entries,
        "skipped": [each._asdict() for each in _skipped(found, intake)],
        "removed": [{"text": entry.text, "why": why, "waits": waits} for entry, why, waits, _ in intake.removals],
        "notes": list(found.notes),
        "applied": applied,
        "change": intake.change and intake.change.id,
    }


def _preview(args: Namespace, found: Found, intake: Intake) -> bool:
    """Show what would happen, and say whether the user wants it now."""
    if args.json:
        say_json(_as_json(found, intake, applied=False))
        return False
    say(
        f"From {', '.join(map(short_path, found.places))}:", *_listing(found, intake), *_summary(intake, "Would import")
    )
    _name_what_is_left_out(intake)
    if intake.changes_anything and not can_ask():
        flags = [
            *([] if args.project is None else selector(intake.after.name)),
            *(["--archive"] if args.archive else []),
            *(["--audience", args.audience] if args.audience else []),
            *(["--from", args.earlier] if args.earlier else []),
        ]
        say(f"Nothing has changed yet. To import them: {command('import', args.source, *flags, '--apply')}")
    _say_how_to_add_cues(intake)
    return intake.changes_anything and confirm("Import them?")


def run(args: Namespace) -> int:
    try:
        profile, pool = open_for_reading(args)
    except NoProject as error:
        if error.is_blocked:
            raise
        raise PoolsError(f"{error}\nAn import goes into one pool. Of a full export, import each in turn.") from None
    earlier = Path(expand(args.earlier)) if args.earlier else None
    found, source = find_facts(profile, USER_AT_TERMINAL, args.source, pool, earlier)
    warn(*found.notes)
    note_skipped_scan(profile)
    if not args.apply:
        planned = take_in(profile, USER_AT_TERMINAL, pool, found, source, archive=args.archive, audience=args.audience)
        if not _preview(args, found, planned):
            return 0
    profile, claimed, _ = pool_to_write(open_profile(args, quietly=True), args.project, working_folder())
    if claimed != pool:
        raise PoolsError(f'Nothing was imported: this folder\'s pool has just become "{claimed}". Run it again.')
    intake = take_in(
        profile, USER_AT_TERMINAL, pool, found, source, archive=args.archive, audience=args.audience, apply=True
    )
    if args.json:
        say_json(_as_json(found, intake, applied=True))
    else:
        say(*_summary(intake, "Imported"), *(f'Skipped "{text}". {why}' for text, why in _skipped(found, intake)))
        if args.apply:  # There was no preview.
            say(*_changes_to_known(intake))
        if any(removal.waits for removal in intake.removals):
            say(f"To decide the removals that wait: {command('pending', *selector(pool))}")
        say(*(describe_narrowed(pool, entry) for entry in intake.narrowed))
        if intake.change:
            say(f"To take it all back: {command('undo', intake.change.id)}")
        _name_what_is_left_out(intake)
        _say_how_to_add_cues(intake)
    return 1 if intake.having("refused", "no_room") else 0
