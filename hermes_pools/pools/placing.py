"""Putting new entries into a pool or, where they do not fit or belong there, into its archive."""

from collections.abc import Callable, Sequence
from itertools import filterfalse
from typing import Literal

from .entries import DELIMITER, Entry, free_id, size
from .names import BUILT_IN, is_archive
from .operations import check_count, check_growth, check_texts, has_room
from .profile import Profile
from .store import Pool, read_archive

Placed = Literal["loaded", "archived"]


def overflows(profile: Profile, name: str) -> bool:
    """Whether the user wants a new entry that does not fit this pool to go to its archive."""
    return profile.settings.when_full == "archive" and name not in BUILT_IN and not is_archive(name)


class _Growing:
    """A pool that takes one entry after another, each at a cost that does not depend on its size."""

    def __init__(self, pool: Pool) -> None:
        self.before, self.entries, self.chars = pool, list(pool.entries), size(pool.entries)
        self.places = {entry.text: index for index, entry in enumerate(pool.entries)}
        self.ids = {entry.id for entry in pool.entries}

    def size_with(self, entry: Entry) -> int:
        if entry.text in self.places:
            return self.chars
        return self.chars + len(entry.text) + (len(DELIMITER) if self.entries else 0)

    def put(self, entry: Entry) -> None:
        if (index := self.places.get(entry.text)) is not None:
            self.entries[index] = self.entries[index].merged_with(entry)
            return
        check_count(self.before, len(self.entries), len(self.entries) + 1)
        check_growth(self.before, self.chars, self.size_with(entry))
        self.append(entry)

    def append(self, entry: Entry) -> None:
        self.chars, self.places[entry.text] = self.size_with(entry), len(self.entries)
        entry_id = free_id(entry.id, entry.text, self.ids)
        self.entries.append(entry if entry_id == entry.id else entry.but(id=entry_id))
        self.ids.add(entry_id)


def surplus(pool: Pool, revised: Sequence[Entry], is_added: Callable[[Entry], bool]) -> list[Entry]:
    """Of the entries that a change would give the pool, the added ones that do not fit. Earlier ones get room first."""
    before, kept, left_over = pool.budget.chars, _Growing(pool.holding([*filterfalse(is_added, revised)])), []
    for entry in filter(is_added, revised):
        if has_room(pool, before, kept.size_with(entry)):
            kept.append(entry)
        else:
            left_over.append(entry)
    return left_over


class Placing:
    """Nothing here writes. If no archive is given, it is read when it is first needed."""

    def __init__(self, profile: Profile, pool: Pool, archive: Pool | None = None) -> None:
        self._profile, self._loaded = profile, _Growing(pool)
        self._archived = _Growing(archive) if archive else None

    def _archive(self) -> _Growing:
        self._archived = self._archived or _Growing(read_archive(self._profile, self._loaded.before.name))
        return self._archived

    @property
    def pool(self) -> Pool:
        return self._loaded.before.holding(self._loaded.entries)

    @property
    def archive(self) -> Pool:
        return self._archive().before.holding(self._archive().entries)

    @property
    def revised(self) -> list[tuple[Pool, list[Entry]]]:
        """What `commit` takes."""
        return [(each.before, each.entries) for each in (self._loaded, self._archived) if each]

    def has(self, text: str) -> bool:
        is_project = self._loaded.before.name not in BUILT_IN
        return text in self._loaded.places or (is_project and text in self._archive().places)

    def put(self, entry: Entry, *, overflow: bool, archive: bool = False) -> Placed:
        """Take an entry with its dates and flags, or raise and change nothing. This does not run the threat scan."""
        loaded, pool = self._loaded, self._loaded.before
        check_texts(self._profile, pool, [] if entry.text in loaded.places else [entry.text], scan=False)
        is_too_large = not has_room(pool, loaded.chars, loaded.size_with(entry))
        wants_archive = archive or entry.patterns or (overflow and is_too_large and pool.name not in BUILT_IN)
        if wants_archive and entry.text not in loaded.places:
            self._archive().put(entry)
            return "archived"
        loaded.put(entry.but(paths=None) if entry.patterns else entry)
        return "loaded"
