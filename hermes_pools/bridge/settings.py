"""bridges.toml: the repositories that this machine's owner has opted in. Nothing in a repository can do that."""

import os
from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field

from ..base.documents import to_model
from ..base.errors import PoolsError, command
from ..base.models import Typed, Versioned
from ..base.paths import expand, is_same_folder, real_path, short_path
from ..base.strings import CONTROL
from ..base.toml_files import read_toml
from ..pools.profile import Profile
from ..projects.repository import Repository, main_worktree, repository_of

_Kind = Literal["global", "project", "user", "all"]
POOL_KINDS: tuple[str, ...] = get_args(_Kind)
DEFAULT_TOPICS = ["feedback_*.md", "project_*.md", "reference_*.md"]


def _git_name(name: str) -> str:
    if not name or name[0] in "-+" or CONTROL.search(name) or set(name) & set(" \t\n~^:?*[\\") or ".." in name:
        raise ValueError("expected a plain name as git spells it")
    return name


def _absolute(path: str) -> str:
    if "\0" in path or not os.path.isabs(expand(path)):
        raise ValueError("expected an absolute path, or one that starts with ~")
    return path


def _patterns(patterns: list[str]) -> list[str]:
    if patterns != DEFAULT_TOPICS:
        from pathspec import GitIgnoreSpec

        GitIgnoreSpec.from_lines(patterns)  # Raises a ValueError that names the bad one.
    return patterns


GitName = Annotated[str, AfterValidator(_git_name)]
Folder = Annotated[str, AfterValidator(_absolute)]
PoolKind = Annotated[
    _Kind,
    BeforeValidator(lambda kind: kind.strip().lower() if isinstance(kind, str) else kind),
]


class Bridge(Typed, extra="forbid"):
    """One repository. An unknown key is an error: a misspelt `deny` must not go unnoticed."""

    repository: Folder
    remote: GitName = "origin"
    branch: GitName
    pools: list[PoolKind] = Field(default=["global", "project"])
    accept: bool = Field(default=False, description="Take incoming changes without approval.")
    deny: list[str] = Field(default=[], description="Hold back text with any of these in it; * stands for anything.")
    topics: Annotated[list[str], AfterValidator(_patterns)] = Field(
        default=DEFAULT_TOPICS, description="Claude Code's topic files to mirror, as in .gitignore."
    )
    allowed: list[str] = Field(default=[], description="Fingerprints of the texts that `bridge allow` released.")

    @property
    def root(self) -> Path:
        return real_path(self.repository)

    @property
    def upstream(self) -> str:
        return f"{self.remote}/{self.branch}"

    @property
    def tracking_ref(self) -> str:
        return f"refs/remotes/{self.upstream}"

    @property
    def is_hub(self) -> bool:
        """Whether it takes all pools, and not only the projects in its own repository."""
        return "all" in self.pools

    def exports(self, kind: str) -> bool:
        return kind in self.pools or self.is_hub


class Bridges(Typed, Versioned, extra="forbid"):
    """bridges.toml."""

    version: Literal[1] = 1
    watch: list[Folder] = Field(default=[], description="Other repositories that `doctor` checks for unpushed work.")
    bridge: list[Bridge] = Field(default=[])


def read_bridges(profile: Profile) -> Bridges:
    path = profile.files.bridge_settings
    return to_model(read_toml(path), Bridges, path)


def repository_at(folder: Path) -> Repository:
    """The repository around a folder. For the folder around a bare repository, its main worktree."""
    repository = repository_of(folder)
    if repository and repository.holds_only_worktrees:
        worktree = main_worktree(repository.common)
        repository = repository_of(worktree) if worktree else None
    if repository:
        return repository
    raise PoolsError(f"{short_path(folder)} is not in a git repository. Run this inside the one that you mean.")


def bridged_repository(bridge: Bridge) -> Repository:
    repository = repository_of(bridge.root)
    if repository is None or repository.root != bridge.root:
        raise PoolsError(
            f"{short_path(bridge.root)} is no longer a git repository. If it has moved, run "
            f"`{command('bridge', 'init')}` in it; if it is gone: {command('bridge', 'remove', str(bridge.root))}"
        )
    return repository


def find_bridge(profile: Profile, repository: Repository) -> Bridge | None:
    def is_for_it(bridge: Bridge) -> bool:
        other = repository_of(bridge.root) if repository.is_bare else None
        return is_same_folder(bridge.root, repository.main) or (other is not None and other.common == repository.common)

    return next(filter(is_for_it, read_bridges(profile).bridge), None)


def bridge_at(profile: Profile, folder: Path) -> Bridge:
    repository = repository_at(folder)
    if bridge := find_bridge(profile, repository):
        return bridge
    raise PoolsError(f"{short_path(repository.main)} has no bridge on this machine. Run: {command('bridge', 'init')}")
