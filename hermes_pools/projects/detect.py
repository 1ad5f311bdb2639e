"""Which project a folder belongs to, and why."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..pools.catalog import exists, has_custom_file, locate
from ..pools.errors import PoolsError, command
from ..pools.names import NONE, checked_name, name_key, name_of_file
from ..pools.paths import short_path
from ..pools.profile import Profile
from .bindings import Binding, bind, binding_lock, create_pool, find_binding, folders_of, is_taken, own_name
from .hermes_records import HermesProject, hermes_projects
from .marker import MARKER, Marker, is_foreign, read_marker
from .places import Place, place_in
from .repository import Repository, repository_of

ENVIRONMENT = "HERMES_PROJECT"


class Choice(NamedTuple):
    project: str | None
    reason: str
    root: Path | None = None
    notices: tuple[str, ...] = ()
    blocked: bool = False  # There should be a project, and something stands in its way.


def taken_error(profile: Profile, pool: str) -> PoolsError:
    folders = folders_of(profile, pool)
    owner = f"belongs to {short_path(folders[0])}" if folders else "was another folder's"
    return PoolsError(f'Pool "{pool}" {owner}. To share it with this folder, run: {command("link", pool)}')


def explicit_choice(profile: Profile, typed: str, reason: str) -> Choice:
    if name_key(typed.strip()) == NONE:
        return Choice(None, reason)
    try:
        name = checked_name(typed)
        news = () if exists(profile, name) else (f'There was no pool named "{name}"; the first save creates it.',)
        return Choice(locate(profile, name).name, reason, notices=news)
    except PoolsError as error:
        return Choice(None, reason, notices=(str(error),), blocked=True)


def _requested(profile: Profile, marker: Marker, place: Place, known: Binding | None, adopt: bool) -> str:
    """The pool that a marker names, by its name or its file, if this place may have it."""
    assert marker.pool
    named = locate(profile, marker.pool)
    filed = locate(profile, name_of_file(marker.memory_file)) if marker.memory_file else named
    ours = {*known.former, name_key(known.pool or "")} if known else set()
    for found in (filed, named):
        if name_key(found.name) not in ours and (is_taken(profile, found.name, place) or (found.exists and not adopt)):
            raise taken_error(profile, found.name)
    if filed.path == named.path:
        return named.name
    if filed.exists and (named.exists or name_key(filed.name) in ours or has_custom_file(profile, filed.name)):
        return filed.name
    if named.exists:
        raise PoolsError(
            f'{short_path(place.folder / MARKER)} gives the pool "{named.name}" another memory_file than '
            f"the one it has, {named.path.name}. Correct or remove that key."
        )
    create_pool(profile, named.name, filed.path.name)
    return named.name


def settle(profile: Profile, place: Place, marker: Marker, default: str, *, adopt: bool = True) -> str | None:
    """The place's pool, bound now if this is its first use."""

    def settled(known: Binding) -> bool:
        return not marker.request or marker.request in known.answers

    known = find_binding(profile, place)
    if known and settled(known):
        if known.place != place:
            # It has moved or changed a little. Even on a read-only disk, it is still that place.
            with suppress(PoolsError), binding_lock(profile):
                if find_binding(profile, place) == known:
                    bind(profile, place, known.pool)
        return known.pool
    with binding_lock(profile):
        known = find_binding(profile, place)
        if known and settled(known):
            return known.pool
        if marker.request:
            pool = _requested(profile, marker, place, known, adopt)
        else:
            pool = own_name(profile, place, default, adopt=adopt)
        bind(profile, place, pool, request=marker.request)
        create_pool(profile, pool)
    return pool


def _found(pool: str | None, reason: str, root: Path) -> Choice:
    if pool is None:
        reason = f"{short_path(root)} was unlinked, or its pool deleted; {command('init')} gives it one again"
    return Choice(pool, reason, root)


