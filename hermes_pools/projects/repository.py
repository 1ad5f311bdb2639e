"""What a git checkout is and where it came from, read from its files: a session starts no subprocess."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from ..base.errors import Unreadable
from ..base.files import read_bytes


class Repository(NamedTuple):
    root: Path
    main: Path  # The main checkout, where `root` is a linked worktree.
    common: Path  # The git folder that all worktrees share.
    origin: str

    def in_main(self, folder: Path) -> Path:
        return self.main / folder.relative_to(self.root)


def _read(path: Path) -> str:
    try:
        return (read_bytes(path) or b"").decode("utf-8-sig", "replace").replace("\0", "").strip()
    except Unreadable:
        return ""


def _resolve(base: Path, path: str) -> Path:
    return Path(os.path.realpath(base / path))


def _setting(config: str, section: str, key: str) -> str:
    inside = False
    for line in map(str.strip, config.splitlines()):
        if line.startswith("["):
            inside = " ".join(line[1:].partition("]")[0].lower().split()) == section
        elif inside and line.partition("=")[0].strip().lower() == key:
            value = line.partition("=")[2].strip()
            value = value[1:].rpartition('"')[0] if value.startswith('"') else re.split("[#;]", value)[0]
            return value.strip().replace("\\\\", "\\")
    return ""


def normalise_origin(url: str, root: Path) -> str:
    """One spelling for the ssh, https and file forms of an address, without credentials."""
    if not url:
        return ""
    remote = re.fullmatch(r"[a-z+]+://(?:[^/]*@)?([^/:]+)(?::\d*)?/(.*)", url, re.IGNORECASE) or re.fullmatch(
        r"(?:[^/@]*@)?([^/\\:]{2,}):(?!//)(.*)", url
    )
    if remote:
        address = f"{remote[1].lower()}/{remote[2].strip('/')}"
    else:
        address = _resolve(root, url.removeprefix("file://")).as_posix()
    return address.removesuffix(".git").rstrip("/")


def _repository(root: Path, main: Path, common: Path) -> Repository:
    url = _setting(_read(common / "config"), 'remote "origin"', "url")
    return Repository(root, main, common, normalise_origin(url, main))


def _own_checkout(git_folder: Path) -> Path | None:
    """The checkout that a submodule's git folder names."""
    path = _setting(_read(git_folder / "config"), "core", "worktree")
    return _resolve(git_folder, path) if path else None


def _linked(root: Path) -> Repository | None:
    """The worktree or submodule behind a `.git` file. Anyone can ship one, so the repository must point back."""
    line = _read(root / ".git")
    if not line.startswith("gitdir:"):
        return None
    git_folder = _resolve(root, line.removeprefix("gitdir:").strip())
    if git_folder.parent.name == "worktrees" and (back := _read(git_folder / "gitdir")):
        if _resolve(git_folder, back) != root / ".git":
            return None
        common = git_folder.parent.parent
        return _repository(root, common.parent if common.name == ".git" else _own_checkout(common) or root, common)
    return _repository(root, root, git_folder) if _own_checkout(git_folder) == root else None


def repository_of(folder: Path) -> Repository | None:
    for root in (folder, *folder.parents):
        entry = os.path.join(root, ".git")
        if os.path.islink(entry):
            return None
        if os.path.isfile(entry):
            return _linked(root)
        if os.path.isfile(os.path.join(entry, "HEAD")):
            return _repository(root, root, Path(entry))
    return None
