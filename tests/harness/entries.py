"""Operations on a bare list of entries, with no files."""

from pathlib import Path

from hermes_pools.bridge.verdicts import BRIDGE
from hermes_pools.pools import operations, pending
from hermes_pools.pools.approval import apply_approved
from hermes_pools.pools.entries import PoolFile
from hermes_pools.pools.profile import Profile
from hermes_pools.pools.revision import Revision
from hermes_pools.pools.store import Part, Pool

_PROFILE = Profile(Path("/nonexistent"), {"memory": {"project_max_chars": 10**6}}, lambda _: [])


def _revision(entries):
    return Revision(_PROFILE, Pool(_PROFILE, Part("shop", False, Path("shop.json"), PoolFile(entries=list(entries)))))


def apply(entries, wanted):
    operations.apply(revision := _revision(entries), wanted)
    return revision.stored


def approve(entries, edit):
    revision = _revision(entries)
    apply_approved(revision, pending.PendingWrite(pool="shop", source="test", edits=[edit]), BRIDGE)
    return revision.stored
