"""What every step of planning starts from: the request, this machine's state, and upstream's pool files."""

from collections.abc import Mapping
from typing import NamedTuple

from ..pools.profile import Profile
from .consent import Scope
from .files import old_scripts
from .files.pool_files import SharedEntry, SharedPool, encode, owner_of, read_manifest, read_personal_pools, read_pools
from .files.snapshots import Committed, GitRules
from .gate.rules import Gate
from .merging.merge import SendMode
from .plan import OutgoingEdit, withdrawal_id
from .settings import Bridge
from .state import State


class PlanRequest(NamedTuple):
    send_mode: SendMode = SendMode.ALL
    for_checkout: bool = False  # Build on the checkout's pages, and not on the commit's.
    retire: str | None = None  # A machine whose files are to go.
    withdraw: frozenset[str] = frozenset()  # What is to go, each by its `withdrawal_id`.

    def withdraws(self, path: str, text: str = "") -> bool:
        """Whether the user has asked to take back this entry or, without a text, this file."""
        return bool(self.withdraw) and withdrawal_id(path, text) in self.withdraw


class PlannedFile(NamedTuple):
    """What a step wants a pool file to be."""

    label: str  # What messages call it.
    pool: SharedPool | None  # None deletes the file.


def _texts_by_id(pool: SharedPool | None) -> dict[str, str]:
    if pool is None:
        return {}
    return {entry.id: entry.in_full for entry in pool.entries}


class Upstream:
    """The pool files of the commit that a plan builds on. `edited` are those that were changed through a page."""

    def __init__(self, base: Committed, edited: dict[str, SharedPool]) -> None:
        self.base = base
        self.edited = edited
        self.pools = read_pools(base) | old_scripts.inherited_pools(base) | read_personal_pools(base) | edited
        self.manifest = read_manifest(base)

    def entries(self, path: str) -> list[SharedEntry]:
        if path not in self.pools:
            return []
        return self.pools[path].entries

    def planned(self, label: str, path: str, pool: SharedPool) -> PlannedFile:
        """The file with this content. One with nothing to say is not made, and only a project's is kept."""
        is_project_upstream = path in self.pools and not owner_of(path)
        if pool.entries or pool.removed or is_project_upstream:
            return PlannedFile(label, pool)
        return PlannedFile(label, None)

    def pools_after(self, planned: Mapping[str, PlannedFile]) -> dict[str, SharedPool]:
        """Every pool file, once the planned ones are written."""
        pools = dict(self.pools)
        for path, file in planned.items():
            if file.pool is None:
                pools.pop(path, None)
            else:
                pools[path] = file.pool
        return pools

    def _is_committed(self, path: str, pool: SharedPool) -> bool:
        if path in self.edited or path not in self.pools or path not in self.base.paths:
            return False
        return dict(pool) == dict(self.pools[path])

    def encoded(self, planned: Mapping[str, PlannedFile]) -> dict[str, bytes | None]:
        """The bytes of the edited and the planned files. One whose content is unchanged keeps its formatting."""
        files: dict[str, bytes | None] = {path: encode(pool, path) for path, pool in self.edited.items()}
        for path, file in planned.items():
            if file.pool is None:
                files[path] = None
            elif self._is_committed(path, file.pool):
                files[path] = self.base.read(path)
            else:
                files[path] = encode(file.pool, path)
        return files

    def outgoing_edits(self, path: str, file: PlannedFile) -> list[OutgoingEdit]:
        old = _texts_by_id(self.pools.get(path))
        new = _texts_by_id(file.pool)
        return [
            OutgoingEdit(file.label, path, old.get(entry_id), new.get(entry_id))
            for entry_id in old | new
            if old.get(entry_id) != new.get(entry_id)
        ]


class PlanInputs(NamedTuple):
    profile: Profile
    bridge: Bridge
    state: State  # As the last run has left it, with today's consent.
    scope: Scope
    machine: str
    upstream: Upstream
    rules: GitRules
    gate: Gate  # The one thing that steps add to: it lists what it has withheld.
    request: PlanRequest

    def withdrawn_on_request(self, path: str) -> list[SharedEntry]:
        return [entry for entry in self.upstream.entries(path) if self.request.withdraws(path, entry.text)]
