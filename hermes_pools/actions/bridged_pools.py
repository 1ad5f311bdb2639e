"""What the bridges do with each pool, as far as this machine's own records say. No git runs here."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ..base.errors import Unreadable
from ..base.paths import short_path
from ..bridge.gate.rules import Gate
from ..bridge.links import content_digest
from ..bridge.schedule.runs import Run, runs
from ..bridge.settings import Bridge, read_bridges
from ..bridge.state import State, read_state
from ..pools.catalog import project_names
from ..pools.entries import Entry
from ..pools.names import BUILT_IN, project_of
from ..pools.profile import Profile
from .actor import Actor


class Bridged(NamedTuple):
    bridge: Bridge
    state: State
    run: Run
    pools: set[str]  # Those that it publishes.


def bridged(profile: Profile, actor: Actor) -> list[Bridged]:
    actor.check_is_owner()
    found = []
    for bridge in read_bridges(profile).bridge:
        state = read_state(profile, bridge)
        pools = set(filter(bridge.exports, BUILT_IN))
        if "all" in bridge.pools:
            pools.update(name for name in project_names(profile) if not profile.settings.is_isolated(name))
        if bridge.exports("project"):
            pools.update(state.consent.projects if state.consent else (each.pool for each in state.pools.values()))
        found.append(Bridged(bridge, state, runs(profile).get(str(bridge.root)) or Run(started=""), pools))
    return found


def hubs_that_synced(profile: Profile, actor: Actor, project: str) -> list[Bridge]:
    """Those that may keep the project's facts after it has been isolated."""
    with suppress(Unreadable):  # The next sync names that fault.
        return [
            bridge
            for bridge, state, _, pools in bridged(profile, actor)
            if "all" in bridge.pools
            and project not in pools
            and any(project_of(each.pool) == project for each in state.pools.values())
        ]
    return []


def held_back(
    profile: Profile, bridges: Sequence[Bridged], pool: str, entries: Sequence[Entry]
) -> dict[str, list[str]]:
    """Why a bridge would not publish each entry that it would not, by its id. A private one goes without saying."""
    reasons: dict[str, list[str]] = {}
    for bridge, state, _, pools in bridges:
        if pool not in pools:
            continue
        gate = Gate(profile, bridge, pools - set(BUILT_IN), state.objections)
        published = {link.upstream_digest for each in state.pools.values() for link in each.links}
        for entry in entries:
            if not entry.private and gate.stops_entry(pool, entry, published=content_digest(entry) in published):
                reason = gate.withheld[pool, entry.in_full].reason
                reasons.setdefault(entry.id, []).append(f"Held back from {short_path(bridge.root)}: {reason}.")
    return reasons
