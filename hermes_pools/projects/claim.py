"""Recording that a folder uses a pool. Only a session, a write, `init`, `link` and the bridge do that."""

import os
from contextlib import AbstractContextManager

from ..base.documents import save
from ..base.errors import PoolsError
from ..base.locks import file_lock
from ..pools.catalog import locate, set_file
from ..pools.entries import PoolFile
from ..pools.names import name_key
from ..pools.profile import Profile
from ..pools.store import locked
from .bindings import Binding, Claim, bindings, claims, find_binding, has_left_its_origin
from .places import Place
from .resolve import NewBinding, Resolution, blocked, resolve


def binding_lock(profile: Profile) -> AbstractContextManager[None]:
    return file_lock(profile.machine / "bindings.lock")


def _edit_claim(profile: Profile, pool: str, add: list[str], drop: list[str]) -> None:
    claim = claims(profile).get(name_key(pool))
    kept = [folder for folder in (claim.folders if claim else []) if folder not in drop]
    folders = list(dict.fromkeys(kept + add))
    if claim is None or folders != claim.folders:
        claims(profile).put(name_key(pool), (claim or Claim()).but(folders=folders, awaits=""))


def bind(
    profile: Profile, place: Place, pool: str | None, *, request: str = "", registered: bool | None = None
) -> None:
    """Record that the place uses the pool. The caller holds the binding lock."""
    records, folder = bindings(profile), str(place.folder)
    known = find_binding(profile, place) or Binding(pool=pool, folder=folder)
    binding = known.but(
        pool=pool,
        folder=folder,
        origin=place.origin,
        stamps=place.stamps,
        registered=known.registered if registered is None else registered,
        answers=sorted({*(known.answers if known.pool == pool else []), request} - {""}),
        former=sorted({*known.former, name_key(known.pool or "")} - {name_key(pool or ""), ""}),
    )
    left = [known.folder] if known.folder != folder and not os.path.isdir(known.folder) else []
    if pool:
        # The claim comes first: a crash before it would leave the pool to any marker that names it.
        _edit_claim(profile, pool, [folder], left)
    if (previous := records.get(place.keys[0])) and previous.pool and previous.pool != pool:
        _edit_claim(profile, previous.pool, [], [folder])
    for key in reversed(place.keys):
        other = records.get(key)
        # Of two clones with different pools, the first stays the one that further clones follow.
        is_anothers = key.startswith("origin:") and other and other.folder not in (folder, *left)
        if other != binding and not (other and is_anothers and not has_left_its_origin(other)):
            records.put(key, binding)
    former_origin = records.get(f"origin:{known.origin}") if known.origin != place.origin else None
    if former_origin and former_origin.folder == known.folder:
        records.delete(f"origin:{known.origin}")
    for gone in left:
        records.delete(f"folder:{gone}")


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
    """Make a resolution last. The result differs from it if another folder has taken the pool meanwhile."""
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
