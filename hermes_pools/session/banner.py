"""The banner: the budgets in force, and anything that the user should know about them."""

from collections.abc import Sequence
from typing import NamedTuple

from ..base.errors import PoolsError, command
from ..base.strings import counted, excerpt, printable
from ..bridge.schedule.runs import schedule_warnings
from ..manage import approvals
from ..pools import pending
from ..pools.actor import Actor
from ..pools.budget import Budget
from ..pools.catalog import selector
from ..pools.names import GLOBAL
from ..pools.profile import Profile, turns_in_codex
from ..pools.search.archives import Archive
from ..pools.store import as_hermes_reads, catch_up, read_pool
from ..projects.resolve import Resolution
from ..projects.selection import as_if_claimed
from .block import header
from .reach import Companion, Reach, SessionAccess

MEMORY_IS_OFF = "memory.memory_enabled is off in config.yaml, so sessions load no pool."


class Banner(NamedTuple):
    headers: list[str]  # One for each pool, with its budget.
    problems: list[str]
    waiting: int  # How many writes wait for approval.
    companions: list[Companion]

    def lines(self, pending_command: str) -> list[str]:
        lines = list(self.headers)
        for name, reason in self.companions:
            lines.append(printable(f'"{name}" loads too, because {reason}.'))
        if self.waiting:
            lines.append(f"{counted(self.waiting, 'change')} waiting for approval: {pending_command}")
        for problem in self.problems:
            lines.append(f"! {printable(problem)}")
        return lines


def _budget_problems(name: str, budget: Budget) -> list[str]:
    if budget.chars <= budget.limit:
        return []
    return [f'Pool "{name}" is over its limit. It loads whole, and takes only changes that do not grow it.']


def _describe_global(profile: Profile) -> tuple[str, list[str]]:
    """The header of global memory, and its problems."""
    try:
        budget = as_hermes_reads(profile, GLOBAL).budget
    except PoolsError as error:
        return "MEMORY (global) [not loaded]", [str(error)]
    problems = _budget_problems(GLOBAL, budget)
    try:
        read_pool(profile, GLOBAL)  # Our record of it may be broken even so.
    except PoolsError as error:
        problems.append(str(error))
    return f"MEMORY (global) [{budget}]", problems


def _describe_project(profile: Profile, actor: Actor, name: str) -> tuple[str, list[str]]:
    """The header of a project's pool, and its problems."""
    try:
        pool = read_pool(profile, name)
    except PoolsError as error:
        return f"PROJECT MEMORY: {name} [not loaded]", [str(error)]
    line = header(pool)
    problems = []
    try:
        if archived := Archive(profile, actor, name).count:
            line += f" + {archived:,} archived"
    except PoolsError as error:
        problems.append(str(error))
    problems += _budget_problems(name, pool.budget)
    for entry in filter(actor.may_read, pool.loaded):
        if threats := profile.scan(entry.text):
            problems.append(
                f"Hermes' threat scan ({', '.join(threats)}) keeps an entry out of the prompt: "
                f"{excerpt(entry.id, 24)}. Reword or remove it; see it with: {command('show', *selector(name))}"
            )
    return line, problems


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
    """The banner of a session, as far as the actor may read it."""
    project = access.project
    companions, faults = access.companions(profile)
    described = [_describe_global(profile)]
    if project:
        described.append(_describe_project(profile, actor, project))
    for companion in companions:
        described.append(_describe_project(profile, actor, companion.name))

    headers = []
    problems = [*notices, *profile.problems, *faults]
    for line, problems_of_pool in described:
        headers.append(line)
        problems += problems_of_pool
    if not profile.settings.memory_enabled:
        problems.append(MEMORY_IS_OFF)
    if project and profile.runs_turns_in_codex:
        problems.append(turns_in_codex())
    problems += schedule_warnings(profile)
    if actor.is_guest and problems:  # They name folders and other projects.
        problems = [f"Something needs the owner's attention: {command('status')}"]

    waiting = 0
    for name in (GLOBAL, project):
        if name and actor.reaches(name):
            waiting += _waiting(profile, actor, name)
    return Banner(headers, problems, waiting, companions)


def status(profile: Profile, actor: Actor, current: Resolution) -> Banner:
    """The banner that a session would get with this project."""
    catch_up(profile)
    access = SessionAccess(current.project, Reach.ALL, str(current.root or ""))
    return banner(as_if_claimed(profile, current), actor, access, current.notices)


def describe_choice(project: str | None, reason: str) -> str:
    """The line that says why a session has its project, or none."""
    if project:
        return printable(f"Chosen because: {reason}.")
    return printable(f"No project: {reason}.")
