"""Every route of the tab. Hermes mounts them at /api/plugins/hermes-pools/, behind its own token."""

from fastapi import APIRouter

from . import changes, entries, overview, project, reviews

router = APIRouter()
for part in (overview, project, entries, changes, reviews):
    router.include_router(part.router)
