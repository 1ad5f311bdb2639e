"""What has been worked out about a pool, kept for as long as its files stay as they are.

The dashboard asks about every pool after every change, and all but one of them are as before.
"""

from collections.abc import Hashable, Sequence
from datetime import date
from functools import cached_property
from pathlib import Path

from ..base.file_times import signature
from ..bridge.overview import Bridged, Held, held_back
from ..pools.actor import Actor
from ..pools.catalog import all_names, archive_path, locate
from ..pools.entries import Entry
from ..pools.names import BUILT_IN, name_key
from ..pools.profile import Profile
from ..pools.search.similar import Pair, open_pairs
from ..pools.store import Pool, read_pool
from ..projects.bindings import claims
from ..projects.resolve import Resolution
from ..stale.engine import Named, named_in, why_stale
from .listing import PoolSummary, summary_of


class Reading:
    """One state of a pool, as its owner sees it. What needs a broken file raises Unreadable."""

    def __init__(self, profile: Profile, owner: Actor, name: str, shared_state: Hashable) -> None:
        """`shared_state` stands for what every pool depends on, beside its own files."""
        self.profile, self.owner, self.name, self._shared_state = profile, owner, name, shared_state
        self._held: dict[str, list[Held]] = {}
        self._held_stamps: Hashable = None  # Of the bridges, when `_held` was worked out.
        self._files: list[str] = []
        if name not in BUILT_IN:
            claim = claims(profile).path(name_key(name))
            self._files = [str(each) for each in (locate(profile, name).path, archive_path(profile, name), claim)]
        self._signatures = list(map(signature, self._files))

    def is_current(self, profile: Profile, shared_state: Hashable) -> bool:
        """Hermes' own two pools are small, and are read anew each time."""
        if self.name in BUILT_IN or profile is not self.profile or shared_state != self._shared_state:
            return False
        had_pool_file = self._signatures[0] is not None
        return had_pool_file and self._signatures == list(map(signature, self._files))

    @cached_property
    def summary(self) -> PoolSummary:
        return summary_of(self.profile, self.owner, self.name, Resolution(None, "it is not about one folder"))

    @cached_property
    def pool(self) -> Pool:
        return read_pool(self.profile, self.name)

    @cached_property
    def entries(self) -> list[Entry]:
        """The entries that have not retired. If the archive is broken, only the loaded ones."""
        entries = self.pool.loaded if self.summary.archive_error else self.pool.entries
        return [entry for entry in entries if not entry.is_retired]

    @cached_property
    def blocked(self) -> list[Entry]:
        """The loaded entries that the threat scan keeps from the model."""
        return [entry for entry in self.pool.loaded if self.profile.threats_in(self.name, entry.text)]

    @cached_property
    def _may_go_stale(self) -> tuple[list[Entry], Named]:
        named = named_in(self.entries)
        return [entry for entry in self.entries if entry.text in named or entry.is_expired or entry.imported], named

    def stale(self) -> list[Entry]:
        """This is not kept, since it also depends on the project's working tree."""
        entries, named = self._may_go_stale
        reasons = why_stale(self.profile, self.name, entries, named)
        return [entry for entry in entries if entry.id in reasons]

    def held(self, bridges: Sequence[Bridged]) -> dict[str, list[Held]]:
        """Why bridges hold entries back, by their ids."""
        stamps = tuple(each.stamp for each in bridges if self.name in each.pools)
        if stamps != self._held_stamps:
            self._held = held_back(self.profile, bridges, self.name, self.entries)
            self._held_stamps = stamps
        return self._held

    @cached_property
    def pairs(self) -> list[Pair]:
        return [] if self.name in BUILT_IN else open_pairs(self.entries)


_readings: dict[Path, dict[str, Reading]] = {}


def readings(profile: Profile, owner: Actor, only: Sequence[str] | None = None) -> list[Reading]:
    """A reading of each pool in `only`, or of every pool. An earlier one is used again while it is current."""
    owner.check_is_owner()
    shared_state = signature(profile.files.private_texts), signature(profile.files.file_names), date.today()
    known, found = _readings.get(profile.home, {}), {}
    for name in all_names(profile) if only is None else only:
        is_current = name in known and known[name].is_current(profile, shared_state)
        found[name] = known[name] if is_current else Reading(profile, owner, name, shared_state)
    _readings[profile.home] = found if only is None else known | found
    return list(found.values())


def reading(profile: Profile, owner: Actor, name: str) -> Reading:
    return readings(profile, owner, [name])[0]
