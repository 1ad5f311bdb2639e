"""Which of Hermes' surfaces a session is on, and which project it gets there."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from ..base.paths import expand
from ..base.state_files import PROJECT_VARIABLE
from ..pools.profile import Profile
from ..projects.hermes_records import CronJob, cron_jobs
from ..projects.resolve import Resolution, resolve, working_folder
from ..projects.sessions import chat_key
from ..session.launches import launched_project
from ..session.project import Workspace, requested_project
from ..session.reach import Surface
from . import api, runtime

LOCAL_PLATFORMS = ("cli", "tui", "desktop", "acp")
MOVABLE_PLATFORMS = ("tui", "desktop", "acp")  # Where the user can give a running session another folder.
LOCAL_ROUTE = "local"  # A shared gateway's name for all that is no chat: the owner's clients, but also cron and peers.
IN_A_FOLDER = ("", LOCAL_ROUTE, *LOCAL_PLATFORMS)
API_SERVER = "api_server"
_DIRECT_CHAT_TYPES = ("dm", "direct", "private")
# These have a chat id, and may call themselves direct, but no person is known to be at the other end.
NOT_CHATS = (LOCAL_ROUTE, API_SERVER, "webhook", "msgraph_webhook", "email", "homeassistant", "a2a", "bot_room")


def exact_platform(platform: str) -> str:
    """The platform, or the client behind it where Hermes has only said "local" or nothing."""
    if platform in ("", LOCAL_ROUTE):
        return str(api.call("session_surface") or platform)
    return platform


def chat_type(values: Mapping[str, str]) -> str:
    """Hermes' type for the chat of a session with these values. One that is unknown counts as a group."""
    if values.get("CHAT_TYPE"):
        return values["CHAT_TYPE"]
    parts = values.get("KEY", "").split(":")  # Before 0.22, only the key has it: agent:PROFILE:PLATFORM:TYPE:…
    if len(parts) > 3 and parts[3]:
        return parts[3]
    return "group"


def chat_surface(platform: str, kind: str, chat_id: str) -> Surface:
    """The surface of a gateway's chat, given the type that Hermes has for it."""
    if platform == API_SERVER:
        return "other"
    if kind.lower() not in _DIRECT_CHAT_TYPES:
        return "group"
    if platform in NOT_CHATS:
        return "other"
    if platform == "slack" and not chat_id.startswith("D"):  # Hermes also calls a chat of several people direct.
        return "group"
    return "direct chat"


def _is_chat(platform: str) -> bool:
    """Whether the calling task's session came in through the gateway, and so is in no folder of its own."""
    if platform in IN_A_FOLDER:
        return False
    return bool(runtime.session_values().get("PLATFORM")) or "gateway.run" in sys.modules


def _is_group(platform: str) -> bool:
    """Whether the calling task's chat is a group's, a peer's, or of an unknown kind."""
    values = runtime.session_values()
    if values.get("PLATFORM") == LOCAL_ROUTE:
        return True
    return chat_surface(platform, chat_type(values), values.get("CHAT_ID", "")) == "group"


def surface_of(platform: str) -> Surface:
    """The surface of the calling task's session. `platform` is what Hermes gives to a middleware or a hook."""
    platform = exact_platform(platform)
    if platform == "subagent":
        return "subagent"
    if platform == "cron" or api.call("current_cron_execution"):
        return "cron"
    if platform in LOCAL_PLATFORMS:
        return "local"
    values = runtime.session_values()
    if platform in NOT_CHATS or values.get("PLATFORM") != platform or not values.get("CHAT_ID"):
        return "other"
    return chat_surface(platform, chat_type(values), values["CHAT_ID"])


def is_attended(surface: Surface) -> bool:
    """Whether the owner sits before this session of a shared gateway. A script would read our words as the answer."""
    if surface != "local" or not runtime.in_shared_gateway() or runtime.is_background_review():
        return False
    return getattr(runtime.session_policy(), "source", "") not in ("oneshot", "tool", "kanban")


