"""Merging one file of a project: correct the links, put the entries through the gate, merge, and note the outcome."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from ..pools.comparing import text_digest
from ..pools.entries import Content
from . import layout
from .files.pool_files import SharedPool, is_project_file
from .files.snapshots import Committed
from .local_files import LocalFile, LocalMemory, marked_private, through_gate
from .merging.decisions import Decisions
from .merging.links import accept_proposed, after_merge, apply_verdicts, carried_over, correct_links
from .merging.local_changes import LocalChanges
from .merging.matching import LocalProject
from .merging.merge import IncomingEdit, Merged, SendMode, merge
from .merging.removals import remove_versions, with_removals
from .plan import Leftover
from .plan_inputs import PlanInputs, PlannedFile
from .state import PoolState, State, SyncLink, version_of


class FileMerge(NamedTuple):
    """The outcome of merging one file."""

    planned: PlannedFile
    incoming: list[IncomingEdit]
    leftovers: list[Leftover]
    before_push: PoolState  # What to remember while the file is on its way.
    after_push: PoolState  # What to remember once it is upstream.
    links_before: list[SyncLink]
    taken_back: set[str]  # The digests of the linked texts that somebody here has changed.


def new_pool_file(project: LocalProject) -> SharedPool:
    """An empty main file. It says whose it is, which the project's other files do not."""
    return SharedPool(name=project.pool, folder=min(project.folders, default=None), place=project.place, entries=[])


def _file_to_start_from(base: Committed, path: str, file: SharedPool | None, project: LocalProject) -> SharedPool:
    if not is_project_file(path):
        return file or SharedPool(name=project.pool, entries=[])
    if file is None:
        return new_pool_file(project)
    if not (project.folders and file.folder) or file.folder in project.folders:
        return file
    # The file follows a moved folder once the move itself is upstream.
    folder = min(project.folders)
    if base.has_folder(folder) and not base.has_folder(file.folder):
        return file.with_changes(folder=folder)
    return file


def _after_archiving_or_restoring(
    inputs: PlanInputs, memory: LocalMemory, local: LocalFile, known: PoolState, file: SharedPool
) -> tuple[PoolState, SharedPool]:
    """Take over what was rejected or removed in the file that an entry has come from."""
    other = layout.in_other_state(local.path)
    if other not in inputs.upstream.pools or other not in inputs.state.pools:
        return known, file
    other_links = apply_verdicts(inputs.state.pools[other].links, memory.verdicts.get(other, {}).values())
    carried, removed = carried_over(local.entries, file, known.links, inputs.upstream.pools[other], other_links)
    replaced = {link.upstream_id for link in carried if not link.local_digest}
    kept = [link for link in known.links if link.upstream_id not in replaced]
    # Forget that we knew these removals, or `correct_links` would take a recent write for putting the entry back.
    heard_of = [version for version in known.removed if version not in removed]
    return known.with_changes(links=kept + carried, removed=heard_of), remove_versions(file, removed)


def _after_refused_widenings(inputs: PlanInputs, local: LocalFile, known: PoolState) -> PoolState:
    """Let an entry go back into the personal file if its widening was rejected, since the narrowest audience wins."""
    for_team = set[str]()
    for path in layout.in_both_states(layout.for_team(local.path)):
        for_team.update(text_digest(entry.text) for entry in inputs.upstream.entries(path))
    refused = {link.local_id for link in known.links if not link.upstream_digest and link.local_text in for_team}
    unsent = [version_of(entry) for entry in local.entries if entry.id in refused]
    links = [link for link in known.links if link.local_id not in refused]
    return known.with_changes(links=links, unsent=known.unsent + unsent)


def _changes_here(inputs: PlanInputs, local: LocalFile, links: list[SyncLink]) -> LocalChanges:
    """What the history says, with undone writes and private marks counted as removals."""
    # An undo withdraws only what this machine has published. Another may have had the same text first.
    undone = local.changes.unwritten & {link.upstream_text for link in links if link.published_here}
    private = marked_private(inputs, local, links)
    texts = undone | {text_digest(entry.text) for entry in private}
    return local.changes.with_removed(texts, map(version_of, private))


def _with_authorship(state: State, path: str, links: Iterable[SyncLink]) -> list[SyncLink]:
    """The links, each saying who published its text, whichever machine has since archived it or changed its keys."""
    own, of_others = set[str](), set[str]()
    for other_path in state.pools.keys() & layout.files_of_project(path):
        for link in state.pools[other_path].links:
            if link.published_here:
                own.add(link.upstream_text)
            elif other_path == layout.in_other_state(path):
                of_others.add(link.upstream_text)
    known = (own | of_others) - {""}
    result = []
    for link in links:
        if link.upstream_text in known and link.published_here != (link.upstream_text in own):
            link = link.with_changes(published_here=not link.published_here)
        result.append(link)
    return result


