"""What .gitignore and .gitattributes say about the files that we write.

The rules of the branch being published count as well as the checkout's, which may be on any branch tonight.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from ...base.errors import PoolsError, Unreadable
from ...base.files import read_bytes, write_bytes
from .. import layout
from ..git.line_endings import same_text
from ..git.program import Git
from .snapshots import Committed


class GitRules:
    def __init__(self, base: Committed) -> None:
        self.base, self.git = base, base.git

    @cached_property
    def _upstreams(self) -> dict[str, bytes]:
        """The branch's rule files, or none if the checkout has the same."""
        files = self.base.rule_files
        blobs = self.git.blobs(list(files.values())) if files else []
        found = {path: data or b"" for path, data in zip(files, blobs, strict=True) if ".." not in path.split("/")}
        with suppress(Unreadable):
            if all(same_text(read_bytes(self.git.root / path), data) for path, data in found.items()):
                return {}
        return found

    @contextmanager
    def _under_upstreams_rules(self) -> Iterator[Git]:
        from tempfile import TemporaryDirectory

        with TemporaryDirectory() as folder:
            for path, data in self._upstreams.items():
                write_bytes(Path(folder, path), data)
            git_folder = self.git.run("rev-parse", "--absolute-git-dir").text
            yield Git(Path(folder), {"GIT_DIR": git_folder, "GIT_WORK_TREE": folder})

    def ignored(self, paths: Iterable[str]) -> set[str]:
        """Those that git ignores. As for git itself, that does not count for a file that the branch has."""
        new = set(paths) - self.base.paths
        found = self.git.ignored(new)
        if new and self._upstreams:
            with self._under_upstreams_rules() as git:
                found |= git.ignored(new, "--no-index")
        return found

    def ignored_folders(self, folders: Collection[str]) -> set[str]:
        found = self.git.ignored(folders)
        if folders and self._upstreams:
            with self._under_upstreams_rules() as git:
                by_upstream = {
                    path.removesuffix("/") for path in git.ignored([f"{each}/" for each in folders], "--no-index")
                }
            found |= {folder for folder in by_upstream if not self.base.has_folder(folder)}
        return found

    def filtered(self, paths: Collection[str]) -> dict[str, str]:
        """The filter of each path that has one."""
        filters = self.git.filters(paths) if paths else {}
        if paths and self._upstreams:
            with self._under_upstreams_rules() as git:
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
