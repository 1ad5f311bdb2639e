"""The one check of all that a push would leave in a repository, whichever feature or machine has written each file.

The gate's rules keep a text from going out. This looks at what is there already. What this machine has published and
has since taken back is withdrawn, wherever it lies by now. Anything else that must not be there is named.
"""

from collections import defaultdict
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from ..base.errors import Unreadable, command
from ..base.strings import digest, excerpt
from ..pools.catalog import all_names
from ..pools.comparing import text_digest
from ..pools.entries import Entry
from ..pools.privacy import private_texts
from ..pools.store import read_pool
from . import layout
from .file_merge import FileMerge
from .files.page import read_page
from .files.pool_files import SCRIPTS, SharedEntry, SharedPool, is_project_file, owner_of
from .files.snapshots import Committed
from .gate.rules import Gate
from .gate.taken_back import PURGED
from .local_files import forbids
from .merging.merge import IncomingEdit
from .merging.removals import remove_versions
from .plan import Leftover, withdrawal_id
from .plan_inputs import PlanInputs, PlannedFile
from .state import State, version_of

_SAME = "has the same text as an entry that is not for this repository"
_ALIKE = "has most of the words of an entry that is not for this repository"


class UnwantedProjects(NamedTuple):
    planned: dict[str, PlannedFile]
    leftovers: list[Leftover]
    state: State


def unwanted_projects(inputs: PlanInputs, state: State) -> UnwantedProjects:
    """The projects that a hub had before they were isolated or deleted. Others may use them, so they go on request."""
    upstream = inputs.upstream.pools
    isolated = inputs.scope.isolated_files(upstream, inputs.state)
    deleted = {path: name for path, name in state.deleted.items() if is_project_file(path)}
    planned, leftovers, staying = {}, [], set()
    for path, name in (deleted | isolated).items():
        if inputs.request.withdraws(path):
            for file in sorted(upstream.keys() & layout.files_of_project(path)):
                planned[file] = PlannedFile(name, None)
        elif path in isolated:
            staying.add(name)
            reason = f'belongs to "{name}", which is isolated on this machine'
            leftovers.append(Leftover(path, path, "", reason, is_exposed=True))
        elif upstream[path].folder is None:
            leftovers.append(Leftover(path, path, "", f'belongs to "{name}", which was deleted here'))
    # Another project may take a path that is free, and must not be mistaken for the one that had it.
    gone = {project.pool for project in inputs.scope.isolated} - staying
    remembered = {path: each for path, each in state.pools.items() if each.project not in gone}
    return UnwantedProjects(planned, leftovers, state.with_changes(pools=remembered))


class CheckedPools(NamedTuple):
    planned: dict[str, PlannedFile]  # The files from which entries are withdrawn.
    incoming: dict[str, list[IncomingEdit]]  # What may still be offered here.
    leftovers: list[Leftover]
    state: State


def _exposed(where: str, path: str, text: str, reason: str, next_step: str) -> Leftover:
    keep = command("bridge", "allow", digest(text)[:8])
    step = f"{next_step} -- or, if it may stay: {keep}"
    return Leftover(where, path, text, reason, is_exposed=True, next_step=step)


class _EntryCheck:
    """Says of each published entry whether it may stay."""

    def __init__(self, inputs: PlanInputs, state: State, merges: dict[str, FileMerge], just_purged: set[str]) -> None:
        self.inputs = inputs
        self.gate = inputs.gate
        self.state = state
        self.merges = merges
        self.just_purged = just_purged
        self.purged = set(state.purged)
        self.private = private_texts(inputs.profile)
        self.local = cache(self._local)
        self.linked_ids = cache(self._linked_ids)

    def _local(self, pool: str) -> dict[str, Entry]:
        return {entry.text: entry for entry in read_pool(self.inputs.profile, pool).entries}

    def _linked_ids(self, project: str) -> dict[str, set[str]]:
        """The ids that the project's entries had here when they were last in step, by their text's digest."""
        ids = defaultdict(set)
        for path, known in self.inputs.state.files_of(project).items():
            links = known.links
            if path in self.merges:
                links = self.merges[path].links_before
            for link in links:
                ids[link.local_text].add(link.local_id)
        return ids

    def _is_taken_back(self, project: str, path: str, text: str) -> bool:
        """Whether this machine has removed, purged or narrowed the entry, in whichever of the project's files."""
        key, note = text_digest(text), self.private.about(text)
        if note and forbids(note, path) and (ids := self.linked_ids(project).get(key)):
            entry = self.local(project).get(text)
            return note.entry in ids or bool(entry and entry.is_declared_private)
        # A removal stays within one audience: the text may have left a team's file only because it is now for `me`.
        other = self.merges.get(layout.in_other_state(path))
        is_removed = key in self.just_purged or bool(other and key in other.taken_back)
        return is_removed and text not in self.local(project)

    def _is_purged(self, text: str) -> bool:
        """Whether it was purged, and nobody has saved it here again."""
        if not self.purged or text_digest(text) not in self.purged:
            return False
        return not any(text in self.local(pool) for pool in all_names(self.inputs.profile))

    def _fault(self, text: str, path: str) -> str:
        """Why a text must not be in this file, if it must not."""
        note = self.private.about(text)
        if note and forbids(note, path):
            return _SAME
        if self._is_purged(text):
            return PURGED
        if note or not self.private.has_declared:  # A text with a privacy note was judged when it got that.
            return ""
        if any(forbids(repeated, path) for repeated in self.private.repeated_by(text)):
            return _ALIKE
        return ""

    def _how_to_remove(self, path: str, text: str) -> str:
        owner = owner_of(path)
        if owner and owner[1] not in (self.inputs.machine, SCRIPTS):
            retire = command("bridge", "retire", owner[1])
            return f"Remove it on the machine {owner[1]} or, if that is gone, run: {retire}"
        return f"To take it back: {command('bridge', 'withdraw', withdrawal_id(path, text))}"

    def _widened(self, path: str) -> set[str]:
        """The texts that another of the user's machines has given to the team. That waits for approval here."""
        widened = set()
        for personal in layout.in_both_states(layout.personal(layout.for_team(path))):
            if personal in self.merges:
                edits = self.merges[personal].incoming
                widened |= {edit.before.text for edit in edits if edit.before and not edit.after}
        return widened

    def sort_out(self, path: str, pool: SharedPool) -> tuple[list[SharedEntry], list[Leftover]]:
        """The entries of one file that this machine withdraws, and those that it can only name."""
        project, widened = "", set[str]()
        if path in self.state.pools and not owner_of(path):
            project = self.state.pools[path].project
            widened = self._widened(path)
        withdrawn, exposed = [], []
        for shared in pool.entries:
            text = shared.text
            if self.inputs.request.withdraws(path, text):
                withdrawn.append(shared)
            elif text in widened:
                continue
            elif project and self._is_taken_back(project, path, text):
                withdrawn.append(shared)
            elif (fault := self._fault(text, path)) and not self.gate.is_allowed(text):
                where = f"entry {excerpt(shared.id)} of {path}"
                exposed.append(_exposed(where, path, text, fault, self._how_to_remove(path, text)))
        return withdrawn, exposed


