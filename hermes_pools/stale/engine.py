"""Note what entries name while it is in the repository, and notice when it has gone. No git runs here."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple, TypeVar

from pydantic import Field

from ..base.documents import Records
from ..base.errors import PoolsError, Refused, Unreadable
from ..base.models import Versioned
from ..base.strings import digest, parse_time
from ..pools.entries import Entry, Time
from ..pools.names import BUILT_IN, project_of
from ..pools.operations import find_among
from ..pools.profile import Profile
from ..pools.store import Pool, read_archive
from .checkouts import SESSION_ALLOWANCE, CannotTell, Item, ProjectTree, trees_of
from .references import Reference, references_in

V = TypeVar("V", bound=Versioned)


class Sightings(Versioned):
    """Of one checkout. Each field has digests with spaces between them, as there may be more than a list may have."""

    seen: str = Field(default="", description="What was there, and tracked.")
    gone: str = Field(default="", description="What had been there, was found missing, and is no build output.")


class Confirmation(Versioned):
    """Of one entry, by its id, which stays the same in the archive and in a renamed pool."""

    missing: dict[str, Time] = Field(description="Each reference that was missing, and the date that the entry got.")


def sightings(profile: Profile) -> Records[Sightings]:
    return Records(profile.machine / "stale" / "sightings", Sightings)


def confirmations(profile: Profile) -> Records[Confirmation]:
    return Records(profile.machine / "stale" / "confirmations", Confirmation)


def joined(digests: Iterable[str]) -> str:
    return " ".join(sorted(digests))


def get_if_readable(records: Records[V], key: str) -> V | None:
    try:
        return records.get(key)
    except PoolsError:
        return None


def put_if_possible(records: Records[V], key: str, record: V) -> None:
    """For a record that `check` can work out again. Looking must work on a read-only disk, and not wait for one."""
    with suppress(PoolsError):
        records.put(key, record, durable=False)


def _digest(entry: Entry, reference: Reference) -> str:
    return digest(entry.id, reference.kind, reference.folder, reference.name)


def _confirmed(profile: Profile, entry: Entry) -> dict[str, str]:
    """An undone `confirm` gives the entry its earlier date back, and so no longer counts."""
    record = get_if_readable(confirmations(profile), entry.id)
    missing = record.missing if record else {}
    return {key: at for key, at in missing.items() if at and parse_time(at) <= parse_time(entry.updated or at)}


def unconfirmed(profile: Profile, entry: Entry, references: list[Reference]) -> list[Reference]:
    confirmed = _confirmed(profile, entry) if references else {}
    return [each for each in references if not confirmed or _digest(entry, each) not in confirmed]


def record_confirmation(profile: Profile, entry: Entry, missing: Iterable[Reference]) -> None:
    if new := {_digest(entry, each): entry.updated for each in missing}:
        confirmations(profile).put(entry.id, Confirmation(missing=new | _confirmed(profile, entry)))


_NOTE = " [may be out of date: "
_MOST_REASONS = 2


class Stale(NamedTuple):
    """Why an entry may be out of date."""

    reference: Reference
    renamed_to: str | None = None  # Spelled as the entry spells the old path. Only `check` finds it.

    @property
    def reason(self) -> str:
        kind, name = self.reference.kind, self.reference.name
        if self.renamed_to:
            return f"{name} is now {self.renamed_to}"
        return f"{name} is gone" if kind == "path" else f"the {kind} {name} is gone"


def _outside(references: Iterable[Reference], settled: Sequence[Reference]) -> list[Reference]:
    """Drop the pieces of a longer path: where "docs/My Notes.md" is a file, or was one, "Notes.md" is none.

    Both are in the order of `references_in`.
    """
    wholes = (each for each in settled if each.kind == "path")
    whole, kept = next(wholes, None), []
    for reference in references:
        while whole and whole.end <= reference.start:
            whole = next(wholes, None)
        if not (whole and whole != reference and whole.start <= reference.start and reference.end <= whole.end):
            kept.append(reference)
    return kept


def lost(
    references: Sequence[Reference], is_there: Callable[[Reference], bool], was_there: Callable[[Reference], bool]
) -> list[Reference]:
    """The references that were there and are not."""
    gone = {each for each in references if was_there(each) and not is_there(each)}
    if not gone:
        return []
    settled = [each for each in references if each in gone or is_there(each)]
    return _outside((each for each in references if each in gone), settled)


def reasons(stale: Iterable[Stale]) -> list[str]:
    return list(dict.fromkeys(each.reason for each in stale))


def with_note(text: str, why: Sequence[str]) -> str:
    return f"{text}{_NOTE}{'; '.join(why[:_MOST_REASONS])}]" if why else text


def without_note(text: str) -> str:
    """A model copies an entry as it saw it, to pick it or to write it anew."""
    before, _, note = text.rstrip().rpartition(_NOTE)
    return before if before and note.endswith(" is gone]") and "\n" not in note else text


class _Watched:
    """A checkout, with what has been seen in it."""

    def __init__(self, profile: Profile, checkout: ProjectTree) -> None:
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
        return [_Watched(profile, checkout) for checkout in trees_of(profile, project_of(project), allowance)]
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


def note_confirmed(profile: Profile, pool: Pool, old_texts: Sequence[str]) -> None:
    """The entries are looked up again, since confirming one in the second in which it was written changes nothing."""
    if not old_texts or pool.name in BUILT_IN:
        return
    pools, texts = {pool.name: pool.entries}, set()
    with suppress(Unreadable):
        archive = read_archive(profile, pool.name)
        pools[archive.name] = archive.entries
    for old_text in old_texts:
        with suppress(Refused):  # Someone has changed it since.
            name, index = find_among(pools, old_text)
            texts.add(pools[name][index].text)
    confirm_missing(profile, pool.name, [each for entries in pools.values() for each in entries if each.text in texts])
