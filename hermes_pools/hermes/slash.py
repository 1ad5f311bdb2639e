"""The /pools command."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..base.errors import NothingToUndo, PoolsError, command
from ..base.installation import has_named_profiles
from ..base.paths import real_path, short_path
from ..base.strings import counted, excerpt, hanging, one_line, printable
from ..manage import approvals, changes, folders, listing
from ..manage.reports import (
    describe_decided,
    describe_entry,
    describe_found,
    describe_undone,
    describe_waiting,
)
from ..pools.actor import NotAllowed, OnlyForAdmins, group_member, owner, person_in_session
from ..pools.names import GLOBAL
from ..pools.profile import Profile
from ..pools.search.find import search
from ..projects.resolve import Resolution
from ..projects.selection import reachable_pool
from ..projects.sessions import Session, session_key, sessions
from ..session.banner import banner, describe_choice
from ..session.guests import HOW_TO_BE_KNOWN
from ..session.project import access_of, session_for_turn, use_project
from ..session.reach import Reach
from ..session.trial import Question, try_out
from ..session.why import describe, last_session
from . import runtime
from .caller import Caller
from .profiles import profile_named
from .surface import chat_project, first_project, requested_name

USAGE = (
    "Usage: /pools [list | show [NAME] | search TEXT | why [TEXT] | use NAME | use none | init [NAME] | undo [ID] | "
    "pending | approve ID|all | reject ID|all]"
)
_UNKNOWN = "This Hermes does not tell a plugin which session is asking"
_TRY_A_MESSAGE = "To try a message: /pools why TEXT"
_MOST_MATCHES = 20
_READING = ("list", "show", "search", "why")


def _session(profile: Profile, caller: Caller) -> Session:
    """The session as its next turn will have it."""
    session_id = caller.session_id or ""
    known = sessions(profile).get(session_id) if session_id else None

    def find_project() -> Resolution:
        if caller.chat:
            return chat_project(profile, in_group=caller.surface == "group")
        return first_project(profile, session_id, "")

    requested = requested_name(profile, session_id)
    return session_for_turn(profile, session_id, caller.chat, known, find_project, claims=False, requested=requested)


class _Command:
    """One /pools command. Each verb has a method, which returns the answer."""

    def __init__(self, profile: Profile, caller: Caller) -> None:
        self.profile = profile
        self.caller = caller
        self.knows_session = bool(caller.chat or caller.session_id)
        self.session = _session(profile, caller)
        self.project = self.session.project
        self.access = access_of(self.session, caller.surface, is_owner=caller.is_owner)
        if caller.surface == "group":
            self.actor = group_member("session", self.project, is_admin=caller.is_admin)
        else:
            person = person_in_session("session", self.project, may_manage=caller.is_owner or caller.is_admin)
            self.actor = self.access.restrict(profile, person)
        self.decider = self.actor
        if caller.is_owner:  # They decide writes and start projects even where the session reaches no other.
            self.decider = owner("session")._replace(hidden=self.access.hidden_projects(profile))

    def _why_no_reach(self) -> str:
        if self.session.is_declined:
            return "It reaches no other project, since it was set to none."
        if self.caller.surface == "direct chat":
            return HOW_TO_BE_KNOWN
        if self.caller.surface == "group":
            return "A group reaches no other project."
        return "This kind of session reaches no other project."

    def status(self) -> str:
        lines = banner(self.profile, self.decider, self.access, self.session.notices).lines("/pools pending")
        if not self.actor.is_guest:
            lines.append(describe_choice(self.project, self.session.reason))
        elif self.project:
            lines.append("This chat is bound to it.")
        else:
            lines.append("This chat has no project.")

        if self.access.reach is not Reach.ALL:
            lines.append(self._why_no_reach())
        elif self.session.arrived:
            lines.append(printable(f"Facts have also arrived from: {', '.join(self.session.arrived)}."))

        if not self.actor.is_guest:
            if runtime.ignores_rules():
                lines.append("Memory is off in this session (--ignore-rules).")
            if not self.knows_session:
                lines.append(f"{_UNKNOWN}, so this is for the folder that Hermes was started in.")
        return "\n".join(lines)

    def list_pools(self) -> str:
        lines = []
        for pool in listing.list_pools(self.profile, self.actor, Resolution(self.project, "")):
            if pool.error:
                line = f"{pool.name} cannot be read"
            else:
                line = f"{pool.name} [{pool.budget}], {counted(pool.entries, 'entry')}"
            if pool.archived:
                line += f", {pool.archived:,} archived"
            if pool.active:
                line += " (this session)"
            lines.append(printable(line))
        if self.access.reach is not Reach.ALL:
            lines.append(self._why_no_reach())
        return "\n".join(lines)

    def show(self, typed: str) -> str:
        if typed:
            name = reachable_pool(self.profile, self.actor, typed)
        elif self.project:
            name = self.project
        else:
            return "This session has no project. Name a pool: /pools show NAME"
        pool = listing.show(self.profile, self.actor, name)
        return "\n".join([printable(pool.title), *map(describe_entry, pool.loaded)])

    def search(self, text: str) -> str:
        matches, errors = search(self.profile, self.actor, text, None)
        lines = []
        for match in matches[:_MOST_MATCHES]:
            lines.append(hanging(f"{match.pool}: ", describe_found(match.entry)))
        if not matches:
            lines.append(f'Nothing has "{excerpt(text)}" in it.')
        if len(matches) > _MOST_MATCHES:
            lines.append(f"And {len(matches) - _MOST_MATCHES:,} more. Search for more words.")
        if errors:
            lines.append(f"{counted(len(errors), 'pool')} could not be read: {command('doctor')}")
        return "\n".join(lines)

    def why(self, text: str) -> str:
        if text:
            return describe(try_out(self.profile, self.access, Question(message=text)))
        if not self.knows_session and self.caller.surface != "local":  # It must not learn what another was given.
            return f"{_UNKNOWN}. {_TRY_A_MESSAGE}"
        given = last_session(self.profile, self.actor, self.project, self.caller.session_id, self.caller.chat)
        if not given:
            return f"No fact is on record for this session. {_TRY_A_MESSAGE}"
        return describe(given)

    def _check_profile_is_known(self) -> None:
        """Refuse a change that could go to the wrong profile. The desktop has several in one process."""
        if not (self.knows_session or self.caller.profile) and has_named_profiles(self.profile.home):
            raise NotAllowed(
                f"{_UNKNOWN}, so the change could go to the wrong profile, and nothing was changed. "
                f"Make it in a terminal: {command('-p', 'PROFILE', '--help')}"
            )

    def undo(self, typed: str) -> str:
        if not typed:  # An id belongs to one profile.
            self._check_profile_is_known()
        original, undone, _ = changes.undo(self.profile, self.actor, typed or None, None)
        return describe_undone(original, undone)

    def use(self, typed: str) -> str:
        if not self.knows_session:
            return f"{_UNKNOWN}, so nothing was changed. Start one with: {command('chat', '--project', 'NAME')}"
        key = self.caller.chat or session_key(self.caller.session_id or "")
        project = use_project(self.profile, self.decider, key, typed)
        place = "chat" if self.caller.chat else "session"
        if project is None:
            return f"From the next turn on, this {place} has no project."
        return f'From the next turn on, this {place} uses the project "{project}".'

    def init(self, typed: str) -> str:
        """With a name, start a project that has no folder. Without one, make the session's folder a project."""
        if typed:
            self._check_profile_is_known()
            pool = folders.init_without_folder(self.profile, self.decider, typed, must_be_new=True)
            answer = f'Started the project "{pool}", which has no folder.'
        else:
            folder = None
            if self.caller.surface == "local" and self.knows_session:
                folder = runtime.workspace()
            if folder is None or real_path(folder) == real_path(Path.home()):
                return "This session is in no folder that could be a project. Give a name: /pools init NAME"
            registered = folders.init(self.profile, self.decider, real_path(folder), None, with_marker=True)
            assert registered
            pool = registered.pool
            answer = f'{short_path(folder)} uses the pool "{pool}".'
        if self.knows_session:
            answer += f" {self.use(pool)}"
        return printable(answer)

    def pending(self) -> str:
        return describe_waiting(approvals.waiting(self.profile, self.decider))

    def decide(self, typed: str, *, approve: bool) -> str:
        if typed.lower() != "all":
            return describe_decided(approvals.decide(self.profile, self.decider, [typed], None, approve=approve))
        if not self.knows_session:
            return f'{_UNKNOWN}, so "all" could mean the wrong pool. Give an id from /pools pending.'
        decided = approvals.decide_pool(self.profile, self.decider, self.project or GLOBAL, approve=approve)
        if not decided.writes and approvals.waiting(self.profile, self.decider):
            return 'Nothing waits in this pool, and "all" stays within it. Give an id from /pools pending.'
        return describe_decided(decided)

    def _method_for(self, verb: str, words: str) -> Callable[[], str] | None:
        """What answers this verb with these words. None if they do not go together."""
        words_optional = {"show": self.show, "why": self.why, "init": self.init, "undo": self.undo}
        if verb in words_optional:
            return partial(words_optional[verb], words)
        if not words:
            return {"list": self.list_pools, "pending": self.pending}.get(verb)
        if verb in ("approve", "reject"):
            return partial(self.decide, words, approve=verb == "approve")
        if verb == "search":
            return partial(self.search, words)
        if verb == "use":
            return partial(self.use, words)
        return None

    def run(self, verb: str, words: str) -> str:
        if verb in ("", "status") and not words:
            return self.status()
        method = self._method_for(verb, words)
        if method is None:
            return USAGE
        is_open_to_anyone = verb in _READING and self.caller.surface == "direct chat"
        if not is_open_to_anyone:
            self.actor.check_may_manage()
        return method()


def run(text: str, caller: Caller) -> str:
    """The answer to /pools with this text after it."""
    verb, _, rest = one_line(text).partition(" ")
    verb = verb.lower()
    try:
        return _Command(profile_named(caller.profile), caller).run(verb, rest.strip("\"'"))
    except OnlyForAdmins:
        if caller.surface == "group":
            return (
                f"In a group, /pools {verb} is only for those whom group_allow_admin_from names "
                "in this platform's settings in Hermes."
            )
        return (
            f"Only the owner or an admin can do that: /pools {verb} is only for those whom allow_admin_from names "
            "in this platform's settings in Hermes."
        )
    except (NotAllowed, NothingToUndo, approvals.NotWaiting) as error:
        return str(error)
    except PoolsError as error:
        if not caller.is_owner:  # It may name a folder or another project.
            return f"That did not work. The owner can see why with: {command('doctor')}"
        return printable(str(error))
