"""Working out what a repository's memory files should be, from what they are and what this machine knows."""

from typing import NamedTuple

from ..base.text import digest
from ..pools.catalog import has_archive
from ..pools.names import BUILT_IN, archive_of
from ..pools.profile import Profile
from ..pools.store import locked, read_pool
from . import layout
from .claude.mirrors import plan_mirrors
from .consent import Scope, siblings
from .files import page
from .files.git_rules import GitRules
from .files.pool_files import Manifest, encode, is_project_file, machine_file, read_manifest
from .files.snapshots import Checkout, Committed, Snapshot
from .gate.rules import Gate
from .git.line_endings import file_digest
from .links import version_of
from .machine import machine_id
from .merging.local_changes import RecentHistory
from .merging.matching import match_files
from .merging.merge import Sending
from .plan import Leftover, Plan, withdrawal_id
from .pool_planner import PoolPlanner
from .settings import Bridge
from .state import Consent, State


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
        names = own | {path: project.pool for path, project in projects.items()}
        for path, project in list(projects.items()):
            archive = layout.archive_beside(path)
            if has_archive(profile, project.pool) or archive in planner.before:
                names[archive], projects[archive] = archive_of(project.pool), project
        pools = {path: read_pool(profile, name) for path, name in names.items()}
        verdicts = {path: planner.verdicts_for(names[path]) for path in projects}
        history = RecentHistory(profile, state.handled)
        local = {path: history.of(pools[path]) for path in own}
    planner.plan.state = planner.plan.state.but(handled=history.handled)
    ignored = rules.ignored(path for path, pool in pools.items() if pool.entries)
    for path, pool in pools.items():
        if path in ignored:
            planner.gate.withhold(pool.name, path, "ignored", f"git ignores {path}", "")
        elif path in own:
            planner.machine_pool(pool, path, local[path])
        else:
            planner.project_pool(pool, path, projects[path], history, verdicts[path])
    for kind in BUILT_IN:
        path = machine_file(kind, machine)
        if path in planner.before and path not in own:
            clones = siblings(profile, bridge, scope.consent.addresses)
            if not any(other.exports(kind) for other, _ in clones):
                planner.put(kind, path, None)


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


def _seeds(rules: GitRules, checkout: Checkout) -> dict[str, bytes]:
    """The files that a first export adds. One that the user has a draft of is left out."""
    texts = {
        layout.TEMPLATE: page.skeleton(rules.base).frame,
        layout.CONTEXT: layout.CONTEXT_TEXT,
        layout.RULES_FILE: layout.RULE_TEXT,
    }
    unwanted = rules.base.paths | rules.ignored(texts)
    return {
        path: text.encode()
        for path, text in texts.items()
        if path not in unwanted and (path not in checkout.paths or checkout.has(path, text.encode()))
    }


def _plan_page(plan: Plan, rules: GitRules, checkout: Checkout, frame: Snapshot) -> Manifest:
    """Render agents.md onto the page that `frame` has, and return the manifest that describes it."""
    base = rules.base
    seeds = {} if layout.MANIFEST in base.paths else _seeds(rules, checkout)
    rendered = page.render(
        page.read_page(frame, layout.AGENTS),
        page.skeleton(base) if layout.TEMPLATE in seeds else page.read_page(frame, layout.TEMPLATE),
        read_manifest(frame),
        page.render_body(plan.pools),
        block_is_known=frame.has(layout.AGENTS, base.read(layout.AGENTS)),
    )
    plan.files |= {**seeds, layout.AGENTS: rendered.data}
    plan.lost_lines, plan.keeps_edit = rendered.lost, rendered.keeps_edit
    return rendered.manifest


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
    plan = planner.plan
    _plan_pools(planner, bridge, scope, rules, machine)
    if request.retire:
        for kind in BUILT_IN:
            planner.put(f"{kind} ({request.retire})", machine_file(kind, request.retire), None)
    owners = _plan_mirrors(planner, bridge, scope.consent, rules, mirror_owner(machine, state, scope.consent), request)
    frame = checkout if request.for_checkout else base
    _plan_manifest(plan, base, frame, _plan_page(plan, rules, checkout, frame).but(mirrors=owners), machine)
    if bridge.exports("project"):
        plan.waiting_projects = [project.pool for project in scope.waiting]
    planner.conclude()
    return plan
