"""Planning the pool files that have one writer: each machine's `global` and `user`, and the old scripts' facts."""

from typing import NamedTuple

from ..pools.catalog import all_names
from ..pools.comparing import text_digest
from ..pools.entries import Entry
from ..pools.names import BUILT_IN
from ..pools.store import read_pool
from . import layout
from .consent import siblings
from .files import old_scripts
from .files.pool_files import SCRIPTS, SharedPool, machine_file, owner_of
from .local_files import LocalFile, LocalMemory, marked_private, through_gate
from .merging.merge import SendMode, own_file, removed_texts
from .plan import Leftover
from .plan_inputs import PlanInputs, PlannedFile


def hand_over_script_facts(inputs: PlanInputs) -> dict[str, PlannedFile]:
    """The files of the old scripts' facts, without those that a pool has taken over or that the gate stops."""
    upstream = inputs.upstream
    paths = [path for path in upstream.pools if old_scripts.is_scripts_file(path) or path not in upstream.base.paths]
    if not paths:
        return {}
    local: list[Entry] = []
    for name in all_names(inputs.profile):
        local += read_pool(inputs.profile, name).entries
    elsewhere = []
    for path, pool in upstream.pools.items():
        if path not in paths:
            elsewhere += [entry.text for entry in pool.entries]

    planned = {}
    for path in paths:
        taken_over = [entry.text for entry in local if entry.is_declared_private]
        # A local entry replaces the scripts' copy only if this run may publish it.
        if old_scripts.is_scripts_file(path) and inputs.request.send_mode is SendMode.ALL:
            taken_over += [entry.text for entry in local if not entry.private]
        pool = old_scripts.without(upstream.pools[path], taken_over + elsewhere)
        stopped = []
        for entry in pool.entries:
            if inputs.gate.stops_entry(SCRIPTS, Entry(text=entry.text), published=path in upstream.base.paths):
                stopped.append(entry.text)
        planned[path] = upstream.planned(SCRIPTS, path, old_scripts.without(pool, stopped))
    return planned


class OwnFiles(NamedTuple):
    """This machine's files for `global` and `user`."""

    planned: dict[str, PlannedFile]
    leftovers: list[Leftover]
    removed: dict[str, list[str]]  # For `State.removed_own`.


def _removed_from(inputs: PlanInputs, local: LocalFile) -> list[str]:
    """The digests of the texts that this machine has ever taken out of one of its own files."""
    taken_back = [*inputs.withdrawn_on_request(local.path), *marked_private(inputs, local)]
    changes = local.changes.with_removed(local.changes.unwritten | {text_digest(each.text) for each in taken_back})
    return removed_texts(local.entries, inputs.state.removed_own.get(local.label, []), changes)


def plan_own_files(inputs: PlanInputs, memory: LocalMemory) -> OwnFiles:
    planned, leftovers, removed_own = {}, [], dict(inputs.state.removed_own)
    for path, local in memory.files.items():
        if not owner_of(path):
            continue
        removed_own[local.label] = _removed_from(inputs, local)
        removed = set(removed_own[local.label])
        published = inputs.upstream.entries(path)
        is_withheld = through_gate(inputs, local, published, removed)
        entries, absent = own_file(local.entries, published, removed, is_withheld, inputs.request.send_mode)
        pool = SharedPool(name=local.part.pool, entries=local.with_audience_marks(entries))
        planned[path] = inputs.upstream.planned(local.label, path, pool)
        leftovers += local.leftovers(absent)
    return OwnFiles(planned, leftovers, removed_own)


def _for_both_audiences(kind: str, machine: str) -> list[str]:
    path = machine_file(kind, machine)
    return [path, layout.personal(path)]


def files_to_delete(inputs: PlanInputs) -> dict[str, PlannedFile]:
    """This machine's files that none of its clones exports any more, and those of a machine that is being retired."""
    deleted: dict[str, PlannedFile] = {}
    for kind in BUILT_IN:
        paths = sorted(inputs.upstream.pools.keys() & _for_both_audiences(kind, inputs.machine))
        if not paths or inputs.bridge.exports(kind):
            continue
        clones = siblings(inputs.profile, inputs.bridge, inputs.scope.consent.addresses)
        if not any(other.exports(kind) for other, _ in clones):
            deleted |= dict.fromkeys(paths, PlannedFile(kind, None))
    if retired := inputs.request.retire:
        for kind in BUILT_IN:
            deleted |= dict.fromkeys(_for_both_audiences(kind, retired), PlannedFile(f"{kind} ({retired})", None))
    return deleted
