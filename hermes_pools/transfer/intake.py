"""Putting what was found into a pool and its archive, as one change."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from ..base.errors import Refused
from ..pools.actor import Actor
from ..pools.comparing import fact_key
from ..pools.entries import MAX_ARCHIVED, Audience, Entry, new_entry
from ..pools.history import Change
from ..pools.names import BUILT_IN
from ..pools.privacy import for_audience, newly_narrowed
from ..pools.profile import Profile
from ..pools.revision import ArchiveFull, Full, Revision, check_keys, check_text
from ..pools.scopes import checked_patterns
from ..pools.store import NoArchive, Pool, read_pool
from ..pools.transaction import transaction
from .pages import Fact
from .ranking import past_half

Fate = Literal["loaded", "archived", "duplicate", "refused", "no_room"]
_HALF_STAYS_FREE = "Rules load first, and half of the budget stays free for what will be learnt."


class Considered(NamedTuple):
    entry: Entry
    fate: Fate
    why: str = ""  # For one that is refused, or archived though nobody asked.


class Intake(NamedTuple):
    before: Pool
    after: Pool
    considered: list[Considered]
    change: Change | None = None  # None for a preview, and if nothing was new.
    narrowed: Sequence[Entry] = ()  # The new entries that are kept from the team because of their words.

    def having(self, *fates: Fate) -> list[Considered]:
        return [fact for fact in self.considered if fact.fate in fates]


def _as_new(entry: Entry) -> Entry:
    """The entry with an id of its own, and today's date unless it has one."""
    new = new_entry(entry)
    created = entry.created or entry.updated or new.created
    return new.with_changes(created=created, updated=entry.updated or created).with_audience_of(entry)


def _screened(profile: Profile, pool: Pool, fact: Fact) -> Considered | None:
    """The refusal of an entry that this pool must not hold, however much room it has."""
    entry = fact.entry
    try:
        check_text(profile, pool, entry.text)
        if fact.archived and entry.patterns and pool.name in BUILT_IN:
            raise Refused("It has paths, which only a project's entry can have.")
        checked_patterns(entry.patterns)
        check_keys(profile, entry)
    except Refused as error:
        return Considered(entry, "refused", str(error))
    return None


def _with_repeat(first: Fact, second: Fact) -> Fact:
    """One fact for a text that the source has twice, with the narrower audience and the paths of both.

    If either applies to all files, so does the result.
    """
    entry = first.entry.as_private_as(second.entry)
    if first.bare_text is None or not entry.patterns:
        return first._replace(entry=entry)
    patterns = list(dict.fromkeys([*entry.patterns, *second.entry.patterns])) if second.entry.patterns else None
    return first._replace(entry=entry.with_changes(paths=patterns), archived=bool(patterns))


def _candidates(profile: Profile, pool: Pool, facts: Sequence[Fact]) -> list[Fact | Considered]:
    """Each fact that is new and allowed, and the fate of each of the others."""
    held = {entry.text for entry in pool.entries}
    held_loosely = set(map(fact_key, held))
    first: dict[str, int] = {}
    sorted_out: list[Fact | Considered] = []
    for fact in (fact for fact in facts if fact.entry.text):
        entry, bare_text = fact.entry, fact.bare_text
        key = entry.text if bare_text is None else fact_key(entry.text)
        is_held = key in held if bare_text is None else not held_loosely.isdisjoint((key, fact_key(bare_text)))
        if key in first and isinstance(earlier := sorted_out[first[key]], Fact):
            sorted_out[first[key]] = _with_repeat(earlier, fact)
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


def _place(revision: Revision, fact: Fact, *, archive: bool, is_past_half: bool) -> Considered:
    is_for_archive = archive or (fact.archived and revision.before.name not in BUILT_IN)
    entry = _as_new(fact.entry).placed(archived=is_for_archive or is_past_half)
    if revision.get(entry.text):  # Someone has added it since it was screened.
        return Considered(entry, "duplicate")
    try:
        with revision.step(overflow=True, scan=False):
            revision.add(entry)
    except Full:
        return Considered(entry, "no_room")
    if revision.get(entry.text, archived=False):
        return Considered(entry, "loaded")
    if is_for_archive:
        return Considered(entry, "archived")
    return Considered(entry, "archived", _HALF_STAYS_FREE if is_past_half else "It does not fit the budget.")


def _place_all(revision: Revision, candidates: list[Fact | Considered], *, archive: bool) -> list[Considered]:
    facts = [each for each in candidates if isinstance(each, Fact)]
    left_over = set() if archive or revision.before.name in BUILT_IN else past_half(revision, facts)
    try:
        return [
            _place(revision, each, archive=archive, is_past_half=each.entry.text in left_over)
            if isinstance(each, Fact)
            else each
            for each in candidates
        ]
    except ArchiveFull:
        raise _too_many(revision.before.name, len(facts)) from None


def _as_stored(revision: Revision, fact: Considered) -> Considered:
    stored = revision.get(fact.entry.text) if fact.fate in ("loaded", "archived") else None
    return fact._replace(entry=stored) if stored else fact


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
    stored = [_as_stored(pools[name], each) for each in considered]
    narrowed = newly_narrowed((each.entry for each in considered), (each.entry for each in stored))
    return Intake(pools[name].before, pools[name].after, stored, change if change.edits else None, narrowed)
