"""Which entries have expired, are gone from their source, or name something that their project has lost.

Sessions, `check`, `doctor` and the tab all ask here. The rule is in `find_stale`, which asks witnesses what a working
tree has and had. The witness in this file runs no git: it records the things that entries name while they exist, and so
can tell when one has gone. The witness in survey.py reads git's history.
"""

import posixpath
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple, Protocol, TypeVar

from pydantic import Field

from ..base.documents import Records
from ..base.errors import PoolsError
from ..base.models import Versioned
from ..base.strings import digest, parse_time
from ..pools.entries import Entry, Time
from ..pools.names import BUILT_IN
from ..pools.profile import Profile
from ..pools.scopes import as_pattern
from .checkouts import Item, ProjectTree, trees_of
from .references import Reference, claimed_in, reference_of_pattern

V = TypeVar("V", bound=Versioned)
Named = dict[str, list[Reference]]  # By the text of each entry that names anything.


class SeenReferences(Versioned):
    """The things that facts name and that one checkout has had.

    Each field has digests with spaces between them, as there may be more than a list may have.
    """

    seen: str = Field(default="", description="What was there.")
    gone: str = Field(default="", description="What had been there, was found missing, and is no build output.")


class Confirmation(Versioned):
    """The user's word that an entry still holds. It is stored by id, which archiving and renaming do not change."""

    missing: dict[str, Time] = Field(description="Each reference that was missing, and the date that the entry got.")


def seen_references(profile: Profile) -> Records[SeenReferences]:
    return Records(profile.files.stale / "sightings", SeenReferences)


def confirmations(profile: Profile) -> Records[Confirmation]:
    return Records(profile.files.stale / "confirmations", Confirmation)


def joined_digests(digests: Iterable[str]) -> str:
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


def forget_undone_confirmations(profile: Profile, entry: Entry) -> None:
    """They would count again once the entry has a newer date. `entry` still has its old one."""
    record = get_if_readable(confirmations(profile), entry.id)
    standing = _confirmed(profile, entry)
    if record and record.missing != standing:
        confirmations(profile).put(entry.id, Confirmation(missing=standing))


_NOTE = " [may be out of date: "
_MOST_REASONS = 2
_OPENING_QUOTES = ("`", '"', "'", "“", "「")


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


def _without_pieces(references: Iterable[Reference], settled: Sequence[Reference]) -> list[Reference]:
    """Drop the pieces of a longer path: where "docs/My Notes.md" is a file, or was one, "Notes.md" is none.

    `settled` are the references that exist or once did. Both arguments are in the order of `references_in`.
    """
    wholes = (each for each in settled if each.kind == "path")
    whole, kept = next(wholes, None), []
    for reference in references:
        while whole and whole.end <= reference.start:
            whole = next(wholes, None)
        if not (whole and whole != reference and whole.start <= reference.start and reference.end <= whole.end):
            kept.append(reference)
    return kept


class Witness(Protocol):
    """Knows what one of the project's working trees has, and what it had."""

    @property
    def tree(self) -> ProjectTree: ...

    def has(self, item: Item, /) -> bool: ...

    def has_lost(self, item: Item, /) -> bool: ...

    def new_place(self, item: Item, /) -> str | None:
        """Where a lost path is now, if it is known to have been renamed."""


def _spelled_like(text: str, reference: Reference, item: Item, new_place: str) -> str:
    """The new path, starting where the old one starts, and with its kind of slashes."""
    name = unicodedata.normalize("NFC", reference.name)
    written = text[reference.start : reference.end]
    if item.is_bare_name:
        new = posixpath.basename(new_place)
    elif name.endswith(item.place):
        new = name.removesuffix(item.place) + new_place
    else:
        new = new_place
    if reference.pattern:
        anchor = "" if item.is_bare_name or reference.start or "/" in new else "/"
        return anchor + as_pattern(new)
    if "\\" in written and "\\ " not in written:
        return new.replace("/", "\\")
    # Outside quotes, a plain space would end the path, and no later check would find it.
    is_quoted = text[: reference.start].endswith(_OPENING_QUOTES)
    if is_quoted and "\\ " not in written:
        return new
    return new.replace(" ", "\\ ")


def _meanings(reference: Reference, witnesses: Sequence[Witness]) -> list[tuple[Witness, Item]]:
    return [(witness, item) for witness in witnesses if (item := witness.tree.item(reference))]


def _stale_in(text: str, references: Sequence[Reference], witnesses: Sequence[Witness]) -> list[Stale]:
    """The references that some working tree had, and that none has."""
    meant = {reference: _meanings(reference, witnesses) for reference in references}

    def is_there(reference: Reference) -> bool:
        return any(witness.has(item) for witness, item in meant[reference])

    lost = (each for each in references if any(witness.has_lost(item) for witness, item in meant[each]))
    gone = {each for each in lost if not is_there(each)}
    if not gone:
        return []
    settled = [each for each in references if each in gone or is_there(each)]
    named = {item.place for each in meant.values() for _, item in each}

    def new_name(reference: Reference) -> str | None:
        for witness, item in meant[reference]:
            new = witness.new_place(item)
            # An entry that has the new name too is about the rename, and would make no sense with that name twice.
            if new and named.isdisjoint([new, posixpath.basename(new)]):
                return _spelled_like(text, reference, item, new)
        return None

    wholes = _without_pieces((each for each in references if each in gone), settled)
    return [Stale(reference, new_name(reference)) for reference in wholes]


def _references_of(entry: Entry) -> list[Reference]:
    """Those of its text, and then those of its `paths`, which have an effect only while it is archived."""
    patterns = entry.patterns if entry.is_archived else []
    return [*claimed_in(entry.text), *filter(None, map(reference_of_pattern, patterns))]


