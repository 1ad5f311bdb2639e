"""Moving facts to the projects that they belong to: out of global memory, or out of another project."""

from collections.abc import Mapping

from ..base.errors import PoolsError, command
from ..pools import moves
from ..pools.catalog import project_names
from ..pools.history import Change
from ..pools.moves import Moved
from ..pools.names import GLOBAL, USER
from ..pools.profile import Profile
from ..projects.triage.proposals import Triage, propose
from .actor import Actor
from .look import catch_up


def preview(profile: Profile, actor: Actor, origin: str = GLOBAL) -> Triage:
    """Propose a project for each entry of `origin`, and work out the budgets after the sure moves."""
    actor.check_is_owner()
    actor.check_reach(origin)
    if origin == USER:
        by_hand = command("move", "TEXT", "--project", USER, "--to", "NAME")
        raise PoolsError(f"Triage looks at global memory or at a project. To move a fact about you, run: {by_hand}")
    catch_up(profile)
    return propose(profile, origin, list(filter(actor.reaches, project_names(profile))))


def move_to_projects(
    profile: Profile, actor: Actor, targets: Mapping[str, str], origin: str = GLOBAL, *, dry_run: bool = False
) -> Moved:
    """Move the entries with these texts to these projects, as one change. What does not fit is archived there."""
    actor.check_may_manage(origin, *targets.values())
    change = Change(source=actor.source, action="triage")
    return moves.move(profile, origin, targets, change, exact=True, overflow=True, dry_run=dry_run)
