"""Work out which project a folder belongs to, and why. Nothing here writes; see claim.py for that.

To add a way to find a project, give `_Search` a method for it, and call that from `_Search.candidates`.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..base.errors import PoolsError, command
from ..base.paths import folder_key, folder_keys_upward, short_path, true_path
from ..base.state_files import MARKER, PROJECT_VARIABLE
from ..pools.catalog import find_project, has_custom_file, locate
from ..pools.names import NONE, checked_name, name_key, name_of_file
from ..pools.profile import Profile
from .bindings import (
    Binding,
    Place,
    default_name,
    find_binding,
    folders_of,
    is_from_elsewhere,
    is_taken,
    own_name,
    place_in,
)
from .hermes_records import hermes_projects
from .marker import Marker, is_foreign, read_marker
from .repository import Repository, repository_of, worktree_around


class NewBinding(NamedTuple):
    """What `claim` has to record for a place to keep its pool."""

    place: Place
    pool: str | None
    request: str = ""  # What the marker asked for.
    file: str | None = None  # The pool's file, where a marker names one.
    is_first_use: bool = True  # False for a known place that has moved.


class Resolution(NamedTuple):
    """A project or the lack of one, with the reason."""

    project: str | None
    reason: str
    root: Path | None = None
    notices: tuple[str, ...] = ()
    blocked: bool = False  # There should be a project, and something stands in its way.
    unrecorded: NewBinding | None = None
    start: Path | None = None  # The folder that was resolved, if the answer came from a folder.


def blocked(folder: Path, root: Path | None, *notices: str) -> Resolution:
    return Resolution(None, f"the project of {short_path(root or folder)} cannot be used", root, notices, blocked=True)


def taken_error(profile: Profile, pool: str) -> PoolsError:
    folders = folders_of(profile, pool)
    if folders:
        owner = f"belongs to {short_path(folders[0])}"
    elif is_from_elsewhere(profile, pool):
        owner = "came with this profile, from a project that had another origin or none"
    else:
        owner = "is a project without a folder, or was another folder's"
    return PoolsError(f'Pool "{pool}" {owner}. To share it with this folder, run: {command("link", pool)}')


def resolve_name(profile: Profile, typed: str, reason: str) -> Resolution:
    """The project that the user has named, which may be "none" or a pool that the first save creates."""
    if name_key(typed.strip()) == NONE:
        return Resolution(None, reason)
    try:
        found = find_project(profile, typed)
        name = found or checked_name(typed)
        news = () if found else (f'There was no pool named "{name}"; the first save creates it.',)
        return Resolution(locate(profile, name).name, reason, notices=news)
    except PoolsError as error:
        return Resolution(None, reason, notices=(str(error),), blocked=True)


def _requested(profile: Profile, marker: Marker, place: Place, known: Binding | None, adopt: bool) -> NewBinding:
    """The pool that a marker names, by its name or its file, if this place may have it."""
    assert marker.pool
    named = locate(profile, marker.pool)
    filed = locate(profile, name_of_file(marker.memory_file)) if marker.memory_file else named
    may_return_to = {*known.former, name_key(known.pool or "")} if known else set()
    for found in (filed, named):
        if name_key(found.name) not in may_return_to and (
            is_taken(profile, found.name, place) or (found.exists and not adopt)
        ):
            raise taken_error(profile, found.name)
    if filed.path == named.path:
        return NewBinding(place, named.name, marker.request)
    if filed.exists and (named.exists or name_key(filed.name) in may_return_to or has_custom_file(profile, filed.name)):
        return NewBinding(place, filed.name, marker.request)
    if named.exists:
        raise PoolsError(
            f'{short_path(place.folder / MARKER)} gives the pool "{named.name}" another memory_file than '
            f"the one it has, {named.path.name}. Correct or remove that key."
        )
    return NewBinding(place, named.name, marker.request, filed.path.name)


def pool_of_place(
    profile: Profile, place: Place, marker: Marker, default: str, *, adopt: bool = True
) -> tuple[str | None, NewBinding | None]:
    """The pool that the place has or would get, and what is still to be recorded about that."""
    known = find_binding(profile, place)
    if known and (not marker.request or marker.request in known.answers):
        return known.pool, None if known.place == place else NewBinding(place, known.pool, is_first_use=False)
    if marker.request:
        new = _requested(profile, marker, place, known, adopt)
    else:
        new = NewBinding(place, own_name(profile, place, default, adopt=adopt))
    return new.pool, new


class _Search:
    def __init__(self, profile: Profile, start: Path, adopt: bool) -> None:
        self.profile, self.start, self.adopt = profile, start, adopt
        self.notices: list[str] = []
        self.blocker: Path | None = None  # The folder whose marker was read last, and so is to blame for an error.
        self.configured = profile.settings.project_listing

    def _at(self, place: Place, marker: Marker, default: str, reason: str, root: Path) -> Resolution:
        pool, unrecorded = pool_of_place(self.profile, place, marker, default, adopt=self.adopt)
        if pool is None:
            reason = f"{short_path(root)} was unlinked, or its pool deleted; {command('init')} gives it one again"
        return Resolution(pool, reason, root, unrecorded=unrecorded)

    def _marked(self, folder: Path, place: Place) -> Resolution | None:
        path = folder / MARKER
        if not self.profile.settings.auto_detect_projects or not os.path.lexists(path):
            return None
        if is_foreign(path, self.start):
            self.notices.append(f"Ignored {short_path(path)}: it belongs to another user.")
            return None
        self.blocker = folder
        return self._at(place, read_marker(folder), default_name(place), f"the marker {short_path(path)}", folder)

    def _registered(self, folder: Path, place: Place) -> Resolution | None:
        known = find_binding(self.profile, place)
        if known and known.registered and (known.pool or not self.configured(folder)):
            return self._at(place, Marker(), folder.name, f"{short_path(folder)} is registered", folder)
        if name := self.configured(folder):
            reason = f"{short_path(folder)} is listed under memory.projects in config.yaml"
            return Resolution(locate(self.profile, name).name, reason, folder)
        return None

    def roots(self, folders: list[Path], repository: Repository | None) -> Iterator[Resolution | None]:
        for folder in folders:
            place = place_in(repository, folder)
            # A worktree is the same place as its main checkout, whose marker may not be committed.
            yield self._marked(folder, place) or (
                self._registered(folder, place) if place.folder == folder or self.configured(folder) else None
            )

    def hermes_project(self, folder: Path) -> Resolution | None:
        projects = hermes_projects(self.profile)
        if not projects:
            return None
        above = folder_keys_upward(folder)
        around = [each for each in projects if folder_key(each.folder) in above]
        if not around:
            return None
        project = max(around, key=lambda each: len(each.folder.parts))
        root = true_path(project.folder)
        place = Place(root, "", [f"hermes:{project.id}"])
        reason = f'{short_path(root)} is in the Hermes project "{project.slug}"'
        return self._at(place, Marker(), project.slug, reason, root)

    def candidates(self) -> Iterator[Resolution | None]:
        """Try each way to find a project, in the order in which they win."""
        repository = repository_of(self.start)
        upward = [self.start, *self.start.parents]
        worktree = worktree_around(self.start)
        if worktree is None:
            yield from self.roots(upward, repository)
            yield self.hermes_project(self.start)
            return
        # The repository's own project comes before that of a folder which merely holds the worktree.
        depth = upward.index(worktree.root) + 1
        twin, main = worktree.in_main(self.start), worktree._replace(root=worktree.main)
        twins = [twin, *twin.parents]
        for here, there in zip(upward[:depth], twins, strict=False):
            in_submodule = repository != worktree and repository_of(here) != worktree
            yield from self.roots([here], repository_of(here) if in_submodule else worktree)
            yield from self.roots([there], repository_of(there) if in_submodule else main)
        yield from self.roots(upward[depth:], None)
        yield self.hermes_project(self.start)
        yield from self.roots(twins[depth:], None)
        yield self.hermes_project(twin)


def resolve(profile: Profile, folder: Path, *, adopt: bool = True) -> Resolution:
    """The folder's project. Without `adopt`, a folder that is new here never gets a pool that exists already."""
    search = _Search(profile, true_path(folder), adopt)
    try:
        found = next(filter(None, search.candidates()), None)
    except PoolsError as error:
        return blocked(search.start, search.blocker, *search.notices, str(error))
    nothing = "no marker or registered folder" if profile.settings.auto_detect_projects else "no registered folder"
    found = found or Resolution(None, f"{nothing} at or above {short_path(search.start)}")
    return found._replace(notices=tuple(search.notices), start=search.start)


def resolve_current(profile: Profile, folder: Path | None) -> Resolution:
    """The project that HERMES_PROJECT names, or else the folder's."""
    if typed := os.environ.get(PROJECT_VARIABLE, "").strip():
        return resolve_name(profile, typed, f"{PROJECT_VARIABLE} is set")
    return resolve(profile, folder) if folder else Resolution(None, "the working folder is gone")


def working_folder() -> Path | None:
    try:
        return Path.cwd()
    except OSError:
        return None
