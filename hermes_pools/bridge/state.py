"""What this machine remembers about one bridge between runs. It holds digests, never an entry's text."""

import os
from contextlib import AbstractContextManager

from pydantic import Field

from ..pools.documents import Model, Record, Records
from ..pools.locks import file_lock
from ..pools.names import name_key
from ..pools.profile import Profile
from .config import Bridge, repository_at
from .merge import Link

LOCK_SECONDS = 120.0


class PoolState(Model):
    pool: str
    links: list[Link] | None = Field(default=None, description="None before the first sync.")
    proposed: list[Link] = Field(default=[], description="Exported or committed, and not yet seen upstream.")


class State(Record):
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
    """In the repository, so that it holds across worktrees and profiles."""
    return file_lock(repository_at(bridge.root).common / "hermes-pools" / "sync.lock", LOCK_SECONDS)


def follow_pool(profile: Profile, old: str, new: str | None) -> None:
    """After a rename. After a deletion, forget the pool: a new one of that name has removed nothing."""

    def revise(state: State) -> State:
        pools = {path: each for path, each in state.pools.items() if name_key(each.pool) != name_key(old)}
        renamed = {path: each.but(pool=new) for path, each in state.pools.items() if path not in pools and new}
        return state.but(pools=pools | renamed)

    _states(profile).rewrite(revise)
