"""The MCP server, on standard input and output."""

import json
import re
import sys
from collections.abc import Callable
from contextlib import redirect_stdout

import anyio
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.types import CallToolResult, TextContent, Tool

from ..actions.memory_tool.answers import Answer, failure
from ..actions.memory_tool.arguments import Arguments
from ..actions.memory_tool.failures import FailuresWithoutTurns
from ..actions.visits.session import AgentSession
from ..actions.visits.tools import AgentCall, answered
from ..base.agent_homes import AgentName
from ..base.errors import PoolsError
from ..base.version import __version__
from ..pools.profile import Profile
from ..projects.resolve import working_folder
from .caps import instructions_cap
from .tool_schemas import READ, WRITE

_USAGE = (
    "memory_read lists and searches this project's memory. memory_write saves a fact that a later session will need."
)


def _as_memory_call(given: Arguments) -> Arguments:
    """A model that knows `memory_write` may give the words as `content`."""
    words = given.get("query") or given.get("content")
    is_blank = not words or (isinstance(words, str) and not words.strip())
    where = {key: given.get(key) for key in ("target", "project")}
    return {**where, "action": "list"} if is_blank else {**where, "action": "search", "content": str(words)}


class MemoryServer:
    def __init__(self, agent: AgentName | None, open_profile: Callable[[], Profile]) -> None:
        self.agent, self.open_profile, self.failures = agent, open_profile, FailuresWithoutTurns()
        self.server = Server("hermes-pools", __version__, self._instructions())
        self.server.list_tools()(self._list_tools)  # type: ignore[no-untyped-call]
        # The actions check the arguments. They take null for what is absent, and say how to mend a call.
        self.server.call_tool(validate_input=False)(self._call_tool)
        self._one_at_a_time = anyio.Lock()

    def _instructions(self) -> str:
        if (cap := instructions_cap(self.agent)) is None:
            return _USAGE
        try:
            return AgentSession(self.open_profile(), working_folder(), self.agent).start(cap) or _USAGE
        except (PoolsError, OSError):  # A call of a tool will say what is wrong.
            return _USAGE

    def _source(self) -> str:
        """The prefix keeps a client from passing for `cli` or `bridge` in the history."""
        client = self.server.request_context.session.client_params
        words = re.findall(r"[a-z0-9]+", client.clientInfo.name[:200].lower() if client else "")
        return self.agent or f"mcp:{'-'.join(words)[:40] or 'client'}"

    def _answer(self, tool: str, given: Arguments, source: str) -> Answer:
        if tool not in (READ.name, WRITE.name):
            return failure(f"There is no such tool. Use {READ.name} or {WRITE.name}.")
        call = AgentCall(self.open_profile(), working_folder(), self.agent, source, self.failures)
        return call.read(_as_memory_call(given)) if tool == READ.name else call.write(given)

    async def _list_tools(self) -> list[Tool]:
        return [READ, WRITE]

    async def _call_tool(self, tool: str, given: Arguments) -> CallToolResult:
        source = self._source()
        async with self._one_at_a_time:  # In a thread, so that a wait for a lock does not hold up the protocol.
            answer = await anyio.to_thread.run_sync(answered, lambda: self._answer(tool, given, source))
        text = TextContent(type="text", text=json.dumps(answer, ensure_ascii=False))
        return CallToolResult(content=[text], isError=not answer.get("success"))

    async def _run(self) -> None:
        # Left to itself, version 1.26 of the SDK closes standard output, which the command line still flushes.
        with open(sys.stdout.fileno(), "w", encoding="utf-8", closefd=False) as protocol, redirect_stdout(sys.stderr):
            async with stdio_server(stdout=anyio.wrap_file(protocol)) as (incoming, outgoing):
                await self.server.run(incoming, outgoing, self.server.create_initialization_options())

    def run(self) -> None:
        """Serve until the agent closes standard input."""
        anyio.run(self._run)
