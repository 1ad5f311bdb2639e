"""Find and mask text that looks like a secret."""

from collections.abc import Iterator
from typing import NamedTuple

from .forms import find_forms
from .labels import Sense, find_labels
from .prose import compiled
from .sentences import find_labelled_values
from .values import Shape, shape_of

_KINDS = {Sense.PASSWORD: "password", Sense.PIN: "PIN", Sense.KEY: "key or token"}
_LABEL_CHARS, _FIRST_WORDS = 40, 3
_TABLE = r"(?m)^(?P<head>\|.*)\n\|[ :|-]+\r?\n(?P<rows>(?:\|.*\n?)+)"


def _kind_of(heading: str) -> str | None:
    name = heading.strip(" *`\r")
    labels = find_labels(name, name.lower()) if len(name) == len(name.lower()) else []
    return _KINDS.get(labels[-1].sense) if labels and labels[-1].end == len(name) else None


def find_in_tables(text: str) -> Iterator[tuple[str, int, int]]:
    if "\n|" not in text:
        return
    for table in compiled(_TABLE).finditer(text):
        kinds = [_kind_of(heading) for heading in table["head"].split("|")[1:30]]
        for row in compiled(r".+").finditer(text, *table.span("rows")):
            cells = compiled(r"\|([^|]*)").finditer(text, *row.span())
            for kind, cell in zip(kinds, cells, strict=False):
                value = cell[1].strip(" `\r")
                if kind and " " not in value and shape_of(value) > Shape.WORD:
                    start = cell.start(1) + cell[1].index(value)
                    yield kind, start, start + len(value)


class Secret(NamedTuple):
    kind: str
    start: int
    end: int


def find_secrets(text: str) -> Iterator[Secret]:
    """The secrets in no particular order. They may overlap."""
    for find in (find_forms, find_labelled_values, find_in_tables):
        yield from map(Secret._make, find(text))


def secrets_in_answer(question: str, answer: str) -> set[str]:
    """The secret values of both texts. The question may be all that gives one away, as in "Which password?"."""
    label = question.rstrip(" ?？:：") + ": "
    texts = [question, answer]
    # Each of the first words is tried, since the value may follow "it's" or "use".
    texts += [label[-_LABEL_CHARS:] + word for word in answer.split(maxsplit=_FIRST_WORDS)[:_FIRST_WORDS]]
    return {text[start:end] for text in texts for _, start, end in find_secrets(text)}


def masked(text: str) -> str:
    parts, at = [], 0
    for _, start, end in sorted(find_secrets(text), key=lambda secret: secret.start):
        if start >= at:
            parts += [text[at:start], "****"]
        at = max(at, end)
    return "".join(parts) + text[at:]
