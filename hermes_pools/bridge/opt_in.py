"""`bridge init`, `bridge allow` and `bridge remove`: the owner's decisions about one repository."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from ..base.documents import Records, to_model
from ..base.errors import PoolsError, Refused, command
from ..base.git import Git
from ..base.models import Versioned
from ..base.paths import short_path
from ..base.strings import counted, excerpt, timestamp
from ..pools.actor import Actor
from ..pools.history import Change
from ..pools.operations import pick
from ..pools.profile import Profile
from ..pools.store import observe_built_in
from ..pools.transaction import transaction
from ..projects.claim import claim
from ..projects.repository import Repository
from ..projects.resolve import resolve
from . import layout
from .claude.sharing import describe_sharing, foreign_folder
from .claude.topics import auto_memory, moved_for_all_projects
from .consent import USUAL_DEFAULTS, consent_to_all_here, is_another_repository, new_consent
from .export import preview
from .files.old_scripts import listed_facts
from .files.snapshots import Checkout, last_seen_upstream
from .gate.contacts import find_contacts
from .gate.rules import Withheld
from .git import remote
from .git.remote import destination, other_authors
from .labels import read_file_label
from .old_bridges import converted
from .pages.other_agents import consequences, requested
from .plan import Plan
from .report import describe_withheld
from .schedule.runs import Run, runs
from .settings import (
    DEFAULT_TOPICS,
    POOL_KINDS,
    Bridge,
    bridge_at,
    find_bridge,
    read_bridges,
    repository_at,
)
from .settings_editing import replace_bridge
from .state import Consent, State, bridge_lock, read_state, save_state


def _from_scripts(checkout: Checkout) -> dict[str, list[str]]:
    """The sections and topics that the shell scripts exported here."""
    if layout.MANIFEST in checkout.paths:
        return {}
    pools = ["global", "project", *(["user"] if "user" in listed_facts(checkout) else [])]
    topics = sorted(path.removeprefix(layout.TOPICS) for path in checkout.paths if path.startswith(layout.TOPICS))
    # Each name stands for itself alone: a file called *.md must not select everything.
    plain = [name for name in topics if name.endswith(".md") and not set(name) & set("*?[]\\/!#")]
    defaults = tuple(pattern.partition("*")[0] for pattern in DEFAULT_TOPICS)
    return {"pools": pools, "topics": [*DEFAULT_TOPICS, *(name for name in plain if not name.startswith(defaults))]}


def _pool_kinds(typed: str) -> list[str]:
    kinds = list(dict.fromkeys(typed.lower().replace(",", " ").split()))
    if not kinds or not set(kinds) <= set(POOL_KINDS):
        raise PoolsError(f'--pools takes some of {", ".join(POOL_KINDS)}, joined by commas, not "{excerpt(typed)}".')
    return kinds


def _before_its_move(profile: Profile, repository: Repository) -> Bridge | None:
    """The bridge that this repository had at its old path. Starting afresh would drop its deny list."""
    vanished = (bridge for bridge in read_bridges(profile).bridge if not (bridge.root / ".git").exists())

    def was_here(bridge: Bridge) -> bool:
        state, moved = read_state(profile, bridge), bridge.with_changes(repository=str(repository.main))
        if repository.origin:
            return state.origin == repository.origin
        return state.consent is not None and not is_another_repository(moved, state, Git(repository.root))

    return next(filter(was_here, vanished), None)


class KeptDenyList(Versioned):
    """The deny list of a bridge that was removed, for the day when its repository is bridged again."""

    deny: list[str] = Field(default=[])


def _kept_deny_lists(profile: Profile) -> Records[KeptDenyList]:
    return Records(profile.files.deny_lists, KeptDenyList)


class BridgeProposal(NamedTuple):
    """What `bridge init` would set up. Nothing of it is saved yet."""

    bridge: Bridge
    replaces: Bridge | None
    is_first: bool
    state: State
    plan: Plan  # What the next sync would do.
    other_authors: list[str]


class Choices(NamedTuple):
    """The options of `bridge init`. None leaves one as it is."""

    pools: str | None = None
    branch: str | None = None
    accept: bool | None = None
    agents: str | None = None
    personal: bool | None = None


def _bridge_with(choices: Choices, repository: Repository, known: Bridge | None, path: str, deny: list[str]) -> Bridge:
    """The settings that the choices make of the known ones, or else of the defaults."""
    values: dict[str, object] = {}
    if known:
        values |= known.model_dump()
    else:
        values |= _from_scripts(Checkout(repository.root))
    values |= {"repository": path, "deny": deny}
    if choices.branch is not None or not known:
        values["remote"], values["branch"] = destination(Git(repository.root), repository, choices.branch)
    if choices.pools is not None:
        values["pools"] = _pool_kinds(choices.pools)
    if choices.accept is not None:
        values["accept"] = choices.accept
    return to_model(values, Bridge, "the options")


def _consent_with(
    choices: Choices, profile: Profile, bridge: Bridge, git: Git, earlier: Consent | None, *, is_known: bool
) -> Consent:
    """A new consent to all that the repository has now. It keeps what the earlier one says and no choice changes."""
    branch_was_chosen = choices.branch is not None or (is_known and earlier is None)
    consent = new_consent(profile, bridge, git, branch_was_chosen=branch_was_chosen)
    if earlier:
        consent = consent.with_changes(separate_mirrors=earlier.separate_mirrors)
    if earlier and is_known:
        if choices.branch is None:
            consent = consent.with_changes(may_start_branch=earlier.may_start_branch)
        if earlier.addresses == consent.addresses:
            consent = consent.with_changes(personal=earlier.personal)
    if choices.personal is not None:
        consent = consent.with_changes(personal=choices.personal)
    return consent_to_all_here(profile, bridge, consent, last_seen_upstream(git, bridge))


def propose(profile: Profile, actor: Actor, folder: Path, choices: Choices) -> BridgeProposal:
    """Work out what bridging the repository would publish. If it is bridged already, only the given options change."""
    actor.check_is_owner()
    request = None if choices.agents is None else requested(choices.agents)
    repository = repository_at(folder)
    git = Git(repository.root)
    in_place = find_bridge(profile, repository)
    replaces = in_place or _before_its_move(profile, repository)
    known = replaces
    path = str(repository.main)
    if in_place:
        path = in_place.repository
        if is_another_repository(in_place, read_state(profile, in_place), git):
            known = None  # It keeps nothing of the old bridge but its deny list.
    deny = (replaces or _kept_deny_lists(profile).get(str(repository.main)) or KeptDenyList()).deny
    bridge = _bridge_with(choices, repository, known, path, deny)
    for start in dict.fromkeys((repository.main, folder)):
        claim(profile, resolve(profile, start))
    observe_built_in(profile)  # An entry's age counts from the day on which it was first seen.

    state = read_state(profile, known or bridge).for_upstream(bridge.upstream)
    if not known and is_another_repository(bridge, state, git):
        state = State(upstream=bridge.upstream, objections=state.objections)
    consent = _consent_with(choices, profile, bridge, git, state.consent, is_known=known is not None)
    state = state.with_changes(origin=repository.origin, consent=consent)
    if request is not None:
        state = state.with_changes(agents=request)
    plan = preview(profile, bridge, repository.root, state)
    authors = other_authors(git, remote.last_seen(git, bridge) or git.commit_id("HEAD"))
    return BridgeProposal(bridge, replaces, known is None, state, plan, authors)


def opt_in(profile: Profile, actor: Actor, proposal: BridgeProposal) -> None:
    """Bridge the repository as proposed."""
    actor.check_is_owner()
    bridge, planned = proposal.bridge, proposal.plan.state
    replace_bridge(profile, proposal.replaces, bridge)
    _kept_deny_lists(profile).delete(str(bridge.root))
    with bridge_lock(bridge):
        stored = read_state(profile, bridge)
        state = stored if stored.id == proposal.state.id else proposal.state  # A sync may have run meanwhile.
        state = state.with_changes(agents=proposal.state.agents)
        save_state(
            profile,
            bridge,
            state.with_changes(origin=planned.origin, consent=planned.consent, objections=planned.objections),
        )
    if runs(profile).get(str(bridge.root)) is None:
        runs(profile).put(str(bridge.root), Run(started=timestamp()))


def opt_out(profile: Profile, actor: Actor, folder: Path) -> Bridge:
    """Stop bridging the repository at this folder, which need not exist any more.

    What was removed, withheld and denied stays on record, in case it is bridged again.
    """
    actor.check_is_owner()
    by_path = next((each for each in read_bridges(profile).bridge if each.root == folder), None)
    if by_path is None and not folder.is_dir():
        raise PoolsError(f"No bridge is at {short_path(folder)}. See them with: {command('bridge', 'list')}")
    bridge = by_path or bridge_at(profile, folder)
    if bridge.deny:
        _kept_deny_lists(profile).put(str(bridge.root), KeptDenyList(deny=bridge.deny))
    replace_bridge(profile, bridge, None)
    runs(profile).delete(str(bridge.root))
    return bridge


def contact_warnings(plan: Plan) -> Iterator[str]:
    texts = [(f'{edit.pool}: "{excerpt(edit.after, 50)}"', edit.after) for edit in plan.outgoing if edit.after]
    texts += [
        (path, data.decode(errors="replace")) for path, data in plan.files.items() if data and layout.is_mirror(path)
    ]
    for where, text in texts:
        if kinds := find_contacts(text):
            yield f"{where} has {' and '.join(kinds)}. To keep it back, change its audience or add it to the deny list."


def _teams_branch(git: Git, bridge: Bridge) -> str | None:
    """The remote's default branch. Git notes it only in a clone, so elsewhere it goes by the usual names."""
    if default := git.default_branch(bridge.remote):
        return default
    if bridge.branch in USUAL_DEFAULTS:
        return bridge.branch
    for prefix in (f"refs/remotes/{bridge.remote}", "refs/heads"):
        for name in USUAL_DEFAULTS:
            if git.commit_id(f"{prefix}/{name}"):
                return name
    return None


