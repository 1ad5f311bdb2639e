"""Putting what was found into a pool and its archive, as one change."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from ..base.errors import Refused
from ..base.strings import digest
from ..pools.actor import Actor
from ..pools.audiences import Audience
from ..pools.comparing import fact_key, pair_rewordings
from ..pools.entries import MAX_ARCHIVED, Entry, new_entry
from ..pools.history import Change
from ..pools.names import BUILT_IN
from ..pools.privacy import for_audience, newly_narrowed
from ..pools.profile import Profile
from ..pools.revision import ArchiveFull, Full, Revision, check_keys, check_text
from ..pools.scopes import checked_patterns
from ..pools.store import NoArchive, Pool, read_pool
from ..pools.transaction import transaction
from ..pools.unwanted import IMPORT
from ..projects.instruction_files import hermes_reads_anyway
from .in_step import InStep, Leaving, renew_waiting_removals
from .pages import Fact, Found
from .ranking import past_half
from .source_records import Source, sources

Fate = Literal["loaded", "archived", "duplicate", "refused", "no_room", "taken_out"]
_HALF_STAYS_FREE = "Rules load first, examples do not load, and half of the budget stays free for what will be learnt."
_NO_ROOM = "It does not fit the budget."
_READ_ANYWAY = "Hermes loads their file anyway."


class Considered(NamedTuple):
    entry: Entry
    fate: Fate
    why: str = ""  # For one that is refused, or archived though nobody asked.
    before: Entry | None = None  # For a duplicate that has changed the pool's entry, which is then `entry`.

    @property
    def lacks_room(self) -> bool:
        return self.why in (_HALF_STAYS_FREE, _NO_ROOM)

    @property
    def is_read_anyway(self) -> bool:
        return self.why == _READ_ANYWAY


class Intake(NamedTuple):
    before: Pool
    after: Pool
    considered: list[Considered]
    removals: Sequence[Leaving] = ()
    change: Change | None = None  # None for a preview, and if nothing was new.
    narrowed: Sequence[Entry] = ()  # The new entries that are kept from the team because of their words.

    def having(self, *fates: Fate) -> list[Considered]:
        return [fact for fact in self.considered if fact.fate in fates]

    @property
    def changes_anything(self) -> bool:
        return bool(self.removals or self.having("loaded", "archived")) or any(each.before for each in self.considered)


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


def _each_once(facts: Sequence[Fact]) -> tuple[list[Fact], list[Considered]]:
    """The facts without repeats, and the repeats."""
    first: dict[str, Fact] = {}
    repeats = []
    for fact in facts:
        key = fact.entry.text if fact.bare_text is None else fact_key(fact.entry.text)
        if key in first:
            first[key] = _with_repeat(first[key], fact)
            repeats.append(Considered(fact.entry, "duplicate"))
        elif key:
            first[key] = fact
    return list(first.values()), repeats


def _finder(entries: Sequence[Entry]) -> Callable[[Fact], Entry | None]:
    """A function that finds the entry which has a fact already, be it without the fact's headings."""
    by_text = {entry.text: entry for entry in entries}
    by_key = {fact_key(entry.text): entry for entry in entries}

    def find(fact: Fact) -> Entry | None:
        if fact.bare_text is None:
            return by_text.get(fact.entry.text)
        if with_headings := by_key.get(fact_key(fact.entry.text)):
            return with_headings
        without = by_key.get(fact_key(fact.bare_text))
        return None if without and without.source_marks else without  # A source's own may be about to go.

    return find


def _too_many(pool: str, count: int) -> Refused:
    return Refused(
        f'Nothing was imported: "{pool}" has no room for {count:,} new facts, and an archive holds '
        f"{MAX_ARCHIVED:,} entries at most. Import a part of them, or remove entries first."
    )


