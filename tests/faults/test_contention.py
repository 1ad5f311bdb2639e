import sys

import pytest

from tests.faults.sizes import WRITERS, WRITES
from tests.harness.machine import HERMES_PYTHON

PRELUDE = """
import sys
from argparse import Namespace
from hermes_pools.base import locks
from hermes_pools.cli.context import open_profile
from hermes_pools.pools.actor import owner
from hermes_pools.pools.operations import Operation
from hermes_pools.pools.moves import move
from hermes_pools.manage.entries import write
locks.WAIT_SECONDS = 300  # On an overloaded machine, a writer's turn may come later than the usual limit.
profile, me, count = open_profile(Namespace()), sys.argv[1], int(sys.argv[2])
"""
WRITER = f"""{PRELUDE}
for number in range(count):
    pool = ("shop", "blog", "wiki", "global")[number % 4]
    write(profile, owner("cli"), pool, [Operation("add", f"<{{me}}.{{number}}>", archive=number % 8 < 2)])
    print(f"<{{me}}.{{number}}>")
"""
MOVER = f"""{PRELUDE}
for number in range(count):
    text = f"<{{me}}.{{number}}>"
    write(profile, owner("cli"), "shop", [Operation("add", text)])
    for verb in ("archive", "restore"):
        write(profile, owner("cli"), "shop", [Operation(verb, old_text=text)])
    for origin, target in (("shop", "global"), ("global", "blog")):
        assert not move(profile, owner("cli"), origin, {{text: target}}, exact=True).refused
    print(text)
"""
HERMES_STORE = """
import sys, time
from tools.memory_tool import MemoryStore
store = MemoryStore(memory_char_limit=10**6)
for number in range(int(sys.argv[1])):
    assert store.add("memory", f"<hermes.{number}>")["success"]
    print(f"<hermes.{number}>")
    time.sleep(0.01)
"""


@pytest.mark.hermes
def test_no_acknowledged_write_is_lost(machine):
    machine.configure(memory={"project_max_chars": 10**6, "memory_char_limit": 10**6})
    pools = ["shop", "blog", "wiki"]
    for name in pools:
        machine.project(name)
    each = -(-WRITES // WRITERS)
    running = [
        machine.start(HERMES_PYTHON, "-c", HERMES_STORE, each),
        machine.start(sys.executable, "-c", MOVER, "mover", each // 2),
        *(machine.start(sys.executable, "-c", WRITER, number, each) for number in range(WRITERS)),
    ]
    outputs = [process.communicate() for process in running]
    assert [(process.returncode, errors) for process, (_, errors) in zip(running, outputs, strict=True)] == [
        (0, "")
    ] * len(running)
    acknowledged = [text for printed, _ in outputs for text in printed.split()]
    assert len(acknowledged) > WRITES
    archived = [text for name in pools for text in machine.archived(name)]
    loaded = [text for name in [*pools, "global"] for text in machine.texts(name)]
    assert archived
    assert sorted(loaded + archived) == sorted(acknowledged)
