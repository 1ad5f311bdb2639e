"""Which folder uses which pool on this machine, and what makes a folder the same place after a move or in a clone.

Only claim.py adds a binding.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from ..base.documents import Records
from ..base.errors import Unreadable
from ..base.models import Versioned
from ..base.paths import folder_key, folder_keys_upward, is_same_folder
from ..base.state_files import MARKER
from ..base.strings import digest
from ..pools.catalog import locate, project_names
from ..pools.entries import PoolFile
from ..pools.names import name_from, name_key
from ..pools.profile import Profile
from .repository import Repository, repository_of


class Place(NamedTuple):
    folder: Path  # For a worktree, the matching folder of the main checkout.
    origin: str  # The repository's origin and the folder's path inside it.
    stamps: list[str]  # Facts about files on this disk that a move keeps and a copy does not.

    @property
    def keys(self) -> list[str]:
        """The keys under which this place's binding is stored, the most specific first."""
        keys = [f"folder:{self.folder}", *self.stamps]
        if self.origin:
            keys.append(f"origin:{self.origin}")
        return keys

    @property
    def origin_digest(self) -> str:
        """What a hub knows the project by, without naming its address."""
        return digest(self.origin)[:16] if self.origin else ""

    def may_have_become(self, other: "Place") -> bool:
        """Whether `other`, found at this place's path with new stamps, is this place restored from a backup."""
        if self.origin or other.origin:
            return self.origin == other.origin or not (self.origin or self.stamps)
        for kind in ("repository:", "marker:"):
            facts = [re.findall(r"\d+", stamp)[:3] for stamp in self.stamps + other.stamps if stamp.startswith(kind)]
            if len(facts) == 2:
                (old_folder, _, old_time), (folder, _, time) = facts
                same_time = time in (old_time, old_time[:-9] + "0" * 9)  # An archive keeps whole seconds.
                return same_time or (kind == "marker:" and folder == old_folder)
        return True

    def is_same_as(self, other: "Place") -> bool:
        return not set(self.keys).isdisjoint(other.keys) or is_same_folder(self.folder, other.folder)


def _stamp(folder: Path, witness: str) -> str | None:
    """Identify a folder by its inode and by a file in it.

    File systems reuse inode numbers at once, so the number alone would fit a new folder too.
    """
    try:
        status = os.stat(os.path.join(folder, witness))
        return f"{os.stat(folder).st_ino}:{status.st_ino}:{status.st_mtime_ns}"
    except OSError:
        return None


def repository_stamp(repository: Repository) -> str | None:
    return _stamp(repository.common, "description")  # Git writes this file once and never again.


def place_in(repository: Repository | None, folder: Path) -> Place:
    origin = ""
    stamps = []
    if repository is None and os.path.lexists(os.path.join(folder, ".git")):
        around = repository_of(folder)
        if around and around.holds_only_worktrees:
            repository = around
    if repository and repository.is_vouched_for and folder.is_relative_to(repository.root):
        inside = folder.relative_to(repository.root).as_posix()
        folder = repository.in_main(folder)
        origin = repository.origin and f"{repository.origin}//{inside}"
        if stamp := repository_stamp(repository):
            stamps.append(f"repository:{stamp}//{inside}")
    if stamp := _stamp(folder, MARKER):
        stamps.append(f"marker:{stamp}")
    return Place(folder, origin, stamps)


def place_of(folder: Path) -> Place:
    return place_in(repository_of(folder), folder)


def default_name(place: Place) -> str:
    """What a project in this place is called if nobody names it."""
    repository = repository_of(place.folder)
    if repository and repository.root == place.folder:
        return repository.name
    return place.folder.name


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
    return Records(profile.files.bindings, Binding)


class Origins(Versioned):
    """Where a pool's folders came from. It lies with the memory, since an exported profile may have no claims."""

    digests: list[str] = Field(description="One for each origin. The empty one stands for a folder that has none.")


def origins(profile: Profile) -> Records[Origins]:
    return Records(profile.files.origins, Origins)


def _origin_digest(place: Place) -> str:
    """The place of one of Hermes' own projects names no origin, though its folder may have one."""
    return place.origin_digest or place_of(place.folder).origin_digest


