"""Registering a folder by hand: `init`, `link` and `unlink`."""

import os
from pathlib import Path

from ..base.errors import PoolsError, Refused, command
from ..base.paths import short_path
from ..pools.catalog import locate
from ..pools.names import checked_name, name_key
from ..pools.profile import Profile
from .bindings import Claim, claims, find_binding, folders_of, is_taken, own_name
from .claim import bind, binding_lock, create_pool, record
from .marker import MARKER, Marker, read_marker, write_marker
from .places import Place, default_name, place_in, place_of
from .repository import repository_of
from .resolve import pool_of_place, resolve, taken_error


def _marker_in(folder: Path) -> Marker | None:
    return read_marker(folder) if os.path.lexists(folder / MARKER) else None


def _configured(profile: Profile, place: Place) -> str | None:
    return next((name for name, each in profile.settings.projects.items() if place.folder in each.folders), None)


def _wanted(profile: Profile, place: Place, name: str, current: str | None) -> str:
    pool = locate(profile, checked_name(name)).name
    if current and name_key(current) != name_key(pool):
        raise Refused(
            f'{short_path(place.folder)} already uses the pool "{current}". To give that a new name, run: '
            f"{command('rename', current, pool)}\nTo start a new pool here, first run: {command('unlink')}"
        )
    if not current and folders_of(profile, pool) and is_taken(profile, pool, place):
        raise taken_error(profile, pool)
    return pool


def init(profile: Profile, folder: Path, name: str | None, *, with_marker: bool) -> str:
    """Make the folder a project, and return its pool. Running it again changes nothing."""
    if not folder.is_dir():
        raise PoolsError(f"{short_path(folder)} is not a folder. Check the path.")
    marker, place = _marker_in(folder), place_of(folder)
    with binding_lock(profile):
        known = find_binding(profile, place)
        if marker and marker.request and not name and not (known and known.pool is None):
            _, requested = pool_of_place(profile, place, marker, default_name(place))
            if requested:
                record(profile, requested)
        known = find_binding(profile, place)
        current = (known and known.pool) or _configured(profile, place)
        if name:
            # A clone that shares a pool with others may ask for one of its own.
            others = [each for each in folders_of(profile, current) if each != place.folder] if current else []
            leaves = any(each.is_dir() for each in others) and name_key(name) != name_key(current or "")
            pool = _wanted(profile, place, name, None if leaves else current)
        elif current:
            pool = locate(profile, current).name
        else:
            wanted = (marker and marker.pool) or default_name(place)
            former = known and name_key(wanted) in known.former and not folders_of(profile, wanted)
            pool = locate(profile, wanted).name if former else own_name(profile, place, wanted)
        if with_marker and (marker is None or (name and marker.request and marker.pool != pool)):
            write_marker(folder, pool)
            marker = read_marker(folder)
        # A worktree's marker is missing from the other checkouts until it is committed.
        by_marker = marker is not None and profile.settings.auto_detect_projects and place.folder == folder
        repository = repository_of(folder)
        registered = not with_marker or not by_marker or bool(repository and repository.is_bare)
        bind(profile, place_of(folder), pool, request=marker.request if marker else "", registered=registered)
        create_pool(profile, pool)
    return pool


def _root_to_link(profile: Profile, start: Path) -> Path:
    """The folder that `link` binds: the nearest root in this repository, but never a project that merely holds it."""
    repository = repository_of(start)
    for folder in (start, *start.parents):
        known = find_binding(profile, place_in(repository, folder))
        if os.path.lexists(folder / MARKER) or (known and known.registered):
            return folder if repository or not (known and known.pool) else start
        if repository and folder == repository.root:
            return folder
    return start


def link(profile: Profile, start: Path, pool: str) -> Path:
    """Let this folder's project root use a pool that exists, and return that root."""
    root = _root_to_link(profile, start)
    marker = _marker_in(root)
    with binding_lock(profile):
        bind(profile, place_of(root), pool, request=marker.request if marker else "", registered=True)
        create_pool(profile, pool)
    return root


def unlink(profile: Profile, start: Path) -> tuple[str, Path]:
    """Leave this folder without a project, whatever its marker says. The pool stays."""
    choice = resolve(profile, start)
    if not choice.project or not choice.root:
        raise Refused(f"There is nothing to unlink: {choice.reason}.")
    place = place_of(choice.root)
    if name := _configured(profile, place):
        raise Refused(
            f"{short_path(choice.root)} is listed under memory.projects.{name} in "
            f"{short_path(profile.config_path)}. Remove it there."
        )
    marker = _marker_in(choice.root)
    with binding_lock(profile):
        bind(profile, place, None, request=marker.request if marker else "", registered=True)
    return choice.project, choice.root


def is_unlinked(profile: Profile, folder: Path) -> bool:
    known = find_binding(profile, place_of(folder))
    return known is not None and known.pool is None


def init_without_folder(profile: Profile, typed: str) -> str:
    """Start a project that has no folder, and return its pool. Running it again changes nothing."""
    with binding_lock(profile):
        pool = locate(profile, checked_name(typed)).name
        if folders := folders_of(profile, pool):
            raise Refused(f'The pool "{pool}" belongs to {short_path(folders[0])} already. Choose another name.')
        if claims(profile).get(name_key(pool)) is None:
            claims(profile).put(name_key(pool), Claim())  # So that no folder of that name takes it.
        create_pool(profile, pool)
    return pool
