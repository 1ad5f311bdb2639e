"""What every reader yields, and the rows of a file in which each line is one JSON object."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

Row = dict[str, Any]

MOST_ROW_BYTES = 16 * 1024 * 1024  # A message with a few pictures fits.
_PIECE_BYTES = 1024 * 1024
# More than a page shows of a text, so that a secret is still known by what stands around it.
_KEPT_CHARS = 6_000


class Message(NamedTuple):
    """Something that the user has typed."""

    id: str  # Unique among the program's messages, and the same in each copy that a fork or a compaction makes.
    time: float  # In seconds since 1970.
    text: str
    agent_said: str  # The end of what the agent had just said, if anything.


@dataclass
class Contents:
    """What one conversation has. A reader fills it in the conversation's order."""

    messages: list[Message] = field(default_factory=list)
    folders: set[str] = field(default_factory=set)  # Each that the user has spoken in, if the program says so.
    skipped: int = 0  # The rows that could not be understood. A file that cannot be read counts as one.
    _agent_said: str = ""

    def agent_says(self, text: str) -> None:
        if text.strip():
            self._agent_said = _encodable(text.strip()[-_KEPT_CHARS:])

    def user_says(self, message_id: str, time: float, text: str) -> None:
        if text.strip():
            kept = _encodable(text.strip()[:_KEPT_CHARS])
            self.messages.append(Message(_encodable(message_id), time, kept, self._agent_said))
            self._agent_said = ""

    def rewind(self, count: int) -> None:
        """Forget all that was said after the first `count` messages."""
        del self.messages[count:]
        self._agent_said = ""


class Transcript(NamedTuple):
    """A stored conversation, as a glance shows it. Neither of its functions raises, whatever the file holds."""

    id: str  # The program's own id for it.
    changed: float  # When it was last written to.
    size: int  # With `changed`, it tells whether the conversation has gone on.
    # The folder that it began in, for which only its start is read. Empty if that is not known, or if it is
    # not a person's conversation, as a subagent's is not.
    folder: Callable[[], str]
    read: Callable[[], Contents]


def _encodable(text: str) -> str:
    """The text without lone surrogates, which JSON allows and UTF-8 does not."""
    return text.encode(errors="replace").decode()


def rows(path: Path, contents: Contents) -> Iterator[Row]:
    """The file's rows. One that is torn, too long or no object is counted in `contents`, and never held whole."""
    try:
        with path.open("rb") as file:
            while line := file.readline(MOST_ROW_BYTES):
                if len(line) == MOST_ROW_BYTES:
                    while line and not line.endswith(b"\n"):
                        line = file.readline(_PIECE_BYTES)
                    contents.skipped += 1
                elif row := _parsed(line):
                    yield row
                elif line.strip():
                    contents.skipped += 1
    except OSError:
        contents.skipped += 1


def _parsed(line: bytes) -> Row | None:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None