class Claims(Records[Claim]):
    """The claim of each pool, by the key of its name. The pool's origins follow its claim."""

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile.files.claims, Claim)
        self._profile = profile

    def put(self, key: str, record: Claim, *, durable: bool = True) -> None:
        super().put(key, record, durable=durable)
        self.note_origins(key)

    def delete(self, key: str) -> None:
        super().delete(key)
        origins(self._profile).delete(key)

    def note_origins(self, key: str) -> None:
        claim = self.get(key)
        if claim is None:
            return
        digests = {claim.awaits} if claim.awaits else set()
        for folder in claim.folders:
            with suppress(Unreadable):
                binding = bindings(self._profile).get(f"folder:{folder}")
                digests.add(_origin_digest(binding.place if binding else place_of(Path(folder))))
        noted = Origins(digests=sorted(digests))
        # A record that cannot be read is simply written anew.
        with suppress(Unreadable):
            if origins(self._profile).get(key) == noted:
                return
        origins(self._profile).put(key, noted)


def claims(profile: Profile) -> Claims:
    return Claims(profile)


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
    if clone and not has_left_its_origin(clone):
        return clone
    return None


def has_left_its_origin(binding: Binding) -> bool:
    """Whether the bound clone now has another origin, as a project that began as a clone of a template does."""
    now = place_of(Path(binding.folder))
    return now.origin != binding.origin and not set(now.stamps).isdisjoint(binding.stamps)


def folders_of(profile: Profile, pool: str) -> list[Path]:
    folders: list[Path] = []
    if settings := profile.settings.project(pool):
        folders += settings.folders
    if claim := claims(profile).get(name_key(pool)):
        folders += map(Path, claim.folders)
    return list(dict.fromkeys(folders))


def _origins_that_may_take(profile: Profile, pool: str) -> list[str] | None:
    """The digests of the origins whose folders may take the pool unasked. None if any folder may."""
    if claim := claims(profile).get(name_key(pool)):
        return [claim.awaits] if claim.awaits else []
    noted = origins(profile).get(name_key(pool))
    return noted.digests if noted else None


def is_from_elsewhere(profile: Profile, pool: str) -> bool:
    """Whether the pool came with an imported profile or a backup, and no folder here has used it yet."""
    return claims(profile).get(name_key(pool)) is None and origins(profile).get(name_key(pool)) is not None


def is_taken(profile: Profile, pool: str, place: Place) -> bool:
    """Whether another place owns the pool. Ask this only for a place that is not bound to it."""
    settings = profile.settings.project(pool)
    if settings and settings.folders:
        return not any(place.is_same_as(place_of(folder)) for folder in settings.folders)
    allowed = _origins_that_may_take(profile, pool)
    return allowed is not None and _origin_digest(place) not in allowed


def _names_for(place: Place, wanted: str) -> Iterator[str]:
    yield wanted
    yield name_from(f"{place.folder.parent.name[:20]}-{wanted}")
    yield from (f"{wanted}-{number}" for number in count(2))


def own_name(profile: Profile, place: Place, wanted: str, *, adopt: bool = True) -> str:
    """A free name for a place's new pool. With `adopt`, it may be an existing pool that no folder uses.

    A pool that a hub or an imported profile has brought for this very repository comes first, whatever its name.
    """
    wanted = name_from(wanted)
    if place.origin:
        # Two clones of one origin may each have had a pool.
        for name in sorted(project_names(profile), key=lambda each: name_key(each) != name_key(wanted)):
            if place.origin_digest in (_origins_that_may_take(profile, name) or ()):
                return name

    def is_free(name: str) -> bool:
        found = locate(profile, name)
        if is_taken(profile, found.name, place):
            return False
        return not found.exists or (adopt and name_key(found.name) == name_key(wanted))

    return locate(profile, next(filter(is_free, _names_for(place, wanted)))).name


class Deleted(Versioned):
    """What pointed at a deleted pool. Its entries are in the history."""

    document: PoolFile
    claim: Claim | None
    file: str = ""
    pointers: list[str] = Field(description="The files of its bindings, chats and sessions.")


def deleted_pools(profile: Profile) -> Records[Deleted]:
    return Records(profile.files.deleted, Deleted)


def deleted_names(profile: Profile) -> list[str]:
    return [record.document.name for _, record in deleted_pools(profile).items([])]


def is_isolated(profile: Profile, name: str) -> bool:
    """Whether the project is isolated in config.yaml, or has a folder inside one that is."""
    if profile.settings.is_isolated(name):
        return True
    isolated = [each for each, settings in profile.settings.projects.items() if settings.isolated]
    fences = [folder for each in isolated for folder in folders_of(profile, each)]
    if not fences or not name:
        return False
    fence_keys = set(map(folder_key, fences))
    return any(fence_keys & folder_keys_upward(folder) for folder in folders_of(profile, name))
