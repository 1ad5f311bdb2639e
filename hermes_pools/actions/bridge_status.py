"""Looking at a bridge without changing it: its drift and its quality."""

from pathlib import Path
from typing import NamedTuple

from ..bridge import quality
from ..bridge.compaction import compact
from ..bridge.drift import Drift, find_drift
from ..bridge.quality import Quality
from ..bridge.settings import Bridge, bridge_at, find_bridge, repository_at
from ..pools.history import Change
from ..pools.profile import Profile
from ..pools.store import Pool
from .actor import Actor


def drift_at(profile: Profile, actor: Actor, folder: Path) -> tuple[Bridge, Drift]:
    actor.check_is_owner()
    bridge = bridge_at(profile, folder)
    return bridge, find_drift(profile, bridge, repository_at(folder).root)


class Scored(NamedTuple):
    pools: list[Pool]
    quality: Quality  # With similar entries among its findings, which cost no points.
    compaction: Change | None


def score_at(profile: Profile, actor: Actor, folder: Path, *, fix: bool) -> Scored:
    """Score the pools that the repository exports or, before `bridge init`, would export."""
    actor.check_is_owner()
    repository = repository_at(folder)
    bridge = find_bridge(profile, repository) or Bridge(repository=str(repository.main), branch="HEAD")
    compaction = compact(profile, quality.exported_names(profile, bridge)) if fix else None
    pools = quality.exported_pools(profile, bridge)
    return Scored(pools, Quality([*quality.score(pools).findings, *quality.similar_findings(pools)]), compaction)
