"""Making folders into projects, and changing which pool a folder uses."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..base.errors import PoolsError, Refused, command
from ..base.paths import expand, real_path, short_path
from ..base.state_files import MARKER
from ..base.strings import excerpt
from ..pools.actor import Actor, NotAllowed
from ..pools.catalog import existing_project, exists, find_project
from ..pools.names import name_from, name_key
from ..pools.profile import Profile
from ..projects import claim
from ..projects.bindings import default_name, find_binding, folders_of, is_from_elsewhere, place_of
from ..projects.repository import repository_of
from ..projects.resolve import resolve

MAX_DEPTH = 6
_SKIPPED = """
    .*/ node_modules/ bower_components/ vendor/ third_party/ site-packages/ __pycache__/ venv/ env/ Pods/
    build/ dist/ target/ out/ _build/ deps/ cmake-build-*/ *.egg-info/ DerivedData/ /Library/ /AppData/
    **/go/pkg/
"""
_MANIFESTS = frozenset(
    """
    pyproject.toml setup.py requirements.txt package.json deno.json Cargo.toml go.mod pom.xml build.gradle
    build.gradle.kts Gemfile composer.json mix.exs CMakeLists.txt Makefile Package.swift pubspec.yaml AGENTS.md
    CLAUDE.md .hg .svn .jj
    """.split()
)


def _find_projects(top: Path, progress: Callable[[Path], None]) -> list[Path]:
    """Repositories and marked folders; outside those, folders with a build file or directly below `top`."""
    from pathspec import GitIgnoreSpec

    skipped = GitIgnoreSpec.from_lines(_SKIPPED.split())

    def below(folder: Path, depth: int, *, in_project: bool) -> list[Path]:
        progress(folder)
        try:
            with os.scandir(folder) as listing:
                children = sorted(listing, key=lambda child: child.name)
        except OSError:
            return []
        names = {child.name for child in children}
        if "pyvenv.cfg" in names or {"HEAD", "objects", "refs"} <= names:
            return []  # A virtual environment, or a bare repository.
        if ".git" in names:
            repository = repository_of(folder)
            if repository and repository.main != folder:
                return []  # A worktree follows its main checkout.
            if depth:
                return [folder]
        is_root = MARKER in names or ".git" in names
        has_manifest = depth > 0 and not in_project and not names.isdisjoint(_MANIFESTS)
        # A folder of repositories is no project, even with a Makefile: the next clone there would join it.
        has_manifest = has_manifest and not any(os.path.lexists(Path(child, ".git")) for child in children)
        found = []
        for child in children:
            path = Path(child.path)
            if depth < MAX_DEPTH and child.is_dir(follow_symlinks=False):
                # A repository may itself be called "build"; one below such a folder is a dependency.
                is_top_repository = depth == 0 and child.name[0] != "." and os.path.isdir(path / ".git")
                if is_top_repository or not skipped.match_file(f"{path.relative_to(top).as_posix()}/"):
                    found += below(path, depth + 1, in_project=in_project or is_root or has_manifest)
        is_plain_folder = depth == 1 and not in_project and not found and any(child.is_file() for child in children)
        is_project = is_root or has_manifest or (is_plain_folder and top != Path.home())
        return [folder, *found] if is_project else found

    return below(top, 0, in_project=False)


def scan(tops: Sequence[Path], progress: Callable[[Path], None]) -> list[Path]:
    """The projects below these folders."""
    for top in tops:
        if not top.is_dir():
            raise PoolsError(f"{short_path(top)} is not a folder. Check the path.")
    found = list(dict.fromkeys(folder for top in tops for folder in _find_projects(top, progress)))
    if not found:
        raise Refused(f"Found no projects. To register one folder, run this in it: {command('init')}")
    return found


def registered_pool(profile: Profile, folder: Path) -> str | None:
    known = find_binding(profile, place_of(folder))
    return known.pool if known else None


def _takes_in_home(folder: Path) -> bool:
    return real_path(Path.home()).is_relative_to(folder)


class Registered(NamedTuple):
    pool: str
    shared_with: list[Path]  # Other folders that use the same pool.
    has_marker: bool
    takes_in_home: bool  # It is the home folder or lies above it, which is seldom meant.
    passed_over: str | None  # An imported pool with the folder's name, which the folder has not been given.


def init(
    profile: Profile, actor: Actor, folder: Path, name: str | None, *, with_marker: bool, scanned: bool = False
) -> Registered | None:
    """Make the folder a project. One that a scan has found stays as it is if the user unlinked it, and gives None."""
    actor.check_is_owner()
    if scanned and claim.is_unlinked(profile, folder):
        return None
    pool = claim.init(profile, folder, name, with_marker=with_marker)
    others = [each for each in folders_of(profile, pool) if each != folder and each.is_dir()]
    namesake = find_project(profile, name_from(default_name(place_of(folder))))
    if namesake and not is_from_elsewhere(profile, namesake):
        namesake = None
    return Registered(pool, others, (folder / MARKER).exists(), _takes_in_home(folder), namesake)


def init_without_folder(profile: Profile, actor: Actor, name: str, *, must_be_new: bool = False) -> str:
    """Start a project that has no folder, such as a trip."""
    actor.check_may_manage()
    found = find_project(profile, name)
    if found and (must_be_new or name_key(found) != name_key(name.strip())):
        raise NotAllowed("That name is taken. Choose another, or use that project with /pools use NAME.")
    return claim.init_without_folder(profile, name)


class Linked(NamedTuple):
    pool: str
    root: Path
    overruled_by: str = ""  # Why the folder itself has another project even so.
    is_new: bool = False  # The folder did not use the pool before.


def link(profile: Profile, actor: Actor, folder: Path, typed: str) -> Linked:
    """Let the project root of this folder use a pool that exists."""
    actor.check_is_owner()
    pool = existing_project(profile, typed)
    is_new = resolve(profile, folder).project != pool
    root = claim.link(profile, folder, pool)
    found = resolve(profile, folder)
    return Linked(pool, root, "" if found.project == pool else found.reason, is_new)


def link_typed_folder(profile: Profile, actor: Actor, typed_folder: str, typed_pool: str) -> Linked:
    """`link` for a user who is not in the folder. A slip in its path must not take a folder from another project."""
    actor.check_is_owner()
    typed_folder = typed_folder.strip()
    if not (os.path.isabs(expand(typed_folder)) and os.path.isdir(expand(typed_folder))):
        raise Refused(f'"{excerpt(typed_folder)}" is not a folder. Give its whole path, such as ~/code/shop.')
    folder, pool = real_path(typed_folder), existing_project(profile, typed_pool)
    current = resolve(profile, folder).project
    if current and current != pool and exists(profile, current):
        raise Refused(f'{short_path(folder)} belongs to the project "{current}". Give another folder.')
    root = claim.root_to_link(profile, folder)
    if _takes_in_home(root):
        raise Refused(f"{short_path(root)} would take in every folder of your home. Give the project's own folder.")
    return link(profile, actor, folder, pool)


def take_back_link(profile: Profile, actor: Actor, typed_root: str) -> None:
    actor.check_is_owner()
    claim.take_back_link(profile, real_path(typed_root))


class Unlinked(NamedTuple):
    pool: str
    root: Path
    pool_exists: bool  # False if the folder had never used it.


def unlink(profile: Profile, actor: Actor, folder: Path) -> Unlinked:
    actor.check_is_owner()
    pool, root = claim.unlink(profile, folder)
    return Unlinked(pool, root, exists(profile, pool))
