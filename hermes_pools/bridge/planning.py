"""Working out what a repository's memory files should be, from what they are and what this machine knows."""

from collections.abc import Container, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..base.git import file_digest
from ..base.strings import digest
from ..pools import pending
from ..pools.catalog import all_names
from ..pools.entries import Entry, text_digest
from ..pools.names import BUILT_IN
from ..pools.pending import Verdict
from ..pools.privacy import private_texts
from ..pools.profile import Profile
from ..pools.store import Part, locked, read_pool
from . import layout
from .claude.mirrors import plan_mirrors
from .consent import Scope, siblings
from .files import old_scripts
from .files.authors import edit_key
from .files.pool_files import (
    SCRIPTS,
    Manifest,
    SharedEntry,
    SharedPool,
    encode,
    is_project_file,
    machine_file,
    owner_of,
    read_manifest,
    read_pools,
)
from .files.snapshots import Checkout, Committed, GitRules, Snapshot
from .gate.rules import Gate
from .machine import machine_id
from .merging.baseline import Baseline, adopt, after_merge, baseline, decided
from .merging.local_changes import LocalChanges, RecentHistory
from .merging.matching import LocalProject, match_files
from .merging.merge import IncomingEdit, IsWithheld, Merged, Sending, merge, own_file, removed_texts
from .merging.removals import striking, with_removals
from .pages.edits import PageEdits
from .pages.other_agents import plan_other_agents
from .pages.writer import PageWriter
from .plan import Leftover, OutgoingEdit, Plan, withdrawal_id
from .settings import Bridge
from .state import Consent, State, SyncLink, version_of

_ABSENT = "is published but no longer here, and no removal is on record"


def _outgoing_edits(name: str, path: str, before: SharedPool | None, after: SharedPool | None) -> list[OutgoingEdit]:
    old, new = ({entry.id: entry.in_full for entry in pool.entries} if pool else {} for pool in (before, after))
    pairs = [(old.get(key), new.get(key)) for key in old | new]
    return [OutgoingEdit(name, path, was, now) for was, now in pairs if was != now]


