"""Planning the pool files: each pool goes through the gate, and is merged with its file."""

from collections.abc import Container, Iterable, Sequence
from functools import cached_property, partial
from pathlib import Path

from ..pools import pending
from ..pools.catalog import all_names
from ..pools.comparing import text_digest
from ..pools.entries import Audience, Entry, is_narrower
from ..pools.names import label_of
from ..pools.pending import Verdict
from ..pools.privacy import private_texts
from ..pools.profile import Profile
from ..pools.store import Part, read_pool
from . import layout
from .files import old_scripts
from .files.pool_files import (
    SCRIPTS,
    SharedEntry,
    SharedPool,
    encode,
    is_project_file,
    owner_of,
    read_manifest,
    read_personal_pools,
    read_pools,
    with_marks,
)
from .files.snapshots import Committed
from .gate.rules import Gate
from .merging.decisions import Decisions
from .merging.links import CorrectedLinks, accept_proposed, after_merge, apply_verdicts, carried_over, correct_links
from .merging.local_changes import LocalChanges, RecentHistory, in_personal_terms
from .merging.matching import LocalProject
from .merging.merge import IncomingEdit, IsWithheld, Merged, SendMode, merge, own_file, removed_texts
from .merging.removals import remove_versions, with_removals
from .plan import Leftover, OutgoingEdit, Plan, withdrawal_id
from .state import PoolState, State, SyncLink, Ticket, version_of

_ABSENT = "is published but no longer here, and no removal is on record"


def _outgoing_edits(name: str, path: str, before: SharedPool | None, after: SharedPool | None) -> list[OutgoingEdit]:
    old, new = ({entry.id: entry.in_full for entry in pool.entries} if pool else {} for pool in (before, after))
    pairs = [(old.get(key), new.get(key)) for key in old | new]
    return [OutgoingEdit(name, path, was, now) for was, now in pairs if was != now]


class Side:
    """What this machine has for one file of the repository: one part of a pool, for the team or for `me`."""

    def __init__(self, part: Part, other_part: Part | None, *, for_me: bool) -> None:
        self.part, self.for_me = part, for_me
        self._other_entries = other_part.entries if other_part else []
        self.label = label_of(part.pool, archived=part.archived, for_me=for_me)
        self.entries = list(map(in_personal_terms, part.entries)) if for_me else part.entries

    @cached_property
    def narrower_elsewhere(self) -> set[str]:
        """The texts that the pool has in its other state, and that are not for this file's readers."""
        readers: Audience = "me" if self.for_me else "team"
        declared = (entry for entry in self._other_entries if entry.is_declared_private)
        return {entry.text for entry in declared if is_narrower(entry.audience, readers)}

    def marked(self, shared: Sequence[SharedEntry]) -> list[SharedEntry]:
        """In a personal file, each entry says that it is private, in case somebody imports the file."""
        mine = {entry.text: entry for entry in self.part.entries if self.for_me and entry.audience == "me"}
        return [with_marks(each, mine[each.text]) if each.text in mine else each for each in shared]


