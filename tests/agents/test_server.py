"""`hermes-pools mcp` as a program, with the SDK's own client."""

import json
import subprocess
import sys

import pytest

from tests.harness.machine import PROGRAM, write

from .callers import client

FACT = "Deploy with the blue script."


@pytest.mark.slow
def test_a_client_that_is_none_of_the_four_reads_and_writes(machine):
    shop = machine.project("shop", FACT)
    with client(machine, shop, name="My Editor\n\x1b[2J") as server:
        assert server.instructions.count(FACT) == 1
        hints = {name: tool.annotations.model_dump(exclude_none=True) for name, tool in server.tools().items()}
        assert hints == {
            "memory_read": {"readOnlyHint": True, "openWorldHint": False},
            "memory_write": {"readOnlyHint": False, "destructiveHint": False, "openWorldHint": False},
        }
        assert server.call("memory_write", action="add", content="税は切り捨て。", project=None, paths=None)["success"]
        assert server.call("memory_read", action="remove", old_text="blue")["entries"] == [FACT, "税は切り捨て。"]
        assert [each["text"] for each in server.call("memory_read", query="deploy")["matches"]] == [FACT]
        assert "Use memory_read or memory_write" in server.call("memory")["error"]
        assert "content" in server.call("memory_write", action="add", content=[1])["error"]
    assert "  mcp:my-editor-2j  add  shop" in machine.pools("log", cwd=shop).out


@pytest.mark.slow
def test_an_agent_with_a_hook_gets_no_facts_in_the_instructions(machine):
    with client(machine, machine.project("shop", FACT), "codex") as server:
        assert FACT not in server.instructions
        assert 0 < len(server.instructions) < 240


@pytest.mark.slow
def test_the_server_starts_with_broken_settings_and_works_once_they_are_mended(machine):
    shop = machine.project("shop", FACT)
    write(machine.hermes_home / "config.yaml", "memory: [")
    with client(machine, shop, "opencode") as server:
        assert "`hermes-pools doctor`" in server.call("memory_read")["error"]
        write(machine.hermes_home / "config.yaml")
        assert server.call("memory_read")["entries"] == [FACT]


@pytest.mark.slow
def test_standard_output_has_only_the_protocol_and_the_server_ends_with_its_input(machine):
    shop = machine.project("shop", FACT)
    machine.configure(memory={"project_max_chars": "many"})
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "raw", "version": "1"}}
    lines = "not JSON\n" + json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}) + "\n"
    done = subprocess.run(
        [PROGRAM, "mcp"], input=lines, cwd=shop, env=machine.environment, capture_output=True, text=True, timeout=60
    )
    messages = list(map(json.loads, done.stdout.splitlines()))
    assert (done.returncode, {each["jsonrpc"] for each in messages}) == (0, {"2.0"})
    assert FACT in messages[-1]["result"]["instructions"]


def test_a_missing_sdk_and_an_unknown_agent_get_the_next_step(machine, monkeypatch):
    assert "For any other, leave it out." in machine.pools("mcp", "--agent", "cursor", status=2).err
    monkeypatch.setitem(sys.modules, "mcp.server.lowlevel", None)
    assert "pip install 'mcp>=1.26,<2'" in machine.pools("mcp", status=2).err
