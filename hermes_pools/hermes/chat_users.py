"""What Hermes' settings say about a chat platform: who may write to the bot, who is an admin, and who is the owner."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from . import runtime
from .api import ChatMessage, lookup, noted_message
from .surface import chat_type

_ANYONE = "*"
_YES = ("true", "1", "yes")


def _rebuilt_source(values: Mapping[str, str]) -> Any:
    """A stand-in for Hermes' own description of where a message came from."""
    return SimpleNamespace(
        platform=lookup("Platform")(values["PLATFORM"]),
        chat_id=values["CHAT_ID"],
        thread_id=values.get("THREAD_ID"),
        chat_type=chat_type(values),
        user_id=values.get("USER_ID"),
        profile=values.get("PROFILE"),
    )


def current_message() -> ChatMessage:
    """The message that the calling task's session is answering.

    Our note of it is best, as it also says which profile's bot has received it. But a task may have inherited the note
    of another chat's message, so the note counts only if it agrees with the session's values.
    """
    values = runtime.session_values()
    noted = noted_message.get()
    if noted is None:
        return ChatMessage(_rebuilt_source(values), None)
    sender = (values.get("PLATFORM"), values.get("CHAT_ID"), values.get("USER_ID", ""))
    if (noted.platform, str(noted.source.chat_id), noted.sender) == sender:
        return noted
    return ChatMessage(_rebuilt_source(values), noted.gateway)


def message_in(platform: str, chat_id: str) -> ChatMessage:
    """A made-up message in this direct chat, with which to ask for the platform's settings."""
    return ChatMessage(_rebuilt_source({"PLATFORM": platform, "CHAT_ID": chat_id, "CHAT_TYPE": "dm"}), None)


def _is_routed(message: ChatMessage, gateway_config: object) -> bool:
    """Whether the gateway's own bot has received the message, and passed it on to another profile."""
    match_route = lookup("match_profile_route")
    routes = getattr(gateway_config, "profile_routes", None)
    if not (match_route and routes):
        return False
    place = {key: getattr(message.source, key, None) for key in ("guild_id", "chat_id", "thread_id", "parent_chat_id")}
    route = match_route(routes, platform=message.platform, **place)
    return route is not None and route.profile == message.profile


def _config_of_bot(message: ChatMessage) -> Any:
    """The config of the profile that has the bot. A running gateway holds only that of the profile that started it."""
    gateway = message.gateway
    if gateway and (not runtime.serves_several_profiles() or _is_routed(message, gateway.config)):
        return gateway.config
    return lookup("load_gateway_config")()


def admins(message: ChatMessage) -> set[str]:
    """Those whom allow_admin_from names or, for a group, group_allow_admin_from.

    With nobody named, Hermes treats everybody as an admin, and we nobody.
    """
    policy = None
    if message.gateway and (policy_of_gateway := lookup("policy_for_runner_source")):
        policy = policy_of_gateway(message.gateway, message.source)
    elif policy_of_config := lookup("policy_for_source"):
        policy = policy_of_config(_config_of_bot(message), message.source)
    return set(getattr(policy, "admin_user_ids", ()))


def _ids(value: object) -> set[str]:
    """The ids in a list, or in a text with commas."""
    if isinstance(value, list | tuple | set):
        return {str(item).strip() for item in value} - {""}
    return _ids(str(value or "").split(","))


def _paired_users(message: ChatMessage) -> set[str]:
    store = getattr(message.gateway, "pairing_stores", {}).get(message.profile)
    if store is None:
        new_store = lookup("PairingStore")
        if new_store is None:
            return {_ANYONE}
        store = new_store()
    return {str(user["user_id"]) for user in store.list_approved(message.platform)}


def _allowed_users(message: ChatMessage) -> set[str]:
    """Everyone who may write to the bot on that platform."""
    prefix = "QQ" if message.platform == "qqbot" else message.platform.upper()
    registry = lookup("platform_registry")
    registered = registry.get(message.platform) if registry else None
    allow_all = getattr(registered, "allow_all_env", "") or f"{prefix}_ALLOW_ALL_USERS"
    allow_list = getattr(registered, "allowed_users_env", "") or f"{prefix}_ALLOWED_USERS"

    for name in (allow_all, "GATEWAY_ALLOW_ALL_USERS"):
        if runtime.variable(name).strip().lower() in _YES:
            return {_ANYONE}
    if runtime.variable(f"{prefix}_ALLOWED_ROLES").strip():
        return {_ANYONE}

    users = _paired_users(message)
    for name in (allow_list, "GATEWAY_ALLOWED_USERS"):
        users |= _ids(runtime.variable(name))
    settings = _config_of_bot(message).platforms.get(message.source.platform)
    extra = getattr(settings, "extra", None) or {}
    return users | _ids(extra.get("allow_from"))


def owner_id(message: ChatMessage) -> str | None:
    """The owner's user id on the platform of this direct chat: its only admin, or else its only allowed user.

    Nothing says which of several admins is the owner, so none of them is.
    """
    people = admins(message)
    if len(people) != 1:
        people = _allowed_users(message)
    if len(people) != 1 or _ANYONE in people:
        return None
    return people.pop()
