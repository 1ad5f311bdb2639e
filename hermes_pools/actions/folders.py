"""Making folders into projects, and changing which pool a folder uses."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..base.errors import PoolsError, Refused, command
from ..base.paths import real_path, short_path
from ..pools.catalog import existing_project, exists, find_project
from ..pools.names import name_key
from ..pools.profile import Profile
from ..projects import register
from ..projects.bindings import find_binding, folders_of
from ..projects.marker import MARKER
from ..projects.places import place_of
from ..projects.resolve import resolve
from ..projects.scan import find_projects
from .actor import Actor, NotAllowed


class Registered(NamedTuple):
    pool: str
    shared_with: list[Path]  # Other folders that use the same pool.
    has_marker: bool
    takes_in_home: bool  # It is the home folder or lies above it, which is seldom meant.


def scan(tops: Sequence[Path], progress: Callable[[Path], None]) -> list[Path]:
    """The projects below these folders."""
    for top in tops:
        if not top.is_dir():
            raise PoolsError(f"{short_path(top)} is not a folder. Check the path.")
    found = list(dict.fromkeys(folder for top in tops for folder in find_projects(top, progress)))
    if not found:
        raise Refused(f"Found no projects. To register one folder, run this in it: {command('init')}")
    return found


def registered_pool(profile: Profile, folder: Path) -> str | None:
    known = find_binding(profile, place_of(folder))
    return known.pool if known else None


def init(
    profile: Profile, actor: Actor, folder: Path, name: str | None, *, with_marker: bool, scanned: bool = False
) -> Registered | None:
    """Make the folder a project. One that a scan has found stays as it is if the user unlinked it, and gives None."""
    actor.check_is_owner()
    if scanned and register.is_unlinked(profile, folder):
        return None
    pool = register.init(profile, folder, name, with_marker=with_marker)
    others = [each for each in folders_of(profile, pool) if each != folder and each.is_dir()]
    return Registered(pool, others, (folder / MARKER).exists(), real_path(Path.home()).is_relative_to(folder))


def init_without_folder(profile: Profile, actor: Actor, name: str, *, must_be_new: bool = False) -> str:
    """Start a project that has no folder, such as a trip."""
    actor.check_may_manage()
    found = find_project(profile, name)
    if found and (must_be_new or name_key(found) != name_key(name.strip())):
        raise NotAllowed("That name is taken. Choose another, or use that project with /pools use NAME.")
    return register.init_without_folder(profile, name)


class Linked(NamedTuple):
    pool: str
    root: Path
    overruled_by: str = ""  # Why the folder itself has another project even so.


def link(profile: Profile, actor: Actor, folder: Path, typed: str) -> Linked:
    """Let the project root of this folder use a pool that exists."""
    actor.check_is_owner()
    pool = existing_project(profile, typed)
    root = register.link(profile, folder, pool)
    found = resolve(profile, folder)
    return Linked(pool, root, "" if found.project == pool else found.reason)


class Unlinked(NamedTuple):
    pool: str
    root: Path
    pool_exists: bool  # False if the folder had never used it.


def unlink(profile: Profile, actor: Actor, folder: Path) -> Unlinked:
    actor.check_is_owner()
    pool, root = register.unlink(profile, folder)
    return Unlinked(pool, root, exists(profile, pool))
