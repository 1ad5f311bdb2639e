"""`hermes-pools mcp` as a program, with the SDK's own client."""

import json
import subprocess
import sys

import pytest

from tests.harness.machine import MCP_2_PROGRAM, PROGRAM, write

from .callers import client

FACT = "Deploy with the blue script."
under_each_mcp = pytest.mark.parametrize("program", [PROGRAM, MCP_2_PROGRAM], ids=["mcp 1", "mcp 2"])


@pytest.mark.slow
@under_each_mcp
def test_a_client_that_is_none_of_the_four_reads_and_writes(machine, program):
    shop = machine.project("shop", FACT)
    with client(machine, shop, name="My Editor\n\x1b[2J", program=program) as server:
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
@under_each_mcp
def test_standard_output_has_only_the_protocol_and_the_server_ends_with_its_input(machine, program):
    shop = machine.project("shop", FACT)
    machine.configure(memory={"project_max_chars": "many"})
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "raw", "version": "1"}}
    lines = "not JSON\n" + json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}) + "\n"
    done = subprocess.run(
        [program, "mcp"], input=lines, cwd=shop, env=machine.environment, capture_output=True, text=True, timeout=60
    )
    messages = list(map(json.loads, done.stdout.splitlines()))
    assert (done.returncode, {each["jsonrpc"] for each in messages}) == (0, {"2.0"})
    assert FACT in messages[-1]["result"]["instructions"]


def test_a_missing_sdk_and_an_unknown_agent_get_the_next_step(machine, monkeypatch):
    assert "For any other, leave it out." in machine.pools("mcp", "--agent", "cursor", status=2).err
    monkeypatch.setitem(sys.modules, "mcp.server.lowlevel", None)
    assert "pip install 'mcp>=1.26,<3'" in machine.pools("mcp", status=2).err


@pytest.mark.slow
@under_each_mcp
def test_claude_code_is_asked_for_its_folder_at_each_call(machine, program):
    shop, blog = machine.project("shop"), machine.project("my blog")
    roots = [shop]
    with client(machine, shop, "claude", program=program, roots=roots) as server:
        assert server.call("memory_write", action="add", content="Of shop.")["project"] == "shop"
        roots.insert(0, blog)
        assert server.call("memory_write", action="add", content="Of blog.")["project"] == "my blog"
        roots.clear()
        assert "did not say which folder" in server.call("memory_write", action="add", content="Of nobody.")["error"]
    assert (machine.texts("shop"), machine.texts("my blog")) == (["Of shop."], ["Of blog."])


@pytest.mark.slow
def test_another_clients_roots_count_only_if_the_server_was_started_outside_them(machine):
    shop, blog = machine.project("shop"), machine.project("blog")
    roots = []
    with client(machine, shop, roots=roots) as server:
        for folders, project in [([], "shop"), ([blog, shop.parent], "shop"), ([blog], "blog")]:
            roots[:] = folders
            assert server.call("memory_read")["project"] == project
