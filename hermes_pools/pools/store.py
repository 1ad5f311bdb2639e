"""Reading pools, and the lock under which they are changed.

A project's entries lie in two files, the loaded ones and the archive. A `Pool` reads as one list.
"""

import os
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..base.documents import load, save
from ..base.errors import PoolsError, Refused, Unreadable, command
from ..base.locks import file_lock
from ..base.state_files import other_homes
from . import hermes_files
from .audiences import Audience
from .budget import Budget, size
from .catalog import all_names, archive_path, has_archive, locate, selector
from .comparing import fact_digest
from .entries import ArchiveFile, Entry, PoolFile, completed, id_from_text
from .history import Change, Edit, changes, edits_between, recording
from .index_file import current_summary
from .names import BUILT_IN, GLOBAL, kind_of, label_of
from .privacy import NewNotes, Note, for_audience, private_texts, with_privacy
from .profile import Profile

OUTSIDE = "outside"  # In the history, the source of an edit that we have only noticed afterwards.
# In place of a digest, this marks that the record of private texts has all that the history knows, in today's form.
_HISTORY_WAS_READ = "history 2"

MayRead = Callable[[Entry], bool]


def anyone(_: Entry) -> bool:
    """The `MayRead` of the owner, for whom every entry exists."""
    return True


class NoArchive(Refused):
    def __init__(self, name: str) -> None:
        super().__init__(f'"{name}" is Hermes\' own and has no archive, so nothing was done. Only a project has one.')


class Part(NamedTuple):
    """One of a pool's files, as it is stored. Only the code that writes files needs it: here, and in a bridge."""

    pool: str
    archived: bool
    path: Path
    document: PoolFile

    @property
    def label(self) -> str:
        return label_of(self.pool, archived=self.archived)

    @property
    def entries(self) -> list[Entry]:
        return self.document.entries

    def with_entries(self, entries: Sequence[Entry]) -> "Part":
        return self._replace(document=self.document.with_changes(entries=list(entries)))


def _document(path: Path, name: str, model: type[PoolFile] = PoolFile) -> PoolFile | None:
    """A pool's file, with an id and dates for every entry. None if it is missing."""
    document = load(path, model)
    if document is None:
        return None
    return document.with_changes(name=name, entries=completed(document.entries, path))


def stored_archive(project: str, path: Path) -> Part:
    """An archive with only the audiences that its file has.

    Comparing words takes seconds in a full archive. Put an entry through `with_privacy` before anyone sees it.
    """
    return Part(project, True, path, _document(path, project, ArchiveFile) or ArchiveFile(name=project, entries=[]))


class Pool:
    """One list of entries, each loaded or archived.

    The archive is read when it is first needed, and a broken one raises Unreadable then. A text that both files have
    reads as one loaded entry with the keys of both.
    """

    def __init__(self, profile: Profile, loaded: Part, archive: Part | None = None, may_read: MayRead = anyone) -> None:
        self._profile = profile
        self._loaded = loaded
        self._archive = archive
        self._may_read = may_read
        self.name = loaded.pool
        self.path = loaded.path
        self.kind = kind_of(loaded.pool)
        self.archive_path = profile.files.archives / self.path.name
        self.limit = profile.limit(self.name)

    def seen_by(self, may_read: MayRead) -> "Pool":
        """The pool without the entries that someone may not read. Its budget still counts them."""
        return Pool(self._profile, self._loaded, self._archive, may_read)

    @cached_property
    def has_archive(self) -> bool:
        return self._archive is not None or (self.name not in BUILT_IN and os.path.lexists(self.archive_path))

    @cached_property
    def _stored_archive(self) -> Part:
        return self._archive or stored_archive(self.name, self.archive_path)

    def part(self, *, archived: bool) -> Part:
        if not archived:
            return self._loaded
        if self.name in BUILT_IN:
            raise NoArchive(self.name)
        if self._archive is None:
            stored = self._stored_archive
            self._archive = stored.with_entries(with_privacy(self._profile, stored.entries, self.name))
        return self._archive

    @cached_property
    def _archived_digests(self) -> Container[str]:
        if not self.has_archive:
            return ()
        if self._archive is None and (summary := current_summary(self._profile, self.name, self.archive_path)):
            return summary.fact_digests
        with suppress(Unreadable):  # A broken archive must not stand in the way of the loaded entries.
            return {fact_digest(entry.text) for entry in self._stored_archive.entries}
        return ()

    def is_in_archive(self, text: str) -> bool:
        """Whether the archive has this fact, in any spelling. While its index is current, the archive is not read."""
        return self.has_archive and fact_digest(text) in self._archived_digests

    @cached_property
    def loaded(self) -> list[Entry]:
        entries = self._loaded.entries
        in_both_files = {entry.text for entry in entries if self.is_in_archive(entry.text)}
        if in_both_files:
            archived = [entry for entry in self._stored_archive.entries if entry.text in in_both_files]
            twins = {entry.text: entry for entry in with_privacy(self._profile, archived, self.name)}
            entries = [entry.merged_with(twins[entry.text]) if entry.text in twins else entry for entry in entries]
        return [entry for entry in entries if self._may_read(entry)]

    @cached_property
    def archived(self) -> list[Entry]:
        if not self.has_archive:
            return []
        loaded = {entry.text for entry in self._loaded.entries}
        stored = self.part(archived=True).entries
        return [entry for entry in stored if entry.text not in loaded and self._may_read(entry)]

    @property
    def entries(self) -> list[Entry]:
        """The loaded ones first."""
        return [*self.loaded, *self.archived]

    @property
    def document(self) -> PoolFile:
        """The loaded entries in the pool format, with whatever other keys their file has."""
        return self._loaded.with_entries(self.loaded).document

    @property
    def budget(self) -> Budget:
        return Budget(size(self._loaded.entries), self.limit)

    @property
    def title(self) -> str:
        return f"{self.name} [{self.budget}]"

    @property
    def is_nearly_full(self) -> bool:
        return self.budget.chars * 10 > self.limit * 9

    @property
    def room_remedy(self) -> str:
        if self.name == GLOBAL:
            return f"Move project facts out with: {command('triage')}"
        return f"Shorten or remove entries; see them with: {command('show', *selector(self.name))}"


