"""MEMORY.md and USER.md: Hermes' own files, always the truth about the two built-in pools."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from ..base.files import MAX_ENTRIES, read_text, unreadable
from ..base.strings import parse_time, timestamp, unix_lines
from .comparing import pair_rewordings
from .entries import DELIMITER, Entry, free_id, id_from_text
from .names import GLOBAL
from .profile import Profile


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


def reconcile(recorded: Sequence[Entry], texts: Sequence[str]) -> list[Entry]:
    """The file's texts as entries, with the ids, dates and audiences that our record has, also for a reworded one."""
    known = {entry.text: entry for entry in recorded}
    in_file = set(texts)
    gone = {place: entry.text for place, entry in enumerate(recorded) if entry.text not in in_file}
    new = {place: text for place, text in enumerate(texts) if text not in known}
    reworded = pair_rewordings(gone, new)
    dropped = [recorded[place] for place in gone if recorded[place].private]
    vanished = [recorded[place] for place in gone.keys() - set(reworded.values()) if recorded[place].private]
    ids = {entry.id for entry in recorded}
    now = timestamp()
    entries = []
    for place, text in enumerate(texts):
        if text in known:
            entries.append(known[text])
        elif place in reworded:
            entry = recorded[reworded[place]].with_changes(text=text, updated=now)
            entries.append(entry.written_in_place_of(vanished))
        else:
            date = _date_in(text, now)
            entry = Entry(id=free_id(id_from_text(text), text, ids), text=text, created=date, updated=date)
            entries.append(entry.written_in_place_of(dropped))
    return entries


def broken_delimiters(path: Path) -> list[int]:
    """The lines that have a "§" and spaces. Hermes does not split there, so two entries become one."""
    lines = unix_lines(read_text(path) or "").split("\n")
    return [number for number, line in enumerate(lines, 1) if line != "§" and line.strip() == "§"]
