"""The one way to change memory.

    with transaction(profile, "shop") as pools:
        apply(pools["shop"], operations)
        pools.commit(Change(source="cli", action="add"))

Until the commit, all is in memory: see revision.py. The commit settles who may read each new text, adds a line to the
history, and then replaces the files.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from ..base.documents import dump, save
from ..base.files import write_bytes
from . import hermes_files
from .budget import size
from .catalog import locate
from .entries import Entry, PoolFile
from .history import Change, Edit, edits_between, recording
from .names import BUILT_IN
from .privacy import NewNotes
from .profile import Profile
from .revision import Revision
from .store import MayRead, Part, Pool, anyone, locked, new_notes, read_pool, record_path


class _FileWrite(NamedTuple):
    stored: Part  # As the file is until this is written.
    entries: list[Entry]


def _in_a_safe_order(writes: Sequence[_FileWrite], edits: dict[str, list[Edit]]) -> list[_FileWrite]:
    """The writes, so that an entry on its way between two files is in the new one before it leaves the old one.

    A file that both gains and loses entries is written twice. `edits` are those of each file, by its label.
    """
    gaining, losing = [], []
    for stored, entries in writes:
        lost = [edit.before for edit in edits[stored.label] if edit.before and not edit.after]
        gains = any(edit.before is None for edit in edits[stored.label])
        if not lost:
            gaining.append(_FileWrite(stored, entries))
        elif gains and len(writes) > 1:
            gaining.append(_FileWrite(stored, [*entries, *lost]))
            losing.append(_FileWrite(stored.with_entries([*entries, *lost]), entries))
        else:
            losing.append(_FileWrite(stored, entries))
    return gaining + losing


def _write_project_file(profile: Profile, stored: Part, entries: list[Entry]) -> None:
    if stored.archived:
        location = locate(profile, stored.pool)
        if not location.exists:  # A project is known by its pool's file.
            save(location.path, PoolFile(name=location.name, entries=[]))
    save(stored.path, stored.with_entries(entries).document)


def _write_hermes_file(profile: Profile, stored: Part, entries: list[Entry]) -> None:
    """Write MEMORY.md or USER.md, and our record of it."""
    record = record_path(profile, stored.pool)
    new_record = dump(
        stored.with_entries(entries).document, record
    )  # It may be too large, and then nothing is written.
    old_texts = [entry.text for entry in stored.entries]
    known = set(old_texts)
    new_private = [entry for entry in entries if entry.private and entry.text not in known]
    if new_private:  # A crash must not leave these in Hermes' file without their audience.
        save(record, stored.with_entries([*stored.entries, *new_private]).document)
    if [entry.text for entry in entries] != old_texts:
        write_bytes(stored.path, hermes_files.serialise(entries))
    write_bytes(record, new_record)


class Transaction(dict[str, Revision]):
    """The revision of each pool, which is read when it is first asked for."""

    def __init__(self, profile: Profile, pools: dict[str, Pool], may_read: MayRead, *, dry_run: bool) -> None:
        self._profile = profile
        self._pools = pools
        self._may_read = may_read
        self._dry_run = dry_run

    def __missing__(self, name: str) -> Revision:
        pool = self._pools.get(name) or read_pool(self._profile, name)
        self[name] = Revision(self._profile, pool, self._may_read)
        return self[name]

    def _settle_privacy(self, change: Change, released: Sequence[Entry]) -> NewNotes:
        """Give every entry of the revisions the audience that its words take. Returns what the record gains."""
        notes = new_notes(self._profile)
        for entry in released:
            notes.release(entry)
        for revision in self.values():
            for part, entries in revision.revised:
                notes.settle(part.pool, part.entries, entries, is_from_teammate=bool(change.receipts))
        for revision in self.values():
            name = revision.before.name
            revision.narrow(partial(notes.known.narrowed, pool=name))
            notes.remember(name, revision.stored, revision.stored)
        return notes

    def _save(self, change: Change) -> Change:
        """Record the change with its edits, and write each file that it changes."""
        writes, edits, all_edits = [], {}, []
        for revision in self.values():
            for part, entries in revision.revised:
                edits[part.label] = edits_between(part.label, part.entries, entries)
                all_edits += edits[part.label]
                if edits[part.label]:
                    writes.append(_FileWrite(part, entries))
        change = change.with_changes(edits=all_edits, sizes={part.label: size(part.entries) for part, _ in writes})
        if not change.pools and not change.undoes:
            return change
        with recording(self._profile, change) as part_is_written:
            for stored, entries in _in_a_safe_order(writes, edits):
                if stored.pool in BUILT_IN:
                    _write_hermes_file(self._profile, stored, entries)
                else:
                    _write_project_file(self._profile, stored, entries)
                part_is_written()
        return change

    def commit(self, change: Change, released: Sequence[Entry] = ()) -> Change:
        """Save all revisions as one change, and return it with its edits. A dry run saves nothing, and has none.

        Afterwards the revisions have their entries as stored. `released` are those that the user has just given to the
        team, whatever words they have.
        """
        notes = self._settle_privacy(change, released)
        if self._dry_run:
            return change
        notes.save()
        return self._save(change)

    def begin_next_change(self) -> None:
        """After a commit, go on from the projects' files as it has left them."""
        if not self._dry_run:
            self.clear()


@contextmanager
def transaction(
    profile: Profile, *names: str, may_read: MayRead = anyone, dry_run: bool = False
) -> Iterator[Transaction]:
    """Change the named pools, while nobody else may write. A dry run takes no lock."""
    if dry_run:
        yield Transaction(profile, {}, may_read, dry_run=True)
        return
    built_in = [name for name in names if name in BUILT_IN]  # Each of these has a lock of Hermes' own.
    with locked(profile, *built_in) as pools:
        yield Transaction(profile, pools, may_read, dry_run=False)
