"""A marked block of ours in a file whose other bytes are the user's."""

import re
from typing import NamedTuple

from ...base.files import unreadable
from ...base.strings import unix_lines


def _lines_with(mark: str, text: str) -> list[re.Match[str]]:
    """The lines that have this mark alone. A pattern that starts with the mark itself is many times quicker."""
    found = re.finditer(rf"{mark}[ \t]*(?:\r\n?|\n|\Z)", text)
    return [each for each in found if each.start() == 0 or text[each.start() - 1] in "\r\n\ufeff"]


class Block(NamedTuple):
    # Hermes drops a whole AGENTS.md for a comment with "ignore", "override", "system", "secret" or "hidden" in it.
    name: str

    @property
    def start(self) -> str:
        return f"<!-- {self.name}:start -->"

    @property
    def end(self) -> str:
        return f"<!-- {self.name}:end -->"

    def _span(self, text: str, where: str) -> tuple[int, int, int, int] | None:
        """Where the block starts, where its content starts and ends, and where the block ends."""
        starts, ends = _lines_with(self.start, text), _lines_with(self.end, text)
        if not starts and not ends:
            return None
        if len(starts) != 1 or len(ends) != 1 or ends[0].start() < starts[0].end():
            raise unreadable(where, f"it needs one line {self.start} and, below it, one line {self.end}")
        return (*starts[0].span(), *ends[0].span())

    def read(self, text: str, where: str) -> str | None:
        span = self._span(text, where)
        return None if span is None else unix_lines(text[span[1] : span[2]]).strip("\n")

    def put(self, text: str, content: str | None, where: str) -> str:
        """The text with this content in the block. A new block goes at the end, and None takes it out again."""
        span, newline = self._span(text, where), next((each for each in ("\r\n", "\n", "\r") if each in text), "\n")
        if content is None:
            if span is None:
                return text
            head, tail = text[: span[0]], text[span[3] :]
            return (head if tail and not head.endswith(newline * 2) else head.removesuffix(newline)) + tail
        inside = f"\n{content}\n\n".replace("\n", newline)
        if span:
            return text[: span[1]] + inside + text[span[2] :]
        return f"{text}{newline if text else ''}{self.start}{newline}{inside}{self.end}{newline}"


FACTS = Block("hermes-pools")
NOTES = Block("hermes-pools-notes")

_STAMP = re.compile(r"^<!-- written as (\w+) -->[ \t]*$", re.MULTILINE)


def stamp_of(content: str) -> str:
    """The mark of the sync that wrote a block of facts. With it, an older copy of a page is not taken for an edit."""
    found = _STAMP.findall(content)
    if len(found) != 1:
        return ""
    return str(found[0])


def stamped(content: str, stamp: str) -> str:
    return f"{content}\n\n<!-- written as {stamp} -->"


def unstamped(content: str) -> str:
    return _STAMP.sub("", content)
