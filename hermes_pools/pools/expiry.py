"""What becomes of a last day that has passed, when somebody writes the fact anew."""

from typing import TypeVar

from .entries import Content

C = TypeVar("C", bound=Content)


def without_passed_date(entry: C) -> C:
    """The entry once somebody has said that it holds today."""
    if entry.is_expired:
        return entry.with_changes(until=None)
    return entry


def without_inherited_date(new: C, *replaced: Content) -> C:
    """The entry without a passed date that it has from one whose text it replaces. A new text is current."""
    if any(old.text != new.text and old.until == new.until for old in replaced):
        return without_passed_date(new)
    return new
