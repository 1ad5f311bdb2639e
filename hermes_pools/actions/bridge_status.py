"""Looking at the bridges without changing them: what each may publish, and its quality."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..base.errors import PoolsError
from ..bridge import quality
from ..bridge.compaction import compact
from ..bridge.consent import Scope, checked_consent, consent_to_all_here, scope_of
from ..bridge.files.snapshots import last_seen_upstream
from ..bridge.git.program import Git
from ..bridge.quality import Quality
from ..bridge.schedule.runs import Run, runs
from ..bridge.settings import Bridge, bridged_repository, find_bridge, read_bridges, repository_at
from ..bridge.state import Consent, read_state
from ..pools.history import Change
from ..pools.profile import Profile
from ..pools.store import Pool, read_pool
from .actor import Actor


def _scope(profile: Profile, bridge: Bridge, *, is_bridged: bool = True) -> Scope:
    git = Git(bridged_repository(bridge).root)
    upstream = last_seen_upstream(git, bridge)
    if is_bridged:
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
        yield BridgeSummary(bridge, "".join(scope.consent.addresses[:1]), projects, waits, run.succeeded, run.error)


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
