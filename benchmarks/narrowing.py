"""How many unrelated facts a few private ones keep from the team: `python -m benchmarks.narrowing [FILE...]`.

A file has `facts`, as for benchmarks/recall.py. They are saved in their order, five chosen by chance as private. The
figure is the share of the others, saved after the first private one, that are narrowed or held back.
"""

import random
import sys
import tempfile
from pathlib import Path
from statistics import mean

from hermes_pools.manage.entries import write
from hermes_pools.pools.actor import owner
from hermes_pools.pools.operations import Operation
from tests.harness.machine import Machine
from tests.pools.search.labelled import OUR_SETS, read_set

ROUNDS, PRIVATE_FACTS = 30, 5


def later_entries(texts, private):
    """The entries of the facts that are not private, and were saved after one that is."""
    entries, has_private = [], False
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(Path(folder))
        machine.configure(memory={"project_max_chars": 1_000_000})
        with machine.profile() as profile:
            for text in texts:
                operation = Operation("add", text, audience="private" if text in private else None)
                [(_, entry)] = write(profile, owner("cli"), "project", [operation]).touched
                has_private = has_private or text in private
                if has_private and text not in private:
                    entries.append(entry)
    return entries


def print_shares(name, texts):
    narrowed, held = [], []
    for seed in range(ROUNDS):
        entries = later_entries(texts, random.Random(seed).sample(texts, PRIVATE_FACTS))
        narrowed.append(mean(entry.private for entry in entries))
        held.append(mean(entry.readers != entry.audience for entry in entries))
    print(f"| {name}, {len(texts)} facts | {mean(narrowed):.1%} narrowed | {mean(held):.1%} only held back |")


if __name__ == "__main__":
    for name, labelled in ({path: read_set(path) for path in sys.argv[1:]} or OUR_SETS).items():
        print_shares(name, [fact.text for fact in labelled.facts])
