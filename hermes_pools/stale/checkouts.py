"""The git checkouts in which a project's entries are looked up."""

import os
import posixpath
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..base.errors import Unreadable
from ..base.files import read_text
from ..base.paths import true_path
from ..base.strings import digest
from ..pools.profile import Profile
from ..projects.bindings import folders_of, repository_stamp
from ..projects.repository import Repository, repository_of, worktree_around
from .contents import MAKEFILES, PACKAGE_FILE, Contents, is_absolute
from .references import Reference, ReferenceKind

_LEFTOVERS = ("__pycache__", ".DS_Store")


def _is_hollow(path: str, depth: int = 8) -> bool:
    """Whether it is a folder that holds only leftovers, and other such folders."""
    if not depth or not os.path.isdir(path) or os.path.islink(path):
        return False
    try:
        with os.scandir(path) as found:
            return all(each.name in _LEFTOVERS or _is_hollow(each.path, depth - 1) for each in found)
    except OSError:
        return False


def _is_not_the_machines(path: str) -> bool:
    """Whether an absolute path leads nowhere, unlike /etc/hosts. Two slashes would make Windows ask a server."""
    return not path.startswith("//") and not os.path.lexists(path)


def and_folders_above(path: str) -> Iterator[str]:
    """For "a/b/c": "a/b/c", "a/b" and "a"."""
    while path:
        yield path
        path = path.rpartition("/")[0]


def names_of(path: str) -> set[str]:
    """The path's last part, with and without its extension."""
    name = posixpath.basename(path)
    return {name, name.partition(".")[0] or name}


def by_base_name(paths: Iterable[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in paths:
        found.setdefault(posixpath.basename(path), []).append(path)
    return found


class Item(NamedTuple):
    """What a reference means in one checkout, however it was spelled."""

    kind: ReferenceKind
    place: str  # From the project's folder: the path itself, or where the command runs.
    name: str = ""  # Of a make target or package script.
    is_bare_name: bool = False  # A name without a folder, as in "tax.py", which may lie anywhere in the project.
    is_exact: bool = False  # A pattern, or a path that says where it starts. It is not short for another path.

    @property
    def digest(self) -> str:
        form = "exact" if self.is_exact and not self.is_bare_name else str(self.is_bare_name)
        return digest(self.kind, self.place, self.name, form)[:12]

    @property
    def defining_files(self) -> list[str]:
        names = MAKEFILES if self.kind == "make target" else (PACKAGE_FILE,)
        return [posixpath.join(self.place, name) for name in names]


class ProjectTree:
    """A project's folder in one working tree. Its answers are cached."""

    def __init__(self, folder: Path, repository: Repository) -> None:
        self.folder, self.repository = folder, repository
        self.contents = Contents(folder)
        inside = unicodedata.normalize("NFC", folder.relative_to(repository.root).as_posix())
        self.prefix = "" if inside == "." else f"{inside}/"  # From the repository's root to the project's.

    @cached_property
    def key(self) -> str:
        """Stays when the folder moves or the pool is renamed, and differs for another clone at the same path."""
        repository = self.repository
        worktree = "" if repository.root == repository.main else str(repository.root)
        return f"{repository_stamp(repository) or repository.common}//{worktree}//{self.prefix}"

    def item(self, reference: Reference) -> Item | None:
        """None for what lies outside the project's folder."""
        place = self.contents.place_of(reference)
        if place is None and reference.may_start_at_root and _is_not_the_machines(reference.name):
            place = self.contents.place_of(reference._replace(name=reference.name[1:]))
        if place is None:
            return None
        place = unicodedata.normalize("NFC", place)
        if self.prefix and f"{place}/".startswith(self.prefix) and not self.contents.exists(self.prefix[:-1]):
            place = place[len(self.prefix) :]  # In a monorepo, people also write paths from its root.
        if reference.kind != "path":
            return Item(reference.kind, place, reference.name)
        is_exact = bool(reference.pattern) or is_absolute(reference.name) or reference.name.startswith("./")
        return Item("path", place, is_bare_name=reference.is_bare_name, is_exact=is_exact) if place else None

    def holds(self, place: str) -> bool:
        """Whether it exists, and is more than the empty folder that git often leaves behind."""
        return self.contents.exists(place) and not _is_hollow(f"{self.folder}/{place}")

    def defines(self, item: Item) -> bool:
        """Whether the make target or package script is defined where its command runs."""
        return self.contents.defined(item.kind, item.place).has(item.name)

    def has_in_place(self, item: Item) -> bool:
        """A makefile or package.json that cannot be read gets the benefit of the doubt."""
        if item.kind == "path":
            return self.holds(item.place)
        defined = self.contents.defined(item.kind, item.place)
        return defined.has(item.name) or not defined.is_complete

    def has_elsewhere(self, item: Item, named: Callable[[str], Iterable[str]]) -> bool:
        """Whether the item may mean something in another place. `named` gives the paths that have a name.

        People leave out a path's first folders or its extension, and do not say in which folder a command runs.
        """
        if item.kind != "path":
            files = (file for name in item.defining_files for file in named(name)) if not item.place else ()
            return any(self.contents.defined(item.kind, posixpath.dirname(file)).has(item.name) for file in files)
        if item.is_exact and not item.is_bare_name:
            return False
        folder, name = posixpath.split(item.place)
        for path in named(name):
            is_in_folder = not folder or f"/{posixpath.dirname(path)}".endswith(f"/{folder}")
            if is_in_folder and (not item.is_exact or posixpath.basename(path) == name) and self.holds(path):
                return True
        return False

    def is_ignored(self, place: str) -> bool:
        """Whether a .gitignore file above it lists it, as a file or as a folder."""
        from pathspec import GitIgnoreSpec

        parts = (self.prefix + place).split("/")
        for depth in range(len(parts)):
            try:
                lines = (read_text(self.repository.root.joinpath(*parts[:depth], ".gitignore")) or "").splitlines()
                patterns = GitIgnoreSpec.from_lines(lines)
            except (Unreadable, ValueError):
                continue
            if patterns.match_file("/".join(parts[depth:]) + "/"):
                return True
        return False


def _working_trees(profile: Profile, project: str) -> Iterator[tuple[Path, Repository, bool]]:
    """Each folder that is in git, and whether the caller works there. The caller's worktree replaces the main one."""
    current = profile.folder and true_path(profile.folder)
    here = (worktree_around(current) or repository_of(current)) if current else None
    for folder in (true_path(each) for each in folders_of(profile, project)):
        repository = repository_of(folder) if os.path.isdir(folder) else None
        if repository is None or repository.holds_only_worktrees:
            continue
        if here and here.common == repository.common and not here.holds_only_worktrees:
            beside = here.root / folder.relative_to(repository.root)
            if os.path.isdir(beside):
                yield beside, here, True
                continue
        yield folder, repository, False


def trees_of(profile: Profile, project: str) -> list[ProjectTree]:
    """One for each repository that the project has a folder in. Of several clones, the current one counts."""
    found: dict[tuple[str, str], ProjectTree] = {}
    for folder, repository, is_current in _working_trees(profile, project):
        tree = ProjectTree(folder, repository)
        key = (repository.origin or str(repository.common), tree.prefix)
        if is_current or key not in found:
            found[key] = tree
    return list(found.values())
