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

    a_command = {"tool_name": "Bash", "tool_input": {"command": "cd docs && git diff --stat | tail"}}
    an_edit = {"tool_name": "Write", "tool_input": {"file_path": "docs/a.md", "content": prose("page", 4_000)}}
    huge = prose("huge", 10_000) * 1_000
    start, before, before_edit, message, idle_message, idle, failed, bare = side_by_side(
        20,
        answering("SessionStart", True),
        answering("PreToolUse", False, **a_command),
        answering("PreToolUse", False, **an_edit),
        answering("UserPromptSubmit", True, prompt=FLEET.events[0].text),
        answering("UserPromptSubmit", False, prompt="rename this variable to something clearer"),
        answering("PostToolUse", False, **a_command),
        answering("PostToolUseFailure", False, **a_command, error=prose("failure", 20_000)),
        lambda _: lambda: machine.run(sys.executable, "-c", "import json, pathlib, re, sqlite3"),
    )
    what = "Another agent's hook before a command, 200 stops / Python with json, pathlib, re and sqlite3"
    yield Row(what, before, bare, 2)
    yield Row("The same before an edit", before_edit, bare, 2)
    yield Row("The same after a command, with nothing to give", idle, bare, 2)
    yield Row("The same after a failed command with a long output", failed, bare, 2)
    yield Row("The same for a message that brings nothing", idle_message, bare, 4)
    yield Row("Its hook for a message that brings a fact / at a session's start", message, start, None)
    huge_command, huge_text = side_by_side(
        3,
        answering("PreToolUse", False, tool_name="Bash", tool_input={"command": f"git add {huge}"}),
        answering("PreToolUse", False, tool_name="Write", tool_input={"file_path": "a.md", "content": huge}),
    )
    yield Row("Its hook before a command of 10 MB / one second", huge_command, 1_000, 1)
    yield Row("The same before a text of 10 MB is written", huge_text, 1_000, 1)
