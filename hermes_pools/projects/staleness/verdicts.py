"""Decide which references make an entry stale, and word the reason."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ..references.reference import Reference

_NOTE = " [may be out of date: "
_MOST_REASONS = 2


class Stale(NamedTuple):
    """Why an entry may be out of date."""

    reference: Reference
    renamed_to: str | None = None  # Spelled as the entry spells the old path. Only `check` finds it.

    @property
    def reason(self) -> str:
        kind, name = self.reference.kind, self.reference.name
        if self.renamed_to:
            return f"{name} is now {self.renamed_to}"
        return f"{name} is gone" if kind == "path" else f"the {kind} {name} is gone"


def _outside(references: Iterable[Reference], settled: Sequence[Reference]) -> list[Reference]:
    """Drop the pieces of a longer path: where "docs/My Notes.md" is a file, or was one, "Notes.md" is none.

    Both are in the order of `references_in`.
    """
    wholes = (each for each in settled if each.kind == "path")
    whole, kept = next(wholes, None), []
    for reference in references:
        while whole and whole.end <= reference.start:
            whole = next(wholes, None)
        if not (whole and whole != reference and whole.start <= reference.start and reference.end <= whole.end):
            kept.append(reference)
    return kept


def lost(
    references: Sequence[Reference], is_there: Callable[[Reference], bool], was_there: Callable[[Reference], bool]
) -> list[Reference]:
    """The references that were there and are not."""
    gone = {each for each in references if was_there(each) and not is_there(each)}
    if not gone:
        return []
    settled = [each for each in references if each in gone or is_there(each)]
    return _outside((each for each in references if each in gone), settled)


def reasons(stale: Iterable[Stale]) -> list[str]:
    return list(dict.fromkeys(each.reason for each in stale))


def with_note(text: str, why: Sequence[str]) -> str:
    return f"{text}{_NOTE}{'; '.join(why[:_MOST_REASONS])}]" if why else text


def without_note(text: str) -> str:
    """A model copies an entry as it saw it, to pick it or to write it anew."""
    before, _, note = text.rstrip().rpartition(_NOTE)
    return before if before and note.endswith(" is gone]") and "\n" not in note else text
