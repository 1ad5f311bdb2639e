"""Which project a path lies in, and what the path is called there."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..base.paths import true_path
from ..pools.catalog import exists
from ..pools.profile import Profile
from ..projects.bindings import folders_of, is_isolated
from ..projects.repository import worktree_around
from ..projects.resolve import resolve
from .block import may_be_named
from .reach import SessionAccess


def project_of_folder(profile: Profile, folder: Path) -> str | None:
    """The project that a folder lies in. A marker that nobody has used yet may be a stranger's, and gives none."""
    found = resolve(profile, folder)
    if found.unrecorded and found.unrecorded.is_first_use:
        return None
    return found.project


def project_of_path(profile: Profile, path: Path) -> str | None:
    return project_of_folder(profile, path if os.path.isdir(path) else path.parent)


def is_open_to_others(profile: Profile, project: str) -> bool:
    """Whether a session of another project may hear of this one unasked."""
    return not is_isolated(profile, project) and exists(profile, project) and may_be_named(profile, project)


def projects_touched(
    profile: Profile, access: SessionAccess, paths: Iterable[Path], known: dict[str, str | None]
) -> list[str]:
    """The other projects that a session of Hermes turns to by working on these paths. `known` caches each folder's."""
    if not access.follows(profile):
        return []
    projects = []
    for path in paths:
        folder = str(path if os.path.isdir(path) else path.parent)
        if folder == access.root:
            continue
        if folder not in known:
            known[folder] = project_of_folder(profile, Path(folder))
        project = known[folder]
        if project and project != access.project and project not in projects:
            projects.append(project)
    return projects


def spellings_of_path(path: Path) -> list[Path]:
    """The real path and, in a worktree, the same path in the main checkout."""
    path = true_path(path)
    worktree = worktree_around(path if os.path.isdir(path) else path.parent)
    if worktree:
        return [path, worktree.in_main(path)]
    return [path]


def within_projects(profile: Profile, path: Path) -> dict[str, str]:
    """The path as seen from the root of each project that it lies in. In a monorepo there are several."""
    spellings = spellings_of_path(path)
    is_folder = os.path.isdir(spellings[0])
    folder = spellings[0] if is_folder else spellings[0].parent
    places: dict[str, str] = {}
    seen = set()
    while True:
        found = resolve(profile, folder)
        if not found.project or not found.root or found.project in seen:
            return places
        seen.add(found.project)
        inside = [each.relative_to(found.root) for each in spellings if found.root in each.parents]
        if inside:
            # A worktree may lie inside its main checkout, and then the path in that one counts.
            places[found.project] = inside[-1].as_posix() + ("/" if is_folder else "")
        folder = found.root.parent


def paths_from_root(profile: Profile, loaded: Sequence[str], project: str, paths: Sequence[Path]) -> list[str]:
    """Those of the paths that lie in the project, as its entries' patterns see them. `loaded` are the session's."""
    if loaded and not folders_of(profile, project):
        project = loaded[0]  # A pool of conventions has no folder, and applies where it is loaded.
    found = (within_projects(profile, path).get(project) for path in paths)
    return list(filter(None, found))
