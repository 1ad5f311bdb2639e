"""Note what entries name while it is in the repository, and notice when it has gone. No git runs here."""

import math
from collections.abc import Sequence
from contextlib import suppress

from ...base.errors import PoolsError
from ...pools.entries import Entry
from ...pools.profile import Profile
from ..references import Reference, references_in
from .checkouts import Checkout, Item, checkouts_of
from .git_index import CannotTell
from .records import Sightings, get_if_readable, joined, put_if_possible, record_confirmation, sightings, unconfirmed
from .verdicts import Stale, lost, reasons


class _Watched:
    """A checkout, with what has been seen in it."""

    def __init__(self, profile: Profile, checkout: Checkout) -> None:
        self.checkout, self._records = checkout, sightings(profile)
        stored = get_if_readable(self._records, checkout.key) or Sightings()
        self._seen, self._gone = set(stored.seen.split()), set(stored.gone.split())
        self._has_changed = False

    def has(self, item: Item | None) -> bool:
        try:
            return item is not None and self.checkout.has(item)
        except CannotTell:
            return item is not None and item.digest in self._seen

    def has_lost(self, item: Item | None) -> bool:
        if item is None:
            return False
        key = item.digest
        if key in self._seen and not self.has(item):
            self._seen.remove(key)
            self._has_changed = True
            # People commit a build output by mistake, and then take it out of git.
            if item.kind != "path" or not self.checkout.is_ignored(item.place):
                self._gone.add(key)
        return key in self._gone and not self.has(item)

    def learn(self, item: Item | None) -> None:
        if item and (key := item.digest) not in self._seen and key not in self._gone:
            with suppress(CannotTell):
                if self.checkout.has_tracked(item):
                    self._seen.add(key)
                    self._has_changed = True

    def save(self) -> None:
        if self._has_changed:
            record = Sightings(seen=joined(self._seen), gone=joined(self._gone))
            put_if_possible(self._records, self.checkout.key, record)


def _lost_by(watched: Sequence[_Watched], text: str, references: Sequence[Reference]) -> list[Reference]:
    return lost(
        references,
        is_there=lambda reference: any(each.has(each.checkout.item(reference, text)) for each in watched),
        was_there=lambda reference: any(each.has_lost(each.checkout.item(reference, text)) for each in watched),
    )


def why_stale(profile: Profile, project: str, entries: Sequence[Entry]) -> dict[str, list[str]]:
    """The reasons, by the id of each entry that has any. What the entries name is watched from now on."""
    naming = [(entry, references) for entry in entries if (references := references_in(entry.text))]
    try:
        watched = [_Watched(profile, checkout) for checkout in checkouts_of(profile, project)] if naming else []
    except (PoolsError, OSError):  # `doctor` reports a project whose folders cannot be told.
        return {}
    found = {}
    for entry, references in naming:
        if gone := unconfirmed(profile, entry, _lost_by(watched, entry.text, references)):
            found[entry.id] = reasons(map(Stale, gone))
    # Only now, so that a large index's allowance goes to the question above first.
    for each in watched:
        for item in dict.fromkeys(each.checkout.item(one, entry.text) for entry, named in naming for one in named):
            each.learn(item)
        each.save()
    return found


def confirm_missing(profile: Profile, project: str, entries: Sequence[Entry]) -> None:
    """Record that the entries hold although whatever they name and is missing now is missing."""
    naming = [(entry, references) for entry in entries if (references := references_in(entry.text))]
    watched = [_Watched(profile, each) for each in checkouts_of(profile, project, math.inf)] if naming else []
    for entry, references in naming if watched else ():
        missing = [
            reference
            for reference in references
            if not any(each.has(each.checkout.item(reference, entry.text)) for each in watched)
        ]
        record_confirmation(profile, entry, missing)
