"""Operations on a bare list of entries, with no files."""

from pathlib import Path

from hermes_pools.pools.batches import apply_checked
from hermes_pools.pools.entries import PoolFile
from hermes_pools.pools.profile import Profile
from hermes_pools.pools.store import Pool

_PROFILE = Profile(Path("/nonexistent"), {}, lambda _: [])


def apply(entries, operations):
    pool = Pool("shop", Path("shop.json"), 10**6, PoolFile(entries=list(entries)))
    return apply_checked(_PROFILE, pool, operations).entries