def _merge_through_gate(inputs: PlanInputs, local: LocalFile, file: SharedPool, links: list[SyncLink]) -> Merged:
    other, send_mode = layout.in_other_state(local.path), inputs.request.send_mode
    # An entry that only moves between a pool's file and its archive's is published already.
    published = [*file.entries, *inputs.upstream.entries(other)]
    is_withheld = through_gate(inputs, local, published)
    if send_mode is not SendMode.REMOVALS or other not in inputs.upstream.pools:
        return merge(local.entries, file, links, is_withheld, send_mode)

    # While nothing new may go out, a move still does. Its removal alone would cost the others that entry.
    published_texts = {entry.in_full for entry in published}

    def is_withheld_or_new(content: Content) -> bool:
        return is_withheld(content) or content.in_full not in published_texts

    return merge(local.entries, file, links, is_withheld_or_new)


def _with_proposed_links(earlier: PoolState, merged: Merged, sent_texts: set[str | None]) -> PoolState:
    """The state with a proposed link for each entry that goes out, so that after a kill it is known as ours."""
    sent_ids = {entry.id for entry in merged.pool.entries if entry.in_full in sent_texts}
    new = {link.version: link for link in merged.links if link.upstream_id in sent_ids}
    kept = [link for link in earlier.proposed if link.version not in new]
    return earlier.with_changes(proposed=[*kept, *new.values()])


def _may_be_offered(inputs: PlanInputs, local: LocalFile, decisions: Decisions, edit: IncomingEdit) -> bool:
    new = edit.after
    if new is None:
        return True
    if new.text in local.narrower_elsewhere or text_digest(new.text) in decisions.dropped:
        return False
    if threats := inputs.gate.threats(new.in_full):
        reason = f"it came from the repository, and Hermes' threat scan flags it ({', '.join(threats)})"
        inputs.gate.withhold(local.label, new.in_full, "incoming", reason)
        return False
    return True


def merge_file(inputs: PlanInputs, memory: LocalMemory, local: LocalFile, decisions: Decisions) -> FileMerge:
    """Merge a project's entries with their file, as `decisions` has left it."""
    upstream, state, path = inputs.upstream, inputs.state, local.path
    project = memory.projects[layout.pool_beside(path)]
    file = _file_to_start_from(upstream.base, path, decisions.files.get(path), project)

    # Bring what the last sync knew up to date.
    earlier = state.of_pool(path, local.label)
    reached = {*map(version_of, file.entries), *file.removed}
    if upstream.manifest:
        reached.update(upstream.manifest.written_versions(path))
    links, still_proposed = accept_proposed(earlier.links, earlier.proposed, reached)
    known = earlier.with_changes(links=apply_verdicts(links, memory.verdicts[path].values()))
    known, file = _after_archiving_or_restoring(inputs, memory, local, known, file)
    if local.for_me:
        known = _after_refused_widenings(inputs, local, known)

    # Find out what has been removed, on either side.
    file = with_removals(upstream.base, upstream.manifest, path, file, known)
    file = remove_versions(file, map(version_of, inputs.withdrawn_on_request(path)))
    changes = _changes_here(inputs, local, known.links)
    changed = [link for link in known.links if link.changed_on_purpose or link.local_text in changes.removed]
    start = correct_links(local.entries, file, known, changes, partial(memory.history.has_seen, local.part.label))

    links = _with_authorship(state, path, decisions.corrected(path, start.links))
    merged = _merge_through_gate(inputs, local, start.file, links)
    merged = merged._replace(links=_with_authorship(state, path, merged.links))
    entries = local.with_audience_marks(merged.pool.entries)
    planned = upstream.planned(local.label, path, merged.pool.with_changes(entries=entries))

    # Work out what to remember.
    missing = {*earlier.absent, *map(version_of, start.absent)}
    offered = {edit.upstream_id for edit in merged.incoming}
    absent = [entry for entry in merged.pool.entries if entry.id in offered and version_of(entry) in missing]
    if inputs.request.send_mode is not SendMode.NOTHING:
        still_proposed = []
    sent_texts = {edit.after for edit in upstream.outgoing_edits(path, planned)}
    after_push = after_merge(known, local.entries, merged)
    return FileMerge(
        planned=planned,
        incoming=[edit for edit in merged.incoming if _may_be_offered(inputs, local, decisions, edit)],
        leftovers=local.leftovers(absent),
        before_push=_with_proposed_links(earlier, merged, sent_texts),
        after_push=after_push.with_changes(proposed=still_proposed, absent=list(map(version_of, absent))),
        links_before=known.links,
        taken_back={link.local_text for link in changed} - decisions.called_off,
    )
