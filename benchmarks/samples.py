"""Invented memory of a realistic shape."""

import json
import random

from hermes_pools.projects import claim
from tests.harness.machine import Machine, write
from tests.pools.search.labelled import FLEET, padded

_WORDS = """
    the a with for before after when never always runs needs uses keeps builds checks deploys reads writes
    tests fixtures migrations handlers schema cache queue worker staging release branch script folder config
    nightly slow local shared generated pinned locally first again only every logs errors retries timeouts
""".split()


def prose(seed, chars):
    chance = random.Random(seed)
    return f"{seed}: {' '.join(chance.choices(_WORDS, k=chars // 3))}"[: chars - 1].rstrip() + "."


def facts(label, count, chars=120):
    return [prose(f"{label} {number}", chars) for number in range(count)]


def fill(machine, name, count, folder=None):
    """A project whose pool is written out in full, as our own writes leave it."""
    folder = folder or machine.folder(f"code/{name}")
    machine.pools("init", "--name", name, folder)
    write(machine.memories / f"projects/{name}.json", json.dumps(facts("note", count)))
    machine.pools("confirm", "note 0:", cwd=folder)
    machine.pools("replace", "note 0:", prose("note 0", 119), cwd=folder)
    return folder


def fill_archive(machine, name, count):
    """The invented facts of one project and made-up ones, all with topics and cues, and one in 50 with a stop.

    This also builds the index.
    """
    entries = [entry.model_dump(exclude_defaults=True) for entry in padded(FLEET.facts, count - 1)]
    stops = ["run: tool{} clean", "run: git tool{} --force", "edit: generated{}/", "write: debug{}("]
    for number, entry in enumerate(entries[::50]):
        entry["stop"] = [stops[number % len(stops)].format(number)]
    write(machine.memories / f"projects/archive/{name}.json", json.dumps(entries))
    machine.pools("add", "--project", name, "--path", "src/", "Amounts are whole cents.")
    machine.pools("list")


def machine_with_archive(folder, model=None, archived=0):
    machine = Machine(folder, model)
    machine.pools("setup")
    machine.write_global(*facts("global", 16))
    shop = fill(machine, "shop", 16)
    if archived:
        fill_archive(machine, "shop", archived)
    return machine, shop


def add_projects(machine, count):
    with machine.profile() as profile:
        for number in range(count):
            claim.init(profile, machine.folder(f"code/client{number}"), None, with_marker=True)
            write(machine.memories / f"projects/client{number}.json", json.dumps(facts("note", 16)))
