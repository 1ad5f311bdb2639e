"""What a coding agent other than Hermes may have: the pools of the folder that it was started in."""

from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from ..base.agents import AGENTS, AgentName
from ..base.documents import Records
from ..base.models import Model, Versioned
from ..pools.actor import Actor
from ..pools.names import BUILT_IN
from ..pools.profile import Profile
from ..projects.resolve import Resolution, resolve_current
from ..projects.selection import as_if_claimed
from ..session.reach import Reach, SessionAccess


class ConnectedFile(Model):
    """One of an agent's settings files, and what `connect --remove` cannot tell from the file itself."""

    role: str
    path: str
    created: list[str] = Field(default=[], description="The file and its folders, if `connect` made them.")
    originals: dict[str, str] = Field(default={}, description="What the user had where `connect` writes.")


class Connection(Versioned):
    """What `connect` has set up for one agent."""

    shares_global: bool = Field(default=False, description="Whether it gets global and user memory too.")
    program: str = Field(default="", description="The program that its settings start.")
    files: list[ConnectedFile] = Field(default=[])


def connections(profile: Profile) -> Records[Connection]:
    """By the agent's name."""
    return Records(profile.files.connections, Connection)


def shares_global(profile: Profile, agent: AgentName | None) -> bool:
    """Whether the agent gets global and user memory. If it does not say which it is, all connected ones must."""
    found = [connections(profile).get(name) for name in ([agent] if agent else AGENTS)]
    connected = [connection for connection in found if connection]
    return bool(connected) and all(connection.shares_global for connection in connected)


class Visit(NamedTuple):
    """An agent in a folder."""

    profile: Profile  # Use it in place of the caller's: it knows the pool even if that is still unclaimed.
    actor: Actor
    found: Resolution
    access: SessionAccess
    projects: list[str]  # The folder's own first, then those that load beside it.
    shared: list[str]  # `global` and `user`, if the agent may have them.


def visit(profile: Profile, folder: Path | None, agent: AgentName | None, source: str) -> Visit:
    """What the agent may have in this folder. This claims nothing. `source` is what the history calls the agent."""
    found = resolve_current(profile, folder)
    profile = as_if_claimed(profile, found).working_in(folder)
    access = SessionAccess(found.project, Reach.PATHS, str(found.root or ""))
    projects = access.loaded_projects(profile)
    shared = list(BUILT_IN) if shares_global(profile, agent) else []
    actor = Actor(source, frozenset([*projects, *shared]), may_manage=False, needs_approval=True, audience="me")
    return Visit(profile, actor, found, access, projects, shared)
