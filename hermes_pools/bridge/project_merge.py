"""Merging the two files that a project has for one audience: the one for loaded entries, and the archive's.

Each file is merged by itself, in file_merge.py. Conflicts and undone archivings concern both, and are dealt with here,
before and after that.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from ..pools.comparing import text_digest
from . import layout
from .file_merge import FileMerge, merge_file, new_pool_file
from .files.pool_files import SharedPool, is_project_file, owner_of, read_pools
from .local_files import LocalFile, LocalMemory
from .merging.decisions import Decisions, LocalPool, conflicts_among
from .merging.flags import Files, by_text, flags_after_merge, flags_for, flags_in, published_at, with_flags
from .merging.links import apply_verdicts
from .merging.merge import SendMode
from .narrowing import with_narrowings
from .plan_inputs import PlanInputs, PlannedFile
from .state import Resolution, text_part


def unsent(resolutions: list[Resolution], send_mode: SendMode) -> list[Resolution]:
    """Those that a run leaves for a later one. An undo puts texts back, so it needs a run that may add some."""
    if send_mode is SendMode.NOTHING:
        return resolutions
    if send_mode is SendMode.REMOVALS:
        return [each for each in resolutions if not each.stands]
    return []


class _Preparation:
    """Works out what this machine's decisions mean for the two files, before they are merged."""

    def __init__(self, inputs: PlanInputs, memory: LocalMemory, local_files: dict[str, LocalFile]) -> None:
        self.inputs = inputs
        self.memory = memory
        self.local_files = local_files
        self.loaded_path, self.archive_path = layout.in_both_states(next(iter(local_files)))

    @cached_property
    def local(self) -> LocalPool:
        local = LocalPool({}, [], set(), set(self.memory.history.purged))
        for path, file in self.local_files.items():
            known = self.inputs.state.of_pool(path, file.label)
            local.links.extend(apply_verdicts(known.links, self.memory.verdicts[path].values()))
            local.removed.update(file.changes.removed, file.changes.unwritten)
            for entry in file.entries:
                if entry.is_declared_private:
                    local.withdrawn.add(text_digest(entry.text))
                else:
                    local.entries[text_digest(entry.text)] = entry
        return local

    def _with_narrowings(self, files: Files) -> Files:
        """Only where all machines are the owner's. Also if nothing is sent, so that no rewording is taken in."""
        if not (self.inputs.bridge.is_hub or self.inputs.state.is_personal):
            return files
        private = []
        for file in self.local_files.values():
            private += [entry for entry in file.part.entries if entry.is_declared_private]
        if not private:
            return files
        return with_narrowings(files, self.local.links, private)

    def _restore_what_was_archived_on_approval(self, decisions: Decisions) -> None:
        """If an entry was approved and archived, and both are undone, the others get it loaded as they had it."""
        if len(decisions.files) < 2:
            return
        verdicts = self.memory.verdicts[self.archive_path].values()
        archived_by_others = {text_part(verdict.ticket.after) for verdict in verdicts}
        restored = self.local_files[self.loaded_path].changes.moved_in - archived_by_others
        if not restored:
            return
        rejected = {link.upstream_text for link in self.local.links if link.local_text != link.upstream_text}
        undone = (restored & rejected) - self.local.entries.keys() - self.local.withdrawn
        for text, published in by_text(decisions.files).items():
            if published.path == self.archive_path and text in undone:
                decisions.restore_as_rejected(published)

    def _keep_what_pages_have_both_deleted(self, decisions: Decisions) -> None:
        """Two people may each have deleted another side's bullet, and git merges that without a word."""
        upstream = self.inputs.upstream
        if upstream.edited.keys().isdisjoint(self.local_files):
            return
        committed = read_pools(upstream.base, lambda path: path in self.local_files)
        before_edits = by_text(committed)
        remaining_ids = {each.entry.id for each in by_text(decisions.files).values()}
        for text, flag in flags_in(committed).items():
            if not flag.rival:
                continue
            one, other = before_edits[text], before_edits[flag.rival]
            if remaining_ids.isdisjoint([one.entry.id, other.entry.id]):
                decisions.reopen(frozenset([text, flag.rival]), [one, other])
                remaining_ids.add(one.entry.id)

    def _undo(self, decisions: Decisions, resolution: Resolution) -> None:
        """Reopen a conflict whose decision was published and then undone."""
        inputs = self.inputs
        for mark, path, commit in resolution.seen_at:
            if mark != inputs.state.mark or path != self.loaded_path:
                continue
            present = {*by_text(decisions.files), *self.local.entries, *self.local.withdrawn}
            earlier = published_at(inputs.upstream.base.git, commit, path)
            lost = [earlier[text] for text in resolution.dropped if text in earlier and text not in present]
            allowed = [each for each in lost if not inputs.gate.is_denied(each.entry.in_full)]
            decisions.reopen(resolution.texts, allowed)

    def decide(self, files: Files, resolutions: Sequence[Resolution]) -> Decisions:
        send_mode = self.inputs.request.send_mode
        standing = {each.texts: each for each in resolutions if each.stands}
        decisions = Decisions(self._with_narrowings(files))
        if send_mode is SendMode.NOTHING:
            for resolution in resolutions:
                if resolution.stands:
                    decisions.dropped.update(resolution.dropped)
            return decisions

        self._restore_what_was_archived_on_approval(decisions)
        self._keep_what_pages_have_both_deleted(decisions)
        for resolution in resolutions:
            if not resolution.stands and send_mode is SendMode.ALL:
                self._undo(decisions, resolution)
        for texts, sides in conflicts_among(self.inputs.state.conflicts_of(self.loaded_path)).items():
            if texts not in decisions.reopened:
                decisions.compare(sides, self.local, standing.get(texts))
        return decisions