class PoolPlanner:
    def __init__(
        self, profile: Profile, state: State, base: Committed, gate: Gate, send_mode: SendMode, withdraw: Container[str]
    ) -> None:
        self.profile, self.state, self.base, self.gate = profile, state, base, gate
        self.send_mode, self.withdraw = send_mode, withdraw
        self.before = read_pools(base) | old_scripts.inherited_pools(base) | read_personal_pools(base)
        self.manifest = read_manifest(base)
        self.plan = Plan(state, dict(self.before))
        self.edited: set[str] = set()
        self._outgoing: dict[str, list[OutgoingEdit]] = {}
        # The rest is by the path of each project's file that has been merged.
        self.verdicts: dict[str, dict[Path, Verdict]] = {}
        self.settled: dict[str, PoolState] = {}
        self.links_before: dict[str, list[SyncLink]] = {}
        self.taken_back: dict[str, set[str]] = {}  # The digests of the linked texts that somebody here has changed.
        self.purged: set[str] = set()  # The digests of the texts that were purged since the last sync.

    def start_from(self, edited: dict[str, SharedPool]) -> None:
        """Take these for upstream's pool files. They have the edits that people made in its pages."""
        self.edited = set(edited)
        self.before |= edited
        self.plan.pools |= edited
        self.plan.files |= {path: encode(pool, path) for path, pool in edited.items()}

    def put(self, name: str, path: str, pool: SharedPool | None, *, even_empty: bool = False) -> None:
        """Plan a pool file's new content. None deletes it, and a file with nothing to say is not made."""
        before = self.before.get(path)
        if pool is None or not (pool.entries or pool.removed or even_empty or (before and not owner_of(path))):
            self.plan.pools.pop(path, None)
            pool = self.plan.files[path] = None
        else:
            self.plan.pools[path] = pool
            same = before and path in self.base.paths and path not in self.edited and dict(pool) == dict(before)
            self.plan.files[path] = self.base.read(path) if same else encode(pool, path)
        self._outgoing[path] = _outgoing_edits(name, path, before, pool)

    def strike(self, name: str, path: str, entries: Sequence[SharedEntry]) -> None:
        """Take entries out of a planned file for good, and offer none of them here."""
        file, ids = remove_versions(self.plan.pools[path], map(version_of, entries)), {entry.id for entry in entries}
        self.put(name, path, file.but(removed=[]) if owner_of(path) else file)
        self.plan.withdraws = True
        if path in self.plan.incoming:
            self.plan.incoming[path] = [edit for edit in self.plan.incoming[path] if edit.upstream_id not in ids]
        if known := self.plan.state.pools.get(path):  # If the push fails, the next sync still has to do this.
            self.plan.state = self.plan.state.with_pools({path: known.but(removed=file.removed)})

    def _published(self, path: str) -> list[SharedEntry]:
        return self.before[path].entries if path in self.before else []

    def _through_gate(self, side: Side, published: Sequence[SharedEntry], removed: Container[str] = ()) -> IsWithheld:
        """Put the pool through the gate. The result also judges a published entry that the pool no longer has."""
        contents, stopped = {entry.in_full for entry in published}, {}
        for entry in side.entries:
            text = entry.in_full
            if entry.private and (side.for_me or (entry.audience == "me" and self.state.is_personal)):
                # The entry belongs in the other audience's file, whose merge reports it if it is held back.
                stopped[text] = entry.is_declared_private or text not in contents
                continue
            stopped[text] = self.gate.stops_entry(side.label, entry, published=text in contents)
            if not stopped[text] and text_digest(entry.text) in removed and not self.gate.is_allowed(text):
                self.gate.withhold(side.label, text, "removed", "it was removed, and is back with no change on record")
                stopped[text] = True
        return lambda content: stopped.get(content.in_full) or self.gate.is_denied(content.in_full)

    def _withdrawn(self, path: str) -> list[SharedEntry]:
        return [each for each in self._published(path) if withdrawal_id(path, each.text) in self.withdraw]

    def _add_private(self, local: LocalChanges, side: Side, path: str, links: Sequence[SyncLink] = ()) -> None:
        """Count a private mark as a removal, also when a restored backup has lost its entry and the history."""
        known, local_ids = private_texts(self.profile), {link.upstream_id: link.local_id for link in links}
        for shared in self._published(path):
            note = known.about(shared.text)
            if (
                note
                and note.is_declared
                and is_narrower(note.audience, layout.audience_of(path))
                and note.entry == local_ids.get(shared.id, shared.id)
                and shared.text not in side.narrower_elsewhere  # The check of the whole tree decides on those.
            ):
                local.removed.add(text_digest(shared.text))
                local.removed_versions.add(version_of(shared))

    def _note_absent(self, name: str, path: str, entries: Iterable[SharedEntry]) -> None:
        self.plan.leftovers += [Leftover(name, path, entry.text, _ABSENT) for entry in entries]

    def machine_pool(self, side: Side, path: str, local: LocalChanges) -> None:
        published, state = self._published(path), self.plan.state
        local.removed |= local.unwritten
        local.removed.update(text_digest(each.text) for each in self._withdrawn(path))
        self._add_private(local, side, path)
        removed = removed_texts(side.entries, state.removed_own.get(side.label, []), local)
        withheld = self._through_gate(side, published, set(removed))
        entries, absent = own_file(side.entries, published, set(removed), withheld, self.send_mode)
        self.put(side.label, path, SharedPool(name=side.part.pool, entries=side.marked(entries)))
        self._note_absent(side.label, path, absent)
        self.plan.state = state.but(removed_own={**state.removed_own, side.label: removed})

    def _file_for(self, path: str, project: LocalProject) -> SharedPool:
        if not is_project_file(path):  # Its pool's file says whose it is.
            return self.plan.pools.get(path) or SharedPool(name=project.pool, entries=[])
        folder = min(project.folders, default=None)
        pool = self.plan.pools.get(path) or SharedPool(
            name=project.pool, folder=folder, place=project.place, entries=[]
        )
        # The file follows a moved folder once the move itself is upstream.
        moved = folder and pool.folder and pool.folder not in project.folders and self.base.has_folder(folder)
        return pool.but(folder=folder) if moved and not self.base.has_folder(pool.folder or ".") else pool

    def verdicts_for(self, side: Side) -> dict[Path, Verdict]:
        """The verdicts on this bridge's changes to one of a pool's files."""
        return {
            file: each
            for file, each in pending.verdicts(self.profile, side.part.pool).items([])
            if (ticket := Ticket(*each.ticket)).mark == self.state.mark
            and layout.is_archive_file(ticket.path) == side.part.archived
            and layout.is_personal(ticket.path) == side.for_me
        }

    def links_of(self, side: Side, path: str) -> list[SyncLink]:
        """A project's links as the last sync and the user's verdicts have left them."""
        return apply_verdicts(self.state.of_pool(path, side.label).links, self.verdicts[path].values())

    def _keep_pool_file(self, path: str, project: LocalProject) -> None:
        """Another machine knows an archive's project by the pool's file, even if that has no entries."""
        if path not in self.plan.pools:
            self.put(project.pool, path, self._file_for(path, project), even_empty=True)

    def _merge(self, side: Side, path: str, start: CorrectedLinks) -> Merged:
        """An entry that only moves between a pool's file and its archive's is published already."""
        other = layout.in_other_state(path)
        published = [*start.file.entries, *self._published(other)]
        withheld = self._through_gate(side, published)
        if self.send_mode is not SendMode.REMOVALS or other not in self.before:
            return merge(side.entries, start.file, start.links, withheld, self.send_mode)
        # While nothing new may go out, a move still does. Its removal alone would cost the others that entry.
        contents = {entry.in_full for entry in published}
        return merge(side.entries, start.file, start.links, lambda each: withheld(each) or each.in_full not in contents)

    def _after_archiving_or_restoring(
        self, side: Side, path: str, known: PoolState, file: SharedPool
    ) -> tuple[PoolState, SharedPool]:
        other = layout.in_other_state(path)
        if other not in self.before or other not in self.state.pools:
            return known, file
        links = apply_verdicts(self.state.pools[other].links, self.verdicts.get(other, {}).values())
        carried, removed = carried_over(side.entries, file, known.links, self.before[other], links)
        # Forget that we knew these removals, or `correct_links` would take a recent write for putting the entry back.
        heard_of = [version for version in known.removed if version not in removed]
        replaced = {link.upstream_id for link in carried if not link.local_digest}
        links = [*(link for link in known.links if link.upstream_id not in replaced), *carried]
        return known.but(links=links, removed=heard_of), remove_versions(file, removed)

    def _after_refused_widenings(self, side: Side, path: str, known: PoolState) -> PoolState:
        """The narrowest audience wins, so an entry goes back into the personal file if its widening was rejected."""
        team_files = (each for each in layout.files_of_project(path) if not layout.is_personal(each))
        for_team = {text_digest(entry.text) for each in team_files for entry in self._published(each)}
        refused = {link.local_id for link in known.links if not link.upstream_digest and link.local_text in for_team}
        return known.but(
            links=[link for link in known.links if link.local_id not in refused],
            unsent=[*known.unsent, *(version_of(entry) for entry in side.entries if entry.id in refused)],
        )

    def _with_authorship(self, path: str, links: Iterable[SyncLink]) -> list[SyncLink]:
        """A text stays its author's to withdraw, whichever machine has since archived it or changed its keys."""
        own, of_others = set[str](), set[str]()
        for each in layout.files_of_project(path):
            for link in self.state.pools[each].links if each in self.state.pools else ():
                if link.published_here:
                    own.add(link.upstream_text)
                elif each == layout.in_other_state(path):
                    of_others.add(link.upstream_text)
        known = (own | of_others) - {""}
        result = []
        for link in links:
            if link.upstream_text in known and link.published_here != (link.upstream_text in own):
                link = link.but(published_here=not link.published_here)
            result.append(link)
        return result

    def project_pool(
        self, side: Side, path: str, project: LocalProject, history: RecentHistory, decisions: Decisions
    ) -> None:
        earlier, file = self.state.of_pool(path, side.label), self._file_for(path, project)
        written = self.manifest.written_versions(path) if self.manifest else []
        links, proposed = accept_proposed(earlier.links, earlier.proposed, file.but(removed=[*file.removed, *written]))
        known = earlier.but(links=apply_verdicts(links, self.verdicts[path].values()))
        known, file = self._after_archiving_or_restoring(side, path, known, file)
        known = self._after_refused_widenings(side, path, known) if side.for_me else known
        file = remove_versions(
            with_removals(self.base, self.manifest, path, file, known), map(version_of, self._withdrawn(path))
        )
        local = history.of(side.part, for_me=side.for_me)
        # An undo withdraws only what this machine has published. Another may have had the same text first.
        local.removed |= local.unwritten & {link.upstream_text for link in known.links if link.published_here}
        self._add_private(local, side, path, known.links)
        self.links_before[path] = known.links
        self.taken_back[path] = {
            link.local_text for link in known.links if link.changed_on_purpose or link.local_text in local.removed
        } - decisions.called_off
        start = correct_links(side.entries, file, known, local, partial(history.has_seen, side.part.label))
        start = start._replace(links=self._with_authorship(path, decisions.corrected(path, start.links)))
        merged = self._merge(side, path, start)
        merged = merged._replace(links=self._with_authorship(path, merged.links))
        self.put(side.label, path, merged.pool.but(entries=side.marked(merged.pool.entries)))
        if not is_project_file(path) and path in self.plan.pools:
            self._keep_pool_file(layout.pool_beside(path), project)
        missing = {*earlier.absent, *map(version_of, start.absent)}
        offered = {edit.upstream_id for edit in merged.incoming}
        absent = [each for each in merged.pool.entries if each.id in offered and version_of(each) in missing]
        self._note_absent(side.label, path, absent)

        sent = {each.after for each in self._outgoing[path]}
        sent_ids = {entry.id for entry in merged.pool.entries if entry.in_full in sent}
        on_their_way = {link.version: link for link in merged.links if link.upstream_id in sent_ids}
        self.plan.proposing[path] = earlier.but(
            proposed=[*(link for link in earlier.proposed if link.version not in on_their_way), *on_their_way.values()]
        )
        settled = after_merge(known, side.entries, known.links, merged)
        settled = settled.but(
            proposed=proposed if self.send_mode is SendMode.NOTHING else [], absent=list(map(version_of, absent))
        )
        self.settled[path] = settled
        self.plan.verdicts += self.verdicts[path]
        offers = (edit for edit in merged.incoming if not edit.after or edit.after.text not in side.narrower_elsewhere)
        offers = (edit for edit in offers if not edit.after or text_digest(edit.after.text) not in decisions.dropped)
        self.plan.incoming[path] = [edit for edit in offers if self._is_safe(side.label, edit)]

    def _is_safe(self, name: str, edit: IncomingEdit) -> bool:
        if edit.after and (threats := self.gate.threats(edit.after.in_full)):
            reason = f"it came from the repository, and Hermes' threat scan flags it ({', '.join(threats)})"
            self.gate.withhold(name, edit.after.in_full, "incoming", reason)
            return False
        return True

    def script_facts(self) -> None:
        """Hand the old scripts' facts over. This comes first, since one of their sections may be a project's file."""
        paths = [path for path in self.before if old_scripts.is_scripts_file(path) or path not in self.base.paths]
        names = all_names(self.profile) if paths else []
        local = [entry for name in names for entry in read_pool(self.profile, name).entries]
        elsewhere = [entry.text for path, pool in self.before.items() if path not in paths for entry in pool.entries]
        for path in paths:
            # A local entry replaces the scripts' copy only if this run may publish it.
            replaces = old_scripts.is_scripts_file(path) and self.send_mode is SendMode.ALL
            mine = [entry.text for entry in local if entry.is_declared_private or (replaces and not entry.private)]
            pool = old_scripts.without(self.before[path], mine + elsewhere)
            is_checked = path in self.base.paths
            texts = [entry.text for entry in pool.entries]
            held = [text for text in texts if self.gate.stops_entry(SCRIPTS, Entry(text=text), published=is_checked)]
            self.put(SCRIPTS, path, old_scripts.without(pool, held))

    def conclude(self) -> None:
        """Drop the edits that only move a text between files, and note a withheld text that another file has."""
        plan = self.plan
        files = {entry.in_full: path for path, pool in plan.team_pools.items() for entry in pool.entries}
        outgoing = (each for edits in self._outgoing.values() for each in edits)
        plan.outgoing = [each for each in outgoing if each.pool != SCRIPTS or each.before not in files]
        plan.withheld = [
            each._replace(still_in=files.get(each.text, "")) if each.kind in ("secret", "deny") else each
            for each in self.gate.withheld.values()
        ]
        withdrawn = {each.before for each in plan.outgoing} - files.keys()
        for_me = (each.after for each in plan.outgoing if layout.is_personal(each.path))
        plan.withdraws |= not withdrawn.isdisjoint([*(each.text for each in plan.withheld), *filter(None, for_me)])
        plan.scan_skipped = self.gate.scan_skipped
        plan.state = plan.state.but(objections=self.gate.objections)
