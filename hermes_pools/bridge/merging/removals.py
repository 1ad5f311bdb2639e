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
    last_seen, present = _LastSeen(base, path, known.seen), set(map(version_of, file.entries))
    listed = set(file.removed)
    by_hand = []
    if path in base.paths:
        # A commit that deleted an entry shows against the manifest or, failing that, against the commit last seen.
        by_hand = [each for each in (manifest.written_versions(path) if manifest else ()) if each not in present]
        missing = {link.version for link in known.links if link.upstream_digest} - present - listed - set(by_hand)
        by_hand += sorted(missing.intersection(map(version_of, last_seen.file.entries))) if missing else []
    # A removed entry that is back has been put back by a commit, unless the history was rewritten.
    back = present.intersection(known.removed)
    struck = back - set(last_seen.file.removed) if back else set()
    # Removals that only we remember come first, so the limit drops them, and machines do not keep restoring old ones.
    removed = dict.fromkeys([*(each for each in known.removed if each not in listed), *file.removed, *by_hand])
    return file.but(
        entries=[entry for entry in file.entries if version_of(entry) not in struck],
        removed=[each for each in removed if each not in present or each in struck][-MOST_REMOVALS:],
    )


def remove_versions(file: SharedPool, versions: Iterable[str]) -> SharedPool:
    """The file with these versions removed."""
    removed = dict.fromkeys([*file.removed, *versions])
    entries = [entry for entry in file.entries if version_of(entry) not in removed]
    return file.but(entries=entries, removed=list(removed)[-MOST_REMOVALS:])


def put_back(file: SharedPool, entry: SharedEntry) -> SharedPool:
    """The file with an entry that was removed from it. A removed version never returns, so it gets a new id."""
    taken = {entry.id, *(each.id for each in file.entries)}
    while entry.id in taken or version_of(entry) in file.removed:
        entry = entry.but(id=free_id(entry.id, entry.text, {entry.id}))
    return file.but(entries=[*file.entries, entry])
