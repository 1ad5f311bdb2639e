"""Which audience a text has because of its words.

A text that descends from an entry is as private as that entry. Within a pool, it descends from an entry whose names,
codes or runs of words it has. From another pool, it must all but repeat the entry: with less than that it keeps its
audience, but is *held* back from bridges and guests.

The record of private texts has digests only. It outlasts the entries, and a restored `memories/` folder. It is a log
that grows at its end, one note a line, and the last note about a text holds.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pydantic import Field, ValidationError

from ..base.file_times import Signature, signature_of
from ..base.files import cannot_open, newer_format, open_private, write_all, writing
from ..base.models import FROM_A_FILE, NewerFormat, RawDocument, Versioned
from ..base.strings import digest, one_line
from .audiences import Audience, AudienceOrigin, is_narrower, narrowest
from .entries import Entry
from .names import BUILT_IN, name_key
from .profile import Profile
from .wording import parts_of, sentences_of, wording_of

_MOST_OF = 0.7  # The share of a text's words that another must have in order to repeat it.
_ALL_OF = 4  # Of so few words, it must have all.
_SMALLEST_PIECE = 3  # The words that a text needs in order to count as a piece of another.


def flags_and_telling_words_become_an_audience_and_hints(note: RawDocument) -> RawDocument:
    """Version 1 knew no pools, and took any rare word for a name. Such a note only holds texts back until renewed."""
    converted = {
        "text": note["text"],
        "entry": note.get("entry", ""),
        "hints": note.get("telling", []),
        "words": note.get("words", []),
    }
    if not note["private"]:
        return converted
    origin = "choice" if note.get("entry") else "words"
    if note.get("by_default"):
        origin = "setting"
    return {**converted, "audience": "me" if note.get("for_me") else "private", "origin": origin}


class Note(Versioned):
    """What is known about one text."""

    migrations = (flags_and_telling_words_become_an_audience_and_hints,)

    version: int = 2
    text: str = Field(description="Its digest.")
    audience: Audience = "team"
    origin: AudienceOrigin | None = Field(default=None, description="As on an entry.")
    entry: str = Field(default="", description="The id of the entry that had the text.")
    pools: list[str] = Field(default=[], description="The digests of the pools in which it has been private.")
    marks: list[str] = Field(default=[], description="Its names, codes and runs of words.")
    hints: list[str] = Field(default=[], description="Weaker signs, which only hold a text back.")
    words: list[str] = Field(default=[], description="To know a text that all but repeats it.")
    sentences: list[str] = Field(default=[], description="To find it in a file.")

    @property
    def is_declared(self) -> bool:
        """Whether somebody has said that the text is not for the team."""
        return self.origin == "choice"


def note_key(text: str) -> str:
    return digest(one_line(text))


@lru_cache(maxsize=1024)
def _pool_key(pool: str) -> str:
    return digest(name_key(pool))[:10]


def _is_most_of(shared_words: int, all_words: int) -> bool:
    return shared_words >= max(2, min(all_words, _ALL_OF), all_words * _MOST_OF)


def _index(notes: Iterable[Note], keys_of: Callable[[Note], Iterable[str]]) -> dict[str, list[Note]]:
    index = defaultdict(list)
    for note in notes:
        for key in keys_of(note):
            index[key].append(note)
    return dict(index)


def _look_up(index: dict[str, list[Note]], keys: frozenset[str]) -> list[Note]:
    return [note for key in keys for note in index.get(key, ())]


class _Overlap(NamedTuple):
    """What a text has in common with the record."""

    signs: frozenset[str] = frozenset()  # The marks and hints.
    repeated: Sequence[Note] = ()  # The texts that it all but repeats.
    containing: Sequence[Note] = ()  # The texts of which it is a piece.


class PrivateTexts:
    """The record as it stands, ready to be asked about a text."""

    def __init__(self, notes: Iterable[Note]) -> None:
        self.notes = {note.text: note for note in notes}
        private = [note for note in self.notes.values() if note.audience != "team"]
        self._by_mark = _index(private, lambda note: note.marks)
        self._by_hint = _index(private, lambda note: note.hints)
        self._by_word = _index(private, lambda note: note.words)
        self.has_declared = any(note.is_declared for note in private)
        self._signs = {*self._by_mark, *self._by_hint}
        self._overlaps: dict[str, _Overlap] = {}

    def with_notes(self, notes: Sequence[Note]) -> "PrivateTexts":
        return PrivateTexts([*self.notes.values(), *notes]) if notes else self

    def about(self, text: str) -> Note | None:
        return self.notes.get(note_key(text)) if self.notes else None

    def _find_overlap(self, text: str) -> _Overlap:
        parts = parts_of(text, self._by_word)
        shared_words = Counter(note.text for note in _look_up(self._by_word, parts.words))
        repeated = []
        containing = []
        for key, shared in shared_words.items():
            if _is_most_of(shared, len(self.notes[key].words)):
                repeated.append(self.notes[key])
            elif shared >= _SMALLEST_PIECE and _is_most_of(shared, len(parts.words)):
                containing.append(self.notes[key])
        return _Overlap(parts.all & self._signs, repeated, containing)

    def _overlap(self, text: str) -> _Overlap:
        if not text or not (self._signs or self._by_word):
            return _Overlap()
        if text not in self._overlaps:
            self._overlaps[text] = self._find_overlap(text)
        return self._overlaps[text]

    def repeated_by(self, text: str) -> Sequence[Note]:
        """The notes of the texts that this one all but repeats."""
        return self._overlap(text).repeated

    def audience_by_descent(self, text: str, pool: str) -> Audience:
        """The audience that a text takes in this pool: the narrowest of the entries that it descends from."""
        signs, repeated, containing = self._overlap(text)
        drawn_on = [*_look_up(self._by_mark, signs), *containing]
        in_this_pool = [note for note in drawn_on if _pool_key(pool) in note.pools]
        return narrowest(note.audience for note in (*in_this_pool, *repeated))

    def audience_of_signs(self, text: str) -> Audience:
        """The narrowest audience of the entries, of any pool, of which a text of any length has a mark or a hint."""
        signs = self._overlap(text).signs
        return narrowest(note.audience for note in (*_look_up(self._by_mark, signs), *_look_up(self._by_hint, signs)))

    def held_for(self, text: str) -> Audience:
        """The widest audience that may get this text, going by its words alone."""
        note = self.about(text)
        if note and note.audience == "team":
            return "team"
        _, repeated, containing = self._overlap(text)
        return narrowest([self.audience_of_signs(text), *(each.audience for each in (*repeated, *containing))])

    def holds_back(self, entry: Entry, readers: Audience) -> bool:
        """Whether the entry has words of one that is not for these readers."""
        return any(is_narrower(self.held_for(text), readers) for text in (entry.text, entry.keys_as_text))

    def evidence(self, text: str) -> set[str]:
        """All that connects the text with private ones, to tell whether a new wording has gained any of it."""
        signs, repeated, containing = self._overlap(text)
        return {*signs, *(note.text for note in (*repeated, *containing))}

    def _by_text(self, entry: Entry, pool: str) -> Entry:
        """The entry with the audience that its text is noted with or, failing that, takes by descent."""
        note = self.about(entry.text)
        if note and note.origin == "setting":
            if note.entry == entry.id:
                entry = entry.by_default_for(note.audience)
            note = None
        if note is None:
            return entry.inferred_for(self.audience_by_descent(entry.text, pool))
        # The note may be about this very entry, which has lost its audience, as in a restored backup.
        if note.is_declared and note.entry == entry.id and is_narrower(note.audience, entry.audience):
            return entry.declared_for(note.audience)
        return entry.inferred_for(note.audience)

    def narrowed(self, entry: Entry, pool: str) -> Entry:
        """The entry with the audience that its text, its topic and its cues take in this pool, and with its hold."""
        if entry.audience == "private" or not self.notes:
            return entry
        entry = self._by_text(entry, pool)
        held_for = self.held_for(entry.text)
        if keys := entry.keys_as_text:
            note = self.about(keys)
            entry = entry.inferred_for(note.audience if note else self.audience_by_descent(keys, pool))
            held_for = narrowest([held_for, self.held_for(keys)])
        # Another agent may have saved the entry, and keeps it. But `global` and `user` load beside the private one.
        if held_for == "private" and pool not in BUILT_IN:
            held_for = "me"
        return entry if held_for == entry.held_for else entry.with_changes(held_for=held_for)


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


def with_privacy(profile: Profile, entries: list[Entry], pool: str) -> list[Entry]:
    """The entries, each with the audience that it takes in this pool, however it came into the file."""
    known = private_texts(profile)
    return [known.narrowed(entry, pool) for entry in entries] if known.notes else entries


def for_audience(profile: Profile, pool: str, entry: Entry, audience: Audience | None) -> Entry:
    """A new entry with the audience that was asked for or, if none was, with that of memory.audience."""
    if audience is None:
        return entry.by_default_for(profile.default_audience(pool))
    return entry.as_private_as(entry.declared_for(audience))


def newly_narrowed(before: Iterable[Entry | None], after: Iterable[Entry | None]) -> list[Entry]:
    """The entries that a change has kept from the team because of their words. Their writer has to be told."""
    earlier = {(entry.text, entry.audience) for entry in before if entry}
    return [entry for entry in after if entry and entry.is_inferred and (entry.text, entry.audience) not in earlier]


def _is_unnoted(known: PrivateTexts, entry: Entry, pool: str) -> bool:
    """Whether the entry's words are not for the team, and the record should say so and does not."""
    if entry.audience_of_descendants == "team":
        return False
    note = known.about(entry.text)
    if note is None or note.origin == "setting":
        return True
    if note.audience == "team":
        return note.entry in ("", entry.id)  # If the user has given another copy of the text to the team, that stays.
    if _pool_key(pool) not in note.pools:
        return True
    return entry.is_declared_private and (not note.is_declared or is_narrower(entry.audience, note.audience))


