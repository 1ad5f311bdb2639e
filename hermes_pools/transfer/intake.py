"""Putting what was found into a pool and its archive, as one change."""

import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple

from ..base.errors import Refused
from ..base.strings import one_line
from ..pools.actor import Actor
from ..pools.entries import AUDIENCE_KEYS, MAX_ARCHIVED, Audience, Entry, new_entry
from ..pools.history import Change
from ..pools.names import BUILT_IN
from ..pools.privacy import for_audience, with_privacy
from ..pools.profile import Profile
from ..pools.revision import ArchiveFull, Full, Revision, check_text, check_topic_and_cues
from ..pools.scopes import checked_patterns
from ..pools.store import NoArchive, Pool, read_pool
from ..pools.transaction import transaction
from .files import Fact

Fate = Literal["loaded", "archived", "duplicate", "refused", "no_room"]


class Considered(NamedTuple):
    entry: Entry
    fate: Fate
    why: str = ""  # For one that is refused, or archived though nobody asked.


class Intake(NamedTuple):
    before: Pool
    after: Pool
    considered: list[Considered]
    change: Change | None = None  # None for a preview, and if nothing was new.

    def having(self, *fates: Fate) -> list[Considered]:
        return [fact for fact in self.considered if fact.fate in fates]


def _loosely(text: str) -> str:
    return unicodedata.normalize("NFC", one_line(text))


def _as_new(entry: Entry) -> Entry:
    """The entry with an id of its own, and today's date unless it has one."""
    new = new_entry(entry)
    created = entry.created or entry.updated or new.created
    flags = {key: getattr(entry, key) for key in AUDIENCE_KEYS} if entry.private else {}
    return new.but(created=created, updated=entry.updated or created, **flags)


def _screened(profile: Profile, pool: Pool, fact: Fact) -> Considered | None:
    """The refusal of an entry that this pool must not hold, however much room it has."""
    entry = fact.entry
    try:
        check_text(profile, pool, entry.text)
        if fact.archived and entry.patterns and pool.name in BUILT_IN:
            raise Refused("It has paths, which only a project's entry can have.")
        checked_patterns(entry.patterns)
        check_topic_and_cues(profile, entry)
    except Refused as error:
        return Considered(entry, "refused", str(error))
    return None


def _candidates(profile: Profile, pool: Pool, facts: Sequence[Fact]) -> list[Fact | Considered]:
    """Each fact that is new and allowed, and the fate of each of the others."""
    held = {entry.text for entry in pool.entries}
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
    return [(_screened(profile, pool, each) or each) if isinstance(each, Fact) else each for each in sorted_out]


def _too_many(pool: str, count: int) -> Refused:
    return Refused(
        f'Nothing was imported: "{pool}" has no room for {count:,} new facts, and an archive holds '
        f"{MAX_ARCHIVED:,} entries at most. Import a part of them, or remove entries first."
    )


def _place(revision: Revision, fact: Fact, *, archive: bool) -> Considered:
    is_for_archive = archive or (fact.archived and revision.before.name not in BUILT_IN)
    entry = _as_new(fact.entry).placed(archived=is_for_archive)
    if revision.get(entry.text):  # Someone has added it since it was screened.
        return Considered(entry, "duplicate")
    try:
        with revision.step(overflow=True, scan=False):
            revision.add(entry)
    except Full:
        return Considered(entry, "no_room")
    if revision.get(entry.text, archived=False):
        return Considered(entry, "loaded")
    return Considered(entry, "archived", "" if is_for_archive else "It does not fit the budget.")


def _place_all(revision: Revision, candidates: list[Fact | Considered], *, archive: bool) -> list[Considered]:
    try:
        return [_place(revision, each, archive=archive) if isinstance(each, Fact) else each for each in candidates]
    except ArchiveFull:
        raise _too_many(revision.before.name, sum(isinstance(each, Fact) for each in candidates)) from None


def take_in(
    profile: Profile,
    actor: Actor,
    name: str,
    facts: Sequence[Fact],
    *,
    archive: bool,
    audience: Audience | None,
    apply: bool,
) -> Intake:
    """Decide on each fact and, with `apply`, save the new ones. Without it, nothing is written.

    `audience` widens no fact that its source has marked.
    """
    actor.check_may_manage(name)
    facts = [fact._replace(entry=for_audience(profile, name, fact.entry, audience)) for fact in facts]
    if archive and name in BUILT_IN:
        raise NoArchive(name)
    # The scan of thousands of facts takes seconds, which other writers should not have to wait for.
    candidates = _candidates(profile, read_pool(profile, name), facts)
    with transaction(profile, name, dry_run=not apply) as pools:
        considered = _place_all(pools[name], candidates, archive=archive)
        change = pools.commit(Change(source=actor.source, action="import"))
    flagged = with_privacy(profile, [each.entry for each in considered])
    considered = [each._replace(entry=entry) for each, entry in zip(considered, flagged, strict=True)]
    return Intake(pools[name].before, pools[name].after, considered, change if change.edits else None)
