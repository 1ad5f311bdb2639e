"""A machine that an earlier release has set up in full goes on working when the package is replaced."""

import json
import shlex
import subprocess
import tomllib

import pytest

from tests.harness.machine import files_in, write
from tests.harness.team import BASICS, Member

LOADED, ARCHIVED, PRIVATE = "The port is 8080.", "Amounts are whole cents.", "Quenby has asked for a raise."
pytestmark = pytest.mark.slow


def set_up_by(release, team, model=None):
    """What the release has installed names this Python, which now has today's package."""
    one = Member(team.folder / "one", model)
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
        release.run(one, *arguments, cwd=one.repo)
    return one


@pytest.fixture
def upgraded(release_0_2, team):
    return set_up_by(release_0_2, team)


def agents_files(member):
    return {path: data for path, data in files_in(member.home).items() if path.startswith(".")}


def hook_answer(member, file, name, **details):
    """What the hook that the agent's settings have for this event prints."""
    [group] = json.loads((member.home / file).read_text())["hooks"][name]
    keys = {"hook_event_name": name, "cwd": str(member.repo), "session_id": file, **details}
    event = write(member.home / "event.json", json.dumps(keys))
    return member.run("sh", "-c", f"{group['hooks'][0]['command']} <{shlex.quote(str(event))}").out


def scheduled_sync(member):
    [line] = (member.home / "crontab").read_text().splitlines()
    assert member.run("env", "-i", "/bin/sh", "-c", line.split(maxsplit=5)[5]).text == ""


def published_entries(team):
    paths = (path.removeprefix(".claude/memory/") for path in team.files())
    pool_files = (path for path in paths if path.removeprefix("personal/").startswith(("pools/", "archive/")))
    return {path: json.loads(team.published(path))["entries"] for path in pool_files}


def test_its_hooks_give_todays_memory_and_setup_leaves_them_alone(upgraded):
    as_released = agents_files(upgraded)
    assert "Next" not in upgraded.pools("setup").out
    assert agents_files(upgraded) == as_released
    assert_hooks_give_memory(upgraded)


def assert_hooks_give_memory(member):
    cart = str(write(member.repo / "src/cart.py"))
    for file, after_tool, tool, given in (
        # When Claude Code reads the file, it gets the fact from the repository's rule and not from the hook.
        (".claude/settings.json", "PostToolUse", "Bash", {"command": "wc -l src/cart.py"}),
        (".codex/hooks.json", "PostToolUse", "Bash", {"command": "cat src/cart.py"}),
        (".gemini/settings.json", "AfterTool", "read_file", {"file_path": cart}),
    ):
        member.do("add", new := f"New for {file}.")
        start = hook_answer(member, file, "SessionStart")
        assert new in start and PRIVATE not in start
        assert ARCHIVED in hook_answer(member, file, after_tool, tool_name=tool, tool_input=given)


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


def save_through_each_server(member):
    """Returns the texts that were saved."""
    files = agents_files(member)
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
        assert saved_through(member, *start, text)["success"]
    return texts


def test_its_servers_save_facts(upgraded):
    texts = save_through_each_server(upgraded)
    assert upgraded.facts() == [LOADED, PRIVATE, *texts]


def test_its_schedule_goes_on_syncing_and_nothing_is_lost_or_published_again(upgraded, team, release_0_2):
    shown = release_0_2.run(upgraded, "show", "--all", "--json", cwd=upgraded.repo).json
    published = published_entries(team)
    assert LOADED in str(published) and ARCHIVED in str(published)
    upgraded.pools("setup")
    scheduled_sync(upgraded)
    assert published_entries(team) == published
    tip = team.tip()
    scheduled_sync(upgraded)
    assert (team.tip(), upgraded.waiting()) == (tip, [])
    now = upgraded.do("show", "--all", "--json").json
    for part in ("entries", "archive"):
        assert [{key: new[key] for key in old} for old, new in zip(shown[part], now[part], strict=True)] == shown[part]

    upgraded.do("add", "Added after the upgrade.")
    scheduled_sync(upgraded)
    assert "Added after the upgrade." in team.published()
    assert not team.ever_had("Quenby")
