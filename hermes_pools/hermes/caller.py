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
from .api import ChatMessage, lookup, noted_message
from .chat_users import admins, current_message, message_in, owner_id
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


def _is_owners_direct_chat(profile: Profile, message: ChatMessage) -> bool:
    """Whether the owner has sent this message, in a chat in which nobody else has ever written."""
    if not message.sender:
        return False
    senders = note_sender(profile, message.platform, message.source.chat_id, message.sender)
    return senders == {owner_id(message)}


def _is_owners_address(profile: Profile, address: Mapping[str, Any]) -> bool:
    """Whether a cron job's origin or target is the owner's direct chat. Neither says what kind of chat it is."""
    platform = str(address["platform"]).lower()
    chat_id = str(address["chat_id"])
    if platform in NOT_CHATS:
        return False
    # On many platforms, a direct chat has the id of the person in it.
    senders = senders_in(profile, platform, chat_id) or {chat_id}
    return senders == {owner_id(message_in(platform, chat_id))}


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


def _is_owners_alone(profile: Profile, caller: Caller, platform: str, message: ChatMessage | None = None) -> bool:
    """Whether only the owner speaks and reads in this session. When in doubt, no. A subagent has its parent's answer.

    A command brings its `message`. That of a turn is found here.
    """
    if caller.surface == "local" or platform == API_SERVER:  # The server's key is the owner's.
        return True
    try:
        if caller.surface == "cron":
            return _is_owners_job(profile, running_job(profile, caller.session_id or ""))
        if caller.surface == "direct chat":
            return _is_owners_direct_chat(profile, message or current_message())
    except Exception:  # Little of this is Hermes' public API.
        log.exception("hermes-pools cannot tell whose session this is, and takes it for a guest's")
    return False


def caller_of_turn(profile: Profile, session_id: str, platform: str) -> Caller:
    caller = Caller(surface_of(platform), chat=chat_of(platform), session_id=session_id)
    return caller._replace(is_owner=_is_owners_alone(profile, caller, platform))


def _message_of_command() -> ChatMessage | None:
    """The message that has the command, if it was typed in a chat."""
    values = runtime.session_values()
    if values.get("PLATFORM") == LOCAL_ROUTE:  # It has a chat id, but is no chat.
        return None
    message = noted_message.get()
    if values.get("PLATFORM") and values.get("CHAT_ID") and (values.get("CHAT_TYPE") or message is None):
        message = current_message()
    if message and message.platform in (LOCAL_ROUTE, *LOCAL_PLATFORMS):
        return None
    return message


def _caller_outside_chats(session_id: str) -> Caller:
    values = runtime.session_values()
    if values.get("PLATFORM") == LOCAL_ROUTE:
        is_client = exact_platform(LOCAL_ROUTE) in LOCAL_PLATFORMS
        return Caller("local" if is_client else "other", session_id=session_id or values.get("ID") or None)
    known = session_id or runtime.terminal_session()
    if not known and values.get("KEY"):
        known = values.get("ID")
    return Caller("local", session_id=known)


def caller_of_command(session_id: str, profile_name: str) -> Caller:
    """Who has typed /pools. `session_id` and `profile_name` are what a later Hermes passes to the command."""
    message = _message_of_command()
    if message is None:
        caller = _caller_outside_chats(session_id)
        return caller._replace(is_owner=caller.surface == "local", profile=profile_name)
    source = message.source
    caller = Caller(
        chat_surface(message.platform, str(source.chat_type), str(source.chat_id)),
        is_admin=message.sender in admins(message),
        chat=chat_key(message.platform, source.chat_id, source.thread_id),
        profile=profile_name or message.profile or "",
    )
    is_owner = _is_owners_alone(profile_named(caller.profile), caller, message.platform, message)
    return caller._replace(is_owner=is_owner)
