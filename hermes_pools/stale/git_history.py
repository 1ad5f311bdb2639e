"""What git's history says of a project's folder: its paths, their renames, and its targets and scripts."""

import os
import posixpath
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from fnmatch import filter as matching
from typing import NamedTuple

from ..base.errors import PoolsError
from ..base.files import decode
from ..base.git import Git
from .checkouts import Item, and_folders_above, by_base_name
from .contents import included_files, make_targets, package_scripts

STAGED = ""  # Stands for a commit of what is staged, which would be the newest.


class FileChange(NamedTuple):
    commit: str
    status: str  # A, D, M or R, as git has it.
    blob: str
    path: str
    new_path: str = ""


def git_path(raw: bytes) -> str:
    """A path from git's output, with its accents joined as they are in an item."""
    return unicodedata.normalize("NFC", os.fsdecode(raw))


def _parse(output: bytes) -> Iterator[FileChange]:
    fields, commit = iter(output.split(b"\0")), STAGED
    for field in fields:
        if field.startswith(b":"):
            *_, blob, status = field.decode().split()
            path = git_path(next(fields))
            yield FileChange(commit, status[0], blob, path, git_path(next(fields)) if status[0] == "R" else "")
        else:
            commit = field.decode().strip()


def changes(git: Git, commits: Sequence[str], *options: str, paths: Sequence[str] = (".",)) -> Iterator[FileChange]:
    """What the commits did in the folder. These are git's plumbing commands, which no user's setting changes."""
    arguments = ("--raw", "-z", "--relative", *options)
    pathspecs = ("--", *(f":(literal){path}" for path in paths))
    if STAGED in commits:
        yield from _parse(git.run("diff-index", "--cached", *arguments, "HEAD", *pathspecs).output)
    if request := "".join(f"{commit}\n" for commit in commits if commit != STAGED):
        arguments = ("--stdin", "-r", "--root", *arguments, *pathspecs)
        yield from _parse(git.run("diff-tree", *arguments, stdin=request.encode()).output)


class GitHistory:
    """An `age` is a commit's place in `commits`, so 0 is the newest. Renames cost too much to look for here."""

    def __init__(self, git: Git, revisions: str | None) -> None:
        """`revisions` is None before the first commit."""
        self.git = git
        self.commits = [STAGED, *git.run("rev-list", "--topo-order", revisions, "--").text.split()] if revisions else []
        self.first_added: dict[str, int] = {}  # The age of each file and folder.
        self.deletions: dict[str, list[int]] = defaultdict(list)  # Of each file, the newest first.
        self.last_losses: dict[str, tuple[int, int]] = {}  # Of a folder: when it last lost files, and how many.
        self.ages = {commit: age for age, commit in enumerate(self.commits)}
        for change in changes(git, self.commits, "--no-renames", "--diff-filter=AD"):
            self._note(change, self.ages[change.commit])
        self.by_name = by_base_name(self.first_added)

    def _note(self, change: FileChange, age: int) -> None:
        for path in and_folders_above(change.path):
            self.first_added[path] = age
            if change.status != "D":
                continue
            if path == change.path:
                self.deletions[path].append(age)
            elif (last := self.last_losses.get(path, (age, 0)))[0] == age:
                self.last_losses[path] = age, last[1] + 1


_MOST_STEPS = 50  # Each is one call of git, for all paths together.


