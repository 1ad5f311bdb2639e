"""Which folder uses which pool on this machine."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager
from itertools import count
from pathlib import Path

from pydantic import Field

from ..pools.catalog import locate, set_file
from ..pools.documents import Record, Records, save
from ..pools.entries import PoolFile
from ..pools.locks import file_lock
from ..pools.names import name_from, name_key
from ..pools.profile import Profile
from ..pools.store import locked
from .places import Place, place_of


class Binding(Record):
    """Stored once under each key of its place."""

    pool: str | None = Field(description="None after `unlink` or `delete`.")
    folder: str
    origin: str = ""
    stamps: list[str] = Field(default_factory=list)
    registered: bool = Field(default=False, description="Whether it holds without a marker.")
    answers: list[str] = Field(default_factory=list, description="Marker requests that lead to `pool`.")
    former: list[str] = Field(default_factory=list, description="Pools that this place may go back to.")

    @property
    def place(self) -> Place:
        return Place(Path(self.folder), self.origin, self.stamps)


class Claim(Record):
    """Once a pool has one, no marker elsewhere can take that pool."""

    folders: list[str] = Field(default_factory=list)


def bindings(profile: Profile) -> Records[Binding]:
    return Records(profile.machine / "bindings", Binding)


def claims(profile: Profile) -> Records[Claim]:
    return Records(profile.machine / "claims", Claim)


def binding_lock(profile: Profile) -> AbstractContextManager[None]:
    return file_lock(profile.machine / "bindings.lock")


def find_binding(profile: Profile, place: Place) -> Binding | None:
    records = bindings(profile)
    here = records.get(place.keys[0])
    if here and not set(here.stamps).isdisjoint(place.stamps):
        return here
    for stamp in place.stamps:
        if moved := records.get(stamp):
            return moved
    # Another repository may have been cloned to the same path.
    if here and here.place.may_have_become(place):
        return here
    return records.get(place.keys[-1]) if place.origin else None


def folders_of(profile: Profile, pool: str) -> list[Path]:
    claim = claims(profile).get(name_key(pool))
    settings = profile.settings.project(pool)
    bound = map(Path, claim.folders if claim else [])
    return list(dict.fromkeys([*(settings.folders if settings else []), *bound]))


def is_taken(profile: Profile, pool: str, place: Place) -> bool:
    """Whether the pool belongs to some other place than this, which is not bound to it."""
    settings = profile.settings.project(pool)
    configured = settings.folders if settings else []
    if any(place.is_also(place_of(folder)) for folder in configured):
        return False
    return bool(configured) or claims(profile).get(name_key(pool)) is not None


def _names_for(place: Place, wanted: str) -> Iterator[str]:
    yield wanted
    yield name_from(f"{place.folder.parent.name[:20]}-{wanted}")
    yield from (f"{wanted}-{number}" for number in count(2))


def own_name(profile: Profile, place: Place, wanted: str, *, adopt: bool = True) -> str:
    """A pool for a place that has asked for none. With `adopt`, one of that name that no folder uses."""
    wanted = name_from(wanted)
    names = (locate(profile, name) for name in _names_for(place, wanted))
    return next(
        found.name
        for found in names
        if not is_taken(profile, found.name, place)
        and (not found.exists or (adopt and name_key(found.name) == name_key(wanted)))
    )


def _edit_claim(profile: Profile, pool: str, add: list[str], drop: list[str]) -> None:
    claim = claims(profile).get(name_key(pool))
    kept = [folder for folder in (claim.folders if claim else []) if folder not in drop]
    folders = list(dict.fromkeys(kept + add))
    if claim is None or folders != claim.folders:
        claims(profile).put(name_key(pool), (claim or Claim()).but(folders=folders))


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
        if other != binding and not (key.startswith("origin:") and other and other.folder not in (folder, *left)):
            records.put(key, binding)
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
