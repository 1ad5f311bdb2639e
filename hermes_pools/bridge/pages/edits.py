"""Carrying people's edits of bullets into the pool files, as if they were made there. The merge does the rest."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from ...base.errors import Unreadable
from ...base.strings import excerpt
from ...pools.entries import clean, free_id, id_from_text
from .. import layout
from ..files import markdown, page
from ..files.authors import authors_of, edit_key
from ..files.blocks import FACTS
from ..files.markdown import PagePart, bullet_wordings, parts_of, wording
from ..files.page import sections_of
from ..files.pool_files import Manifest, PageRecord, RecordedSection, SharedEntry, SharedPool, read_manifest, read_pools
from ..files.snapshots import Committed, Snapshot
from ..gate.rules import Gate
from ..gate.secrets.find import masked
from ..merging.removals import remove_versions
from ..state import version_of
from .content import KeptEdits, body_of, record_of, stamp_of

_MOST_COMPARISONS = 10_000
_REWORDED = 0.25  # Two bullets with this `_likeness` are taken for one fact.
_Replacement = tuple[SharedEntry | None, SharedEntry | None]  # The old entry, and the new one.


class BulletEdit(NamedTuple):
    section: RecordedSection
    before: str | None  # The wording of the bullet that was written.
    after: PagePart | None

    @property
    def wording(self) -> str:
        return self.after.wording if self.after else self.before or ""


def _likeness(one: str, other: str) -> float:
    words, others = set(one.lower().split()), set(other.lower().split())
    return len(words & others) / (len(words | others) or 1)


def _paired(
    gone: list[str], new: list[PagePart], texts: Mapping[str, str]
) -> Iterator[tuple[str | None, PagePart | None]]:
    """Pair the bullets that went from one place with those that came there."""
    if len(gone) == len(new):
        yield from zip(gone, new, strict=True)
        return
    pairs = [(old, part) for old in gone for part in new] if len(gone) * len(new) <= _MOST_COMPARISONS else []
    scored = [(_likeness(texts.get(old, ""), part.text), old, part) for old, part in pairs]
    for likeness, old, part in sorted(scored, reverse=True):
        if likeness >= _REWORDED and old in gone and part in new:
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
    under: list[list[PagePart]] = [[] for _ in record.sections]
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


def agents_record(snapshot: Snapshot, manifest: Manifest) -> PageRecord | None:
    """What the last sync wrote into agents.md. Release 0.1.0 keeps no record, but its pool files say the same."""
    record = manifest.pages.get(layout.AGENTS_PAGE)
    if record and record.written == manifest.body:
        return record
    sections = sections_of(read_pools(snapshot))
    body = body_of(sections, markdown.bullet)
    return record_of(sections, markdown.bullet, body, "") if page.loose_digest(body) == manifest.block else None


def _comparable_pages(base: Committed, manifest: Manifest) -> Iterator[tuple[str, str, PageRecord]]:
    """The path, content and record of each page that is still the one that the manifest describes."""
    existing, record = page.read_page(base, layout.AGENTS_PAGE), agents_record(base, manifest)
    if existing and record and record.stamp in ("", existing.date):
        yield layout.AGENTS_PAGE, existing.body, record
    for path, record in manifest.pages.items():
        with suppress(Unreadable):  # It is reported when the page is written.
            content = FACTS.read(base.text(path) or "", path) if layout.has_facts_block(path) else None
            if content and stamp_of(content) == record.stamp:
                yield path, content, record


class PageEdits:
    """The edits in a commit's pages."""

    def __init__(self, base: Committed, gate: Gate) -> None:
        self._base, self._gate = base, gate
        self._replacements: dict[str, list[_Replacement]] = defaultdict(list)  # By the pool file.
        self.kept: dict[str, KeptEdits] = defaultdict(KeptEdits)  # By the page.
        self.taken_in: set[str] = set()  # The wording of each bullet that is now in a pool file.
        self.authors: dict[str, str] = {}  # By `edit_key`.
        self.notices: list[str] = []
        manifest = read_manifest(base)
        self._earlier_edits = manifest.edited_by if manifest else {}
        for path, content, record in _comparable_pages(base, manifest) if manifest else ():
            if bullet_wordings(content) != set(record.bullets) or len(set(record.bullets)) < len(record.bullets):
                self._take_page(path, content, record)
        # The pool files that the edits change.
        self.pools = {file: _replacing(self._published[file], each) for file, each in self._replacements.items()}

    @cached_property
    def _published(self) -> dict[str, SharedPool]:
        return read_pools(self._base)

    @cached_property
    def _entries(self) -> dict[tuple[str, str], SharedEntry]:
        return {(path, wording(each.text)): each for path, pool in self._published.items() for each in pool.entries}

    def _take_page(self, path: str, content: str, record: PageRecord) -> None:
        if markdown.has_conflict_marker(content):
            return
        edits = list(bullet_edits(content, record, {key: each.text for (_, key), each in self._entries.items()}))
        if path == layout.AGENTS_PAGE and self._is_older_copy(edits):
            return
        changed = {edit.wording for edit in edits}
        authors = authors_of(self._base, path, changed, bullet_wordings) if edits else {}
        for edit in edits:
            author = authors.get(edit.wording, "")
            if not self._take(path, edit, author):
                self._keep(path, edit)

    def _undoes_an_edit(self, edit: BulletEdit) -> bool:
        file = edit.section.file
        if old := self._entries.get((file, edit.before or "")):
            return edit_key(file, old.in_full, is_there=True) in self._earlier_edits
        text = markdown.unescaped(edit.after.text) if edit.after else ""
        return edit_key(file, text, is_there=False) in self._earlier_edits

    def _is_older_copy(self, edits: list[BulletEdit]) -> bool:
        """agents.md has no stamp but its date, and a copy from the same day must not bring removed texts back."""
        brings_back = any(edit.after and not self._undoes_an_edit(edit) for edit in edits)
        return brings_back and self._base.had_before(layout.AGENTS_PAGE)

    def _keep(self, path: str, edit: BulletEdit) -> None:
        if edit.before:
            self.kept[path].replaced[edit.before] = edit.after.source if edit.after else ""
        elif edit.after:
            self.kept[path].added.setdefault(edit.section.heading, []).append(edit.after.source)

    def _take(self, path: str, edit: BulletEdit, author: str) -> bool:
        """Make the edit in its pool file, if it may go there."""
        file = edit.section.file
        if file not in self._published:
            what = f'"{excerpt(masked(edit.after.text), 60)}"' if edit.after else "a deleted bullet"
            self.notices.append(
                f"{excerpt(author) or 'Someone'} has edited {path} outside any project: {what}. That stays in this "
                "page alone. Global and user entries change only on the machine that has them."
            )
            return False
        old = self._entries.get((file, edit.before or ""))
        new = None
        if edit.after:
            text = edit.after.text
            text = (
                markdown.unescaped(text)
                if path == layout.AGENTS_PAGE
                else markdown.unquoted(text, old.text if old else "")
            )
            new = self._new_entry(edit, clean(text), old)
            if new is None or self._gate.stops_edit(path, new.text):
                return False
            self.taken_in.add(edit.after.wording)
        self._replacements[file].append((old, new))
        if author and (entry := new or old):
            self.authors[edit_key(file, entry.in_full, is_there=new is not None)] = author
        return True

    def _new_entry(self, edit: BulletEdit, text: str, old: SharedEntry | None) -> SharedEntry | None:
        if old:
            new = old.but(text=text, conflict="", rival="")
            # Another fact in the old one's place must not expire on a day that the page does not show.
            return new if _likeness(old.text, text) >= _REWORDED else new.but(until=None)
        entry, file = SharedEntry(id=id_from_text(text), text=text), edit.section.file
        if not layout.is_archive_file(file):
            return entry
        # In a rule with paths, it applies where its neighbours do.
        neighbours = (self._entries.get((file, each)) for each in edit.section.bullets)
        return next((entry.but(paths=each.patterns) for each in neighbours if each), None)


def _replacing(pool: SharedPool, replacements: Sequence[_Replacement]) -> SharedPool:
    """Another page may have had the same edit, or another edit of the same entry. Then each text is there once."""
    entries, removed = list(pool.entries), set(pool.removed)
    places = {version_of(entry): at for at, entry in enumerate(entries)}
    ids, wordings = {entry.id for entry in entries}, Counter(wording(entry.text) for entry in entries)
    for old, new in replacements:
        is_new_text = new is not None and not wordings[wording(new.text)]
        place = places.pop(version_of(old), None) if old else None
        if old and place is not None:
            removed.add(version_of(old))
            ids.discard(old.id)
            wordings[wording(old.text)] -= 1
        if new and is_new_text:
            while new.id in ids or version_of(new) in removed:
                new = new.but(id=free_id(new.id, new.text, {new.id}))
            ids.add(new.id)
            wordings[wording(new.text)] += 1
            if place is None:
                entries.append(new)
            else:
                entries[place] = new
    return remove_versions(pool.but(entries=entries), [version_of(old) for old, _ in replacements if old])
