"""`memory_read` and `memory_write`: what another agent's model is told about them, and carrying out its calls."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pydantic import JsonValue

from ..base.agents import AGENTS, AgentName, described
from ..base.errors import PoolsError, Refused, Unreadable, command
from ..learning.learner import Learner
from ..pools.profile import Profile
from ..projects.claim import claim
from ..projects.instruction_files import pages_at_start, stands_in
from ..session import tool_answers, tool_arguments
from ..session.failures import FailuresWithoutTurns
from ..session.phrases import (
    AFTER_FIELD,
    DESCRIBED_ENTRY_FIELDS,
    ENTRY_FIELDS,
    IN_OTHER_AGENTS,
    LEARN_GUIDE,
    SEARCH_FIRST,
    TIDY_GUIDE,
    UNFINISHED_GUIDE,
    WRITING_GUIDE,
)
from ..session.tool import MemoryTool
from ..session.tool_answers import Answer
from ..session.tool_arguments import ONE_TARGET, SHARED_TARGETS, VERBS, Arguments, Target
from .visit import visit

_UNREADABLE = (
    "A file of the memory or its settings cannot be read, so nothing was done. Go on without it, and tell the user "
    f"that {IN_OTHER_AGENTS.diagnosis} says why."
)


def answered(call: Callable[[], Answer]) -> Answer:
    """Turn every expected error into an answer."""
    try:
        return call()
    except Unreadable:  # Its message may quote the file, and would send the model to open one with private entries.
        return tool_answers.failure(_UNREADABLE)
    except PoolsError as error:
        return tool_answers.failure(str(error))


class ServerState:
    """What a server keeps between calls."""

    def __init__(self) -> None:
        self.started = time.time()
        self.failures = FailuresWithoutTurns()
        self.has_read_past = False


class AgentCall:
    """One call. The folder's pools are found for each, since a server outlasts `init`, `link` and `connect`."""

    def __init__(
        self,
        profile: Profile,
        folder: Path | None,
        agent: AgentName | None,
        source: str,
        state: ServerState,
    ) -> None:
        if not profile.settings.memory_enabled:
            raise Refused(
                "The user has switched memory off (memory.memory_enabled), so nothing was done. Go on without."
            )
        self.profile = profile
        self.agent = agent
        self.state = state
        self._visit = partial(visit, profile, folder, agent, source)
        self.visit = self._visit()

    @property
    def tool(self) -> MemoryTool:
        has_project = bool(self.visit.projects)
        actor = self.visit.actor._replace(has_read_past=self.state.has_read_past)
        return MemoryTool(
            self.visit.profile,
            actor,
            self.state.failures,
            has_project,
            IN_OTHER_AGENTS,
            has_anyway=stands_in(self._pages),
        )

    def _pages(self) -> list[str]:
        """The files that the agent has loaded by itself."""
        folder = self.visit.profile.folder
        return pages_at_start(described(self.agent).instruction_files, folder) if folder else []

    def _own_project(self) -> str:
        """The folder's project. Without one, the call is refused."""
        if self.visit.projects:
            return self.visit.projects[0]
        if self.visit.found.blocked:  # The notices may name another project and its folder.
            why = (
                f"This folder's project cannot be used, so nothing was done. `{command('status')}` tells the user why."
            )
        else:
            why = f"This folder is in no project, so nothing was done. The user can run `{command('init')}` in it."
        if self.visit.shared:
            why += " Use target='memory' or 'user' only for what holds in every project."
        raise Refused(why)

    def _pool(self, target: Target) -> str:
        """The pool that a call's `target` and `project` mean."""
        if target.project:
            return self.tool.pool_named(target.project)
        if target.kind in ("", "project"):
            return self._own_project()
        if target.kind not in SHARED_TARGETS:
            others = ", or use 'memory' or 'user'" if self.visit.shared else ""
            raise Refused(f"Invalid target '{target.kind}'. Leave it out for this folder's project{others}.")
        if SHARED_TARGETS[target.kind] not in self.visit.shared:
            agent = [self.agent] if self.agent else []
            allow = command("connect", *agent, "--global")
            raise Refused(
                "The user has not shared global and user memory with this agent, so nothing was done. Only they may "
                f"decide to, with `{allow}`. If the fact is about this project, leave target out."
            )
        return SHARED_TARGETS[target.kind]

    def _one_pool(self, arguments: Arguments) -> str:
        pools = set(map(self._pool, tool_arguments.targets(arguments)))
        if len(pools) > 1:
            raise Refused(ONE_TARGET)
        return pools.pop()

    def read(self, arguments: Arguments) -> Answer:
        """List or search the pool that the call names or, if it names none, all that the agent has here."""
        action = tool_arguments.reading_action(arguments)
        if action == "tidy":
            return self.tool.tidy(self._one_pool(arguments))
        pools = [*self.visit.projects, *self.visit.shared]
        names_a_pool = tool_arguments.targets(arguments) != {Target("")}
        if names_a_pool or not pools:
            pools = [self._one_pool(arguments)]
        if action == "search":
            return self.tool.search(pools, arguments)
        topic = tool_arguments.topic_of(arguments)
        if topic and self.visit.projects and not names_a_pool:  # Only projects have topics.
            pools = [*self.visit.projects]
        if len(pools) == 1:
            return self.tool.list_entries(pools[0], topic)
        first, *others = (self._listing(pool, topic) for pool in pools)
        return {**first, "other_pools": [*others]}

    def _listing(self, pool: str, topic: str) -> Answer:
        """One of several pools. If it cannot be read, the others are still listed."""
        return answered(lambda: self.tool.list_entries(pool, topic))

    def _claim_the_pool(self) -> None:
        """Give the folder its pool, which the first write in a new project does."""
        if claim(self.profile, self.visit.found).blocked:
            raise PoolsError(
                "This folder could not be given its pool, so nothing was saved. Tell the user that "
                f"`{command('init')}` in this folder does that, or says why not."
            )
        self.visit = self._visit()

    def _pool_to_write(self, arguments: Arguments) -> str:
        if self._one_pool(arguments) == self.visit.found.project and self.visit.found.unrecorded:
            self._claim_the_pool()
        return self._one_pool(arguments)  # Another folder may have taken the name meanwhile.

    def _learner(self, agent: AgentName) -> Learner:
        return Learner(agent, AGENTS[agent].hook_room, serving_since=self.state.started)

    def _learn(self, arguments: Arguments) -> Answer:
        if self.agent is None:
            raise Refused(
                "We do not know where this client keeps its conversations, so nothing was read. The user can learn "
                f"from those of Hermes, Claude Code, Codex, Gemini CLI and opencode with `{command('learn')}`."
            )
        project = self._pool_to_write(arguments)
        answer = self.tool.learn(project, self._own_project(), arguments, self._learner(self.agent))
        self.state.has_read_past |= "after" in answer
        return answer

    def write(self, arguments: Arguments) -> Answer:
        if tool_arguments.is_learning(arguments):
            return self._learn(arguments)
        if tool_arguments.reading_action(arguments):
            return self.read(arguments)
        operations = tool_arguments.operations(arguments)
        pool = self._pool_to_write(arguments)
        if self.agent and not self.state.has_read_past:
            self.state.has_read_past = self._learner(self.agent).may_have_read_past(self.profile)
        self.state.failures.begin_write()
        return self.tool.write(pool, operations)


