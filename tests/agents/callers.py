"""Calling the hook as an agent does, and the server with the SDK's own client."""

import io
import json
import sys
from contextlib import contextmanager
from unittest import mock

from anyio.from_thread import start_blocking_portal
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.types import Implementation, ListRootsResult, Root

from hermes_pools.agents.tools import AgentCall, ServerState, answered
from hermes_pools.agents.visit import Connection, connections
from tests.harness.machine import PROGRAM


def _flags(agent):
    return ["--agent", agent] if agent else []


def raw_hook(machine, raw, agent="claude", **environment):
    with mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(raw))):
        return machine.pools("hook", *_flags(agent), **environment)


def event(folder, name="SessionStart", **keys):
    return json.dumps({"hook_event_name": name, "cwd": str(folder), "session_id": "one", **keys}).encode()


def hook(machine, folder, name="SessionStart", agent="claude", **keys):
    """The text that the agent is given."""
    outcome = raw_hook(machine, event(folder, name, **keys), agent)
    if not outcome.out:
        return ""
    assert outcome.json["hookSpecificOutput"]["hookEventName"] == name
    return outcome.json["hookSpecificOutput"]["additionalContext"]


def touch(machine, folder, path, **keys):
    return hook(machine, folder, "PostToolUse", tool_name="Read", tool_input={"file_path": str(path)}, **keys)


def share_global(machine, agent="claude"):
    with machine.profile() as profile:
        connections(profile).put(agent, Connection(shares_global=True))


class Tools:
    """The server's two tools without the protocol, which takes a second to start."""

    def __init__(self, machine, folder, agent="claude"):
        self.machine, self.folder, self.agent, self.state = machine, folder, agent, ServerState()

    def _call(self, method, given):
        def attempt():
            with self.machine.profile() as profile:
                return method(AgentCall(profile, self.folder, self.agent, self.agent, self.state), given)

        return answered(attempt)

    def list(self, **where):
        return self._call(AgentCall.read, {"action": "list", **where})

    def search(self, words, **where):
        return self._call(AgentCall.read, {"action": "search", "content": words, **where})

    def write(self, **given):
        return self._call(AgentCall.write, given)

    def add(self, text, **given):
        return self.write(action="add", content=text, **given)


class Client:
    def __init__(self, portal, session):
        self.portal, self.session = portal, session
        self.instructions = portal.call(session.initialize).instructions

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.session.list_tools).tools}

    def call(self, tool, **given):
        result = self.portal.call(self.session.call_tool, tool, given)
        answer = json.loads(result.content[0].text)
        assert result.isError is not answer["success"]
        return answer


@contextmanager
def client(machine, folder, agent=None, name="test", program=PROGRAM, roots=None):
    """`roots` is a list of folders, which the test may change while the server runs."""

    async def list_roots(_):
        return ListRootsResult(roots=[Root(uri=each.as_uri()) for each in roots])

    server = StdioServerParameters(
        command=str(program), args=["mcp", *_flags(agent)], cwd=folder, env=machine.environment
    )
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(stdio_client(server, sys.__stderr__)) as streams,
        portal.wrap_async_context_manager(
            ClientSession(
                *streams,
                client_info=Implementation(name=name, version="1"),
                list_roots_callback=None if roots is None else list_roots,
            )
        ) as session,
    ):
        yield Client(portal, session)


def say(machine, folder, prompt, **keys):
    return hook(machine, folder, "UserPromptSubmit", prompt=prompt, **keys)


def run(machine, folder, command, error="", **keys):
    name = "PostToolUseFailure" if error else "PostToolUse"
    return hook(machine, folder, name, tool_name="Bash", tool_input={"command": command}, error=error, **keys)
