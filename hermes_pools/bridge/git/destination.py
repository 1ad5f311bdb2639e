"""Choosing the remote and the branch to publish to."""

from ...base.errors import PoolsError, command
from ...base.text import excerpt
from ...projects.repository import Repository
from .program import Git


def _push_remote(git: Git, branch: str | None, remotes: list[str]) -> str:
    """The remote that a plain `git push` would use."""
    for key in (f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote"):
        if (remote := git.ask("config", key)) and remote != ".":
            return remote
    return "origin" if "origin" in remotes or not remotes else remotes[0]


def destination(git: Git, repository: Repository, typed: str | None) -> tuple[str, str]:
    """The remote and the branch: the typed one, or else where `git push` would take the current branch."""
    remotes, current = git.run("remote").text.split(), git.current_branch()
    remote, upstream = _push_remote(git, current, remotes), git.upstream_of(current)
    if typed:
        prefix, _, rest = typed.partition("/")
        remote, typed = (prefix, rest) if rest and prefix in remotes else (remote, typed)
        if typed.startswith("-") or git.ask("check-ref-format", f"refs/heads/{typed}") is None:
            raise PoolsError(f'"{excerpt(typed)}" cannot name a git branch. Choose another for --branch.')
        return remote, typed
    if upstream and current:
        return remote, upstream[1] if upstream[0] == remote else current
    # A bare clone does not note the remote's default branch, but starts with it as its own.
    branch = git.default_branch(remote) or (Git(repository.main).current_branch() if repository.is_bare else current)
    if not branch:
        raise PoolsError(
            f"HEAD is detached. Name the branch to publish to: {command('bridge', 'init', '--branch', 'main')}"
        )
    return remote, branch


def other_authors(git: Git, commit: str | None) -> list[str]:
    """Who else has committed to the branch lately."""
    own = (git.ask("config", "user.email") or "").lower()
    lines = (
        (git.ask("log", "--max-count=1000", "--format=%aE%x00%aN", commit, "--") or "").split("\n") if commit else []
    )
    authors = {email.lower(): name for email, _, name in (line.partition("\0") for line in lines) if name}
    return [name for email, name in authors.items() if email != own]
