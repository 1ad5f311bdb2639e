"""Every path that a project's folder has had, from one pass over git's history."""

import os
import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...bridge.git.program import Git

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


def and_folders_above(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]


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


class History:
    """An `age` is a commit's place in `commits`, so 0 is the newest. Renames cost too much to look for here."""

    def __init__(self, git: Git, revisions: str | None) -> None:
        """`revisions` is None before the first commit."""
        self.git = git
        self.commits = [STAGED, *git.run("rev-list", "--topo-order", revisions, "--").text.split()] if revisions else []
        self.first_added: dict[str, int] = {}  # The age of each file and folder.
        self.deletions: dict[str, list[int]] = defaultdict(list)  # Of each file, the newest first.
        self.last_losses: dict[str, tuple[int, int]] = {}  # Of a folder: when it last lost files, and how many.
        ages = {commit: age for age, commit in enumerate(self.commits)}
        for change in changes(git, self.commits, "--no-renames", "--diff-filter=AD"):
            self._note(change, ages[change.commit])
        self.by_name: dict[str, list[str]] = defaultdict(list)
        for path in self.first_added:
            self.by_name[posixpath.basename(path)].append(path)

    def _note(self, change: FileChange, age: int) -> None:
        for path in and_folders_above(change.path):
            self.first_added[path] = age
            if change.status != "D":
                continue
            if path == change.path:
                self.deletions[path].append(age)
            elif (last := self.last_losses.get(path, (age, 0)))[0] == age:
                self.last_losses[path] = age, last[1] + 1
