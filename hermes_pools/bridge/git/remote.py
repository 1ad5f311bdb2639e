"""The publishing branch on the remote: choosing it, seeing it, and moving it forward."""

import re
import time

from ...base.errors import PoolsError, command
from ...base.git import Git
from ...base.process import TimedOut
from ...base.shells import to_paste
from ...base.strings import excerpt
from ...projects.repository import Repository
from ..settings import Bridge
from .commit import first_commit


def last_seen(git: Git, bridge: Bridge) -> str | None:
    return git.commit_id(bridge.tracking_ref)


def fetch(git: Git, bridge: Bridge) -> str | None:
    """The branch's commit on the remote now, or None if the remote has no such branch."""
    refspec = f"+refs/heads/{bridge.branch}:{bridge.tracking_ref}"
    # FETCH_HEAD may be in use by the user's own `git pull`.
    flags = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc")
    for pause in (0.5, 1, 0):
        result = git.attempt("fetch", *flags, bridge.remote, refspec)
        if not result.status:
            return last_seen(git, bridge)
        if "couldn't find remote ref" in result.complaint:
            return None
        if "cannot lock ref" not in result.complaint:
            break
        time.sleep(pause)
    if git.ask("remote", "get-url", bridge.remote) is None:
        raise PoolsError(
            f'Nothing was published: this repository has no remote "{bridge.remote}". '
            f"Add one, then run: {to_paste(['git', 'push', '-u', bridge.remote, bridge.branch])}"
        )
    raise PoolsError(
        f"Cannot fetch {bridge.upstream}: {result.complaint}\nCheck the connection and your access, then sync again."
    )


def _default_branch_now(git: Git, remote: str) -> str | None:
    found = re.match(r"ref: refs/heads/(\S+)", git.ask("ls-remote", "--symref", remote, "HEAD") or "")
    return found[1] if found else None


def starting_point(git: Git, bridge: Bridge, *, may_start: bool, was_there: bool) -> str:
    """The commit at which to start a branch that the remote lacks. It holds nothing that is not published."""
    current, is_local = git.current_branch(), git.commit_id(f"refs/heads/{bridge.branch}") is not None
    default = _default_branch_now(git, bridge.remote)
    if may_start and current != bridge.branch and not is_local:
        upstream = git.upstream_of(current)
        branch = default or (upstream and upstream[0] == bridge.remote and upstream[1])
        if branch and (commit := fetch(git, bridge.with_changes(branch=branch))):
            return commit
    is_new_hub = bridge.is_hub and not was_there and not git.commit_id("HEAD")
    if is_new_hub and git.ask("ls-remote", bridge.remote) == "":
        return first_commit(git)
    if was_there and default:
        raise PoolsError(
            f"Nothing was published: the branch {bridge.upstream} is gone. The remote's default branch is now "
            f"{default}; to publish there, run: {command('bridge', 'init', '--branch', default)}"
        )
    first = "" if git.commit_id("HEAD") else "make a first commit and "
    push = to_paste(["git", "push", "-u", bridge.remote, bridge.branch if is_local else current or bridge.branch])
    raise PoolsError(
        f"Nothing was published: there is no upstream branch {bridge.upstream}, and a sync never pushes your "
        f"own commits. To start it, {first}run: {push}"
    )


def push(git: Git, bridge: Bridge, commit: str, tip: str | None) -> bool:
    """Whether the remote has the commit now. False means that someone else was faster."""
    flags = ("--porcelain", "--no-follow-tags", "--recurse-submodules=no")
    try:
        result = git.attempt("push", *flags, bridge.remote, f"{commit}:refs/heads/{bridge.branch}")
        complaint = result.complaint if result.status else "git reported success, but the branch lacks the commit"
    except TimedOut as error:
        complaint = str(error)
    # Neither a failure nor a success is taken on trust: a hook may have pushed, or the push gone elsewhere.
    now = fetch(git, bridge)
    if now and git.contains(now, commit):
        return True
    by_policy = "[remote rejected]" in complaint
    racing = any(words in complaint for words in ("failed to update ref", "cannot lock ref", "failed to lock"))
    if racing or (now != tip and not (by_policy and "declined" in complaint)):
        return False
    remedy = "Put that right, then sync again."
    if by_policy:
        other = command("bridge", "init", "--branch", "NAME" if bridge.branch == "memory" else "memory")
        remedy = f"If the branch is protected, publish to another: {other}"
    raise PoolsError(f"Nothing was published: the push to {bridge.upstream} was refused. {complaint}\n{remedy}")


def _push_remote(git: Git, branch: str | None, remotes: list[str]) -> str:
    """The remote that a plain `git push` would use."""
    for key in (f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote"):
        if (remote := git.ask("config", key)) and remote != ".":
            return remote
    if remotes and "origin" not in remotes:
        return remotes[0]
    return "origin"


def destination(git: Git, repository: Repository, typed: str | None) -> tuple[str, str]:
    """The remote and the branch: the typed one, or else where `git push` would take the current branch."""
    remotes = git.run("remote").text.split()
    current = git.current_branch()
    remote = _push_remote(git, current, remotes)
    if typed:
        prefix, _, rest = typed.partition("/")
        if rest and prefix in remotes:
            remote, typed = prefix, rest
        if typed.startswith("-") or git.ask("check-ref-format", f"refs/heads/{typed}") is None:
            raise PoolsError(f'"{excerpt(typed)}" cannot name a git branch. Choose another for --branch.')
        return remote, typed
    if current and (upstream := git.upstream_of(current)):
        upstream_remote, upstream_branch = upstream
        return remote, upstream_branch if upstream_remote == remote else current
    if repository.is_bare:  # A bare clone does not note the remote's default branch, but starts with it as its own.
        current = Git(repository.main).current_branch()
    branch = git.default_branch(remote) or current
    if not branch:
        raise PoolsError(
            f"HEAD is detached. Name the branch to publish to: {command('bridge', 'init', '--branch', 'main')}"
        )
    return remote, branch


def other_authors(git: Git, commit: str | None) -> list[str]:
    """Who else has committed to the branch lately."""
    if not commit:
        return []
    own_email = (git.ask("config", "user.email") or "").lower()
    log = git.ask("log", "--max-count=1000", "--format=%aE%x00%aN", commit, "--") or ""
    names_by_email = {}
    for line in log.split("\n"):
        email, _, name = line.partition("\0")
        if name and email.lower() != own_email:
            names_by_email[email.lower()] = name
    return list(names_by_email.values())