class _Import:
    """One import into one pool. It decides what it can before the lock is taken, since that may take seconds."""

    def __init__(self, profile: Profile, pool: Pool, found: Found, source: Source | None, *, archive: bool) -> None:
        self.profile = profile
        self.source = source
        self.archive = archive
        self.has_archive = pool.name not in BUILT_IN
        self.in_step = InStep(profile, pool, source, found) if source else None
        self.is_read_anyway = hermes_reads_anyway(profile, pool.name) if source else lambda _: False
        self.facts, self.repeats = _each_once(found.facts)

        find = _finder(pool.entries)
        self.known = {fact.entry.text: entry for fact in self.facts if (entry := find(fact))}
        unknown = [fact for fact in self.facts if fact.entry.text not in self.known]
        if len(unknown) > MAX_ARCHIVED + pool.limit:  # Not even entries of one character would fit, so spare the scan.
            raise _too_many(pool.name, len(unknown))
        self.fates: dict[str, Considered] = {}  # By each fact's text.
        for fact in unknown:
            if self.in_step and self.in_step.is_unwanted(fact.entry.text):
                self.fates[fact.entry.text] = Considered(fact.entry, "taken_out")
            elif refusal := _screened(profile, pool, fact):
                self.fates[fact.entry.text] = refusal
        self.new = {fact.entry.text: fact for fact in unknown if fact.entry.text not in self.fates}
        self.leaving = self.in_step.leaving(set(self.new)) if self.in_step else []

    def _marked(self, entry: Entry, fact: Fact) -> Entry:
        if self.source is None:
            return entry
        asked = digest(fact.entry.audience, str(fact.archived), *fact.entry.patterns)[:6]
        return entry.with_source_mark(self.source.id, asked)

    def _with_what_is_asked(self, entry: Entry, fact: Fact) -> Entry:
        """The pool's entry of a fact, with the paths and the audience that the fact has, as after an `add`."""
        is_own = self.source is not None and self.source.id in entry.source_marks
        if is_own and self._marked(entry, fact) == entry:  # Nothing new is asked, so what the user has done stays.
            return entry
        changed = entry.as_private_as(fact.entry)
        if self.has_archive and (fact.entry.patterns or is_own):
            others = [] if is_own and len(entry.source_marks) == 1 else entry.patterns
            changed = changed.with_changes(paths=checked_patterns([*others, *fact.entry.patterns]) or None)
        if self.in_step and fact_key(entry.text) == fact_key(fact.entry.text) and self.in_step.may_adopt(entry):
            changed = self._marked(changed, fact)
            if self.has_archive and (fact.archived or (not is_own and self.is_read_anyway(entry))):
                changed = changed.placed(archived=True)
            elif is_own and entry.patterns and not (changed.patterns or self.archive or self.is_read_anyway(entry)):
                changed = changed.placed(archived=False)  # The rule is now for all files.
        return changed

    def _update(self, revision: Revision, fact: Fact) -> Considered:
        entry = revision.get(self.known[fact.entry.text].text)
        if entry is None:  # Somebody has just removed it.
            return Considered(fact.entry, "taken_out")
        try:
            changed = self._with_what_is_asked(entry, fact)
        except Refused as error:
            return Considered(fact.entry, "refused", str(error))
        if changed == entry:
            return Considered(fact.entry, "duplicate")
        try:
            with revision.step(scan=False):
                revision.change((entry, changed))
        except Full:
            changed = changed.placed(archived=True)
            revision.change((entry, changed))
        return Considered(changed, "duplicate", before=entry)

    def _hand_on(self, revision: Revision, entry: Entry, leaving: Leaving) -> None:
        """Give an entry's cues, stops and privacy to the fact that has its lines now."""
        assert leaving.heir
        text = leaving.heir.entry.text
        if leaving.why == "replaced" and (stored := revision.get(text)):
            revision.change((stored, stored.merged_with(entry)))
        if fact := self.new.get(text):
            if leaving.why == "lost":  # Its paths were the source's, and it stays where the user has put it.
                fact = fact._replace(archived=fact.archived or (entry.is_archived and not entry.patterns))
                entry = entry.with_changes(paths=None)
            self.new[text] = fact._replace(entry=fact.entry.merged_with(entry).by_default_for(entry.audience))

    def _keep_rewordings_private(self, lost: Sequence[Entry]) -> None:
        """Give each new fact that rewords a lost entry the audience of that entry."""
        private = [entry for entry in lost if entry.private]
        texts = list(self.new) if private else []
        pairs = pair_rewordings({at: entry.text for at, entry in enumerate(private)}, dict(enumerate(texts)))
        for new, old in pairs.items():
            fact = self.new[texts[new]]
            self.new[texts[new]] = fact._replace(entry=fact.entry.written_in_place_of([private[old]]))

    def _remove(self, revision: Revision) -> list[Leaving]:
        removals = []
        for leaving in self.leaving:
            entry = revision.get(leaving.entry.text)
            if entry is None:
                continue
            if leaving.why == "kept":
                revision.change((entry, entry.with_changes(imported=None)))
                continue
            removals.append(leaving)
            if not leaving.waits:
                revision.change((entry, None))
            if leaving.heir:
                self._hand_on(revision, entry, leaving)
        self._keep_rewordings_private([each.entry for each in removals])
        return removals

    def _add(self, revision: Revision, fact: Fact, asked: Fact, why_archived: str) -> Considered:
        """`asked` is the fact as the source has it, before it has taken over another entry's keys."""
        is_for_archive = self.archive or (fact.archived and self.has_archive)
        entry = self._marked(_as_new(fact.entry), asked).placed(archived=is_for_archive or bool(why_archived))
        if revision.get(entry.text):  # Someone has added it since it was screened.
            return Considered(entry, "duplicate")
        try:
            with revision.step(overflow=True, scan=False):
                revision.add(entry)
        except Full:
            return Considered(entry, "no_room")
        if revision.get(entry.text, archived=False):
            return Considered(entry, "loaded")
        return Considered(entry, "archived", "" if is_for_archive else why_archived or _NO_ROOM)

    def _why_archived(self, revision: Revision) -> dict[str, str]:
        """By the text of each new fact that goes to the archive though nobody has asked for that."""
        if self.archive or not self.has_archive:
            return {}
        reasons = {text: _READ_ANYWAY for text, fact in self.new.items() if self.is_read_anyway(fact.entry)}
        others = [fact for text, fact in self.new.items() if text not in reasons]
        return reasons | dict.fromkeys(past_half(revision, others), _HALF_STAYS_FREE)

    def make(self, revision: Revision) -> tuple[list[Considered], list[Leaving]]:
        """Change the revision. What goes or is archived frees its room first."""
        removals = self._remove(revision)
        for fact in self.facts:
            if fact.entry.text in self.known:
                self.fates[fact.entry.text] = self._update(revision, fact)
        reasons = self._why_archived(revision)
        for fact in self.facts:
            text = fact.entry.text
            if text in self.new:
                self.fates[text] = self._add(revision, self.new[text], fact, reasons.get(text, ""))
        return [*(self.fates[fact.entry.text] for fact in self.facts), *self.repeats], removals


