"""What a repository's memory files should be, given what they are and what this machine knows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..pools import pending
from ..pools.catalog import all_names
from ..pools.entries import Entry
from ..pools.history import changes
from ..pools.names import BUILT_IN
from ..pools.profile import Profile
from ..pools.store import Pool, locked, read_pool
from ..pools.text import digest
from . import layout, page
from .config import Bridge, machine_id
from .gate import Gate, Hold
from .merge import Link, Offer, Sending, adopt, decided, first_links, machine_entries, mark, merge
from .mirrors import plan_mirrors
from .shared import (
    SCRIPTS,
    SharedEntry,
    SharedPool,
    encode,
    machine_file,
    owner_of,
    read_manifest,
    read_pools,
)
from .snapshots import Checkout, Snapshot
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
    made_private: bool = False
    scan_skipped: bool = False

    def changes(self, snapshot: Snapshot) -> dict[str, bytes | None]:
        return {path: data for path, data in sorted(self.files.items()) if not snapshot.has(path, data)}


def ticket(bridge: Bridge, machine: str, path: str) -> list[str]:
    """Marks a held write as this bridge's, and says which file it came from."""
    return [digest(machine, str(bridge.root), bridge.upstream), path]


def _differences(name: str, path: str, before: SharedPool | None, after: SharedPool | None) -> list[Difference]:
    old, new = ({entry.id: entry.text for entry in pool.entries} if pool else {} for pool in (before, after))
    pairs = [(old.get(key), new.get(key)) for key in old | new]
    return [Difference(name, path, was, now) for was, now in pairs if was != now]


class _Planner:
    def __init__(self, profile: Profile, bridge: Bridge, state: State, base: Snapshot, sending: Sending) -> None:
        self.profile, self.bridge, self.state, self.base, self.sending = profile, bridge, state, base, sending
        self.machine = machine_id(profile)
        self.before, self.manifest = read_pools(base), read_manifest(base)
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
            same = before and (pool.entries, pool.removed) == (before.entries, before.removed)
            self.plan.files[path] = self.base.read(path) if same else encode(pool, path)
        self.plan.outgoing += _differences(name, path, before, pool)

    def held(self, pool: Pool, path: str) -> Callable[[Entry], bool]:
        published = {entry.text for entry in self.before[path].entries} if path in self.before else set()
        stopped = {
            entry.text
            for entry in pool.entries
            if self.gate.stops_entry(pool.name, entry, published=entry.text in published)
        }
        return lambda entry: entry.text in stopped

    def note_private(self, pool: Pool, path: str) -> None:
        withdrawn = {each.before for each in self.plan.outgoing if each.path == path and each.after is None}
        self.plan.made_private |= any(entry.private and entry.text in withdrawn for entry in pool.entries)

    def machine_pool(self, kind: str) -> None:
        path = machine_file(kind, self.machine)
        if not self.bridge.exports(kind):
            self.put(kind, path, None)
        elif (pool := read_pool(self.profile, kind)).path.exists():  # A missing file has removed nothing.
            entries = machine_entries(pool.entries, self.before.get(path), self.held(pool, path), self.sending)
            self.put(kind, path, SharedPool(name=kind, entries=entries))
            self.note_private(pool, path)

    def was_lost(self, pool: Pool, known: PoolState) -> bool:
        """Whether every entry that it had at the last sync is gone, and the history has no word of why."""
        had = {link.here for link in known.links or []} - {""}
        ids = {link.local for link in known.links or []}
        if not had or any(entry.id in ids or mark(entry) in had for entry in pool.entries):
            return False
        edits = (edit for change in changes(self.profile) for edit in change.edits if edit.pool == pool.name)
        return not any(edit.before and edit.before.id in ids and not edit.after for edit in edits)

    def known_links(self, path: str, pool: Pool, verdicts: Sequence[tuple[Path, pending.Verdict]]) -> PoolState:
        known, shared = self.state.pools.get(path), self.before.get(path)
        # A pool or a file that has vanished whole is no reason to remove every entry from the other side.
        if known is None or known.pool != pool.name or shared is None or self.was_lost(pool, known):
            known = PoolState(pool=pool.name)
        shared = shared or SharedPool(entries=[])
        links = first_links(pool.entries, shared) if known.links is None else known.links
        links = adopt(links, known.proposed, shared)
        for file, verdict in sorted(verdicts, key=lambda each: each[1].order):
            if verdict.ticket[:2] == ticket(self.bridge, self.machine, path):
                shared_id, after = verdict.ticket[2:]
                if known.links is not None:
                    links = decided(
                        links, shared_id, after, verdict.entry if verdict.approved else None, verdict.updated
                    )
                self.plan.verdicts.append(file)
        return known.but(links=links)

    def project_pool(self, path: str, source: Source) -> None:
        with locked(self.profile, source.pool) as pools:  # An approval changes the pool and leaves its verdict.
            pool, verdicts = pools[source.pool], list(pending.verdicts(self.profile, source.pool).items())
        known = self.known_links(path, pool, verdicts)
        before = self.before.get(path) or SharedPool(
            name=pool.name, folder=min(source.folders, default=None), place=source.place, entries=[]
        )
        merged = merge(pool.entries, before, known.links or [], self.held(pool, path), self.sending)
        self.put(pool.name, path, merged.pool)
        self.note_private(pool, path)
        sent = {each.after for each in self.plan.outgoing if each.path == path}
        sent_ids = {entry.id for entry in merged.pool.entries if entry.text in sent}
        earlier = self.state.pools.get(path, PoolState(pool=pool.name))
        proposed: list[Link] = [link for link in merged.links if link.shared in sent_ids]
        proposed = [link for link in known.proposed if link not in proposed] + proposed
        self.plan.proposing[path] = (earlier if earlier.pool == pool.name else known).but(proposed=proposed)
        self.plan.settled[path] = PoolState(pool=pool.name, links=merged.links)
        self.plan.offers[path] = [offer for offer in merged.offers if self.is_safe(pool.name, offer)]

    def is_safe(self, name: str, offer: Offer) -> bool:
        if offer.after and (threats := self.gate.threats(offer.after)):
            reason = f"it came from the repository, and Hermes' threat scan flags it ({', '.join(threats)})"
            self.gate.hold(name, offer.after, "incoming", reason)
            return False
        return True

    def script_facts(self) -> None:
        """Keep what the shell scripts published, until a machine that has a fact takes it over."""
        old = page.read_page(self.base, layout.AGENTS) if self.manifest is None else None
        listed = page.listed_facts(old) if old else {}
        if not listed and not any(machine_file(kind, SCRIPTS) in self.before for kind in BUILT_IN):
            return
        local = [entry for name in all_names(self.profile) for entry in read_pool(self.profile, name).entries]
        published = [
            entry
            for path, pool in self.before.items()
            if SCRIPTS not in (owner_of(path) or ())
            for entry in pool.entries
        ]
        mine = {" ".join(entry.text.split()) for entry in local}
        if self.sending is not Sending.ALL:  # Ours cannot go out now, so it cannot stand in for theirs yet.
            mine = {" ".join(entry.text.split()) for entry in local if entry.private}
        mine |= {" ".join(entry.text.split()) for entry in published}
        for kind in BUILT_IN:
            path = machine_file(kind, SCRIPTS)
            entries = list(self.before[path].entries) if path in self.before else []
            for text in listed.get(kind, []):
                if " ".join(text.split()) not in mine and not self.gate.stops_entry(
                    SCRIPTS, Entry(text=text), published=False
                ):
                    entries.append(SharedEntry(id=digest(text)[:12], text=text))
            unique = {entry.text: entry for entry in entries if " ".join(entry.text.split()) not in mine}
            self.put(f"{kind} ({SCRIPTS})", path, SharedPool(name=kind, entries=list(unique.values())))

    def retire(self, machine: str, owners: dict[str, str]) -> dict[str, str]:
        for kind in BUILT_IN:
            path = machine_file(kind, machine)
            self.plan.outgoing = [each for each in self.plan.outgoing if each.path != path]
            self.put(f"{kind} ({machine})", path, None)
        self.plan.files |= {path: None for path, owner in owners.items() if owner == machine}
        return {path: owner for path, owner in owners.items() if owner != machine}


