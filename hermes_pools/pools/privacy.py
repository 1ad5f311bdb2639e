"""An audience belongs to the text: an entry that takes over the distinctive words of another is as private as that.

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
from .entries import Audience, Entry, is_narrower, narrowest
from .profile import Profile
from .wording import wording_of


class Note(Versioned):
    """What is known about one text."""

    text: str = Field(description="Its digest.")
    private: bool
    entry: str = Field(default="", description="The id of the entry that the user marked private or public.")
    telling: list[str] = Field(default_factory=list, description="Words and phrases of which one gives it away.")
    words: list[str] = Field(default_factory=list, description="Common words of which most together give it away.")
    for_me: bool = Field(default=False, exclude_if=lambda for_me: not for_me, description="As on an entry.")
    by_default: bool = Field(
        default=False,
        exclude_if=lambda by_default: not by_default,
        description="It only says what audience `entry` gets once Hermes has written it.",
    )

    @property
    def audience(self) -> Audience:
        return "team" if not self.private else "me" if self.for_me else "private"

    @property
    def is_declared(self) -> bool:
        """Whether somebody has said that the text is not for the team."""
        return self.private and bool(self.entry) and not self.by_default


def note_key(text: str) -> str:
    return digest(one_line(text))


class PrivateTexts:
    def __init__(self, notes: Iterable[Note]) -> None:
        self.notes = {note.text: note for note in notes}
        private = [note for note in self.notes.values() if note.private]
        self._by_telling: dict[str, list[Note]] = defaultdict(list)
        for note in private:
            for mark in note.telling:
                self._by_telling[mark].append(note)
        self._telling = set(self._by_telling)
        self._by_word: dict[str, list[Note]] = defaultdict(list)
        for note in private:
            for word in note.words:
                self._by_word[word].append(note)
        self._words = set(self._by_word)
        self.has_declared = any(note.is_declared for note in private)
        self._evidence: dict[str, frozenset[str]] = {}

    def with_notes(self, notes: Sequence[Note]) -> "PrivateTexts":
        return PrivateTexts([*self.notes.values(), *notes]) if notes else self

    def about(self, text: str) -> Note | None:
        return self.notes.get(note_key(text)) if self.notes else None

    def is_quoted_in(self, document: str) -> bool:
        """For a long text, in which common words would turn up anyway, only the telling ones count."""
        return bool(self._telling) and not self._telling.isdisjoint(wording_of(document, with_telling=False).parts)

    def evidence(self, text: str) -> frozenset[str]:
        """The telling parts of private texts that this text has, and the key of each whose words it mostly has."""
        if not text or not (self._telling or self._by_word):
            return frozenset()
        if text not in self._evidence:
            wording = wording_of(text, with_telling=False)
            shared = Counter(note.text for word in wording.words & self._words for note in self._by_word[word])
            mostly = {key for key, number in shared.items() if number >= max(2, len(self.notes[key].words) * 2 / 3)}
            self._evidence[text] = wording.parts & self._telling | mostly
        return self._evidence[text]

    def audience_of_words(self, text: str) -> Audience:
        """The narrowest audience of the texts that this one has taken words from."""
        sources = (self._by_telling.get(each) or [self.notes[each]] for each in self.evidence(text))
        return narrowest(note.audience for notes in sources for note in notes)

    def audience_of_copy(self, text: str) -> Audience:
        """The narrowest audience of the texts that this one all but repeats: half of what tells them, or most words."""
        evidence = self.evidence(text)
        shared = Counter(note.text for mark in evidence for note in self._by_telling.get(mark, ()))
        copied = [key for key, number in shared.items() if number * 2 >= len(self.notes[key].telling)]
        return narrowest(self.notes[key].audience for key in (*copied, *(evidence - self._telling)))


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
    """The entries, each with the audience of its words if that is narrower, however it came into the file."""
    return _flagged(private_texts(profile), entries)


def _flagged(known: PrivateTexts, entries: list[Entry]) -> list[Entry]:
    def flagged(entry: Entry) -> Entry:
        if entry.audience == "private":
            return entry
        note = known.about(entry.text)
        if note and note.by_default:
            entry, note = entry.by_default_for(note.audience if note.entry == entry.id else "team"), None
        if note is None:
            return entry.inferred_for(known.audience_of_words(entry.text))
        # The note may be about this very entry, which has lost its flag, as in a restored backup.
        is_its_own = note.entry == entry.id and is_narrower(note.audience, entry.audience)
        return entry.declared_for(note.audience) if is_its_own else entry.inferred_for(note.audience)

    def flagged_by_keys(entry: Entry) -> Entry:
        if not (keys := entry.topic_and_cues) or entry.audience == "private":
            return entry
        note = known.about(keys)
        return entry.inferred_for(note.audience if note else known.audience_of_words(keys))

    return [flagged_by_keys(flagged(entry)) for entry in entries] if known.notes else entries


def for_audience(profile: Profile, pool: str, entry: Entry, audience: Audience | None) -> Entry:
    """A new entry with the audience that was asked for or, if none was, with that of memory.audience."""
    if audience is None:
        return entry.by_default_for(profile.default_audience(pool))
    return entry.as_private_as(entry.declared_for(audience))


def _public(text: str, entry_id: str = "") -> Note:
    return Note(text=note_key(text), private=False, entry=entry_id)


def _bare_note(entry: Entry) -> Note:
    """A note with no words to recognise: it gives this very text the audience of the entry's words."""
    if entry.words_are_for == "team":
        return _public(entry.text, entry.id)
    return Note(text=note_key(entry.text), private=True, for_me=entry.audience == "me")


