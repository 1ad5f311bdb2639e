"""Carrying out a call of the `memory` tool."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from ...base.errors import PoolsError
from ...pools.names import BUILT_IN
from ...pools.operations import Ambiguous, Full, NoMatch, Operation
from ...pools.profile import Profile
from ...pools.store import as_hermes_reads, read_pool
from ..actor import Actor
from ..write import write
from . import answers, arguments
from .answers import Answer
from .arguments import Arguments
from .failures import MOST_FAILURES, Failures

Result = TypeVar("Result")


class MemoryTool(NamedTuple):
    profile: Profile
    actor: Actor
    failures: Failures
    in_project: bool

    def call(self, pool: str, given: Arguments) -> Answer:
        """List the pool or change it. Every expected error becomes an answer."""
        try:
            if arguments.is_listing(given):
                return self.list_entries(pool)
            return self.counting_failures(pool, lambda: self.write(pool, arguments.operations(given)))
        except PoolsError as error:
            return answers.failure(str(error))

    def list_entries(self, name: str) -> Answer:
        self.actor.check_reach(name)
        return answers.listing(self.profile, (as_hermes_reads if name in BUILT_IN else read_pool)(self.profile, name))

    def write(self, pool: str, operations: list[Operation]) -> Answer:
        outcome = write(self.profile, self.actor, pool, operations)
        if outcome.waiting:
            return answers.staged(outcome.pool, outcome.waiting.id)
        return answers.saved(outcome.pool, [each.action for each in operations], changed=outcome.change is not None)

    def counting_failures(self, pool: str, attempt: Callable[[], Result]) -> Result | Answer:
        """Answer a refusal that the model can mend with the pool's entries, until it has failed too often."""
        try:
            result = attempt()
        except (Full, NoMatch, Ambiguous) as error:
            self.failures.count += 1
            if self.failures.count > MOST_FAILURES:
                return answers.give_up()
            return answers.refusal(self.profile, read_pool(self.profile, pool), error, in_project=self.in_project)
        self.failures.count = 0
        return result