def _note_of(entry: Entry, pool: str, public: set[str]) -> Note:
    """The note for a private entry. `public` are the parts that are no secret in its pool."""
    note = Note(
        text=note_key(entry.text),
        audience=entry.audience,
        origin=entry.audience_origin,
        entry=entry.id,
        pools=[_pool_key(pool)],
        words=sorted(parts_of(entry.text).words),
    )
    if entry.is_inferred:  # It mixes private words with public ones, so its names say nothing.
        return note
    wording = wording_of(entry.text)
    marks = sorted(wording.marks - public)
    hints = sorted(wording.hints - public)
    return note.with_changes(marks=marks, hints=hints, sentences=sentences_of(entry.text))


def _in_place_of(earlier: Note | None, new: Note) -> Note:
    """The note for a text that has one already, as when two pools have it. The stronger of the two stays."""
    if earlier is None or earlier.audience == "team" or earlier.origin == "setting":
        return new
    pools = sorted({*earlier.pools, *new.pools})
    is_weaker = (earlier.is_declared and not new.is_declared) or is_narrower(earlier.audience, new.audience)
    stronger = earlier if is_weaker else new
    return stronger.with_changes(pools=pools)


class NewNotes:
    """The record of private texts while a change adds to it. Nothing is written before `save`."""

    def __init__(self, profile: Profile, stored_entries: Callable[[], Iterable[Entry]]) -> None:
        """`stored_entries` gives the entries of all pools."""
        self._profile = profile
        self._stored_entries = stored_entries
        self.known = private_texts(profile)
        self._new: list[Note] = []

    def add(self, notes: Sequence[Note]) -> None:
        self._new += notes
        self.known = self.known.with_notes(notes)

    def save(self) -> None:
        """The caller holds the write lock."""
        if not self._new:
            return
        path = self._profile.files.private_texts
        # The line break comes first, to end a torn line.
        lines = "".join(f"\n{note.model_dump_json()}" for note in self._new)
        with writing(path):
            descriptor = open_private(path, os.O_WRONLY | os.O_APPEND)
            try:
                write_all(descriptor, lines.encode())
            finally:
                os.close(descriptor)
        self._new = []

    def _is_public(self, entry: Entry) -> bool:
        note = self.known.about(entry.text)
        is_noted_private = note is not None and note.audience != "team" and note.origin != "setting"
        return (
            entry.audience_of_descendants == "team"
            and not is_noted_private
            and not self.known.holds_back(entry, "team")
        )

    def remember(
        self, pool: str, entries: Iterable[Entry], beside: Iterable[Entry], *, keeps_existing_public: bool = True
    ) -> None:
        """Note the entries that are private. What the pool's name or a public entry `beside` them says is left out."""
        unnoted = [entry for entry in entries if _is_unnoted(self.known, entry, pool)]
        if not unnoted:
            return
        public = set(parts_of(pool).all)
        has_declared = any(entry.is_declared_private for entry in unnoted)
        if has_declared:
            for entry in filter(self._is_public, beside):
                public |= parts_of(entry.text).all
        notes = [_in_place_of(self.known.about(entry.text), _note_of(entry, pool, public)) for entry in unnoted]
        if keeps_existing_public and has_declared:
            self.add(self._older_public_texts(notes))
        self.add(notes)

    def _older_public_texts(self, notes: Sequence[Note]) -> list[Note]:
        """Notes that keep the existing entries public. They were there first, and so descend from none of these."""
        new = PrivateTexts(notes)
        cleared = []
        for entry in self._stored_entries():
            if new.about(entry.text):
                continue
            for text in (entry.text, entry.keys_as_text):
                if new.evidence(text) and not new.about(text) and self._is_public(entry):
                    cleared.append(Note(text=note_key(text)))
        return cleared

    def expect(self, entry: Entry) -> None:
        """Note the audience that the setting gives an entry which Hermes is about to write."""
        if self.known.about(entry.text) is None:
            self.add([Note(text=note_key(entry.text), audience=entry.audience, origin="setting", entry=entry.id)])

    def release(self, entry: Entry) -> None:
        """Note that the user wants the entry to have its audience, whatever words it has."""
        self.add(self._releases(entry))

    def _releases(self, entry: Entry) -> list[Note]:
        texts = (entry.text, entry.keys_as_text)
        return [_released(entry, text) for text in texts if self.known.evidence(text) or self.known.about(text)]

    def _takes_nothing_over(self, text: str, old: Entry | None) -> bool:
        """Whether all that connects a new wording with private texts was in the old one, and was judged there."""
        gained = self.known.evidence(text)
        if old:
            for old_text in (old.text, old.keys_as_text):
                if self.known.about(old_text):
                    gained -= self.known.evidence(old_text)
        return not gained

    def settle(self, pool: str, before: Sequence[Entry], after: Sequence[Entry], *, is_from_teammate: bool) -> None:
        """Note what a change of one file says about its texts. After this, `known` gives each entry its audience."""
        self.remember(pool, before, before)
        if not self.known.notes:
            return
        earlier = {entry.id: entry for entry in before}
        notes = []
        for entry in after:
            old = earlier.get(entry.id)
            if entry.audience == "private" or old == entry:
                continue
            if old and old.text == entry.text and is_narrower(old.audience, entry.audience):
                notes += self._releases(entry)  # It has been widened, perhaps by an undo.
                continue
            for text in (entry.text, entry.keys_as_text):
                is_new = old is None or text not in (old.text, old.keys_as_text)
                is_unjudged = is_new and self.known.about(text) is None and self.known.evidence(text)
                if is_unjudged and (is_from_teammate or self._takes_nothing_over(text, old)):
                    notes.append(_released(entry, text))
        self.add(notes)


def _released(entry: Entry, text: str) -> Note:
    """A note that gives one of the entry's texts the entry's own audience."""
    note = Note(text=note_key(text), entry=entry.id if text == entry.text else "")
    if entry.audience_of_descendants == "team":
        return note
    return note.with_changes(audience=entry.audience, origin="words")