def _has_flags(files: Files) -> bool:
    return any(entry.conflict for file in files.values() for entry in file.entries)


def _with_conflicts_flagged(merges: dict[str, FileMerge], decisions: Decisions) -> dict[str, FileMerge]:
    """The merges, with the flags of entries that have changed their file, and those of the reopened conflicts."""
    files = {path: merge.planned.pool for path, merge in merges.items() if merge.planned.pool}
    if not (decisions.reopened or _has_flags(decisions.files) or _has_flags(files)):
        return merges
    flags = flags_after_merge(decisions.files, files)
    published = by_text(files)
    for texts in decisions.reopened:
        flags |= flags_for(sorted(texts & published.keys()))
    flagged = dict(merges)
    for path, file in with_flags(files, flags).items():
        flagged[path] = merges[path]._replace(planned=PlannedFile(merges[path].planned.label, file))
    return flagged


def merge_projects(inputs: PlanInputs, memory: LocalMemory, pools: dict[str, SharedPool]) -> dict[str, FileMerge]:
    """Merge every project's files with those in `pools`. The result is by each file's path."""
    pairs: dict[str, dict[str, LocalFile]] = defaultdict(dict)
    for path, local in memory.files.items():
        if not owner_of(path):
            loaded_path, _ = layout.in_both_states(path)
            pairs[loaded_path][path] = local

    resolutions = memory.history.resolutions(inputs.state)
    merges: dict[str, FileMerge] = {}
    for pair in pairs.values():
        files = {path: pools[path] for path in pair if path in pools}
        decisions = _Preparation(inputs, memory, pair).decide(files, resolutions)
        of_pair = {path: merge_file(inputs, memory, local, decisions) for path, local in pair.items()}
        merges |= _with_conflicts_flagged(of_pair, decisions)
    return merges


def missing_main_files(memory: LocalMemory, pools: dict[str, SharedPool]) -> dict[str, PlannedFile]:
    """An empty main file for each project that has only other files. Other machines know a project by that one."""
    missing = {}
    for path in memory.files:
        main = layout.pool_beside(path)
        if path in pools and main not in pools and not owner_of(path) and not is_project_file(path):
            project = memory.projects[main]
            missing[main] = PlannedFile(project.pool, new_pool_file(project))
    return missing