def record_path(profile: Profile, name: str) -> Path:
    """Where we keep the ids, dates and flags of the entries of `global` or `user`."""
    return profile.files.ledger / f"{name}.json"


def _as_in_other_profiles(profile: Profile, name: str, entries: list[Entry], recorded: Sequence[Entry]) -> list[Entry]:
    """The entries of `global` or `user`, each new one as private as its text is in another profile.

    `hermes profile create --clone` copies Hermes' files, and none of our records.
    """
    known_texts = {entry.text for entry in recorded}
    if all(entry.text in known_texts for entry in entries):
        return entries
    for home in other_homes(profile.home):
        with suppress(PoolsError):
            other = Profile(home, {}, profile.scan_as_hermes)
            record = _document(record_path(other, name), name) or PoolFile(entries=[])
            theirs = {entry.text: entry for entry in record.entries}
            for place, entry in enumerate(entries):
                if entry.text not in known_texts and not entry.private:
                    twin = theirs.get(entry.text) or private_texts(other).narrowed(entry, pool="")
                    entries[place] = entry.with_audience_of(twin)
    return entries


def _built_in(profile: Profile, name: str) -> tuple[Part, PoolFile | None]:
    """`global` or `user` as Hermes' file has it now, and our record of it as last saved."""
    path = hermes_files.path_of(profile, name)
    record = _document(record_path(profile, name), name)
    recorded = record.entries if record else []
    entries = hermes_files.reconcile(recorded, hermes_files.read_texts(path))
    entries = with_privacy(profile, _as_in_other_profiles(profile, name, entries, recorded), name)
    document = record.with_changes(entries=entries) if record else PoolFile(name=name, entries=entries)
    return Part(name, False, path, document), record


def read_pool(profile: Profile, name: str) -> Pool:
    """The pool as it is now, or an empty one. This needs no lock, since files are replaced whole."""
    if name in BUILT_IN:
        return Pool(profile, _built_in(profile, name)[0])
    project, path, _ = locate(profile, name)
    document = _document(path, project) or PoolFile(name=project, entries=[])
    part = Part(project, False, path, document)
    return Pool(profile, part.with_entries(with_privacy(profile, part.entries, project)))


def as_hermes_reads(profile: Profile, name: str) -> Pool:
    """Read `global` or `user` from Hermes' file alone, so that a fault in our record of it cannot stop Hermes.

    The entries have no ids, dates or flags, so the result must never be committed.
    """
    path = hermes_files.path_of(profile, name)
    entries = [Entry(text=text) for text in hermes_files.read_texts(path)]
    return Pool(profile, Part(name, False, path, PoolFile(name=name, entries=entries)))


def stored_parts(profile: Profile) -> Iterator[Part]:
    """Every file of every pool, the archives as `stored_archive` gives them. One that is broken hides no other."""
    for name in all_names(profile):
        with suppress(Unreadable):
            yield read_pool(profile, name).part(archived=False)
        with suppress(Unreadable):
            if has_archive(profile, name):
                yield stored_archive(name, archive_path(profile, name))


def unrecorded_edits(profile: Profile, part: Part) -> list[Edit]:
    """What Hermes or an editor has done to `global` or `user` that the history does not have yet."""
    record = _document(record_path(profile, part.pool), part.pool)
    return edits_between(part.label, record.entries, part.entries) if record else []


