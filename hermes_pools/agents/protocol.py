"""Serving tools over standard input and output, with either major version of the `mcp` library."""

import sys
import warnings
from collections.abc import Awaitable, Callable
from contextlib import redirect_stdout
from typing import Any

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from ..base.version import __version__

Json = dict[str, Any]  # As the protocol spells it. Versions 1 and 2 of `mcp` name the fields differently.
_ROOTS_SECONDS = 10


class Client:
    """The agent at the other end."""

    def __init__(self, session: Any) -> None:
        self._session = session
        hello: Json = {}
        if session.client_params:
            hello = session.client_params.model_dump(by_alias=True)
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

    async def call(name: str, arguments: Json) -> types.CallToolResult:
        client = Client(server.request_context.session)
        return types.CallToolResult.model_validate(await call_tool(client, name, arguments))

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