class _Search:
    def __init__(self, profile: Profile, start: Path, adopt: bool) -> None:
        self.profile, self.start, self.adopt = profile, start, adopt
        self.notices: list[str] = []
        self.blocker: Path | None = None
        projects = reversed(profile.settings.projects.items())
        self.configured = {folder: name for name, project in projects for folder in project.folders}

    def _marked(self, folder: Path, place: Place) -> Choice | None:
        path = folder / MARKER
        if not self.profile.settings.auto_detect_projects or not os.path.lexists(path):
            return None
        if is_foreign(path, self.start):
            self.notices.append(f"Ignored {short_path(path)}: it belongs to another user.")
            return None
        self.blocker = folder
        pool = settle(self.profile, place, read_marker(folder), place.folder.name, adopt=self.adopt)
        return _found(pool, f"the marker {short_path(path)}", folder)

    def _registered(self, folder: Path, place: Place) -> Choice | None:
        known = find_binding(self.profile, place)
        if known and known.registered and (known.pool or folder not in self.configured):
            pool = settle(self.profile, place, Marker(), folder.name)
            return _found(pool, f"{short_path(folder)} is registered", folder)
        if name := self.configured.get(folder):
            reason = f"{short_path(folder)} is listed under memory.projects in config.yaml"
            return Choice(locate(self.profile, name).name, reason, folder)
        return None

    def roots(self, folders: list[Path], repository: Repository | None) -> Iterator[Choice | None]:
        for folder in folders:
            place = place_in(repository, folder)
            # A worktree is the same place as its main checkout, whose marker may not be committed.
            yield self._marked(folder, place) or (
                self._registered(folder, place) if place.folder == folder or folder in self.configured else None
            )

    def hermes(self, folder: Path) -> Choice | None:
        around = [each for each in hermes_projects(self.profile) if folder.is_relative_to(each.folder)]
        if not around:
            return None
        project: HermesProject = max(around, key=lambda each: len(each.folder.parts))
        place = Place(project.folder, "", [f"hermes:{project.id}"])
        pool = settle(self.profile, place, Marker(), project.slug, adopt=self.adopt)
        return _found(pool, f'{short_path(project.folder)} is in the Hermes project "{project.slug}"', project.folder)

    def candidates(self) -> Iterator[Choice | None]:
        repository = repository_of(self.start)
        upward = [self.start, *self.start.parents]
        if not repository or repository.main == repository.root:
            yield from self.roots(upward, repository)
            yield self.hermes(self.start)
            return
        # The repository's own project comes before that of a folder which merely holds the worktree.
        depth = upward.index(repository.root) + 1
        twin, main = repository.in_main(self.start), repository._replace(root=repository.main)
        twins = [twin, *twin.parents]
        for here, there in zip(upward[:depth], twins, strict=False):
            yield from self.roots([here], repository)
            yield from self.roots([there], main)
        yield from self.roots(upward[depth:], None)
        yield self.hermes(self.start)
        yield from self.roots(twins[depth:], None)
        yield self.hermes(twin)


def detect(profile: Profile, folder: Path, *, adopt: bool = True) -> Choice:
    """Without `adopt`, a first use never takes over a pool that exists already."""
    search = _Search(profile, Path(os.path.realpath(folder)), adopt)
    try:
        choice = next(filter(None, search.candidates()), None)
    except PoolsError as error:
        where = short_path(search.blocker or search.start)
        return Choice(
            None, f"the project of {where} cannot be used", search.blocker, (*search.notices, str(error)), True
        )
    nothing = "no marker or registered folder" if profile.settings.auto_detect_projects else "no registered folder"
    choice = choice or Choice(None, f"{nothing} at or above {short_path(search.start)}")
    return choice._replace(notices=tuple(search.notices))


def choose(profile: Profile, folder: Path | None, otherwise: str = "the working folder is gone") -> Choice:
    """The environment's choice, or else the folder's."""
    if typed := os.environ.get(ENVIRONMENT, "").strip():
        return explicit_choice(profile, typed, f"{ENVIRONMENT} is set")
    return detect(profile, folder) if folder else Choice(None, otherwise)


def working_folder() -> Path | None:
    try:
        return Path.cwd()
    except OSError:
        return None
