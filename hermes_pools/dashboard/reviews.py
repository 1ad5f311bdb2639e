"""The routes for triage, waiting changes and the history."""

from collections.abc import Sequence
from itertools import islice

from pydantic import BaseModel

from ..base.errors import PoolsError, Unreadable
from ..bridge.conflicts import Conflict, Keep, NoSuchConflict, Version, resolve
from ..manage import approvals, attention, listing
from ..manage.changes import undo
from ..manage.readings import reading, readings
from ..manage.reports import change_json, describe_overflow, mark_made, pending_json
from ..pools.catalog import existing_pool, existing_project
from ..pools.comparing import folded
from ..pools.history import Change, Edit, with_undos
from ..pools.names import GLOBAL
from ..pools.operations import OutOfDate
from ..pools.pending import PendingWrite
from ..pools.profile import Profile
from ..pools.reopening import can_reopen, rejections
from ..pools.store import Pool
from ..projects.selection import pool_in_history
from ..triage.proposals import move_to_projects, preview
from .context import PAGE_SIZE, USER_AT_DASHBOARD, Chosen, Json, Offset, new_router, page_of, refusal_json
from .differences import sides_json
from .entries import narrowed_json

router = new_router()
_MOST_EDITS = 12  # Of one change in the list of changes. An import may have thousands.


def _budget_json(before: Pool, after: Pool) -> Json:
    return {"name": before.name, "limit": before.limit, "before": before.budget.chars, "after": after.budget.chars}


@router.get("/triage")
def proposals(profile: Chosen, pool: str = GLOBAL) -> Json:
    found = preview(profile, USER_AT_DASHBOARD, existing_pool(profile, pool)).proposals
    return {
        "proposals": [
            {"text": each.entry.text, "project": each.project, "why": each.why, "candidates": each.candidates}
            for each in found
        ]
    }


class Moves(BaseModel):
    pool: str
    targets: dict[str, str]  # A project for each entry's whole text.
    apply: bool = False


@router.post("/triage")
def move_entries(profile: Chosen, moves: Moves) -> Json:
    origin = existing_pool(profile, moves.pool)
    targets = {text: existing_project(profile, project) for text, project in moves.targets.items()}
    chosen = [entry for entry in reading(profile, USER_AT_DASHBOARD, origin).entries if entry.text in targets]
    moved = move_to_projects(profile, USER_AT_DASHBOARD, targets, origin, dry_run=not moves.apply)
    leaving = [entry for entry in chosen if entry.text not in moved.refused]
    remarks = attention.remarks(profile, USER_AT_DASHBOARD, origin, leaving)
    return {
        "budgets": [_budget_json(pool, moved.after[name]) for name, pool in moved.before.items()],
        "archived": sorted(moved.archived),
        "published_in": sorted({place for each in remarks for place in each.published_in}),
        "refusals": [{**refusal_json(error), "text": text} for text, error in moved.refused.items()],
        "changes": [moved.change.id] if moves.apply and moved.change.edits else [],
        "narrowed": narrowed_json(moved.change),
    }


def _conflicts_by_write(profile: Profile, writes: Sequence[PendingWrite]) -> dict[str, Conflict]:
    """By the id of each waiting write that would bring one of a conflict's texts."""
    bridges = attention.readable_bridges(profile, USER_AT_DASHBOARD)
    found = {}
    for read in readings(profile, USER_AT_DASHBOARD, list({write.pool for write in writes})):
        for conflict in attention.conflicts(read, bridges):
            for version in conflict.versions:
                if version.write:
                    found[version.write.id] = conflict
    return found


def _author(version: Version | None) -> str | None:
    if version is None:
        return None
    if version.is_mine:
        return "you"
    return version.author or "another machine"


def _conflict_json(conflict: Conflict) -> Json:
    """Each list has mine, and then theirs. The side that has removed the entry is null."""
    versions = conflict.mine, conflict.theirs
    mine, theirs = (version.entry if version else None for version in versions)
    return {
        "id": conflict.id,
        "cause": conflict.cause,
        "sides": sides_json(mine, theirs),
        "authors": list(map(_author, versions)),
    }


@router.get("/conflicts")
def list_conflicts(profile: Chosen, pool: str, entry: str = "") -> Json:
    """The open conflicts of a pool, or only those of its entry with this id."""
    read = reading(profile, USER_AT_DASHBOARD, existing_pool(profile, pool))
    found = []
    for conflict in attention.conflicts(read, attention.readable_bridges(profile, USER_AT_DASHBOARD)):
        if not entry or any(version.is_here and version.entry.id == entry for version in conflict.versions):
            found.append(_conflict_json(conflict))
    return {"conflicts": found}


class Resolution(BaseModel):
    id: str
    keep: Keep


@router.post("/resolve")
def resolve_conflict(profile: Chosen, wanted: Resolution) -> Json:
    try:
        resolved = resolve(profile, USER_AT_DASHBOARD, wanted.id, wanted.keep)
    except NoSuchConflict:  # The page has shown it, so it was decided elsewhere.
        raise OutOfDate() from None
    notes = []
    if resolved.no_room:
        notes.append(f"Your pool is unchanged, and the kept text waits after that sync. {resolved.no_room.fact}")
    return {"changes": [resolved.change.id], "notes": notes, "narrowed": narrowed_json(resolved.change)}


