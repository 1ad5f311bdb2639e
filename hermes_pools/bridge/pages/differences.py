"""How the bullets of a page differ from those that were written into it."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from difflib import SequenceMatcher
from typing import NamedTuple

from ...pools.comparing import pair_rewordings
from ..files.markdown import PagePart, dated, parts_of, unquoted, wording
from ..files.pool_files import PageRecord, RecordedSection, SharedEntry, SharedPool

Entries = Mapping[tuple[str, str], SharedEntry]  # By the pool file and the wording.


class RecordedPage(NamedTuple):
    """A block of facts as it is now, with the record of what was written there."""

    path: str
    content: str
    record: PageRecord
    entry_text: Callable[[str, str], str] = unquoted  # From a bullet's text, and that of the entry that it replaces.


class BulletEdit(NamedTuple):
    section: RecordedSection
    before: str | None  # The wording of the bullet that was written.
    after: PagePart | None

    @property
    def wording(self) -> str:
        if self.after:
            return self.after.wording
        return self.before or ""


def entries_by_wording(pools: Mapping[str, SharedPool]) -> Entries:
    """Each entry by the wording of its text and, if it has a last day, also by that of its bullet."""
    entries = {}
    for file, pool in pools.items():
        for entry in pool.entries:
            entries[file, wording(entry.text)] = entry
            entries[file, wording(dated(entry.text, entry.last_day))] = entry
    return entries


def _paired(section: RecordedSection, gone: list[str], new: list[PagePart], entries: Entries) -> Iterator[BulletEdit]:
    """Pair the bullets that went from one place with those that came there."""
    if len(gone) == len(new):
        pairs = {place: place for place in range(len(new))}
    else:
        old_texts = {}
        for place, before in enumerate(gone):
            if entry := entries.get((section.file, before)):
                old_texts[place] = dated(entry.text, entry.last_day)
        pairs = pair_rewordings(old_texts, {place: part.text for place, part in enumerate(new)})
    for new_place, old_place in pairs.items():
        yield BulletEdit(section, gone[old_place], new[new_place])
    reworded = set(pairs.values())
    for place, before in enumerate(gone):
        if place not in reworded:
            yield BulletEdit(section, before, None)
    for place, part in enumerate(new):
        if place not in pairs:
            yield BulletEdit(section, None, part)


def _bullets_by_section(parts: list[PagePart], sections: list[RecordedSection]) -> list[list[PagePart]]:
    """A bullet above every heading is the first project's."""
    bullets: list[list[PagePart]] = [[] for _ in sections]
    unseen = list(range(len(sections)))
    current = next((index for index in unseen if sections[index].file), 0)
    for part in parts:
        if part.kind == "bullet":
            bullets[current].append(part)
        elif part.kind == "heading":
            matching = [index for index in unseen if sections[index].heading == part.wording]
            if matching:
                current = matching[0]
                unseen.remove(current)
    return bullets


def bullet_edits(page: RecordedPage, entries: Entries) -> Iterator[BulletEdit]:
    """The bullets that were changed, added or deleted. One that has only moved is no edit, nor is an emptied page."""
    parts = parts_of(page.content)
    sections = page.record.sections
    written = Counter(page.record.bullets)
    headings = {section.heading for section in sections}
    if not any(part.wording in written or part.wording in headings for part in parts):
        return
    missing = written - Counter(part.wording for part in parts if part.kind == "bullet")
    for section, bullets in zip(sections, _bullets_by_section(parts, sections), strict=True):
        now = [part.wording for part in bullets]
        if now == section.bullets:
            continue
        deleted = missing.keys() - set(now)
        matcher = SequenceMatcher(None, section.bullets, now, autojunk=False)
        for _, start, end, new_start, new_end in matcher.get_opcodes():
            gone = [each for each in section.bullets[start:end] if each in deleted]
            new = [part for part in bullets[new_start:new_end] if part.wording not in written and part.text]
            yield from _paired(section, gone, new, entries)
