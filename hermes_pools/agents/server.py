"""The MCP server, on standard input and output."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio

from ..actions.memory_tool.answers import Answer, failure
from ..actions.memory_tool.arguments import Arguments
from ..actions.memory_tool.failures import FailuresWithoutTurns
from ..actions.visits.session import AgentSession
from ..actions.visits.tools import AgentCall, answered
from ..base.agent_homes import AgentName
from ..base.errors import PoolsError, Refused
from ..pools.profile import Profile
from ..projects.resolve import working_folder
from .caps import instructions_cap
from .sdk import Client, Json, serve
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


def _folder_at(address: str) -> Path | None:
    parts = urlsplit(address)
    host = f"//{parts.netloc}" if parts.netloc not in ("", "localhost") else ""
    path = re.sub("(?i)%3A", ":", parts.path)  # Some editors encode the colon of a drive.
    return Path(os.path.realpath(url2pathname(host + path))) if parts.scheme == "file" else None


def _session_folder(roots: list[str] | None, *, is_claude: bool) -> Path | None:
    """Where the agent works now, by the roots that it has just named. A server stays where it was started."""
    folders, started_in = list(filter(None, map(_folder_at, roots or []))), working_folder()
    if is_claude and not folders:
        raise Refused(
            "Claude Code did not say which folder it is in, so this could reach the wrong project, and nothing was "
            "done. Try once more; if that fails too, the user can restart the server with /mcp."
        )
    if is_claude:  # After /cd, the new folder is the first, and the old one may still be among the others.
        return folders[0]
    is_in_a_root = started_in and any(map(started_in.is_relative_to, folders))
    return started_in if is_in_a_root or not folders else folders[0]


class MemoryServer:
    def __init__(self, agent: AgentName | None, open_profile: Callable[[], Profile]) -> None:
        self.agent, self.open_profile, self.failures = agent, open_profile, FailuresWithoutTurns()
        self._one_at_a_time = anyio.Lock()

    def _instructions(self) -> str:
        if (cap := instructions_cap(self.agent)) is None:
            return _USAGE
        try:
            return AgentSession(self.open_profile(), working_folder(), self.agent).start(cap) or _USAGE
        except (PoolsError, OSError):  # A call of a tool will say what is wrong.
            return _USAGE

    def _source(self, client: Client) -> str:
        """The prefix keeps a client from passing for `cli` or `bridge` in the history."""
        words = re.findall(r"[a-z0-9]+", client.name[:200].lower())
        return self.agent or f"mcp:{'-'.join(words)[:40] or 'client'}"

    def _answer(self, client: Client, roots: list[str] | None, tool: str, given: Arguments) -> Answer:
        if tool not in (READ["name"], WRITE["name"]):
            return failure(f"There is no such tool. Use {READ['name']} or {WRITE['name']}.")
        is_claude = self.agent == "claude" or client.name == "claude-code"
        folder = _session_folder(roots, is_claude=is_claude) if client.has_roots else working_folder()
        call = AgentCall(self.open_profile(), folder, self.agent, self._source(client), self.failures)
        return call.read(_as_memory_call(given)) if tool == READ["name"] else call.write(given)

    async def _call_tool(self, client: Client, tool: str, given: Arguments) -> Json:
        async with self._one_at_a_time:
            roots = await client.roots() if client.has_roots else None
            # In a thread, so that a wait for a lock does not hold up the protocol.
            answer = await anyio.to_thread.run_sync(answered, lambda: self._answer(client, roots, tool, given))
        text = {"type": "text", "text": json.dumps(answer, ensure_ascii=False)}
        return {"content": [text], "isError": not answer.get("success")}

    def run(self) -> None:
        serve("hermes-pools", self._instructions(), [READ, WRITE], self._call_tool)
