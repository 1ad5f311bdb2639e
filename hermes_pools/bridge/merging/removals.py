"""Which entries of a project's file have been removed, whatever has since happened to git's history."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from ...base.errors import Unreadable
from ...base.files import decode
from ...pools.entries import free_id
from ..files.pool_files import Manifest, SharedEntry, SharedPool, parse_pool
from ..files.snapshots import Committed
from ..state import PoolState, version_of

MOST_REMOVALS = 10_000


class _LastSeen:
    """The file as this machine last saw it, if upstream has only moved forward since. Git is asked on demand."""

    def __init__(self, base: Committed, path: str, seen: str) -> None:
        self._base, self._path, self._seen = base, path, seen

    @cached_property
    def file(self) -> SharedPool:
        git, tip = self._base.git, self._base.commit
        if self._seen and tip and git.contains(tip, self._seen):
            deletions = ("log", "--format=%H", "--no-renames", "--diff-filter=D", f"{self._seen}..{tip}")
            [data] = git.blobs([f"{self._seen}:{self._path}"])
            # Deleting the whole file removes no entry.
            if data and not git.ask(*deletions, "--", f":(literal){self._path}"):
                with suppress(Unreadable):
                    return parse_pool(decode(data, self._path), self._path)
        return SharedPool(entries=[])


def with_removals(
    base: Committed, manifest: Manifest | None, path: str, file: SharedPool, known: PoolState
) -> SharedPool:
    """The file with every known removal in its `removed`, and without the removed entries."""
    last_seen = _LastSeen(base, path, known.seen)
    present = set(map(version_of, file.entries))
    listed = set(file.removed)

    # A commit that deleted an entry shows against the manifest or, failing that, against the commit last seen.
    by_hand = []
    if path in base.paths:
        if manifest:
            by_hand = [version for version in manifest.written_versions(path) if version not in present]
        linked = {link.version for link in known.links if link.upstream_digest}
        if missing := linked - present - listed - set(by_hand):
            by_hand += sorted(missing.intersection(map(version_of, last_seen.file.entries)))

    # A removed entry that is back goes again, unless a commit since the last sync has put it back.
    still_removed = present.intersection(known.removed)
    if still_removed:
        still_removed -= set(last_seen.file.removed)

    # Removals that only we remember come first, so the limit drops them, and machines do not keep restoring old ones.
    only_known_here = [version for version in known.removed if version not in listed]
    removed = dict.fromkeys([*only_known_here, *file.removed, *by_hand])
    put_back_by_commit = present - still_removed
    return file.with_changes(
        entries=[entry for entry in file.entries if version_of(entry) not in still_removed],
        removed=[version for version in removed if version not in put_back_by_commit][-MOST_REMOVALS:],
    )


def remove_versions(file: SharedPool, versions: Iterable[str]) -> SharedPool:
    """The file without the entries that have these versions, and with the versions in its list of removals."""
    removed = dict.fromkeys([*file.removed, *versions])
    entries = [entry for entry in file.entries if version_of(entry) not in removed]
    return file.with_changes(entries=entries, removed=list(removed)[-MOST_REMOVALS:])


def put_back(file: SharedPool, entry: SharedEntry) -> SharedPool:
    """The file with an entry that was removed from it. A removed version never returns, so it gets a new id."""
    taken = {entry.id, *(each.id for each in file.entries)}
    while entry.id in taken or version_of(entry) in file.removed:
        entry = entry.with_changes(id=free_id(entry.id, entry.text, {entry.id}))
    return file.with_changes(entries=[*file.entries, entry])
