"""Whether the sender of a direct chat is the owner, by Hermes' own settings for that platform."""

import logging
import os
from collections.abc import Mapping

from . import runtime
from .lookup import lookup
from .plugin import inbound

log = logging.getLogger(__name__)
_YES = ("true", "1", "yes")


def _setting(name: str) -> str:
    """A gateway that serves several profiles keeps each one's variables apart."""
    get_secret = lookup("agent.secret_scope", "get_secret")
    return str((get_secret and get_secret(name)) or os.environ.get(name) or "").strip()


def _ids(value: object) -> set[str]:
    items = value if isinstance(value, list | tuple | set) else str(value or "").split(",")
    return {str(item).strip() for item in items} - {""}


def _allowed_users(platform: str, extra: Mapping[str, object]) -> set[str]:
    """Everyone who may write to the bot there. "*" stands for any number of others."""
    registry = lookup("gateway.platform_registry", "platform_registry")
    entry, prefix = registry and registry.get(platform), "QQ" if platform == "qqbot" else platform.upper()
    everyone = (getattr(entry, "allow_all_env", "") or f"{prefix}_ALLOW_ALL_USERS", "GATEWAY_ALLOW_ALL_USERS")
    if any(_setting(name).lower() in _YES for name in everyone) or _setting(f"{prefix}_ALLOWED_ROLES"):
        return {"*"}
    lists = (getattr(entry, "allowed_users_env", "") or f"{prefix}_ALLOWED_USERS", "GATEWAY_ALLOWED_USERS")
    store = lookup("gateway.pairing", "PairingStore")
    paired = {str(each["user_id"]) for each in store().list_approved(platform)} if store else {"*"}
    return paired.union(*(_ids(_setting(name)) for name in lists), _ids(extra.get("allow_from")))


def is_owner(platform: str, user_id: str | None) -> bool:
    """Whether allow_admin_from names this user, or nobody else is allowed at all. When in doubt, no."""
    gateway = (inbound.get() or (None, None))[1]
    try:
        config = getattr(gateway, "config", None) or lookup("gateway.config", "load_gateway_config")()
        settings = {key.value: value for key, value in config.platforms.items()}.get(platform)
        extra = getattr(settings, "extra", None) or {}
        sender = str(user_id or "")
        return sender != "*" and (
            sender in _ids(extra.get("allow_admin_from")) or _allowed_users(platform, extra) == {sender}
        )
    except Exception:  # None of this is Hermes' public API.
        log.exception("hermes-pools cannot tell who owns this chat")
        return False


def sender_is_owner() -> bool:
    values = runtime.session_values()
    return is_owner(values.get("PLATFORM", ""), values.get("USER_ID"))
