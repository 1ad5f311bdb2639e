"""Which project pool here goes with which file in the repository."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path

from ...pools.catalog import exists, project_names
from ...pools.names import file_name, name_key
from ...pools.profile import Profile
from ...projects.bindings import Claim, bindings, claims, default_name, find_binding, folders_of, own_name, place_of
from ...projects.claim import bind, binding_lock, claim, create_pool
from ...projects.repository import Repository, repository_of
from ...projects.resolve import resolve
from .. import layout
from ..files.pool_files import SharedPool, is_project_file, owner_of, title_of
from ..files.snapshots import Committed, GitRules
from ..settings import Bridge, bridged_repository
from ..state import PoolState, State


@dataclass(frozen=True, order=True)
class LocalProject:
    pool: str
    folders: list[str]  # In this repository, from its root. Empty for a hub's other projects.
    everywhere: list[Path]  # All its folders on this machine.

    @cached_property
    def place(self) -> str:
        """A digest of the project's origin, by which a hub tells two projects of one name apart."""
        if self.folders:
            return ""
        for folder in self.everywhere:
            if origin := place_of(folder).origin_digest:
                return origin
        return ""


def _inside(folder: Path, repository: Repository) -> str | None:
    """The folder's path in the repository, whichever of its worktrees it lies in."""
    if not (repository.is_bare or folder.is_relative_to(repository.root)):
        return None
    around = repository_of(folder)
    if around is None or around.common != repository.common:
        return None
    return folder.relative_to(around.root).as_posix()


def _was_another_repositorys(profile: Profile, name: str, folder: Path) -> bool:
    """Whether the pool was bound to this path while a different repository was there."""
    stored, settings = bindings(profile).get(f"folder:{folder}"), profile.settings.project(name)
    if stored is None or (settings and folder in settings.folders):
        return False
    if not any(stamp.startswith("repository:") for stamp in stored.stamps):
        return False
    now = find_binding(profile, place_of(folder))
    return now is None or name_key(now.pool or "") != name_key(name)


def _folders_inside(profile: Profile, name: str, folders: list[Path], repository: Repository) -> list[str]:
    found = ((folder, _inside(folder, repository)) for folder in folders)
    return [inside for folder, inside in found if inside and not _was_another_repositorys(profile, name, folder)]


def _seen_under_another_path(profile: Profile, repository: Repository, folders: Iterable[Path]) -> dict[str, str]:
    """The projects of this repository that were bound elsewhere, as in a container, each with its folder here."""
    candidates = {"."}
    for folder in folders:
        if not os.path.isdir(folder) and (binding := bindings(profile).get(f"folder:{folder}")):
            candidates.update(key.rpartition("//")[2] for key in (binding.origin, *binding.stamps) if "//" in key)
    found = {}
    for inside in sorted(candidates):
        folder = repository.root / inside
        resolution = resolve(profile, folder, adopt=False)
        is_known = resolution.unrecorded and not resolution.unrecorded.is_first_use
        if resolution.project and resolution.root == folder and is_known:
            found[resolution.project] = inside
    return found


def local_projects(profile: Profile, bridge: Bridge, upstream: Committed) -> list[LocalProject]:
    """Every project on this machine, each with the folders that it has in this repository."""
    repository = bridged_repository(bridge)
    folders = {name: folders_of(profile, name) for name in project_names(profile)}
    inside = {name: _folders_inside(profile, name, found, repository) for name, found in folders.items()}
    elsewhere = (folder for name, found in folders.items() if not inside[name] for folder in found)
    for name, folder in _seen_under_another_path(profile, repository, elsewhere).items():
        if name in inside and folder not in inside[name]:
            inside[name].append(folder)
            folders[name].append(repository.root / folder)
    # A folder that git ignores is no part of what the repository shares, and neither is its memory.
    ignored = GitRules(upstream).ignored_folders({folder for found in inside.values() for folder in found} - {"."})
    return [
        LocalProject(name, [each for each in inside[name] if each not in ignored], folders[name]) for name in folders
    ]


def _numbered(name: str) -> Iterator[str]:
    yield name
    for number in count(2):
        yield f"{name}-{number}"


def _new_path(name: str, used: set[str]) -> str:
    """A free path for a project's file. `used` has the keys of the paths that are taken."""
    stem = name.replace(".", "-") if owner_of(file_name(name)) else name
    paths = (layout.POOLS + file_name(each) for each in _numbered(stem))
    return next(path for path in paths if name_key(path) not in used)


