"""What every route needs: the profile that the dashboard has chosen, and errors as answers."""

import json
from collections.abc import Callable, Coroutine, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.routing import APIRoute

from ..base.errors import PoolsError, Refused
from ..base.files import read_bytes
from ..base.installation import suggest_commands_for
from ..base.yaml_files import read_config
from ..hermes.profiles import home_named, scan
from ..pools.actor import owner
from ..pools.operations import OutOfDate
from ..pools.profile import Profile
from ..pools.revision import Full

USER_AT_DASHBOARD = owner("dashboard")
PAGE_SIZE = 50
Item = TypeVar("Item")
Json = dict[str, Any]
Offset = Annotated[int, Query(ge=0, lt=10**9)]
_remembering_scan = lru_cache(maxsize=16_384)(scan)  # The page asks about the same entries again and again.


@lru_cache(maxsize=16)
def _profile_with(home: Path, _config_file: bytes | None) -> Profile:
    """Parsing Hermes' config takes longer than most requests do, so that is done again only if it has changed."""
    return Profile(home, read_config(home / "config.yaml"), _remembering_scan)


def _chosen_profile(profile: str = "") -> Profile:
    home = home_named(profile.strip())
    return _profile_with(home, read_bytes(home / "config.yaml"))


Chosen = Annotated[Profile, Depends(_chosen_profile)]


def refusal_json(error: Exception) -> Json:
    """The cause without any command, and where the next step is taken."""
    if isinstance(error, PoolsError):
        return {"message": error.fact, "see": error.see, "pool": error.pool, "too_big": isinstance(error, Full)}
    return {"message": str(error), "see": "", "pool": "", "too_big": False}


def page_of(items: Sequence[Item], offset: int) -> tuple[Sequence[Item], Json]:
    """The page that starts at `offset`, or the last one if the list has become too short, and JSON of its place."""
    offset = min(offset, max(0, len(items) - 1) // PAGE_SIZE * PAGE_SIZE)
    return items[offset : offset + PAGE_SIZE], {"offset": offset, "total": len(items)}


class _Route(APIRoute):
    """The one place where an expected error becomes an answer."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def answer(request: Request) -> Response:
            try:
                # Not in `_chosen_profile`, which runs in a thread of its own.
                suggest_commands_for(home_named(request.query_params.get("profile", "").strip()))
                return await handle(request)
            except (PoolsError, OSError) as error:
                outdated = isinstance(error, OutOfDate)
                body = json.dumps({"detail": str(error), "out_of_date": outdated, "refusal": refusal_json(error)})
                return Response(body, 409 if isinstance(error, Refused) else 400, media_type="application/json")

        return answer


def new_router() -> APIRouter:
    return APIRouter(route_class=_Route)
