"""Looking at the bridges without changing them: what each publishes and holds back, and its quality."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ..base.errors import PoolsError, Unreadable
from ..base.file_times import Signature
from ..base.git import Git
from ..base.paths import short_path
from ..pools.actor import Actor
from ..pools.audiences import is_narrower
from ..pools.catalog import project_names
from ..pools.comparing import text_digest
from ..pools.entries import Entry
from ..pools.history import Change
from ..pools.names import BUILT_IN
from ..pools.profile import Profile
from ..pools.store import Pool, read_pool
from ..projects.bindings import is_isolated
from . import quality
from .consent import Scope, checked_consent, consent_to_all_here, scope_of
from .files.snapshots import last_seen_upstream
from .gate.rules import Gate
from .labels import FileLabel
from .merging.local_changes import in_personal_terms
from .old_bridges import converted
from .quality import Quality, compact
from .schedule.runs import Run, runs
from .settings import Bridge, bridged_repository, find_bridge, read_bridges, repository_at
from .state import Consent, State, content_digest, read_state, state_signature


def _scope(profile: Profile, bridge: Bridge, *, is_bridged: bool = True) -> Scope:
    git = Git(bridged_repository(bridge).root)
    upstream = last_seen_upstream(git, bridge)
    if is_bridged:
        bridge = converted(profile, bridge)
        consent = checked_consent(profile, bridge, read_state(profile, bridge), git, pushing=False)
    else:
        consent = consent_to_all_here(profile, bridge, Consent(remote=bridge.remote, addresses=[], clone=""), upstream)
    return scope_of(profile, bridge, consent, upstream)


class BridgeSummary(NamedTuple):
    bridge: Bridge
    address: str  # The one that the owner agreed to.
    projects: list[str]
    waiting: list[str]
    last_success: str
    problem: str
    is_personal: bool = False


def summarise_bridges(profile: Profile, actor: Actor) -> Iterator[BridgeSummary]:
    """Every bridge, without asking its remote. One that cannot run is listed with its problem."""
    actor.check_is_owner()
    for bridge in read_bridges(profile).bridge:
        run = runs(profile).get(str(bridge.root)) or Run(started="")
        try:
            scope = _scope(profile, bridge)
        except PoolsError as error:
            yield BridgeSummary(bridge, "", [], [], run.succeeded, str(error))
            continue
        waiting = scope.waiting if bridge.exports("project") else []
        projects, waits = ([each.pool for each in found] for found in (scope.exported(bridge), waiting))
        yield BridgeSummary(
            bridge,
            "".join(scope.consent.addresses[:1]),
            projects,
            waits,
            run.succeeded,
            run.error,
            scope.consent.personal,
        )


class Scored(NamedTuple):
    pools: list[Pool]
    quality: Quality  # With similar entries among its findings, which cost no points.
    compaction: Change | None


def score_at(profile: Profile, actor: Actor, folder: Path, *, fix: bool) -> Scored:
    """Score the pools that the repository exports or, before `bridge init`, would export."""
    actor.check_is_owner()
    repository = repository_at(folder)
    existing = find_bridge(profile, repository)
    bridge = existing or Bridge(repository=str(repository.main), branch="HEAD")
    names = _scope(profile, bridge, is_bridged=existing is not None).pool_names(bridge)
    compaction = compact(profile, names) if fix else None
    pools = [read_pool(profile, name) for name in names]
    return Scored(pools, Quality([*quality.score(pools).findings, *quality.similar_findings(pools)]), compaction)


class Bridged(NamedTuple):
    bridge: Bridge
    state: State
    run: Run
    pools: set[str]  # Those that it publishes.
    stamp: Hashable  # Changes when the bridge may hold back other entries than before.


@lru_cache(maxsize=32)
def _unchanged_state(profile: Profile, bridge_as_json: str, _file: Signature | None) -> State:
    """A state has a link for every entry, and the dashboard asks for it with each request."""
    return read_state(profile, Bridge.model_validate_json(bridge_as_json))


def bridged(profile: Profile, actor: Actor) -> list[Bridged]:
    actor.check_is_owner()
    found = []
    for bridge in read_bridges(profile).bridge:
        stamp = bridge.model_dump_json(), state_signature(profile, bridge)
        state = _unchanged_state(profile, *stamp)
        pools = set(filter(bridge.exports, BUILT_IN))
        if bridge.is_hub:
            pools.update(name for name in project_names(profile) if not is_isolated(profile, name))
        if bridge.exports("project"):
            pools.update(state.consent.projects if state.consent else (each.pool for each in state.pools.values()))
        run = runs(profile).get(str(bridge.root)) or Run(started="")
        found.append(Bridged(bridge, state, run, pools, stamp))
    return found


def hubs_that_synced(profile: Profile, actor: Actor, project: str) -> list[Bridge]:
    """Those that may keep the project's facts after it has been isolated."""
    with suppress(Unreadable):  # The next sync names that fault.
        return [
            bridge
            for bridge, state, _, pools, _ in bridged(profile, actor)
            if bridge.is_hub and project not in pools and any(each.project == project for each in state.pools.values())
        ]
    return []


class Held(NamedTuple):
    repository: str
    reason: str
    is_alarm: bool  # Whether it is news to the user, and not the effect of their own setting.


def held_back(
    profile: Profile, bridges: Sequence[Bridged], pool: str, entries: Sequence[Entry]
) -> dict[str, list[Held]]:
    """Why a bridge would not publish each entry that it would not, by its id. A private one goes without saying."""
    reasons: dict[str, list[Held]] = {}
    for bridge, state, _, pools, _ in bridges:
        if pool not in pools:
            continue
        gate = Gate(profile, bridge, pools - set(BUILT_IN), state)
        published = {link.upstream_digest for file in state.files_of(pool).values() for link in file.links}
        published.update(state.published_own.get(pool, ()))  # Global and user entries have no links, and no keys.
        for entry in entries:
            label = pool
            if state.is_personal and entry.audience == "me":
                label = str(FileLabel(pool, entry.is_archived, for_me=True))
                entry = in_personal_terms(entry)
            if not entry.private and gate.stops_entry(label, entry, published=content_digest(entry) in published):
                why = gate.withheld[label, entry.in_full]
                reasons.setdefault(entry.id, []).append(Held(short_path(bridge.root), why.reason, why.is_alarm))
    return reasons


def published_in(bridges: Sequence[Bridged], pool: str, entries: Sequence[Entry]) -> dict[str, list[str]]:
    """By each entry's id, the repositories that had its text at their last sync."""
    texts = {short_path(each.bridge.root): each.state.published_texts(pool) for each in bridges if pool in each.pools}
    return {entry.id: [place for place in texts if text_digest(entry.text) in texts[place]] for entry in entries}


def publishing(bridges: Sequence[Bridged], pool: str, entry: Entry) -> list[str]:
    """The repositories whose next sync would take the entry, if it were in this pool."""
    return [
        short_path(each.bridge.root)
        for each in bridges
        if pool in each.pools and not is_narrower(entry.audience, "me" if each.state.is_personal else "team")
    ]
