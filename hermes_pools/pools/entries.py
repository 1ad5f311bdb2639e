"""The pool file's format, and how a pool's size is counted."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, Field

from .documents import Typed
from .text import digest, parse_time, timestamp, unix_lines

DELIMITER = "\n§\n"


def clean(text: str) -> str:
    return unix_lines(text).strip()


def _time(text: str) -> str:
    try:
        if text:
            parse_time(text)
    except ValueError:
        raise ValueError("expected a date such as 2026-04-05 or 2026-04-05T09:30:00Z") from None
    return text


Text = Annotated[str, AfterValidator(clean)]
Time = Annotated[str, AfterValidator(_time)]
Id = Annotated[str, Field(coerce_numbers_to_str=True)]


class Fact(Typed):
    id: Id = ""
    text: Text

    @classmethod
    def long_form(cls, data: object) -> object:
        return {"text": data} if isinstance(data, str) else data


class Entry(Fact):
    """One fact. A bare string is short for {"text": ...}."""

    created: Time = ""
    updated: Time = Field(default="", description="When it was last written or confirmed.")
    private: bool = Field(default=False, description="No bridge exports a private entry.")


class PoolFile(Typed):
    """A memory pool. A bare list is short for {"entries": [...]}."""

    version: Literal[1] = 1
    name: str = ""
    entries: list[Entry]

    @classmethod
    def long_form(cls, data: object) -> object:
        if isinstance(data, dict) and data.keys() <= {"version", "name"}:
            return {**data, "entries": []}
        return {"entries": data} if isinstance(data, list) else data


def new_entry(text: str, *, private: bool = False) -> Entry:
    now = timestamp()
    return Entry(id=os.urandom(6).hex(), text=text, created=now, updated=now, private=private)


def free_id(wanted: str, text: str, taken: Iterable[str]) -> str:
    """The wanted id or, failing that, one that the same input always gives."""
    used = {"", *taken}
    while wanted in used:
        wanted = digest(wanted, text)[:12]
    return wanted


def completed(entries: Sequence[Entry], path: Path) -> list[Entry]:
    """Give hand-typed entries the ids and dates that they lack."""
    ids: set[str] = set()
    whole = []
    for entry in entries:
        if not entry.text:
            continue
        if not (entry.id and entry.created and entry.updated) or entry.id in ids:
            wanted = entry.id or digest(entry.text)[:12]
            date = entry.created or entry.updated or timestamp(path.stat().st_mtime)
            entry = entry.but(
                id=free_id(wanted, entry.text, ids) if wanted in ids else wanted,
                created=date,
                updated=entry.updated or date,
            )
        ids.add(entry.id)
        whole.append(entry)
    return whole


def size(entries: Sequence[Entry]) -> int:
    return len(DELIMITER.join([entry.text for entry in entries]))


class Budget(NamedTuple):
    chars: int
    limit: int

    @property
    def percent(self) -> int:
        """Rounded down and capped as Hermes does it, so that both show one figure."""
        return min(100, int(self.chars / self.limit * 100))

    @property
    def fraction(self) -> str:
        return f"{self.chars:,}/{self.limit:,}"

    def __str__(self) -> str:
        return f"{self.percent}% -- {self.fraction} chars"
