"""The patterns under an entry's key `stop`, each of which describes a wrong action.

Another agent's hook reads them before every command and edit, so this imports next to nothing.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from ..base.programs import command_pattern
from ..base.strings import is_one_plain_line

MOST_STOPS = 8
MOST_STOP_CHARS = 80
FORMS = '"run: npm install", "edit: src/generated/" or "write: console.log("'
_MOST_WILDCARDS = 3  # The time that a path takes to match grows with the power of their number.
_FORM = re.compile(r"\s*(run|edit|write) *: *(\S.*)", re.IGNORECASE)


class StopPattern(NamedTuple):
    kind: str  # "run", "edit" or "write".
    value: str

    def __str__(self) -> str:
        return f"{self.kind}: {self.value}"


def stop_fault(text: str) -> str:
    """Why a text is no pattern. Empty if it is one."""
    found = _FORM.fullmatch(text[:1000])
    if not is_one_plain_line(text):
        return "it is more than one plain line"
    if not found:
        return "it must start with run:, edit: or write:, and then say what"
    kind, value = found[1].lower(), found[2]
    if len(f"{kind}: {value}") > MOST_STOP_CHARS:
        return f"it has more than {MOST_STOP_CHARS} characters"
    if kind == "run" and command_pattern(value) is None:
        return "run: takes one program and its words, with no pipe, redirection, variable or open quote"
    if kind == "edit" and re.search(r"\{.*,.*\}", value):
        return "edit: knows no {a,b}, so each needs a pattern of its own"
    if kind == "edit" and len(re.findall(r"\*+", value)) > _MOST_WILDCARDS:
        return f"edit: takes {_MOST_WILDCARDS} wildcards at most"
    return ""


@lru_cache(maxsize=16_384)
def stop_pattern(text: str) -> StopPattern | None:
    """The pattern that a text stands for, if it is one."""
    if stop_fault(text):
        return None
    kind, _, value = text.partition(":")
    kind = kind.strip().lower()
    if kind == "write":  # Letter for letter, so a space at the end counts.
        return StopPattern(kind, value.lstrip())
    return StopPattern(kind, value.strip())
