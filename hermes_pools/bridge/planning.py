"""Working out what a repository's memory files should be, from what they are and what this machine knows."""

from collections import defaultdict
from typing import NamedTuple

from ..base.errors import command
from ..base.git import file_digest
from ..base.strings import digest
from ..pools.names import BUILT_IN
from ..pools.profile import Profile
from ..pools.store import Pool, locked, read_pool
from . import layout
from .claude.mirrors import plan_mirrors
from .consent import Scope, siblings
from .files.authors import edit_key
from .files.pool_files import (
    Manifest,
    encode,
    is_project_file,
    machine_file,
    owner_of,
    read_manifest,
)
from .files.snapshots import Checkout, Committed, GitRules, Snapshot
from .gate.rules import Gate
from .machine import machine_id
from .merging.local_changes import RecentHistory
from .merging.matching import match_files
from .merging.merge import SendMode
from .pages.edits import PageEdits
from .pages.planning import plan_pages
from .pages.writer import PageWriter
from .plan import Leftover, Plan, withdrawal_id
from .pool_merges import PoolPlanner, Side
from .project_merge import ProjectMerge, unsent
from .settings import Bridge
from .state import Consent, State, version_of
from .tree_check import check_tree

_MOST_AUTHORS = 500


class PlanRequest(NamedTuple):
    send_mode: SendMode = SendMode.ALL
    for_checkout: bool = False  # Build on the checkout's pages, and not on the commit's.
    retire: str | None = None
    withdraw: frozenset[str] = frozenset()


def _sides(planner: PoolPlanner, pools: dict[str, Pool]) -> dict[str, Side]:
    """The local side of each file that these pools have or need upstream. `pools` are by their main file's path."""
    parts = {path: pool.part(archived=False) for path, pool in pools.items()}
    for path, pool in pools.items():
        archive = layout.archive_beside(path)
        is_upstream = archive in planner.before or layout.personal(archive) in planner.before
        if pool.name not in BUILT_IN and (pool.has_archive or is_upstream):
            parts[archive] = pool.part(archived=True)
    others = {path: parts.get(layout.in_other_state(path)) for path in parts}
    sides = {path: Side(part, others[path], for_me=False) for path, part in parts.items()}
    for path, part in parts.items() if planner.state.is_personal else ():
        is_known = layout.personal(path) in planner.before or layout.personal(path) in planner.state.pools
        if is_known or any(entry.audience == "me" for entry in part.entries):
            sides[layout.personal(path)] = Side(part, others[path], for_me=True)
    return sides


def _plan_pools(planner: PoolPlanner, bridge: Bridge, scope: Scope, rules: GitRules, machine: str) -> None:
    profile, state = planner.profile, planner.state
    planner.script_facts()
    own = {machine_file(kind, machine): kind for kind in BUILT_IN if bridge.exports(kind)}
    projects = match_files(scope.exported(bridge), planner.before, state)
    with locked(profile):  # A write changes a pool, the history and the verdicts together.
        names = own | {path: project.pool for path, project in projects.items()}
        sides = _sides(planner, {path: read_pool(profile, name) for path, name in names.items()})
        planner.verdicts = {path: planner.verdicts_for(side) for path, side in sides.items() if not owner_of(path)}
        history = RecentHistory(profile, state.handled)
        local = {path: history.of(side.part, for_me=side.for_me) for path, side in sides.items() if owner_of(path)}
    ignored = rules.ignored(path for path, side in sides.items() if side.entries)
    of_projects: dict[str, dict[str, Side]] = defaultdict(dict)
    for path, side in sides.items():
        if path in ignored:
            planner.gate.withhold(side.label, path, "ignored", f"git ignores {path}", "")
        elif owner_of(path):
            planner.machine_pool(side, path, local[path])
        else:
            of_projects[layout.in_both_states(path)[0]][path] = side
    resolutions = history.resolutions(state)
    for path, both in of_projects.items():
        merge = ProjectMerge(planner, both, projects[layout.pool_beside(path)], history)
        merge.run(resolutions, is_only_mine=bridge.is_hub or state.is_personal)
    planner.purged, purged = history.purged, sorted({*state.purged, *history.purged})
    deleted = {path: name for path, name in state.deleted.items() if path in planner.before and path not in projects}
    planner.plan.state = planner.plan.state.with_pools(planner.settled).but(
        handled=history.handled, deleted=deleted, purged=purged, resolutions=unsent(resolutions, planner.send_mode)
    )
    for kind in BUILT_IN:
        path = machine_file(kind, machine)
        files = {path, layout.personal(path)} & planner.before.keys()
        if files and path not in own:
            clones = siblings(profile, bridge, scope.consent.addresses)
            for file in sorted(files) if not any(other.exports(kind) for other, _ in clones) else ():
                planner.put(kind, file, None)


