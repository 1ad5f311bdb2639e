"""Carrying people's edits of bullets into the pool files, as if they were made there. The merge does the rest."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from ...base.errors import Unreadable
from ...base.strings import excerpt
from ...pools.comparing import REWORDED, likeness
from ...pools.entries import clean, day_of, free_id, id_from_text
from ...pools.expiry import without_inherited_date
from ...text.instructions import LAST_DAY
from .. import layout
from ..files import markdown
from ..files.authors import authors_of, edit_key
from ..files.blocks import FACTS, stamp_of
from ..files.markdown import bullet_wordings, wording
from ..files.page import read_page
from ..files.pool_files import Manifest, SharedEntry, SharedPool, read_manifest, read_pools
from ..files.snapshots import Committed
from ..gate.rules import Gate
from ..gate.secrets.find import masked
from ..merging.removals import remove_versions
from ..state import version_of
from .content import KeptEdits
from .differences import BulletEdit, Entries, RecordedPage, bullet_edits, entries_by_wording
from .old_pages import old_agents_page

_Replacement = tuple[SharedEntry | None, SharedEntry | None]  # The old entry, and the new one.


def _block_of(base: Committed, path: str) -> str:
    """The content of a page's block of facts. A page that cannot be read is reported when it is written."""
    with suppress(Unreadable):
        if path == layout.AGENTS_PAGE and (page := read_page(base, path)):
            return page.content
        if layout.has_facts_block(path):
            return FACTS.read(base.text(path) or "", path) or ""
    return ""


def _recorded_pages(base: Committed, manifest: Manifest) -> Iterator[RecordedPage]:
    """Each page that is still the one that the manifest describes."""
    if old_page := old_agents_page(base, manifest):
        yield old_page
    for path, record in manifest.pages.items():
        content = _block_of(base, path)
        if content and stamp_of(content) == record.stamp:
            yield RecordedPage(path, content, record)


def _may_be_edited(page: RecordedPage) -> bool:
    """A quick look, which spares most runs the comparison."""
    if markdown.has_conflict_marker(page.content):
        return False
    written = page.record.bullets
    has_repeats = len(set(written)) < len(written)
    return has_repeats or bullet_wordings(page.content) != set(written)


def _text_and_last_day(typed: str, old_text: str) -> tuple[str, str | None]:
    """A bullet's text without the mark of its last day, and that day. A mark that the old text had is only text."""
    for mark in LAST_DAY.finditer(typed):
        if day_of(mark[1]) and mark[0].strip() not in old_text:
            return clean(typed[: mark.start()] + typed[mark.end() :]), mark[1]
    return clean(typed), None


def _edited(old: SharedEntry, before: str | None, text: str, until: str | None) -> SharedEntry:
    """The entry once its bullet, whose wording was `before`, has this text and this last day."""
    if wording(text) == wording(old.text):
        return old.with_changes(until=until)
    new = old.with_changes(text=text, conflict="", rival="")
    showed_a_day = before != wording(old.text)
    if until != old.until and (until or showed_a_day):
        return new.with_changes(until=until)
    if likeness(old.text, text) < REWORDED:  # It is another fact in the old one's place.
        return new.with_changes(until=None)
    return without_inherited_date(new, old)


