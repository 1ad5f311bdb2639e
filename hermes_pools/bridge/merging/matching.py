"""Which project pool here goes with which file in the repository."""

import os
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ...base.text import digest
from ...pools.catalog import exists, project_names
from ...pools.names import file_name, name_key
from ...pools.profile import Profile
from ...projects.bindings import folders_of, own_name
from ...projects.claim import bind, binding_lock, claim, create_pool
from ...projects.places import place_of
from ...projects.repository import repository_of
from ...projects.resolve import resolve
from .. import layout
from ..files.pool_files import SharedPool, owner_of, title_of
from ..git.program import Git
from ..settings import Bridge
from .state import PoolState, State


class LocalProject(NamedTuple):
    pool: str
    folders: list[str]  # Relative to the repository. None of them for a hub's other projects.
    everywhere: list[Path]

    @property
    def place(self) -> str:
        """A digest of the project's origin, by which a hub tells two projects of one name apart."""
        origins = [] if self.folders else [place_of(folder).origin for folder in self.everywhere]
        return next((digest(origin)[:16] for origin in origins if origin), "")


def _is_rooted(folder: Path, root: Path) -> bool:
    repository = repository_of(folder) if folder.is_relative_to(root) else None
    return repository is not None and repository.root == root


def local_projects(profile: Profile, bridge: Bridge) -> list[LocalProject]:
    """The projects of this repository, whether or not it exports them, and a hub's others."""
    root = bridge.root
    folders = {name: folders_of(profile, name) for name in project_names(profile)}
    inside = {
        name: [folder.relative_to(root).as_posix() for folder in found if _is_rooted(folder, root)]
        for name, found in folders.items()
    }
    # A folder that git ignores is no part of what the repository shares, and neither is its memory.
    ignored = Git(root).ignored({folder for found in inside.values() for folder in found} - {"."})
    projects = [
        LocalProject(name, [each for each in inside[name] if each not in ignored], folders[name]) for name in folders
    ]
    return [project for project in projects if project.folders or "all" in bridge.pools]


def _new_path(name: str, taken: set[str]) -> str:
    used = set(map(name_key, taken))
    stem = name.replace(".", "-") if owner_of(file_name(name)) else name
    paths = (layout.POOLS + file_name(stem if number == 1 else f"{stem}-{number}") for number in count(1))
    return next(path for path in paths if name_key(path) not in used)


def _fit(project: LocalProject, path: str, pool: SharedPool, state: State) -> int:
    """How well a file suits a pool; 0 for not at all. Local names differ between machines."""
    was_its = path in state.pools and state.pools[path].pool == project.pool
    if project.folders or pool.folder is not None:
        has_moved = was_its and bool(project.folders) and pool.folder is not None
        return 2 if pool.folder in project.folders else 1 if has_moved else 0
    if was_its:
        return 3
    if pool.place and (place := project.place):
        return 2 if pool.place == place else 0
    return 1 if name_key(title_of(path, pool)) == name_key(project.pool) else 0


def match_files(projects: list[LocalProject], pools: dict[str, SharedPool], state: State) -> dict[str, LocalProject]:
    """The file of each project, whether it exists or is yet to be made."""
    files = {path: pool for path, pool in pools.items() if not owner_of(path)}
    fits = [
        (-fit, path, project)
        for project in projects
        for path, pool in files.items()
        if (fit := _fit(project, path, pool, state))
    ]
    matched: dict[str, LocalProject] = {}
    for _, path, project in sorted(fits):
        if path not in matched and project not in matched.values():
            matched[path] = project
    for project in projects:
        has_a_folder = not project.folders or any(folder.is_dir() for folder in project.everywhere)
        if has_a_folder and project not in matched.values():
            matched[_new_path(project.pool, {*pools, *matched})] = project
    return matched


def _register(profile: Profile, folder: Path) -> None:
    # What a repository names must never reach a pool that this machine already has.
    choice = claim(profile, resolve(profile, folder, adopt=False), adopt=False)
    if choice.root == folder and choice.project:
        create_pool(profile, choice.project)  # Its file was lost.
    elif choice.root != folder:
        with binding_lock(profile):
            place = place_of(folder)
            name = own_name(profile, place, folder.name, adopt=False)
            bind(profile, place, name, registered=True)
            create_pool(profile, name)


def register_new_projects(profile: Profile, bridge: Bridge, pools: dict[str, SharedPool], state: State) -> State:
    """Give each of the repository's projects that is new here an empty pool, for its entries to wait in."""
    if not bridge.exports("project"):
        return state
    matched = match_files(local_projects(profile, bridge), pools, state)
    for path, pool in pools.items():
        if path in matched or owner_of(path) or not pool.entries:
            continue
        if pool.folder is not None:
            folder = bridge.root / pool.folder
            if folder.is_dir() and Path(os.path.realpath(folder)) == folder and _is_rooted(folder, bridge.root):
                _register(profile, folder)
        elif "all" in bridge.pools:
            title = title_of(path, pool)
            names = (title if number == 1 else f"{title}-{number}" for number in count(1))
            name = next(name for name in names if not exists(profile, name))
            create_pool(profile, name)
            state = state.but(pools={**state.pools, path: PoolState(pool=name)})
    return state
