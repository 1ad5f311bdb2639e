"""Fixtures that are built once, and put back as they were for each test that asks for them.

A plain copy would not do. The program records paths and inodes, so it would take a copy for a copied home with a new
clone in it. So these tests all work at one path, and a built folder is moved there, moved away afterwards, and reset.
"""

import inspect
import os
import shutil
import stat
import subprocess
from copy import deepcopy
from functools import partial, wraps
from pathlib import Path
from typing import NamedTuple

import pytest

_KNOWN_BY_INODE = ("description", ".hermes-project")  # Besides folders. See hermes_pools/projects/bindings.py.


def built_once(function):
    """Use this in place of `pytest.fixture`.

    The function must do the same for every test. It may change only files in `tmp_path`, and what it returns.
    """

    @wraps(function)
    def fixture(stage, **others):
        return stage.once(f"{function.__module__}.{function.__name__}", partial(function, **others))

    names = ["stage", *inspect.signature(function).parameters]  # Pytest gives a fixture what its signature names.
    fixture.__signature__ = inspect.Signature(
        [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in names]
    )
    return pytest.fixture(fixture)


class Status(NamedTuple):
    mode: int
    inode: int
    changed_at: int  # Zero for a folder, whose files are looked at one by one.
    modified_at: int


def scan(folder):
    """The status of everything below a folder, by relative path. A folder comes before what is in it."""
    found = {}
    waiting = [""]
    while waiting:
        parent = waiting.pop()
        with os.scandir(f"{folder}/{parent}") as children:
            for child in children:
                status = child.stat(follow_symlinks=False)
                if stat.S_ISDIR(status.st_mode):
                    found[parent + child.name] = Status(status.st_mode, status.st_ino, 0, 0)
                    waiting.append(f"{parent}{child.name}/")
                else:
                    found[parent + child.name] = Status(
                        status.st_mode, status.st_ino, status.st_ctime_ns, status.st_mtime_ns
                    )
    return found


class Snapshot:
    """What a fixture returned, and the files that it left."""

    def __init__(self, folder, value):
        self.value = deepcopy(value)
        self.statuses = scan(folder)
        self.contents = {}
        for name, status in self.statuses.items():
            if stat.S_ISREG(status.mode):
                self.contents[name] = (folder / name).read_bytes()

    def reset(self, folder):
        """Undo what a test has done to the folder. Returns False if that would take more than rewriting files."""
        for name, status in self.statuses.items():
            if stat.S_ISDIR(status.mode):
                if not stat.S_ISDIR(os.lstat(f"{folder}/{name}").st_mode):
                    return False
                os.chmod(f"{folder}/{name}", stat.S_IMODE(status.mode))  # Hermes makes its home private.
        now = scan(folder)
        changed = [name for name, status in self.statuses.items() if now.get(name) != status]
        if any(name not in self.contents or os.path.basename(name) in _KNOWN_BY_INODE for name in changed):
            return False
        for name in reversed(now):
            if name in self.statuses and name not in changed:
                continue
            if stat.S_ISDIR(now[name].mode):
                os.rmdir(f"{folder}/{name}")
            else:
                os.unlink(f"{folder}/{name}")
        for name in changed:
            path, status = folder / name, self.statuses[name]
            path.write_bytes(self.contents[name])
            path.chmod(stat.S_IMODE(status.mode))
            os.utime(path, ns=(status.modified_at, status.modified_at))
        self._refresh_indexes(folder, changed)
        self.statuses = scan(folder)
        return True

    def _refresh_indexes(self, folder, changed):
        """Git's index has each file's inode too, and some of its commands take another inode for an edit."""
        clones = [name.removesuffix(".git/index") for name in self.statuses if name.endswith("/.git/index")]
        for clone in clones:
            if any(name.startswith(clone) and not name.startswith(f"{clone}.git/") for name in changed):
                command = ["git", "update-index", "-q", "--refresh"]
                subprocess.run(command, cwd=folder / clone, env={"PATH": os.environ["PATH"]}, check=True)
                self.contents[f"{clone}.git/index"] = (folder / clone / ".git/index").read_bytes()


class Stage:
    """The one path at which a process runs these tests, and the built folders that wait beside it."""

    def __init__(self, root):
        self.root = Path(os.path.realpath(root))
        self.folder = self.root / "current"
        self.snapshots = {}  # By the names of the fixtures that were built, in their order.
        self.built = None  # Those names for what is in the folder. None while nothing in it can be reused.

    def begin(self):
        shutil.rmtree(self.folder, ignore_errors=True)  # A process that outlived its test may have written there.
        self.folder.mkdir()
        self.built = ()

    def once(self, name, build):
        """Call `build`, or bring back the files and the value that it left when it last followed the same fixtures."""
        if not self._is_as_built():
            self.built = None
            return build()
        built = (*self.built, name)
        snapshot = self.snapshots.get(built)
        if snapshot:
            self._put_away()
            self._place_of(built).rename(self.folder)
            self.built = built
            return deepcopy(snapshot.value)
        self.snapshots.pop(self.built, None)  # Its folder is the one that is built on.
        self.built = None
        value = build()
        self.snapshots[built] = Snapshot(self.folder, value)
        self.built = built
        return value

    def end(self, leftovers, *, keep_as_it_is):
        """Clear the stage. What is not reused goes to `leftovers`, an empty folder that pytest looks after."""
        if not keep_as_it_is and self._could_reset():
            self._put_away()
        else:
            self.snapshots.pop(self.built, None)
            self.folder.rename(leftovers)
        self.built = None

    def _is_as_built(self):
        if self.built is None:
            return False
        if not self.built:
            return not scan(self.folder)
        if scan(self.folder) == self.snapshots[self.built].statuses:
            return True
        del self.snapshots[self.built]
        return False

    def _could_reset(self):
        try:
            return bool(self.built) and self.snapshots[self.built].reset(self.folder)
        except OSError:  # The test has deleted a folder, or taken a permission away.
            return False

    def _put_away(self):
        if self.built:
            self.folder.rename(self._place_of(self.built))
        else:
            self.folder.rmdir()

    def _place_of(self, built):
        return self.root / str(hash(built))
