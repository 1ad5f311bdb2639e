"""What it costs that memory follows the conversation, with 200 pools."""

import json
from functools import partial

from hermes_pools.projects import claim
from hermes_pools.projects.mentions import current_mentions
from tests.harness.machine import HERMES_PYTHON, ROOT, Machine, write
from tests.harness.model import Model, read

from .samples import facts, prose
from .timing import Row, side_by_side


def host_with_pools(folder, model, pools):
    machine = Machine(folder, model)
    machine.pools("setup")
    machine.write_global(*facts("global", 16))
    with machine.profile() as profile:
        for number in range(pools):
            name = f"client{number}-web"
            claim.init(profile, machine.folder(f"code/{name}"), None, with_marker=True)
            write(machine.memories / f"projects/{name}.json", json.dumps(facts("note", 16)))
    write(machine.home / "code/client2-web/notes.txt", "\n".join(facts("line", 100, 80)))
    return machine


def from_home(folder):
    with Model() as model:
        with_plugin, without = (host_with_pools(folder / name, model, 200) for name in ("with", "without"))
        without.pools("setup", "--remove")

        def run(machine):
            script = model.script(read("code/client2-web/notes.txt"))
            machine.hermes("-z", f"How do we deploy client1-web? {script.prompt}")
            assert (
                ("PROJECT MEMORY" in script.said) == ("project_memory" in script.results[0]) == (machine is with_plugin)
            )

        times = side_by_side(20, lambda _: partial(run, with_plugin), lambda _: partial(run, without))
    yield Row("A session from home with two arrivals, 200 pools / without the plugin", *times, 1.02)


def following(folder):
    with Model() as model:
        small, large = host_with_pools(folder / "small", model, 10), host_with_pools(folder / "large", model, 200)
        times = large.run(HERMES_PYTHON, ROOT / "benchmarks/reading_in_hermes.py", PYTHONPATH=str(ROOT)).json
    yield Row("`read_file` in a project, 200 pools / without the plugin", *times, 1.05)

    message = f"Is client1-web down? {prose('message', 1979)}"

    def matching(machine):
        with machine.profile() as profile:
            matcher = current_mentions(profile)
        assert matcher.surely_named(message) == ["client1-web"]
        return lambda _: partial(matcher.surely_named, message)

    times = side_by_side(300, matching(large), matching(small))
    yield Row("Matching a message of 2,000 characters, 200 pools / 10", *times, 1.2)
