"""The banner: the budgets in force, and anything that the user should know about them."""

from collections.abc import Sequence
from typing import NamedTuple

from ..base.errors import PoolsError, command
from ..base.strings import counted, excerpt, printable
from ..bridge.schedule.runs import schedule_warnings
from ..manage import approvals
from ..pools import pending
from ..pools.actor import Actor
from ..pools.catalog import selector
from ..pools.entries import Budget
from ..pools.names import GLOBAL
from ..pools.profile import TURNS_IN_CODEX, Profile
from ..pools.search.archives import Archive
from ..pools.store import as_hermes_reads, catch_up, read_pool
from ..projects.resolve import Resolution
from ..projects.selection import as_if_claimed
from .block import header
from .reach import Companion, Reach, SessionAccess

MEMORY_IS_OFF = "memory.memory_enabled is off in config.yaml, so sessions load no pool."


class Banner(NamedTuple):
    headers: list[str]
    problems: list[str]
    waiting: int
    companions: list[Companion]

    def lines(self, pending_command: str) -> list[str]:
        news = [f"{counted(self.waiting, 'write')} waiting for approval: {pending_command}"] if self.waiting else []
        reasons = [printable(f'"{name}" loads too, because {reason}.') for name, reason in self.companions]
        return [*self.headers, *reasons, *news, *(f"! {printable(problem)}" for problem in self.problems)]


def _over(name: str, budget: Budget) -> list[str]:
    if budget.chars <= budget.limit:
        return []
    return [f'Pool "{name}" is over its limit. It loads whole, and takes only changes that do not grow it.']


def _add_project_lines(profile: Profile, actor: Actor, name: str, headers: list[str], problems: list[str]) -> None:
    try:
        pool = read_pool(profile, name)
    except PoolsError as error:
        headers.append(f"PROJECT MEMORY: {name} [not loaded]")
        problems.append(str(error))
        return
    headers.append(header(pool))
    try:
        if archived := Archive(profile, actor, name).count:
            headers[-1] += f" + {archived:,} archived"
    except PoolsError as error:
        problems.append(str(error))
    problems += _over(name, pool.budget)
    for entry in filter(actor.may_read, pool.loaded):
        if threats := profile.scan(entry.text):
            problems.append(
                f"Hermes' threat scan ({', '.join(threats)}) keeps an entry out of the prompt: "
                f"{excerpt(entry.id, 24)}. Reword or remove it; see it with: {command('show', *selector(name))}"
            )


def _waiting(profile: Profile, actor: Actor, name: str) -> int:
    """How many of the pool's waiting writes the actor may hear of."""
    count = pending.count(profile, name)
    if not (count and actor.is_guest):
        return count
    try:
        return len(approvals.waiting(profile, actor._replace(may_manage=True), name))
    except PoolsError:
        return 0


def banner(profile: Profile, actor: Actor, access: SessionAccess, notices: Sequence[str]) -> Banner:
    project, (beside, faults) = access.project, access.companions(profile)
    headers, problems = [], [*notices, *profile.problems, *faults]
    try:
        budget = as_hermes_reads(profile, GLOBAL).budget
        headers.append(f"MEMORY (global) [{budget}]")
        problems += _over(GLOBAL, budget)
        read_pool(profile, GLOBAL)  # Our record of it may be broken even so.
    except PoolsError as error:
        headers = headers or ["MEMORY (global) [not loaded]"]
        problems.append(str(error))
    for name in [project, *(each.name for each in beside)] if project else ():
        _add_project_lines(profile, actor, name, headers, problems)
    if not profile.settings.memory_enabled:
        problems.append(MEMORY_IS_OFF)
    if project and profile.runs_turns_in_codex:
        problems.append(TURNS_IN_CODEX)
    problems += schedule_warnings(profile)
    if actor.is_guest and problems:  # They name folders and other projects.
        problems = [f"Something needs the owner's attention: {command('status')}"]
    waiting = sum(_waiting(profile, actor, name) for name in (GLOBAL, project) if name and actor.reaches(name))
    return Banner(headers, problems, waiting, beside)


def status(profile: Profile, actor: Actor, current: Resolution) -> Banner:
    """The banner that a session would get with this project."""
    catch_up(profile)
    return banner(
        as_if_claimed(profile, current),
        actor,
        SessionAccess(current.project, Reach.ALL, str(current.root or "")),
        current.notices,
    )


def describe_choice(project: str | None, reason: str) -> str:
    return printable(f"Chosen because: {reason}." if project else f"No project: {reason}.")
