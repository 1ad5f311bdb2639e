"""Putting what was found into a pool and its archive, as one change."""

import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple

from ..base.errors import Refused
from ..base.strings import one_line
from ..pools.actor import Actor
from ..pools.entries import MAX_ARCHIVED, Entry, new_entry
from ..pools.history import Change
from ..pools.names import BUILT_IN, archive_of
from ..pools.operations import ArchiveFull, Full, check_texts
from ..pools.placing import Placing
from ..pools.privacy import with_privacy
from ..pools.profile import Profile
from ..pools.scopes import checked_patterns
from ..pools.store import Pool, commit, locked, read_archive, read_pool
from .files import Fact

Fate = Literal["loaded", "archived", "duplicate", "refused", "no_room"]


class Considered(NamedTuple):
    entry: Entry
    fate: Fate
    why: str = ""  # For one that is refused, or archived though nobody asked.


class Intake(NamedTuple):
    before: Pool
    after: Pool
    verdicts: list[Considered]
    change: Change | None = None  # None for a preview, and if nothing was new.

    def having(self, *fates: Fate) -> list[Considered]:
        return [verdict for verdict in self.verdicts if verdict.fate in fates]


def _loosely(text: str) -> str:
    return unicodedata.normalize("NFC", one_line(text))


def _as_new(entry: Entry) -> Entry:
    """The entry with an id of its own, and today's date unless it has one."""
    new = new_entry(entry, private=entry.private)
    created = entry.created or entry.updated or new.created
    is_inferred = entry.private and entry.private_by_inference
    return new.but(created=created, updated=entry.updated or created, private_by_inference=is_inferred)


def _screened(profile: Profile, pool: Pool, entry: Entry) -> Considered | None:
    """The refusal of an entry that this pool must not hold, however much room it has."""
    try:
        check_texts(profile, pool, [entry.text])
        if entry.patterns and pool.name in BUILT_IN:
            raise Refused("It has paths, which only a project's entry can have.")
        checked_patterns(entry.patterns)
    except Refused as error:
        return Considered(entry, "refused", str(error))
    return None


def _candidates(profile: Profile, pool: Pool, archive: Pool | None, facts: Sequence[Fact]) -> list[Fact | Considered]:
    """Each fact that is new and allowed, and a verdict on each of the others."""
    held = {entry.text for entry in (*pool.entries, *(archive.entries if archive else ()))}
    held_loosely = set(map(_loosely, held))
    first: dict[str, int] = {}
    sorted_out: list[Fact | Considered] = []
    for fact in (fact for fact in facts if fact.entry.text):
        entry, wording = fact.entry, fact.wording
        key = entry.text if wording is None else _loosely(entry.text)
        is_held = key in held if wording is None else not held_loosely.isdisjoint((key, _loosely(wording)))
        if key in first and isinstance(earlier := sorted_out[first[key]], Fact):
            sorted_out[first[key]] = earlier._replace(entry=earlier.entry.as_private_as(entry))
        if is_held or key in first:
            sorted_out.append(Considered(entry, "duplicate"))
        else:
            first[key] = len(sorted_out)
            sorted_out.append(fact)
    if len(first) > MAX_ARCHIVED + pool.limit:  # Not even entries of one character would fit, so spare the scan.
        raise _too_many(pool.name, len(first))
    return [(_screened(profile, pool, each.entry) or each) if isinstance(each, Fact) else each for each in sorted_out]


def _too_many(pool: str, count: int) -> Refused:
    return Refused(
        f'Nothing was imported: "{pool}" has no room for {count:,} new facts, and an archive holds '
        f"{MAX_ARCHIVED:,} entries at most. Import a part of them, or remove entries first."
    )


def _place(placing: Placing, fact: Fact, *, archive: bool) -> Considered:
    entry = _as_new(fact.entry)
    if placing.has(entry.text):  # Someone has added it since it was screened.
        return Considered(entry, "duplicate")
    try:
        fate = placing.put(entry, overflow=True, archive=archive)
    except Full:
        return Considered(entry, "no_room")
    is_overflow = fate == "archived" and not (archive or entry.patterns)
    return Considered(entry, fate, "It does not fit the budget." if is_overflow else "")


def _place_all(placing: Placing, pool: str, candidates: list[Fact | Considered], *, archive: bool) -> list[Considered]:
    try:
        return [
            _place(placing, each, archive=archive or (each.archived and pool not in BUILT_IN))
            if isinstance(each, Fact)
            else each
            for each in candidates
        ]
    except ArchiveFull:
        raise _too_many(pool, sum(isinstance(each, Fact) for each in candidates)) from None


def take_in(profile: Profile, actor: Actor, name: str, facts: Sequence[Fact], *, archive: bool, apply: bool) -> Intake:
    """Decide on each fact and, with `apply`, save the new ones. Without it, nothing is written."""
    actor.check_may_manage(name)
    pool = read_pool(profile, name)
    archived = read_archive(profile, name) if archive or name not in BUILT_IN else None
    # The scan of thousands of facts takes seconds, which other writers should not have to wait for.
    candidates = _candidates(profile, pool, archived, facts)
    if not apply:
        placing = Placing(profile, pool, archived)
        verdicts = _place_all(placing, name, candidates, archive=archive)
        flagged = with_privacy(profile, [verdict.entry for verdict in verdicts])
        return Intake(pool, placing.pool, [old._replace(entry=new) for old, new in zip(verdicts, flagged, strict=True)])
    with locked(profile, name, *([archive_of(name)] if archived else [])) as pools:
        placing = Placing(profile, pools[name], pools.get(archive_of(name)))
        verdicts = _place_all(placing, name, candidates, archive=archive)
        change = commit(profile, placing.revised, Change(source=actor.source, action="import"))
    saved = {edit.after.text: edit.after for edit in change.edits if edit.after}
    verdicts = [verdict._replace(entry=saved.get(verdict.entry.text, verdict.entry)) for verdict in verdicts]
    return Intake(pools[name], placing.pool, verdicts, change if change.edits else None)
