"""The bridge's files as a commit or a checkout has them, and what .gitignore and .gitattributes say of them.

The rules of the branch being published count as well as the checkout's, which may be on any branch tonight.
"""

import hashlib
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from ...base.errors import PoolsError, Unreadable
from ...base.files import MAX_BYTES, decode, read_bytes, too_large, write_bytes
from ...base.git import Git, same_text
from ...base.paths import short_path
from .. import layout
from ..git import remote
from ..settings import Bridge

_FOLDERS = (".claude", layout.FOLDER, ".claude/rules", layout.PATH_RULES.rstrip("/"))
_RULE_FILES = (".gitignore", ".gitattributes")


def _link_error(path: str, where: str) -> PoolsError:
    return PoolsError(
        f"{path} is a symbolic link or a submodule in {where}, and the bridge follows neither. "
        "Replace it with a plain file or folder."
    )


class Snapshot:
    """Files by their path in the repository."""

    def __init__(self, where: str, files: dict[str, bytes] | None = None) -> None:
        self.where = where
        self._files = files or {}
        self.paths = set(self._files)
        self.links: set[str] = set()  # The other agents' files that are no plain files, and so are never read.

    def read(self, path: str) -> bytes | None:
        return self._files.get(path)

    def label(self, path: str) -> str:
        return f"{path} in {self.where}"

    def text(self, path: str, *, keep_bom: bool = False) -> str | None:
        data = self.read(path)
        return None if data is None else decode(data, self.label(path), keep_bom=keep_bom)

    def has(self, path: str, data: bytes | None) -> bool:
        return same_text(self.read(path), data)


class Committed(Snapshot):
    """The files of one commit, read from git when they are first needed."""

    def __init__(self, git: Git, commit: str | None, where: str) -> None:
        super().__init__(where)
        self.git, self.commit = git, commit
        self._blobs: dict[str, tuple[str, int]] = {}
        self.rule_files: dict[str, str] = {}  # The blob of each .gitignore and .gitattributes that bears on our files.
        wanted = (".claude", *_RULE_FILES, *layout.ALL_AGENT_FILES)
        for line in git.names("ls-tree", "-r", "-l", "-z", commit, "--", *wanted) if commit else []:
            facts, _, path = line.partition("\t")
            mode, _, blob, size = facts.split()
            if path.rpartition("/")[2] in _RULE_FILES and mode.startswith("100") and int(size) <= MAX_BYTES:
                self.rule_files[path] = blob
            if layout.is_agent_file(path) and mode.startswith("100"):
                self._blobs[path] = (blob, int(size))
            elif layout.is_agent_file(top := path.partition("/")[0]):
                self.links.add(top)
            elif layout.is_ours(path) or path in _FOLDERS:
                if not mode.startswith("100") or path in _FOLDERS:
                    raise _link_error(path, where)
                self._blobs[path] = (blob, int(size))
        self.paths = set(self._blobs)

    def _load(self, paths: Iterable[str]) -> None:
        wanted = [path for path in dict.fromkeys(paths) if self._blobs[path][1] <= layout.max_bytes(path)]
        for path, data in zip(wanted, self.git.blobs([self._blobs[path][0] for path in wanted]), strict=True):
            self._files[path] = data or b""

    def read(self, path: str) -> bytes | None:
        if path in self._blobs and path not in self._files:
            if self._blobs[path][1] > layout.max_bytes(path):
                raise too_large(self.label(path), layout.max_bytes(path))
            # One call for all that every run needs. Of the many mirrors, most are never read.
            usual = [each for each in self._blobs if not layout.is_mirror(each) and each.endswith((".md", ".json"))]
            self._load([path, *(each for each in usual if each not in self._files)])
        return self._files.get(path)

    def has(self, path: str, data: bytes | None) -> bool:
        if data is None or path not in self._blobs:
            return data is None and path not in self._blobs
        blob = self._blobs[path][0]
        hashed = hashlib.new("sha1" if len(blob) == 40 else "sha256", b"blob %d\0%s" % (len(data), data))
        return hashed.hexdigest() == blob or (
            self._blobs[path][1] <= layout.max_bytes(path) and super().has(path, data)
        )

    def has_folder(self, folder: str) -> bool:
        """Whether the commit has ordinary files in this folder, and not just links or submodules."""
        if folder == ".":
            return True
        listing = (
            self.git.ask("--literal-pathspecs", "ls-tree", "-r", self.commit, "--", f"{folder}/")
            if self.commit
            else None
        )
        return any(line.startswith("100") for line in (listing or "").split("\n"))

    def had_before(self, path: str) -> bool:
        """Whether the file has gone back to a content that it once had, and that a commit replaced."""
        blob = self._blobs[path][0]
        log = self.git.ask("log", "--format=%H", f"--find-object={blob}", self.commit or "HEAD", "--", path)
        return len((log or "").split()) > 1

    def overlay(self, path: str, data: bytes) -> None:
        self._blobs[path], self._files[path] = ("", len(data)), data
        self.paths.add(path)


