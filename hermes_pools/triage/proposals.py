"""Proposing a project for each entry of a pool, and making the moves that the user accepts."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..base.errors import PoolsError, command
from ..pools.actor import Actor
from ..pools.catalog import project_names
from ..pools.entries import Entry
from ..pools.moves import Moved, move
from ..pools.names import GLOBAL, USER
from ..pools.profile import Profile
from ..pools.store import catch_up, read_pool
from ..projects.mentions import Mention
from .judge import Judge, Judgment


class Proposal(NamedTuple):
    entry: Entry
    pool: str  # Where it is now.
    project: str | None  # Set only when the move is sure and can be made.
    why: str  # The evidence for the move, or the reason to stay.
    mentions: list[Mention]

    @property
    def candidates(self) -> list[str]:
        """The other projects that it may mean, the likeliest first."""
        return [each.project for each in self.mentions if each.project != self.pool]


class Triage(NamedTuple):
    proposals: list[Proposal]
    planned: Moved  # What the sure moves would do.


def move_to_projects(
    profile: Profile, actor: Actor, targets: Mapping[str, str], origin: str = GLOBAL, *, dry_run: bool = False
) -> Moved:
    """Move the entries with these texts to these projects, as one change. What does not fit is archived there."""
    return move(profile, actor, origin, targets, exact=True, is_triage=True, dry_run=dry_run)


def sure_moves(proposals: Iterable[Proposal]) -> dict[str, str]:
    """A project for each text that has a sure one."""
    return {each.entry.text: each.project for each in proposals if each.project}


def _proposal(entry: Entry, pool: str, judgment: Judgment) -> Proposal:
    project, why, mentions = judgment
    if project and entry.patterns:
        return Proposal(entry, pool, None, f"names {project}, but is tied to this project's files by paths", mentions)
    return Proposal(entry, pool, project, why, mentions)


def preview(profile: Profile, actor: Actor, origin: str = GLOBAL) -> Triage:
    """Propose a project for each entry of `origin`, and work out the budgets after the sure moves."""
    actor.check_is_owner()
    actor.check_reach(origin)
    if origin == USER:
        by_hand = command("move", "TEXT", "--project", USER, "--to", "NAME")
        raise PoolsError(f"Triage looks at global memory or at a project. To move a fact about you, run: {by_hand}")
    catch_up(profile)
    entries = read_pool(profile, origin).entries
    judge = Judge(profile, list(filter(actor.reaches, project_names(profile))), origin)
    is_whole_file = origin == GLOBAL and len(entries) == 1
    proposals = [_proposal(entry, origin, judge.judge(entry.text, is_whole_file=is_whole_file)) for entry in entries]
    planned = move_to_projects(profile, actor, sure_moves(proposals), origin, dry_run=True)
    for at, proposal in enumerate(proposals):
        if error := planned.refused.get(proposal.entry.text):
            why = f"belongs to {proposal.project}, but cannot move. {error}"
            proposals[at] = proposal._replace(project=None, why=why)
    return Triage(proposals, planned)
