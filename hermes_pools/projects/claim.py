"""Recording that a folder uses a pool: by a session, a write or the bridge, or by hand with `init` and `link`."""

import os
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from ..base.documents import save
from ..base.errors import PoolsError, Refused, command
from ..base.locks import file_lock
from ..base.paths import short_path
from ..base.state_files import MARKER
from ..pools.catalog import locate, project_names, set_file
from ..pools.entries import PoolFile
from ..pools.names import checked_name, name_key
from ..pools.profile import Profile
from ..pools.store import locked
from .bindings import (
    Binding,
    Claim,
    Place,
    bindings,
    claims,
    default_name,
    find_binding,
    folders_of,
    has_left_its_origin,
    is_from_elsewhere,
    is_taken,
    origins,
    own_name,
    place_in,
    place_of,
)
from .marker import Marker, read_marker, write_marker
from .repository import repository_of
from .resolve import NewBinding, Resolution, blocked, pool_of_place, resolve, taken_error


def binding_lock(profile: Profile) -> AbstractContextManager[None]:
    return file_lock(profile.files.bindings_lock)


def _lacks_origins(profile: Profile) -> bool:
    """Whether the pools were claimed by a release that noted no origins."""
    return not os.path.lexists(origins(profile).folder) and os.path.lexists(profile.files.claims)


def _note_all_origins(profile: Profile) -> None:
    """The caller holds the binding lock."""
    for name in project_names(profile):
        with suppress(PoolsError):
            claims(profile).note_origins(name_key(name))


def _edit_claim(profile: Profile, pool: str, add: list[str], drop: list[str]) -> None:
    stored = claims(profile).get(name_key(pool))
    claim = stored or Claim()
    kept = [folder for folder in claim.folders if folder not in drop]
    folders = list(dict.fromkeys(kept + add))
    if stored is None or folders != claim.folders:
        claims(profile).put(name_key(pool), claim.with_changes(folders=folders, awaits=""))


def bind(
    profile: Profile, place: Place, pool: str | None, *, request: str = "", registered: bool | None = None
) -> None:
    """Record that the place uses the pool. The caller holds the binding lock."""
    if _lacks_origins(profile):
        _note_all_origins(profile)
    records = bindings(profile)
    folder = str(place.folder)
    known = find_binding(profile, place) or Binding(pool=pool, folder=folder)
    answers = {request}
    if known.pool == pool:
        answers.update(known.answers)
    if registered is None:
        registered = known.registered
    binding = known.with_changes(
        pool=pool,
        folder=folder,
        origin=place.origin,
        stamps=place.stamps,
        registered=registered,
        answers=sorted(answers - {""}),
        former=sorted({*known.former, name_key(known.pool or "")} - {name_key(pool or ""), ""}),
    )
    moved_from = []
    if known.folder != folder and not os.path.isdir(known.folder):
        moved_from.append(known.folder)
    if pool:
        # The claim comes first: a crash before it would leave the pool to any marker that names it.
        _edit_claim(profile, pool, [folder], moved_from)
    if (previous := records.get(place.keys[0])) and previous.pool and previous.pool != pool:
        _edit_claim(profile, previous.pool, [], [folder])
    for key in reversed(place.keys):
        other = records.get(key)
        # Of two clones with different pools, the first stays the one that further clones follow.
        is_of_another_clone = key.startswith("origin:") and other and other.folder not in (folder, *moved_from)
        if other != binding and not (other and is_of_another_clone and not has_left_its_origin(other)):
            records.put(key, binding)
    if known.origin != place.origin:
        former_origin = records.get(f"origin:{known.origin}")
        if former_origin and former_origin.folder == known.folder:
            records.delete(f"origin:{known.origin}")
    for gone in moved_from:
        records.delete(f"folder:{gone}")
    if pool:
        claims(profile).note_origins(name_key(pool))  # The folder's origin may be all that has changed.


def create_pool(profile: Profile, name: str, file: str | None = None) -> None:
    """Give the pool its file, so that it is listed, and found without a search."""
    if file:
        set_file(profile, name, file)
    if not locate(profile, name).exists:
        with locked(profile):
            name, path, exists = locate(profile, name)
            if not exists:
                save(path, PoolFile(name=name, entries=[]))


def record(profile: Profile, new: NewBinding) -> None:
    """Store a binding that `resolve` has worked out. The caller holds the binding lock."""
    if new.pool and new.file:
        create_pool(profile, new.pool, new.file)
    bind(profile, new.place, new.pool, request=new.request)
    if new.pool and new.is_first_use:
        create_pool(profile, new.pool)


