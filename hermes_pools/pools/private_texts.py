"""The record of what has been private, as digests. It outlasts the entries, and a restored `memories/` folder.

It is a log that only grows at its end, one note a line. The last note about a text holds.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from pydantic import Field, ValidationError

from ..base.file_times import Signature, signature_of
from ..base.files import cannot_open, newer_format, open_private, write_all, writing
from ..base.migrations import FROM_A_FILE, NewerFormat, Versioned
from ..base.text import digest, one_line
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


def _path(profile: Profile) -> str:
    return os.path.join(profile.machine, "private.jsonl")


def _notes(path: str) -> Iterator[Note]:
    with open(path, "rb") as file:
        for line in file:
            try:
                yield Note.model_validate_json(line, context=FROM_A_FILE)
            except NewerFormat as error:
                raise newer_format(path, error) from None
            except ValidationError:
                continue  # A crash tore this line, and the change that it was for was never made.


@lru_cache(maxsize=8)
def _read(path: str, _signature: Signature) -> PrivateTexts:
    return PrivateTexts(_notes(path))


def private_texts(profile: Profile) -> PrivateTexts:
    path = _path(profile)
    try:
        return _read(path, signature_of(os.stat(path)))
    except (FileNotFoundError, NotADirectoryError):
        return _NO_NOTES
    except OSError as error:
        raise cannot_open(path, error) from None


def add_notes(profile: Profile, notes: Sequence[Note]) -> None:
    if not notes:
        return
    path = Path(_path(profile))
    lines = "".join(f"\n{note.model_dump_json()}" for note in notes)  # The break comes first, to end a torn line.
    with writing(path):
        descriptor = open_private(path, os.O_WRONLY | os.O_APPEND)
        try:
            write_all(descriptor, lines.encode())
        finally:
            os.close(descriptor)
