"""Working out what a repository's memory files should be, from what they are and what this machine knows."""

from typing import NamedTuple

from ..base.text import digest
from ..pools.catalog import has_archive
from ..pools.names import BUILT_IN, archive_of, project_of
from ..pools.profile import Profile
from ..pools.store import locked, read_pool
from . import layout
from .claude.mirrors import plan_mirrors
from .consent import Scope, siblings
from .files.authors import edit_key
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
from .pages.edits import PageEdits
from .pages.other_agents import plan_other_agents
from .pages.writer import PageWriter
from .plan import Leftover, Plan, withdrawal_id
from .pool_planner import PoolPlanner
from .settings import Bridge
from .state import Consent, State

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
    kept = {path: each for path, each in plan.state.pools.items() if project_of(each.pool) not in gone}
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
