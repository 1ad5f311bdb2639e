"""Reading: the list of pools, one pool, and the history."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..base.errors import PoolsError
from ..pools import hermes_files
from ..pools.actor import Actor
from ..pools.catalog import all_names, locate
from ..pools.entries import Budget
from ..pools.history import Change, changes
from ..pools.names import BUILT_IN, archive_of, is_archive, project_of
from ..pools.profile import Profile
from ..pools.search.archives import archived_count, archived_entries
from ..pools.store import Pool, catch_up, read_archive, read_pool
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


def count_archived(profile: Profile, actor: Actor, name: str) -> int:
    """How many archived entries the actor may read. A broken archive raises Unreadable."""
    if actor.sees_private:
        return archived_count(profile, name)
    return sum(map(actor.may_read, archived_entries(profile, name)))


def _summary(profile: Profile, actor: Actor, name: str, current: Resolution) -> PoolSummary:
    active = name == current.project
    folders = [] if name in BUILT_IN else folders_of(profile, name)
    if active and current.unrecorded:
        folders = list(dict.fromkeys([*filter(Path.is_dir, folders), current.unrecorded.place.folder]))
    try:
        pool = read_pool(profile, name)
    except PoolsError as error:
        path = hermes_files.path_of(profile, name) if name in BUILT_IN else locate(profile, name).path
        return PoolSummary(name, path, Budget(0, profile.limit(name)), 0, active, folders, str(error))
    summary = PoolSummary(name, pool.path, pool.budget, sum(map(actor.may_read, pool.entries)), active, folders)
    try:
        return summary._replace(archived=count_archived(profile, actor, name))
    except PoolsError as error:
        return summary._replace(archive_error=str(error))


def list_pools(profile: Profile, actor: Actor, current: Resolution) -> list[PoolSummary]:
    """Every pool that the actor reaches. One that cannot be read is listed with its error."""
    profile = as_if_claimed(profile, current)
    return [_summary(profile, actor, name, current) for name in all_names(profile) if actor.reaches(name)]


def show(profile: Profile, actor: Actor, name: str) -> Pool:
    """A pool, or an archive, with the entries that the actor may read."""
    actor.check_reach(name)
    catch_up(profile)
    pool = read_archive(profile, project_of(name)) if is_archive(name) else read_pool(profile, name)
    return pool.holding(list(filter(actor.may_read, pool.entries)))


class Shown(NamedTuple):
    pool: Pool
    archive: Pool | None  # None for `global` and `user`.


def show_all(profile: Profile, actor: Actor, name: str | None) -> list[Shown]:
    """A pool with its archive or, for None, every pool that the actor reaches."""
    return [
        Shown(show(profile, actor, each), None if each in BUILT_IN else show(profile, actor, archive_of(each)))
        for each in ([name] if name else filter(actor.reaches, all_names(profile)))
    ]


def log(profile: Profile, actor: Actor, pool: str | None) -> Iterator[Change]:
    """The changes to one pool or to all, newest first."""
    catch_up(profile)
    return (change for change in changes(profile) if change.concerns(pool) and all(map(actor.reaches, change.pools)))


def stale_reasons(profile: Profile, pool: Pool) -> dict[str, list[str]]:
    """Why entries of a pool or an archive may be out of date, by their ids. This runs no git."""
    from ..stale.engine import why_stale

    return why_stale(profile, pool.name, pool.entries)