def chat_of(platform: str) -> str | None:
    """The key of the chat that the calling task's session belongs to, if it is a chat's."""
    values = runtime.session_values()
    if platform in IN_A_FOLDER or values.get("PLATFORM") != platform or not values.get("CHAT_ID"):
        return None
    return chat_key(platform, values["CHAT_ID"], values.get("THREAD_ID"))


def requested_name(profile: Profile, session_id: str = "", platform: str = "") -> str:
    """What HERMES_PROJECT or `chat --project` asks for. A shared gateway's environment is no session's."""
    if not runtime.in_shared_gateway():
        return runtime.variable(PROJECT_VARIABLE)
    if not session_id or exact_platform(platform) not in (LOCAL_ROUTE, "cli", "tui"):
        return ""
    client = runtime.session_values().get("CHAT_ID") or session_id
    return launched_project(profile, session_id, client, runtime.workspace())


def _is_where_the_tui_started(platform: str, folder: Path) -> bool:
    start = os.environ.get("TERMINAL_CWD") or working_folder()
    return platform == "tui" and start is not None and os.path.realpath(start) == os.path.realpath(folder)


def workspace_of(platform: str, task_id: str, *, was_running: bool) -> Workspace | None:
    """The session's folder, on the surfaces where the user can change it."""
    if platform not in MOVABLE_PLATFORMS:
        return None
    folder = runtime.workspace(task_id)
    if folder is None:
        return None
    if was_running or platform == "acp":
        return Workspace(folder, is_chosen=True)
    return Workspace(folder, is_chosen=False, is_start_folder=_is_where_the_tui_started(platform, folder))


def local_folder(platform: str, task_id: str) -> Path | None:
    """The folder of a session in a terminal, the desktop or an editor."""
    if platform in MOVABLE_PLATFORMS:
        return runtime.workspace(task_id)
    return runtime.workspace()


def _project_at(profile: Profile, requested: str, folder: Path | None, why_none: str) -> Resolution:
    """The requested project, or else the folder's."""
    if requested.strip():
        return requested_project(profile, requested)
    if folder is None:
        return Resolution(None, why_none)
    return resolve(profile, folder)


def chat_project(profile: Profile, *, in_group: bool) -> Resolution:
    """The project of an unbound chat. It never comes from the process's folder, which a cron job may have set."""
    unbound = "this chat is not bound to one; /pools use NAME binds it"
    if in_group:  # Only an admin decides what a group gets to see.
        return Resolution(None, unbound)
    configured = expand(str(profile.section("terminal").get("cwd") or ""))
    folder = Path(configured) if os.path.isabs(configured) else None
    return _project_at(profile, requested_name(profile), folder, unbound)


def running_job(profile: Profile, session_id: str) -> CronJob | None:
    """The cron job that this session is a run of."""
    running = getattr(api.call("current_cron_execution"), "job_id", None)
    for job in cron_jobs(profile):
        if job.id == running or session_id.startswith(f"cron_{job.id}_"):
            return job
    return None


def first_project(profile: Profile, session_id: str, platform: str, task_id: str = "") -> Resolution:
    """The project that a new session on this platform starts with."""
    platform = exact_platform(platform)
    if platform == "subagent":
        return Resolution(None, "Hermes did not say whose subagent this is")
    requested = requested_name(profile, session_id, platform)
    if surface_of(platform) == "cron":
        if job := running_job(profile, session_id):
            folder = Path(job.workdir) if os.path.isdir(job.workdir) else None
            return _project_at(profile, requested, folder, "the job has no workdir")
    elif _is_chat(platform):
        return chat_project(profile, in_group=_is_group(platform))
    elif runtime.is_one_shot():
        # Unlike `hermes chat`, it keeps the TERMINAL_CWD of the session that started it.
        here = _project_at(profile, requested, working_folder(), "")
        if here.project or here.root or here.blocked:
            return here
    return _project_at(profile, requested, local_folder(platform, task_id), "the working folder is gone")
