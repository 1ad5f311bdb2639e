"""Which bullets of a page a person has changed, added or deleted since a sync wrote it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from typing import NamedTuple

from ..files.bullets import Part, parts_of
from ..files.pool_files import PageRecord, RecordedSection

_MOST_COMPARISONS = 10_000


class BulletEdit(NamedTuple):
    section: RecordedSection
    before: str | None  # The wording of the bullet that was written.
    after: Part | None


def _likeness(one: str, other: str) -> float:
    words, others = set(one.lower().split()), set(other.lower().split())
    return len(words & others) / (len(words | others) or 1)


def _paired(gone: list[str], new: list[Part], texts: Mapping[str, str]) -> Iterator[tuple[str | None, Part | None]]:
    """Pair the bullets that went from one place with those that came there."""
    if len(gone) == len(new):
        yield from zip(gone, new, strict=True)
        return
    pairs = [(old, part) for old in gone for part in new] if len(gone) * len(new) <= _MOST_COMPARISONS else []
    scored = [(_likeness(texts.get(old, ""), part.text), old, part) for old, part in pairs]
    for likeness, old, part in sorted(scored, reverse=True):
        if likeness >= 0.25 and old in gone and part in new:
            gone.remove(old)
            new.remove(part)
            yield old, part
    yield from ((old, None) for old in gone)
    yield from ((None, part) for part in new)


def bullet_edits(content: str, record: PageRecord, texts: Mapping[str, str]) -> Iterator[BulletEdit]:
    """`texts` has the entries by their wording. A bullet that has only moved is no edit, nor is an emptied page."""
    parts = parts_of(content)
    if not {part.wording for part in parts} & {*record.bullets, *(each.heading for each in record.sections)}:
        return
    under: list[list[Part]] = [[] for _ in record.sections]
    unseen = list(range(len(under)))
    # A bullet above every heading is the first project's.
    at = next((index for index, each in enumerate(record.sections) if each.file), 0)
    for part in parts:
        if part.kind == "bullet":
            under[at].append(part)
        elif part.kind == "heading":
            at = next((index for index in unseen if record.sections[index].heading == part.wording), at)
            unseen = [index for index in unseen if index != at or record.sections[at].heading != part.wording]
    written = Counter(record.bullets)
    missing = written - Counter(part.wording for part in parts if part.kind == "bullet")
    for section, bullets in zip(record.sections, under, strict=True):
        now = [part.wording for part in bullets]
        if now == section.bullets:
            continue
        deleted = missing.keys() - set(now)
        for _, start, end, new_start, new_end in SequenceMatcher(None, section.bullets, now, False).get_opcodes():
            gone = [each for each in section.bullets[start:end] if each in deleted]
            new = [part for part in bullets[new_start:new_end] if part.wording not in written and part.text]
            yield from (BulletEdit(section, before, after) for before, after in _paired(gone, new, texts))
