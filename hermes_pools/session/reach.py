"""How far a session reaches beyond its own project."""

import os
from collections.abc import Iterator, Sequence
from enum import IntEnum
from pathlib import Path
from typing import Literal, NamedTuple

from ..base.errors import PoolsError
from ..base.paths import short_path
from ..base.state_files import MARKER
from ..pools.actor import Actor, agent
from ..pools.catalog import exists, find_project, project_names
from ..pools.names import name_key
from ..pools.profile import Profile
from ..projects.bindings import folders_of, is_isolated
from ..projects.marker import read_marker
from ..projects.repository import repository_of
from ..projects.resolve import resolve


class Companion(NamedTuple):
    """A project whose pool loads beside a session's own."""

    name: str
    why: str


def _inherits(folder: Path) -> bool:
    """Whether the project in this folder also loads the pools above it."""
    if not os.path.lexists(folder / MARKER):
        return True
    try:
        return read_marker(folder).inherit
    except PoolsError:
        return False


def _projects_above(profile: Profile, root: Path) -> Iterator[Companion]:
    """The projects around this one in the same repository, nearest first."""
    while True:
        repository = repository_of(root)
        if repository is None or root == repository.root or not _inherits(root):
            return
        above = resolve(profile, root.parent)
        if above.root is None or above.blocked:
            return
        repository_above = repository_of(above.root)
        if repository_above is None or repository_above.common != repository.common:
            return
        if above.project and exists(profile, above.project) and not is_isolated(profile, above.project):
            yield Companion(above.project, f"it is the project above, in {short_path(above.root)}")
        root = above.root


def companions(profile: Profile, project: str, root: Path | None) -> tuple[list[Companion], list[str]]:
    """The pools that load beside the project, nearest first, and a message for each one under `also` that cannot load.

    Without a `root`, as for a project that was chosen by name, its first folder counts.
    """
    if root is None:
        root = next(filter(Path.is_dir, folders_of(profile, project)), None)
    found = {}
    if root is not None:
        found = {companion.name: companion for companion in _projects_above(profile, root)}

    problems = []
    for name in [project, *found]:
        settings = profile.settings.project(name)
        if settings is None:
            continue
        for typed in settings.also:
            other = find_project(profile, typed)
            if other and not is_isolated(profile, other):
                found.setdefault(other, Companion(other, f'"{name}" lists it under also in config.yaml'))
                continue
            fault = "is isolated" if other else "does not exist"
            problems.append(
                f'config.yaml: memory.projects.{name}.also names "{typed}", which {fault}, so it does not load.'
            )
    return [each for each in found.values() if name_key(each.name) != name_key(project)], problems


Surface = Literal["local", "direct chat", "group", "cron", "subagent", "other"]


class Reach(IntEnum):
    OWN = 0  # Its own pool alone.
    PATHS = 1  # Also its companions, and the projects whose files it touches.
    ALL = 2  # Also any project that the user or the model names.


class SessionAccess(NamedTuple):
    """Which projects a session has and reaches in one turn, and whether it is a guest's."""

    project: str | None
    reach: Reach
    root: str = ""  # The project's folder, if that is how the session got it.
    is_guest: bool = False  # It is not known to be the owner's alone, so only entries for the team exist for it.

    @property
    def reader(self) -> Actor:
        """The session's model, as one who is given facts unasked."""
        return agent("tool", self.project)._replace(audience="team" if self.is_guest else "private")

    def companions(self, profile: Profile) -> tuple[list[Companion], list[str]]:
        if self.project is None or self.reach is Reach.OWN:
            return [], []
        return companions(profile, self.project, Path(self.root) if self.root else None)

    def loaded_projects(self, profile: Profile) -> list[str]:
        """The projects in the session's system prompt, its own first."""
        if self.project is None:
            return []
        beside, _ = self.companions(profile)
        return [self.project, *(companion.name for companion in beside)]

    def follows(self, profile: Profile, needed: Reach = Reach.PATHS) -> bool:
        """Whether other projects' facts may arrive unasked, by a way that takes this much reach."""
        return profile.settings.follow and self.reach >= needed

    def still_reached(self, profile: Profile, arrived: Sequence[str]) -> list[str]:
        """The arrived projects that the session may still hear of."""
        if self.reach is Reach.OWN:
            return []
        return [name for name in arrived if not is_isolated(profile, name) and exists(profile, name)]

    def hidden_projects(self, profile: Profile) -> frozenset[str]:
        """The keys of the isolated projects, other than its own."""
        if not any(project.isolated for project in profile.settings.projects.values()):
            return frozenset()
        isolated = frozenset(name_key(name) for name in project_names(profile) if is_isolated(profile, name))
        return isolated - {name_key(self.project or "")}

    def restrict(self, profile: Profile, actor: Actor, arrived: Sequence[str] = ()) -> Actor:
        """The actor, reaching as far as this session does. `arrived` are the projects whose facts it was given."""
        actor = actor._replace(hidden=self.hidden_projects(profile))
        if self.is_guest:
            actor = actor._replace(audience="team")
        if self.reach is Reach.ALL:
            return actor._replace(reach=None)
        if self.reach is Reach.OWN or actor.reach is None:
            return actor
        return actor._replace(reach=actor.reach.union(self.loaded_projects(profile), arrived))

    def other_projects(self, profile: Profile) -> list[str]:
        """The other projects that it may name."""
        if self.reach is not Reach.ALL:
            return []
        left_out = self.hidden_projects(profile) | {name_key(self.project or "")}
        return [name for name in project_names(profile) if name_key(name) not in left_out]
