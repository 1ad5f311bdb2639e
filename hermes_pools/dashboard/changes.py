"""The routes that change entries."""

from typing import Literal

from pydantic import BaseModel, Field, JsonValue

from ..base.errors import Refused
from ..manage.entries import Outcome, write
from ..manage.publishing import published_if_moved
from ..manage.reports import KEYS_DROPPED, describe_repeat, why_narrowed
from ..manage.tidy import Shown, settle_pair, similar_to_adds
from ..pools.audiences import Audience
from ..pools.catalog import existing_pool, existing_project
from ..pools.comparing import fact_digest
from ..pools.moves import move_one
from ..pools.operations import Operation, OutOfDate, checked_keys
from ..pools.profile import Profile
from ..pools.scopes import checked_patterns
from ..pools.store import read_pool
from ..stale.check import check, fix
from .context import USER_AT_DASHBOARD, Chosen, Json, new_router
from .entries import narrowed_json, one_entry_json, with_remarks

router = new_router()


def _outcome_json(profile: Profile, outcome: Outcome) -> Json:
    return {
        "changes": [outcome.change.id] if outcome.change else [],
        "narrowed": list(map(why_narrowed, outcome.narrowed)),
        **one_entry_json(profile, outcome.pool.name, outcome.touched[-1].after),
    }


class Keys(BaseModel):
    """As in the tool: empty means unchanged, and "none" clears."""

    topic: str = ""
    when: list[str] = []
    stop: list[str] = []
    until: str = ""
    audience: Audience | None = None

    @property
    def checked(self) -> dict[str, JsonValue]:
        return checked_keys(topic=self.topic, when=self.when, stop=self.stop, until=self.until)


class Addition(Keys):
    pool: str
    text: str
    private: bool = False
    archive: bool = False
    paths: list[str] = []
    shown: Audience | None = None  # The audience that the page showed, where the user has chosen none.


def _audience_to_ask_for(profile: Profile, name: str, new: Addition) -> Audience | None:
    """None leaves it to the setting, which is right only if that gives the audience that the page showed."""
    if new.private:
        return "private"
    if new.audience:
        return new.audience
    if new.shown != profile.default_audience(name):
        return new.shown
    pool = read_pool(profile, name)
    is_loaded = fact_digest(new.text) in {fact_digest(entry.text) for entry in pool.loaded}
    if is_loaded or pool.is_in_archive(new.text):
        return new.shown  # The setting changes no entry that exists.
    return None


@router.post("/add")
def add_entry(profile: Chosen, new: Addition) -> Json:
    pool = existing_pool(profile, new.pool)
    audience = _audience_to_ask_for(profile, pool, new)
    operation = Operation("add", new.text, audience=audience, archive=new.archive, paths=new.paths, keys=new.checked)
    outcome = write(profile, USER_AT_DASHBOARD, pool, [operation])
    [(before, after)] = outcome.touched
    repeated = {"repeated": describe_repeat(before, after)} if before and after else {}
    return {**_outcome_json(profile, outcome), **repeated}


@router.post("/similar")
def similar_entries(profile: Chosen, new: Addition) -> Json:
    """This changes nothing. It is posted so that a text which is never saved is in no log of addresses."""
    name = existing_pool(profile, new.pool)
    [found] = similar_to_adds(profile, USER_AT_DASHBOARD, name, [Operation("add", new.text)])
    return {"entries": with_remarks(profile, name, found)}


class Picked(BaseModel):
    id: str
    seen: str = Field(min_length=1)  # The entry's fingerprint when the page showed it.


class EntryChange(Picked, Keys):
    pool: str
    action: Literal["replace", "remove", "confirm", "private", "public", "audience", "archive", "restore", "paths"]
    text: str = ""
    paths: list[str] = []
    archive: bool = False  # For a new text that does not fit.
    whole: bool = False  # The entry also gets these paths, and is loaded unless `archive` is set.


@router.post("/change")
def change_entry(profile: Chosen, change: EntryChange) -> Json:
    keys = change.checked
    is_archived_after = None
    if change.whole or change.archive:
        is_archived_after = change.archive
    if change.whole:
        keys["paths"] = [*checked_patterns(change.paths)] or None
    operation = Operation(
        change.action,
        change.text,
        change.id,
        change.audience,
        is_archived_after=is_archived_after,
        paths=change.paths,
        keys=keys,
        seen=change.seen,
        settles_pairs=False,  # Pairs have buttons of their own.
    )
    return _outcome_json(profile, write(profile, USER_AT_DASHBOARD, existing_pool(profile, change.pool), [operation]))


class Settlement(BaseModel):
    pool: str
    keep: list[Picked] = Field(min_length=1)
    remove: list[Picked] = []


@router.post("/settle")
def settle(profile: Chosen, pair: Settlement) -> Json:
    keep = [Shown(each.id, each.seen) for each in pair.keep]
    remove = [Shown(each.id, each.seen) for each in pair.remove]
    change = settle_pair(profile, USER_AT_DASHBOARD, existing_project(profile, pair.pool), keep, remove)
    return {"changes": [change.id] if change.edits else []}


class Correction(Picked):
    pool: str


@router.post("/correct")
def correct_entry(profile: Chosen, wanted: Correction) -> Json:
    """What `check --fix` does, for one entry."""
    [report] = check(profile, USER_AT_DASHBOARD, [existing_project(profile, wanted.pool)])
    fixes = fix(profile, USER_AT_DASHBOARD, [each for each in report.findings if each.entry.fingerprint == wanted.seen])
    if fixes.refused:
        raise Refused(*fixes.refused.values())
    if fixes.change is None:
        raise OutOfDate()
    return {"changes": [fixes.change.id]}


class PlannedMoves(BaseModel):
    pool: str
    targets: dict[str, str]  # A pool for each entry's whole text.


@router.post("/publishing")
def publishing(profile: Chosen, planned: PlannedMoves) -> Json:
    """The repositories that these moves would give each text to. This changes nothing."""
    targets = {text: existing_pool(profile, pool) for text, pool in planned.targets.items()}
    published = published_if_moved(profile, USER_AT_DASHBOARD, existing_pool(profile, planned.pool), targets)
    return {"published": [{"text": text, "repositories": each} for text, each in published.items()]}


class Move(BaseModel):
    pool: str
    text: str
    to: str
    seen: str = ""  # The entry's fingerprint when the page said what the move would publish.


def _is_as_shown(profile: Profile, origin: str, seen: str) -> bool:
    pool = read_pool(profile, origin)
    if any(entry.fingerprint == seen for entry in pool.loaded):
        return True
    return any(entry.fingerprint == seen for entry in pool.archived)


@router.post("/move")
def move_entry(profile: Chosen, wanted: Move) -> Json:
    origin, target = existing_pool(profile, wanted.pool), existing_pool(profile, wanted.to)
    if wanted.seen and not _is_as_shown(profile, origin, wanted.seen):
        raise OutOfDate()
    moved = move_one(profile, USER_AT_DASHBOARD, origin, wanted.text, target, exact=True)
    arrived = next((edit.after for edit in moved.change.edits if edit.pool == target and edit.after), None)
    notes = []
    if moved.has_dropped_keys:
        notes.append(KEYS_DROPPED)
    return {
        "changes": [moved.change.id],
        "notes": notes,
        "narrowed": narrowed_json(moved.change),
        **one_entry_json(profile, target, arrived),
    }
