"""What Hermes' settings say about a chat platform: who may write to the bot, who is an admin, and who is the owner."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from . import runtime
from .api import Gateway, Inbound, MessageSource, lookup
from .surface import chat_type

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
        chat_type=chat_type(values),
        user_id=values.get("USER_ID"),
        profile=values.get("PROFILE"),
    )
    return rebuilt, gateway


def source_for_chat(platform: str, chat_id: str) -> MessageSource:
    """A stand-in for a message in this direct chat, with which to ask for the platform's settings."""
    source, _ = message_source({"PLATFORM": platform, "CHAT_ID": chat_id, "CHAT_TYPE": "dm"}, None)
    return source


def _is_routed(source: MessageSource, gateway: Gateway) -> bool:
    """Whether the gateway's own bot has received the message, and passed it on to another profile."""
    match_route = lookup("match_profile_route")
    routes = getattr(gateway.config, "profile_routes", None)
    if not (match_route and routes):
        return False
    place = {key: getattr(source, key, None) for key in ("guild_id", "chat_id", "thread_id", "parent_chat_id")}
    route = match_route(routes, platform=source.platform.value, **place)
    return route is not None and route.profile == getattr(source, "profile", None)


def _gateway_config(source: MessageSource, gateway: Gateway | None) -> Any:
    """The config of the profile that has the bot. A running gateway holds only that of the profile that started it."""
    if gateway is None or (runtime.serves_several_profiles() and not _is_routed(source, gateway)):
        return lookup("load_gateway_config")()
    return gateway.config


def _admins(source: MessageSource, gateway: Gateway | None) -> set[str]:
    """Those whom allow_admin_from names or, for a group, group_allow_admin_from."""
    for_runner, for_config = lookup("policy_for_runner_source"), lookup("policy_for_source")
    if for_runner and gateway:
        policy = for_runner(gateway, source)
    else:
        policy = for_config and for_config(_gateway_config(source, gateway), source)
    return set(getattr(policy, "admin_user_ids", ()))


def is_admin(source: MessageSource, gateway: Gateway | None) -> bool:
    """With nobody named, Hermes treats everybody as an admin, and we nobody."""
    return str(source.user_id) in _admins(source, gateway)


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
    extra = getattr(_gateway_config(source, gateway).platforms.get(source.platform), "extra", None) or {}
    listed = [*(_ids(runtime.variable(name)) for name in lists), _ids(extra.get("allow_from"))]
    return _paired_users(source, gateway).union(*listed)


def owner_id(source: MessageSource, gateway: Gateway | None) -> str | None:
    """The owner's user id on the platform of this direct chat: its only admin, or else its only allowed user.

    Nothing says which of several admins is the owner, so none of them is.
    """
    people = _admins(source, gateway)
    if len(people) != 1:
        people = _allowed_users(source, gateway)
    if len(people) != 1 or "*" in people:
        return None
    return people.pop()