def _plan_mirrors(
    planner: PoolPlanner, bridge: Bridge, rules: GitRules, owner: str, request: PlanRequest
) -> dict[str, str]:
    """Returns the owner of each mirror."""
    plan, owners = planner.plan, planner.manifest.mirrors if planner.manifest else {}
    adding = request.send_mode is SendMode.ALL
    mirrors = plan_mirrors(bridge, rules, owners, owner, planner.gate, adding=adding)
    gone = {path for path, each in mirrors.owners.items() if each == request.retire}
    gone.update(path for path in mirrors.doubtful if withdrawal_id(path) in request.withdraw)
    plan.files |= mirrors.files | dict.fromkeys(gone)
    plan.leftovers += [
        Leftover(path, path, "", f"was published by the old scripts, but {reason}")
        for path, reason in mirrors.doubtful.items()
        if path not in gone
    ]
    return {path: each for path, each in mirrors.owners.items() if path not in gone}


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
    written = [
        f"{path} {file_digest(data)}"
        for path, data in changes.items()
        if layout.for_team(path) in own or layout.is_mirror(path)
    ]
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
    planner = PoolPlanner(profile, state.but(consent=scope.consent), base, gate, request.send_mode, request.withdraw)
    plan, edits = planner.plan, PageEdits(base, gate)
    planner.start_from(edits.pools)
    _plan_pools(planner, bridge, scope, rules, machine)
    if request.retire:
        for kind in BUILT_IN:
            for path in (machine_file(kind, request.retire), layout.personal(machine_file(kind, request.retire))):
                planner.put(f"{kind} ({request.retire})", path, None)
    owner = mirror_owner(machine, state, scope.consent)
    owners = _plan_mirrors(planner, bridge, rules, owner, request)
    check_tree(planner, scope, machine, {path for path, each in owners.items() if each == owner})
    owners = {path: each for path, each in owners.items() if not plan.deletes(path)}
    frame = checkout if request.for_checkout else base
    writer = PageWriter(plan.team_pools, plan.files, rules, checkout, frame, edits)
    pages = plan_pages(writer, gate, state.agents)
    plan.files |= pages.files
    plan.lost_lines, plan.keeps_edits = pages.lost_lines, pages.keeps_edits
    plan.notices, plan.problems = pages.notices, pages.problems
    if request.send_mode is SendMode.ALL:  # Any other plan may never be published.
        plan.state = plan.state.but(agents=pages.unmet)
    plan.edited_by = _edited_by(plan, planner.manifest, edits)
    _plan_manifest(plan, base, frame, pages.manifest.but(mirrors=owners, edited_by=plan.edited_by), machine)
    if bridge.exports("project"):
        plan.waiting_projects = [project.pool for project in scope.waiting]
    if not scope.consent.personal and any(
        pool.entries for path, pool in plan.pools.items() if layout.is_personal(path)
    ):
        plan.notices.append(
            f"{bridge.upstream} has facts for `me`, which this machine leaves alone. If nobody but you can read the "
            f"repository, take them in with: {command('bridge', 'init', '--personal')}"
        )
    planner.conclude()
    return plan
