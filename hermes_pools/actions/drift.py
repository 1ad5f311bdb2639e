"""How a bridge's upstream differs from this machine's memory."""

from pathlib import Path

from ..bridge.drift import Drift, find_drift
from ..bridge.settings import Bridge, bridge_at, repository_at
from ..pools.profile import Profile
from .actor import Actor


def drift_at(profile: Profile, actor: Actor, folder: Path) -> tuple[Bridge, Drift]:
    actor.check_is_owner()
    bridge = bridge_at(profile, folder)
    return bridge, find_drift(profile, bridge, repository_at(folder).root)