class Checkout(Snapshot):
    """The files in the working tree. Symbolic links are refused, so that nothing outside it is touched."""

    def __init__(self, root: Path) -> None:
        super().__init__(short_path(root))
        self.root = root
        for path in (*_FOLDERS, layout.RULES_FILE):
            if os.path.realpath(root / path) != str(root / path):
                raise _link_error(path, self.where)
        self._walk(layout.FOLDER)
        self._walk(layout.PATH_RULES.rstrip("/"))
        if (root / layout.RULES_FILE).exists():
            self.paths.add(layout.RULES_FILE)
        for path in layout.ALL_AGENT_FILES:
            if os.path.lexists(root / path):
                is_plain = (root / path).is_file() and not (root / path).is_symlink()
                (self.paths if is_plain else self.links).add(path)

    def _walk(self, folder: str) -> None:
        if not (self.root / folder).is_dir():
            return
        with os.scandir(self.root / folder) as listing:
            for child in list(listing):
                path = f"{folder}/{child.name}"
                if child.is_symlink() or (hasattr(child, "is_junction") and child.is_junction()):
                    raise _link_error(path, self.where)
                if child.is_dir():
                    self._walk(path)
                else:
                    self.paths.add(path)

    def read(self, path: str) -> bytes | None:
        return read_bytes(self.root / path, layout.max_bytes(path)) if path in self.paths else None


def last_seen_upstream(git: Git, bridge: Bridge) -> Committed:
    """The publishing branch as it was last fetched. It has no files if it never was."""
    return Committed(git, remote.last_seen(git, bridge), bridge.upstream)


class GitRules:
    def __init__(self, base: Committed) -> None:
        self.base, self.git = base, base.git

    @cached_property
    def _branch_rules(self) -> dict[str, bytes]:
        """The branch's rule files, or none if the checkout has the same."""
        files = self.base.rule_files
        blobs = self.git.blobs(list(files.values())) if files else []
        found = {path: data or b"" for path, data in zip(files, blobs, strict=True) if ".." not in path.split("/")}
        with suppress(Unreadable):
            if all(same_text(read_bytes(self.git.root / path), data) for path, data in found.items()):
                return {}
        return found

    @contextmanager
    def _under_branch_rules(self) -> Iterator[Git]:
        from tempfile import TemporaryDirectory

        with TemporaryDirectory() as folder:
            for path, data in self._branch_rules.items():
                write_bytes(Path(folder, path), data)
            git_folder = self.git.run("rev-parse", "--absolute-git-dir").text
            yield Git(Path(folder), {"GIT_DIR": git_folder, "GIT_WORK_TREE": folder})

    def ignored(self, paths: Iterable[str]) -> set[str]:
        """The paths that git ignores. As in git itself, a file that the branch has is never ignored."""
        new = set(paths) - self.base.paths
        found = self.git.ignored(new)
        if new and self._branch_rules:
            with self._under_branch_rules() as git:
                found |= git.ignored(new, "--no-index")
        return found

    def ignored_folders(self, folders: Collection[str]) -> set[str]:
        found = self.git.ignored(folders)
        if folders and self._branch_rules:
            with self._under_branch_rules() as git:
                by_upstream = {
                    path.removesuffix("/") for path in git.ignored([f"{each}/" for each in folders], "--no-index")
                }
            found |= {folder for folder in by_upstream if not self.base.has_folder(folder)}
        return found

    def filtered(self, paths: Collection[str]) -> dict[str, str]:
        """The filter of each path that has one."""
        filters = self.git.filters(paths) if paths else {}
        if paths and self._branch_rules:
            with self._under_branch_rules() as git:
                filters |= git.filters(paths)
        return filters

    def check_publishable(self, paths: Collection[str]) -> None:
        """Refuse to commit a file that git would ignore, or would put through a filter such as encryption."""
        if ignored := self.ignored(paths):
            raise PoolsError(
                f"Git ignores {min(ignored)} here, so nothing was published. "
                f"Stop ignoring {layout.FOLDER}/ and {layout.RULES_FILE}; `git check-ignore -v` shows the rule."
            )
        if filters := self.filtered(paths):
            path, name = min(filters.items())
            raise PoolsError(
                f'{path} goes through the git filter "{name}", which a sync would bypass, so nothing was published. '
                f"Exempt {layout.FOLDER}/ in .gitattributes, or keep that file out of the bridge."
            )
