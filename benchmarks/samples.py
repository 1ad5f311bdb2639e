"""Invented memory of a realistic shape."""

import json
import random

from tests.harness.machine import write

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
