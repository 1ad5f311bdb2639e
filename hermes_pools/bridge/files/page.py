"""agents.md: the user's own text, with our block between its two markers."""

import re
from typing import NamedTuple

from ...base.files import unreadable
from ...base.strings import newline_of, unix_lines
from .. import layout
from .blocks import unstamped
from .snapshots import Snapshot

TITLE = "# Agent memory\n"
_START, _END = "<!-- BRIDGE:START", "<!-- BRIDGE:END"
_START_LINE = f"{_START} To change a fact, edit, add or delete its bullet under a project and commit. -->"
_EMPTY_BLOCK = f"{_START_LINE}\n{_END} -->\n"
_HEADING = re.compile(r"^## Synced from Hermes Memory \((\d{4}-\d{2}-\d{2})\)\s*$", re.MULTILINE)


class Page(NamedTuple):
    head: str  # Up to and with the start marker's line.
    block: str
    tail: str

    @property
    def frame(self) -> str:
        return self.head + self.tail

    @property
    def notes(self) -> str:
        """The user's own text around the block, if there is more than our title."""
        lines = unix_lines(self.frame).lstrip("\ufeff").split("\n")
        text = "\n".join(line for line in lines if not line.startswith((_START, _END))).strip()
        return "" if text == TITLE.strip() else text

    @property
    def content(self) -> str:
        return unix_lines(self.block).strip("\n")

    @property
    def date(self) -> str:
        found = _HEADING.search(self.block)
        return found[1] if found else ""

    @property
    def body(self) -> str:
        return without_date_and_stamp(self.content)

    def with_content(self, content: str) -> "Page":
        return self._replace(block=f"{content}\n\n".replace("\n", newline_of(self.head)))


def dated_heading(day: str) -> str:
    return f"## Synced from Hermes Memory ({day})"


def without_date_and_stamp(content: str) -> str:
    return _HEADING.sub("", unstamped(content), count=1).strip("\n")


def split(text: str, where: str) -> Page:
    starts = list(re.finditer(f"^\ufeff?{_START}.*\n?", text, re.MULTILINE))
    ends = list(re.finditer(f"^{_END}", text, re.MULTILINE))
    if not starts and not ends:
        gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
        return split(text + (gap + _EMPTY_BLOCK).replace("\n", newline_of(text)), where)
    # The shell scripts let an entry put a further end marker into the block.
    if len(starts) != 1 or not ends or ends[0].start() < starts[0].end():
        line = text.count("\n", 0, (starts or ends)[-1].start()) + 1
        raise unreadable(where, f"it needs one BRIDGE:START line and, below it, one BRIDGE:END line (see line {line})")
    return Page(text[: starts[0].end()], text[starts[0].end() : ends[-1].start()], text[ends[-1].start() :])


def read_page(snapshot: Snapshot, path: str) -> Page | None:
    text = snapshot.text(path, keep_bom=True)
    if text is None:
        return None
    return split(text if "\n" in text else unix_lines(text), snapshot.label(path))


def missing_lines(old: str, new: str) -> list[str]:
    kept = {line.strip() for line in new.lstrip("\ufeff").splitlines()}
    return [line for line in old.lstrip("\ufeff").splitlines() if line.strip() and line.strip() not in kept]


def skeleton(snapshot: Snapshot) -> Page:
    """A template for a repository that has none: the text of its page, or else a title."""
    return (read_page(snapshot, layout.AGENTS_PAGE) or split(TITLE, ""))._replace(block="")
