"""Who has typed /pools, according to Hermes and never to the message."""

from types import SimpleNamespace
from typing import NamedTuple

from ..actions.reach import Surface
from ..projects.sessions import chat_key
from . import runtime
from .interfaces import Gateway, Inbound, MessageSource
from .lookup import lookup
from .owner import is_owner
from .surface import DIRECT_CHAT_TYPES, LOCAL_PLATFORMS, LOCAL_ROUTE, NOT_CHATS, exact_platform


class Caller(NamedTuple):
    session_id: str | None = None
    chat: str | None = None
    in_group: bool = False
    is_admin: bool = False
    is_owner: bool = False  # Of a direct chat.
    surface: Surface = "local"


def _is_group_admin(source: MessageSource, gateway: Gateway | None) -> bool:
    policy_for = lookup("gateway.slash_access", "policy_for_source")
    load = lookup("gateway.config", "load_gateway_config")
    config = getattr(gateway, "config", None) or (load and load())
    policy = policy_for and policy_for(config, source)
    # With nobody named, Hermes treats everybody as an admin.
    return bool(policy and policy.enabled and policy.is_admin(source.user_id))


def find_caller(inbound: Inbound | None) -> Caller:
    values = runtime.session_values()
    if values.get("PLATFORM") == LOCAL_ROUTE:  # It has a chat id, but is no chat.
        is_local = exact_platform(LOCAL_ROUTE) in (LOCAL_ROUTE, *LOCAL_PLATFORMS)
        return Caller(values.get("ID") or None, in_group=not is_local, surface="local" if is_local else "other")
    source, gateway = inbound or (None, None)
    if values.get("PLATFORM") and values.get("CHAT_ID") and (values.get("CHAT_TYPE") or not source):
        source = SimpleNamespace(
            platform=lookup("gateway.config", "Platform")(values["PLATFORM"]),
            chat_id=values["CHAT_ID"],
            thread_id=values.get("THREAD_ID"),
            chat_type=values.get("CHAT_TYPE") or "group",
            user_id=values.get("USER_ID"),
        )
    if source is None:
        return Caller(runtime.terminal_session() or (values.get("ID") if values.get("KEY") else None))
    in_group = str(source.chat_type).lower() not in DIRECT_CHAT_TYPES
    chat = chat_key(source.platform.value, source.chat_id, source.thread_id)
    if in_group:
        return Caller(None, chat, in_group=True, is_admin=_is_group_admin(source, gateway), surface="group")
    platform = source.platform.value
    return Caller(
        None,
        chat,
        is_owner=is_owner(platform, source.user_id),
        surface="other" if platform in NOT_CHATS else "direct chat",
    )
