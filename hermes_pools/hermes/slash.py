"""The /pools command."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..base.errors import NothingToUndo, PoolsError, command
from ..base.installation import has_named_profiles
from ..base.paths import real_path, short_path
from ..base.strings import counted, excerpt, hanging, one_line, printable
from ..manage import approvals, changes, folders, listing
from ..manage.reports import describe_decided, describe_entry, describe_undone, describe_waiting, with_audience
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
from ..session.why import describe, last_session, trial
from . import runtime
from .caller import Caller
from .profiles import profile_named
from .runtime import workspace
from .surface import chat_project, first_project, requested_name

USAGE = (
    "Usage: /pools [list | show [NAME] | search TEXT | why [TEXT] | use NAME | use none | init [NAME] | undo [ID] | "
    "pending | approve ID|all | reject ID|all]"
)
_UNKNOWN = "This Hermes does not tell a plugin which session is asking"
_TRY_A_MESSAGE = "To try a message: /pools why TEXT"
_MOST_MATCHES = 20
_NO_REACH = {
    "direct chat": HOW_TO_BE_KNOWN,
    "group": "A group reaches no other project.",
    "other": "This kind of session reaches no other project.",
}
_READING = ("list", "show", "search", "why")


def _session(profile: Profile, caller: Caller) -> Session:
    """The session as its next turn will have it."""
    session_id = caller.session_id or ""
    known = sessions(profile).get(session_id) if session_id else None

    def project() -> Resolution:
        if caller.chat:
            return chat_project(profile, in_group=caller.surface == "group")
        return first_project(profile, session_id, "")

    requested = requested_name(profile, session_id)
    return session_for_turn(profile, session_id, caller.chat, known, project, claims=False, requested=requested)


class _Command:
    def __init__(self, profile: Profile, caller: Caller) -> None:
        self.profile, self.caller, self.session = profile, caller, _session(profile, caller)
        self.is_known = bool(caller.chat or caller.session_id)
        self.access = access_of(self.session, caller.surface, is_owner=caller.is_owner)
        project = self.session.project
        if caller.surface == "group":
            self.actor = group_member("session", project, is_admin=caller.is_admin)
        else:
            person = person_in_session("session", project, may_manage=caller.is_owner or caller.is_admin)
            self.actor = self.access.restrict(profile, person)
        self.decider = self.actor
        if caller.is_owner:  # They decide writes and start projects even where the session reaches no other.
            self.decider = owner("session")._replace(hidden=self.access.hidden_projects(profile))

    def _reach(self) -> list[str]:
        if self.access.reach is Reach.ALL:
            arrived = self.session.arrived
            return [printable(f"Facts have also arrived from: {', '.join(arrived)}.")] if arrived else []
        if self.session.is_declined:
            return ["It reaches no other project, since it was set to none."]
        return [_NO_REACH.get(self.caller.surface, _NO_REACH["other"])]

    def status(self) -> str:
        project = self.session.project
        lines = banner(self.profile, self.decider, self.access, self.session.notices).lines("/pools pending")
        if self.actor.is_guest:
            return "\n".join(
                [*lines, "This chat is bound to it." if project else "This chat has no project.", *self._reach()]
            )
        lines += [describe_choice(project, self.session.reason), *self._reach()]
        if runtime.ignores_rules():
            lines.append("Memory is off in this session (--ignore-rules).")
        if not self.is_known:
            lines.append(f"{_UNKNOWN}, so this is for the folder that Hermes was started in.")
        return "\n".join(lines)

    def list_pools(self) -> str:
        lines = []
        for pool in listing.list_pools(self.profile, self.actor, Resolution(self.session.project, "")):
            state = "cannot be read" if pool.error else f"[{pool.budget}], {counted(pool.entries, 'entry')}"
            state += f", {pool.archived:,} archived" if pool.archived else ""
            lines.append(printable(f"{pool.name} {state}{' (this session)' if pool.active else ''}"))
        return "\n".join(lines + ([] if self.access.reach is Reach.ALL else self._reach()))

    def show(self, typed: str) -> str:
        if not (typed or self.session.project):
            return "This session has no project. Name a pool: /pools show NAME"
        name = reachable_pool(self.profile, self.actor, typed) if typed else self.session.project or ""
        pool = listing.show(self.profile, self.actor, name)
        return "\n".join([printable(pool.title), *map(describe_entry, pool.loaded)])

    def search(self, text: str) -> str:
        matches, errors = search(self.profile, self.actor, text, None)
        lines = [
            hanging(f"{match.pool}: ", with_audience(match.entry, match.entry.text))
            for match in matches[:_MOST_MATCHES]
        ]
        if len(matches) > _MOST_MATCHES:
            lines.append(f"And {len(matches) - _MOST_MATCHES:,} more. Search for more words.")
        unread = [f"{counted(len(errors), 'pool')} could not be read: {command('doctor')}"] if errors else []
        return "\n".join([*(lines or [f'Nothing has "{excerpt(text)}" in it.']), *unread])

    def explain(self, text: str) -> str:
        if text:
            return describe(trial(self.profile, self.access, message=text))
        if not self.is_known and self.caller.surface != "local":  # It must not learn what another session was given.
            return f"{_UNKNOWN}. {_TRY_A_MESSAGE}"
        given = last_session(self.profile, self.actor, self.session.project, self.caller.session_id, self.caller.chat)
        return describe(given) if given else f"No fact is on record for this session. {_TRY_A_MESSAGE}"

    def _check_profile_is_known(self) -> None:
        """The desktop has sessions of several profiles in one process."""
        if not (self.is_known or self.caller.profile) and has_named_profiles(self.profile.home):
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
        if not self.is_known:
            return f"{_UNKNOWN}, so nothing was changed. Start one with: {command('chat', '--project', 'NAME')}"
        key = self.caller.chat or session_key(self.caller.session_id or "")
        project = use_project(self.profile, self.decider, key, typed)
        outcome = f'uses the project "{project}".' if project else "has no project."
        return f"From the next turn on, this {'chat' if self.caller.chat else 'session'} {outcome}"

    def init(self, typed: str) -> str:
        """With a name, start a project that has no folder. Without one, make the session's folder a project."""
        if typed:
            self._check_profile_is_known()
            pool = folders.init_without_folder(self.profile, self.decider, typed, must_be_new=True)
            started = f'Started the project "{pool}", which has no folder.'
        else:
            folder = workspace() if self.caller.surface == "local" and self.is_known else None
            if folder is None or real_path(folder) == real_path(Path.home()):
                return "This session is in no folder that could be a project. Give a name: /pools init NAME"
            registered = folders.init(self.profile, self.decider, real_path(folder), None, with_marker=True)
            assert registered
            pool, started = registered.pool, f'{short_path(folder)} uses the pool "{registered.pool}".'
        return printable(f"{started} {self.use(pool)}" if self.is_known else started)

    def pending(self) -> str:
        return describe_waiting(approvals.waiting(self.profile, self.decider))

    def decide(self, typed: str, *, approve: bool) -> str:
        if typed.lower() != "all":
            return describe_decided(approvals.decide(self.profile, self.decider, [typed], None, approve=approve))
        if not self.is_known:
            return f'{_UNKNOWN}, so "all" could mean the wrong pool. Give an id from /pools pending.'
        decided = approvals.decide_pool(self.profile, self.decider, self.session.project or GLOBAL, approve=approve)
        if not decided.writes and approvals.waiting(self.profile, self.decider):
            return 'Nothing waits in this pool, and "all" stays within it. Give an id from /pools pending.'
        return describe_decided(decided)

    def run(self, verb: str, rest: str) -> str:
        if verb in ("", "status") and not rest:
            return self.status()
        without_words = {"list": self.list_pools, "pending": self.pending}
        with_or_without = {"show": self.show, "why": self.explain, "init": self.init, "undo": self.undo}
        with_words: dict[str, Callable[[str], str]] = {
            "search": self.search,
            "use": self.use,
            "approve": partial(self.decide, approve=True),
            "reject": partial(self.decide, approve=False),
        }
        if verb in without_words and not rest:
            answer = without_words[verb]
        elif verb in with_or_without or (verb in with_words and rest):
            answer = partial((with_or_without | with_words)[verb], rest)
        else:
            return USAGE
        may_look = verb in _READING and self.caller.surface == "direct chat"
        if not may_look:
            self.actor.check_may_manage()
        return answer()


def run(text: str, caller: Caller) -> str:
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
