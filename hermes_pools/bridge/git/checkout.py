"""The user's own checkout, which a sync leaves as it was, or brings up to date where that is safe."""

import os
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from ...base.errors import PoolsError
from ...base.files import MAX_ARCHIVE_BYTES, read_bytes, remove
from ...base.git import Git, file_digest, nul_separated
from ...base.paths import short_path
from ...base.shells import in_turn, to_paste
from ...projects.repository import repository_of
from .. import layout
from ..settings import Bridge

# Whether a file of the user's differs between two commits only in the part that we keep there.
OnlyOursDiffers = Callable[[Git, str, str, str], bool]

INDEX_WAIT_SECONDS = 5.0
_PULL = "The next `git pull --rebase` there brings it"
# What shows that an operation is under way. References need not be files; of the others, git has no command to tell.
_REFERENCES_UNDER_WAY = {"MERGE_HEAD": "a merge", "CHERRY_PICK_HEAD": "a cherry-pick", "REVERT_HEAD": "a revert"}
_FILES_UNDER_WAY = {"rebase-merge": "a rebase", "rebase-apply": "a rebase", "BISECT_LOG": "a bisection"}


class CheckoutInUse(PoolsError):
    """The user, or a program of theirs, is in the middle of something there."""


def _wait_until_idle(git: Git) -> None:
    folder = Path(git.run("rev-parse", "--absolute-git-dir").text)
    for name, what in _FILES_UNDER_WAY.items():
        if (folder / name).exists():
            raise CheckoutInUse(f"{what} is under way")
    for name, what in _REFERENCES_UNDER_WAY.items():
        if git.commit_id(name):
            raise CheckoutInUse(f"{what} is under way")
    deadline = time.monotonic() + INDEX_WAIT_SECONDS
    while (folder / "index.lock").exists():
        if time.monotonic() > deadline:
            raise CheckoutInUse(
                f"another git holds {short_path(folder / 'index.lock')} (if none runs, delete that file)"
            )
        time.sleep(0.1)


def take_back_export(exported: dict[str, str], keep: Collection[str] = ()) -> dict[str, str]:
    """Undo the files that `export` wrote and nobody has touched since, which would be in the way of `git pull`."""
    by_root: dict[Path, list[str]] = {}
    for file, written in exported.items():
        folder, name = os.path.split(file)
        is_at_root = layout.is_agent_file(name) and os.path.lexists(os.path.join(folder, ".git"))
        repository = repository_of(Path(folder if is_at_root else file.rpartition(f"{os.sep}.claude{os.sep}")[0]))
        untouched = os.path.realpath(file) == file and file_digest(read_bytes(Path(file), MAX_ARCHIVE_BYTES)) == written
        if file not in keep and repository and untouched:
            by_root.setdefault(repository.root, []).append(Path(file).relative_to(repository.root).as_posix())
    for root, paths in by_root.items():
        git = Git(root)
        _wait_until_idle(git)
        tracked = set(git.names("ls-files", "-z", "--", ".claude", *layout.ALL_AGENT_FILES)).intersection(paths)
        git.run("checkout-index", "--force", "-u", "-z", "--stdin", stdin=nul_separated(tracked))
        for path in set(paths) - tracked:
            remove(root / path)
            with suppress(OSError):
                os.removedirs((root / path).parent)
    return {file: written for file, written in exported.items() if file in keep}


def _local_branch(git: Git, bridge: Bridge) -> tuple[str, str, str] | None:
    """The name, commit and checkout of the branch that follows the publishing branch."""
    listing = git.run(
        "for-each-ref", "--format=%(refname:lstrip=2)%00%(objectname)%00%(worktreepath)%00%(upstream)", "refs/heads"
    )
    branches = [fields for line in listing.text.splitlines() if len(fields := line.split("\0")) == 4]
    upstream = bridge.tracking_ref
    same_name = [each for each in branches if each[0] == bridge.branch and each[3] in (upstream, "")]
    following = [each for each in branches if each[3] == upstream]
    found = same_name or (following if len(following) == 1 else [])
    return (found[0][0], found[0][1], found[0][2]) if found else None


def _pull_advice(git: Git, bridge: Bridge, tip: str, commit: str) -> str:
    """What it takes for the user's own pull to bring the commit."""
    arriving = set(git.names("diff", "--name-only", "--no-renames", "-z", f"{tip}...{commit}", "--", ".claude"))
    status = git.names("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--", ".claude")
    advice = _PULL
    if dirty := sorted(arriving.intersection(line[3:] for line in status)):
        advice += f", once you have moved your own version of {', '.join(dirty)} aside"
    committed_here = git.names("diff", "--name-only", "--no-renames", "-z", f"{commit}...{tip}", "--", ".claude")
    differing = git.changed(tip, commit, ".claude") if committed_here else []
    if clashing := sorted(arriving.intersection(committed_here, differing)):
        take = to_paste(["git", "checkout", bridge.upstream, "--", *clashing])
        advice += (
            f". It will stop at the older export in your commits; then run: {in_turn(take, 'git rebase --continue')}"
        )
    shared = git.names("diff", "--name-only", "-z", f"{tip}...{commit}", "--", *layout.ALL_AGENT_FILES)
    if shared and (edited := git.names("status", "--porcelain", "-z", "--no-renames", "--", *shared)):
        advice += f". Commit your changes to {', '.join(line[3:] for line in edited)} first"
    return advice + "."


def _fast_forward(git: Git, name: str, tip: str, commit: str, only_ours_differs: OnlyOursDiffers) -> str | None:
    if not git.contains(commit, tip):
        return "it has commits of its own"
    if not all(layout.is_ours(path) or only_ours_differs(git, tip, commit, path) for path in git.changed(tip, commit)):
        return "other files have changed upstream too"
    _wait_until_idle(git)
    if git.current_branch() != name:
        return "it is no longer checked out"
    flags = ("--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-squash")
    result = git.attempt("-c", "gc.auto=0", "-c", "maintenance.auto=false", "merge", *flags, commit)
    return "your own changes are in the way" if result.status else None


def update_local_branch(
    git: Git, bridge: Bridge, commit: str, superseded: str, only_ours_differs: OnlyOursDiffers
) -> tuple[str, str] | None:
    """Fast-forward the local branch if only memory files would change. Otherwise say why not, and what to do.

    `superseded` is an earlier commit of ours that was never pushed, and never will be.
    """
    local = _local_branch(git, bridge)
    if local is None:
        if git.current_branch() == bridge.branch and not git.commit_id("HEAD"):  # A clone of an empty repository.
            git.attempt("merge", "--quiet", "--ff-only", commit)
        return None
    name, tip, folder = local
    if tip != superseded and git.contains(tip, commit):
        return None
    if not folder or not os.path.isdir(folder):
        return "it is not checked out", f"{_PULL}."
    git = Git(Path(folder))
    if tip == superseded:
        _wait_until_idle(git)
        git.run("checkout", "--quiet", "--no-overwrite-ignore", "-B", name, tip := f"{tip}^")
    if not git.ask("merge-base", tip, commit):
        return "it shares no history with upstream", f"{_PULL}."
    obstacle = _fast_forward(git, name, tip, commit, only_ours_differs)
    return (obstacle, _pull_advice(git, bridge, tip, commit)) if obstacle else None
