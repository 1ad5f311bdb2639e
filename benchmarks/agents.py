"""What the hook adds to another agent's start, messages and tool calls, with 10,000 archived entries."""

import json
import subprocess
import sys

from hermes_pools.base.installation import own_command
from tests.pools.search.labelled import FLEET

from .samples import machine_with_archive, prose
from .timing import Row, side_by_side


def hook(folder):
    machine, shop = machine_with_archive(folder, archived=10_000)
    command = [*own_command(machine.hermes_home), "hook", "--agent", "claude"]  # As `connect` writes it.

    def answering(name, brings_facts, **details):
        def prepare(number):
            session = f"{name} {number if brings_facts else ''}"
            raw = json.dumps({"hook_event_name": name, "cwd": str(shop), "session_id": session, **details}).encode()

            def run():
                done = subprocess.run(command, input=raw, env=machine.environment, capture_output=True, check=True)
                assert bool(done.stdout) == brings_facts

            return run

        return prepare

    a_command = {"command": "cd docs && LC_ALL=C mdbook build | tail"}
    start, message, idle_message, idle, failed, bare = side_by_side(
        20,
        answering("SessionStart", True),
        answering("UserPromptSubmit", True, prompt=FLEET.events[0].text),
        answering("UserPromptSubmit", False, prompt="rename this variable to something clearer"),
        answering("PostToolUse", False, tool_input=a_command),
        answering("PostToolUseFailure", False, tool_input=a_command, error=prose("failure", 20_000)),
        lambda _: lambda: machine.run(sys.executable, "-c", "import json, pathlib, re, sqlite3"),
    )
    yield Row(
        "Another agent's tool call with nothing to give / Python with json, pathlib, re and sqlite3", idle, bare, 2
    )
    yield Row("The same for a failed command with a long output", failed, bare, 2)
    yield Row("Its hook for a message that brings nothing / at a session's start", idle_message, start, 1)
    yield Row("The same for a message that brings a fact", message, start, 1)
