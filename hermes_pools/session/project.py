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
from ..projects.hermes_records import continued_session, session_folder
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
    from_environment = name == os.environ.get(PROJECT_VARIABLE)
    reason = f"{PROJECT_VARIABLE} is set" if from_environment else "it was named with chat --project"
    return resolve_name(profile, name.strip(), reason)


def new_session(profile: Profile, found: Resolution) -> Session:
    project, notices = found.project, list(found.notices)
    # The name goes into the prompt, and may come from a stranger's marker.
    if project and (threats := profile.scan(project)):
        notices.append(f"Hermes' threat scan flags the project's name ({', '.join(threats)}). Rename the project.")
        project = None
    return Session(
        project=project,
        reason=found.reason,
        notices=notices,
        blocked=found.blocked or project != found.project,
        root=str(found.root) if found.blocked and found.root else "",
        folder=str(found.root) if project and found.root else "",
    )


def _switched(session: Session, new: Session) -> Session:
    """`new`. If the project is the same, it keeps the old block and arrivals, so that the prompt cache survives."""
    is_same = (new.project, new.is_declined) == (session.project, session.is_declined)
    return new.but(frozen=session.frozen, arrived=session.arrived) if is_same else new


def _after_move(profile: Profile, session_id: str, session: Session, workspace: Workspace) -> Resolution | None:
    """The project of the folder that the user has moved the session to, unless the old folder has the same."""
    folder = os.path.realpath(workspace.folder)
    if session.workspace in ("", folder):
        return None
    if not workspace.is_chosen and (workspace.is_start_folder or session_folder(profile, session_id) != folder):
        return None
    old, new = resolve(profile, Path(session.workspace)), resolve(profile, workspace.folder)
    return None if (old.project, old.blocked) == (new.project, new.blocked) else new


def _following_choice(profile: Profile, session: Session, key: str) -> Session:
    choice = choices(profile).get(key)
    if choice is None or choice.token == session.chosen:
        return session
    reason = "its pool was deleted" if choice.deleted else "it was set with /pools use"
    chosen = new_session(profile, Resolution(choice.project, reason, blocked=choice.deleted))
    return _switched(session, chosen.but(chosen=choice.token, environment=session.environment))


def _inherited(profile: Profile, session_id: str) -> Session | None:
    """The record of the session that this one continues under a new id."""
    earlier: str | None = session_id
    for _ in range(_MOST_ANCESTORS):
        try:
            earlier = continued_session(profile, earlier or "")
        except PoolsError:
            return None
        if earlier is None:
            return None
        if session := sessions(profile).get(earlier):
            followed = _following_choice(profile, session, session_key(earlier))
            return followed.but(frozen=None, first_id=session.first_id or earlier)
    return None


def _begun_idle(profile: Profile, session_id: str, first_project: Callable[[], Resolution]) -> Session | None:
    """The record of a session that began when there were no pools. It has no project, whatever its folder has now."""
    if (folder := idle_folder(profile, session_id)) is None:
        return None
    now = first_project()
    reason = "it began before there were any pools" if now.project or now.blocked else now.reason
    return Session(project=None, reason=reason, workspace=folder, frozen=EMPTY_SNAPSHOT)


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
    """The session as it stands at the start of a turn. Without `claims`, this only looks ahead.

    `requested` is the project that HERMES_PROJECT or `chat --project` asks for, if any.
    """

    def start(found: Resolution) -> Session:
        return new_session(profile, claim(profile, found) if claims else found).but(environment=requested)

    session = known or _begun_idle(profile, session_id, first_project) or _inherited(profile, session_id)
    last_folder = session.workspace if session else ""
    if workspace and str(workspace.folder) == last_folder:
        workspace = None  # It has not moved, so the disk need not be asked.
    if session is None:
        session = start(first_project())
    elif requested.strip() and requested != session.environment and not (chat and session.chosen):
        session = _switched(session, start(requested_project(profile, requested)).but(chosen=session.chosen))
    elif workspace and (moved := _after_move(profile, session_id, session, workspace)):
        session = _switched(session, start(moved).but(chosen=session.chosen))
    elif session.root and not (again := resolve(profile, Path(session.root))).blocked:
        session = start(again).but(chosen=session.chosen)  # The user has mended or linked it.
    session = _following_choice(profile, session, chat or session_key(session_id))
    folder = os.path.realpath(workspace.folder) if workspace else last_folder
    return session if folder == session.workspace else session.but(workspace=folder)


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
    """`is_owner` says that the session is the owner's alone. `parent` is the reach of a subagent's parent."""
    if session.is_declined:
        reach = Reach.OWN
    elif surface == "local" or (surface == "direct chat" and is_owner):
        reach = Reach.ALL
    elif surface == "subagent":
        reach = min(parent, Reach.PATHS)
    else:
        reach = Reach.PATHS if surface == "cron" else Reach.OWN
    return SessionAccess(session.project, reach, session.folder, is_guest=not is_owner)
