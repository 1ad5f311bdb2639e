"""Which project a new Hermes session gets, on each of Hermes' surfaces."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from ..base.paths import expand
from ..pools.profile import Profile
from ..projects.hermes_records import cron_jobs
from ..projects.resolve import Resolution, resolve_current
from ..projects.sessions import chat_key
from . import runtime

LOCAL_PLATFORMS = ("", "cli", "tui", "desktop", "acp")


def chat_of(platform: str, values: Mapping[str, str]) -> str | None:
    """The key of the chat that a session belongs to, if it is a chat's."""
    if platform in LOCAL_PLATFORMS or values.get("PLATFORM") != platform or not values.get("CHAT_ID"):
        return None
    return chat_key(platform, values["CHAT_ID"], values.get("THREAD_ID"))


def chat_project(profile: Profile, *, in_group: bool) -> Resolution:
    """The project of an unbound chat. It never comes from the process's folder, which a cron job may have set."""
    unbound = "this chat is not bound to one; /pools use NAME binds it"
    if in_group:  # Only an admin decides what a group gets to see.
        return Resolution(None, unbound)
    folder = expand(str(profile.section("terminal").get("cwd") or ""))
    return resolve_current(profile, Path(folder) if os.path.isabs(folder) else None, unbound)


def first_project(profile: Profile, session_id: str, platform: str) -> Resolution:
    values = runtime.session_values()
    if platform == "subagent":
        return Resolution(None, "Hermes did not say whose subagent this is")
    if platform == "cron":
        for job in cron_jobs(profile):
            if session_id.startswith(f"cron_{job.id}_"):
                folder = job.workdir
                return resolve_current(
                    profile, Path(folder) if os.path.isdir(folder) else None, "the job has no workdir"
                )
    elif platform not in LOCAL_PLATFORMS and (values.get("PLATFORM") or "gateway.run" in sys.modules):
        is_direct = platform == "api_server" or "dm" in values.get("KEY", "").split(":")[:4]
        return chat_project(profile, in_group=not is_direct)
    return resolve_current(profile, runtime.agent_folder())