def new_notes(profile: Profile) -> NewNotes:
    return NewNotes(profile, lambda: (entry for part in stored_parts(profile) for entry in part.entries))


def expect_from_hermes(profile: Profile, name: str, text: str, audience: Audience | None) -> None:
    """Record the audience of a new global or user text before Hermes writes it, which it may do much later."""
    entry = for_audience(profile, name, Entry(id=id_from_text(text), text=text), audience)
    if not entry.private:
        return
    with locked(profile):
        notes = new_notes(profile)
        if entry.is_declared_private:
            notes.remember(name, [notes.known.narrowed(entry, name)], _built_in(profile, name)[0].entries)
        else:
            notes.expect(entry)
        notes.save()


def _remember_past_entries(profile: Profile, notes: NewNotes, parts: Sequence[Part]) -> None:
    """Note the private texts that only the history still has."""
    entries_now = {part.label: part.entries for part in parts}
    seen = {entry.text for part in parts for entry in part.entries}
    for edit in (edit for change in changes(profile) for edit in change.edits):
        for entry in reversed(edit.entries):  # The newest word on a text holds.
            if entry.text not in seen and entry.private:
                older = [each for each in entries_now.get(edit.label, ()) if each.updated < entry.updated]
                notes.remember(edit.pool, [entry], older, keeps_existing_public=False)
            seen.add(entry.text)
    notes.add([Note(text=_HISTORY_WAS_READ)])


def remember_all_private(profile: Profile) -> None:
    """Bring the record of private texts up to date with audiences that were set by hand or by an earlier release."""
    notes = new_notes(profile)
    parts = [part.with_entries(with_privacy(profile, part.entries, part.pool)) for part in stored_parts(profile)]
    for part in parts:
        notes.remember(part.pool, part.entries, part.entries)
    if _HISTORY_WAS_READ not in notes.known.notes:
        _remember_past_entries(profile, notes, parts)
    notes.save()


def _renew_earlier_notes(profile: Profile) -> None:
    """Once, give the notes of an earlier release their pools and marks. The caller holds the write lock."""
    notes = private_texts(profile).notes
    if notes and _HISTORY_WAS_READ not in notes:
        remember_all_private(profile)


def _update_record(profile: Profile, name: str, source: str = OUTSIDE) -> Pool:
    """Bring our record of `global` or `user` up to date with Hermes' file. The caller holds the write lock."""
    part, record = _built_in(profile, name)
    notes = new_notes(profile)
    if record:  # Before the record forgets an entry that has left the file.
        notes.remember(name, record.entries, record.entries)
        part = part.with_entries([notes.known.narrowed(entry, name) for entry in part.entries])
    notes.remember(name, part.entries, part.entries)
    notes.save()
    if record is None or record.entries != part.entries:
        with ExitStack() as stack:
            if record and (edits := edits_between(name, record.entries, part.entries)):
                change = Change(source=source, action="edit", edits=edits, sizes={name: size(record.entries)})
                stack.enter_context(recording(profile, change))
            save(record_path(profile, name), part.document)
    return Pool(profile, part)


@contextmanager
def locked(profile: Profile, *names: str) -> Iterator[dict[str, Pool]]:
    """The named pools, read afresh, while nobody else may write.

    One lock covers all pools: a write takes about a millisecond, and a change may span several.
    Hermes' locks come first, so that waiting for Hermes does not hold up project writes.
    """
    with ExitStack() as stack:
        for name in BUILT_IN:
            if name in names:
                stack.enter_context(file_lock(Path(f"{hermes_files.path_of(profile, name)}.lock")))
        stack.enter_context(file_lock(profile.files.write_lock))
        _renew_earlier_notes(profile)
        pools = {}
        for name in names:
            pools[name] = _update_record(profile, name) if name in BUILT_IN else read_pool(profile, name)
        yield pools


def observe(profile: Profile, name: str, source: str = OUTSIDE, seconds: float | None = None) -> None:
    """Record what Hermes or an editor has done to a built-in pool since we last saw it."""
    part, record = _built_in(profile, name)
    if record is None or record.entries != part.entries:
        with file_lock(profile.files.write_lock, seconds):
            _update_record(profile, name, source)


def observe_built_in(profile: Profile, seconds: float | None = None) -> None:
    """Observe both of Hermes' files where that is possible. Looking must work on a read-only disk too."""
    for name in BUILT_IN:
        with suppress(PoolsError):
            observe(profile, name, seconds=seconds)


def catch_up(profile: Profile) -> None:
    """Put what Hermes or an editor did to the global files into the history, without waiting long for a lock."""
    if profile.files.memories.exists():
        observe_built_in(profile, seconds=1)
