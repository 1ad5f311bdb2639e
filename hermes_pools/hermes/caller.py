"""Who a session is for. One question decides what it gets: is it known to be the owner's alone?

`_is_owners_alone` answers it, for a turn and for /pools alike. Any other session is a guest's.
"""

import logging
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..pools.profile import Profile
from ..projects.hermes_records import CronJob
from ..projects.sessions import chat_key, note_sender, senders_in
from ..session.reach import Surface
from . import runtime
from .api import Inbound, inbound, lookup
from .chat_users import is_admin, message_source, owner_id, source_for_chat
from .profiles import profile_named
from .surface import (
    API_SERVER,
    LOCAL_PLATFORMS,
    LOCAL_ROUTE,
    NOT_CHATS,
    chat_of,
    chat_surface,
    exact_platform,
    running_job,
    surface_of,
)

log = logging.getLogger(__name__)


class Caller(NamedTuple):
    """The source of a turn or a command, according to Hermes and never to the message. By default, a guest."""

    surface: Surface = "other"
    is_owner: bool = False  # Whether the session is known to be the owner's alone.
    is_admin: bool = False  # Whether Hermes' settings name the sender of a command as an admin of its chat.
    chat: str | None = None
    session_id: str | None = None
    profile: str = ""  # The name of the session's profile, where Hermes gives it.


def _is_owners_direct_chat(profile: Profile, message: Inbound) -> bool:
    """Whether the owner has sent this message, in a chat in which nobody else has ever written."""
    source, gateway = message
    sender = str(source.user_id or "")
    if not sender:
        return False
    senders = note_sender(profile, source.platform.value, source.chat_id, sender)
    return senders == {owner_id(source, gateway)}


def _is_owners_address(profile: Profile, address: Mapping[str, Any]) -> bool:
    """Whether a cron job's origin or target is the owner's direct chat. Neither says what kind of chat it is."""
    platform, chat_id = str(address["platform"]).lower(), str(address["chat_id"])
    if platform in NOT_CHATS:
        return False
    # On many platforms, a direct chat has the id of the person in it.
    senders = senders_in(profile, platform, chat_id) or {chat_id}
    return senders == {owner_id(source_for_chat(platform, chat_id), None)}


def _is_owners_job(profile: Profile, job: CronJob | None) -> bool:
    """Whether a job is the owner's, and its output stays on this machine or goes to their direct chat alone."""
    if job is None:
        return False
    origin = job.record.get("origin")
    is_from_a_chat = origin and origin["platform"] not in (API_SERVER, LOCAL_ROUTE, *LOCAL_PLATFORMS)
    if origin and is_from_a_chat and not _is_owners_address(profile, origin):
        return False
    if job.deliver in ("", "local"):
        return True
    targets = lookup("_resolve_delivery_targets")(job.record)
    if not targets:
        return job.deliver == "origin"  # It has none, so Hermes only saves the output.
    return len(targets) == 1 and _is_owners_address(profile, targets[0])


def _is_owners_alone(profile: Profile, caller: Caller, platform: str, message: Inbound | None = None) -> bool:
    """Whether only the owner speaks and reads in this session. When in doubt, no. A subagent has its parent's answer.

    A command brings its `message`. That of a turn is found here.
    """
    if caller.surface == "local" or platform == API_SERVER:  # The server's key is the owner's.
        return True
    try:
        if caller.surface == "cron":
            return _is_owners_job(profile, running_job(profile, caller.session_id or ""))
        if caller.surface == "direct chat":
            return _is_owners_direct_chat(profile, message or message_source(runtime.session_values(), inbound.get()))
    except Exception:  # Little of this is Hermes' public API.
        log.exception("hermes-pools cannot tell whose session this is, and takes it for a guest's")
    return False


def caller_of_turn(profile: Profile, session_id: str, platform: str) -> Caller:
    caller = Caller(surface_of(platform), chat=chat_of(platform, runtime.session_values()), session_id=session_id)
    return caller._replace(is_owner=_is_owners_alone(profile, caller, platform))


def _place_of_command(session_id: str) -> tuple[Caller, Inbound | None]:
    """Where /pools was typed and, in a chat, its message."""
    values, message = runtime.session_values(), inbound.get()
    if values.get("PLATFORM") == LOCAL_ROUTE:  # It has a chat id, but is no chat.
        caller = Caller(session_id=session_id or values.get("ID") or None)
        if exact_platform(LOCAL_ROUTE) in LOCAL_PLATFORMS:
            caller = caller._replace(surface="local")
        return caller, None
    if values.get("PLATFORM") and values.get("CHAT_ID") and (values.get("CHAT_TYPE") or not message):
        message = message_source(values, message)
    if message is None or message[0].platform.value in (LOCAL_ROUTE, *LOCAL_PLATFORMS):
        known = session_id or runtime.terminal_session()
        if not known and values.get("KEY"):
            known = values.get("ID")
        return Caller("local", session_id=known), None
    source, gateway = message
    platform = source.platform.value
    caller = Caller(
        chat_surface(platform, str(source.chat_type), str(source.chat_id)),
        is_admin=is_admin(source, gateway),
        chat=chat_key(platform, source.chat_id, source.thread_id),
        profile=getattr(source, "profile", None) or "",
    )
    return caller, message


def caller_of_command(session_id: str, profile_name: str) -> Caller:
    """`session_id` and `profile_name` are what a later Hermes passes to the command."""
    caller, message = _place_of_command(session_id)
    profile_name = profile_name or caller.profile
    platform = ""
    if message:
        platform = message[0].platform.value
    is_owner = _is_owners_alone(profile_named(profile_name), caller, platform, message)
    return caller._replace(is_owner=is_owner, profile=profile_name)
