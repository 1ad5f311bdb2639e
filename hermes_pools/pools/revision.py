"""A pool while it is being changed, and placement: the only code that decides what fits and what overflows.

Nothing here writes. A text is one entry, wherever it is, and a step costs no more than the entries that it touches.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from ..base.errors import PoolsError, Refused, command
from ..base.files import MAX_BYTES
from .catalog import selector
from .entries import DELIMITER, MAX_ARCHIVED, Budget, Entry, as_one, fact_key, free_id
from .hermes_files import would_split
from .names import BUILT_IN, GLOBAL, USER
from .profile import Profile
from .scopes import checked_patterns
from .store import MayRead, Part, Pool


class Full(Refused):
    def __init__(self, pool: str, budget: Budget, needed: int) -> None:
        if pool == GLOBAL:
            remedy = f"run {command('triage')}"
        elif pool == USER:
            remedy = "raise its limit in config.yaml"
        else:
            remedy = f"make room with: {command('archive', 'OLD', *selector(pool))}"
        super().__init__(
            f'Pool "{pool}" is at {budget.fraction} chars, and this change would take it to {needed:,}.',
            f"Shorten or remove entries, or {remedy}{'.' if pool in BUILT_IN else ''}",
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


def check_topic_and_cues(profile: Profile, entry: Entry) -> None:
    if entry.topic_and_cues and (threats := profile.scan(entry.topic_and_cues)):
        raise BadText(
            entry.text,
            f"Blocked: Hermes' threat scan flags the topic or a cue ({', '.join(threats)}). Put it in other words.",
        )


def _merged(existing: Entry, new: Entry) -> Entry:
    merged = existing.merged_with(new)
    if len(merged.patterns) > max(len(existing.patterns), len(new.patterns)):
        checked_patterns(merged.patterns)  # Together they may be too many.
    return merged


def _weight(entry: Entry) -> int:
    """What an entry costs with a delimiter after it. Unlike sizes, weights add up."""
    return 0 if entry.is_archived else len(entry.text) + len(DELIMITER)


def _chars(weight: int) -> int:
    return max(0, weight - len(DELIMITER))


class Revision:
    """Each stored copy of an entry has a slot, which is empty once the copy has gone.

    The entries that the writer may not read take up room, and cannot be reached. If the writer adds one's text, all
    goes as with a new text, but that text is not saved.

    A teammate's change is about one file of a repository, and a sync compares file with file. For such a change,
    `per_file` leaves a copy of the same text in the other file alone.
    """

    def __init__(self, profile: Profile, before: Pool, may_read: MayRead = lambda _: True) -> None:
        self.profile, self.before, self._may_read = profile, before, may_read
        self.overflow: list[Entry] = []  # The added entries that went to the archive since they did not fit.
        self._slots: list[Entry | None] = []
        self._slots_by_text: dict[str, set[int]] = defaultdict(set)
        self._ids: Counter[tuple[bool, str]] = Counter()
        self._weight = self._archived_count = 0
        self._hidden_slots: set[int] = set()
        self.hidden_texts: set[str] = set()
        self._parts: dict[bool, Part] = {}  # The files that have been read, by whether it is the archive.
        self._was: dict[int, Entry | None] = {}  # What each slot held before this step changed it.
        self._newly_loaded: list[str] = []  # The texts that `add` has loaded in this step.
        self._take_in(before.part(archived=False))

    def _take_in(self, part: Part) -> None:
        self._parts[part.archived] = part
        entries = self.before.archived if part.archived else self.before.loaded
        self.hidden_texts.update(entry.text for entry in entries if not self._may_read(entry))
        for entry in part.entries:
            if entry.text in self.hidden_texts:
                self._hidden_slots.add(len(self._slots))
            self._slots.append(None)
            self._fill(len(self._slots) - 1, entry)

    @property
    def has_read_archive(self) -> bool:
        return True in self._parts

    def read_archive(self) -> None:
        """Anything that needs the archive does this. A plain add of a new text does not need it."""
        if not self.has_read_archive:
            self._take_in(self.before.part(archived=True))

    def _fill(self, slot: int, new: Entry | None) -> None:
        for entry, sign in ((self._slots[slot], -1), (new, 1)):
            if entry:
                self._weight += sign * _weight(entry)
                self._archived_count += sign * entry.is_archived
                self._ids[entry.is_archived, entry.id] += sign
                if not self._ids[entry.is_archived, entry.id]:
                    del self._ids[entry.is_archived, entry.id]
                if slot not in self._hidden_slots:
                    self._slots_by_text[entry.text] ^= {slot}
        self._slots[slot] = new

    def _set(self, slot: int, entry: Entry | None) -> None:
        self._was.setdefault(slot, self._slots[slot])
        self._fill(slot, entry)

    def _copies(self, text: str, archived: bool | None) -> dict[int, Entry]:
        """The slots that have this text, in one file or, for None, in both."""
        if archived or (archived is None and not self.has_read_archive and self.before.is_in_archive(text)):
            self.read_archive()
        found = {slot: self._slots[slot] for slot in sorted(self._slots_by_text.get(text, ()))}
        return {slot: entry for slot, entry in found.items() if entry and archived in (None, entry.is_archived)}

    def get(self, text: str, *, archived: bool | None = None) -> Entry | None:
        """The entry that has this very text. Given `archived`, only a copy in that file counts."""
        copies = self._copies(text, archived)
        return as_one(list(copies.values())) if copies else None

    def as_stored(self, written: Entry) -> Entry | None:
        """The entry that has a written text now. If a hidden one had it already, with that one's id and audience."""
        entry = self.get(written.text)
        if entry is None or entry.text not in self.hidden_texts:
            return entry
        hidden = (self._slots[slot] for slot in self._hidden_slots)
        twin = next((each for each in hidden if each and fact_key(each.text) == fact_key(entry.text)), entry)
        return entry.but(id=twin.id).inferred_for(twin.audience)

    def spelling_of(self, text: str) -> str:
        """The text of the entry that has this fact already, or else the text itself."""
        if self.get(text):  # This also reads the archive, if that has the fact.
            return text
        key = fact_key(text)
        known = next((entry.text for entry in self.readable if fact_key(entry.text) == key), None)
        if known is None and any(fact_key(hidden) == key for hidden in self.hidden_texts):
            self.hidden_texts.add(text)
        return known or text

    @property
    def readable(self) -> list[Entry]:
        """The copies that the writer may read. The archived ones are among them once the archive has been read."""
        return [entry for slot, entry in enumerate(self._slots) if entry and slot not in self._hidden_slots]

    @property
    def chars(self) -> int:
        return _chars(self._weight)

    def _vacate(self, copies: dict[int, Entry]) -> dict[bool, int]:
        """Empty these slots, and return the first of them in each file."""
        for slot in copies:
            self._set(slot, None)
        return {entry.is_archived: slot for slot, entry in reversed(copies.items())}

    def _settle(self, entry: Entry, vacated: dict[bool, int]) -> None:
        """Put the entry where it stood, or else at the end of its file."""
        if entry.is_archived:
            self.read_archive()
        slot = vacated.get(entry.is_archived)
        if slot is None:
            slot = len(self._slots)
            self._slots.append(None)
        entry_id = entry.id
        while not entry_id or (entry.is_archived, entry_id) in self._ids:
            entry_id = free_id(entry_id, entry.text, {entry_id})
        self._set(slot, entry if entry_id == entry.id else entry.but(id=entry_id))

    def add(self, entry: Entry, *, moves_existing: bool = True, per_file: bool = False) -> None:
        """Take an entry with its dates and flags. If its text is there, that entry gains its keys instead.

        The existing entry also takes the new one's state, unless it is archived and has paths.
        """
        copies = self._copies(entry.text, entry.is_archived if per_file else None)
        if existing := copies and as_one(list(copies.values())):
            stays = not moves_existing or (existing.is_archived and bool(existing.patterns))
            entry = _merged(existing, entry).placed(archived=(existing if stays else entry).is_archived)
            if entry == existing:
                return
        # A teammate's entry must not overflow, since the next sync would then archive it for everyone.
        if not (entry.is_archived or per_file):
            self._newly_loaded.append(entry.text)
        self._settle(entry, self._vacate(copies))

    def change(self, *changes: tuple[Entry, Entry | None], per_file: bool = False) -> None:
        """Replace entries, or remove them. An entry that gets another's text is merged into that one."""

        def copies_of(entry: Entry) -> dict[int, Entry]:
            return self._copies(entry.text, entry.is_archived if per_file else None)

        # All go before any comes, since one entry may get the text that another had.
        vacated = [self._vacate(copies_of(old)) for old, _ in changes]
        for (_, new), slots in zip(changes, vacated, strict=True):
            if new and (copies := copies_of(new)):
                existing = as_one(list(copies.values()))
                merged = _merged(existing, new).placed(archived=existing.is_archived and new.is_archived)
                self._settle(merged, slots | self._vacate(copies))
            elif new:
                self._settle(new, slots)

    def sort(self, texts: Sequence[str]) -> None:
        """Put the entries with these texts in this order, before any others. Do this last, and not within a step."""
        places = {text: place for place, text in enumerate(texts)}
        self.rewrite(sorted(self.stored, key=lambda entry: places.get(entry.text, len(places))))

    def rewrite(self, entries: Iterable[Entry]) -> None:
        """Replace all that has been read with these copies, unchecked. This is for texts that the pool has had."""
        for slot in range(len(self._slots)):
            self._fill(slot, None)
        for entry in entries:
            self._slots.append(None)
            self._fill(len(self._slots) - 1, entry)

    def narrow(self, narrowed: Callable[[Entry], Entry]) -> None:
        """Give each entry the audience that this function gives it. Do this last, and not within a step."""
        for slot, entry in enumerate(self._slots):
            if entry:
                self._slots[slot] = narrowed(entry)

    @property
    def new_texts(self) -> list[str]:
        """Those that the current step has brought into the pool."""
        earlier = {entry.text for entry in self._was.values() if entry}
        return [entry.text for slot in self._was if (entry := self._slots[slot]) and entry.text not in earlier]

    def _with_new_topic_or_cues(self) -> list[Entry]:
        earlier = {entry.topic_and_cues for entry in self._was.values() if entry}
        return [entry for slot in self._was if (entry := self._slots[slot]) and entry.topic_and_cues not in earlier]

    @property
    def dropped(self) -> list[Entry]:
        """The entries whose text the current step has taken out of the pool."""
        return [entry for entry in self._was.values() if entry and not self._slots_by_text[entry.text]]

    def _room(self, chars_before: int) -> int:
        """A pool that is over its limit may still shrink."""
        return min(MAX_BYTES, max(self.before.limit, chars_before))

    def _overflow(self, room: int) -> list[Entry]:
        """Archive those of the step's additions that do not fit. Earlier ones get room first."""
        were_loaded = {entry.text for entry in self._was.values() if entry and not entry.is_archived}
        texts = (text for text in dict.fromkeys(self._newly_loaded) if text not in were_loaded)
        added = [entry for text in texts if (entry := self.get(text, archived=False))]
        weight, left_over = self._weight - sum(map(_weight, added)), []
        for entry in added:
            if _chars(weight + _weight(entry)) <= room:
                weight += _weight(entry)
            else:
                left_over.append(entry)
        self.change(*((entry, entry.placed(archived=True)) for entry in left_over))
        return left_over

    def check_room(self, chars_before: int, *, room: int = 0) -> None:
        """`room` is a size that the pool may have even though that is over its limit."""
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
        self._was, self._newly_loaded, chars_before = {}, [], self.chars
        may_overflow = self.before.name not in BUILT_IN and (overflow or self.profile.settings.when_full == "archive")
        try:
            yield
            room = MAX_BYTES if any_size else self._room(chars_before)
            left_over = self._overflow(room) if may_overflow and self.chars > room else []
            self.check_room(chars_before, room=room)
            for text in self.new_texts:
                check_text(self.profile, self.before, text, scan=scan)
            for changed in self._with_new_topic_or_cues() if scan else ():
                check_topic_and_cues(self.profile, changed)
        except PoolsError:
            for slot, entry in self._was.items():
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

    def _in_parts(self, entries: Sequence[Entry]) -> list[tuple[Part, list[Entry]]]:
        return [
            (part, [each for each in entries if each.is_archived == part.archived]) for part in self._parts.values()
        ]

    @property
    def revised(self) -> list[tuple[Part, list[Entry]]]:
        """What the store has to write."""
        return self._in_parts(self.stored)

    def _as_pool(self, entries: Sequence[Entry]) -> Pool:
        loaded, *archive = (part.holding(of_part) for part, of_part in self._in_parts(entries))
        return Pool(self.profile, loaded, archive[0] if archive else None)

    @property
    def as_saved(self) -> Pool:
        return self._as_pool(self.stored)

    @property
    def after(self) -> Pool:
        """The pool as the writer is told of it, with any hidden text that they have added."""
        slots = ((slot in self._hidden_slots, entry) for slot, entry in enumerate(self._slots))
        return self._as_pool([entry for is_hidden, entry in slots if entry and not (is_hidden and entry.is_archived)])
