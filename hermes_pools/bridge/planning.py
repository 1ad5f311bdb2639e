"""Working out what a repository's memory files should be. `make_plan` calls the steps in their order."""

from pathlib import Path
from typing import NamedTuple

from ..base.errors import command
from ..base.git import file_digest
from ..base.strings import digest
from ..pools.names import BUILT_IN
from ..pools.profile import Profile
from . import layout
from .claude.mirrors import plan_mirrors
from .consent import Scope
from .files.authors import edit_key
from .files.pool_files import SCRIPTS, Manifest, SharedPool, encode, is_project_file, machine_file, read_manifest
from .files.snapshots import Checkout, Committed, GitRules, Snapshot
from .gate.rules import Gate, Withheld
from .local_files import LocalMemory, read_local_memory
from .machine import machine_id
from .machine_files import files_to_delete, hand_over_script_facts, plan_own_files
from .merging.merge import IncomingEdit, SendMode
from .pages.edits import PageEdits
from .pages.planning import plan_pages
from .pages.writer import PageWriter
from .plan import Leftover, OutgoingEdit, Plan, changed_files
from .plan_inputs import PlanInputs, PlannedFile, PlanRequest, Upstream
from .project_merge import merge_projects, missing_main_files, unsent
from .settings import Bridge
from .state import Consent, PoolState, State, version_of
from .tree_check import check_mirrors, check_notes, check_pool_files, unwanted_projects

_MOST_AUTHORS = 500


class _PoolFiles(NamedTuple):
    """The outcome for all pool files. A field that `Plan` has too means the same."""

    planned: dict[str, PlannedFile]
    state: State
    proposing: dict[str, PoolState]
    incoming: dict[str, list[IncomingEdit]]
    verdicts: list[Path]
    leftovers: list[Leftover]
    withdraws: bool


def _after_history(inputs: PlanInputs, memory: LocalMemory) -> State:
    """The state once a sync has taken in what the history says."""
    state, history = inputs.state, memory.history
    still_upstream = inputs.upstream.pools.keys() - memory.projects.keys()
    skipped = {
        path: history.with_unsent_removals(known) for path, known in state.pools.items() if path not in memory.files
    }
    return state.with_changes(
        handled=history.handled,
        pools=state.pools | skipped,
        purged=sorted({*state.purged, *history.purged}),
        deleted={path: name for path, name in state.deleted.items() if path in still_upstream},
        resolutions=unsent(history.resolutions(state), inputs.request.send_mode),
    )


def _plan_pool_files(inputs: PlanInputs) -> _PoolFiles:
    upstream = inputs.upstream
    planned = hand_over_script_facts(inputs)  # One of the scripts' sections may be a project's file.
    memory = read_local_memory(inputs)

    own = plan_own_files(inputs, memory)
    planned |= own.planned
    leftovers = list(own.leftovers)

    merges = merge_projects(inputs, memory, upstream.pools_after(planned))
    verdicts: list[Path] = []
    for path, merge in merges.items():
        planned[path] = merge.planned
        leftovers += merge.leftovers
        verdicts += memory.verdicts[path]
    planned |= missing_main_files(memory, upstream.pools_after(planned))
    planned |= files_to_delete(inputs)

    state = _after_history(inputs, memory).with_changes(removed_own=own.removed)
    state = state.with_pools({path: merge.after_push for path, merge in merges.items()})
    unwanted = unwanted_projects(inputs, state)
    planned |= unwanted.planned

    checked = check_pool_files(inputs, unwanted.state, upstream.pools_after(planned), merges, memory.history.purged)
    return _PoolFiles(
        planned=planned | checked.planned,
        state=checked.state,
        proposing={path: merge.before_push for path, merge in merges.items()},
        incoming=checked.incoming,
        verdicts=verdicts,
        leftovers=leftovers + unwanted.leftovers + checked.leftovers,
        withdraws=bool(checked.planned),
    )


def mirror_owner(machine: str, state: State, consent: Consent) -> str:
    if consent.separate_mirrors:
        return digest(machine, state.id)[:8]
    return machine