def _waiting_json(write: PendingWrite, conflict: Conflict | None) -> Json:
    return {
        **pending_json(write),
        "differences": [
            {"sides": sides_json(edit.before, edit.after), "archived": edit.archived} for edit in write.edits
        ],
        "conflict": conflict and _conflict_json(conflict),
    }


def _has_words(write: PendingWrite, words: str) -> bool:
    """Whether each of the words is in the write's texts, keys, author or note."""
    parts = [write.author, write.note]
    for edit in write.edits:
        parts += [side.in_full for side in (edit.before, edit.after) if side]
    searched = folded(" ".join(parts))
    return all(word in searched for word in folded(words).split())


def _rejections_json(profile: Profile, pool: str | None) -> list[Json]:
    found = []
    for decision, writes in rejections(profile).items():
        first = writes[0]
        if pool in (None, first.pool):
            text = _text_of(first)
            found.append({"id": decision, "pool": first.pool, "text": text, "count": len(writes)})
    return sorted(found, key=lambda each: (each["pool"], each["text"]))


def _text_of(write: PendingWrite) -> str:
    sides = (edit.after or edit.before for edit in write.edits)
    return next((side.text for side in sides if side), "")


@router.get("/waiting")
def waiting(profile: Chosen, offset: Offset = 0, pool: str = "", words: str = "") -> Json:
    """One page of the waiting changes that have these words, the ids of all, and the rejections that can be undone."""
    unreadable: list[Unreadable] = []
    name = existing_pool(profile, pool) if pool else None
    writes = approvals.waiting(profile, USER_AT_DASHBOARD, name, unreadable)
    if words:
        writes = [write for write in writes if _has_words(write, words)]
    page, where = page_of(writes, offset)
    conflicts = _conflicts_by_write(profile, writes)
    return {
        "waiting": [_waiting_json(write, conflicts.get(write.id)) for write in page],
        "ids": [write.id for write in writes if write.id not in conflicts],  # A conflict is decided by itself.
        "errors": list(map(str, unreadable)),
        "rejections": _rejections_json(profile, name),
        **where,
    }


class Choice(BaseModel):
    ids: list[str]
    approve: bool
    archive: bool = False  # With `approve`: the new texts go to the archive.
    dry_run: bool = False


@router.post("/decide")
def decide(profile: Chosen, choice: Choice) -> Json:
    decided = approvals.decide_chosen(
        profile,
        USER_AT_DASHBOARD,
        choice.ids,
        ("archive" if choice.archive else "approve") if choice.approve else "reject",
        dry_run=choice.dry_run,
    )
    if decided.refused and not decided.writes:
        raise PoolsError("No waiting change is among the chosen ones. They were decided meanwhile.", see="waiting")
    texts = {write.id: _text_of(write) for write in decided.writes}
    return {
        "changes": [change.id for change in decided.changes],
        "decisions": decided.kept,
        "narrowed": narrowed_json(*decided.changes),
        "notes": [describe_overflow(pool, entries) for pool, entries in decided.overflow.items()],
        "budgets": [_budget_json(before, after) for before, after in decided.pools],
        "refusals": [
            {**refusal_json(error), "id": key, "text": texts.get(key, "")} for key, error in decided.refused.items()
        ],
    }


def _edit_in_full(edit: Edit) -> Json:
    return {
        "pool": edit.pool,
        "archived": edit.archived,
        "sides": sides_json(edit.before, edit.after),
        "mark": mark_made(edit),
    }


def _change_json(profile: Profile, change: Change, edits: Sequence[Edit], *, is_undone: bool) -> Json:
    return {
        **change_json(change.with_changes(edits=[])),
        "edits": list(map(_edit_in_full, edits)),
        "pools": change.pools,
        "authors": change.authors,
        "more": len(change.edits) - len(edits),
        "can_undo": not is_undone and not change.purged,
        "undo_rejects": change.action == "approve" and not can_reopen(profile, change.id),
    }


@router.get("/history")
def history(profile: Chosen, pool: str = "", offset: Offset = 0) -> Json:
    log = listing.log(profile, USER_AT_DASHBOARD, pool_in_history(profile, pool) if pool else None)
    changes = list(islice(with_undos(log), offset + PAGE_SIZE + 1))
    shown = [
        _change_json(profile, change, change.edits[:_MOST_EDITS], is_undone=bool(undone_by))
        for change, undone_by in changes[offset : offset + PAGE_SIZE]
    ]
    return {"changes": shown, "has_more": len(changes) > offset + PAGE_SIZE}


@router.get("/past-change")
def past_change(profile: Chosen, id: str, offset: Offset = 0) -> Json:
    """One change, with a page of its edits."""
    for change, undone_by in with_undos(listing.log(profile, USER_AT_DASHBOARD, None)):
        if change.id == id:
            page, where = page_of(change.edits, offset)
            return {"change": _change_json(profile, change, page, is_undone=bool(undone_by)), **where}
    raise PoolsError("The history no longer has that change.", see="history")


class ById(BaseModel):
    id: str


@router.post("/undo")
def undo_change(profile: Chosen, change: ById) -> Json:
    return {"changes": [undo(profile, USER_AT_DASHBOARD, change.id, None).undo.id]}


@router.post("/reopen")
def reopen_decision(profile: Chosen, decision: ById) -> Json:
    """Let the writes of a decision wait again. An approval has the id of its change, which is undone first."""
    return {"changes": [], "reopened": approvals.reopen(profile, USER_AT_DASHBOARD, decision.id)}
