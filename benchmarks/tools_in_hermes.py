"""Runs in Hermes' interpreter. Times a tool through the plugin and past it.

It takes the name of the tool, the arguments of a call that brings facts, and those of the call to time.
"""

import json
import sys
from functools import partial
from itertools import count

from hermes_cli.middleware import run_llm_execution_middleware, run_tool_execution_middleware
from hermes_cli.plugins import discover_plugins, invoke_hook
from tools.file_tools import read_file_tool
from tools.terminal_tool import terminal_tool

from benchmarks.timing import side_by_side

discover_plugins()
TOOL, BRINGS_FACTS, USUAL = sys.argv[1], *map(json.loads, sys.argv[2:])
limits = count(200)


def call(arguments):
    if TOOL == "terminal":
        return terminal_tool(arguments["command"])
    # Hermes answers a repeated read from a cache, so each asks for another number of lines.
    return read_file_tool(arguments["path"], limit=next(limits))


def through_plugin(turn, arguments=USUAL):
    """Each call is the first of its turn, so the plugin has to find the folder's project."""
    context = {"session_id": "timed", "turn_id": str(turn), "platform": "cli", "api_mode": "chat_completions"}
    invoke_hook("pre_llm_call", user_message="Go on.", conversation_history=[], **context)
    run_llm_execution_middleware({"messages": [{"role": "system", "content": "Hi."}]}, lambda sent: sent, **context)
    return partial(run_tool_execution_middleware, TOOL, arguments, call, session_id="timed")


assert "project_memory" in through_plugin("first", BRINGS_FACTS)()
print(json.dumps(side_by_side(100, through_plugin, lambda _: partial(call, USUAL))))