def _seeds(base: Snapshot, checkout: Checkout) -> dict[str, bytes]:
    """What a first export adds. A draft of the user's is neither published, nor given a rival upstream."""
    texts = {
        layout.TEMPLATE: page.skeleton(base).frame,
        layout.CONTEXT: layout.CONTEXT_TEXT,
        layout.RULE: layout.RULE_TEXT,
    }
    return {
        path: text.encode()
        for path, text in texts.items()
        if path not in base.paths and (path not in checkout.paths or checkout.has(path, text.encode()))
    }


def make_plan(
    profile: Profile,
    bridge: Bridge,
    state: State,
    base: Snapshot,
    checkout: Checkout,
    *,
    sending: Sending = Sending.ALL,
    for_checkout: bool = False,
    retire: str | None = None,
) -> Plan:
    """Merge with the pool files in `base`. The page is `base`'s too or, `for_checkout`, the checkout's."""
    planner = _Planner(profile, bridge, state, base, sending)
    plan = planner.plan
    for kind in BUILT_IN:
        planner.machine_pool(kind)
    if bridge.exports("project"):
        for path, source in match_files(planner.sources, planner.before, state).items():
            planner.project_pool(path, source)
    planner.script_facts()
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
    plan.files[layout.MANIFEST] = encode(rendered.manifest.but(mirrors=owners), layout.MANIFEST)
    plan.lost_lines, plan.holds = rendered.lost, list(planner.gate.holds.values())
    plan.keeps_edit = rendered.keeps_edit
    plan.scan_skipped = planner.gate.scan_skipped
    return plan


def content_digest(data: bytes | None) -> str:
    return "" if data is None else digest(data.replace(b"\r\n", b"\n").decode("latin-1"))
