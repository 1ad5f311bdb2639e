"""The project of a session: found at its start, and kept until the user chooses another."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..base.errors import PoolsError, command
from ..base.state_files import PROJECT_VARIABLE
from ..pools.actor import Actor, NotAllowed
from ..pools.profile import Profile
from ..projects.claim import claim
from ..projects.hermes_records import continued_session, has_replies, session_folder
from ..projects.resolve import Resolution, resolve, resolve_name
from ..projects.selection import named_project
from ..projects.sessions import EMPTY_SNAPSHOT, Session, UserChoice, choices, idle_folder, session_key, sessions
from .reach import Reach, SessionAccess, Surface

_MOST_ANCESTORS = 20


class Workspace(NamedTuple):
    """The folder that the desktop, the TUI or an editor has for a session."""

    folder: Path
    is_chosen: bool  # False on a resume, when it may only be where Hermes was started this time.
    is_start_folder: bool = False  # Hermes 0.17 stores it for a resumed session as if the user had chosen it.


def requested_project(profile: Profile, name: str) -> Resolution:
    """The project that HERMES_PROJECT or `chat --project` asks for."""
    reason = "it was named with chat --project"
    if name == os.environ.get(PROJECT_VARIABLE):
        reason = f"{PROJECT_VARIABLE} is set"
    return resolve_name(profile, name.strip(), reason)


def new_session(profile: Profile, found: Resolution) -> Session:
    """The record of a session that starts with this project."""
    session = Session(project=None, reason=found.reason, notices=list(found.notices), blocked=found.blocked)
    root = str(found.root or "")
    if found.blocked:
        session = session.with_changes(root=root)
    if found.project is None:
        return session
    if threats := profile.scan(found.project):  # The name goes into the prompt, and may come from a stranger's marker.
        notice = f"Hermes' threat scan flags the project's name ({', '.join(threats)}). Rename the project."
        return session.with_changes(notices=[*session.notices, notice], blocked=True)
    return session.with_changes(project=found.project, folder=root)


def _switched(old: Session, new: Session) -> Session:
    """The new record, with the old snapshot and arrivals if the project is the same, so that the prompt cache holds."""
    if new.project == old.project and new.is_declined == old.is_declined:
        return new.with_changes(frozen=old.frozen, arrived=old.arrived)
    return new


def _after_move(profile: Profile, session_id: str, session: Session, workspace: Workspace) -> Resolution | None:
    """The project of the folder that the user has moved the session to, unless the old folder has the same."""
    folder = os.path.realpath(workspace.folder)
    if session.workspace in ("", folder):
        return None
    if not workspace.is_chosen and (workspace.is_start_folder or session_folder(profile, session_id) != folder):
        return None
    old = resolve(profile, Path(session.workspace))
    new = resolve(profile, workspace.folder)
    if old.project == new.project and old.blocked == new.blocked:
        return None
    return new


def _following_choice(profile: Profile, session: Session, key: str) -> Session:
    """The session once it has followed the latest `/pools use` of the chat or session with this key."""
    choice = choices(profile).get(key)
    if choice is None or choice.token == session.chosen:
        return session
    reason = "its pool was deleted" if choice.deleted else "it was set with /pools use"
    chosen = new_session(profile, Resolution(choice.project, reason, blocked=choice.deleted))
    return _switched(session, chosen.with_changes(chosen=choice.token, environment=session.environment))


def _with_past(session: Session, earlier: Session) -> Session:
    """The record with what its earlier turns mean for learning."""
    has_moved = session.project is None and earlier.workspace not in ("", session.workspace)
    has_changed = has_moved or (session.project, session.is_declined) != (earlier.project, earlier.is_declined)
    is_learnable = False if has_changed else earlier.is_learnable
    if (session.is_learnable, session.has_read_past) == (is_learnable, earlier.has_read_past):
        return session
    return session.with_changes(is_learnable=is_learnable, has_read_past=earlier.has_read_past)


def _is_first_turn(profile: Profile, session_id: str) -> bool:
    """Whether a session that has no record is new, and was not begun without us."""
    try:
        return not has_replies(profile, session_id)
    except PoolsError:
        return False


def _inherited(profile: Profile, session_id: str) -> Session | None:
    """The record of the session that this one continues under a new id."""
    for _ in range(_MOST_ANCESTORS):
        try:
            earlier = continued_session(profile, session_id)
        except PoolsError:
            return None
        if earlier is None:
            return None
        if session := sessions(profile).get(earlier):
            followed = _with_past(_following_choice(profile, session, session_key(earlier)), session)
            return followed.with_changes(frozen=None, first_id=session.first_id or earlier)
        session_id = earlier
    return None


def _begun_idle(profile: Profile, session_id: str, first_project: Callable[[], Resolution]) -> Session | None:
    """The record of a session that began when there were no pools. It has no project, whatever its folder has now."""
    folder = idle_folder(profile, session_id)
    if folder is None:
        return None
    now = first_project()
    reason = now.reason
    if now.project or now.blocked:
        reason = "it began before there were any pools"
    return Session(project=None, reason=reason, workspace=folder, frozen=EMPTY_SNAPSHOT)


def _is_newly_requested(session: Session, requested: str, chat: str | None) -> bool:
    """Whether HERMES_PROJECT or `chat --project` asks for something new. A chat that is bound ignores them."""
    if chat and session.chosen:
        return False
    return bool(requested.strip()) and requested != session.environment


def session_for_turn(
    profile: Profile,
    session_id: str,
    chat: str | None,
    known: Session | None,
    first_project: Callable[[], Resolution],
    *,
    requested: str,
    claims: bool = True,
    workspace: Workspace | None = None,
) -> Session:
    """The session's record at the start of a turn. Without `claims`, this only looks ahead.

    `requested` is the project that HERMES_PROJECT or `chat --project` asks for, if any.
    """

    def start(found: Resolution, chosen: str = "") -> Session:
        if claims:
            found = claim(profile, found)
        return new_session(profile, found).with_changes(environment=requested, chosen=chosen)

    session = known or _begun_idle(profile, session_id, first_project) or _inherited(profile, session_id)
    earlier = session
    folder = session.workspace if session else ""
    if workspace and str(workspace.folder) == folder:
        workspace = None  # It has not moved, so the disk need not be asked.

    if session is None:
        session = start(first_project())
    elif _is_newly_requested(session, requested, chat):
        session = _switched(session, start(requested_project(profile, requested), session.chosen))
    elif workspace and (moved := _after_move(profile, session_id, session, workspace)):
        session = _switched(session, start(moved, session.chosen))
    elif session.root:
        again = resolve(profile, Path(session.root))
        if not again.blocked:  # The user has mended or linked the marker that blocked it.
            session = start(again, session.chosen)
    session = _following_choice(profile, session, chat or session_key(session_id))

    if workspace:
        folder = os.path.realpath(workspace.folder)
    if folder != session.workspace:
        session = session.with_changes(workspace=folder)
    if earlier:
        return _with_past(session, earlier)
    if claims and _is_first_turn(profile, session_id):
        return session.with_changes(is_learnable=True)
    return session


def use_project(profile: Profile, actor: Actor, key: str, typed: str) -> str | None:
    """Bind the chat or session with this key to a project, or to "none", from its next turn on."""
    actor.check_may_manage()
    try:
        project = named_project(profile, typed, actor.reaches)
    except PoolsError:
        if actor.is_guest:  # The error would suggest other projects' names.
            raise NotAllowed(f"There is no such project. Its owner can see the names with: {command('list')}") from None
        raise
    choices(profile).put(key, UserChoice(project=project, token=os.urandom(8).hex()))
    return project


def access_of(session: Session, surface: Surface, *, is_owner: bool, parent: Reach = Reach.OWN) -> SessionAccess:
    """What the session reaches on this surface. `parent` is the reach of a subagent's parent."""
    if session.is_declined:
        reach = Reach.OWN
    elif surface == "local" or (surface == "direct chat" and is_owner):
        reach = Reach.ALL
    elif surface == "subagent":
        reach = min(parent, Reach.PATHS)
    elif surface == "cron":
        reach = Reach.PATHS
    else:
        reach = Reach.OWN
    return SessionAccess(session.project, reach, session.folder, is_guest=not is_owner)
