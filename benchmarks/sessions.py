"""What the plugin costs inside Hermes."""

import json
import os
from statistics import median

from hermes_pools.pools.actor import owner
from hermes_pools.pools.operations import Operation
from hermes_pools.pools.transaction import write as write_pool
from hermes_pools.projects import claim
from tests.harness.machine import HERMES, HERMES_PYTHON, ROOT, Machine, write
from tests.harness.model import Model

from .samples import facts, fill, prose
from .timing import Row, side_by_side


def _host(folder, model, entries):
    machine = Machine(folder, model)
    machine.pools("setup")
    machine.write_global(*facts("global", 16))
    return machine, fill(machine, "shop", entries)


def whole_run(folder):
    with Model() as model:
        hosts = [_host(folder / name, model, 20) for name in ("with", "without")]
        hosts[1][0].pools("setup", "--remove")
        peaks = [[], []]

        def contender(index):
            def run():
                machine, shop = hosts[index]
                script = model.script()
                with machine.start(HERMES, "-z", script.prompt, cwd=shop) as process:
                    peaks[index].append(os.wait4(process.pid, 0)[2].ru_maxrss / 1024)
                assert script.project == ("shop", None)[index]

            return lambda _: run

        times = side_by_side(50, contender(0), contender(1))
    yield Row("`hermes -z` with a full pool / without the plugin", *times, 1.02)
    yield Row("Its peak memory", *map(median, peaks), 5, "MB")


def _grow(machine, pools, changes):
    with machine.profile() as profile:
        for number in range(pools - 1):
            claim.init(profile, machine.folder(f"code/p{number}"), None, with_marker=True)
        for number in range(changes):
            text = prose(f"past {number // 2}", 100)
            operation = Operation("remove", old_text=text) if number % 2 else Operation("add", text)
            write_pool(profile, owner("tool"), f"p{number // 2 % (pools - 1)}", [operation])


def in_process(folder):
    with Model() as model:
        (small, shop), (large, _) = (_host(folder / name, model, 16) for name in ("small", "large"))
        _grow(small, 10, 10)
        _grow(large, 1000, 10_000)
        script = model.script()
        small.hermes("-z", script.prompt, cwd=shop, HERMES_PROJECT="none")
        request = script.requests[0]
        roles = ("user", "assistant")
        request["messages"][1:] = [{"role": roles[n % 2], "content": prose(n, 500)} for n in range(399)]
        arguments = (write(folder / "request.json", json.dumps(request)), small.home, large.home)
        found = small.run(
            HERMES_PYTHON, ROOT / "benchmarks/inside_hermes.py", *arguments, cwd=shop, PYTHONPATH=str(ROOT)
        ).json
    within_turn, first_of_turn, dumps = found["request"]
    yield Row("A request of 400 messages / `json.dumps` of it", within_turn, dumps, 0.1)
    yield Row("The same, first request of a turn", first_of_turn, dumps, 0.1)
    yield Row("A project `add` / Hermes' `MemoryStore.add`", *found["add"], 2)
    yield Row("Session start, 1,000 pools and 10,000 changes / 10 and 10", *found["start at scale"], 1.2)
    yield Row("`add`, the same", *found["add at scale"], 1.2)
