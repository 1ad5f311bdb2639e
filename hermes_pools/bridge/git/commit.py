"""A commit of our files on top of another, made without the user's index, branch or files."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from ...base.errors import PoolsError
from ...base.files import write_bytes, writing
from ...base.git import Git, is_inside_a_commit, nul_separated
from .. import layout

MESSAGE = "chore(memory): sync shared memory"
_HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")
_DRAFT = b"refs/hermes-pools/draft"


def _quoted(path: str) -> bytes:
    return b'"%s"' % b"".join(b"\\%03o" % byte for byte in os.fsencode(path))


def write_tree(git: Git, base: str, changes: dict[str, bytes | None]) -> str:
    """Build the tree of `base` with the changes. It uses no index, so the repository's size does not matter."""
    stream = [b"commit %s\nmark :1\ncommitter draft <> 0 +0000\ndata 0\nfrom %s\n" % (_DRAFT, base.encode())]
    users_files = list(filter(layout.is_agent_file, changes))
    listing = git.names("ls-tree", "-z", base, "--", *users_files) if users_files else []
    modes = {line.partition("\t")[2]: line[:6].encode() for line in listing}
    for path, data in changes.items():
        if data is None:
            stream.append(b"D %s\n" % _quoted(path))
        else:
            stream.append(
                b"M %s inline %s\ndata %d\n%s\n" % (modes.get(path, b"100644"), _quoted(path), len(data), data)
            )
    # The reset leaves the draft branch without a commit, so that it is never written.
    stream.append(b'\nls :1 ""\nreset %s\n\ndone\n' % _DRAFT)
    return git.run("fast-import", "--quiet", "--done", stdin=b"".join(stream)).text.split()[2]


def _prepare(git: Git, scratch: Git, tree: str, changes: dict[str, bytes | None]) -> None:
    """Stage our changes over a checkout of the user's HEAD, so that hooks run no script that nobody has pulled."""
    head = git.commit_id("HEAD")
    if head:
        scratch.run("-c", "core.sparseCheckout=false", "read-tree", "--reset", "-u", "--no-recurse-submodules", head)
    scratch.run("-c", "core.sparseCheckout=false", "read-tree", "--reset", tree)
    for path, data in changes.items():
        target = scratch.root / path
        if os.path.realpath(target) != str(target):
            raise PoolsError(f"{path} is behind a symbolic link in HEAD. Commit its replacement first.")
        if data is None:
            target.unlink(missing_ok=True)
        else:
            write_bytes(target, data, private=False)
    # Hooks also run tools that git ignores, as in node_modules or .venv.
    for name in git.ignored([name for name in os.listdir(git.root) if name != ".git"]):
        with suppress(OSError):
            (scratch.root / name).symlink_to(git.root / name)
    differing = nul_separated(path for path in scratch.names("diff-files", "--name-only", "-z") if path not in changes)
    scratch.run("update-index", "--assume-unchanged", "-z", "--stdin", stdin=differing)


def _scratch_worktree(folder: Path, common: Path, base: str) -> Git:
    """An empty worktree at `base`. One from `git worktree add` would stay in the user's list after a kill."""
    git_folder, tree = folder / "git", folder / "tree"
    write_bytes(tree / ".git", os.fsencode(f"gitdir: {git_folder}\n"))
    write_bytes(git_folder / "commondir", os.fsencode(f"{common}\n"))
    # Git knows its folder by this file. With reftable the real HEAD is elsewhere, so git is asked to set it.
    write_bytes(git_folder / "HEAD", f"{base}\n".encode())
    (git_folder / "reftable").mkdir()
    # The user's safe.directory names the repository and not this folder, which git accepts if GIT_DIR names it.
    scratch = Git(tree, {"GIT_DIR": str(git_folder), "GIT_LFS_SKIP_SMUDGE": "1"})
    scratch.run("update-ref", "--no-deref", "HEAD", base)
    return scratch


def _commit_through_hooks(
    git: Git, common: Path, hooks: Path, base: str, tree: str, changes: dict[str, bytes | None]
) -> str:
    """`git commit` in a worktree that git has no record of, so that a kill leaves only a folder behind."""
    parent = common / "hermes-pools"
    for leftover in parent.glob("commit-*"):
        shutil.rmtree(leftover, ignore_errors=True)
    with writing(parent):
        temporary = tempfile.TemporaryDirectory(prefix="commit-", dir=parent, ignore_cleanup_errors=True)
    with temporary:
        folder = Path(temporary.name)
        with writing(folder):
            scratch = _scratch_worktree(folder, common, base)
            _prepare(git, scratch, tree, changes)
        settings = (f"core.hooksPath={hooks}", "gc.auto=0", "maintenance.auto=false", "core.fsmonitor=false")
        result = scratch.attempt(
            *(part for each in settings for part in ("-c", each)), "commit", "--quiet", "--allow-empty", "-m", MESSAGE
        )
        if result.status:
            raise PoolsError(
                f"Nothing was published: the commit was refused, by a hook or by git. {result.complaint}\n"
                "Put that right, then sync again."
            )
        commit = scratch.run("rev-parse", "HEAD").text
    changed = git.changed(base, commit)
    if not changed:
        return base  # A formatter has turned our files back into what they were.
    strays = [path for path in changed if not layout.is_ours(path) and path not in changes]
    if strays or git.commit_id(f"{commit}^") != base:
        what = strays[0] if strays else "a commit"
        raise PoolsError(
            f"Nothing was published: a hook added {what} to the memory commit. Exempt {layout.FOLDER}/ from it."
        )
    return commit


def _signing(git: Git) -> list[str]:
    return ["-S"] if git.ask("config", "--type=bool", "commit.gpgSign") == "true" else []


def first_commit(git: Git) -> str:
    """A commit with no files and no parent, for a hub whose repository is still empty."""
    return git.run("commit-tree", *_signing(git), "-m", "chore(memory): start the hub", git.run("mktree").text).text


def make_commit(git: Git, common: Path, base: str, changes: dict[str, bytes | None], earlier: str) -> str:
    """Commit the changes on top of `base`. `earlier`, an unpushed commit of ours, is reused if it is the same."""
    tree = write_tree(git, base, changes)
    if earlier and git.ask("rev-parse", f"{earlier}^{{tree}}", f"{earlier}^") == f"{tree}\n{base}":
        return earlier
    hooks = git.root / git.run("rev-parse", "--git-path", "hooks").text
    # Later versions of git also take hooks from the config.
    has_hooks = any(os.access(hooks / name, os.X_OK) for name in _HOOKS) or git.ask(
        "config", "--get-regexp", r"^hook\..*\.event$"
    )
    if has_hooks and not is_inside_a_commit(common):  # A hook that has started this sync must not be started again.
        return _commit_through_hooks(git, common, hooks, base, tree, changes)
    return git.run("commit-tree", *_signing(git), "-p", base, "-m", MESSAGE, tree).text