class PoolPlanner:
    def __init__(
        self, profile: Profile, state: State, base: Committed, gate: Gate, sending: Sending, withdraw: Container[str]
    ) -> None:
        self.profile, self.state, self.base, self.gate = profile, state, base, gate
        self.sending, self.withdraw = sending, withdraw
        self.before, self.manifest = read_pools(base) | old_scripts.inherited_pools(base), read_manifest(base)
        self.plan = Plan(state, dict(self.before))
        self._edited: set[str] = set()

    def start_from(self, edited: dict[str, SharedPool]) -> None:
        """Take these for upstream's pool files. They have the edits that people made in its pages."""
        self._edited = set(edited)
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
            same = before and path in self.base.paths and path not in self._edited and dict(pool) == dict(before)
            self.plan.files[path] = self.base.read(path) if same else encode(pool, path)
        others = [each for each in self.plan.outgoing if each.path != path]
        self.plan.outgoing = others + _outgoing_edits(name, path, before, pool)

    def _published(self, path: str) -> list[SharedEntry]:
        return self.before[path].entries if path in self.before else []

    def _through_gate(self, part: Part, published: Sequence[SharedEntry], removed: Container[str] = ()) -> IsWithheld:
        """Put the pool through the gate. The result also judges a published entry that the pool no longer has."""
        contents, stopped = {entry.in_full for entry in published}, {}
        for entry in part.entries:
            text = entry.in_full
            stopped[text] = self.gate.stops_entry(part.label, entry, published=text in contents)
            if not stopped[text] and text_digest(entry.text) in removed and not self.gate.is_allowed(text):
                self.gate.withhold(part.label, text, "removed", "it was removed, and is back with no change on record")
                stopped[text] = True
        return lambda content: stopped.get(content.in_full) or self.gate.is_denied(content.in_full)

    def _withdrawn(self, path: str) -> list[SharedEntry]:
        return [each for each in self._published(path) if withdrawal_id(path, each.text) in self.withdraw]

    def _add_private(self, local: LocalChanges, path: str, links: Sequence[SyncLink] = ()) -> None:
        """Count a private mark as a removal, also when a restored backup has lost its entry and the history."""
        known, local_ids = private_texts(self.profile), {link.upstream_id: link.local_id for link in links}
        for shared in self._published(path):
            note = known.about(shared.text)
            if note and note.private and note.entry == local_ids.get(shared.id, shared.id):
                local.removed.add(text_digest(shared.text))
                local.removed_versions.add(version_of(shared))

    def _note_absent(self, name: str, path: str, entries: Iterable[SharedEntry]) -> None:
        self.plan.leftovers += [Leftover(name, path, entry.text, _ABSENT) for entry in entries]

    def machine_pool(self, part: Part, path: str, local: LocalChanges) -> None:
        published, state = self._published(path), self.plan.state
        local.removed.update(text_digest(each.text) for each in self._withdrawn(path))
        self._add_private(local, path)
        removed = removed_texts(part.entries, state.removed_own.get(part.label, []), local)
        withheld = self._through_gate(part, published, set(removed))
        entries, absent = own_file(part.entries, published, set(removed), withheld, self.sending)
        self.put(part.label, path, SharedPool(name=part.label, entries=entries))
        self._note_absent(part.label, path, absent)
        self.plan.state = state.but(removed_own={**state.removed_own, part.label: removed})

    def _file_for(self, path: str, project: LocalProject) -> SharedPool:
        if layout.is_archive_file(path):  # Its pool's file says whose it is.
            return self.plan.pools.get(path) or SharedPool(name=project.pool, entries=[])
        folder = min(project.folders, default=None)
        pool = self.plan.pools.get(path) or SharedPool(
            name=project.pool, folder=folder, place=project.place, entries=[]
        )
        # The file follows a moved folder once the move itself is upstream.
        moved = folder and pool.folder and pool.folder not in project.folders and self.base.has_folder(folder)
        return pool.but(folder=folder) if moved and not self.base.has_folder(pool.folder or ".") else pool

    def verdicts_for(self, part: Part) -> dict[Path, Verdict]:
        """The verdicts on this bridge's changes to one of a pool's files."""
        return {
            file: each
            for file, each in pending.verdicts(self.profile, part.pool).items([])
            if each.ticket[0] == self.state.mark and layout.is_archive_file(each.ticket[1]) == part.archived
        }

    def _keep_pool_file(self, path: str, project: LocalProject) -> None:
        """Another machine knows an archive's project by the pool's file, even if that has no entries."""
        if path not in self.plan.pools:
            self.put(project.pool, path, self._file_for(path, project), even_empty=True)

    def _merge(self, part: Part, path: str, start: Baseline) -> Merged:
        """An entry that only moves between a pool's file and its archive's is published already."""
        other = layout.pool_beside(path) if layout.is_archive_file(path) else layout.archive_beside(path)
        published = [*start.file.entries, *self._published(other)]
        withheld = self._through_gate(part, published)
        if self.sending is not Sending.REMOVALS or other not in self.before:
            return merge(part.entries, start.file, start.links, withheld, self.sending)
        # While nothing new may go out, a move still does. Its removal alone would cost the others that entry.
        contents = {entry.in_full for entry in published}
        return merge(part.entries, start.file, start.links, lambda each: withheld(each) or each.in_full not in contents)

    def project_pool(
        self, part: Part, path: str, project: LocalProject, history: RecentHistory, verdicts: dict[Path, Verdict]
    ) -> None:
        earlier, file = self.state.of_pool(path, part.label), self._file_for(path, project)
        written = self.manifest.written_versions(path) if self.manifest else []
        links, proposed = adopt(earlier.links, earlier.proposed, file.but(removed=[*file.removed, *written]))
        known = earlier.but(links=decided(links, verdicts.values()))
        file = striking(
            with_removals(self.base, self.manifest, path, file, known), map(version_of, self._withdrawn(path))
        )
        local = history.of(part)
        self._add_private(local, path, known.links)
        start = baseline(part.entries, file, known, local, partial(history.has_seen, part.label))
        merged = self._merge(part, path, start)
        self.put(part.label, path, merged.pool)
        if layout.is_archive_file(path) and path in self.plan.pools:
            self._keep_pool_file(layout.pool_beside(path), project)
        missing = {*earlier.absent, *map(version_of, start.absent)}
        offered = {edit.upstream_id for edit in merged.incoming}
        absent = [each for each in merged.pool.entries if each.id in offered and version_of(each) in missing]
        self._note_absent(part.label, path, absent)

        sent = {each.after for each in self.plan.outgoing if each.path == path}
        sent_ids = {entry.id for entry in merged.pool.entries if entry.in_full in sent}
        on_their_way = {link.version: link for link in merged.links if link.upstream_id in sent_ids}
        self.plan.proposing[path] = earlier.but(
            proposed=[*(link for link in earlier.proposed if link.version not in on_their_way), *on_their_way.values()]
        )
        settled = after_merge(known, part.entries, known.links, merged)
        settled = settled.but(
            proposed=proposed if self.sending is Sending.NOTHING else [], absent=list(map(version_of, absent))
        )
        self.plan.state = self.plan.state.with_pools({path: settled})
        self.plan.verdicts += verdicts
        self.plan.incoming[path] = [edit for edit in merged.incoming if self._is_safe(part.label, edit)]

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
            # Ours stands in for theirs only if it can go out now.
            replaces = old_scripts.is_scripts_file(path) and self.sending is Sending.ALL
            mine = [entry.text for entry in local if entry.is_declared_private or (replaces and not entry.private)]
            pool = old_scripts.without(self.before[path], mine + elsewhere)
            is_checked = path in self.base.paths
            texts = [entry.text for entry in pool.entries]
            held = [text for text in texts if self.gate.stops_entry(SCRIPTS, Entry(text=text), published=is_checked)]
            self.put(SCRIPTS, path, old_scripts.without(pool, held))

    def conclude(self) -> None:
        """Drop the edits that only move a text between files, and note a withheld text that another file has."""
        plan = self.plan
        files = {entry.in_full: path for path, pool in plan.pools.items() for entry in pool.entries}
        plan.outgoing = [each for each in plan.outgoing if each.pool != SCRIPTS or each.before not in files]
        plan.withheld = [
            each._replace(still_in=files.get(each.text, "")) if each.kind in ("private", "secret") else each
            for each in self.gate.withheld.values()
        ]
        withdrawn = {each.before for each in plan.outgoing} - files.keys()
        plan.withdraws = any(each.text in withdrawn for each in plan.withheld)
        plan.scan_skipped = self.gate.scan_skipped
        plan.state = plan.state.but(objections=self.gate.objections)


