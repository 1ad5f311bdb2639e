"""Whether the connected agents can take all of a project's loaded entries at their start."""

from pathlib import Path

from ..base.agents import AGENTS, Agent
from ..base.strings import Room
from ..pools.profile import Profile
from ..projects.bindings import folders_of
from ..session.delivery import Start
from .conversation import Conversation
from .visit import connections


def _folders_that_load(profile: Profile, project: str) -> list[Path]:
    """The project's own folders, and those of the projects that it may be a companion of."""
    folders = folders_of(profile, project)
    for name, settings in profile.settings.projects.items():
        if settings.also:
            folders += folders_of(profile, name)
    return [folder for folder in folders if folder.is_dir()]


def _left_out_in(profile: Profile, agent: Agent, folder: Path, project: str) -> int:
    conversation = Conversation(profile, folder, agent)  # Without a key, it keeps no record.
    if project not in conversation.projects:
        return 0
    whole = conversation.give([Start()], Room())
    given = conversation.give([Start()], agent.instructions_room or agent.hook_room)
    return len(whole.facts) - len(given.facts)


def left_out_at_start(profile: Profile, project: str) -> dict[str, int]:
    """How many entries do not fit into a new session, by the title of each connected agent that lacks room."""
    folders = _folders_that_load(profile, project)
    counts = {}
    for name, agent in AGENTS.items():
        if not connections(profile).get(name):
            continue
        if count := max((_left_out_in(profile, agent, folder, project) for folder in folders), default=0):
            counts[agent.title] = count
    return counts
