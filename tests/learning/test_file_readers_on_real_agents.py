"""The readers of Claude Code's, Codex's and Gemini CLI's conversations, on what the connected programs have written."""

import json
import os
import time

import pytest

from tests.harness.agents import Agent
from tests.harness.machine import PROGRAM, Machine, write
from tests.harness.terminal import Terminal

from .test_file_readers import said, stored

SECRET = "Zorblatt"  # It is in all that the user has not typed.


@pytest.fixture
def machine(tmp_path, model):
    return Machine(tmp_path / "home", model)


@pytest.fixture
def shop(machine):
    files = {
        ".hermes-project": "",
        "notes.txt": SECRET,
        "AGENTS.md": SECRET,
        "GEMINI.md": SECRET,
        ".claude/commands/tidy.md": SECRET,
        ".gemini/commands/tidy.toml": f'prompt = "{SECRET}"',
        ".agents/skills/neat/SKILL.md": f"---\nname: neat\ndescription: Neatens.\n---\n{SECRET}",
    }
    folder = machine.repository("code/shop", files=files)
    machine.pools("add", f"{SECRET} comes at the start.", cwd=folder)
    machine.pools("add", "--archive", f"{SECRET} comes with a message.", "--when", "delete streaming", cwd=folder)
    return folder


def connected(machine, name):
    agent = Agent(machine, name)
    machine.run(PROGRAM, "connect", name)
    return agent


def conversations(machine, name):
    """The contents of those that are a person's, the one with the fewest messages first."""
    found = [transcript.read() for transcript in stored(machine.home, name) if transcript.folder()]
    assert [contents.skipped for contents in found] == [0] * len(found)
    return sorted(found, key=lambda contents: len(contents.messages))


def refuse_the_next_ending(machine, settings, event):
    """Add a hook of the user's that makes the agent go on once."""
    answer = json.dumps({"decision": "block", "reason": SECRET})
    command = f"cat >/dev/null; if mkdir ~/refused 2>/dev/null; then echo '{answer}'; else echo {{}}; fi"
    path = machine.home / settings
    content = json.loads(path.read_text())
    content["hooks"][event] = [{"hooks": [{"type": "command", "command": command}]}]
    write(path, json.dumps(content))


def enter(terminal, text, then):
    terminal.pause()
    terminal.type(text)
    terminal.wait_for(then)


@pytest.mark.parametrize(
    ("name", "resume", "settings", "event"),
    [
        ("claude", ["--continue"], ".claude/settings.json", "Stop"),
        ("codex", ["resume", "--last"], ".codex/hooks.json", "Stop"),
        ("gemini", ["--resume", "latest"], ".gemini/settings.json", "AfterAgent"),
    ],
)
def test_a_resumed_conversation_has_only_what_the_user_and_the_agent_said(machine, shop, name, resume, settings, event):
    agent = connected(machine, name)
    first = agent.chat(shop, agent.reading(shop / "notes.txt"), "It is gone.", saying="Delete streaming, as @notes.txt")
    assert first.seen("comes at the start") == first.seen("comes with a message") == 1
    [before] = conversations(machine, name)
    refuse_the_next_ending(machine, settings, event)
    second = agent.chat(shop, flags=resume)
    assert len(second.requests) == 2
    [after] = conversations(machine, name)
    assert said(after) == [("", f"Delete streaming, as @notes.txt {first.prompt}"), ("It is gone.", second.prompt)]
    assert after.messages[0] == before.messages[0]
    assert abs(after.messages[0].time - time.time()) < 3600
    assert [transcript.folder() for transcript in stored(machine.home, name)] == [str(shop)]


def test_claude_codes_fork_in_another_folder_has_the_same_ids_and_both_folders(machine, shop):
    agent, blog = Agent(machine, "claude"), machine.folder("code/blog")
    agent.chat(shop)
    agent.chat(blog, flags=["--resume", stored(machine.home, "claude")[0].id, "--fork-session"])
    original, fork = conversations(machine, "claude")
    assert fork.messages[:-1] == original.messages
    assert (original.folders, fork.folders) == ({str(shop)}, {str(shop), str(blog)})


def test_codex_repeats_nothing_in_a_fork_and_an_archived_conversation_has_both_its_folders(machine, shop):
    agent, blog = Agent(machine, "codex"), machine.folder("code/blog")
    agent.chat(shop)
    session = stored(machine.home, "codex")[0].id
    forked = agent.chat(shop, flags=["fork", session])
    agent.chat(blog, flags=["--cd", blog, "resume", session])
    machine.run(agent.program, "archive", session)
    fork, original = conversations(machine, "codex")
    assert said(fork) == [("", forked.prompt)]
    assert original.folders == {str(shop), str(blog)}