class _MirrorFiles(NamedTuple):
    files: dict[str, bytes | None]
    owners: dict[str, str]  # Of the mirrors that the repository will have.
    leftovers: list[Leftover]
    withdraws: bool


def _plan_mirror_files(inputs: PlanInputs) -> _MirrorFiles:
    request, consent = inputs.request, inputs.scope.consent
    owner = mirror_owner(inputs.machine, inputs.state, consent)
    earlier = inputs.upstream.manifest or Manifest()
    adding = request.send_mode is SendMode.ALL
    mirrors = plan_mirrors(inputs.bridge, inputs.rules, earlier.mirrors, owner, inputs.gate, adding=adding)

    gone = {path for path, its_owner in mirrors.owners.items() if its_owner == request.retire}
    leftovers = []
    for path, reason in mirrors.doubtful.items():
        if request.withdraws(path):
            gone.add(path)
        elif path not in gone:
            leftovers.append(Leftover(path, path, "", f"was published by the old scripts, but {reason}"))

    own = {path for path, its_owner in mirrors.owners.items() if its_owner == owner}
    withdrawn, exposed = check_mirrors(inputs, {*mirrors.files, *gone}, own)
    files = mirrors.files | dict.fromkeys([*gone, *withdrawn])
    deleted = {path for path, data in files.items() if data is None}
    owners = {path: its_owner for path, its_owner in mirrors.owners.items() if path not in deleted}
    return _MirrorFiles(files, owners, leftovers + exposed, bool(withdrawn))


def _edited_by(pools: dict[str, SharedPool], earlier: Manifest | None, edits: PageEdits) -> dict[str, str]:
    """The authors of the changes that came from pages, for as long as each change holds."""
    authors = (earlier or Manifest()).edited_by | edits.authors
    if not authors:
        return {}
    present = set[str]()
    for path, pool in pools.items():
        present.update(edit_key(path, entry.in_full, is_there=True)[1:] for entry in pool.entries)
    # A key starts with "+" for a text that was added, and with "-" for one that was removed.
    holding = [(key, author) for key, author in authors.items() if key.startswith("+") == (key[1:] in present)]
    return dict(holding[-_MOST_AUTHORS:])


def _seal(inputs: PlanInputs, files: dict[str, bytes | None]) -> str:
    """This machine's next seal. Empty if none of the files that only this machine writes has changed."""
    own = [machine_file(kind, inputs.machine) for kind in BUILT_IN]
    written = []
    for path, data in changed_files(files, inputs.upstream.base).items():
        if layout.for_team(path) in own or layout.is_mirror(path):
            written.append(f"{path} {file_digest(data)}")
    if not written:
        return ""
    earlier = inputs.upstream.manifest or Manifest()
    return digest(earlier.seals.get(inputs.machine, ""), *written)[:12]


def _with_versions(inputs: PlanInputs, manifest: Manifest, pools: dict[str, SharedPool], seal: str) -> Manifest:
    """The manifest with the entries' versions and this machine's seal."""
    versions = {}
    for path in sorted(filter(is_project_file, pools)):
        versions[path] = [version_of(entry) for entry in pools[path].entries]
    seals = dict((inputs.upstream.manifest or Manifest()).seals)
    if seal:
        seals[inputs.machine] = seal
    return manifest.with_changes(versions=versions, seals=seals)


def _is_unchanged(manifest: Manifest, frame: Snapshot) -> bool:
    return dict(manifest) == dict(read_manifest(frame) or ())


def _encoded(manifest: Manifest, frame: Snapshot) -> bytes | None:
    if _is_unchanged(manifest, frame):
        return frame.read(layout.MANIFEST)
    return encode(manifest, layout.MANIFEST)


def _outgoing(upstream: Upstream, planned: dict[str, PlannedFile], for_team: dict[str, str]) -> list[OutgoingEdit]:
    """The edits to tell of. A fact of the old scripts that only moves into another file is none."""
    outgoing = []
    for path, file in planned.items():
        for edit in upstream.outgoing_edits(path, file):
            if edit.pool != SCRIPTS or edit.before not in for_team:
                outgoing.append(edit)
    return outgoing


