"""Privacy belongs to the text: an entry that takes over a private entry's distinctive words is private too.

The record of what has been private holds digests. It outlasts the entries, and a restored `memories/` folder.
It is a log that only grows at its end, one note a line. The last note about a text holds.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from pydantic import Field, ValidationError

from ..base.file_times import Signature, signature_of
from ..base.files import cannot_open, newer_format, open_private, write_all, writing
from ..base.models import FROM_A_FILE, NewerFormat, Versioned
from ..base.strings import digest, one_line
from .entries import Entry
from .profile import Profile
from .wording import wording_of


class Note(Versioned):
    """What is known about one text."""

    text: str = Field(description="Its digest.")
    private: bool
    entry: str = Field(default="", description="The id of the entry that the user marked private or public.")
    telling: list[str] = Field(default_factory=list, description="Words and phrases of which one gives it away.")
    words: list[str] = Field(default_factory=list, description="Common words of which most together give it away.")


def note_key(text: str) -> str:
    return digest(one_line(text))


class PrivateTexts:
    def __init__(self, notes: Iterable[Note]) -> None:
        self.notes = {note.text: note for note in notes}
        private = [note for note in self.notes.values() if note.private]
        self._telling = {mark for note in private for mark in note.telling}
        self._by_word: dict[str, list[Note]] = defaultdict(list)
        for note in private:
            for word in note.words:
                self._by_word[word].append(note)
        self._evidence: dict[str, frozenset[str]] = {}

    def about(self, text: str) -> Note | None:
        return self.notes.get(note_key(text)) if self.notes else None

    def is_quoted_in(self, document: str) -> bool:
        """For a long text, in which common words would turn up anyway, only the telling ones count."""
        return bool(self._telling) and not self._telling.isdisjoint(wording_of(document).parts)

    def evidence(self, text: str) -> frozenset[str]:
        """What this text has of the private ones."""
        if not self._telling and not self._by_word:
            return frozenset()
        if text not in self._evidence:
            wording = wording_of(text)
            shared = Counter(note.text for word in wording.words for note in self._by_word.get(word, ()))
            mostly = {key for key, number in shared.items() if number >= max(2, len(self.notes[key].words) * 2 / 3)}
            self._evidence[text] = wording.parts & self._telling | mostly
        return self._evidence[text]


_NO_NOTES = PrivateTexts(())


def _notes(path: Path) -> Iterator[Note]:
    with open(path, "rb") as file:
        for line in file:
            try:
                yield Note.model_validate_json(line, context=FROM_A_FILE)
            except NewerFormat as error:
                raise newer_format(path, error) from None
            except ValidationError:
                continue  # A crash tore this line, and the change that it was for was never made.


@lru_cache(maxsize=8)
def _read(path: Path, _signature: Signature) -> PrivateTexts:
    return PrivateTexts(_notes(path))


def private_texts(profile: Profile) -> PrivateTexts:
    path = profile.files.private_texts
    try:
        return _read(path, signature_of(os.stat(path)))
    except (FileNotFoundError, NotADirectoryError):
        return _NO_NOTES
    except OSError as error:
        raise cannot_open(path, error) from None


def add_notes(profile: Profile, notes: Sequence[Note]) -> None:
    if not notes:
        return
    path = profile.files.private_texts
    lines = "".join(f"\n{note.model_dump_json()}" for note in notes)  # The break comes first, to end a torn line.
    with writing(path):
        descriptor = open_private(path, os.O_WRONLY | os.O_APPEND)
        try:
            write_all(descriptor, lines.encode())
        finally:
            os.close(descriptor)


def with_privacy(profile: Profile, entries: list[Entry]) -> list[Entry]:
    """The entries, each flagged if its text is private, however it came into the file."""
    known = private_texts(profile)

    def flagged(entry: Entry) -> Entry:
        if entry.private:
            return entry
        note = known.about(entry.text)
        if note and note.private and note.entry == entry.id:  # Its flag was lost, as with a restored backup.
            return entry.but(private=True, private_by_inference=False)
        is_private = note.private if note else known.evidence(entry.text)
        return entry.inferred_private() if is_private else entry

    return list(map(flagged, entries)) if known.notes else entries


def _public(text: str, entry_id: str = "") -> Note:
    return Note(text=note_key(text), private=False, entry=entry_id)


def is_unnoted(known: PrivateTexts, entry: Entry) -> bool:
    """Whether the entry is private, and the record should say so and does not."""
    note = known.about(entry.text) if entry.private else None
    if note is None:
        return entry.private
    if note.private:
        return entry.is_declared_private and not note.entry
    return note.entry in ("", entry.id)  # If the user has made another copy of the text public, that one stays so.


def private_notes(pool: str, entries: Sequence[Entry], beside: Iterable[Entry]) -> list[Note]:
    """Notes for private entries. What the pool's name or a public entry `beside` them says anyway is left out."""
    public: set[str] = set()
    if any(entry.is_declared_private for entry in entries):
        for wording in map(wording_of, [pool, *(entry.text for entry in beside if not entry.private)]):
            public |= wording.parts
    notes = []
    for entry in entries:
        note = Note(text=note_key(entry.text), private=True)
        if entry.is_declared_private:  # An inferred one mixes private words with public ones, so only its text counts.
            wording = wording_of(entry.text)
            telling, words = sorted(wording.telling - public), sorted(wording.words - public)
            note = note.but(entry=entry.id, telling=telling, words=words)
        notes.append(note)
    return notes


def remember(profile: Profile, notes: Sequence[Note], existing: Callable[[], Iterable[Entry]]) -> None:
    """Record private texts. Public entries that exist already have taken nothing over, and so stay public."""
    new = PrivateTexts(notes)
    others = existing() if any(note.entry for note in notes) else ()
    cleared = {
        each.text for each in others if not each.private and new.evidence(each.text) and not new.about(each.text)
    }
    add_notes(profile, [*map(_public, sorted(cleared)), *notes])


def after_change(
    profile: Profile, before: Sequence[Entry], after: Sequence[Entry], *, is_from_teammate: bool
) -> tuple[list[Entry], list[Note]]:
    """Flag the entries to which a change gives private words. The notes are for texts that are public even so."""
    known = private_texts(profile)
    if not known.notes:
        return list(after), []
    earlier, notes = {entry.id: entry for entry in before}, []
    for entry in after:
        old = earlier.get(entry.id)
        if entry.private or old == entry:
            continue
        if old and old.text == entry.text:
            is_public = old.private  # The user has run `private --off`, or undone `private`.
        else:
            found = known.evidence(entry.text) if known.about(entry.text) is None else None
            said_before = known.evidence(old.text) if old else frozenset()
            is_public = bool(found and (is_from_teammate or found <= said_before))
        if is_public:
            notes.append(_public(entry.text, entry.id))
    cleared = {note.text for note in notes}
    flagged = with_privacy(profile, list(after))
    return [entry if note_key(entry.text) in cleared else new for entry, new in zip(after, flagged, strict=True)], notes
