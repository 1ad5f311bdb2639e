"""Bedrock's request shape, which needs an AWS account to run whole, and the TUI's back end."""

import json
import subprocess
import threading

import pytest

from tests.harness.machine import HERMES_PYTHON

BEDROCK = """
import copy, json
from agent.bedrock_adapter import build_converse_kwargs
from hermes_cli.middleware import run_llm_execution_middleware
from hermes_cli.plugins import discover_plugins
from tools.memory_tool import MEMORY_SCHEMA, MemoryStore

discover_plugins()
store = MemoryStore()
store.load_from_disk()
system = f"Intro.\\n\\n{store.format_for_system_prompt('memory')}\\n\\nOutro."
messages = [{"role": "system", "content": system}, {"role": "user", "content": "Hello."}]
request = build_converse_kwargs("anthropic.claude-x", messages, [{"type": "function", "function": MEMORY_SCHEMA}])
before = copy.deepcopy(request)
context = {"session_id": "s", "platform": "cli", "api_mode": "bedrock_converse"}
sent = run_llm_execution_middleware(request, lambda each: each, **context)
assert request == before and sent["messages"] is request["messages"]
print(json.dumps(sent))
"""


def test_the_bedrock_shape_as_hermes_builds_it_gets_the_block_and_the_tool(host):
    host.write_global("A global fact.")
    sent = host.run(HERMES_PYTHON, "-c", BEDROCK, cwd=host.project("shop", "A shop fact.")).json
    rule = "═" * 46
    block = f"{rule}\nPROJECT MEMORY: shop [0% -- 12/2,500 chars]\n{rule}\nA shop fact."
    assert sent["system"][0]["text"].endswith(f"A global fact.\n\n{block}\n\nOutro.")
    assert (
        "project" in sent["toolConfig"]["tools"][0]["toolSpec"]["inputSchema"]["json"]["properties"]["target"]["enum"]
    )


def test_the_tui_gets_its_project_and_pools_with_a_clean_protocol(host):
    if (
        "NameError"
        in subprocess.run(
            [HERMES_PYTHON, "-c", "import tui_gateway.server"],
            env=host.environment,
            cwd=host.home,
            capture_output=True,
            text=True,
        ).stderr
    ):
        pytest.skip("this Hermes' TUI cannot be imported")
    shop, script = host.project("shop", "A shop fact."), host.model.script()
    command = [HERMES_PYTHON, "-m", "tui_gateway.entry"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=shop, env=host.environment, text=True, **pipes) as backend:
        watchdog = threading.Timer(120, backend.kill)
        watchdog.start()
        messages = map(json.loads, backend.stdout)  # A banner here would be no JSON.

        def call(method, **params):
            print(
                json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params}),
                file=backend.stdin,
                flush=True,
            )
            return next(each for each in messages if each.get("id") == method)["result"]

        try:
            session = call("session.create")["session_id"]
            call("prompt.submit", session_id=session, text=script.prompt)
            next(each for each in messages if each.get("params", {}).get("type") == "message.complete")
            shown = call("slash.exec", session_id=session, command="pools")["output"]
        finally:
            watchdog.cancel()
            backend.kill()

    assert script.block.endswith("A shop fact.")
    assert "PROJECT MEMORY: shop [0% -- 12/2,500 chars]\nChosen because: the marker" in shown
