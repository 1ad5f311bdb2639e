"""Who is speaking, according to Hermes and never to the message: the owner, a group's admin, or someone else."""

import logging
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any, NamedTuple

from ..projects.sessions import chat_key
from ..session.reach import Surface
from . import runtime
from .api import Gateway, Inbound, MessageSource, inbound, lookup
from .surface import DIRECT_CHAT_TYPES, LOCAL_PLATFORMS, LOCAL_ROUTE, NOT_CHATS, exact_platform, is_direct

log = logging.getLogger(__name__)
_YES = ("true", "1", "yes")


def message_source(values: Mapping[str, str], noted: Inbound | None) -> Inbound:
    """Where the message of the session with these values came from.

    Hermes' own object also knows which profile's bot has received the message. But a task may have inherited our note
    of another chat's message, so the note counts only if it agrees with the values.
    """
    source, gateway = noted or (None, None)
    sender = (values.get("PLATFORM"), values.get("CHAT_ID"), values.get("USER_ID", ""))
    if source and (source.platform.value, str(source.chat_id), str(source.user_id or "")) == sender:
        return source, gateway
    rebuilt = SimpleNamespace(
        platform=lookup("Platform")(values["PLATFORM"]),
        chat_id=values["CHAT_ID"],
        thread_id=values.get("THREAD_ID"),
        chat_type=values.get("CHAT_TYPE") or ("dm" if is_direct(values) else "group"),
        user_id=values.get("USER_ID"),
        profile=values.get("PROFILE"),
    )
    return rebuilt, gateway


def _gateway_config(gateway: Gateway | None) -> Any:
    """The current profile's config. A running gateway holds only the config of the profile that started it."""
    return lookup("load_gateway_config")() if gateway is None or runtime.serves_several_profiles() else gateway.config


def is_admin(source: MessageSource, gateway: Gateway | None) -> bool:
    """Whether allow_admin_from, or in a group group_allow_admin_from, names the sender."""
    for_runner, for_config = lookup("policy_for_runner_source"), lookup("policy_for_source")
    if for_runner and gateway:
        policy = for_runner(gateway, source)
    else:
        policy = for_config and for_config(_gateway_config(gateway), source)
    # With nobody named, Hermes treats everybody as an admin.
    return bool(policy and policy.enabled and policy.is_admin(source.user_id))


def _ids(value: object) -> set[str]:
    items = value if isinstance(value, list | tuple | set) else str(value or "").split(",")
    return {str(item).strip() for item in items} - {""}


def _paired_users(source: MessageSource, gateway: Gateway | None) -> set[str]:
    store = getattr(gateway, "pairing_stores", {}).get(getattr(source, "profile", None))
    if store is None and (new_store := lookup("PairingStore")):
        store = new_store()
    return {str(each["user_id"]) for each in store.list_approved(source.platform.value)} if store else {"*"}


def _allowed_users(source: MessageSource, gateway: Gateway | None) -> set[str]:
    """Everyone who may write to the bot on that platform. "*" stands for any number of others."""
    platform, registry = source.platform.value, lookup("platform_registry")
    entry, prefix = registry and registry.get(platform), "QQ" if platform == "qqbot" else platform.upper()
    everyone = (getattr(entry, "allow_all_env", "") or f"{prefix}_ALLOW_ALL_USERS", "GATEWAY_ALLOW_ALL_USERS")
    is_open = any(runtime.variable(name).strip().lower() in _YES for name in everyone)
    if is_open or runtime.variable(f"{prefix}_ALLOWED_ROLES").strip():
        return {"*"}
    lists = (getattr(entry, "allowed_users_env", "") or f"{prefix}_ALLOWED_USERS", "GATEWAY_ALLOWED_USERS")
    extra = getattr(_gateway_config(gateway).platforms.get(source.platform), "extra", None) or {}
    listed = [*(_ids(runtime.variable(name)) for name in lists), _ids(extra.get("allow_from"))]
    return _paired_users(source, gateway).union(*listed)


def is_owner(source: MessageSource, gateway: Gateway | None) -> bool:
    """Whether the sender of a direct chat is its admin, or nobody else is allowed at all. When in doubt, no."""
    try:
        sender = str(source.user_id or "")
        return sender != "*" and (is_admin(source, gateway) or _allowed_users(source, gateway) == {sender})
    except Exception:  # Little of this is Hermes' public API.
        log.exception("hermes-pools cannot tell who owns this chat")
        return False


def sender_is_owner() -> bool:
    """For the turn of a direct chat."""
    try:
        return is_owner(*message_source(runtime.session_values(), inbound.get()))
    except (TypeError, ValueError):  # This Hermes cannot name the platform.
        return False


class Caller(NamedTuple):
    session_id: str | None = None
    chat: str | None = None
    in_group: bool = False
    is_admin: bool = False
    is_owner: bool = False  # Of a direct chat.
    surface: Surface = "local"
    profile: str = ""  # The name of the session's profile, where Hermes gives it.


def find_caller(session_id: str, profile: str) -> Caller:
    """`session_id` and `profile` are what a later Hermes passes to the command."""
    values, noted = runtime.session_values(), inbound.get()
    if values.get("PLATFORM") == LOCAL_ROUTE:  # It has a chat id, but is no chat.
        is_local = exact_platform(LOCAL_ROUTE) in (LOCAL_ROUTE, *LOCAL_PLATFORMS)
        known = session_id or values.get("ID") or None
        return Caller(known, in_group=not is_local, surface="local" if is_local else "other", profile=profile)
    if values.get("PLATFORM") and values.get("CHAT_ID") and (values.get("CHAT_TYPE") or not noted):
        noted = message_source(values, noted)
    if noted is None or noted[0].platform.value in (LOCAL_ROUTE, *LOCAL_PLATFORMS):
        known = session_id or runtime.terminal_session() or (values.get("ID") if values.get("KEY") else None)
        return Caller(known, profile=profile)
    source, gateway = noted
    platform = source.platform.value
    chat = chat_key(platform, source.chat_id, source.thread_id)
    caller = Caller(chat=chat, profile=profile or getattr(source, "profile", None) or "")
    if str(source.chat_type).lower() not in DIRECT_CHAT_TYPES:
        return caller._replace(in_group=True, is_admin=is_admin(source, gateway), surface="group")
    surface: Surface = "other" if platform in NOT_CHATS else "direct chat"
    return caller._replace(is_owner=is_owner(source, gateway), surface=surface)