def claim(profile: Profile, found: Resolution, *, adopt: bool = True) -> Resolution:
    """Record the resolution's binding. The result differs if another folder has taken the pool meanwhile."""
    if found.project and _lacks_origins(profile):
        with suppress(PoolsError), binding_lock(profile):  # A pool can be used on a read-only disk too.
            _note_all_origins(profile)
    start, new = found.start, found.unrecorded
    if start is None or new is None:
        return found
    try:
        with binding_lock(profile):
            found = resolve(profile, start, adopt=adopt)
            if found.unrecorded:
                record(profile, found.unrecorded)
    except PoolsError as error:
        if new.is_first_use:  # A known place that has moved keeps its pool even on a read-only disk.
            return blocked(start, found.root, *found.notices, str(error))
    return found._replace(unrecorded=None)


def _marker_in(folder: Path) -> Marker | None:
    return read_marker(folder) if os.path.lexists(folder / MARKER) else None


def _named_pool(profile: Profile, place: Place, name: str, current: str | None) -> str:
    pool = locate(profile, checked_name(name)).name
    if current and name_key(current) != name_key(pool):
        raise Refused(
            f'{short_path(place.folder)} already uses the pool "{current}". To give that a new name, run: '
            f"{command('rename', current, pool)}\nTo start a new pool here, first run: {command('unlink')}"
        )
    has_an_owner = bool(folders_of(profile, pool)) or is_from_elsewhere(profile, pool)
    if not current and has_an_owner and is_taken(profile, pool, place):
        raise taken_error(profile, pool)
    return pool


def _pool_for_init(profile: Profile, place: Place, marker: Marker | None, name: str | None) -> str:
    """The pool that the user has named, or the one that the place has or had, or else a new one."""
    known = find_binding(profile, place)
    current = (known and known.pool) or profile.settings.project_listing(place.folder)
    if name and current and name_key(name) != name_key(current):
        is_shared = any(each != place.folder and each.is_dir() for each in folders_of(profile, current))
        if is_shared:  # A clone that shares its pool with other folders may ask for a pool of its own.
            current = None
    if name:
        return _named_pool(profile, place, name, current)
    if current:
        return locate(profile, current).name
    wanted = (marker and marker.pool) or default_name(place)
    if known and name_key(wanted) in known.former and not folders_of(profile, wanted):
        return locate(profile, wanted).name
    return own_name(profile, place, wanted)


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
        pool = _pool_for_init(profile, place, marker, name)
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


def root_to_link(profile: Profile, start: Path) -> Path:
    """The folder that `link` binds: the nearest root in this repository, but never a project that merely holds it."""
    repository = repository_of(start)
    for folder in (start, *start.parents):
        known = find_binding(profile, place_in(repository, folder))
        if os.path.lexists(folder / MARKER) or (known and known.registered):
            is_another_project = repository is None and known and known.pool
            return start if is_another_project else folder
        if repository and folder == repository.root:
            return folder
    return start


def link(profile: Profile, start: Path, pool: str) -> Path:
    """Let this folder's project root use a pool that exists, and return that root."""
    root = root_to_link(profile, start)
    marker = _marker_in(root)
    with binding_lock(profile):
        bind(profile, place_of(root), pool, request=marker.request if marker else "", registered=True)
        create_pool(profile, pool)
    return root


def unlink(profile: Profile, start: Path) -> tuple[str, Path]:
    """Leave this folder without a project, whatever its marker says. The pool stays."""
    found = resolve(profile, start)
    if not found.project or not found.root:
        raise Refused(f"There is nothing to unlink: {found.reason}.")
    place = place_of(found.root)
    if name := profile.settings.project_listing(place.folder):
        raise Refused(
            f"{short_path(found.root)} is listed under memory.projects.{name} in "
            f"{short_path(profile.files.config)}. Remove it there."
        )
    marker = _marker_in(found.root)
    with binding_lock(profile):
        bind(profile, place, None, request=marker.request if marker else "", registered=True)
    return found.project, found.root


def take_back_link(profile: Profile, root: Path) -> None:
    """Undo the `link` of a folder that had no project: it is unknown again, or unlinked if it has had one before."""
    place, records = place_of(root), bindings(profile)
    with binding_lock(profile):
        known = records.get(place.keys[0])
        if known is None or known.pool is None:
            raise Refused(f"{short_path(root)} is no longer linked, so there is nothing to undo.")
        if known.former:
            bind(profile, place, None)
            return
        for key in place.keys:
            if records.get(key) == known:
                records.delete(key)
        _edit_claim(profile, known.pool, [], [known.folder])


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
