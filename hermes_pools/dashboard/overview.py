"""The routes about the pools as a whole, and about what a session gets from them."""

from pathlib import Path

from pydantic import BaseModel

from ..base.errors import command
from ..base.paths import expand, real_path, short_path
from ..bridge.overview import Bridged
from ..bridge.sync import Options, sync_at
from ..manage import attention, listing, setup
from ..manage.folders import link_typed_folder, take_back_link
from ..manage.readings import readings
from ..manage.reports import pool_json
from ..pools import pending
from ..pools.catalog import existing_project
from ..pools.names import BUILT_IN
from ..pools.profile import Profile
from ..projects.bindings import folders_of, is_isolated
from ..projects.resolve import resolve_current, working_folder
from ..session import why
from ..session.preview import new_session_in, try_in
from ..session.trial import Question
from .context import USER_AT_DASHBOARD, Chosen, Json, new_router

router = new_router()


@router.get("/pools")
def pools(profile: Chosen) -> Json:
    """The same as `list --json`."""
    summaries = listing.list_pools(profile, USER_AT_DASHBOARD, resolve_current(profile, working_folder()))
    return {"pools": list(map(pool_json, summaries))}


def _bridge_json(each: Bridged) -> Json:
    return {
        "repository": short_path(each.bridge.root),
        "personal": each.state.is_personal,
        "synced": each.run.succeeded,
        "error": each.run.error,
    }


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
    concerns = attention.concerns(profile, USER_AT_DASHBOARD) + attention.repeats(profile, USER_AT_DASHBOARD)
    return {"concerns": [concern._asdict() for concern in concerns]}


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
    links = [str(linked.root)] if linked.is_new else []
    return {"changes": [], "links": links, "folder": short_path(linked.root), "overruled_by": linked.overruled_by}


class NewLink(BaseModel):
    id: str  # Its folder.


@router.post("/undo-link")
def undo_link(profile: Chosen, link: NewLink) -> Json:
    take_back_link(profile, USER_AT_DASHBOARD, link.id)
    return {"changes": []}


class BridgedFolder(BaseModel):
    folder: Path


@router.post("/sync")
def sync_again(profile: Chosen, bridged: BridgedFolder) -> Json:
    [(_, report)] = sync_at(profile, USER_AT_DASHBOARD, real_path(bridged.folder), Options())
    if report.status == 2:
        return {"changes": [], "error": report.urgent[-1]}
    return {"changes": [], "error": "", "notes": report.lines_with_reasons[-1:]}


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
    written: str = ""


@router.post("/why")
def would_come(profile: Chosen, trial: Trial) -> Json:
    """The same as `why --json`. A file's path starts in the project's folder."""
    start = _folder(profile, project := existing_project(profile, trial.pool), trial.folder)
    file = (start or Path.home()) / expand(trial.file) if trial.file else None
    question = Question(trial.message, trial.command, trial.error, file, trial.fact, trial.written)
    return why.as_json(try_in(profile, USER_AT_DASHBOARD, project, start, question))
