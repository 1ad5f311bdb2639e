"""Which of Hermes' surfaces a session is on."""

from collections.abc import Mapping

from ..base.hermes_modules import is_loaded
from ..session.reach import Surface
from . import api, runtime

LOCAL_PLATFORMS = ("cli", "tui", "desktop", "acp")
LOCAL_ROUTE = "local"  # A shared gateway's name for all that is no chat: the owner's clients, but also cron and peers.
IN_A_FOLDER = ("", LOCAL_ROUTE, *LOCAL_PLATFORMS)
DIRECT_CHAT_TYPES = ("dm", "direct", "private")
# These have a chat id, and may call themselves direct, but no person is known to be at the other end.
NOT_CHATS = (LOCAL_ROUTE, "api_server", "webhook", "msgraph_webhook", "email", "homeassistant", "a2a", "bot_room")


def exact_platform(platform: str) -> str:
    """The platform, or the client behind it where Hermes has only said "local" or nothing."""
    return str(api.call("session_surface") or platform) if platform in ("", LOCAL_ROUTE) else platform


def is_direct(values: Mapping[str, str]) -> bool:
    """Before 0.22, only the session's key has the chat's type: agent:PROFILE:PLATFORM:TYPE:…"""
    kind = values.get("CHAT_TYPE") or "".join(values.get("KEY", "").split(":")[3:4])
    return kind.lower() in DIRECT_CHAT_TYPES


def is_chat(platform: str) -> bool:
    """Whether the calling task's session came in through the gateway, and so is in no folder of its own."""
    if platform in (*IN_A_FOLDER, "cron", "subagent") or api.call("current_cron_execution"):
        return False
    return bool(runtime.session_values().get("PLATFORM")) or is_loaded("gateway.run")


def is_group(platform: str) -> bool:
    """Whether others than one person may read the calling task's session. A chat of unknown kind counts as a group."""
    if not is_chat(platform):
        return False
    values = runtime.session_values()
    is_peer = values.get("PLATFORM") == LOCAL_ROUTE
    return is_peer or not (platform == "api_server" or is_direct(values))


def is_overheard(platform: str) -> bool:
    """Whether the session must go without private entries. Only who has its key can call the API server."""
    return is_group(platform) or (is_chat(platform) and platform in NOT_CHATS and platform != "api_server")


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
    return "direct chat" if is_direct(values) else "group"


def is_attended(surface: Surface) -> bool:
    """Whether the owner sits before this session of a shared gateway. A script would read our words as the answer."""
    if surface != "local" or not runtime.in_shared_gateway() or runtime.is_background_review():
        return False
    return getattr(runtime.session_policy(), "source", "") not in ("oneshot", "tool", "kanban")
