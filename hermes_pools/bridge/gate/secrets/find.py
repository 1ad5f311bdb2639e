"""Find and mask text that looks like a secret."""

from collections.abc import Iterator
from typing import NamedTuple

from .forms import find_forms
from .sentences import find_labelled_values
from .tables import find_in_tables


class Secret(NamedTuple):
    kind: str
    start: int
    end: int


def find_secrets(text: str) -> Iterator[Secret]:
    """The secrets in no particular order. They may overlap."""
    for find in (find_forms, find_labelled_values, find_in_tables):
        yield from map(Secret._make, find(text))


def masked(text: str) -> str:
    parts, at = [], 0
    for _, start, end in sorted(find_secrets(text), key=lambda secret: secret.start):
        if start >= at:
            parts += [text[at:start], "****"]
        at = max(at, end)
    return "".join(parts) + text[at:]
