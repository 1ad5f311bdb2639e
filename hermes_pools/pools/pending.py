"""Writes that wait for the user's approval."""

import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import Field

from .documents import Model, Record, Records
from .entries import Entry, Time, free_id
from .errors import Refused
from .files import file_names, remove
from .history import Change, edits_between
from .names import name_key
from .operations import check, with_entry
from .profile import Profile
from .store import Pool, commit, locked
from .text import digest, excerpt, timestamp
from .writes import Written


class Step(Model):
    """Whole texts, so that approval changes exactly what the user was shown."""

    before: str | None = None
    after: Entry | None = None


class Held(Record):
    id: str = Field(default_factory=lambda: os.urandom(4).hex())
    pool: str
    source: str
    time: Time = Field(default_factory=timestamp)
    order: int = Field(default_factory=lambda: time.time_ns())
    steps: list[Step]
    note: str = ""
    ticket: list[str] = Field(default_factory=list, description="Given back in a verdict, if not empty.")


class Verdict(Record):
    """Tells whoever queued a write what became of it."""

    ticket: list[str]
    approved: bool
    entry: str = Field(default="", description="The id of the entry that the pool has for it now.")
    updated: str = ""
    order: int = Field(default_factory=lambda: time.time_ns())


def _folder(profile: Profile, pool: str) -> Path:
    return profile.ledger / "pending" / digest(name_key(pool))


def queue(profile: Profile, pool: str) -> Records[Held]:
    return Records(_folder(profile, pool), Held)


def verdicts(profile: Profile, pool: str) -> Records[Verdict]:
    return Records(_folder(profile, pool) / "verdicts", Verdict)


def count(profile: Profile, pool: str) -> int:
    return len(file_names(_folder(profile, pool), ".json"))


def _queues(profile: Profile) -> Iterator[Records[Held]]:
    for name in file_names(profile.ledger / "pending", ""):
        yield Records(profile.ledger / "pending" / name, Held)


def waiting(profile: Profile, pool: str | None = None) -> list[Held]:
    queues = [queue(profile, pool)] if pool else _queues(profile)
    return sorted((held for each in queues for _, held in each.items()), key=lambda held: held.order)


def steps_between(pool: Pool, entries: Sequence[Entry]) -> list[Step]:
    edits = edits_between(pool.name, pool.entries, entries)
    return [Step(before=edit.before.text if edit.before else None, after=edit.after) for edit in edits]


def hold(profile: Profile, held: Held) -> Held:
    """Queue a write. A model that repeats itself gets the same one back."""

    def texts(each: Held) -> list[tuple[str | None, str | None]]:
        return [(step.before, step.after.text if step.after else None) for step in each.steps]

    for other in waiting(profile, held.pool):
        if texts(other) == texts(held):
            return other
    queue(profile, held.pool).put(held.id, held)
    return held


def apply_steps(entries: Sequence[Entry], steps: Sequence[Step]) -> list[Entry]:
    result = list(entries)
    for step in steps:
        texts = [entry.text for entry in result]
        if step.before in texts:
            index = texts.index(step.before or "")
            old = result.pop(index)
            if step.after:
                new = old.but(text=step.after.text, updated=timestamp(), private=old.private or step.after.private)
                result = with_entry(result, new, index)
        elif step.before is None and step.after:
            entry_id = free_id(step.after.id, step.after.text, (entry.id for entry in result))
            result = with_entry(result, step.after.but(id=entry_id))
        elif not (step.after and step.after.text in texts):
            raise Refused(
                f'The entry "{excerpt(step.before or "")}" has changed or gone since this write was held, '
                "so it was not applied. Reject it, and make the change again if you still want it."
            )
    return result


def _write(profile: Profile, pool: Pool, held: Held) -> Written:
    entries = apply_steps(pool.entries, held.steps)
    check(profile, pool, entries)
    change = commit(profile, [(pool, entries)], Change(source=held.source, action="approve", ticket=held.ticket))
    return Written(pool.holding(entries), change)


def write_now(profile: Profile, held: Held) -> Written:
    """Make a write that the user approved before it was ever queued."""
    with locked(profile, held.pool) as pools:
        return _write(profile, pools[held.pool], held)


def give_verdict(profile: Profile, pool: Pool, ticket: list[str], text: str | None, *, approved: bool) -> None:
    verdict = Verdict(ticket=ticket, approved=approved)
    if entry := next((entry for entry in pool.entries if entry.text == text), None):
        verdict = verdict.but(entry=entry.id, updated=entry.updated)
    verdicts(profile, pool.name).put(str(verdict.order), verdict)


def decide(profile: Profile, held: Held, *, approve: bool) -> None:
    """Approve or reject. A write that cannot be made now raises, and goes on waiting."""
    with locked(profile, *([held.pool] if approve or held.ticket else [])) as pools:
        if queue(profile, held.pool).get(held.id) is None:
            raise Refused(f"The write {held.id} was decided meanwhile. Look at what still waits.")
        pool = _write(profile, pools[held.pool], held).pool if approve else pools.get(held.pool)
        if pool and held.ticket:
            after = held.steps[0].after
            text = (after.text if after else None) if approve else held.steps[0].before
            give_verdict(profile, pool, held.ticket, text, approved=approve)
        queue(profile, held.pool).delete(held.id)


def decide_all(profile: Profile, writes: Sequence[Held], *, approve: bool) -> dict[str, Refused]:
    """Decide each write, and give the reason for each that still waits."""
    refused: dict[str, Refused] = {}
    # A later write may free the room that an earlier one needs.
    while writes:
        refused = {}
        for held in writes:
            try:
                decide(profile, held, approve=approve)
            except Refused as error:
                refused[held.id] = error
        if len(refused) == len(writes):
            break
        writes = [held for held in writes if held.id in refused]
    return refused


def transfer(profile: Profile, old: str, new: str) -> None:
    """Follow a pool's new name."""
    for held in waiting(profile, old):
        queue(profile, new).put(held.id, held.but(pool=new))
    for _, verdict in verdicts(profile, old).items():
        verdicts(profile, new).put(str(verdict.order), verdict)
    if name_key(old) != name_key(new):
        discard(profile, old)


def discard(profile: Profile, pool: str) -> None:
    for path, _ in [*queue(profile, pool).items(), *verdicts(profile, pool).items()]:
        remove(path)
