"""Merging the two files that a project has for one audience: the one for loaded entries, and the archive's.

Each file is merged by itself. Conflicts and undone archivings concern both, and are dealt with before and after that.
"""

from collections.abc import Sequence
from functools import cached_property

from ..pools.comparing import text_digest
from ..pools.history import Resolution
from . import layout
from .files.pool_files import SharedPool, read_pools
from .merging.decisions import Decisions, LocalPool, conflicts_among
from .merging.flags import Files, by_text, flags_after_merge, flags_for, flags_in, published_at, with_flags
from .merging.local_changes import RecentHistory
from .merging.matching import LocalProject
from .merging.merge import SendMode
from .narrowing import with_narrowings
from .pool_merges import PoolPlanner, Side
from .state import Ticket, text_part


def unsent(resolutions: list[Resolution], send_mode: SendMode) -> list[Resolution]:
    """Those that a run leaves for a later one. An undo puts texts back, so it needs a run that may add some."""
    if send_mode is SendMode.NOTHING:
        return resolutions
    if send_mode is SendMode.REMOVALS:
        return [each for each in resolutions if not each.stands]
    return []


class ProjectMerge:
    def __init__(
        self, planner: PoolPlanner, sides: dict[str, Side], project: LocalProject, history: RecentHistory
    ) -> None:
        self.planner, self.sides, self.project, self.history = planner, sides, project, history
        self.loaded_path, self.archive_path = layout.in_both_states(next(iter(sides)))

    @property
    def files(self) -> dict[str, SharedPool]:
        """As they are planned by now."""
        planned = self.planner.plan.pools
        return {path: planned[path] for path in self.sides if path in planned}

    @cached_property
    def local(self) -> LocalPool:
        local = LocalPool({}, [], set(), set(self.history.purged))
        for path, side in self.sides.items():
            local.links.extend(self.planner.links_of(side, path))
            changes = self.history.of(side.part, for_me=side.for_me)
            local.removed.update(changes.removed, changes.unwritten)
            for entry in side.entries:
                if entry.is_declared_private:
                    local.withdrawn.add(text_digest(entry.text))
                else:
                    local.entries[text_digest(entry.text)] = entry
        return local

    def _restore_what_was_archived_on_approval(self, decisions: Decisions) -> None:
        """If an entry was approved and archived, and both are undone, the others get it loaded as they had it."""
        if len(decisions.files) < 2:
            return
        side = self.sides[self.loaded_path]
        restored = self.history.of(side.part, for_me=side.for_me).moved_in
        for verdict in self.planner.verdicts[self.archive_path].values():  # Somebody else has archived these.
            restored = restored - {text_part(Ticket(*verdict.ticket).after)}
        if not restored:
            return
        rejected = {link.upstream_text for link in self.local.links if link.local_text != link.upstream_text}
        undone = (restored & rejected) - self.local.entries.keys() - self.local.withdrawn
        for text, published in by_text(decisions.files).items():
            if published.path == self.archive_path and text in undone:
                decisions.restore_as_rejected(published)

    def _keep_what_pages_have_both_deleted(self, decisions: Decisions) -> None:
        """Two people may each have deleted another side's bullet, and git merges that without a word."""
        if self.planner.edited.isdisjoint(self.sides):
            return
        committed = read_pools(self.planner.base, self.sides.__contains__)
        was, ids = by_text(committed), {each.entry.id for each in by_text(decisions.files).values()}
        for text, flag in flags_in(committed).items():
            if flag.rival and ids.isdisjoint([was[text].entry.id, was[flag.rival].entry.id]):
                decisions.reopen(frozenset([text, flag.rival]), [was[text], was[flag.rival]])
                ids.add(was[text].entry.id)

    def _undo(self, decisions: Decisions, resolution: Resolution) -> None:
        """Reopen a conflict whose decision was published and then undone."""
        planner = self.planner
        for mark, path, commit in resolution.seen_at:
            if mark != planner.state.mark or path != self.loaded_path:
                continue
            present = {*by_text(decisions.files), *self.local.entries, *self.local.withdrawn}
            earlier = published_at(planner.base.git, commit, path)
            lost = [earlier[text] for text in resolution.dropped if text in earlier and text not in present]
            allowed = [each for each in lost if not planner.gate.is_denied(each.entry.in_full)]
            decisions.reopen(resolution.texts, allowed)

    def _decide(self, resolutions: Sequence[Resolution]) -> Decisions:
        decisions = Decisions(self.files)
        self._restore_what_was_archived_on_approval(decisions)
        self._keep_what_pages_have_both_deleted(decisions)
        for resolution in resolutions:
            if not resolution.stands and self.planner.send_mode is SendMode.ALL:
                self._undo(decisions, resolution)
        standing = {each.texts: each for each in resolutions if each.stands}
        for texts, sides in conflicts_among(self.planner.state.conflicts_of(self.loaded_path)).items():
            if texts not in decisions.reopened:
                decisions.compare(sides, self.local, standing.get(texts))
        return decisions

    def _set_flags(self, before: Files, reopened: Sequence[frozenset[str]]) -> None:
        files = self.files
        is_flagged = any(entry.conflict for file in (*before.values(), *files.values()) for entry in file.entries)
        if not (is_flagged or reopened):
            return
        flags, published = flags_after_merge(before, files), by_text(files)
        for texts in reopened:
            flags |= flags_for(sorted(texts & published.keys()))
        for path, file in with_flags(files, flags).items():
            self.planner.put(self.sides[path].label, path, file, even_empty=True)

    def _note_narrowings(self) -> None:
        entries = [entry for side in self.sides.values() for entry in side.part.entries if entry.is_declared_private]
        if entries:
            self.planner.plan.pools |= with_narrowings(self.files, self.local.links, entries)

    def run(self, resolutions: Sequence[Resolution], *, is_only_mine: bool) -> None:
        """`is_only_mine` says whether all machines that use the repository are the owner's."""
        if is_only_mine:  # Also if nothing is sent, so that a rewording is not taken in for the team.
            self._note_narrowings()
        if self.planner.send_mode is SendMode.NOTHING:
            dropped = {text for each in resolutions if each.stands for text in each.dropped}
            decisions = Decisions(self.files, dropped=dropped)
        else:
            decisions = self._decide(resolutions)
        self.planner.plan.pools |= decisions.files
        for path, side in self.sides.items():
            self.planner.project_pool(side, path, self.project, self.history, decisions)
        self._set_flags(decisions.files, decisions.reopened)
