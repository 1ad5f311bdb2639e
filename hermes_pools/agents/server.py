"""The MCP server: it finds the folder that an agent works in, and answers its calls of the memory tools."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio

from ..base.agents import AgentName, described
from ..base.errors import PoolsError, Refused
from ..base.paths import true_path
from ..pools.profile import Profile
from ..projects.resolve import working_folder
from ..session.delivery import Start
from ..session.tool_answers import Answer, failure
from ..session.tool_arguments import Arguments, is_learning, reading_action
from .conversation import Conversation
from .protocol import Client, Json, serve
from .tools import READ, WRITE, AgentCall, ServerState, answered

_USAGE = (
    "memory_read lists and searches this project's memory. memory_write saves a fact that a later session will need."
)


def _as_memory_call(arguments: Arguments) -> Arguments:
    """Turn the arguments of `memory_read` into those of the memory tool.

    Without an action, words to search for make it a search. A model that knows `memory_write` may give them as
    `content`.
    """
    words = str(arguments.get("query") or arguments.get("content") or "").strip()
    action = reading_action(arguments)
    if not action and words:
        action = "search"
    if is_learning(arguments):
        raise Refused('action="learn" saves facts, so it belongs to memory_write. Call that.')
    if action == "search" and not words:
        raise Refused("A search needs the words to look for, in query.")
    call = {key: arguments.get(key) for key in ("target", "project", "topic")}
    return {**call, "action": action or "list", "content": words}


def _folders_at(addresses: list[str]) -> list[Path]:
    """The folders that `file:` addresses name."""
    folders = []
    for parts in map(urlsplit, addresses):
        if parts.scheme != "file":
            continue
        path = re.sub("(?i)%3A", ":", parts.path)  # Some editors encode the colon of a drive.
        if parts.netloc not in ("", "localhost"):
            path = f"//{parts.netloc}{path}"
        folders.append(true_path(url2pathname(path)))
    return folders


def _session_folder(roots: list[str] | None, *, is_claude: bool) -> Path | None:
    """Where the agent works now, by the roots that it has just named. A server stays where it was started."""
    folders = _folders_at(roots or [])
    if is_claude and not folders:
        raise Refused(
            "Claude Code did not say which folder it is in, so this could reach the wrong project, and nothing was "
            "done. Try once more; if that fails too, the user can restart the server with /mcp."
        )
    if is_claude:  # After /cd, the new folder is the first, and the old one may still be among the others.
        return folders[0]
    started_in = working_folder()
    if not folders:
        return started_in
    if started_in and any(started_in.is_relative_to(folder) for folder in folders):
        return started_in
    return folders[0]


class MemoryServer:
    """The server for one agent. It opens the profile anew for each call, since settings change while it runs."""

    def __init__(self, agent: AgentName | None, open_profile: Callable[[], Profile]) -> None:
        self.agent = agent
        self.open_profile = open_profile
        self.state = ServerState()
        self._one_at_a_time = anyio.Lock()

    def _instructions(self) -> str:
        """What the server says of itself at the start. Some agents get the project's facts this way."""
        agent = described(self.agent)
        if agent.instructions_room is None:
            return _USAGE
        try:
            conversation = Conversation(self.open_profile(), working_folder(), agent)
            return conversation.give([Start()], agent.instructions_room).text or _USAGE
        except (PoolsError, OSError):  # A call of a tool will say what is wrong.
            return _USAGE

    def _source(self, client: Client) -> str:
        """The client's name in the history. The prefix keeps it from passing for `cli` or `bridge`."""
        words = re.findall(r"[a-z0-9]+", client.name[:200].lower())
        return self.agent or f"mcp:{'-'.join(words)[:40] or 'client'}"

    def _answer(self, client: Client, roots: list[str] | None, tool: str, arguments: Arguments) -> Answer:
        if tool not in (READ["name"], WRITE["name"]):
            return failure(f"There is no such tool. Use {READ['name']} or {WRITE['name']}.")
        if client.has_roots:
            is_claude = self.agent == "claude" or client.name == "claude-code"
            folder = _session_folder(roots, is_claude=is_claude)
        else:
            folder = working_folder()
        call = AgentCall(self.open_profile(), folder, self.agent, self._source(client), self.state)
        if tool == READ["name"]:
            return call.read(_as_memory_call(arguments))
        return call.write(arguments)

    async def _call_tool(self, client: Client, tool: str, arguments: Arguments) -> Json:
        async with self._one_at_a_time:
            roots = await client.roots() if client.has_roots else None
            # In a thread, so that a wait for a lock does not hold up the protocol.
            answer = await anyio.to_thread.run_sync(answered, lambda: self._answer(client, roots, tool, arguments))
        text = {"type": "text", "text": json.dumps(answer, ensure_ascii=False)}
        return {"content": [text], "isError": not answer.get("success")}

    def run(self) -> None:
        serve("hermes-pools", self._instructions(), [READ, WRITE], self._call_tool)
