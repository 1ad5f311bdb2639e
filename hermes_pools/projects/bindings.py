"""The stored record of which folder uses which pool on this machine. Only claim.py adds to it."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

from pydantic import Field

from ..base.documents import Records
from ..base.migrations import Versioned
from ..pools.catalog import locate, project_names
from ..pools.names import name_from, name_key
from ..pools.profile import Profile
from .places import Place, place_of


class Binding(Versioned):
    """Which pool a place uses. It is stored once under each of the place's keys."""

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


class Claim(Versioned):
    """The folders that own a pool. Once a pool has a claim, no marker elsewhere can take it."""

    folders: list[str] = Field(default_factory=list)
    awaits: str = Field(default="", description="For a pool that came from a hub: the digest of its project's origin.")


def bindings(profile: Profile) -> Records[Binding]:
    return Records(profile.machine / "bindings", Binding)


def claims(profile: Profile) -> Records[Claim]:
    return Records(profile.machine / "claims", Claim)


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
    clone = records.get(place.keys[-1]) if place.origin else None
    return clone if clone and not has_left_its_origin(clone) else None


def has_left_its_origin(binding: Binding) -> bool:
    """Whether the bound clone now points to another repository, as one made from a starter does."""
    now = place_of(Path(binding.folder))
    return now.origin != binding.origin and not set(now.stamps).isdisjoint(binding.stamps)


def folders_of(profile: Profile, pool: str) -> list[Path]:
    claim = claims(profile).get(name_key(pool))
    settings = profile.settings.project(pool)
    bound = map(Path, claim.folders if claim else [])
    return list(dict.fromkeys([*(settings.folders if settings else []), *bound]))


def _is_awaited(claim: Claim, place: Place) -> bool:
    return bool(claim.awaits) and claim.awaits == place.origin_digest


def is_taken(profile: Profile, pool: str, place: Place) -> bool:
    """Whether another place owns the pool. Ask this only for a place that is not bound to it."""
    settings = profile.settings.project(pool)
    configured = settings.folders if settings else []
    if any(place.is_also(place_of(folder)) for folder in configured):
        return False
    claim = claims(profile).get(name_key(pool))
    return bool(configured) or (claim is not None and not _is_awaited(claim, place))


def _names_for(place: Place, wanted: str) -> Iterator[str]:
    yield wanted
    yield name_from(f"{place.folder.parent.name[:20]}-{wanted}")
    yield from (f"{wanted}-{number}" for number in count(2))


def own_name(profile: Profile, place: Place, wanted: str, *, adopt: bool = True) -> str:
    """A free name for a place's new pool. With `adopt`, it may be an existing pool that no folder uses.

    A pool that a hub has brought for this very repository comes first, whatever its name.
    """
    for name in project_names(profile) if place.origin else ():
        if (claim := claims(profile).get(name_key(name))) and _is_awaited(claim, place):
            return name
    wanted = name_from(wanted)
    names = (locate(profile, name) for name in _names_for(place, wanted))
    return next(
        found.name
        for found in names
        if not is_taken(profile, found.name, place)
        and (not found.exists or (adopt and name_key(found.name) == name_key(wanted)))
    )
