"""What the hook adds to another agent's start, and to each of its tool calls."""

import json
import subprocess
import sys

from hermes_pools.base.installation import own_command
from tests.harness.machine import HERMES, Machine

from .samples import facts, fill
from .timing import Row, side_by_side


def hook(folder):
    machine = Machine(folder)
    machine.pools("setup")
    machine.write_global(*facts("global", 16))
    plain, scoped, *_ = (fill(machine, f"project-{number}", 16) for number in range(15))
    machine.pools("add", "Amounts are whole cents.", "--path", "src/", cwd=scoped)

    command = [*own_command(machine.hermes_home), "hook", "--agent", "claude"]  # As `connect` writes it.

    def answering(cwd, name, expects_facts, path="src/a"):
        def prepare(number):
            session = f"{name} {number if expects_facts else ''}"
            event = {"hook_event_name": name, "cwd": str(cwd), "session_id": session, "tool_input": {"path": path}}

            def run():
                raw = json.dumps(event).encode()
                done = subprocess.run(command, input=raw, env=machine.environment, capture_output=True, check=True)
                assert bool(done.stdout) == expects_facts

            return run

        return prepare

    *ours, no_paths, no_match, bare, beside = side_by_side(
        20,
        answering(plain, "SessionStart", True),
        answering(scoped, "PostToolUse", True),
        answering(plain, "PostToolUse", False),
        answering(scoped, "PostToolUse", False, "docs/a"),
        lambda _: lambda: machine.run(sys.executable, "-c", "import json, pathlib, re, sqlite3"),
        lambda _: lambda: machine.run(HERMES, "project", "list", cwd=plain),
    )
    cases = ("at session start", "for a file that has a fact")
    for case, time in zip(cases, ours, strict=True):
        yield Row(f"`hook` {case} / `hermes project list`", time, beside, 0.6)
    for case, time in (("no fact has paths", no_paths), ("no fact's paths match", no_match)):
        yield Row(f"`hook` for a tool call where {case} / Python with json, pathlib, re and sqlite3", time, bare, 2)
