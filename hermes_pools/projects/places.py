"""What makes a folder the same place after a move, in a worktree or in another clone."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from ..base.text import digest
from .marker import MARKER
from .repository import Repository, repository_of


class Place(NamedTuple):
    folder: Path  # For a worktree, the matching folder of the main checkout.
    origin: str  # The repository's origin and the folder's path inside it.
    stamps: list[str]  # Facts about files on this disk that a move keeps and a copy does not.

    @property
    def keys(self) -> list[str]:
        """The keys under which this place's binding is stored, the most specific first."""
        return [f"folder:{self.folder}", *self.stamps, *([f"origin:{self.origin}"] if self.origin else [])]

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

    def is_also(self, other: "Place") -> bool:
        return not set(self.keys).isdisjoint(other.keys)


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
    origin, stamps = "", []
    if repository is None and os.path.lexists(os.path.join(folder, ".git")):
        around = repository_of(folder)
        repository = around if around and around.holds_only_worktrees else None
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
    return repository.name if repository and repository.root == place.folder else place.folder.name