def _without_offers_of(
    edits: list[IncomingEdit], withdrawn: list[SharedEntry], exposed: list[Leftover]
) -> list[IncomingEdit]:
    """The edits that may be offered. Once approved, an exposed text would pass for this machine's own, and public."""
    ids = {entry.id for entry in withdrawn}
    texts = {leftover.text for leftover in exposed}
    return [edit for edit in edits if edit.upstream_id not in ids and not (edit.after and edit.after.text in texts)]


def check_pool_files(
    inputs: PlanInputs, state: State, pools: dict[str, SharedPool], merges: dict[str, FileMerge], just_purged: set[str]
) -> CheckedPools:
    """Check the pool files as the `merges` have left them. `just_purged` are the texts purged since the last sync."""
    check = _EntryCheck(inputs, state, merges, just_purged)
    incoming = {path: merge.incoming for path, merge in merges.items()}
    planned, leftovers = {}, []
    for path, pool in pools.items():
        withdrawn, exposed = check.sort_out(path, pool)
        leftovers += exposed
        if path in incoming:
            incoming[path] = _without_offers_of(incoming[path], withdrawn, leftovers)
        if not withdrawn:
            continue
        label = pool.name
        pool = remove_versions(pool, map(version_of, withdrawn))
        if known := state.pools.get(path):  # If the push fails, the next sync still has to do this.
            label = known.pool
            state = state.with_pools({path: known.with_changes(removed=pool.removed)})
        if owner_of(path):  # It has one writer, and so lists no removals.
            pool = pool.with_changes(removed=[])
        planned[path] = inputs.upstream.planned(label, path, pool)
    return CheckedPools(planned, incoming, leftovers, state)


def _fault_of_document(gate: Gate, document: str, *, counts_removals: bool) -> str:
    if reason := gate.taken_back.reason_against(document, counts_removals=counts_removals):
        return reason
    if gate.gives_away(document):
        return _ALIKE
    return ""


def check_mirrors(inputs: PlanInputs, planned: set[str], own: set[str]) -> tuple[list[str], list[Leftover]]:
    """The paths of this machine's mirrors that have to go, and the mirrors of others that it can only name."""
    base = inputs.upstream.base
    withdrawn, leftovers = [], []
    for path in sorted(filter(layout.is_mirror, base.paths)):
        if path in planned:  # It goes, or it has passed the gate.
            continue
        document = (base.read(path) or b"").decode(errors="replace")
        fault = _fault_of_document(inputs.gate, document, counts_removals=True)
        if fault and path in own:
            withdrawn.append(path)
        elif fault and not inputs.gate.is_allowed(document):
            next_step = "Change its source on the machine that has it, and sync"
            leftovers.append(_exposed(path, path, document, fault, next_step))
    return withdrawn, leftovers


def _typed_text(base: Committed, path: str) -> str | None:
    """The part of a file that people write themselves."""
    if path != layout.CONTEXT and (page := read_page(base, path)):
        return page.notes
    return base.text(path)


def check_notes(inputs: PlanInputs, state: State) -> list[Leftover]:
    """Check the files that people write. A fact may well be removed because one of them says it now."""
    if not (private_texts(inputs.profile).has_declared or state.purged):
        return []
    leftovers = []
    for path in (layout.CONTEXT, layout.TEMPLATE, layout.AGENTS_PAGE):
        with suppress(Unreadable):  # Planning the pages reports that.
            text = _typed_text(inputs.upstream.base, path)
            if not text or inputs.gate.is_allowed(text):
                continue
            if fault := _fault_of_document(inputs.gate, text, counts_removals=False):
                leftovers.append(_exposed(path, path, text, fault, "Take it out of that file, and push"))
    return leftovers
