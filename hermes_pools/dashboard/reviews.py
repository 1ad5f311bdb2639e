"""The routes for triage, waiting changes and the history."""

from itertools import islice

from pydantic import BaseModel

from ..base.strings import excerpt
from ..manage import approvals, listing
from ..manage.changes import undo
from ..manage.reports import change_json, mark_made, pending_json
from ..pools.catalog import existing_pool, existing_project
from ..pools.history import Edit, with_undos
from ..pools.names import GLOBAL
from ..projects.selection import pool_in_history
from ..triage.proposals import move_to_projects, preview
from .context import PAGE_SIZE, USER_AT_DASHBOARD, Chosen, Json, Offset, new_router

router = new_router()
_MOST_EDITS = 12  # Of one change. An import may have thousands.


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
    moved = move_to_projects(profile, USER_AT_DASHBOARD, targets, origin, dry_run=not moves.apply)
    budgets = [
        {"name": name, "limit": pool.limit, "before": pool.budget.chars, "after": moved.after[name].budget.chars}
        for name, pool in moved.before.items()
    ]
    return {
        "budgets": budgets,
        "archived": sorted(moved.archived),
        "refused": [f'"{excerpt(text)}" stays. {error}' for text, error in moved.refused.items()],
        "changes": [moved.change.id] if moves.apply and moved.change.edits else [],
    }


@router.get("/waiting")
def waiting(profile: Chosen, offset: Offset = 0) -> Json:
    writes = approvals.waiting(profile, USER_AT_DASHBOARD)
    shown = [
        # Whoever approves must see all that an entry says, and not just its text.
        {**pending_json(write), "details": [(edit.after and edit.after.details) or {} for edit in write.edits]}
        for write in writes[offset : offset + PAGE_SIZE]
    ]
    return {"waiting": shown, "total": len(writes)}


class Verdicts(BaseModel):
    ids: list[str]
    approve: bool


@router.post("/decide")
def decide(profile: Chosen, verdicts: Verdicts) -> Json:
    decided = approvals.decide(profile, USER_AT_DASHBOARD, verdicts.ids, None, approve=verdicts.approve)
    return {"changes": [change.id for change in decided.changes], "refused": list(map(str, decided.refused.values()))}


def _edit_in_full(edit: Edit) -> Json:
    return {
        "pool": edit.pool,
        "archived": edit.archived,
        "before": edit.before and edit.before.in_full,
        "after": edit.after and edit.after.in_full,
        "mark": mark_made(edit),
        "is_private": edit.entries[-1].private,
    }


@router.get("/history")
def history(profile: Chosen, pool: str = "", offset: Offset = 0) -> Json:
    log = listing.log(profile, USER_AT_DASHBOARD, pool_in_history(profile, pool) if pool else None)
    changes = list(islice(log, offset + PAGE_SIZE + 1))
    undone = {change.id for change, undone_by in with_undos(changes) if undone_by}
    shown = [
        {
            **change_json(change.but(edits=[])),
            "edits": [_edit_in_full(edit) for edit in change.edits[:_MOST_EDITS]],
            "pools": change.pools,
            "more": max(0, len(change.edits) - _MOST_EDITS),
            "can_undo": change.id not in undone and not change.purged,
        }
        for change in changes[offset : offset + PAGE_SIZE]
    ]
    return {"changes": shown, "has_more": len(changes) > offset + PAGE_SIZE}


class Undo(BaseModel):
    id: str


@router.post("/undo")
def undo_change(profile: Chosen, change: Undo) -> Json:
    return {"changes": [undo(profile, USER_AT_DASHBOARD, change.id, None).undo.id]}