def is_unnoted(known: PrivateTexts, entry: Entry) -> bool:
    """Whether the entry's words are not for the team, and the record should say so and does not."""
    if entry.words_are_for == "team":
        return False
    note = known.about(entry.text)
    if note is None or note.by_default:
        return True
    if note.private:
        return entry.is_declared_private and (not note.entry or is_narrower(entry.audience, note.audience))
    return note.entry in ("", entry.id)  # If the user has made another copy of the text public, that one stays so.


def private_notes(pool: str, entries: Sequence[Entry], beside: Iterable[Entry]) -> list[Note]:
    """Notes for private entries. What the pool's name or a public entry `beside` them says anyway is left out."""
    public: set[str] = set()
    if any(entry.is_declared_private for entry in entries):
        for wording in map(wording_of, [pool, *(entry.text for entry in beside if entry.words_are_for == "team")]):
            public |= wording.parts
    notes = []
    for entry in entries:
        note = _bare_note(entry)
        if entry.is_declared_private:  # An inferred one mixes private words with public ones, so only its text counts.
            wording = wording_of(entry.text)
            telling, words = sorted(wording.telling - public), sorted(wording.words - public)
            note = note.but(entry=entry.id, telling=telling, words=words)
        notes.append(note)
    return notes


def remember(profile: Profile, notes: Sequence[Note], stored: Callable[[], Iterable[Entry]]) -> None:
    """Record private texts. Public entries that exist already have taken nothing over, and so stay public."""
    new = PrivateTexts(notes)

    def alike(entry: Entry) -> list[str]:
        return [text for text in (entry.text, entry.topic_and_cues) if new.evidence(text) and not new.about(text)]

    others = (each for each in stored() if not new.about(each.text)) if any(note.entry for note in notes) else ()
    flagged = with_privacy(profile, list(filter(alike, others)))
    cleared = {text for each in flagged if each.words_are_for == "team" for text in alike(each)}
    add_notes(profile, [*map(_public, sorted(cleared)), *notes])


def after_change(
    profile: Profile, before: Sequence[Entry], after: Sequence[Entry], *, is_from_teammate: bool
) -> tuple[list[Entry], list[Note]]:
    """Flag the entries to which a change gives private words. The notes are for texts that keep their audience."""
    known = private_texts(profile)
    if not known.notes:
        return list(after), []

    def takes_nothing_over(text: str, earlier_text: str) -> bool:
        found = known.evidence(text) if known.about(text) is None else None
        return bool(found and (is_from_teammate or found <= known.evidence(earlier_text)))

    earlier, notes = {entry.id: entry for entry in before}, []
    for entry in after:
        old = earlier.get(entry.id)
        if entry.audience == "private" or old == entry:
            continue
        is_same_text = old is not None and old.text == entry.text
        is_widened = bool(old and is_same_text and is_narrower(old.audience, entry.audience))  # Also by an undo.
        if is_widened or (not is_same_text and takes_nothing_over(entry.text, old.text if old else "")):
            notes.append(_bare_note(entry))
        keys, said_before = entry.topic_and_cues, f"{old.text}\n{old.topic_and_cues}" if old else ""
        if (is_widened and known.evidence(keys)) or takes_nothing_over(keys, said_before):
            notes.append(_bare_note(entry.but(text=keys)).but(entry=""))
    return _flagged(known.with_notes(notes), list(after)), notes
