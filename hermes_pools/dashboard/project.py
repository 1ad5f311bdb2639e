"""The routes for what one project could gain: from past conversations, from its sources and from its archive."""

from pydantic import BaseModel

from ..base.errors import PoolsError, command
from ..learning.overview import facts_to_share, share, unread_at_a_glance
from ..manage import attention
from ..manage.publishing import teams_that_get
from ..pools.catalog import existing_project, selector
from ..pools.operations import OutOfDate
from ..session.whole_archive import describe_effects, restore_all
from ..stale.check import check
from .context import USER_AT_DASHBOARD, Chosen, Json, new_router
from .entries import entry_json

router = new_router()
_MOST_UNREAD = 100  # Counting opens each conversation.


@router.get("/project")
def offers(profile: Chosen, pool: str) -> Json:
    project = existing_project(profile, pool)
    concerns = attention.concerns(profile, USER_AT_DASHBOARD, [project])
    learnt = facts_to_share(profile, project)
    as_shared = [entry.declared_for("team") for entry in learnt]
    unread = unread_at_a_glance(profile, project, most=_MOST_UNREAD)
    return {
        "unread": unread,
        "has_more_unread": unread == _MOST_UNREAD,
        "learn": command("learn", *selector(project)),
        "sources": [concern._asdict() for concern in concerns if concern.kind == "source"],
        "learnt": [entry_json(project, entry) for entry in learnt],
        "teams": teams_that_get(profile, USER_AT_DASHBOARD, project, as_shared) if learnt else [],
    }


class Project(BaseModel):
    pool: str


class Sharing(Project):
    seen: set[str]  # The fingerprints of the facts that the page showed.


@router.post("/share")
def share_learnt(profile: Chosen, wanted: Sharing) -> Json:
    project = existing_project(profile, wanted.pool)
    shown = [entry for entry in facts_to_share(profile, project) if entry.fingerprint in wanted.seen]
    if not shown or len(shown) != len(wanted.seen):
        raise OutOfDate()
    change = share(profile, USER_AT_DASHBOARD, project, shown).change
    return {"changes": [change.id] if change else []}


class Loading(Project):
    apply: bool = False


@router.post("/restore-all")
def load_archive(profile: Chosen, wanted: Loading) -> Json:
    project = existing_project(profile, wanted.pool)
    restored = restore_all(profile, USER_AT_DASHBOARD, project, dry_run=not wanted.apply)
    return {
        "changes": [restored.change.id] if wanted.apply and restored.entries else [],
        "count": len(restored.entries),
        "chars": restored.pool.budget.chars,
        "effects": describe_effects(profile, USER_AT_DASHBOARD, restored),
    }


@router.post("/check")
def check_now(profile: Chosen, wanted: Project) -> Json:
    [report] = check(profile, USER_AT_DASHBOARD, [existing_project(profile, wanted.pool)])
    if report.error:
        raise PoolsError(report.error)
    notes = [f"Only dates and sources were checked, since {report.skipped}."] if report.skipped else []
    return {"changes": [], "count": len(report.findings), "notes": notes}
