"""Runs in Hermes' interpreter, in the home folder. Times `read_file` through the plugin and past it."""

import json
from functools import partial

from hermes_cli.middleware import run_llm_execution_middleware, run_tool_execution_middleware
from hermes_cli.plugins import discover_plugins
from tools.file_tools import read_file_tool

from benchmarks.timing import side_by_side

discover_plugins()
ARGUMENTS = {"path": "code/client2-web/notes.txt"}
offsets = iter(range(10**6))


def read(arguments):
    # Hermes answers a repeated read from a cache, so each asks for another number of lines.
    return read_file_tool(arguments["path"], limit=200 + next(offsets))


def through_plugin(turn):
    """Each read is the first of its turn, so the plugin has to find the folder's project."""
    context = {"session_id": "reader", "turn_id": str(turn), "platform": "cli", "api_mode": "chat_completions"}
    run_llm_execution_middleware({"messages": [{"role": "system", "content": "Hi."}]}, lambda sent: sent, **context)
    return partial(run_tool_execution_middleware, "read_file", ARGUMENTS, read, session_id="reader")


assert "project_memory" in through_plugin("first")()
print(json.dumps(side_by_side(200, through_plugin, lambda _: partial(read, ARGUMENTS))))