def _branch_warnings(git: Git, bridge: Bridge) -> Iterator[str]:
    teams_branch = _teams_branch(git, bridge)
    if teams_branch is None:
        yield (
            f"unless your team works on {bridge.branch}, it will not see the memory there. "
            f"To publish to another branch, run: {command('bridge', 'init', '--branch', 'NAME')}"
        )
    elif teams_branch != bridge.branch:
        yield (
            f"your team will not see the memory on {bridge.branch}: checkouts of {teams_branch} get it only when "
            f"{bridge.branch} is merged into it. To publish to {teams_branch}, run: "
            f"{command('bridge', 'init', '--branch', teams_branch)}"
        )


def _notes_warnings(profile: Profile, bridge: Bridge) -> Iterator[str]:
    source = auto_memory(bridge.root)
    if source is None:
        return
    if other := foreign_folder(profile, bridge, source):
        yield f"no new note is mirrored: {describe_sharing(other)}."
    elif source == moved_for_all_projects():
        yield f"autoMemoryDirectory makes {short_path(source)} serve all repositories, and its notes are mirrored here."


def warnings(profile: Profile, proposal: BridgeProposal) -> Iterator[str]:
    """What the owner should know before the first sync, with what matters most at the end."""
    bridge, git = proposal.bridge, Git(proposal.bridge.root)
    yield "each sync pushes a commit, which may start the repository's CI."
    yield from _branch_warnings(git, bridge)
    yield from _notes_warnings(profile, bridge)
    if not bridge.exports("project") and proposal.state.pools:
        yield f"project entries that are published stay so. To withdraw them, delete their files in {layout.POOLS}."
    if bridge.accept:
        yield "anyone who can push there can now change this project's memory without your approval."
    if proposal.state.is_personal:
        others = f" It has other authors ({_named_authors(proposal)})." if proposal.other_authors else ""
        yield f"facts for `me` will be visible to everyone who can read this repository.{others}"
    elif any(layout.is_personal(path) for path, known in proposal.state.pools.items() if known.links):
        yield f"the facts for `me` that are published stay so, for your other machines. They are in {layout.PERSONAL}."
    if request := proposal.state.agents:
        upstream = last_seen_upstream(git, bridge)
        yield from consequences(upstream, request, has_claude_md=(bridge.root / "CLAUDE.md").exists())
    yield from proposal.plan.problems
    yield from contact_warnings(proposal.plan)
    personal = [name for kind, name in (("global", "Global entries"), ("user", "USER.md")) if bridge.exports(kind)]
    if personal:
        warning = f"{' and '.join(personal)} will be visible to everyone who can read this repository."
        if proposal.other_authors:
            warning += f" {describe_authors(proposal)} For that, run: {command('bridge', 'init', '--pools', 'project')}"
        yield warning


