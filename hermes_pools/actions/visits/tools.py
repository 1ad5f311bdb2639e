"""Carrying out another agent's calls of `memory_read` and `memory_write`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ...base.agent_homes import AgentName
from ...base.errors import PoolsError, Refused, Unreadable, command
from ...pools.profile import Profile
from ...projects.claim import claim
from ..memory_tool import answers, arguments
from ..memory_tool.answers import Answer
from ..memory_tool.arguments import ONE_TARGET, SHARED_TARGETS, Arguments, Target
from ..memory_tool.calls import MemoryTool
from ..memory_tool.failures import FailuresWithoutTurns
from ..memory_tool.phrases import IN_OTHER_AGENTS
from ..other_agents import visit

_UNREADABLE = (
    "A file of the memory or its settings cannot be read, so nothing was done. Go on without it, and tell the user "
    f"that {IN_OTHER_AGENTS.diagnosis} says why."
)


def answered(call: Callable[[], Answer]) -> Answer:
    """Turn every expected error into an answer."""
    try:
        return call()
    except Unreadable:  # Its message may quote the file, and would send the model to open one with private entries.
        return answers.failure(_UNREADABLE)
    except PoolsError as error:
        return answers.failure(str(error))


class AgentCall:
    """One call. The folder's pools are found for each, since a server outlasts `init`, `link` and `connect`."""

    def __init__(
        self,
        profile: Profile,
        folder: Path | None,
        agent: AgentName | None,
        source: str,
        failures: FailuresWithoutTurns,
    ) -> None:
        if not profile.settings.memory_enabled:
            raise Refused(
                "The user has switched memory off (memory.memory_enabled), so nothing was done. Go on without."
            )
        self.profile, self.agent, self.failures = profile, agent, failures
        self._visit = partial(visit, profile, folder, agent, source)
        self.visit = self._visit()

    @property
    def tool(self) -> MemoryTool:
        return MemoryTool(
            self.visit.profile, self.visit.actor, self.failures, bool(self.visit.projects), IN_OTHER_AGENTS
        )

    def _own_project(self) -> str:
        if self.visit.projects:
            return self.visit.projects[0]
        if self.visit.found.blocked:  # The notices may name another project and its folder.
            why = (
                f"This folder's project cannot be used, so nothing was done. `{command('status')}` tells the user why."
            )
        else:
            why = f"This folder is in no project, so nothing was done. The user can run `{command('init')}` in it."
        shared = " Use target='memory' or 'user' only for what holds in every project." if self.visit.shared else ""
        raise Refused(why + shared)

    def _pool(self, target: Target) -> str:
        if target.project:
            return self.tool.pool_named(target.project)
        if target.kind in ("", "project"):
            return self._own_project()
        if target.kind not in SHARED_TARGETS:
            others = ", or use 'memory' or 'user'" if self.visit.shared else ""
            raise Refused(f"Invalid target '{target.kind}'. Leave it out for this folder's project{others}.")
        if SHARED_TARGETS[target.kind] not in self.visit.shared:
            allow = command("connect", *([self.agent] if self.agent else []), "--global")
            raise Refused(
                "The user has not shared global and user memory with this agent, so nothing was done. Only they may "
                f"decide to, with `{allow}`. If the fact is about this project, leave target out."
            )
        return SHARED_TARGETS[target.kind]

    def _one_pool(self, given: Arguments) -> str:
        pools = set(map(self._pool, arguments.targets(given)))
        if len(pools) > 1:
            raise Refused(ONE_TARGET)
        return pools.pop()

    def read(self, given: Arguments) -> Answer:
        """List or search the pool that the call names or, if it names none, all that the agent has here."""
        pools = [*self.visit.projects, *self.visit.shared]
        if arguments.targets(given) != {Target("")} or not pools:
            pools = [self._one_pool(given)]
        if arguments.is_search(given):
            return self.tool.search(pools, given)
        if len(pools) == 1:
            return self.tool.list_entries(pools[0])
        first, *others = (self._listing(pool) for pool in pools)
        return {**first, "other_pools": [*others]}

    def _listing(self, pool: str) -> Answer:
        return answered(lambda: self.tool.list_entries(pool))

    def write(self, given: Arguments) -> Answer:
        if arguments.is_listing(given) or arguments.is_search(given):
            return self.read(given)
        pool, operations = self._one_pool(given), arguments.operations(given)
        if pool == self.visit.found.project and self.visit.found.unrecorded:
            if claim(self.profile, self.visit.found).blocked:
                raise PoolsError(
                    "This folder could not be given its pool, so nothing was saved. Tell the user that "
                    f"`{command('init')}` in this folder does that, or says why not."
                )
            self.visit = self._visit()  # Another folder may have taken the name meanwhile.
            pool = self._one_pool(given)
        self.failures.begin_write()
        return self.tool.change(pool, operations)