def _withheld(gate: Gate, for_team: dict[str, str]) -> list[Withheld]:
    """What the gate has stopped. A secret or a denied text names the file that has it all the same."""
    withheld = []
    for each in gate.withheld.values():
        if each.kind in ("secret", "deny"):
            each = each._replace(still_in=for_team.get(each.text, ""))
        withheld.append(each)
    return withheld


def _takes_from_team(outgoing: list[OutgoingEdit], withheld: list[Withheld], for_team: dict[str, str]) -> bool:
    """Whether a published text goes because it is now withheld, or for `me`."""
    going = {edit.before for edit in outgoing if edit.before and edit.before not in for_team}
    for_me = [edit.after for edit in outgoing if layout.is_personal(edit.path)]
    return not going.isdisjoint([*for_me, *(each.text for each in withheld)])


def _personal_files_notice(inputs: PlanInputs, pools: dict[str, SharedPool]) -> list[str]:
    has_personal_facts = any(pool.entries for path, pool in pools.items() if layout.is_personal(path))
    if inputs.scope.consent.personal or not has_personal_facts:
        return []
    return [
        f"{inputs.bridge.upstream} has facts for `me`, which this machine leaves alone. If nobody but you can read "
        f"the repository, take them in with: {command('bridge', 'init', '--personal')}"
    ]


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
    state = state.with_changes(consent=scope.consent)
    gate = Gate(profile, bridge, {project.pool for project in scope.own}, state)
    edits = PageEdits(base, gate)
    upstream = Upstream(base, edits.pools)
    inputs = PlanInputs(profile, bridge, state, scope, machine_id(profile), upstream, GitRules(base), gate, request)

    # The pool files and the mirrors.
    pool_files = _plan_pool_files(inputs)
    mirrors = _plan_mirror_files(inputs)
    exposed_notes = check_notes(inputs, pool_files.state)
    pools = upstream.pools_after(pool_files.planned)
    files = upstream.encoded(pool_files.planned) | mirrors.files

    # The pages, which are made from the team's pool files.
    team_pools = {path: pool for path, pool in pools.items() if not layout.is_personal(path)}
    frame = checkout if request.for_checkout else base
    pages = plan_pages(PageWriter(team_pools, files, inputs.rules, checkout, frame, edits), gate, state.agents)
    files |= pages.files

    # The manifest, which describes them all. Versions and seals never make a commit by themselves.
    seal = _seal(inputs, files)
    manifest = pages.manifest.with_changes(
        mirrors=mirrors.owners, edited_by=_edited_by(pools, upstream.manifest, edits)
    )
    if changed_files(files, frame) or not _is_unchanged(manifest, frame):
        manifest = _with_versions(inputs, manifest, pools, seal)
    files[layout.MANIFEST] = _encoded(manifest, frame)

    # What to remember, and what to tell the user.
    state = pool_files.state.with_changes(objections=gate.objections)
    if request.send_mode is SendMode.ALL:  # Any other plan may never be published.
        state = state.with_changes(agents=pages.unmet)
    for_team = {entry.in_full: path for path, pool in team_pools.items() for entry in pool.entries}
    outgoing = _outgoing(upstream, pool_files.planned, for_team)
    withheld = _withheld(gate, for_team)
    return Plan(
        state=state,
        proposing=pool_files.proposing,
        pools=pools,
        files=files,
        edited_by=manifest.edited_by,
        seal=seal,
        outgoing=outgoing,
        incoming=pool_files.incoming,
        verdicts=pool_files.verdicts,
        withheld=withheld,
        withdraws=pool_files.withdraws or mirrors.withdraws or _takes_from_team(outgoing, withheld, for_team),
        scan_skipped=gate.scan_skipped,
        leftovers=pool_files.leftovers + mirrors.leftovers + exposed_notes,
        waiting_projects=[project.pool for project in scope.waiting if bridge.exports("project")],
        lost_lines=pages.lost_lines,
        keeps_edits=pages.keeps_edits,
        notices=pages.notices + _personal_files_notice(inputs, pools),
        problems=pages.problems,
    )
