"""What a git checkout is and where it came from, read from its files: a session starts no subprocess."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..base.errors import Unreadable
from ..base.files import file_names, read_bytes
from ..base.paths import true_path

# Each has a group for the host and one for the path.
_URL = re.compile(r"[a-z+]+://(?:[^/]*@)?([^/:]+)(?::\d*)?/(.*)", re.IGNORECASE)
_SSH_SHORTHAND = re.compile(r"(?:[^/@]*@)?([^/\\:]{2,}):(?!//)(.*)")


class Repository(NamedTuple):
    root: Path
    main: Path  # The main checkout, where `root` is a linked worktree.
    common: Path  # The git folder that all worktrees share.
    origin: str
    is_bare: bool = False  # All of its checkouts are worktrees, and `main` is the one of its default branch.
    is_vouched_for: bool = True  # False if nothing shows that the git folder is this checkout's.

    @property
    def name(self) -> str:
        """What a project at its root is called. The worktrees of a bare one are named after branches."""
        if not self.is_bare:
            return self.main.name
        if self.common.name.startswith("."):
            return self.common.parent.name
        return self.common.name.removesuffix(".git")

    @property
    def holds_only_worktrees(self) -> bool:
        """Whether `root` is no checkout, but the folder around a bare repository."""
        return self.is_bare and self.common.parent == self.root

    def in_main(self, folder: Path) -> Path:
        return self.main / folder.relative_to(self.root)


def _read(path: Path) -> str:
    try:
        return (read_bytes(path) or b"").decode("utf-8-sig", "replace").replace("\0", "").strip()
    except Unreadable:
        return ""


def _resolve(base: Path, path: str) -> Path:
    return true_path(base / path)


def _setting(config: str, section: str, key: str) -> str:
    inside = False
    for line in map(str.strip, config.splitlines()):
        if line.startswith("["):
            inside = " ".join(line[1:].partition("]")[0].lower().split()) == section
        elif inside and line.partition("=")[0].strip().lower() == key:
            value = line.partition("=")[2].strip()
            if value.startswith('"'):
                value = value[1:].rpartition('"')[0]
            else:
                value = re.split("[#;]", value)[0]
            return value.strip().replace("\\\\", "\\")
    return ""


def normalise_origin(url: str, root: Path) -> str:
    """One spelling for the ssh, https and file forms of an address, without credentials."""
    if not url:
        return ""
    remote = _URL.fullmatch(url) or _SSH_SHORTHAND.fullmatch(url)
    if remote:
        address = f"{remote[1].lower()}/{remote[2].strip('/')}"
    else:
        address = _resolve(root, url.removeprefix("file://")).as_posix()
    return address.removesuffix(".git").rstrip("/")


def _is_bare(git_folder: Path) -> bool:
    """If worktrees have settings of their own, git keeps core.bare in config.worktree."""
    configs = (_read(git_folder / name) for name in ("config.worktree", "config"))
    return any(_setting(config, "core", "bare").lower() == "true" for config in configs)


def _repository(root: Path, main: Path, common: Path) -> Repository:
    url = _setting(_read(common / "config"), 'remote "origin"', "url")
    return Repository(root, main, common, normalise_origin(url, main), _is_bare(common))


def _git_folder_of(root: Path) -> Path | None:
    """Where a `.git` file points."""
    line = _read(root / ".git")
    if not line.startswith("gitdir:"):
        return None
    return _resolve(root, line.removeprefix("gitdir:").strip())


def linked_worktrees(common: Path) -> dict[Path, Path]:
    """The checkout of each worktree that git has on record, by its own git folder. Some may be gone."""
    folders = (common / "worktrees" / name for name in file_names(common / "worktrees", ""))
    return {folder: _resolve(folder, link).parent for folder in folders if (link := _read(folder / "gitdir"))}


def _first_block(table: Path) -> bytes:
    """The start of a reftable. It is sorted by name, so HEAD comes before all of refs/."""
    if os.path.isfile(table):
        with suppress(OSError), table.open("rb") as file:
            return file.read(4096)
    return b""


# HEAD's record in a reftable: a byte for its kind, its name, a number, and for a branch the name's length.
_HEAD_RECORD = re.compile(rb"\0(?:[ !]HEAD|#HEAD[\x80-\xff]*[\0-\x7f](?P<length>[\0-\x7f]))")


def _head(git_folder: Path) -> str:
    """What HEAD says, as in "ref: refs/heads/main". With reftable, the file of that name is a dummy."""
    tables = git_folder / "reftable"
    for name in reversed(_read(tables / "tables.list").split()):  # The newest table that has HEAD counts.
        block = _first_block(tables / name)
        if record := _HEAD_RECORD.search(block):
            if record["length"] is None:
                return "detached"
            branch = block[record.end() : record.end() + ord(record["length"])]
            return f"ref: {os.fsdecode(branch)}"
    return _read(git_folder / "HEAD")


def main_worktree(common: Path) -> Path | None:
    """The worktree of a bare repository that has its default branch, or else the first that still exists."""
    default = _head(common)
    found = [
        (_head(folder) != default, checkout)
        for folder, checkout in linked_worktrees(common).items()
        if _git_folder_of(checkout) == folder
    ]
    return min(found)[1] if found else None


def _own_checkout(git_folder: Path) -> Path | None:
    """The checkout that a submodule's git folder names."""
    path = _setting(_read(git_folder / "config"), "core", "worktree")
    return _resolve(git_folder, path) if path else None


def _linked(root: Path) -> Repository | None:
    """The worktree or submodule behind a `.git` file. Anyone can ship one, so the repository must point back."""
    git_folder = _git_folder_of(root)
    if git_folder is None:
        return None
    if git_folder.parent.name == "worktrees" and (back := _read(git_folder / "gitdir")):
        if _resolve(git_folder, back) != root / ".git":
            return None
        common = git_folder.parent.parent
        if _is_bare(common):
            return _repository(root, main_worktree(common) or root, common)
        if common.name == ".git":
            return _repository(root, common.parent, common)
        return _repository(root, _own_checkout(common) or root, common)
    if git_folder.parent == root or _own_checkout(git_folder) == root:
        return _repository(root, root, git_folder)
    # As `git init --separate-git-dir` leaves it.
    if git_folder.name != ".git" and (git_folder / "objects").is_dir() and not _is_bare(git_folder):
        return Repository(root, root, git_folder, "", is_vouched_for=False)
    return None


def repository_of(folder: Path) -> Repository | None:
    for root in (folder, *folder.parents):
        entry = os.path.join(root, ".git")
        if os.path.islink(entry):
            return None
        if os.path.isfile(entry):
            found = _linked(root)
        elif os.path.isfile(os.path.join(entry, "HEAD")):
            found = _repository(root, root, Path(entry))
        else:
            continue
        # The folder that holds a bare repository stands for its root, but what else lies in it is not checked out.
        if found and found.holds_only_worktrees and root != folder:
            return None
        return found
    return None


def worktree_around(folder: Path) -> Repository | None:
    """The linked worktree that has this folder, in its own files or in one of its submodules."""
    found = repository_of(folder)
    while found and found.main == found.root:
        is_submodule = "modules" in found.common.parts and found.common.parent != found.root
        if not is_submodule:
            return None
        outer = repository_of(found.root.parent)
        if outer is None or outer.common not in found.common.parents:
            return None
        found = outer
    return found
