"""Who has typed /pools, according to Hermes and never to the message."""

from typing import NamedTuple

from ..actions.reach import Surface
from ..projects.sessions import chat_key
from . import runtime
from .interfaces import Inbound
from .owner import is_admin, is_owner, message_source
from .surface import DIRECT_CHAT_TYPES, LOCAL_PLATFORMS, LOCAL_ROUTE, NOT_CHATS, exact_platform


class Caller(NamedTuple):
    session_id: str | None = None
    chat: str | None = None
    in_group: bool = False
    is_admin: bool = False
    is_owner: bool = False  # Of a direct chat.
    surface: Surface = "local"
    profile: str = ""  # The name of the session's profile, where Hermes gives it.


def find_caller(inbound: Inbound | None, session_id: str = "", profile: str = "") -> Caller:
    """`session_id` and `profile` are what a later Hermes passes to the command."""
    values = runtime.session_values()
    if values.get("PLATFORM") == LOCAL_ROUTE:  # It has a chat id, but is no chat.
        is_local = exact_platform(LOCAL_ROUTE) in (LOCAL_ROUTE, *LOCAL_PLATFORMS)
        known = session_id or values.get("ID") or None
        return Caller(known, in_group=not is_local, surface="local" if is_local else "other", profile=profile)
    if values.get("PLATFORM") and values.get("CHAT_ID") and (values.get("CHAT_TYPE") or not inbound):
        inbound = message_source(values, inbound)
    if inbound is None or inbound[0].platform.value in (LOCAL_ROUTE, *LOCAL_PLATFORMS):
        known = session_id or runtime.terminal_session() or (values.get("ID") if values.get("KEY") else None)
        return Caller(known, profile=profile)
    source, gateway = inbound
    platform = source.platform.value
    chat = chat_key(platform, source.chat_id, source.thread_id)
    caller = Caller(chat=chat, profile=profile or getattr(source, "profile", None) or "")
    if str(source.chat_type).lower() not in DIRECT_CHAT_TYPES:
        return caller._replace(in_group=True, is_admin=is_admin(source, gateway), surface="group")
    surface: Surface = "other" if platform in NOT_CHATS else "direct chat"
    return caller._replace(is_owner=is_owner(source, gateway), surface=surface)