def _named_authors(proposal: BridgeProposal) -> str:
    names = [excerpt(name, 30) for name in proposal.other_authors]
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def describe_authors(proposal: BridgeProposal) -> str:
    return f"It has other authors ({_named_authors(proposal)}), so we recommend publishing the project alone."


def allow(profile: Profile, actor: Actor, folder: Path, typed: str) -> Withheld:
    """Release one held text, picked by its id, its file's name or a part of it."""
    actor.check_is_owner()
    bridge = converted(profile, bridge_at(profile, folder))
    state = read_state(profile, bridge)
    plan = preview(profile, bridge, repository_at(folder).root, state)
    wanted = typed.strip()
    exposed = [Withheld(each.where, "quotes", each.reason, each.text, "") for each in plan.exposed if each.text]
    withheld = [*exposed, *plan.withheld]  # A text that is in both may stay published, and is still not sent.
    found = [each for each in withheld if len(wanted) >= 6 and each.fingerprint.startswith(wanted.lower())]
    found = found or [each for each in withheld if wanted and wanted in each.text]
    if len({each.fingerprint for each in found}) != 1:
        raise PoolsError(
            f'{counted(len(found), "held text")} matched "{excerpt(typed)}". '
            f"See the ids with: {command('bridge', 'export', '--dry-run')}"
        )
    if found[0].kind == "inferred":
        raise Refused(describe_withheld(found[0]))
    if not found[0].can_be_allowed:
        raise Refused(f"That is no false alarm: {found[0].reason.rstrip('.')}. Change that instead.")
    replace_bridge(profile, bridge, bridge.with_changes(allowed=[*bridge.allowed, found[0].fingerprint]))
    if found[0].entry_id and not state.is_personal:  # What a team may read, guests may read too.
        pool = read_file_label(found[0].where).pool
        with transaction(profile, pool) as pools:
            pools.commit(Change(source="cli", action="audience"), released=[pick(pools[pool], found[0].entry_id)])
    return found[0]
