"""The routes that only look at the pools as a whole."""

from contextlib import suppress

from ..base.errors import PROGRAM, PoolsError
from ..base.paths import short_path
from ..bridge.overview import Bridged, bridged
from ..manage import attention, listing
from ..manage.listing import PoolSummary
from ..manage.reports import pool_json
from ..pools import pending
from ..pools.catalog import existing_project
from ..pools.profile import Profile
from ..projects.resolve import Resolution, resolve_current, working_folder
from ..session.banner import what_the_model_sees
from .context import USER_AT_DASHBOARD, Chosen, Json, new_router

router = new_router()


def _summaries(profile: Profile) -> list[PoolSummary]:
    return listing.list_pools(profile, USER_AT_DASHBOARD, resolve_current(profile, working_folder()))


@router.get("/pools")
def pools(profile: Chosen) -> Json:
    """The same as `list --json`."""
    return {"pools": list(map(pool_json, _summaries(profile)))}


def _bridge_json(each: Bridged) -> Json:
    where = {"repository": short_path(each.bridge.root), "upstream": each.bridge.upstream}
    return {**where, "synced": each.run.succeeded, "error": each.run.error}


@router.get("/overview")
def overview(profile: Chosen) -> Json:
    bridges = []
    with suppress(PoolsError):  # /attention reports that.
        bridges = bridged(profile, USER_AT_DASHBOARD)
    summaries = listing.list_pools(profile, USER_AT_DASHBOARD, Resolution(None, "the dashboard is in no project"))
    rows = [
        {
            **pool_json(row),
            "folders": list(map(short_path, row.folders)),
            "bridges": [_bridge_json(each) for each in bridges if row.name in each.pools],
        }
        for row in summaries
    ]
    waiting = sum(pending.count(profile, row.name) for row in summaries)
    return {"pools": rows, "waiting": waiting, "when_full": profile.settings.when_full, "program": PROGRAM}


@router.get("/attention")
def needs_attention(profile: Chosen) -> Json:
    return {"concerns": [concern._asdict() for concern in attention.concerns(profile, USER_AT_DASHBOARD)]}


@router.get("/block")
def block(profile: Chosen, pool: str) -> Json:
    return {"block": what_the_model_sees(profile, USER_AT_DASHBOARD, existing_project(profile, pool))}
