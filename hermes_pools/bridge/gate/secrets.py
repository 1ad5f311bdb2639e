"""Find and mask text that looks like a secret.

| To teach it | Edit |
|---|---|
| A form that gives itself away: a vendor's prefix, an address, a command's option | `secret_forms.py` |
| A word for a password, key or PIN, in any language | `secret_labels.py` |
| A word that links a label to its value, or that is never a value | `secret_prose.py` |
| What a value looks like, or a harmless thing that resembles one | `secret_values.py` |
| How firmly the words between tie a label to a value | `secret_links.py` |
| Which link is enough for which shape of value | `secret_evidence.py` |
| Where a value may stand: after, before, in quotes, in a pair | `secret_sentences.py` |
| A value under a table's heading | `secret_tables.py` |
"""

from collections.abc import Iterator
from typing import NamedTuple

from .secret_forms import find_forms
from .secret_sentences import find_labelled_values
from .secret_tables import find_in_tables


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
