"""Note what entries name while it is in the repository, and notice when it has gone. No git runs here."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial

from ...base.errors import PoolsError
from ...pools.entries import Entry
from ...pools.names import BUILT_IN, project_of
from ...pools.profile import Profile
from ..references import references_in
from ..references.reference import Reference
from .checkouts import Checkout, Item, checkouts_of
from .git_index import SESSION_ALLOWANCE, CannotTell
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
        if (key not in self._seen and key not in self._gone) or self.has(item):
            return False
        if key in self._seen:
            self._seen.remove(key)
            self._has_changed = True
            # People commit a build output by mistake, and then take it out of git.
            if item.kind != "path" or not self.checkout.is_ignored(item.place):
                self._gone.add(key)
        return key in self._gone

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


def _watched(profile: Profile, project: str, allowance: float = SESSION_ALLOWANCE) -> list[_Watched]:
    try:
        return [_Watched(profile, checkout) for checkout in checkouts_of(profile, project_of(project), allowance)]
    except (PoolsError, OSError):  # `doctor` reports a project whose folders cannot be told.
        return []


def _is_there(watched: Sequence[_Watched], text: str, reference: Reference) -> bool:
    return any(each.has(each.checkout.item(reference, text)) for each in watched)


def _was_there(watched: Sequence[_Watched], text: str, reference: Reference) -> bool:
    return any(each.has_lost(each.checkout.item(reference, text)) for each in watched)


def _named_in(texts: Iterable[str]) -> dict[str, list[Reference]]:
    return {text: references for text in texts if (references := references_in(text))}


def _learn(watched: Sequence[_Watched], named: dict[str, list[Reference]]) -> None:
    for each in watched:
        for item in dict.fromkeys(each.checkout.item(one, text) for text in named for one in named[text]):
            each.learn(item)
        each.save()


def watch(profile: Profile, project: str, texts: Iterable[str]) -> None:
    """Note which of the things that these texts name are in the repository now."""
    if named := _named_in(texts):
        _learn(_watched(profile, project), named)


def why_stale(profile: Profile, project: str, entries: Sequence[Entry]) -> dict[str, list[str]]:
    """The reasons, by the id of each entry that has any. What the entries name is watched from now on."""
    named = {} if project in BUILT_IN else _named_in(entry.text for entry in entries)
    watched, found = _watched(profile, project) if named else [], {}
    for entry in entries:
        text = entry.text
        gone = lost(named.get(text, ()), partial(_is_there, watched, text), partial(_was_there, watched, text))
        if gone := unconfirmed(profile, entry, gone):
            found[entry.id] = reasons(map(Stale, gone))
    _learn(watched, named)  # Last, so that a large index's allowance goes to the question above first.
    return found


def confirm_missing(profile: Profile, project: str, entries: Sequence[Entry]) -> None:
    """Record that the entries hold without whatever they name that is missing now."""
    if watched := _watched(profile, project, math.inf):
        for entry in entries:
            missing = (each for each in references_in(entry.text) if not _is_there(watched, entry.text, each))
            record_confirmation(profile, entry, missing)
