"""What a full archive costs."""

import json
from functools import partial

from hermes_pools.base.files import write_bytes
from hermes_pools.pools.actor import owner
from hermes_pools.pools.operations import Operation
from hermes_pools.pools.transaction import write as write_pool
from tests.harness.machine import Machine, write
from tests.harness.model import Model

from .samples import facts, fill
from .timing import Row, side_by_side

WANTED = "Stripe webhooks are replayed with scripts/replay_webhooks.py."
NEW = "The release script needs a clean tree, and tags the commit that it builds."


def _host(folder, model=None, archived=0):
    machine = Machine(folder, model)
    machine.pools("setup")
    machine.write_global(*facts("global", 16))
    shop = fill(machine, "shop", 16)
    if archived:
        write(machine.memories / "projects/archive/shop.json", json.dumps(facts("old", archived - 1)))
        machine.pools("add", "--archive", WANTED, cwd=shop)
    return machine, shop


def session_with_archive(folder):
    with Model() as model:
        with_plugin, without = _host(folder / "with", model, 10_000), _host(folder / "without", model)
        without[0].pools("setup", "--remove")

        def run(host):
            script = model.script()
            host[0].hermes("-z", f"How are the Stripe webhooks replayed? {script.prompt}", cwd=host[1])
            assert (WANTED in script.said) == (host is with_plugin)

        times = side_by_side(20, lambda _: partial(run, with_plugin), lambda _: partial(run, without))
    yield Row("A session that recalls one of 10,000 archived entries / without the plugin", *times, 1.03)


def adding_beside_archive(folder):
    def adding(machine, *, archive=False):
        with machine.profile() as profile:
            pass

        path = machine.memories / f"projects/{'archive/' if archive else ''}shop.json"
        before = path.read_bytes()

        def prepare(_):
            write_bytes(path, before)
            return partial(write_pool, profile, owner("tool"), "shop", [Operation("add", NEW, archive=archive)])

        return prepare

    (full, _), (none, _) = _host(folder / "full", archived=9_999), _host(folder / "none")
    full.pools("list")  # This builds the index, as any session does.
    times = side_by_side(300, adding(full), adding(none))
    yield Row("`add` to a pool with 10,000 archived entries / with no archive", *times, 10, as_difference=True)
    (small, _) = _host(folder / "small", archived=1000)
    full.pools("remove", NEW, "--project", "shop")
    times = side_by_side(6, adding(full, archive=True), adding(small, archive=True))
    yield Row("`add` to an archive of 10,000 entries / of 1,000", *times, 12)
