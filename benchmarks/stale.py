"""What it costs to notice stale facts, in a repository with 5,000 files and 20,000 commits."""

import json
import shutil
import subprocess
from functools import partial

from hermes_pools.pools.catalog import archive_path
from tests.harness.machine import Machine, write
from tests.harness.shop import Shop

from .timing import Row, side_by_side

FILES, COMMITS = 5000, 20_000


def _path(number):
    return f"src/part{number % 70}/module{number}.py"


def _commit(*changes):
    return "commit refs/heads/main\ncommitter T <t@example.invalid> 1700000000 +0000\ndata 0\n" + "".join(changes)


def _saved(path, text):
    return f"M 644 inline {path}\ndata {len(text)}\n{text}\n"


def _shop(machine):
    """The first hundred files are renamed, one in each of the last commits."""
    folder = machine.folder("code/shop")
    machine.git(folder, "init", "-q")
    commits = [_commit(_saved("Makefile", "ship:\n"), *(_saved(_path(n), f"{n}") for n in range(FILES)))]
    commits += [_commit(_saved(_path(n % FILES), f"edit {n}")) for n in range(COMMITS - 101)]
    commits += [_commit(f"R {_path(n)} lib/renamed{n}.py\n") for n in range(100)]
    stream = "".join(commits).encode()
    subprocess.run(["git", "fast-import", "--quiet"], input=stream, cwd=folder, env=machine.environment, check=True)
    machine.git(folder, "reset", "-q", "--hard")
    return Shop(machine, folder)


def stale_facts(folder):
    machine = Machine(folder / "home")
    shop = _shop(machine)
    shop.add("Run make ship to deploy.")
    with machine.profile() as profile:
        archive = archive_path(profile, "shop")

    def log():
        return shop.git("log", "--name-status", "--format=")

    def first_check(_):
        shutil.rmtree(machine.state / "stale", ignore_errors=True)
        return partial(shop.pools, "check", status=1)

    def fill(start):
        texts = [f"Fact {n}: see {_path(start + n % (FILES - start))} and/or a/b{n}." for n in range(10_000)]
        write(archive, json.dumps(texts))

    fill(0)
    times = side_by_side(2, first_check, lambda _: log)
    yield Row("`check`, 10,000 entries, 200 of them stale / `git log --name-status`", *times, None)
    fill(100)
    times = side_by_side(2, lambda _: partial(shop.pools, "check"), lambda _: log)
    yield Row("`check` again, 10,000 entries, none stale / `git log --name-status`", *times, None)
