"""A pool as plain text: Hermes' own format, with a `§` line after each entry, and notes that start with `#§`."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from ..base.errors import Refused, Unreadable
from ..base.files import MAX_ARCHIVE_BYTES, read_text, write_bytes
from ..base.strings import excerpt, one_line, printable, unix_lines
from ..pools.audiences import AUDIENCES, Audience, narrowest
from ..pools.entries import Entry, clean
from ..pools.operations import checked_keys
from ..pools.profile import Profile

_NOTE = "#§"
_PRIVATE = f"{_NOTE} private"
_FOR_ME = f"{_NOTE} audience: me"
_KEY_NOTE = re.compile(rf"^[^\S\n]*+{_NOTE} *(topic|when|stop|until):(.*)", re.MULTILINE | re.IGNORECASE)
_AUDIENCE_NOTE = re.compile(rf"^[^\S\n]*+{_NOTE} *(?:(private)\s*?$|audience:(.*))", re.MULTILINE | re.IGNORECASE)
_SEPARATOR = re.compile(r"^[^\S\n]*+§[^\S\n]*+$", re.MULTILINE)
_LOOKS_LIKE_MARKUP = r"\\*+[^\S\n]*+(?:§[^\S\n]*+$|#§)"
_TO_ESCAPE = re.compile(rf"^(?={_LOOKS_LIKE_MARKUP})", re.MULTILINE)
_ESCAPE = re.compile(rf"^\\(?={_LOOKS_LIKE_MARKUP})", re.MULTILINE)
_HELP = (
    "A line with only § ends an entry. Change, add or delete entries, then save and close.",
    "Lines that start like this one are notes. Above an entry, you can add or change one that starts with topic:,",
    "with when:, stop: or until:, and the value none clears it. Other changes to notes have no effect.",
)


class DraftEntry(NamedTuple):
    text: str
    audience: Audience  # As its notes say.
    typed_keys: dict[str, list[str]]

    def with_keys(self, entry: Entry) -> Entry:
        """The entry with each key whose note the user has added or changed."""
        had = _typed_keys(entry)
        changed = {key: typed for key, typed in self.typed_keys.items() if typed != had[key]}
        if "stop" in changed:  # A note does not show every space, so a stop that is left as it was keeps its own.
            stored = dict(zip(had["stop"], entry.stops, strict=True))
            changed["stop"] = [stored.get(typed, typed) for typed in changed["stop"]]
        try:
            return entry.with_changes(**checked_keys(**changed))
        except Refused as error:
            raise Refused(f'A note of "{excerpt(self.text)}" is wrong. {error}') from None


def _typed_keys(entry: Entry) -> dict[str, list[str]]:
    keys = {"topic": [entry.topic_name], "when": entry.cues, "stop": entry.stops, "until": [str(entry.last_day or "")]}
    return {key: [printable(one_line(value)) for value in values if value] for key, values in keys.items()}


def _notes(entry: Entry) -> list[str]:
    notes = []
    if entry.audience == "me":
        notes.append(_FOR_ME)
    elif entry.audience == "private":
        notes.append(_PRIVATE)
    if entry.patterns:
        notes.append(f"{_NOTE} paths: {printable(one_line(' '.join(entry.patterns)))}")
    for key, values in _typed_keys(entry).items():
        notes += [f"{_NOTE} {key}: {value}" for value in values]
    return notes


def escaped(text: str) -> str:
    """A text as a draft has it, with a backslash before any line that looks like a note or a separator."""
    return _TO_ESCAPE.sub(r"\\", text)


def render(title: str, entries: Sequence[Entry]) -> str:
    lines = [*(f"{_NOTE} {line}" for line in (title, *_HELP)), ""]
    for entry in entries:
        lines += [*_notes(entry), escaped(entry.text), "§"]
    return "\n".join(lines) + "\n"


def is_draft(text: str) -> bool:
    return text.lstrip().startswith(_NOTE)


def trimmed(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.split("\n"))


def _noted_audience(chunk: str) -> Audience:
    """The narrowest that an entry's notes give. One that is unknown may be a slip, and keeps it from the team."""
    noted: list[Audience] = []
    for private, value in _AUDIENCE_NOTE.findall(chunk):
        word = (private or value).strip().lower()
        noted.append(word if word in AUDIENCES else "me")
    return narrowest(noted)


def parse(text: str) -> list[DraftEntry]:
    parts = []
    for chunk in _SEPARATOR.split(unix_lines(text)):
        lines = chunk.split("\n")
        said = clean(_ESCAPE.sub("", "\n".join(line for line in lines if not line.lstrip().startswith(_NOTE))))
        if said:
            typed_keys = defaultdict(list)
            for key, value in _KEY_NOTE.findall(chunk):
                typed_keys[key.lower()].append(one_line(value))
            parts.append(DraftEntry(said, _noted_audience(chunk), typed_keys))
    return parts


def _without(chunk: str, texts: Collection[str]) -> str:
    """What stands between two separators, less its entry, topic and cues if the entry is one of the texts."""
    if not any(part.text in texts for part in parse(chunk)):
        return chunk
    lines = chunk.split("\n")
    return "\n".join(line if line.lstrip().startswith(_NOTE) and not _KEY_NOTE.match(line) else "" for line in lines)


def erase_from_drafts(profile: Profile, texts: Collection[str]) -> None:
    """Take purged entries out. Any other entry stays whole, even with such a text in it, since it may yet be saved."""
    for path in profile.files.drafts.glob("*"):
        with suppress(Unreadable):
            chunks = _SEPARATOR.split(unix_lines(read_text(path, MAX_ARCHIVE_BYTES) or ""))
            kept = [_without(chunk, texts) for chunk in chunks]
            if kept != chunks:
                write_bytes(path, "§".join(kept).encode())
