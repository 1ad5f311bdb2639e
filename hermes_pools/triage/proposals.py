"""Proposing a project for each entry of a pool, and making the moves that the user accepts."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..base.errors import PoolsError, command
from ..pools import moves
from ..pools.actor import Actor
from ..pools.catalog import project_names
from ..pools.entries import Entry
from ..pools.history import Change
from ..pools.moves import Moved
from ..pools.names import GLOBAL, USER, archive_of, is_archive, project_of
from ..pools.placing import Placing
from ..pools.profile import Profile
from ..pools.store import Pool, catch_up, read_pool
from ..projects.mentions import Mention
from .judge import Judge, Judgment


class Proposal(NamedTuple):
    entry: Entry
    pool: str  # Where it is now: global, a project, or a project's archive.
    project: str | None  # Set only when the move is sure and can be made.
    why: str  # The evidence for the move, or the reason to stay.
    mentions: list[Mention]
    to_archive: bool = False

    @property
    def candidates(self) -> list[str]:
        """The other projects that it may mean, the likeliest first."""
        return [each.project for each in self.mentions if each.project != project_of(self.pool)]


class Triage(NamedTuple):
    origin: str
    proposals: list[Proposal]
    before: dict[str, Pool]  # The origin and each project that gains an entry, without their archives.
    after: dict[str, Pool]


class _Targets:
    """The projects' pools as the moves so far would leave them."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._opened: dict[str, tuple[Pool, Placing]] = {}

    def take(self, project: str, entry: Entry, *, is_archived: bool) -> bool:
        """Give the project the entry, and return whether that goes to its archive."""
        if project not in self._opened:
            pool = read_pool(self._profile, project)
            self._opened[project] = pool, Placing(self._profile, pool)
        return self._opened[project][1].put(entry, overflow=True, archive=is_archived) == "archived"

    def before(self, project: str) -> Pool:
        return self._opened[project][0]

    def after(self, project: str) -> Pool:
        return self._opened[project][1].pool


def _proposal(entry: Entry, pool: str, finding: Judgment, targets: _Targets) -> Proposal:
    project, why, mentions = finding
    if project is None:
        return Proposal(entry, pool, None, why, mentions)
    if entry.patterns:
        return Proposal(entry, pool, None, f"names {project}, but is tied to this project's files by paths", mentions)
    try:
        return Proposal(entry, pool, project, why, mentions, targets.take(project, entry, is_archived=is_archive(pool)))
    except PoolsError as error:
        return Proposal(entry, pool, None, f"belongs to {project}, but cannot move. {error}", mentions)


def propose(profile: Profile, origin: str, projects: Sequence[str]) -> Triage:
    """Look at global memory, or at a project's pool and archive, for entries that belong to one of `projects`."""
    loaded = read_pool(profile, origin)
    pools = [loaded] if origin == GLOBAL else [loaded, read_pool(profile, archive_of(origin))]
    judge, targets = Judge(profile, projects, origin), _Targets(profile)
    is_whole_file = origin == GLOBAL and len(loaded.entries) == 1
    proposals = [
        _proposal(entry, pool.name, judge.finding(entry.text, is_whole_file=is_whole_file), targets)
        for pool in pools
        for entry in pool.entries
    ]
    gaining = list(dict.fromkeys(each.project for each in proposals if each.project))
    staying = [each.entry for each in proposals if each.pool == loaded.name and not each.project]
    before = {origin: loaded} | {project: targets.before(project) for project in gaining}
    after = {origin: loaded.holding(staying)} | {project: targets.after(project) for project in gaining}
    return Triage(origin, proposals, before, after)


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
