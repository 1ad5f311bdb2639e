"""The git program, run in one checkout."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from . import process
from .errors import PoolsError
from .paths import short_path
from .process import Result
from .strings import digest

SECONDS = 120.0
NESTED = "HERMES_POOLS_IN_GIT"  # Set for git, so that a sync can tell when a hook of another sync has started it.
# Inside a git hook, these would point our calls at the caller's repository or index.
_INHERITED = frozenset(
    """
    GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_PREFIX GIT_NAMESPACE GIT_OBJECT_DIRECTORY
    GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_QUARANTINE_PATH GIT_LITERAL_PATHSPECS GIT_GLOB_PATHSPECS
    """.split()
)
_NO_QUESTIONS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}


def nul_separated(paths: Iterable[str]) -> bytes:
    """The input of a call that is given -z and --stdin."""
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


class RepositoryRefused(PoolsError):
    """Git will not work in this repository at all, as when it distrusts the owner or does not know the format."""


class Git:
    def __init__(self, root: Path, extra: Mapping[str, str] | None = None) -> None:
        self.root = root
        self._is_accepted = False
        self._environment = {
            **{key: value for key, value in os.environ.items() if key not in _INHERITED},
            **({} if process.is_attended() else _NO_QUESTIONS),
            "GIT_OPTIONAL_LOCKS": "0",
            "LANGUAGE": "en",
            NESTED: "1",
            **(extra or {}),
        }

    def _call(self, *arguments: str, stdin: bytes = b"") -> Result:
        return process.run(
            ["git", *arguments], seconds=SECONDS, folder=self.root, environment=self._environment, stdin=stdin
        )

    def check_accepts_repository(self) -> None:
        if self._is_accepted:
            return
        result = self._call("rev-parse", "--git-dir")
        if result.status:
            raise RepositoryRefused(
                f"Git refuses to work in {short_path(self.root)}: {result.complaint}\nPut that right, then try again."
            )
        self._is_accepted = True

    def attempt(self, *arguments: str, stdin: bytes = b"") -> Result:
        """A call that may fail. Callers read a failure as "no", which is wrong if git refuses every call here."""
        result = self._call(*arguments, stdin=stdin)
        if result.status:
            self.check_accepts_repository()
        return result

    def run(self, *arguments: str, stdin: bytes = b"") -> Result:
        result = self.attempt(*arguments, stdin=stdin)
        if result.status:
            raise PoolsError(
                f"`git {arguments[0]}` failed in {short_path(self.root)}: {result.complaint}\n"
                "Put that right, then try again."
            )
        return result

    def ask(self, *arguments: str) -> str | None:
        result = self.attempt(*arguments)
        return None if result.status else result.text

    def names(self, *arguments: str) -> list[str]:
        """The output of a call that is given -z."""
        return [os.fsdecode(name) for name in self.run(*arguments).output.split(b"\0") if name]

    def changed(self, old: str, new: str, *paths: str) -> list[str]:
        return self.names("diff-tree", "-r", "--name-only", "-z", old, new, "--", *paths)

    def commit_id(self, revision: str) -> str | None:
        return self.ask("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")

    def contains(self, descendant: str, ancestor: str) -> bool:
        return descendant == ancestor or not self.attempt("merge-base", "--is-ancestor", ancestor, descendant).status

    def current_branch(self) -> str | None:
        reference = self.ask("symbolic-ref", "--quiet", "HEAD")
        return reference and reference.removeprefix("refs/heads/")

    def upstream_of(self, branch: str | None) -> tuple[str, str] | None:
        remote = branch and self.ask("config", f"branch.{branch}.remote")
        merge = branch and self.ask("config", f"branch.{branch}.merge")
        return (remote, merge.removeprefix("refs/heads/")) if remote and merge and remote != "." else None

    def default_branch(self, remote: str) -> str | None:
        reference = self.ask("symbolic-ref", "--quiet", f"refs/remotes/{remote}/HEAD")
        return reference and reference.removeprefix(f"refs/remotes/{remote}/")

    def urls(self, remote: str) -> list[str]:
        """Where the remote is fetched from, and then each place that a push goes to. Empty if there is none."""
        rows = re.findall(r"^(.*)\t(.+) \((?:fetch|push)\)", self.run("remote", "-v").text, re.MULTILINE)
        return [url for name, url in rows if name == remote]

    def is_shallow(self) -> bool:
        return self.ask("rev-parse", "--is-shallow-repository") == "true"

    def blobs(self, names: Sequence[str]) -> list[bytes | None]:
        """The content of several files in one call. A name is a blob's id or COMMIT:PATH."""
        request = b"".join(os.fsencode(name) + b"\n" for name in names)
        output, at = self.run("cat-file", "--batch", stdin=request).output, 0
        found: list[bytes | None] = []
        for _ in names:
            start = output.index(b"\n", at) + 1
            size = output[at : start - 1].rpartition(b" ")[2]  # Or the word "missing".
            found.append(output[start : start + int(size)] if size.isdigit() else None)
            at = start + int(size) + 1 if size.isdigit() else start
        return found

    def ignored(self, paths: Collection[str], *flags: str) -> set[str]:
        request = nul_separated(f"./{path}" for path in paths)
        output = self.attempt("check-ignore", *flags, "-z", "--stdin", stdin=request).output if paths else b""
        return {os.fsdecode(name).removeprefix("./") for name in output.split(b"\0") if name}

    def filters(self, paths: Collection[str]) -> dict[str, str]:
        """The filter that .gitattributes gives each of the paths that has one."""
        request = nul_separated(paths)
        fields = os.fsdecode(self.run("check-attr", "-z", "--stdin", "filter", stdin=request).output).split("\0")
        return {
            path: name
            for path, name in zip(fields[::3], fields[2::3], strict=False)
            if name not in ("unspecified", "unset")
        }


def is_inside_a_commit(common: Path) -> bool:
    """Whether a commit hook of this repository has started us. Git sets GIT_INDEX_FILE for such hooks."""
    index = os.environ.get("GIT_INDEX_FILE", "")
    return bool(index) and (not os.path.isabs(index) or Path(os.path.realpath(index)).is_relative_to(common))


def file_digest(data: bytes | None) -> str:
    """Line endings do not count, here or in `same_text`: git may change them between a commit and its checkout."""
    return "" if data is None else digest(data.replace(b"\r\n", b"\n").decode("latin-1"))


def same_text(one: bytes | None, other: bytes | None) -> bool:
    if one is None or other is None:
        return one is other
    return one.replace(b"\r\n", b"\n") == other.replace(b"\r\n", b"\n")
