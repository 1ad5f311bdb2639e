"""What a repository's memory files should be, given what they are and what this machine knows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..pools import pending
from ..pools.catalog import all_names
from ..pools.entries import Entry
from ..pools.names import BUILT_IN
from ..pools.profile import Profile
from ..pools.store import Pool, locked, read_pool
from ..pools.text import digest
from . import layout, legacy, page
from .config import Bridge, machine_id
from .gate import Gate, Hold
from .git import Git
from .merge import Offer, Sending, machine_entries, merge
from .mirrors import plan_mirrors
from .recall import recall, ticket
from .shared import SCRIPTS, SharedPool, encode, machine_file, owner_of, read_manifest, read_pools
from .snapshots import Checkout, Committed, Snapshot
from .sources import Source, match_files, project_sources
from .state import PoolState, State


class Difference(NamedTuple):
    pool: str
    path: str
    before: str | None
    after: str | None


@dataclass
class Plan:
    files: dict[str, bytes | None] = field(default_factory=dict)  # All that we write, changed or not.
    pools: dict[str, SharedPool] = field(default_factory=dict)
    outgoing: list[Difference] = field(default_factory=list)
    offers: dict[str, list[Offer]] = field(default_factory=dict)  # By the file's path, as are the next two.
    settled: dict[str, PoolState] = field(default_factory=dict)  # The state once this is upstream.
    proposing: dict[str, PoolState] = field(default_factory=dict)  # The state while it is on its way.
    verdicts: list[Path] = field(default_factory=list)
    holds: list[Hold] = field(default_factory=list)
    lost_lines: list[str] = field(default_factory=list)
    keeps_edit: bool = False
    withdraws: bool = False  # Whether something that was published is now held.
    scan_skipped: bool = False

    def changes(self, snapshot: Snapshot) -> dict[str, bytes | None]:
        return {path: data for path, data in sorted(self.files.items()) if not snapshot.has(path, data)}


def _differences(name: str, path: str, before: SharedPool | None, after: SharedPool | None) -> list[Difference]:
    old, new = ({entry.id: entry.text for entry in pool.entries} if pool else {} for pool in (before, after))
    pairs = [(old.get(key), new.get(key)) for key in old | new]
    return [Difference(name, path, was, now) for was, now in pairs if was != now]


class _Planner:
    def __init__(self, profile: Profile, bridge: Bridge, state: State, base: Committed, sending: Sending) -> None:
        self.profile, self.bridge, self.state, self.base, self.sending = profile, bridge, state, base, sending
        self.machine = machine_id(profile)
        self.before, self.manifest = read_pools(base) | legacy.inherited_pools(base), read_manifest(base)
        self.sources = project_sources(profile, bridge)
        self.gate = Gate(profile, bridge, {source.pool for source in self.sources}, state.reported)
        self.plan = Plan(pools=dict(self.before))

    def put(self, name: str, path: str, pool: SharedPool | None) -> None:
        before = self.before.get(path)
        if pool is None or not (pool.entries or (before and not owner_of(path))):
            self.plan.pools.pop(path, None)
            pool = self.plan.files[path] = None
        else:
            self.plan.pools[path] = pool
            same = before and path in self.base.paths and dict(pool) == dict(before)
            self.plan.files[path] = self.base.read(path) if same else encode(pool, path)
        others = [each for each in self.plan.outgoing if each.path != path]
        self.plan.outgoing = others + _differences(name, path, before, pool)

    def held(self, pool: Pool, path: str) -> Callable[[str], bool]:
        """Puts the pool through the gate. The result also judges a published text that the pool no longer has."""
        published = {entry.text for entry in self.before[path].entries} if path in self.before else set()
        stopped = {
            entry.text: self.gate.stops_entry(pool.name, entry, published=entry.text in published)
            for entry in pool.entries
        }
        general = pool.name in BUILT_IN
        return lambda text: (
            stopped.get(text)
            or bool(text not in stopped and self.gate.objection(text, general=general, published=True))
        )

    def machine_pool(self, kind: str) -> None:
        path = machine_file(kind, self.machine)
        if not self.bridge.exports(kind):
            self.put(kind, path, None)
        elif (pool := read_pool(self.profile, kind)).path.exists():  # A missing file has removed nothing.
            entries = machine_entries(pool.entries, self.before.get(path), self.held(pool, path), self.sending)
            self.put(kind, path, SharedPool(name=kind, entries=entries))

    def file_for(self, path: str, source: Source) -> SharedPool:
        folder = min(source.folders, default=None)
        pool = self.plan.pools.get(path) or SharedPool(name=source.pool, folder=folder, place=source.place, entries=[])
        # The file follows a moved folder once the move itself is upstream.
        moved = folder and pool.folder and pool.folder not in source.folders and self.base.has_folder(folder)
        return pool.but(folder=folder) if moved and not self.base.has_folder(pool.folder or ".") else pool

    def project_pool(self, path: str, source: Source) -> None:
        with locked(self.profile, source.pool) as pools:  # An approval changes the pool and leaves its verdict.
            pool, found = pools[source.pool], pending.verdicts(self.profile, source.pool).items()
            verdicts = {file: verdict for file, verdict in found if verdict.ticket[:2] == ticket(self.state, path)}
        earlier = self.state.pools.get(path)
        known = recall(self.profile, pool, earlier, self.before.get(path), list(verdicts.values()))
        merged = merge(
            pool.entries, self.file_for(path, source), known.links or [], self.held(pool, path), self.sending
        )
        self.put(pool.name, path, merged.pool)
        sent = {each.after for each in self.plan.outgoing if each.path == path}
        sent_ids = {entry.id for entry in merged.pool.entries if entry.text in sent}
        proposed = [link for link in merged.links if link.shared in sent_ids]
        earlier = earlier if earlier and earlier.pool == pool.name else PoolState(pool=pool.name)
        proposed = [link for link in earlier.proposed if link not in proposed] + proposed
        self.plan.verdicts += verdicts
        self.plan.proposing[path] = earlier.but(proposed=proposed)
        unsent = known.proposed if self.sending is Sending.NOTHING else []
        self.plan.settled[path] = PoolState(pool=pool.name, links=merged.links, proposed=unsent)
        self.plan.offers[path] = [offer for offer in merged.offers if self.is_safe(pool.name, offer)]

    def is_safe(self, name: str, offer: Offer) -> bool:
        if offer.after and (threats := self.gate.threats(offer.after)):
            reason = f"it came from the repository, and Hermes' threat scan flags it ({', '.join(threats)})"
            self.gate.hold(name, offer.after, "incoming", reason)
            return False
        return True

    def script_facts(self) -> None:
        """Call this before the project pools are merged, since a section of the scripts' may be one's file."""
        paths = [path for path in self.before if legacy.is_scripts_file(path) or path not in self.base.paths]
        names = all_names(self.profile) if paths else []
        local = [entry for name in names for entry in read_pool(self.profile, name).entries]
        elsewhere = [entry.text for path, pool in self.before.items() if path not in paths for entry in pool.entries]
        for path in paths:
            # Ours stands in for theirs only if it can go out now.
            replaces = legacy.is_scripts_file(path) and self.sending is Sending.ALL
            mine = [entry.text for entry in local if replaces or entry.private]
            pool = legacy.without(self.before[path], mine + elsewhere)
            is_checked = path in self.base.paths
            texts = [entry.text for entry in pool.entries]
            held = [text for text in texts if self.gate.stops_entry(SCRIPTS, Entry(text=text), published=is_checked)]
            self.put(SCRIPTS, path, legacy.without(pool, held))

    def conclude(self) -> None:
        """A text that only changes files is no news, and one that is held here may be in another file."""
        files = {entry.text: path for path, pool in self.plan.pools.items() for entry in pool.entries}
        plan = self.plan
        plan.outgoing = [each for each in plan.outgoing if each.pool != SCRIPTS or each.before not in files]
        plan.holds = [
            hold._replace(still_in=files.get(hold.text, "")) if hold.kind in ("private", "secret") else hold
            for hold in self.gate.holds.values()
        ]
        withdrawn = {each.before for each in plan.outgoing} - files.keys()
        plan.withdraws = any(hold.text in withdrawn for hold in plan.holds)
        plan.scan_skipped = self.gate.scan_skipped

    def retire(self, machine: str, owners: dict[str, str]) -> dict[str, str]:
        for kind in BUILT_IN:
            self.put(f"{kind} ({machine})", machine_file(kind, machine), None)
        self.plan.files |= {path: None for path, owner in owners.items() if owner == machine}
        return {path: owner for path, owner in owners.items() if owner != machine}


def _seeds(base: Snapshot, checkout: Checkout) -> dict[str, bytes]:
    """What a first export adds. A draft of the user's is neither published, nor given a rival upstream."""
    texts = {
        layout.TEMPLATE: page.skeleton(base).frame,
        layout.CONTEXT: layout.CONTEXT_TEXT,
        layout.RULE: layout.RULE_TEXT,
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
    """Merge with the pool files in `base`. The page is `base`'s too or, `for_checkout`, the checkout's."""
    planner = _Planner(profile, bridge, state, base, sending)
    plan = planner.plan
    planner.script_facts()
    for kind in BUILT_IN:
        planner.machine_pool(kind)
    if bridge.exports("project"):
        for path, source in match_files(planner.sources, planner.before, state).items():
            planner.project_pool(path, source)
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


def content_digest(data: bytes | None) -> str:
    return "" if data is None else digest(data.replace(b"\r\n", b"\n").decode("latin-1"))
