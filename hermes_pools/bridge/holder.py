"""Which profile gave a consent. `hermes profile export` copies a named profile's records, but not its owner's word."""

import os
from contextlib import suppress

from ..base.errors import PoolsError
from ..base.files import read_text, write_bytes
from ..base.installation import root_and_name
from ..base.locks import file_lock
from ..pools.profile import Profile
from .machine import machine_id, step_aside
from .settings import read_bridges
from .state import Holder, read_state


def _name(profile: Profile) -> str:
    return root_and_name(profile.home)[1]


def _installation(profile: Profile, *, create: bool) -> str:
    """A mark in the home around a named profile. A copy of the whole home has it; the profile's export does not."""
    if _name(profile) == "default":
        return ""
    path = profile.home.parent.parent / profile.machine.relative_to(profile.home) / "installation"
    with suppress(PoolsError):  # A container may have the profile's folder and nothing around it.
        if create and not path.exists():
            with file_lock(path.with_suffix(".lock")):
                if not path.exists():
                    write_bytes(path, os.urandom(8).hex().encode())
        return (read_text(path) or "").strip()
    return ""


def this_holder(profile: Profile) -> Holder:
    return Holder(
        profile=_name(profile),
        inode=profile.home.stat().st_ino,
        installation=_installation(profile, create=True),
        machine=machine_id(profile),
    )


def is_a_copy_of(profile: Profile, holder: Holder) -> bool:
    """Whether this profile was imported or cloned from the holder. A renamed one keeps its inode."""
    if holder.installation and holder.installation != _installation(profile, create=False):
        return True
    return holder.profile != _name(profile) and holder.inode != profile.home.stat().st_ino


def leave_copied_id(profile: Profile) -> None:
    """Take a machine id of its own, if this profile still has the one that it was copied with."""
    for bridge in read_bridges(profile).bridge:
        consent = read_state(profile, bridge).consent
        if consent and consent.holder and is_a_copy_of(profile, consent.holder):
            step_aside(profile, {consent.holder.machine: "the original's"})