def test_a_conversation_that_gemini_has_imported_has_no_folder(machine, shop):
    agent, blog = Agent(machine, "gemini"), machine.folder("code/blog")
    agent.chat(shop)
    agent.chat(blog, flags=["--session-file", next(machine.home.glob(".gemini/tmp/*/chats/*.jsonl"))])
    assert sorted(transcript.folder() for transcript in stored(machine.home, "gemini")) == ["", str(shop)]


def test_claude_code_in_a_terminal(machine, shop):
    blog = machine.repository("code/blog", files={".hermes-project": ""})
    trusted = {str(folder): {"hasTrustDialogAccepted": True} for folder in (shop, blog)}
    first_run = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["none"]}, "projects": trusted}
    write(machine.home / ".claude.json", json.dumps(first_run))
    agent = connected(machine, "claude")
    subagent = ("Agent", {"description": "Look", "prompt": SECRET, "subagent_type": "general-purpose"})
    script = machine.model.script(agent.running("touch x"), "Refused.", subagent, "Delegated.")
    busy = machine.model.script(agent.running("sh wait.sh"), "Waited.")
    write(shop / "wait.sh", "until [ -e go ]; do sleep 0.1; done")
    flags = ("--permission-mode=default", "--allowedTools=Bash(sh wait.sh)")
    with Terminal(machine, agent.program, *flags, cwd=shop, **agent.environment) as terminal:
        terminal.wait_for("❯")
        enter(terminal, script.prompt, "proceed?")
        for key in (b"\x1b[A", b"\t"):  # Up to "No", and then to its reason.
            terminal.pause()
            os.write(terminal.master, key)
        enter(terminal, "Never touch x.", "Refused.")
        enter(terminal, "/tidy", "Delegated.")
        enter(terminal, "!cat notes.txt", SECRET)
        terminal.pause()
        terminal.type(busy.prompt)
        terminal.until(lambda: busy.requests)
        enter(terminal, "And be quick.", "quick.")
        terminal.pause()
        write(shop / "go")
        terminal.wait_for("Waited.")
        enter(terminal, "/compact", "Compacted")
        enter(terminal, "/cd ../blog", "Moved")
        terminal.pause()
        os.write(terminal.master, f"\x1b[200~{f'{SECRET} ' * 200}\x1b[201~".encode())
        terminal.pause()
        terminal.type("See this log.")
        terminal.until(lambda: len(conversations(machine, "claude")[0].messages) >= 5)
    [contents] = conversations(machine, "claude")
    typed = [script.prompt, "Never touch x.", busy.prompt, "And be quick.", "See this log."]
    assert [message.text for message in contents.messages] == typed
    assert SECRET not in str(contents.messages)
    assert contents.folders == {str(shop), str(blog)}


def test_codex_in_a_terminal(machine, shop):
    agent = connected(machine, "codex")
    with (machine.home / ".codex/config.toml").open("a") as file:
        file.write(f'\n[projects."{shop}"]\ntrust_level = "trusted"\n')
    subagent = ("multi_agent_v1/spawn_agent", {"message": SECRET})
    script = machine.model.script(subagent, "Delegated.", "Initialised.", "Neatened.")
    with Terminal(machine, agent.program, "--dangerously-bypass-hook-trust", cwd=shop) as terminal:
        terminal.wait_for("scripted")
        enter(terminal, script.prompt, "Delegated.")
        enter(terminal, "!cat notes.txt", SECRET)
        enter(terminal, "/init", "Initialised.")
        enter(terminal, "/review Look hard.", "finished")
        enter(terminal, "Use $neat here.", "Neatened.")
        terminal.pause()
    [contents] = conversations(machine, "codex")
    assert [message.text for message in contents.messages] == [script.prompt, "Use $neat here."]
    assert SECRET not in str(contents.messages)
    assert len(stored(machine.home, "codex")) == 3


def test_gemini_in_a_terminal(machine, shop):
    agent = connected(machine, "gemini")
    subagent = ("invoke_agent", {"agent_name": "generalist", "prompt": SECRET})
    script = machine.model.script(subagent, "Delegated.", "Tidied.", "Goodbye.")
    with Terminal(machine, agent.program, "-m", "gemini-2.5-pro", cwd=shop, **agent.environment) as terminal:
        terminal.wait_for("1 MCP server")
        enter(terminal, script.prompt, "Delegated.")
        enter(terminal, "/tidy up", "Tidied.")
        terminal.pause()
        os.write(terminal.master, b"!")
        enter(terminal, "cat notes.txt", SECRET)
        terminal.pause()
        os.write(terminal.master, b"\x1b")
        enter(terminal, "Delete streaming.", "Goodbye.")
        terminal.pause()
    assert script.seen("I ran the following") == script.seen("comes with a message") == 1
    [contents] = conversations(machine, "gemini")
    assert said(contents) == [("", script.prompt), ("Tidied.", "Delete streaming.")]