class PageEdits:
    """The edits in a commit's pages."""

    def __init__(self, base: Committed, gate: Gate) -> None:
        self._base, self._gate = base, gate
        self._replacements: dict[str, list[_Replacement]] = defaultdict(list)  # By the pool file.
        self.kept: dict[str, KeptEdits] = defaultdict(KeptEdits)  # By the page.
        self.taken_in: set[str] = set()  # The wording of each bullet that is now in a pool file.
        self.authors: dict[str, str] = {}  # By `edit_key`.
        self.notices: list[str] = []
        for page in _recorded_pages(base, read_manifest(base) or Manifest()):
            if _may_be_edited(page):
                self._take_page(page)
        # The pool files that the edits change.
        self.pools = {file: _replacing(self._published[file], each) for file, each in self._replacements.items()}

    @cached_property
    def _published(self) -> dict[str, SharedPool]:
        return read_pools(self._base)

    @cached_property
    def _entries(self) -> Entries:
        return entries_by_wording(self._published)

    def _take_page(self, page: RecordedPage) -> None:
        edits = list(bullet_edits(page, self._entries))
        if not edits:
            return
        authors = authors_of(self._base, page.path, {edit.wording for edit in edits}, bullet_wordings)
        for edit in edits:
            if not self._take(page, edit, authors.get(edit.wording, "")):
                self._keep(page.path, edit)

    def _keep(self, path: str, edit: BulletEdit) -> None:
        if edit.before:
            self.kept[path].replaced[edit.before] = edit.after.source if edit.after else ""
        elif edit.after:
            self.kept[path].added.setdefault(edit.section.heading, []).append(edit.after.source)

    def _take(self, page: RecordedPage, edit: BulletEdit, author: str) -> bool:
        """Make the edit in its pool file, if it may go there."""
        file = edit.section.file
        if file not in self._published:
            what = f'"{excerpt(masked(edit.after.text), 60)}"' if edit.after else "a deleted bullet"
            self.notices.append(
                f"{excerpt(author) or 'Someone'} has edited {page.path} outside any project: {what}. That stays in "
                "this page alone. Global and user entries change only on the machine that has them."
            )
            return False
        old = self._entries.get((file, edit.before or ""))
        new = None
        if edit.after:
            old_text = old.text if old else ""
            text, until = _text_and_last_day(page.entry_text(edit.after.text, old_text), old_text)
            same = self._entries.get((file, wording(text)))
            if old is None and same and same.last_day:  # An expired fact that somebody types again holds again.
                old = same
            if old:
                new = _edited(old, edit.before, text, until)
            else:
                new = self._new_entry(edit, text, until)
            if new is None or not text or self._gate.stops_edit(page.path, new.text):
                return False
            self.taken_in.add(edit.after.wording)
        self._replacements[file].append((old, new))
        if author and (entry := new or old):
            self.authors[edit_key(file, entry.in_full, is_there=new is not None)] = author
        return True

    def _new_entry(self, edit: BulletEdit, text: str, until: str | None) -> SharedEntry | None:
        entry = SharedEntry(id=id_from_text(text), text=text, until=until)
        file = edit.section.file
        if not layout.is_archive_file(file):
            return entry
        # In a rule with paths, it applies where its neighbours do.
        neighbours = (self._entries.get((file, each)) for each in edit.section.bullets)
        return next((entry.with_changes(paths=each.patterns) for each in neighbours if each), None)


def _replacing(pool: SharedPool, replacements: Sequence[_Replacement]) -> SharedPool:
    """Another page may have had the same edit, or another edit of the same entry. Then each text is there once."""
    entries, removed = list(pool.entries), set(pool.removed)
    places = {version_of(entry): at for at, entry in enumerate(entries)}
    ids, wordings = {entry.id for entry in entries}, Counter(wording(entry.text) for entry in entries)
    replaced = []
    for old, new in replacements:
        if old and new and old.text == new.text:  # Only its last day has changed, so it stays the same version.
            if version_of(old) in places:
                entries[places[version_of(old)]] = new
            continue
        if old:
            replaced.append(version_of(old))
        is_new_text = new is not None and not wordings[wording(new.text)]
        place = places.pop(version_of(old), None) if old else None
        if old and place is not None:
            removed.add(version_of(old))
            ids.discard(old.id)
            wordings[wording(old.text)] -= 1
        if new and is_new_text:
            while new.id in ids or version_of(new) in removed:
                new = new.with_changes(id=free_id(new.id, new.text, {new.id}))
            ids.add(new.id)
            wordings[wording(new.text)] += 1
            if place is None:
                entries.append(new)
            else:
                entries[place] = new
    return remove_versions(pool.with_changes(entries=entries), replaced)
