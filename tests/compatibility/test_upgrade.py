"""A machine that release 0.2.0 has set up in full goes on working when the package is replaced."""

import json
import shlex
import subprocess
import tomllib

import pytest

from tests.harness.machine import files_in, write
from tests.harness.team import BASICS, Member

LOADED, ARCHIVED, PRIVATE = "The port is 8080.", "Amounts are whole cents.", "Quenby has asked for a raise."
pytestmark = pytest.mark.slow


@pytest.fixture
def upgraded(release_0_2, team):
    """What the release has installed names this Python, which now has today's package."""
    one = Member(team.folder / "one")
    one.repo = one.clone(team.remote, "shop")
    one.write_global(BASICS)
    for arguments in (
        ["setup"],
        ["init"],
        ["add", LOADED],
        ["add", "--path", "src/", ARCHIVED],
        ["add", "--private", PRIVATE],
        ["connect", "claude", "codex", "gemini", "opencode"],
        ["bridge", "init"],
        ["bridge", "sync"],
        ["bridge", "schedule", "--system"],
    ):
        release_0_2.run(one, *arguments, cwd=one.repo)
    return one


def agents_files(member):
    return {path: data for path, data in files_in(member.home).items() if path.startswith(".")}


def test_its_hooks_give_todays_memory_and_setup_leaves_them_alone(upgraded):
    as_released = agents_files(upgraded)
    assert "Next" not in upgraded.pools("setup").out
    assert agents_files(upgraded) == as_released

    def answer(file, name, **details):
        [group] = json.loads(as_released[file])["hooks"][name]
        keys = {"hook_event_name": name, "cwd": str(upgraded.repo), "session_id": file, **details}
        event = write(upgraded.home / "event.json", json.dumps(keys))
        return upgraded.run("sh", "-c", f"{group['hooks'][0]['command']} <{shlex.quote(str(event))}").out

    cart = str(write(upgraded.repo / "src/cart.py"))
    for file, after_tool, tool, given in (
        # When Claude Code reads the file, it gets the fact from the repository's rule and not from the hook.
        (".claude/settings.json", "PostToolUse", "Bash", {"command": "wc -l src/cart.py"}),
        (".codex/hooks.json", "PostToolUse", "Bash", {"command": "cat src/cart.py"}),
        (".gemini/settings.json", "AfterTool", "read_file", {"file_path": cart}),
    ):
        upgraded.do("add", new := f"New for {file}.")
        start = answer(file, "SessionStart")
        assert new in start and PRIVATE not in start
        assert ARCHIVED in answer(file, after_tool, tool_name=tool, tool_input=given)


def saved_through(member, command, environment, text):
    """Speaks to the server as an agent does, and returns the answer to one `add`."""
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    call = {"name": "memory_write", "arguments": {"action": "add", "content": text}}
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=member.repo, env=member.environment | environment, **options) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        send(id=1, method="initialize", params=hello)
        server.stdout.readline()
        send(method="notifications/initialized")
        send(id=2, method="tools/call", params=call)
        return json.loads(json.loads(server.stdout.readline())["result"]["content"][0]["text"])


def test_its_servers_save_facts(upgraded):
    files = agents_files(upgraded)
    [opencode] = (json.loads(data) for path, data in files.items() if "opencode.json" in path)
    servers = [
        json.loads(files[".claude.json"])["mcpServers"]["hermes-pools"],
        tomllib.loads(files[".codex/config.toml"].decode())["mcp_servers"]["hermes-pools"],
        json.loads(files[".gemini/settings.json"])["mcpServers"]["hermes-pools"],
    ]
    starts = [([each["command"], *each["args"]], each["env"]) for each in servers]
    starts.append((opencode["mcp"]["hermes-pools"]["command"], opencode["mcp"]["hermes-pools"]["environment"]))
    texts = [f"Saved by {command[-1]}." for command, _ in starts]
    for start, text in zip(starts, texts, strict=True):
        assert saved_through(upgraded, *start, text)["success"]
    assert upgraded.facts() == [LOADED, PRIVATE, *texts]


def test_its_schedule_goes_on_syncing_and_nothing_is_lost_or_published_again(upgraded, team, release_0_2):
    def scheduled_sync():
        [line] = (upgraded.home / "crontab").read_text().splitlines()
        assert upgraded.run("env", "-i", "/bin/sh", "-c", line.split(maxsplit=5)[5]).text == ""

    def published_entries():
        paths = (path.removeprefix(".claude/memory/") for path in team.files())
        pool_files = (path for path in paths if path.startswith(("pools/", "archive/")))
        return {path: json.loads(team.published(path))["entries"] for path in pool_files}

    shown = release_0_2.run(upgraded, "show", "--all", "--json", cwd=upgraded.repo).json
    published = published_entries()
    assert LOADED in str(published) and ARCHIVED in str(published)
    upgraded.pools("setup")
    scheduled_sync()
    assert published_entries() == published
    tip = team.tip()
    scheduled_sync()
    assert (team.tip(), upgraded.waiting()) == (tip, [])
    now = upgraded.do("show", "--all", "--json").json
    for part in ("entries", "archive"):
        assert [{key: new[key] for key in old} for old, new in zip(shown[part], now[part], strict=True)] == shown[part]

    upgraded.do("add", "Added after the upgrade.")
    scheduled_sync()
    assert "Added after the upgrade." in team.published()
    assert not team.ever_had("Quenby")
