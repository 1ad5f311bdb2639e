"""The routes that show, find and change entries."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field

from ..manage import attention, listing
from ..manage import entries as write
from ..manage.entries import Outcome
from ..pools.catalog import existing_pool, with_archives
from ..pools.entries import Entry
from ..pools.names import archive_of
from ..pools.operations import Operation
from ..pools.profile import Profile
from ..pools.search.find import search
from .context import PAGE_SIZE, USER_AT_DASHBOARD, Chosen, Json, Offset, new_router

router = new_router()


def _shown(profile: Profile, pool: str, entries: Sequence[Entry], *, archived: bool) -> list[Json]:
    return [
        {
            **entry.model_dump(include={"id", "text", "updated", "private"}),
            "pool": pool,
            "archived": archived,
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
    entries = listing.show(profile, USER_AT_DASHBOARD, archive_of(name) if archived else name).entries
    page = (entries[::-1] if archived else entries)[offset : offset + PAGE_SIZE]
    return {"entries": _shown(profile, name, page, archived=archived), "total": len(entries)}


@router.get("/entry")
def one_entry(profile: Chosen, pool: str, id: str) -> Json:
    """An entry as it is now, whether loaded or archived. Null if it has gone."""
    name = existing_pool(profile, pool)
    for place in with_archives(profile, [name]):
        if found := [entry for entry in listing.show(profile, USER_AT_DASHBOARD, place).entries if entry.id == id]:
            return {"entry": _shown(profile, name, found, archived=place != name)[0]}
    return {"entry": None}


@router.get("/search")
def find_entries(profile: Chosen, text: str) -> Json:
    matches, errors = search(profile, USER_AT_DASHBOARD, text, None, limit=PAGE_SIZE)
    shown: dict[tuple[str, bool, str], Json] = {}
    for pool, archived in {(match.pool, match.archived) for match in matches}:
        entries = [match.entry for match in matches if (match.pool, match.archived) == (pool, archived)]
        shown |= {(pool, archived, each["id"]): each for each in _shown(profile, pool, entries, archived=archived)}
    return {"entries": [shown[match.pool, match.archived, match.entry.id] for match in matches], "errors": errors}


def _outcome(outcome: Outcome) -> Json:
    return {"changes": [outcome.change.id] if outcome.change else [], "overflowed": bool(outcome.overflow)}


class Addition(BaseModel):
    pool: str
    text: str
    private: bool = False
    archive: bool = False


@router.post("/add")
def add_entry(profile: Chosen, new: Addition) -> Json:
    operation = Operation("add", new.text, private=new.private, archive=new.archive)
    return _outcome(write.write(profile, USER_AT_DASHBOARD, existing_pool(profile, new.pool), [operation]))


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
    return _outcome(write.write(profile, USER_AT_DASHBOARD, existing_pool(profile, change.pool), [operation]))


class Move(BaseModel):
    pool: str
    text: str
    to: str


@router.post("/move")
def move_entry(profile: Chosen, move: Move) -> Json:
    origin, target = existing_pool(profile, move.pool), existing_pool(profile, move.to)
    moved = write.move(profile, USER_AT_DASHBOARD, origin, move.text, target, exact=True)
    return {"changes": [moved.change.id], "overflowed": bool(moved.archived)}
