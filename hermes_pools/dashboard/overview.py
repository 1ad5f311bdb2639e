"""The routes about the pools as a whole, and about what a session gets from them."""

from pathlib import Path

from pydantic import BaseModel

from ..base.errors import command
from ..base.paths import expand, short_path
from ..bridge.overview import Bridged
from ..bridge.sync import Options, sync_at
from ..manage import attention, listing, setup
from ..manage.folders import link_typed_folder
from ..manage.readings import readings
from ..manage.reports import pool_json
from ..pools import pending
from ..pools.catalog import existing_project
from ..pools.names import BUILT_IN
from ..pools.profile import Profile
from ..projects.bindings import folders_of, is_isolated
from ..projects.resolve import resolve_current, working_folder
from ..session import why
from ..session.preview import new_session_in
from ..session.reach import Reach, SessionAccess
from ..session.trial import Question, try_out
from .context import USER_AT_DASHBOARD, Chosen, Json, new_router

router = new_router()


@router.get("/pools")
def pools(profile: Chosen) -> Json:
    """The same as `list --json`."""
    summaries = listing.list_pools(profile, USER_AT_DASHBOARD, resolve_current(profile, working_folder()))
    return {"pools": list(map(pool_json, summaries))}


def _bridge_json(each: Bridged) -> Json:
    where = {"repository": short_path(each.bridge.root), "upstream": each.bridge.upstream}
    return {**where, "synced": each.run.succeeded, "error": each.run.error}


@router.get("/overview")
def overview(profile: Chosen) -> Json:
    bridges = attention.readable_bridges(profile, USER_AT_DASHBOARD)
    summaries = [each.summary for each in readings(profile, USER_AT_DASHBOARD)]
    waiting = pending.counts(profile, [row.name for row in summaries])
    rows = [
        {
            **pool_json(row),
            "folders": list(map(short_path, row.folders)),
            "bridges": [_bridge_json(each) for each in bridges if row.name in each.pools],
            "isolated": row.name not in BUILT_IN and is_isolated(profile, row.name),
            "audience": profile.default_audience(row.name),
            "waiting": waiting.get(row.name, 0),
        }
        for row in summaries
    ]
    when_full = profile.settings.when_full
    return {"pools": rows, "waiting": sum(waiting.values()), "when_full": when_full, "program": command()}


@router.get("/attention")
def needs_attention(profile: Chosen) -> Json:
    return {"concerns": [concern._asdict() for concern in attention.concerns(profile, USER_AT_DASHBOARD)]}


@router.post("/setup")
def set_up(profile: Chosen) -> Json:
    setup.set_up(profile)
    return {"changes": []}


class NewPlace(BaseModel):
    pool: str
    folder: str


@router.post("/link")
def link_folder(profile: Chosen, place: NewPlace) -> Json:
    linked = link_typed_folder(profile, USER_AT_DASHBOARD, place.folder, place.pool)
    return {"changes": [], "folder": short_path(linked.root), "overruled_by": linked.overruled_by}


class BridgedFolder(BaseModel):
    folder: Path


@router.post("/sync")
def sync_again(profile: Chosen, bridged: BridgedFolder) -> Json:
    [(_, report)] = sync_at(profile, USER_AT_DASHBOARD, bridged.folder, Options())
    return {"changes": [], "error": report.urgent[-1] if report.status == 2 else ""}


def _folder(profile: Profile, project: str, chosen: str) -> Path | None:
    """The one of the project's folders that the page has chosen, or else the first that is there."""
    folders = [folder for folder in folders_of(profile, project) if folder.is_dir()]
    return next((folder for folder in folders if short_path(folder) == chosen), folders[0] if folders else None)


@router.get("/block")
def block(profile: Chosen, pool: str, folder: str = "") -> Json:
    start = _folder(profile, project := existing_project(profile, pool), folder)
    preview = new_session_in(profile, USER_AT_DASHBOARD, project, start)
    return {
        **preview._asdict(),
        "folder": short_path(start) if start else "",
        "is_set_up": attention.is_set_up(profile),
    }


class Trial(BaseModel):
    pool: str
    folder: str = ""
    message: str = ""
    command: str = ""
    file: str = ""
    error: str = ""
    fact: str = ""


@router.post("/why")
def would_come(profile: Chosen, trial: Trial) -> Json:
    """The same as `why --json`. A file's path starts in the project's folder."""
    start = _folder(profile, project := existing_project(profile, trial.pool), trial.folder)
    file = (start or Path.home()) / expand(trial.file) if trial.file else None
    access = SessionAccess(project, Reach.ALL, str(start or ""))
    question = Question(trial.message, trial.command, trial.error, file, trial.fact)
    return why.as_json(try_out(profile.working_in(start), access, question))
