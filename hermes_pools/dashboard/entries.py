"""The routes that show, find and change entries."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field

from ..manage import attention, listing
from ..manage.entries import move, write
from ..manage.reports import describe_repeat
from ..pools.catalog import existing_pool
from ..pools.entries import Entry
from ..pools.names import BUILT_IN
from ..pools.operations import Operation
from ..pools.profile import Profile
from ..pools.search.find import search
from ..pools.store import NoArchive
from ..pools.transaction import Outcome
from .context import PAGE_SIZE, USER_AT_DASHBOARD, Chosen, Json, Offset, new_router

router = new_router()


def _shown(profile: Profile, pool: str, entries: Sequence[Entry]) -> list[Json]:
    return [
        {
            **entry.model_dump(include={"id", "text", "updated", "private"}),
            "pool": pool,
            "archived": entry.is_archived,
            "paths": entry.patterns,
            "seen": entry.fingerprint,
            "remarks": [remark._asdict() for remark in remarks],
        }
        for entry, remarks in zip(entries, attention.remarks(profile, USER_AT_DASHBOARD, pool, entries), strict=True)
    ]


@router.get("/entries")
def list_entries(profile: Chosen, pool: str, archived: bool = False, offset: Offset = 0) -> Json:
    """One page: of a pool in the model's order, and of an archive newest first."""
    name = existing_pool(profile, pool)
    if archived and name in BUILT_IN:
        raise NoArchive(name)
    shown = listing.show(profile, USER_AT_DASHBOARD, name)
    entries = shown.archived[::-1] if archived else shown.loaded
    page = entries[offset : offset + PAGE_SIZE]
    return {"entries": _shown(profile, name, page), "total": len(entries)}


@router.get("/entry")
def one_entry(profile: Chosen, pool: str, id: str) -> Json:
    """An entry as it is now, whether loaded or archived. Null if it has gone."""
    name = existing_pool(profile, pool)
    shown = listing.show(profile, USER_AT_DASHBOARD, name)
    # A broken archive must not keep a loaded entry from being shown.
    found = [entry for entry in shown.loaded if entry.id == id] or [entry for entry in shown.entries if entry.id == id]
    return {"entry": _shown(profile, name, found)[0] if found else None}


@router.get("/search")
def find_entries(profile: Chosen, text: str) -> Json:
    matches, errors = search(profile, USER_AT_DASHBOARD, text, None, limit=PAGE_SIZE)
    shown: dict[tuple[str, str], Json] = {}
    for pool in {match.pool for match in matches}:
        entries = [match.entry for match in matches if match.pool == pool]
        shown |= {(pool, each["text"]): each for each in _shown(profile, pool, entries)}
    return {"entries": [shown[match.pool, match.entry.text] for match in matches], "errors": errors}


def _outcome(outcome: Outcome) -> Json:
    return {"changes": [outcome.change.id] if outcome.change else [], "overflowed": bool(outcome.overflow)}


class Addition(BaseModel):
    pool: str
    text: str
    private: bool = False
    archive: bool = False


@router.post("/add")
def add_entry(profile: Chosen, new: Addition) -> Json:
    operation = Operation("add", new.text, audience="private" if new.private else None, archive=new.archive)
    outcome = write(profile, USER_AT_DASHBOARD, existing_pool(profile, new.pool), [operation])
    [(before, after)] = outcome.touched
    return {**_outcome(outcome), **({"repeated": describe_repeat(before, after)} if before and after else {})}


class EntryChange(BaseModel):
    pool: str
    action: Literal["replace", "remove", "confirm", "private", "public", "archive", "restore", "paths"]
    id: str
    seen: str = Field(min_length=1)
    text: str = ""
    paths: list[str] = []


@router.post("/change")
def change_entry(profile: Chosen, change: EntryChange) -> Json:
    operation = Operation(change.action, change.text, change.id, paths=change.paths, seen=change.seen)
    return _outcome(write(profile, USER_AT_DASHBOARD, existing_pool(profile, change.pool), [operation]))


class Move(BaseModel):
    pool: str
    text: str
    to: str


@router.post("/move")
def move_entry(profile: Chosen, wanted: Move) -> Json:
    origin, target = existing_pool(profile, wanted.pool), existing_pool(profile, wanted.to)
    moved = move(profile, USER_AT_DASHBOARD, origin, wanted.text, target, exact=True)
    return {"changes": [moved.change.id], "overflowed": bool(moved.archived)}
