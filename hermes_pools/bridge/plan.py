"""What a repository's memory files should be, given what they are and what this machine knows."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..pools import pending
from ..pools.catalog import all_names
from ..pools.entries import Content, Entry
from ..pools.names import BUILT_IN
from ..pools.profile import Profile
from ..pools.store import Pool, locked, read_pool
from . import layout
from .claude.mirrors import plan_mirrors
from .files import old_scripts, page
from .files.pool_files import SCRIPTS, SharedPool, encode, machine_file, owner_of, read_manifest, read_pools
from .files.snapshots import Checkout, Committed, Snapshot
from .gate.rules import Gate, Withheld
from .git.program import Git
from .machine import machine_id
from .merging.baseline import baseline, ticket
from .merging.machine_files import machine_entries
from .merging.matching import LocalProject, local_projects, match_files
from .merging.merge import IncomingEdit, IsWithheld, Sending, merge
from .merging.state import PoolState, State
from .settings import Bridge


class OutgoingEdit(NamedTuple):
    """A change to one entry that upstream lacks."""

    pool: str
    path: str
    before: str | None
    after: str | None

    @property
    def verb(self) -> str:
        return "added" if self.before is None else "removed" if self.after is None else "changed"


@dataclass
class Plan:
    files: dict[str, bytes | None] = field(default_factory=dict)  # All that we write, changed or not.
    pools: dict[str, SharedPool] = field(default_factory=dict)
    outgoing: list[OutgoingEdit] = field(default_factory=list)
    incoming: dict[str, list[IncomingEdit]] = field(default_factory=dict)  # By the file's path, as are the next two.
    settled: dict[str, PoolState] = field(default_factory=dict)  # The state once this is upstream.
    proposing: dict[str, PoolState] = field(default_factory=dict)  # The state while it is on its way.
    verdicts: list[Path] = field(default_factory=list)
    withheld: list[Withheld] = field(default_factory=list)
    lost_lines: list[str] = field(default_factory=list)
    keeps_edit: bool = False
    withdraws: bool = False  # Whether something that was published is now held.
    scan_skipped: bool = False

    def changes(self, snapshot: Snapshot) -> dict[str, bytes | None]:
        return {path: data for path, data in sorted(self.files.items()) if not snapshot.has(path, data)}


def _outgoing_edits(name: str, path: str, before: SharedPool | None, after: SharedPool | None) -> list[OutgoingEdit]:
    old, new = ({entry.id: entry.in_full for entry in pool.entries} if pool else {} for pool in (before, after))
    pairs = [(old.get(key), new.get(key)) for key in old | new]
    return [OutgoingEdit(name, path, was, now) for was, now in pairs if was != now]


class _Planner:
    def __init__(self, profile: Profile, bridge: Bridge, state: State, base: Committed, sending: Sending) -> None:
        self.profile, self.bridge, self.state, self.base, self.sending = profile, bridge, state, base, sending
        self.machine = machine_id(profile)
        self.before, self.manifest = read_pools(base) | old_scripts.inherited_pools(base), read_manifest(base)
        self.projects = local_projects(profile, bridge)
        self.gate = Gate(profile, bridge, {project.pool for project in self.projects}, state.reported)
        self.plan = Plan(pools=dict(self.before))

    def put(self, name: str, path: str, pool: SharedPool | None) -> None:
        """Plan a pool file's new content. None, or no entries in a machine's file, deletes it."""
        before = self.before.get(path)
        if pool is None or not (pool.entries or (before and not owner_of(path))):
            self.plan.pools.pop(path, None)
            pool = self.plan.files[path] = None
        else:
            self.plan.pools[path] = pool
            same = before and path in self.base.paths and dict(pool) == dict(before)
            self.plan.files[path] = self.base.read(path) if same else encode(pool, path)
        others = [each for each in self.plan.outgoing if each.path != path]
        self.plan.outgoing = others + _outgoing_edits(name, path, before, pool)

    def withheld(self, pool: Pool, path: str) -> IsWithheld:
        """Put the pool through the gate. The result also judges a published entry that the pool no longer has."""
        published = {entry.in_full for entry in self.before[path].entries} if path in self.before else set()
        stopped = {
            entry.in_full: self.gate.stops_entry(pool.name, entry, published=entry.in_full in published)
            for entry in pool.entries
        }

        def is_withheld(content: Content) -> bool:
            if content.in_full in stopped:
                return stopped[content.in_full]
            return self.gate.objection(content.in_full, general=pool.name in BUILT_IN, published=True) is not None

        return is_withheld

    def machine_pool(self, kind: str) -> None:
        path = machine_file(kind, self.machine)
        if not self.bridge.exports(kind):
            self.put(kind, path, None)
        elif (pool := read_pool(self.profile, kind)).path.exists():  # A missing file has removed nothing.
            entries = machine_entries(pool.entries, self.before.get(path), self.withheld(pool, path), self.sending)
            self.put(kind, path, SharedPool(name=kind, entries=entries))

    def file_for(self, path: str, project: LocalProject) -> SharedPool:
        folder = min(project.folders, default=None)
        pool = self.plan.pools.get(path) or SharedPool(
            name=project.pool, folder=folder, place=project.place, entries=[]
        )
        # The file follows a moved folder once the move itself is upstream.
        moved = folder and pool.folder and pool.folder not in project.folders and self.base.has_folder(folder)
        return pool.but(folder=folder) if moved and not self.base.has_folder(pool.folder or ".") else pool

    def project_pool(self, path: str, project: LocalProject) -> None:
        with locked(self.profile, project.pool) as pools:  # An approval changes the pool and leaves its verdict.
            pool, found = pools[project.pool], pending.verdicts(self.profile, project.pool).items()
            verdicts = {file: verdict for file, verdict in found if verdict.ticket[:2] == ticket(self.state, path)}
        earlier = self.state.pools.get(path)
        known = baseline(self.profile, pool, earlier, self.before.get(path), list(verdicts.values()))
        merged = merge(
            pool.entries, self.file_for(path, project), known.links or [], self.withheld(pool, path), self.sending
        )
        self.put(pool.name, path, merged.pool)
        sent = {each.after for each in self.plan.outgoing if each.path == path}
        sent_ids = {entry.id for entry in merged.pool.entries if entry.in_full in sent}
        proposed = [link for link in merged.links if link.upstream_id in sent_ids]
        earlier = earlier if earlier and earlier.pool == pool.name else PoolState(pool=pool.name)
        proposed = [link for link in earlier.proposed if link not in proposed] + proposed
        self.plan.verdicts += verdicts
        self.plan.proposing[path] = earlier.but(proposed=proposed)
        unsent = known.proposed if self.sending is Sending.NOTHING else []
        self.plan.settled[path] = PoolState(pool=pool.name, links=merged.links, proposed=unsent)
        self.plan.incoming[path] = [edit for edit in merged.incoming if self.is_safe(pool.name, edit)]

    def is_safe(self, name: str, edit: IncomingEdit) -> bool:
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
            mine = [entry.text for entry in local if replaces or entry.private]
            pool = old_scripts.without(self.before[path], mine + elsewhere)
            is_checked = path in self.base.paths
            texts = [entry.text for entry in pool.entries]
            held = [text for text in texts if self.gate.stops_entry(SCRIPTS, Entry(text=text), published=is_checked)]
            self.put(SCRIPTS, path, old_scripts.without(pool, held))

    def conclude(self) -> None:
        """Drop the edits that only move a text between files, and note a withheld text that another file has."""
        files = {entry.in_full: path for path, pool in self.plan.pools.items() for entry in pool.entries}
        plan = self.plan
        plan.outgoing = [each for each in plan.outgoing if each.pool != SCRIPTS or each.before not in files]
        plan.withheld = [
            each._replace(still_in=files.get(each.text, "")) if each.kind in ("private", "secret") else each
            for each in self.gate.withheld.values()
        ]
        withdrawn = {each.before for each in plan.outgoing} - files.keys()
        plan.withdraws = any(each.text in withdrawn for each in plan.withheld)
        plan.scan_skipped = self.gate.scan_skipped

    def retire(self, machine: str, owners: dict[str, str]) -> dict[str, str]:
        for kind in BUILT_IN:
            self.put(f"{kind} ({machine})", machine_file(kind, machine), None)
        self.plan.files |= {path: None for path, owner in owners.items() if owner == machine}
        return {path: owner for path, owner in owners.items() if owner != machine}


def _seeds(base: Snapshot, checkout: Checkout) -> dict[str, bytes]:
    """The files that a first export adds. One that the user has a draft of is left out."""
    texts = {
        layout.TEMPLATE: page.skeleton(base).frame,
        layout.CONTEXT: layout.CONTEXT_TEXT,
        layout.RULES_FILE: layout.RULE_TEXT,
    }
    unwanted = base.paths | Git(checkout.root).ignored(texts)
    return {
        path: text.encode()
        for path, text in texts.items()
        if path not in unwanted and (path not in checkout.paths or checkout.has(path, text.encode()))
    }


def make_plan(
    profile: Profile,
    bridge: Bridge,
    state: State,
    base: Committed,
    checkout: Checkout,
    *,
    sending: Sending = Sending.ALL,
    for_checkout: bool = False,
    retire: str | None = None,
) -> Plan:
    """Merge with the pool files in `base`. The page is built on `base`'s or, with `for_checkout`, on the checkout's."""
    planner = _Planner(profile, bridge, state, base, sending)
    plan = planner.plan
    planner.script_facts()
    for kind in BUILT_IN:
        planner.machine_pool(kind)
    if bridge.exports("project"):
        for path, project in match_files(planner.projects, planner.before, state).items():
            planner.project_pool(path, project)
    owners = planner.manifest.mirrors if planner.manifest else {}
    files, owners = plan_mirrors(bridge, base, owners, planner.machine, planner.gate, adding=sending is Sending.ALL)
    plan.files |= files
    if retire:
        owners = planner.retire(retire, owners)
    frame = checkout if for_checkout else base
    manifest = read_manifest(checkout) if for_checkout else planner.manifest

    seeds = _seeds(base, checkout) if planner.manifest is None else {}
    rendered = page.render(
        page.read_page(frame, layout.AGENTS),
        page.skeleton(base) if layout.TEMPLATE in seeds else page.read_page(frame, layout.TEMPLATE),
        manifest,
        page.render_body(plan.pools),
        block_is_known=frame.has(layout.AGENTS, base.read(layout.AGENTS)),
    )
    plan.files |= seeds
    plan.files[layout.AGENTS] = rendered.data
    recorded = rendered.manifest.but(mirrors=owners)
    same = manifest and dict(manifest) == dict(recorded)
    plan.files[layout.MANIFEST] = frame.read(layout.MANIFEST) if same else encode(recorded, layout.MANIFEST)
    plan.lost_lines, plan.keeps_edit = rendered.lost, rendered.keeps_edit
    planner.conclude()
    return plan
