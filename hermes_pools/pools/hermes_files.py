"""MEMORY.md and USER.md: Hermes' own files, always the truth about the two built-in pools."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from ..base.files import MAX_ENTRIES, read_text, unreadable
from ..base.strings import parse_time, timestamp, unix_lines
from .entries import DELIMITER, Entry, free_id, id_from_text
from .names import GLOBAL
from .profile import Profile

_MOST_COMPARISONS = 400


def path_of(profile: Profile, pool: str) -> Path:
    return profile.files.memories / ("MEMORY.md" if pool == GLOBAL else "USER.md")


def read_texts(path: Path) -> list[str]:
    """The entries as Hermes sees them: trimmed, and each only once."""
    parts = unix_lines(read_text(path) or "").split(DELIMITER)
    if len(parts) > MAX_ENTRIES:
        raise unreadable(path, f"it has more entries than the limit of {MAX_ENTRIES:,}", "Shorten it")
    return list(dict.fromkeys(filter(None, map(str.strip, parts))))


def serialise(entries: Sequence[Entry]) -> bytes:
    return DELIMITER.join(entry.text for entry in entries).replace("\n", os.linesep).encode()


def would_split(text: str) -> bool:
    """Whether Hermes would read this text as two entries."""
    # Also a first or last line: there the neighbouring delimiter supplies the other line break.
    return "§" in text.split("\n")


def _date_in(text: str, now: str) -> str:
    """The latest past date that the text names, or else now."""
    for date in sorted(re.findall(r"(?<![0-9])[0-9]{4}-[0-9]{2}-[0-9]{2}(?![0-9])", text), reverse=True):
        try:
            if parse_time(date) <= parse_time(now):
                return f"{date}T00:00:00Z"
        except ValueError:
            continue
    return now


def _predecessor(text: str, gone: list[Entry]) -> Entry | None:
    """The vanished entry that this new text most likely is a rewording of."""
    from difflib import get_close_matches

    close = get_close_matches(text[:400], [entry.text[:400] for entry in gone], 1, cutoff=0.6)
    return next((entry for entry in gone if entry.text[:400] in close), None)


def reconcile(recorded: Sequence[Entry], texts: Sequence[str]) -> list[Entry]:
    """The file's texts, with the ids, dates and flags that our record has for them."""
    known = {entry.text: entry for entry in recorded}
    gone = [known[text] for text in sorted(known.keys() - set(texts))]
    dropped = [entry for entry in gone if entry.private]
    compare = len(gone) * sum(text not in known for text in texts) <= _MOST_COMPARISONS
    now = timestamp()
    entries: dict[str, Entry] = {}
    for text in texts:
        if text in known:
            entries[text] = known[text]
        elif compare and gone and (earlier := _predecessor(text, gone)):
            gone.remove(earlier)
            entries[text] = earlier.but(text=text, updated=now)
    ids = {entry.id for entry in recorded}
    for text in texts:
        if text not in entries:
            date = _date_in(text, now)
            entry = Entry(id=free_id(id_from_text(text), text, ids), text=text, created=date, updated=date)
            entries[text] = entry.written_in_place_of(dropped)
    return [entries[text] for text in texts]


def broken_delimiters(path: Path) -> list[int]:
    """The lines that have a "§" and spaces. Hermes does not split there, so two entries become one."""
    lines = unix_lines(read_text(path) or "").split("\n")
    return [number for number, line in enumerate(lines, 1) if line != "§" and line.strip() == "§"]
