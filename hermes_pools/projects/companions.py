"""The pools that load beside a project's own: those above it in its repository, and those under `also`."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..base.errors import PoolsError
from ..base.paths import short_path
from ..pools.catalog import exists, find_project
from ..pools.names import name_key
from ..pools.profile import Profile
from .bindings import folders_of
from .marker import MARKER, read_marker
from .repository import repository_of
from .resolve import resolve


class Companion(NamedTuple):
    name: str
    why: str


def _inherits(folder: Path) -> bool:
    try:
        return not os.path.lexists(folder / MARKER) or read_marker(folder).inherit
    except PoolsError:
        return False


def _projects_above(profile: Profile, root: Path) -> Iterator[Companion]:
    while (repository := repository_of(root)) and root != repository.root and _inherits(root):
        above = resolve(profile, root.parent)
        around = repository_of(above.root) if above.root else None
        if above.root is None or above.blocked or around is None or around.common != repository.common:
            return
        if above.project and exists(profile, above.project):
            yield Companion(above.project, f"it is the project above, in {short_path(above.root)}")
        root = above.root


def companions(profile: Profile, project: str, root: Path | None) -> tuple[list[Companion], list[str]]:
    """The pools, nearest first, and a message for each one under `also` that cannot load.

    Without a `root`, as for a project that was chosen by name, its first folder counts.
    """
    root = root or next(filter(Path.is_dir, folders_of(profile, project)), None)
    above = (
        [each for each in _projects_above(profile, root) if not profile.settings.is_isolated(each.name)] if root else []
    )
    found, problems = {each.name: each for each in above}, []
    for name in [project, *found]:
        settings = profile.settings.project(name)
        for typed in settings.also if settings else ():
            other = find_project(profile, typed)
            if other and not profile.settings.is_isolated(other):
                found.setdefault(other, Companion(other, f'"{name}" lists it under also in config.yaml'))
            else:
                fault = "is isolated" if other else "does not exist"
                problems.append(
                    f'config.yaml: memory.projects.{name}.also names "{typed}", which {fault}, so it does not load.'
                )
    return [each for each in found.values() if name_key(each.name) != name_key(project)], problems