def _as_stored(revision: Revision, fact: Considered) -> Considered:
    stored = revision.get(fact.entry.text) if fact.fate in ("loaded", "archived") else None
    return fact._replace(entry=stored) if stored else fact


def take_in(
    profile: Profile,
    actor: Actor,
    name: str,
    found: Found,
    source: Source | None,
    *,
    archive: bool = False,
    audience: Audience | None = None,
    apply: bool = False,
) -> Intake:
    """Bring the pool in step with what was found. Without `apply`, nothing is written.

    `audience` widens no fact that its source has marked. It and `archive` hold for its later imports too.
    """
    actor.check_may_manage(name)
    if archive and name in BUILT_IN:
        raise NoArchive(name)
    if source:
        audience = audience or source.audience
        archive = archive or source.archive
    facts = [fact._replace(entry=for_audience(profile, name, fact.entry, audience)) for fact in found.facts]
    work = _Import(profile, read_pool(profile, name), found._replace(facts=facts), source, archive=archive)
    with transaction(profile, name, dry_run=not apply) as pools:
        try:
            considered, removals = work.make(pools[name])
        except ArchiveFull:
            raise _too_many(name, len(work.new)) from None
        change = Change(source=actor.source, action=IMPORT)
        if source and apply:
            source = source.in_step_with(found).with_changes(audience=audience, archive=archive)
            sources(profile).put(source.id, source)
            renew_waiting_removals(profile, name, source, removals, change.id)
        change = pools.commit(change)
    stored = [_as_stored(pools[name], each) for each in considered]
    narrowed = newly_narrowed((each.entry for each in considered), (each.entry for each in stored))
    return Intake(pools[name].before, pools[name].after, stored, removals, change if change.edits else None, narrowed)
