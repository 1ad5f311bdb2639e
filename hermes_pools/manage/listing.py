"""Listing the pools, one pool's entries, and the history."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..base.errors import PoolsError
from ..pools import hermes_files
from ..pools.actor import Actor
from ..pools.budget import Budget
from ..pools.catalog import all_names, locate
from ..pools.history import Change, changes
from ..pools.names import BUILT_IN
from ..pools.profile import Profile
from ..pools.search.archives import Archive
from ..pools.store import Pool, catch_up, read_pool
from ..projects.bindings import folders_of
from ..projects.resolve import Resolution
from ..projects.selection import as_if_claimed


class PoolSummary(NamedTuple):
    name: str
    path: Path
    budget: Budget
    entries: int
    active: bool  # Whether it is the current project's.
    folders: list[Path]
    error: str = ""
    archived: int = 0
    archive_error: str = ""


def summary_of(profile: Profile, actor: Actor, name: str, current: Resolution) -> PoolSummary:
    active = name == current.project
    folders = [] if name in BUILT_IN else folders_of(profile, name)
    if active and current.unrecorded:
        folders = list(dict.fromkeys([*filter(Path.is_dir, folders), current.unrecorded.place.folder]))
    try:
        pool = read_pool(profile, name)
    except PoolsError as error:
        path = hermes_files.path_of(profile, name) if name in BUILT_IN else locate(profile, name).path
        return PoolSummary(name, path, Budget(0, profile.limit(name)), 0, active, folders, str(error))
    summary = PoolSummary(name, pool.path, pool.budget, sum(map(actor.may_read, pool.loaded)), active, folders)
    try:
        return summary._replace(archived=Archive(profile, actor, name).count)
    except PoolsError as error:
        return summary._replace(archive_error=str(error))


def list_pools(profile: Profile, actor: Actor, current: Resolution) -> list[PoolSummary]:
    """Every pool that the actor reaches. One that cannot be read is listed with its error."""
    profile = as_if_claimed(profile, current)
    return [summary_of(profile, actor, name, current) for name in all_names(profile) if actor.reaches(name)]


def show(profile: Profile, actor: Actor, name: str) -> Pool:
    """A pool with the entries that the actor may read."""
    actor.check_reach(name)
    catch_up(profile)
    return read_pool(profile, name).seen_by(actor.may_read)


def show_all(profile: Profile, actor: Actor) -> list[Pool]:
    return [show(profile, actor, name) for name in all_names(profile) if actor.reaches(name)]


def log(profile: Profile, actor: Actor, pool: str | None) -> Iterator[Change]:
    """The changes to one pool or to all, newest first."""
    catch_up(profile)
    return (change for change in changes(profile) if change.concerns(pool) and all(map(actor.reaches, change.pools)))
