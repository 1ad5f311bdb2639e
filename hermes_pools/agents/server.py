"""The MCP server, on standard input and output."""

import json
import re
import sys
import warnings
from collections.abc import Awaitable, Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from ..base.agents import AgentName, described
from ..base.errors import PoolsError, Refused
from ..base.paths import true_path
from ..base.version import __version__
from ..pools.profile import Profile
from ..projects.resolve import working_folder
from ..session.delivery import Start
from ..session.tool import FailuresWithoutTurns
from ..session.tool_answers import Answer, failure
from ..session.tool_arguments import Arguments, reading_action
from .conversation import Conversation
from .tools import READ, WRITE, AgentCall, answered

Json = dict[str, Any]  # As the protocol spells it. Versions 1 and 2 of `mcp` name the fields differently.
_ROOTS_SECONDS = 10


class Client:
    """The agent at the other end."""

    def __init__(self, session: Any) -> None:
        self._session = session
        hello = session.client_params.model_dump(by_alias=True) if session.client_params else {}
        self.name: str = hello.get("clientInfo", {}).get("name", "")
        self.has_roots = hello.get("capabilities", {}).get("roots") is not None

    async def roots(self) -> list[str] | None:
        """The addresses of the folders that it works in now. None if it does not answer."""
        try:
            with anyio.fail_after(_ROOTS_SECONDS), warnings.catch_warnings(action="ignore"):  # mcp 2 deprecates it.
                return [str(root.uri) for root in (await self._session.list_roots()).roots]
        except Exception:  # Each version has its own errors.
            return None


CallTool = Callable[[Client, str, Json], Awaitable[Json]]


async def _serve_version_1(about: Json, tools: list[types.Tool], call_tool: CallTool, streams: Any) -> None:
    server: Any = Server(**about)

    async def list_tools() -> list[types.Tool]:
        return tools

    async def call(name: str, given: Json) -> types.CallToolResult:
        client = Client(server.request_context.session)
        return types.CallToolResult.model_validate(await call_tool(client, name, given))

    server.list_tools()(list_tools)
    # The actions check the arguments. They take null for what is absent, and say how to mend a call.
    server.call_tool(validate_input=False)(call)
    await server.run(*streams, server.create_initialization_options())


async def _serve_version_2(about: Json, tools: list[types.Tool], call_tool: CallTool, streams: Any) -> None:
    from mcp.server.runner import serve_loop  # type: ignore[import-not-found, unused-ignore]

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def call(context: Any, request: types.CallToolRequestParams) -> types.CallToolResult:
        answer = await call_tool(Client(context.session), request.name, request.arguments or {})
        return types.CallToolResult.model_validate(answer)

    handlers: Json = {"on_list_tools": list_tools, "on_call_tool": call}
    server = Server(**about, **handlers)
    # `server.run` would also offer the protocol without a handshake, in which a server cannot ask for the roots.
    await serve_loop(server, *streams, lifespan_state=None, init_options=server.create_initialization_options())


def serve(name: str, instructions: str, tools: list[Json], call_tool: CallTool) -> None:
    """Serve until the agent closes standard input."""
    about = {"name": name, "version": __version__, "instructions": instructions}
    serve_on = _serve_version_1 if hasattr(Server, "call_tool") else _serve_version_2

    async def run() -> None:
        # Left to itself, version 1.26 closes standard output, which the command line still flushes.
        with open(sys.stdout.fileno(), "w", encoding="utf-8", closefd=False) as protocol, redirect_stdout(sys.stderr):
            async with stdio_server(stdout=anyio.wrap_file(protocol)) as streams:
                await serve_on(about, list(map(types.Tool.model_validate, tools)), call_tool, streams)

    anyio.run(run)


_USAGE = (
    "memory_read lists and searches this project's memory. memory_write saves a fact that a later session will need."
)


def _as_memory_call(given: Arguments) -> Arguments:
    """Turn the arguments of `memory_read` into those of the memory tool.

    A model that knows `memory_write` may give the words to search for as `content`.
    """
    words = given.get("query") or given.get("content")
    is_blank = not words or (isinstance(words, str) and not words.strip())
    where = {key: given.get(key) for key in ("target", "project", "topic")}
    if reading_action(given) == "tidy":
        return {**where, "action": "tidy"}
    return {**where, "action": "list"} if is_blank else {**where, "action": "search", "content": str(words)}


def _folder_at(address: str) -> Path | None:
    parts = urlsplit(address)
    host = f"//{parts.netloc}" if parts.netloc not in ("", "localhost") else ""
    path = re.sub("(?i)%3A", ":", parts.path)  # Some editors encode the colon of a drive.
    return true_path(url2pathname(host + path)) if parts.scheme == "file" else None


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
        agent = described(self.agent)
        if agent.instructions_room is None:
            return _USAGE
        try:
            conversation = Conversation(self.open_profile(), working_folder(), agent)
            return conversation.give([Start()], agent.instructions_room).text or _USAGE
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