class _Renames:
    def __init__(self, history: GitHistory) -> None:
        self.history = history
        self._loaded: set[int] = set()
        # By age and old path: how many files went to each new path.
        self._moves: dict[tuple[int, str], Counter[str]] = defaultdict(Counter)

    def load(self, ages: set[int]) -> None:
        commits = [self.history.commits[age] for age in sorted(ages - self._loaded)]
        self._loaded |= ages
        with suppress(PoolsError):  # A partial clone may lack the contents that git would compare.
            for change in changes(self.history.git, commits, "-M", "-l2000", "--diff-filter=R"):
                age = self.history.ages[change.commit]
                for old in and_folders_above(change.path):
                    rest = change.path[len(old) :]
                    if change.new_path.endswith(rest):
                        self._moves[age, old][change.new_path.removesuffix(rest)] += 1

    def new_path(self, path: str, age: int) -> str | None:
        """A folder was renamed if most of its files went to one folder, which was new."""
        for new, count in self._moves[age, path].most_common(1):
            if age in self.history.deletions.get(path, ()):
                return new
            if count * 2 > self.history.last_losses[path][1] and self.history.first_added.get(new) == age:
                return new
        return None


def _left_at(history: GitHistory, path: str, arrived: int | None, exists: Callable[[str], bool]) -> int | None:
    """The age at which a file left the path, having come there at `arrived`. Another may have the name by now."""
    if deletions := history.deletions.get(path):
        return deletions[0] if arrived is None else max((age for age in deletions if age < arrived), default=None)
    if exists(path) or path not in history.last_losses:
        return None
    age = history.last_losses[path][0]
    return age if arrived is None or age < arrived else None


def present_paths(history: GitHistory, paths: Iterable[str], exists: Callable[[str], bool]) -> dict[str, str]:
    """Where each of these missing paths is now, for those that were renamed."""
    renames, found = _Renames(history), {}
    trails: dict[str, tuple[str, int | None]] = {path: (path, None) for path in paths}
    for _ in range(_MOST_STEPS):
        leaving = {}
        for origin, (path, arrived) in trails.items():
            if (age := _left_at(history, path, arrived, exists)) is not None:
                leaving[origin] = path, age
            elif exists(path):
                found[origin] = path
        renames.load({age for _, age in leaving.values()})
        trails = {origin: (new, age) for origin, (path, age) in leaving.items() if (new := renames.new_path(path, age))}
    return found


_MOST_INCLUDE_LEVELS = 3
_FILES_A_CALL = 200  # A command line has a limited length.


def _versions(history: GitHistory, files: Collection[str]) -> dict[str, list[str]]:
    """Every text that each of the files has had."""
    texts: dict[str, list[str]] = defaultdict(list)
    ordered = sorted(files)
    for at in range(0, len(ordered), _FILES_A_CALL):
        some = ordered[at : at + _FILES_A_CALL]
        written = changes(history.git, history.commits, "--no-renames", "--diff-filter=AM", paths=some)
        blobs = list({(change.path, change.blob) for change in written})
        with suppress(PoolsError):  # A partial clone may lack old versions.
            for (path, _), data in zip(blobs, history.git.blobs([blob for _, blob in blobs]), strict=True):
                with suppress(PoolsError):
                    texts[path].append(decode(data or b"", path))
    return texts


def _included(paths: Collection[str], place: str, makefiles: list[str]) -> set[str]:
    names = {posixpath.normpath(posixpath.join(place, name)) for text in makefiles for name in included_files(text)}
    files = {name for name in names if name in paths}
    return files.union(*(matching(paths, name) for name in names if "*" in name))


def once_defined(history: GitHistory, paths: Collection[str], items: Collection[Item]) -> set[Item]:
    """The targets and scripts among `items` that some commit had. `paths` are the folder's, past and present."""
    sources = {item._replace(name=""): item.defining_files for item in items}
    unread = {source: {file for file in files if file in paths} for source, files in sources.items()}
    found: set[Item] = set()
    for _ in range(_MOST_INCLUDE_LEVELS):
        versions = _versions(history, set().union(*unread.values()))
        for source, files in unread.items():
            texts = [text for file in files for text in versions[file]]
            is_make = source.kind == "make target"
            names = {name for text in texts for name in (make_targets if is_make else package_scripts)(text) or ()}
            found.update(source._replace(name=name) for name in names)
            unread[source] = _included(paths, source.place, texts) - files if is_make else set()
    return found.intersection(items)
