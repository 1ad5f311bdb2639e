"""Which project a Hermes session has, decided at its first request and kept from then on."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from ..pools.errors import PoolsError
from ..pools.paths import expand
from ..pools.profile import Profile
from ..projects.detect import ENVIRONMENT, Choice, choose, detect
from ..projects.hermes_records import continued_session, cron_jobs
from ..projects.sessions import Session, chat_key, choices, session_key, sessions
from . import hermes

LOCAL_PLATFORMS = ("", "cli", "tui", "desktop", "acp")
_MOST_ANCESTORS = 20


def chat_of(platform: str, values: Mapping[str, str]) -> str | None:
    if platform in LOCAL_PLATFORMS or values.get("PLATFORM") != platform or not values.get("CHAT_ID"):
        return None
    return chat_key(platform, values["CHAT_ID"], values.get("THREAD_ID"))


def chat_choice(profile: Profile, *, in_group: bool) -> Choice:
    """A chat never takes the process's folder: while a cron job runs, that is the job's."""
    unbound = "this chat is not bound to one; /pools use NAME binds it"
    if in_group:  # Only an admin decides what a group gets to see.
        return Choice(None, unbound)
    terminal = profile.config.get("terminal")
    folder = expand(str(terminal.get("cwd") or "")) if isinstance(terminal, Mapping) else ""
    return choose(profile, Path(folder) if os.path.isabs(folder) else None, unbound)


def _first_choice(profile: Profile, session_id: str, platform: str) -> Choice:
    values = hermes.session_values()
    if platform == "subagent":
        return Choice(None, "Hermes did not say whose subagent this is")
    if platform == "cron":
        for job in cron_jobs(profile):
            if session_id.startswith(f"cron_{job.get('id')}_"):
                folder = str(job.get("workdir") or "")
                return choose(profile, Path(folder) if os.path.isdir(folder) else None, "the job has no workdir")
    elif platform not in LOCAL_PLATFORMS and (values.get("PLATFORM") or "gateway.run" in sys.modules):
        is_direct = platform == "api_server" or "dm" in values.get("KEY", "").split(":")[:4]
        return chat_choice(profile, in_group=not is_direct)
    return choose(profile, hermes.working_folder())


def from_choice(profile: Profile, choice: Choice) -> Session:
    project, notices = choice.project, list(choice.notices)
    # The name goes into the prompt, and may come from a stranger's marker.
    if project and (threats := profile.scan(project.replace("\u200c", "").replace("\u200d", ""))):
        notices.append(f"Hermes' threat scan flags the project's name ({', '.join(threats)}). Rename the project.")
        project = None
    return Session(
        project=project,
        reason=choice.reason,
        notices=notices,
        blocked=choice.blocked or project != choice.project,
        root=str(choice.root) if choice.blocked and choice.root else "",
        environment=os.environ.get(ENVIRONMENT, ""),
    )


def _inherited(profile: Profile, session_id: str) -> Session | None:
    earlier: str | None = session_id
    for _ in range(_MOST_ANCESTORS):
        try:
            earlier = continued_session(profile, earlier or "")
        except PoolsError:
            return None
        if earlier is None:
            return None
        if session := sessions(profile).get(earlier):
            return _following(profile, session, session_key(earlier)).but(
                frozen=None, first_id=session.first_id or earlier
            )
    return None


def _following(profile: Profile, session: Session, key: str) -> Session:
    chosen = choices(profile).get(key)
    if chosen is None or chosen.token == session.chosen:
        return session
    reason = "its pool was deleted" if chosen.deleted else "it was set with /pools use"
    choice = Choice(chosen.project, reason, blocked=chosen.deleted)
    followed = from_choice(profile, choice).but(chosen=chosen.token)
    return followed.but(frozen=session.frozen) if followed.project == session.project else followed


def current_session(
    profile: Profile, session_id: str, platform: str, known: Session | None, chat: str | None
) -> Session:
    """The session as it stands at the start of a turn. Only the user changes its project."""
    session = known or _inherited(profile, session_id)
    if session is None:
        session = from_choice(profile, _first_choice(profile, session_id, platform))
    elif os.environ.get(ENVIRONMENT, "") not in ("", session.environment) and not (chat and session.chosen):
        asked = from_choice(profile, choose(profile, None)).but(chosen=session.chosen)
        session = asked.but(frozen=session.frozen) if asked.project == session.project else asked
    elif session.root and not (again := detect(profile, Path(session.root))).blocked:
        session = from_choice(profile, again).but(chosen=session.chosen)  # The user has mended or linked it.
    return _following(profile, session, chat or session_key(session_id))
