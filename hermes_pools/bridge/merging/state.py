"""What this machine remembers about one bridge between runs. It holds digests, never an entry's text."""

import os
from contextlib import AbstractContextManager

from pydantic import Field

from ...base.documents import Records
from ...base.locks import file_lock
from ...base.migrations import RawDocument, Versioned
from ...base.models import Model
from ...pools.names import name_key
from ...pools.profile import Profile
from ..settings import Bridge, repository_at
from .links import SyncLink

LOCK_SECONDS = 120.0


class PoolState(Model):
    pool: str
    links: list[SyncLink] | None = Field(default=None, description="None before the first sync.")
    proposed: list[SyncLink] = Field(default=[], description="Exported or committed, and not yet seen upstream.")


def spell_out_link_keys(state: RawDocument) -> RawDocument:
    names = {
        "shared": "upstream_id",
        "local": "local_id",
        "here": "local_digest",
        "there": "upstream_digest",
        "mine": "published_here",
        "again": "was_removed_before",
    }
    for pool in state.get("pools", {}).values():
        for key in ("links", "proposed"):
            if pool.get(key):
                pool[key] = [{names.get(old, old): value for old, value in link.items()} for link in pool[key]]
    return state


class State(Versioned):
    migrations = (spell_out_link_keys,)

    version: int = 2
    upstream: str
    id: str = Field(default_factory=lambda: os.urandom(8).hex())
    origin: str = Field(default="", description="To know the repository again after a move.")
    seen: str = Field(default="", description="The upstream commit that `pools` describes.")
    pools: dict[str, PoolState] = Field(default={}, description="By the path of the pool's file.")
    exported: dict[str, str] = Field(default={}, description="What `export` left in a checkout, by absolute path.")
    reported: list[str] = Field(default=[], description="Alarms and conflicts that the user has been told of.")
    unpushed: str = Field(default="", description="The commit that `sync --no-push` made.")


def _states(profile: Profile) -> Records[State]:
    return Records(profile.machine / "bridges", State)


def read_state(profile: Profile, bridge: Bridge) -> State:
    state = _states(profile).get(str(bridge.root)) or State(upstream=bridge.upstream)
    return (
        state
        if state.upstream == bridge.upstream
        else state.but(upstream=bridge.upstream, pools={}, unpushed="", seen="")
    )


def save_state(profile: Profile, bridge: Bridge, state: State) -> State:
    _states(profile).put(str(bridge.root), state)
    return state


def bridge_lock(bridge: Bridge) -> AbstractContextManager[None]:
    """The lock for one export or sync. It lies in the repository, so that it holds across worktrees and profiles."""
    return file_lock(repository_at(bridge.root).common / "hermes-pools" / "sync.lock", LOCK_SECONDS)


def follow_pool(profile: Profile, old: str, new: str | None) -> None:
    """Give a renamed pool's links its new name. Forget a deleted pool's: a later namesake has removed nothing."""

    def revise(state: State) -> State:
        pools = {path: each for path, each in state.pools.items() if name_key(each.pool) != name_key(old)}
        renamed = {path: each.but(pool=new) for path, each in state.pools.items() if path not in pools and new}
        return state.but(pools=pools | renamed)

    _states(profile).rewrite(revise)
