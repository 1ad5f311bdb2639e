"""The id under which this machine publishes its own entries."""

import os

from ..base.documents import load, save
from ..base.locks import file_lock
from ..base.migrations import Versioned
from ..base.text import digest
from ..pools.profile import Profile


class Machine(Versioned):
    seed: str


def machine_id(profile: Profile) -> str:
    """A random id, which says nothing about the machine. The home's path gives a copied profile its own."""
    path = profile.machine / "machine.json"
    if (machine := load(path, Machine)) is None:
        with file_lock(profile.machine / "bridges.lock"):
            machine = load(path, Machine) or Machine(seed=os.urandom(16).hex())
            save(path, machine)
    return digest(machine.seed, os.path.realpath(profile.home))[:8]