_MOST_AUTHORS = 500


class PlanRequest(NamedTuple):
    sending: Sending = Sending.ALL
    for_checkout: bool = False  # Build the page on the checkout's, and not on that of the commit.
    retire: str | None = None
    withdraw: frozenset[str] = frozenset()


def _plan_pools(planner: PoolPlanner, bridge: Bridge, scope: Scope, rules: GitRules, machine: str) -> None:
    profile, state = planner.profile, planner.state
    planner.script_facts()
    own = {machine_file(kind, machine): kind for kind in BUILT_IN if bridge.exports(kind)}
    projects = match_files(scope.exported(bridge), planner.before, state)
    with locked(profile):  # A write changes a pool, the history and the verdicts together.
        parts = {path: read_pool(profile, kind).part(archived=False) for path, kind in own.items()}
        pools = {path: read_pool(profile, project.pool) for path, project in projects.items()}
        parts |= {path: pool.part(archived=False) for path, pool in pools.items()}
        for path, pool in pools.items():
            archive = layout.archive_beside(path)
            if pool.has_archive or archive in planner.before:
                parts[archive], projects[archive] = pool.part(archived=True), projects[path]
        verdicts = {path: planner.verdicts_for(parts[path]) for path in projects}
        history = RecentHistory(profile, state.handled)
        local = {path: history.of(parts[path]) for path in own}
    planner.plan.state = planner.plan.state.but(handled=history.handled)
    ignored = rules.ignored(path for path, part in parts.items() if part.entries)
    for path, part in parts.items():
        if path in ignored:
            planner.gate.withhold(part.label, path, "ignored", f"git ignores {path}", "")
        elif path in own:
            planner.machine_pool(part, path, local[path])
        else:
            planner.project_pool(part, path, projects[path], history, verdicts[path])
    for kind in BUILT_IN:
        path = machine_file(kind, machine)
        if path in planner.before and path not in own:
            clones = siblings(profile, bridge, scope.consent.addresses)
            if not any(other.exports(kind) for other, _ in clones):
                planner.put(kind, path, None)


def _plan_isolated(planner: PoolPlanner, scope: Scope) -> None:
    """A hub may have had a project before it was isolated. Other machines may use it, so it stays until withdrawn."""
    plan, gone = planner.plan, {project.pool for project in scope.isolated}
    for path, name in scope.isolated_files(planner.before, planner.state).items():
        if withdrawal_id(path) in planner.withdraw:
            for file in {path, layout.archive_beside(path)} & planner.before.keys():
                planner.put(name, file, None)
        else:
            gone.remove(name)
            plan.leftovers.append(Leftover(path, path, "", f'belongs to "{name}", which is isolated on this machine'))
    # Another project may take a path that is free, and must not be mistaken for the one that had it.
    kept = {path: each for path, each in plan.state.pools.items() if each.project not in gone}
    plan.state = plan.state.but(pools=kept)


