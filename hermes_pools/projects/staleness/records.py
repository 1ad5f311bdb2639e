"""What this machine knows about the things that entries name. It is all digests, so a purge has nothing to erase."""

from collections.abc import Iterable
from contextlib import suppress
from typing import TypeVar

from pydantic import Field

from ...base.documents import Records
from ...base.errors import PoolsError
from ...base.migrations import Versioned
from ...base.text import digest, parse_time
from ...pools.entries import Entry, Time
from ...pools.profile import Profile
from ..references.reference import Reference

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
