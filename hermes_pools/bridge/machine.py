"""The id under which this machine publishes its own entries. It survives a move of the home, but not a copy."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from ..base.documents import load, save
from ..base.errors import Unreadable, command
from ..base.locks import file_lock
from ..base.models import Versioned
from ..base.strings import digest
from ..pools.profile import Profile

_MOST_SEALS = 5000


class Machine(Versioned):
    seed: str
    id: str = Field(default="", description="Random, so that it says nothing about the machine.")
    home: str = Field(default="", description="Where the home was last seen.")
    seals: list[str] = Field(default=[], description="The seals that this machine has put into any manifest.")


def _new_machine(home: str) -> Machine:
    seed = os.urandom(16).hex()
    return Machine(seed=seed, id=digest(seed, home)[:8], home=home)


def _is_a_copy(profile: Profile, machine: Machine) -> bool:
    """Whether the home that this one came from is still there, under the same id."""
    original = Path(machine.home) / profile.files.machine_id.relative_to(profile.home)
    with suppress(OSError, Unreadable):
        other = load(original, Machine)
        return other is not None and other.id == machine.id and not original.samefile(profile.files.machine_id)
    return False


def _current(profile: Profile, stored: Machine | None) -> Machine:
    home = os.path.realpath(profile.home)
    if stored is None or (stored.id and stored.home != home and _is_a_copy(profile, stored)):
        return _new_machine(home)
    return stored.with_changes(
        id=stored.id or digest(stored.seed, home)[:8], home=home
    )  # The first release stored no id.


def _update(profile: Profile, revise: Callable[[Machine], Machine]) -> Machine:
    with file_lock(profile.files.bridge_settings_lock):
        machine = revise(_current(profile, load(profile.files.machine_id, Machine)))
        save(profile.files.machine_id, machine)
    return machine


def this_machine(profile: Profile) -> Machine:
    stored = load(profile.files.machine_id, Machine)
    return stored if stored and stored == _current(profile, stored) else _update(profile, lambda machine: machine)


def machine_id(profile: Profile) -> str:
    return this_machine(profile).id


def remember_seal(profile: Profile, seal: str) -> None:
    """Call this before the seal can reach a repository."""
    if seal and seal not in this_machine(profile).seals:
        _update(profile, lambda machine: machine.with_changes(seals=[*machine.seals, seal][-_MOST_SEALS:]))


def take_new_id(profile: Profile, seals: Mapping[str, str]) -> str | None:
    """Take a new id if a manifest's seals show another writer under this one. Returns what to tell the user."""
    old = this_machine(profile)
    if seals.get(old.id) in (None, *old.seals):
        return None
    new = _update(profile, lambda machine: _new_machine(machine.home))
    return (
        f"Another copy of this home publishes as machine {old.id}, so this one is now {new.id}. If that was this "
        f"machine before a restore, withdraw its old entries with: {command('bridge', 'retire', old.id)}"
    )