def _plan_mirrors(
    planner: PoolPlanner, bridge: Bridge, consent: Consent, rules: GitRules, owner: str, request: PlanRequest
) -> dict[str, str]:
    """Returns the owner of each mirror."""
    plan, owners = planner.plan, planner.manifest.mirrors if planner.manifest else {}
    adding = request.sending is Sending.ALL
    mirrors = plan_mirrors(bridge, rules, owners, owner, planner.gate, adding=adding, by_type=consent.typed_topics)
    gone = {path for path, each in mirrors.owners.items() if each == request.retire}
    gone.update(path for path in mirrors.doubtful if withdrawal_id(path) in request.withdraw)
    plan.files |= mirrors.files | dict.fromkeys(gone)
    plan.waiting_topics = mirrors.waiting
    plan.leftovers += [
        Leftover(path, path, "", f"was published by the old scripts, but {reason}")
        for path, reason in mirrors.doubtful.items()
        if path not in gone
    ]
    return {path: each for path, each in mirrors.owners.items() if path not in gone}


def _plan_pages(writer: PageWriter, gate: Gate, sending: Sending) -> Manifest:
    """Returns the manifest that describes the pages."""
    plan, rendered = writer.plan, writer.agents_page()
    writer.rules_with_paths(wanted=writer.rules_file(rendered.page, gate))
    unmet = plan_other_agents(writer, plan.state.agents)
    if sending is Sending.ALL:  # Any other plan may never be published.
        plan.state = plan.state.but(agents=unmet)
    plan.notices += writer.edits.notices
    return rendered.manifest.but(pages=dict(sorted(writer.records.items())))


def _edited_by(plan: Plan, earlier: Manifest | None, edits: PageEdits) -> dict[str, str]:
    """The authors of the changes that came from pages, for as long as each change holds."""
    authors = (earlier.edited_by if earlier else {}) | edits.authors
    entries = ((path, entry) for path, pool in plan.pools.items() for entry in pool.entries) if authors else ()
    present = {edit_key(path, entry.in_full, is_there=True)[1:] for path, entry in entries}
    holding = [(key, author) for key, author in authors.items() if key.startswith("+") == (key[1:] in present)]
    return dict(holding[-_MOST_AUTHORS:])


def _is_unchanged(manifest: Manifest, frame: Snapshot) -> bool:
    return dict(manifest) == dict(read_manifest(frame) or ())


def _plan_manifest(plan: Plan, base: Committed, frame: Snapshot, manifest: Manifest, machine: str) -> None:
    """Add this machine's seal and the entries' versions. They never make a commit by themselves."""
    upstream, changes = read_manifest(base) or Manifest(), plan.changes(base)
    own = [machine_file(kind, machine) for kind in BUILT_IN]
    written = [f"{path} {file_digest(data)}" for path, data in changes.items() if path in own or layout.is_mirror(path)]
    plan.seal = digest(upstream.seals.get(machine, ""), *written)[:12] if written else ""
    if plan.changes(frame) or not _is_unchanged(manifest, frame):
        versions = {
            path: list(map(version_of, pool.entries))
            for path, pool in sorted(plan.pools.items())
            if is_project_file(path)
        }
        seals = upstream.seals | ({machine: plan.seal} if plan.seal else {})
        manifest = manifest.but(versions=versions, versions_for=manifest.body, seals=seals)
    is_same = _is_unchanged(manifest, frame)
    plan.files[layout.MANIFEST] = frame.read(layout.MANIFEST) if is_same else encode(manifest, layout.MANIFEST)


def mirror_owner(machine: str, state: State, consent: Consent) -> str:
    return digest(machine, state.id)[:8] if consent.separate_mirrors else machine


def make_plan(
    profile: Profile,
    bridge: Bridge,
    state: State,
    scope: Scope,
    base: Committed,
    checkout: Checkout,
    request: PlanRequest,
) -> Plan:
    """Merge this machine's memory with the files in `base`."""
    machine, rules = machine_id(profile), GitRules(base)
    gate = Gate(profile, bridge, {project.pool for project in scope.own}, state.objections)
    planner = PoolPlanner(profile, state.but(consent=scope.consent), base, gate, request.sending, request.withdraw)
    plan, edits = planner.plan, PageEdits(base, gate)
    planner.start_from(edits.pools)
    _plan_pools(planner, bridge, scope, rules, machine)
    _plan_isolated(planner, scope)
    if request.retire:
        for kind in BUILT_IN:
            planner.put(f"{kind} ({request.retire})", machine_file(kind, request.retire), None)
    owners = _plan_mirrors(planner, bridge, scope.consent, rules, mirror_owner(machine, state, scope.consent), request)
    frame = checkout if request.for_checkout else base
    manifest = _plan_pages(PageWriter(plan, rules, checkout, frame, edits), gate, request.sending)
    plan.edited_by = _edited_by(plan, planner.manifest, edits)
    _plan_manifest(plan, base, frame, manifest.but(mirrors=owners, edited_by=plan.edited_by), machine)
    if bridge.exports("project"):
        plan.waiting_projects = [project.pool for project in scope.waiting]
    planner.conclude()
    return plan
