"""What this machine has for each pool file of a repository, and which of it may leave."""

from collections.abc import Container, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..pools.audiences import is_narrower
from ..pools.comparing import text_digest
from ..pools.entries import Entry
from ..pools.names import BUILT_IN
from ..pools.privacy import Note, private_texts
from ..pools.store import Part, Pool, locked, read_pool
from . import layout
from .files.pool_files import SharedEntry, machine_file, owner_of, with_marks
from .labels import FileLabel
from .merging.local_changes import LocalChanges, RecentHistory, in_personal_terms
from .merging.matching import LocalProject, match_files
from .merging.merge import IsWithheld
from .plan import Leftover
from .plan_inputs import PlanInputs
from .state import SyncLink
from .verdicts import Verdict, verdicts_on

_ABSENT = "is published but no longer here, and no removal is on record"


class LocalFile:
    """What this machine has for one file upstream: a pool's loaded or archived entries, for the team or for `me`."""

    def __init__(self, path: str, part: Part, other_part: Part | None, history: RecentHistory) -> None:
        self.path = path
        self.part = part
        self.for_me = layout.is_personal(path)
        self.label = str(FileLabel(part.pool, part.archived, self.for_me))
        self.changes: LocalChanges = history.changes_to(part, for_me=self.for_me)
        self.entries = part.entries
        if self.for_me:
            self.entries = [in_personal_terms(entry) for entry in part.entries]
        self._other_part = other_part

    @cached_property
    def narrower_elsewhere(self) -> set[str]:
        """The texts that the pool has in its other state, and that are not for this file's readers."""
        if self._other_part is None:
            return set()
        readers = layout.audience_of(self.path)
        declared = [entry for entry in self._other_part.entries if entry.is_declared_private]
        return {entry.text for entry in declared if is_narrower(entry.audience, readers)}

    def with_audience_marks(self, entries: Sequence[SharedEntry]) -> list[SharedEntry]:
        """The entries as this file stores them. A personal one says that each is private, in case it is imported."""
        if not self.for_me:
            return list(entries)
        mine = {entry.text: entry for entry in self.part.entries if entry.audience == "me"}
        marked = []
        for shared in entries:
            if shared.text in mine:
                shared = with_marks(shared, mine[shared.text])
            marked.append(shared)
        return marked

    def leftovers(self, absent: Iterable[SharedEntry]) -> list[Leftover]:
        return [Leftover(self.label, self.path, entry.text, _ABSENT) for entry in absent]


class LocalMemory(NamedTuple):
    """The pools, the history and the verdicts, as they were at one moment. Each dictionary is by a file's path."""

    files: dict[str, LocalFile]
    verdicts: dict[str, dict[Path, Verdict]]
    projects: dict[str, LocalProject]
    history: RecentHistory


def _local_files(inputs: PlanInputs, pools: dict[str, Pool], history: RecentHistory) -> dict[str, LocalFile]:
    """Each file that these pools have or need upstream. `pools` are by their main file's path."""
    upstream = inputs.upstream.pools
    parts = {path: pool.part(archived=False) for path, pool in pools.items()}
    for path, pool in pools.items():
        archive = layout.archive_beside(path)
        is_upstream = archive in upstream or layout.personal(archive) in upstream
        if pool.name not in BUILT_IN and (pool.has_archive or is_upstream):
            parts[archive] = pool.part(archived=True)

    for_team, for_me = {}, {}
    for path, part in parts.items():
        other_part = parts.get(layout.in_other_state(path))
        for_team[path] = LocalFile(path, part, other_part, history)
        if not inputs.state.is_personal:
            continue
        personal = layout.personal(path)
        is_known = personal in upstream or personal in inputs.state.pools
        if is_known or any(entry.audience == "me" for entry in part.entries):
            for_me[personal] = LocalFile(personal, part, other_part, history)
    return for_team | for_me


def read_local_memory(inputs: PlanInputs) -> LocalMemory:
    """Read all that the bridge exports. A file that git ignores is left out."""
    profile, bridge, state = inputs.profile, inputs.bridge, inputs.state
    projects = match_files(inputs.scope.exported(bridge), inputs.upstream.pools, state)
    names = {machine_file(kind, inputs.machine): kind for kind in BUILT_IN if bridge.exports(kind)}
    names |= {path: project.pool for path, project in projects.items()}

    with locked(profile):  # A write changes a pool, the history and the verdicts together.
        pools = {path: read_pool(profile, name) for path, name in names.items()}
        history = RecentHistory(profile, state.handled)
        files = _local_files(inputs, pools, history)
        verdicts = {}
        for path, file in files.items():
            if not owner_of(path):
                verdicts[path] = verdicts_on(profile, file.part.pool, state.mark, path)

    ignored = inputs.rules.ignored(path for path, file in files.items() if file.entries)
    for path in list(files):
        if path in ignored:
            inputs.gate.withhold(files.pop(path).label, path, "ignored", f"git ignores {path}", "")
    return LocalMemory(files, verdicts, projects, history)


def _is_for_other_file(inputs: PlanInputs, local: LocalFile, entry: Entry) -> bool:
    """Whether the entry is left to the other audience's file, whose merge reports it if it is held back."""
    if not entry.private:
        return False
    return local.for_me or (entry.audience == "me" and inputs.state.is_personal)


def through_gate(
    inputs: PlanInputs, local: LocalFile, published: Iterable[SharedEntry], removed: Container[str] = ()
) -> IsWithheld:
    """Put the entries through the gate. The result also judges a published entry that the pool no longer has."""
    gate = inputs.gate
    published_texts = {entry.in_full for entry in published}
    is_stopped = {}
    for entry in local.entries:
        text = entry.in_full
        if _is_for_other_file(inputs, local, entry):
            is_stopped[text] = entry.is_declared_private or text not in published_texts
        elif gate.stops_entry(local.label, entry, published=text in published_texts):
            is_stopped[text] = True
        elif text_digest(entry.text) in removed and not gate.is_allowed(text):
            gate.withhold(local.label, text, "removed", "it was removed, and is back with no change on record")
            is_stopped[text] = True
        else:
            is_stopped[text] = False
    return lambda content: is_stopped.get(content.in_full) or gate.is_denied(content.in_full)


def forbids(note: Note, path: str) -> bool:
    """Whether somebody has said that the note's text is not for this file's readers."""
    return note.is_declared and is_narrower(note.audience, layout.audience_of(path))


def marked_private(inputs: PlanInputs, local: LocalFile, links: Sequence[SyncLink] = ()) -> list[SharedEntry]:
    """The published entries that were marked private here, even if a restored backup has lost them and the history."""
    known = private_texts(inputs.profile)
    local_ids = {link.upstream_id: link.local_id for link in links}
    marked = []
    for shared in inputs.upstream.entries(local.path):
        note = known.about(shared.text)
        if note is None or not forbids(note, local.path):
            continue
        is_this_entry = note.entry == local_ids.get(shared.id, shared.id)
        # The check of the whole tree decides on those that are in the pool's other state.
        if is_this_entry and shared.text not in local.narrower_elsewhere:
            marked.append(shared)
    return marked