def named_in(entries: Iterable[Entry]) -> Named:
    return {entry.text: references for entry in entries if (references := _references_of(entry))}


def find_stale(
    profile: Profile, project: str, entries: Sequence[Entry], named: Named, witnesses: Sequence[Witness]
) -> Iterator[tuple[Entry, list[Stale], str]]:
    """Each entry that may be out of date, with what it names that is gone, and the source that has lost it, if any.

    A loss does not count once the user has confirmed the entry.
    """
    lost = sources_that_lost(profile, project, entries)
    for entry in entries:
        stale = []
        for pattern, references in groupby(named.get(entry.text, ()), key=lambda reference: reference.pattern):
            stale += _stale_in(pattern or entry.text, list(references), witnesses)
        still_open = set(unconfirmed(profile, entry, [each.reference for each in stale]))
        stale = [each for each in stale if each.reference in still_open]
        if stale or entry.is_expired or entry.text in lost:
            yield entry, stale, lost.get(entry.text, "")


def sources_that_lost(profile: Profile, project: str, entries: Sequence[Entry]) -> dict[str, str]:
    """The name of the source that has lost an imported entry, by the entry's text."""
    if not any(entry.imported for entry in entries):
        return {}
    from ..transfer.tracking import lost_by_sources  # Many pools have no imported entry.

    return {text: source.plain_name for text, source in lost_by_sources(profile, project, entries).items()}


def reasons(entry: Entry, stale: Iterable[Stale], lost_by: str = "") -> list[str]:
    found = []
    if entry.is_expired:
        found.append(f"it expired after {entry.last_day}")
    if lost_by:
        found.append(f"it is gone from {lost_by}")
    return list(dict.fromkeys([*found, *(each.reason for each in stale)]))


def with_note(text: str, why: Sequence[str]) -> str:
    return f"{text}{_NOTE}{'; '.join(why[:_MOST_REASONS])}]" if why else text


def without_note(text: str) -> str:
    """A model copies an entry as it saw it, to pick it or to write it anew."""
    before, _, note = text.rstrip().rpartition(_NOTE)
    if before and re.fullmatch(r"(?:.* is gone(?: from .*)?|it expired after [\d-]+)\]", note):
        return before
    return text


class _Watched:
    """The witness that runs no git: a working tree, with what has been seen in it."""

    def __init__(self, profile: Profile, tree: ProjectTree) -> None:
        self.tree, self._records = tree, seen_references(profile)
        stored = get_if_readable(self._records, tree.key) or SeenReferences()
        self._seen, self._gone = set(stored.seen.split()), set(stored.gone.split())
        self._has_changed = False

    def has(self, item: Item) -> bool:
        """A bare name may lie anywhere, so for that the word of the last `check` holds."""
        return self.tree.has_in_place(item) or (item.is_bare_name and item.digest not in self._gone)

    def new_place(self, item: Item) -> None:
        return None

    def has_lost(self, item: Item) -> bool:
        key = item.digest
        if (key not in self._seen and key not in self._gone) or self.has(item):
            return False
        if key in self._seen:
            self._seen.remove(key)
            self._has_changed = True
            # A build output comes and goes.
            if item.kind != "path" or not self.tree.is_ignored(item.place):
                self._gone.add(key)
        return key in self._gone

    def learn(self, item: Item | None) -> None:
        """Note the item if it is there, so that a later session can miss it."""
        if item is None or item.is_bare_name or item.digest in self._seen or item.digest in self._gone:
            return
        is_there = self.tree.holds(item.place) if item.kind == "path" else self.tree.defines(item)
        if is_there:
            self._seen.add(item.digest)
            self._has_changed = True

    def save(self) -> None:
        if self._has_changed:
            record = SeenReferences(seen=joined_digests(self._seen), gone=joined_digests(self._gone))
            put_if_possible(self._records, self.tree.key, record)


def _watched(profile: Profile, project: str) -> list[_Watched]:
    try:
        return [_Watched(profile, tree) for tree in trees_of(profile, project)]
    except (PoolsError, OSError):  # `doctor` reports a project whose folders cannot be told.
        return []


def _learn(watched: Sequence[_Watched], named: Named) -> None:
    for each in watched:
        for item in dict.fromkeys(each.tree.item(one) for references in named.values() for one in references):
            each.learn(item)
        each.save()


def watch(profile: Profile, project: str, entries: Iterable[Entry]) -> None:
    """Note which of the things that these entries name are in the repository now."""
    if named := named_in(entries):
        _learn(_watched(profile, project), named)


def why_stale(
    profile: Profile, project: str, entries: Sequence[Entry], named: Named | None = None
) -> dict[str, list[str]]:
    """The reasons, by the id of each entry that has any. What the entries name is watched from now on.

    `named` is what `named_in` gives for the entries, if the caller has that already.
    """
    if project in BUILT_IN:
        return {}
    named = named_in(entries) if named is None else named
    watched = _watched(profile, project) if named else []
    findings = find_stale(profile, project, entries, named, watched)
    found = {entry.id: reasons(entry, stale, lost_by) for entry, stale, lost_by in findings}
    _learn(watched, named)
    return found


def confirm_missing(profile: Profile, project: str, entries: Sequence[Entry]) -> None:
    """Record that the entries hold without whatever they name that is missing now."""
    if not entries or project in BUILT_IN:
        return
    watched = _watched(profile, project)
    if not watched:
        return
    for entry in entries:
        missing = []
        for reference in _references_of(entry):
            if not any(witness.has(item) for witness, item in _meanings(reference, watched)):
                missing.append(reference)
        record_confirmation(profile, entry, missing)