_WHERE: dict[str, JsonValue] = {
    "target": {
        "type": "string",
        "enum": ["project", *SHARED_TARGETS],
        "description": "'project': true of this project only. 'memory': true in every project. 'user': who the user "
        "is and what they prefer. The last two work only if the user has shared them.",
    },
    "project": {"type": "string", "description": "The name of another pool that applies in this folder."},
}
_CHANGE: dict[str, JsonValue] = {
    "action": {"type": "string", "enum": [*VERBS]},
    "content": {
        "type": "string",
        "description": "For add and replace, the whole entry. For patch, what takes the place of old_text.",
    },
    "old_text": {"type": "string", "description": "A part of the entry to change, which only that entry has."},
    **ENTRY_FIELDS,
}
_BATCH: JsonValue = {
    "type": "array",
    "items": {"type": "object", "properties": _CHANGE, "required": ["action"]},
    "description": "Several changes to one target, in place of action. All are made, or none.",
}
_QUERY: JsonValue = {"type": "string", "description": "The words to look for. Leave it out to list the entries."}
_TOPIC: JsonValue = {"type": "string", "description": "Read this topic's archived entries, or search only those."}
_READING: JsonValue = {"type": "string", "enum": ["list", "search", "tidy"], "description": TIDY_GUIDE}

READ: dict[str, JsonValue] = {
    "name": "memory_read",
    "description": "Read the memory that the user's coding agents share for this project. Without arguments, it lists "
    f"the entries as they are now. With query, it searches them and the project's archive; {SEARCH_FIRST}",
    "inputSchema": {"type": "object", "properties": {"query": _QUERY, "topic": _TOPIC, "action": _READING, **_WHERE}},
    "annotations": {"readOnlyHint": True, "openWorldHint": False},
}
WRITE: dict[str, JsonValue] = {
    "name": "memory_write",
    "description": "Change this project's memory, which the user's agents share. Save what a later session will need: "
    f"commands, conventions, decisions and pitfalls, one to an entry, and no secrets. {UNFINISHED_GUIDE}\n\n"
    f"{WRITING_GUIDE}\n{LEARN_GUIDE}",
    "inputSchema": {
        "type": "object",
        "properties": {
            **_CHANGE,
            "action": {"type": "string", "enum": [*VERBS, "tidy", "learn"], "description": TIDY_GUIDE},
            "after": AFTER_FIELD,
            **DESCRIBED_ENTRY_FIELDS,
            "operations": _BATCH,
            **_WHERE,
        },
    },
    # Every change can be undone. With these two hints, Codex does not ask before each call.
    "annotations": {"readOnlyHint": False, "destructiveHint": False, "openWorldHint": False},
}
