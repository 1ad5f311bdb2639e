"""The /pools command."""

import os
from types import SimpleNamespace
from typing import Any, NamedTuple

from ..pools import pending
from ..pools.catalog import existing_project
from ..pools.errors import PoolsError, command
from ..pools.names import GLOBAL, NONE, name_key
from ..pools.profile import Profile
from ..projects.sessions import Chosen, Session, chat_key, choices, session_key, sessions
from . import hermes, review
from .banner import banner, why
from .binding import chat_choice, current_session, from_choice
from .installation import lookup

USAGE = "Usage: /pools [use NAME | use none | pending | approve ID|all | reject ID|all]"
_UNKNOWN = "This Hermes does not tell a plugin which session is asking"


class Caller(NamedTuple):
    """Who is asking, according to Hermes and never to the message."""

    session_id: str | None = None
    chat: str | None = None
    in_group: bool = False
    is_admin: bool = False


def _is_group_admin(source: Any, gateway: Any) -> bool:
    policy_for = lookup("gateway.slash_access", "policy_for_source")
    load = lookup("gateway.config", "load_gateway_config")
    config = getattr(gateway, "config", None) or (load and load())
    policy = policy_for and policy_for(config, source)
    # With nobody named, Hermes treats everybody as an admin.
    return bool(policy and policy.enabled and policy.is_admin(source.user_id))


def _caller(inbound: tuple[Any, Any] | None) -> Caller:
    values = hermes.session_values()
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
        return Caller(hermes.terminal_session() or (values.get("ID") if values.get("KEY") else None))
    in_group = str(source.chat_type).lower() not in ("dm", "direct", "private")
    chat = chat_key(source.platform.value, source.chat_id, source.thread_id)
    return Caller(None, chat, in_group, in_group and _is_group_admin(source, gateway))


def _session(profile: Profile, caller: Caller) -> Session:
    """The session as its next turn will have it."""
    if caller.chat:
        return current_session(
            profile, "", "", from_choice(profile, chat_choice(profile, in_group=caller.in_group)), caller.chat
        )
    known = sessions(profile).get(caller.session_id) if caller.session_id else None
    return current_session(profile, caller.session_id or "", "", known, None)


def _status(profile: Profile, caller: Caller) -> str:
    session = _session(profile, caller)
    shown = banner(profile, session.project, session.notices)
    if caller.in_group:  # Reasons and problems name folders and other projects.
        trouble = [f"Something needs the owner's attention: {command('status')}"] if shown.problems else []
        waiting = pending.count(profile, session.project) if session.project else 0
        lines = shown._replace(problems=trouble, waiting=waiting).lines("/pools pending")
        return "\n".join([*lines, "This chat is bound to it." if session.project else "This chat has no project."])
    lines = [*shown.lines("/pools pending"), why(session.project, session.reason)]
    if hermes.ignores_rules():
        lines.append("Memory is off in this session (--ignore-rules).")
    if not (caller.chat or caller.session_id):
        lines.append(f"{_UNKNOWN}, so this is for the folder that Hermes was started in.")
    return "\n".join(lines)


def _use(profile: Profile, caller: Caller, typed: str) -> str:
    key = caller.chat or (caller.session_id and session_key(caller.session_id))
    if not key:
        return f"{_UNKNOWN}, so nothing was changed. Start one with: {command('chat', '--project', 'NAME')}"
    try:
        project = None if name_key(typed) == NONE else existing_project(profile, typed)
    except PoolsError:
        if caller.in_group:
            return f"There is no such project. Its owner can see the names with: {command('list')}"
        raise
    choices(profile).put(key, Chosen(project=project, token=os.urandom(8).hex()))
    what = "chat" if caller.chat else "session"
    return f"From the next turn on, this {what} " + (f'uses the project "{project}".' if project else "has no project.")


def _review(profile: Profile, caller: Caller, verb: str, typed: str) -> str:
    project = _session(profile, caller).project
    writes = [] if caller.in_group and not project else pending.waiting(profile, project if caller.in_group else None)
    if verb == "pending":
        return review.describe(writes)
    if typed.lower() != "all":
        return review.decide(profile, review.pick(writes, typed), approve=verb == "approve")[0]
    if not (caller.chat or caller.session_id):
        return f'{_UNKNOWN}, so "all" could mean the wrong pool. Give an id from /pools pending.'
    here = [held for held in writes if name_key(held.pool) == name_key(project or GLOBAL)]
    if writes and not here:
        return 'Nothing waits in this pool, and "all" stays within it. Give an id from /pools pending.'
    return review.decide(profile, here, approve=verb == "approve")[0]


def run(text: str, inbound: tuple[Any, Any] | None) -> str:
    verb, _, rest = " ".join(text.split()).partition(" ")
    verb, rest = verb.lower(), rest.strip("\"'")
    profile, caller = hermes.profile(), _caller(inbound)
    if verb in ("", "status") and not rest:
        action = None
    elif (verb in ("use", "approve", "reject") and rest) or (verb == "pending" and not rest):
        action = verb
    else:
        return USAGE
    if action and caller.in_group and not caller.is_admin:
        return (
            f"In a group, /pools {action} is only for those whom group_allow_admin_from names "
            "in this platform's settings in Hermes."
        )
    try:
        if action is None:
            return _status(profile, caller)
        return _use(profile, caller, rest) if action == "use" else _review(profile, caller, action, rest)
    except review.NotWaiting as error:
        return str(error)
    except PoolsError as error:
        return f"That did not work. The owner can see why with: {command('doctor')}" if caller.in_group else str(error)
