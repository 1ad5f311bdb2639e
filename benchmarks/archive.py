"""What a full archive costs."""

from functools import partial

from hermes_pools.base.files import write_bytes
from hermes_pools.pools.actor import agent
from hermes_pools.session.tool import Failures, MemoryTool

from .samples import machine_with_archive
from .timing import Row, side_by_side

NEW = "The release script needs a clean tree, and tags the commit that it builds."


def adding_beside_archive(folder):
    def adding(machine):
        with machine.profile() as profile:
            tool = MemoryTool(profile, agent("tool", "shop"), Failures(), in_project=True)

        path = machine.memories / "projects/shop.json"
        before = path.read_bytes()

        def prepare(_):
            write_bytes(path, before)
            return partial(tool.call, "shop", {"action": "add", "content": NEW, "topic": "releases", "when": "git tag"})

        return prepare

    (full, _), (none, _) = machine_with_archive(folder / "full", archived=9_999), machine_with_archive(folder / "none")
    times = side_by_side(300, adding(full), adding(none))
    yield Row("The tool's `add` beside 10,000 archived entries / with no archive", *times, 10, as_difference=True)


def tidying(folder):
    def worklist(machine):
        with machine.profile() as profile:
            tool = MemoryTool(profile, agent("tool", "shop"), Failures(), in_project=True)
        return lambda _: partial(tool.call, "shop", {"action": "tidy"})

    machines = [machine_with_archive(folder / str(size), archived=size)[0] for size in (10_000, 1_000)]
    yield Row("`tidy` of 10,000 archived entries / of 1,000", *side_by_side(3, *map(worklist, machines)), 15)
