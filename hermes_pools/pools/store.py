"""Reading pools, and writing them under a lock, history first."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ..base.documents import dump, load, save
from ..base.errors import PoolsError, Refused, Unreadable, command
from ..base.files import MAX_ARCHIVE_BYTES, write_bytes
from ..base.locks import file_lock
from . import hermes_files
from .catalog import all_names, archive_path, locate, selector, with_archives
from .entries import ArchiveFile, Budget, Entry, PoolFile, completed, size
from .history import Change, Edit, changes, edits_between, recording
from .names import BUILT_IN, GLOBAL, archive_of, is_archive, kind_of, project_of
from .privacy import Note, add_notes, after_change, is_unnoted, private_notes, private_texts, remember, with_privacy
from .profile import Profile

OUTSIDE = "outside"
WRITE_LOCK = "write.lock"


class NoArchive(Refused):
    def __init__(self, name: str) -> None:
        super().__init__(f'"{name}" is Hermes\' own and has no archive, so nothing was done. Only a project has one.')


class Pool(NamedTuple):
    name: str
    path: Path
    limit: int
    document: PoolFile

    @property
    def kind(self) -> str:
        return kind_of(self.name)

    @property
    def entries(self) -> list[Entry]:
        return self.document.entries

    @property
    def budget(self) -> Budget:
        return Budget(size(self.entries), self.limit)

    @property
    def title(self) -> str:
        return f"{self.name} [{self.budget}]"

    def holding(self, entries: Sequence[Entry]) -> "Pool":
        return self._replace(document=self.document.but(entries=list(entries)))


def record_path(profile: Profile, name: str) -> Path:
    """Where we keep the ids, dates and flags of the entries of `global` or `user`."""
    return profile.ledger / f"{name}.json"


def _document(path: Path, name: str, model: type[PoolFile] = PoolFile) -> PoolFile | None:
    document = load(path, model)
    return document and document.but(name=name, entries=completed(document.entries, path))


def _built_in(profile: Profile, name: str) -> tuple[Pool, PoolFile | None]:
    path = hermes_files.path_of(profile, name)
    record = _document(record_path(profile, name), name)
    entries = hermes_files.reconcile(record.entries if record else [], hermes_files.read_texts(path))
    entries = with_privacy(profile, entries)
    document = record.but(entries=entries) if record else PoolFile(name=name, entries=entries)
    return Pool(name, path, profile.limit(name), document), record


def as_stored(profile: Profile, name: str) -> Pool:
    """A project's pool or archive with only the private flags that its file has.

    Finding the others takes seconds in a full archive. Put an entry through `with_privacy` before anyone sees it.
    """
    project, path, _ = locate(profile, project_of(name))
    if not is_archive(name):
        document = _document(path, project) or PoolFile(name=project, entries=[])
        return Pool(project, path, profile.limit(project), document)
    path = archive_path(profile, project)
    document = _document(path, project, ArchiveFile) or ArchiveFile(name=project, entries=[])
    return Pool(archive_of(project), path, MAX_ARCHIVE_BYTES, document)


def read_pool(profile: Profile, name: str) -> Pool:
    """Read a pool or an archive. That needs no lock, since files are replaced whole. Without a file it is empty."""
    if name in BUILT_IN:
        return _built_in(profile, name)[0]
    pool = as_stored(profile, name)
    return pool.holding(with_privacy(profile, pool.entries))


def read_archive(profile: Profile, name: str) -> Pool:
    if name in BUILT_IN:
        raise NoArchive(name)
    return read_pool(profile, archive_of(name))


def readable_pools(profile: Profile) -> Iterator[Pool]:
    for name in with_archives(profile, all_names(profile)):
        with suppress(Unreadable):
            yield read_pool(profile, name)


def unrecorded_edits(profile: Profile, pool: Pool) -> list[Edit]:
    """What Hermes or an editor has done to `global` or `user` that the history does not have yet."""
    record = _document(record_path(profile, pool.name), pool.name)
    return edits_between(pool.name, record.entries, pool.entries) if record else []


def remember_private(profile: Profile, name: str, entries: Sequence[Entry], beside: Sequence[Entry]) -> None:
    """Put those of the entries that are private into the record of private texts, if they are not there yet."""
    if not any(entry.private for entry in entries):
        return
    known = private_texts(profile)
    if unnoted := [entry for entry in entries if is_unnoted(known, entry)]:
        notes = private_notes(name, unnoted, beside)
        remember(profile, notes, lambda: (entry for pool in readable_pools(profile) for entry in pool.entries))


def as_hermes_reads(profile: Profile, name: str) -> Pool:
    """Read `global` or `user` from Hermes' file alone, so that a fault in our record of it cannot stop Hermes.

    The entries have no ids, dates or flags, so the result must never be committed.
    """
    path = hermes_files.path_of(profile, name)
    entries = [Entry(text=text) for text in hermes_files.read_texts(path)]
    return Pool(name, path, profile.limit(name), PoolFile(name=name, entries=entries))


def _update_record(profile: Profile, name: str, source: str = OUTSIDE) -> Pool:
    """Bring our record of `global` or `user` up to date with Hermes' file. The caller holds the write lock."""
    pool, record = _built_in(profile, name)
    if record:  # Before the record forgets an entry that has left the file.
        remember_private(profile, name, record.entries, record.entries)
        pool = pool.holding(with_privacy(profile, pool.entries))
    if record is None or record.entries != pool.entries:
        remember_private(profile, name, pool.entries, pool.entries)
        with ExitStack() as stack:
            if record and (edits := edits_between(name, record.entries, pool.entries)):
                change = Change(source=source, action="edit", edits=edits, sizes={name: size(record.entries)})
                stack.enter_context(recording(profile, change))
            save(record_path(profile, name), pool.document)
    return pool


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
        stack.enter_context(file_lock(profile.ledger / WRITE_LOCK))
        yield {name: _update_record(profile, name) if name in BUILT_IN else read_pool(profile, name) for name in names}