def _fit(project: LocalProject, path: str, pool: SharedPool, state: State) -> int:
    """How well a file suits a pool; 0 for not at all. Local names differ between machines."""
    had_it = path in state.pools and state.pools[path].pool == project.pool
    if project.folders or pool.folder is not None:
        if pool.folder in project.folders:
            return 2
        has_moved = had_it and bool(project.folders) and pool.folder is not None
        return 1 if has_moved else 0
    if had_it:
        return 3
    if pool.place and project.place:
        return 2 if pool.place == project.place else 0
    has_its_name = name_key(title_of(path, pool)) == name_key(project.pool)
    return 1 if has_its_name else 0


def _candidates(project: LocalProject, by_key: dict[tuple[str, str], list[str]]) -> set[str]:
    """The files that may suit a project, so that a hub does not compare each project with each file."""
    keys = [("was", project.pool), ("name", name_key(project.pool)), ("place", project.place)]
    return {path for key in (*keys, *(("folder", each) for each in project.folders)) for path in by_key.get(key, ())}


def match_files(projects: list[LocalProject], pools: dict[str, SharedPool], state: State) -> dict[str, LocalProject]:
    """The file of each project, whether it exists or is yet to be made."""
    by_key: dict[tuple[str, str], list[str]] = defaultdict(list)
    for path in filter(is_project_file, pools):
        pool, was = pools[path], state.pools[path].pool if path in state.pools else ""
        facts = {"was": was, "name": name_key(title_of(path, pool)), "place": pool.place, "folder": pool.folder}
        for kind, value in facts.items():
            if value:
                by_key[kind, value].append(path)
    fits = []
    for project in projects:
        for path in _candidates(project, by_key):
            if fit := _fit(project, path, pools[path], state):
                fits.append((-fit, path, project))  # So the best come first.
    matched: dict[str, LocalProject] = {}
    placed, used = set[str](), set(map(name_key, pools))
    for _, path, project in sorted(fits):
        if path not in matched and project.pool not in placed:
            matched[path] = project
            placed.add(project.pool)
    for project in projects:
        if project.pool not in placed and (not project.folders or any(map(Path.is_dir, project.everywhere))):
            path = _new_path(project.pool, used)
            matched[path] = project
            used.add(name_key(path))
    return matched


def _register(profile: Profile, folder: Path) -> None:
    # What a repository names must never reach a pool that this machine already has.
    choice = claim(profile, resolve(profile, folder, adopt=False), adopt=False)
    if choice.root == folder and choice.project:
        create_pool(profile, choice.project)  # Its file was lost.
    elif choice.root != folder:
        with binding_lock(profile):
            place = place_of(folder)
            name = own_name(profile, place, default_name(place), adopt=False)
            bind(profile, place, name, registered=True)
            create_pool(profile, name)


def files_without_project(
    projects: list[LocalProject], pools: dict[str, SharedPool], state: State
) -> dict[str, SharedPool]:
    matched = match_files(projects, pools, state)

    def has_other_files(path: str) -> bool:
        return any(each in pools for each in layout.files_of_project(path) if each != path)

    return {
        path: pool
        for path, pool in pools.items()
        if path not in matched and is_project_file(path) and (pool.entries or has_other_files(path))
    }


def register_new_projects(profile: Profile, bridge: Bridge, files: dict[str, SharedPool], state: State) -> State:
    """Give each of the repository's projects that is new here an empty pool, for its entries to wait in."""
    repository = bridged_repository(bridge)
    if not bridge.exports("project"):
        return state
    for path, pool in files.items():
        if pool.folder is not None:
            folder = bridge.root / pool.folder
            if folder.is_dir() and Path(os.path.realpath(folder)) == folder and _inside(folder, repository):
                _register(profile, folder)
        elif path in state.deleted:
            continue
        elif bridge.is_hub and not (path in state.pools and exists(profile, state.pools[path].pool)):
            name = next(name for name in _numbered(title_of(path, pool)) if not exists(profile, name))
            if pool.place:  # Another project here may have the same name, and must not get its facts.
                claims(profile).put(name_key(name), Claim(awaits=pool.place))
            create_pool(profile, name)
            state = state.with_pools({path: PoolState(pool=name)})
    return state
