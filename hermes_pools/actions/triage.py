"""Moving project facts out of global memory."""

from collections.abc import Mapping

from ..pools import moves
from ..pools.history import Change
from ..pools.moves import Moved
from ..pools.names import GLOBAL
from ..pools.profile import Profile
from ..projects.triage.proposals import Triage, propose
from .actor import Actor
from .look import catch_up


def preview(profile: Profile, actor: Actor) -> Triage:
    """Propose a project for each global entry, and work out the budgets after the sure moves."""
    actor.check_is_owner()
    catch_up(profile)
    return propose(profile)


def move_to_projects(profile: Profile, actor: Actor, targets: Mapping[str, str]) -> Moved:
    """Move the global entries with these texts to these projects, as one change."""
    actor.check_may_manage(GLOBAL, *targets.values())
    return moves.move(profile, GLOBAL, targets, Change(source=actor.source, action="triage"), exact=True)