def observe(profile: Profile, name: str, source: str = OUTSIDE, seconds: float | None = None) -> None:
    """Record what Hermes or an editor has done to a built-in pool since we last saw it."""
    pool, record = _built_in(profile, name)
    if record is None or record.entries != pool.entries:
        with file_lock(profile.ledger / WRITE_LOCK, seconds):
            _update_record(profile, name, source)


def _write(profile: Profile, pool: Pool, entries: Sequence[Entry]) -> None:
    document = pool.holding(entries).document
    if is_archive(pool.name) and not (home := locate(profile, document.name)).exists:
        save(home.path, PoolFile(name=home.name, entries=[]))  # A project is known by its pool's file.
    if pool.name not in BUILT_IN:
        save(pool.path, document)
        return
    record = record_path(profile, pool.name)
    data = dump(document, record)
    texts = {entry.text for entry in pool.entries}
    if secret := [entry for entry in entries if entry.private and entry.text not in texts]:
        # After a crash between the two files, these must not turn up without their flag.
        save(record, pool.holding([*pool.entries, *secret]).document)
    if [entry.text for entry in entries] != [entry.text for entry in pool.entries]:
        write_bytes(pool.path, hermes_files.serialise(entries))
    write_bytes(record, data)


def _settle_privacy(profile: Profile, pool: Pool, entries: Sequence[Entry], change: Change) -> Sequence[Entry]:
    """Record what is private before and after a change, and flag the entries that take private words over."""
    remember_private(profile, pool.name, pool.entries, pool.entries)
    flagged, public = after_change(profile, pool.entries, entries, is_from_teammate=bool(change.tickets))
    add_notes(profile, public)
    remember_private(profile, pool.name, flagged, flagged)
    return flagged


def commit(profile: Profile, revised: Sequence[tuple[Pool, Sequence[Entry]]], change: Change) -> Change:
    """Give pools that `locked` has read their new entries, as one change in the history."""
    revised = [(pool, _settle_privacy(profile, pool, entries, change)) for pool, entries in revised]
    edits = {pool.name: edits_between(pool.name, pool.entries, entries) for pool, entries in revised}
    revised = [(pool, entries) for pool, entries in revised if edits[pool.name]]
    change = change.but(
        edits=[edit for each in edits.values() for edit in each],
        sizes={pool.name: size(pool.entries) for pool, _ in revised},
    )
    if not change.pools and not change.undoes:
        return change
    # An entry on its way between pools is written to the new one before it leaves the old one.
    gains: list[tuple[Pool, Sequence[Entry]]] = []
    losses: list[tuple[Pool, Sequence[Entry]]] = []
    for pool, entries in revised:
        lost = [edit.before for edit in edits[pool.name] if edit.before and not edit.after]
        if lost and len(revised) > 1 and any(not edit.before for edit in edits[pool.name]):
            gains.append((pool, [*entries, *lost]))
            pool = pool.holding([*entries, *lost])
        (losses if lost else gains).append((pool, entries))
    with recording(profile, change) as begun:
        for pool, entries in gains + losses:
            _write(profile, pool, entries)
            begun()
    return change


def observe_built_in(profile: Profile, seconds: float | None = None) -> None:
    """Observe both of Hermes' files where that is possible. Looking must work on a read-only disk too."""
    for name in BUILT_IN:
        with suppress(PoolsError):
            observe(profile, name, seconds=seconds)


def catch_up(profile: Profile) -> None:
    """Put what Hermes or an editor did to the global files into the history, without waiting long for a lock."""
    if profile.memories.exists():
        observe_built_in(profile, seconds=1)


def is_nearly_full(pool: Pool) -> bool:
    return pool.budget.chars * 10 > pool.limit * 9


def room_remedy(pool: Pool) -> str:
    if pool.name == GLOBAL:
        return f"Move project facts out with: {command('triage')}"
    return f"Shorten or remove entries; see them with: {command('show', *selector(pool.name))}"


_HISTORY_WAS_READ = "history"  # In place of a digest, it marks that the history need not be read again.


def remember_all_private(profile: Profile) -> None:
    """Bring the record of private texts up to date with flags that were set by hand or by an earlier release."""
    pools = {pool.name: pool for pool in readable_pools(profile)}
    for pool in pools.values():
        remember_private(profile, pool.name, pool.entries, pool.entries)
    if _HISTORY_WAS_READ in private_texts(profile).notes:
        return
    seen = {entry.text for pool in pools.values() for entry in pool.entries}
    notes = []
    for edit in (edit for change in changes(profile) for edit in change.edits):
        for entry in reversed(edit.entries):  # The newest word on a text holds.
            if entry.text not in seen and is_unnoted(private_texts(profile), entry):
                beside = pools[edit.pool].entries if edit.pool in pools else []
                notes += private_notes(edit.pool, [entry], (each for each in beside if each.updated < entry.updated))
            seen.add(entry.text)
    add_notes(profile, [*notes, Note(text=_HISTORY_WAS_READ, private=False)])
