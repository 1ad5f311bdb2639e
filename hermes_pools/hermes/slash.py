"""The /pools command."""

from ..actions import review
from ..actions.actor import NotAllowed, OnlyForAdmins, group_member, owner
from ..actions.plain_text import describe_decided, describe_waiting
from ..actions.sessions import session_for_turn, use_project
from ..actions.status import banner, why
from ..base.errors import PoolsError, command
from ..base.text import one_line
from ..pools.names import GLOBAL
from ..pools.profile import Profile
from ..projects.resolve import Resolution
from ..projects.sessions import Session, session_key, sessions
from . import runtime
from .caller import Caller, find_caller
from .interfaces import Inbound
from .session_project import chat_project, first_project

USAGE = "Usage: /pools [use NAME | use none | pending | approve ID|all | reject ID|all]"
_UNKNOWN = "This Hermes does not tell a plugin which session is asking"


def _session(profile: Profile, caller: Caller) -> Session:
    """The session as its next turn will have it."""
    session_id = caller.session_id or ""
    known = sessions(profile).get(session_id) if session_id else None

    def project() -> Resolution:
        return (
            chat_project(profile, in_group=caller.in_group) if caller.chat else first_project(profile, session_id, "")
        )

    return session_for_turn(profile, session_id, caller.chat, known, project, claims=False)


class _Command:
    def __init__(self, profile: Profile, caller: Caller) -> None:
        self.profile, self.caller, self.session = profile, caller, _session(profile, caller)
        self.is_known = bool(caller.chat or caller.session_id)
        if caller.in_group:
            self.actor = group_member("session", self.session.project, is_admin=caller.is_admin)
        else:
            self.actor = owner("session")

    def status(self) -> str:
        project = self.session.project
        lines = banner(self.profile, self.actor, project, self.session.notices).lines("/pools pending")
        if self.actor.is_overheard:
            return "\n".join([*lines, "This chat is bound to it." if project else "This chat has no project."])
        lines.append(why(project, self.session.reason))
        if runtime.ignores_rules():
            lines.append("Memory is off in this session (--ignore-rules).")
        if not self.is_known:
            lines.append(f"{_UNKNOWN}, so this is for the folder that Hermes was started in.")
        return "\n".join(lines)

    def use(self, typed: str) -> str:
        if not self.is_known:
            return f"{_UNKNOWN}, so nothing was changed. Start one with: {command('chat', '--project', 'NAME')}"
        key = self.caller.chat or session_key(self.caller.session_id or "")
        project = use_project(self.profile, self.actor, key, typed)
        outcome = f'uses the project "{project}".' if project else "has no project."
        return f"From the next turn on, this {'chat' if self.caller.chat else 'session'} {outcome}"

    def pending(self) -> str:
        return describe_waiting(review.waiting(self.profile, self.actor))

    def decide(self, typed: str, *, approve: bool) -> str:
        if typed.lower() != "all":
            return describe_decided(review.decide_one(self.profile, self.actor, typed, None, approve=approve))
        if not self.is_known:
            return f'{_UNKNOWN}, so "all" could mean the wrong pool. Give an id from /pools pending.'
        decided = review.decide_pool(self.profile, self.actor, self.session.project or GLOBAL, approve=approve)
        if not decided.writes and review.waiting(self.profile, self.actor):
            return 'Nothing waits in this pool, and "all" stays within it. Give an id from /pools pending.'
        return describe_decided(decided)

    def run(self, verb: str, rest: str) -> str:
        if verb in ("", "status") and not rest:
            return self.status()
        if verb == "pending" and not rest:
            return self.pending()
        if verb == "use" and rest:
            return self.use(rest)
        if verb in ("approve", "reject") and rest:
            return self.decide(rest, approve=verb == "approve")
        return USAGE


def run(text: str, inbound: Inbound | None) -> str:
    verb, _, rest = one_line(text).partition(" ")
    verb, caller = verb.lower(), find_caller(inbound)
    try:
        return _Command(runtime.profile(), caller).run(verb, rest.strip("\"'"))
    except OnlyForAdmins:
        return (
            f"In a group, /pools {verb} is only for those whom group_allow_admin_from names "
            "in this platform's settings in Hermes."
        )
    except (NotAllowed, review.NotWaiting) as error:
        return str(error)
    except PoolsError as error:
        return f"That did not work. The owner can see why with: {command('doctor')}" if caller.in_group else str(error)
