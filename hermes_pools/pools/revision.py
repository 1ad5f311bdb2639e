"""A pool while it is being changed, and placement: the only code that decides what fits and what overflows.

Nothing here writes. A text is one entry, wherever it is, and a step costs no more than the entries that it touches.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from ..base.errors import PoolsError, Refused, command
from ..base.files import MAX_BYTES
from .budget import Budget
from .catalog import selector
from .comparing import fact_key
from .entries import DELIMITER, MAX_ARCHIVED, Entry, as_one, free_id
from .hermes_files import would_split
from .names import BUILT_IN, GLOBAL, USER
from .profile import Profile
from .scopes import checked_patterns
from .store import MayRead, Part, Pool, anyone


class Full(Refused):
    """A change would take the pool past its budget."""

    def __init__(self, pool: str, budget: Budget, needed: int) -> None:
        if pool == GLOBAL:
            remedy = f"run {command('triage')}."
        elif pool == USER:
            remedy = "raise its limit in config.yaml."
        else:
            remedy = f"make room with: {command('archive', 'OLD', *selector(pool))}"
        super().__init__(
            f'Pool "{pool}" is at {budget.fraction} chars, and this change would take it to {needed:,}.',
            f"Shorten or remove entries, or {remedy}",
            see="loaded",
            pool=pool,
        )


class ArchiveFull(Refused):
    def __init__(self, project: str) -> None:
        super().__init__(
            f'The archive of "{project}" holds {MAX_ARCHIVED:,} entries at most, so nothing was saved.',
            f"Remove some; see them with: {command('show', '--archive', *selector(project))}",
            see="archive",
            pool=project,
        )


class BadText(Refused):
    """A text that the pool must not hold, whatever its budget."""

    def __init__(self, text: str, why: str) -> None:
        self.text = text
        super().__init__(why)


def check_text(profile: Profile, pool: Pool, text: str, *, scan: bool = True) -> None:
    if scan and (threats := profile.threats_in(pool.name, text)):
        raise BadText(
            text,
            f"Blocked: Hermes' threat scan flags this text ({', '.join(threats)}), "
            "and memory goes into the system prompt. Put it in other words.",
        )
    if pool.name in BUILT_IN and would_split(text):
        raise BadText(text, f'A line with only "§" would split this entry in {pool.path.name}. Change that line first.')
    if pool.name == GLOBAL and len(text) > profile.settings.memory_char_limit:
        raise BadText(
            text,
            f"One global entry can be {profile.settings.memory_char_limit:,} characters at most "
            "(memory_char_limit); past that, Hermes refuses to edit the file. Split it.",
        )


def check_keys(profile: Profile, entry: Entry) -> None:
    if entry.keys_as_text and (threats := profile.scan(entry.keys_as_text)):
        raise BadText(
            entry.text,
            f"Blocked: Hermes' threat scan flags its topic, cues or stops ({', '.join(threats)}). Use other words.",
        )


def _merged(existing: Entry, new: Entry) -> Entry:
    """The existing entry with what a new one of the same text brings."""
    merged = existing.merged_with(new)
    if len(merged.patterns) > max(len(existing.patterns), len(new.patterns)):
        checked_patterns(merged.patterns)  # Together they may be too many.
    return merged


def _weight(entry: Entry) -> int:
    """What an entry costs with a delimiter after it. Unlike sizes, weights add up."""
    return 0 if entry.is_archived else len(entry.text) + len(DELIMITER)


def _chars(weight: int) -> int:
    return max(0, weight - len(DELIMITER))


def _in_file(part: Part, entries: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.is_archived == part.archived]


class Revision:
    """One pool's entries as a transaction has changed them so far.

    Each stored copy of an entry has a slot, which is empty once the copy has gone. The archive is read only if needed.

    An entry that the writer may not read is *hidden*: it takes up room, and cannot be reached. If the writer adds its
    text, all goes as with a new text, but that text is not saved.

    With `in_own_file`, an entry is changed only in the file that it is in: a copy of its text in the other file is left
    alone, and it does not overflow into the archive.
    """

    def __init__(self, profile: Profile, before: Pool, may_read: MayRead = anyone) -> None:
        self.profile = profile
        self.before = before
        self.overflow: list[Entry] = []  # The added entries that went to the archive since they did not fit.
        self.hidden_texts: set[str] = set()
        self._may_read = may_read
        self._parts: dict[bool, Part] = {}  # The files that have been read, by whether it is the archive.
        self._slots: list[Entry | None] = []
        self._hidden_slots: set[int] = set()

        # These follow the slots, so that no change has to look at all entries.
        self._slots_by_text: dict[str, set[int]] = defaultdict(set)
        self._ids: Counter[tuple[bool, str]] = Counter()  # An id is unique only within its file.
        self._weight = 0
        self._archived_count = 0

        # These are about the current step.
        self._before_step: dict[int, Entry | None] = {}  # What each slot held before the step changed it.
        self._newly_loaded: list[str] = []  # The texts that `add` has loaded.

        self._take_in(before.part(archived=False))

    def _take_in(self, part: Part) -> None:
        self._parts[part.archived] = part
        entries = self.before.archived if part.archived else self.before.loaded
        self.hidden_texts.update(entry.text for entry in entries if not self._may_read(entry))
        for entry in part.entries:
            slot = self._new_slot()
            if entry.text in self.hidden_texts:
                self._hidden_slots.add(slot)
            self._fill(slot, entry)

    @property
    def has_read_archive(self) -> bool:
        return True in self._parts

    def read_archive(self) -> None:
        """Take in the archived entries. A plain add of a new text does without them."""
        if not self.has_read_archive:
            self._take_in(self.before.part(archived=True))

    def _new_slot(self) -> int:
        self._slots.append(None)
        return len(self._slots) - 1

    def _fill(self, slot: int, new: Entry | None) -> None:
        """Put an entry into the slot, or empty it, and keep the counts."""
        if old := self._slots[slot]:
            self._weight -= _weight(old)
            self._archived_count -= old.is_archived
            self._ids[old.is_archived, old.id] -= 1
            self._slots_by_text[old.text].discard(slot)
        if new:
            self._weight += _weight(new)
            self._archived_count += new.is_archived
            self._ids[new.is_archived, new.id] += 1
            if slot not in self._hidden_slots:
                self._slots_by_text[new.text].add(slot)
        self._slots[slot] = new

    def _set(self, slot: int, entry: Entry | None) -> None:
        """Fill the slot so that the current step can take that back."""
        self._before_step.setdefault(slot, self._slots[slot])
        self._fill(slot, entry)

    def _copies(self, text: str, archived: bool | None) -> dict[int, Entry]:
        """The slots that have this text, in one file or, for None, in both."""
        if archived or (archived is None and not self.has_read_archive and self.before.is_in_archive(text)):
            self.read_archive()
        copies = {}
        for slot in sorted(self._slots_by_text.get(text, ())):
            entry = self._slots[slot]
            if entry and archived in (None, entry.is_archived):
                copies[slot] = entry
        return copies

    def get(self, text: str, *, archived: bool | None = None) -> Entry | None:
        """The entry that has this very text. Given `archived`, only a copy in that file counts."""
        copies = self._copies(text, archived)
        return as_one(copies.values()) if copies else None

    def as_stored(self, written: Entry) -> Entry | None:
        """The entry that has a written text now. If a hidden one had it already, with that one's id and audience."""
        entry = self.get(written.text)
        if entry is None or entry.text not in self.hidden_texts:
            return entry
        for slot in self._hidden_slots:
            twin = self._slots[slot]
            if twin and fact_key(twin.text) == fact_key(entry.text):
                return entry.with_changes(id=twin.id).inferred_for(twin.audience)
        return entry

    def spelling_of(self, text: str) -> str:
        """The text of the entry that has this fact already, or else the text itself."""
        if self.get(text):  # This also reads the archive, if that has the fact.
            return text
        key = fact_key(text)
        for entry in self.readable:
            if fact_key(entry.text) == key:
                return entry.text
        if any(fact_key(hidden) == key for hidden in self.hidden_texts):
            self.hidden_texts.add(text)
        return text

    @property
    def readable(self) -> list[Entry]:
        """The copies that the writer may read. The archived ones are among them once the archive has been read."""
        return [entry for slot, entry in enumerate(self._slots) if entry and slot not in self._hidden_slots]

    @property
    def chars(self) -> int:
        return _chars(self._weight)

    def _take_out(self, copies: dict[int, Entry]) -> dict[bool, int]:
        """Empty these slots. Returns the first of them in each file, by whether that is the archive."""
        freed: dict[bool, int] = {}
        for slot, entry in copies.items():
            self._set(slot, None)
            freed.setdefault(entry.is_archived, slot)
        return freed

    def _put(self, entry: Entry, freed: dict[bool, int]) -> None:
        """Put the entry where it stood, or else at the end of its file, under an id that is free there."""
        if entry.is_archived:
            self.read_archive()
        slot = freed.get(entry.is_archived)
        if slot is None:
            slot = self._new_slot()
        while not entry.id or self._ids[entry.is_archived, entry.id]:
            entry = entry.with_changes(id=free_id(entry.id, entry.text, {entry.id}))
        self._set(slot, entry)

    def add(self, entry: Entry, *, moves_existing: bool = True, in_own_file: bool = False) -> None:
        """Take an entry with its dates and audience. If its text is there, that entry gains its keys instead.

        With `moves_existing`, that entry is also loaded or archived as the new one is, unless it is archived for its
        paths.
        """
        copies = self._copies(entry.text, entry.is_archived if in_own_file else None)
        if copies:
            existing = as_one(copies.values())
            archived = existing.is_archived
            if moves_existing and not (existing.is_archived and existing.patterns):
                archived = entry.is_archived
            entry = _merged(existing, entry).placed(archived=archived)
            if entry == existing:
                return
        if not entry.is_archived and not in_own_file:
            self._newly_loaded.append(entry.text)
        self._put(entry, self._take_out(copies))

    def change(self, *changes: tuple[Entry, Entry | None], in_own_file: bool = False) -> None:
        """Replace entries, or remove them. An entry that gets another's text is merged into that one."""

        def copies_of(entry: Entry) -> dict[int, Entry]:
            return self._copies(entry.text, entry.is_archived if in_own_file else None)

        # All go before any comes, since one entry may get the text that another had.
        freed_by_each = [self._take_out(copies_of(old)) for old, _ in changes]
        for (_, new), freed in zip(changes, freed_by_each, strict=True):
            if new is None:
                continue
            if copies := copies_of(new):
                existing = as_one(copies.values())
                new = _merged(existing, new).placed(archived=existing.is_archived and new.is_archived)
                freed |= self._take_out(copies)
            self._put(new, freed)

    def sort(self, texts: Sequence[str]) -> None:
        """Put the entries with these texts in this order, before any others. Do this last, and not within a step."""
        places = {text: place for place, text in enumerate(texts)}
        self.rewrite(sorted(self.stored, key=lambda entry: places.get(entry.text, len(places))))

    def rewrite(self, entries: Iterable[Entry]) -> None:
        """Replace all that has been read with these copies, unchecked. This is for texts that the pool has had."""
        for slot in range(len(self._slots)):
            self._fill(slot, None)
        for entry in entries:
            self._fill(self._new_slot(), entry)

    def narrow(self, narrowed: Callable[[Entry], Entry]) -> None:
        """Give each entry the audience that this function gives it. Do this last, and not within a step."""
        for slot, entry in enumerate(self._slots):
            if entry:
                self._slots[slot] = narrowed(entry)

    def _replaced_in_step(self) -> list[Entry]:
        return [entry for entry in self._before_step.values() if entry]

    def _written_in_step(self) -> list[Entry]:
        entries = (self._slots[slot] for slot in self._before_step)
        return [entry for entry in entries if entry]

    @property
    def new_texts(self) -> list[str]:
        """The texts that the current step has brought into the pool."""
        earlier = {entry.text for entry in self._replaced_in_step()}
        return [entry.text for entry in self._written_in_step() if entry.text not in earlier]

    @property
    def dropped(self) -> list[Entry]:
        """The entries whose text the current step has taken out of the pool."""
        return [entry for entry in self._replaced_in_step() if not self._slots_by_text[entry.text]]

    def _room(self, chars_before: int) -> int:
        """The size that the pool may have. One that is over its limit may still shrink."""
        return min(MAX_BYTES, max(self.before.limit, chars_before))

    def _archive_what_does_not_fit(self, room: int) -> list[Entry]:
        """Archive those of the step's additions that do not fit, and return them. Earlier ones get room first."""
        were_loaded = {entry.text for entry in self._replaced_in_step() if not entry.is_archived}
        added = []
        for text in dict.fromkeys(self._newly_loaded):
            entry = self.get(text, archived=False)
            if entry and text not in were_loaded:
                added.append(entry)
        weight = self._weight - sum(map(_weight, added))
        left_over = []
        for entry in added:
            if _chars(weight + _weight(entry)) <= room:
                weight += _weight(entry)
            else:
                left_over.append(entry)
        self.change(*((entry, entry.placed(archived=True)) for entry in left_over))
        return left_over

    def _check_what_the_step_wrote(self, *, scan: bool) -> None:
        for text in self.new_texts:
            check_text(self.profile, self.before, text, scan=scan)
        earlier = {entry.keys_as_text for entry in self._replaced_in_step()}
        for entry in self._written_in_step():
            if scan and entry.keys_as_text not in earlier:
                check_keys(self.profile, entry)

    def check_room(self, chars_before: int, *, room: int = 0) -> None:
        """Refuse a pool or an archive that has grown too large. `room` is a size that is allowed over the limit."""
        archived_before = len(self._parts[True].entries) if self.has_read_archive else 0
        if self._archived_count > max(MAX_ARCHIVED, archived_before):
            raise ArchiveFull(self.before.name)
        if self.chars > max(room, self._room(chars_before)):
            raise Full(self.before.name, Budget(chars_before, self.before.limit), self.chars)

    @contextmanager
    def step(self, *, overflow: bool = False, scan: bool = True, any_size: bool = False) -> Iterator[None]:
        """Place and check what is done within, and take all of it back if that fails.

        With `overflow`, an addition that does not fit a project is archived, whatever `when_full` says. With
        `any_size`, the budget does not apply, since the caller is about to archive what the step has loaded.
        """
        self._before_step = {}
        self._newly_loaded = []
        chars_before = self.chars
        room = MAX_BYTES if any_size else self._room(chars_before)
        may_overflow = self.before.name not in BUILT_IN and (overflow or self.profile.settings.when_full == "archive")
        left_over = []
        try:
            yield
            if may_overflow and self.chars > room:
                left_over = self._archive_what_does_not_fit(room)
            self.check_room(chars_before, room=room)
            self._check_what_the_step_wrote(scan=scan)
        except PoolsError:
            for slot, entry in self._before_step.items():
                self._fill(slot, entry)
            raise
        self.overflow += left_over

    @property
    def stored(self) -> list[Entry]:
        """Every copy that would be saved, of the files that have been read."""
        return [
            entry
            for slot, entry in enumerate(self._slots)
            if entry and (slot in self._hidden_slots or entry.text not in self.hidden_texts)
        ]

    @property
    def revised(self) -> list[tuple[Part, list[Entry]]]:
        """Each file that has been read, with the entries that it is to have."""
        stored = self.stored
        return [(part, _in_file(part, stored)) for part in self._parts.values()]

    def _as_pool(self, entries: Sequence[Entry]) -> Pool:
        parts = {archived: part.with_entries(_in_file(part, entries)) for archived, part in self._parts.items()}
        return Pool(self.profile, parts[False], parts.get(True))

    @property
    def as_saved(self) -> Pool:
        return self._as_pool(self.stored)

    @property
    def after(self) -> Pool:
        """The pool as the writer is told of it, with any hidden text that they have added."""
        entries = []
        for slot, entry in enumerate(self._slots):
            if entry and not (entry.is_archived and slot in self._hidden_slots):
                entries.append(entry)
        return self._as_pool(entries)
