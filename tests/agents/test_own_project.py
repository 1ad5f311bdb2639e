"""A conversation keeps its project, wherever the model runs a command. Only the user moves it."""

import json

import pytest

from tests.harness.agents import AGENTS, Agent
from tests.harness.machine import PROGRAM, Machine

from .callers import hook, run, say

OWN, OTHER = "Tags are signed by the release job.", "Tags carry the client's name."


@pytest.fixture
def machine(tmp_path, model):
    machine = Machine(tmp_path / "home", model)
    for name, cued in (("shop", OWN), ("client", OTHER)):
        folder = machine.project(name, f"A {name} fact.")
        machine.pools("add", "--archive", cued, "--when", "git tag", cwd=folder)
    machine.pools("add", "--archive", "The disk is small.", "--when", "du", "--project", "shop")
    machine.pools("config", "isolated", "true", "--project", "client")
    return machine


def connected(machine, name):
    agent = Agent(machine, name)
    machine.run(PROGRAM, "connect", name)
    return agent


def running_in(agent, folder, command):
    """A step that runs a command in a folder of the model's choice."""
    if agent.name == "claude":
        return agent.running(f"cd {folder} && {command}")
    tool, arguments = agent.running(command)
    key = {"codex": "workdir", "gemini": "dir_path", "opencode": "workdir"}[agent.name]
    return tool, {**arguments, key: str(folder)}


@pytest.mark.parametrize("name", AGENTS)
def test_a_command_in_another_folder_brings_the_conversations_own_facts_and_only_those(machine, name):
    shop, client, nowhere = machine.folder("code/shop"), machine.folder("code/client"), machine.folder("scratch")
    agent = connected(machine, name)
    flags = {
        "claude": ["--add-dir", client, nowhere],
        "gemini": ["--include-directories", f"{client},{nowhere}"],
        "opencode": ["--auto"],
    }
    script = agent.chat(
        shop,
        running_in(agent, client, "git tag || true"),
        agent.our_tool("memory_write", action="add", content="Saved after it."),
        running_in(agent, nowhere, "du -s ."),
        flags=[*flags.get(name, []), *agent.may_run_commands],
    )
    assert [script.seen(each) for each in (OWN, "The disk is small.", OTHER, "A client fact.")] == [1, 1, 0, 0]
    assert machine.texts("shop")[-1] == "Saved after it."


@pytest.mark.parametrize("flags", [[], ["--ephemeral"]], ids=["kept", "ephemeral"])
def test_codex_started_in_no_project_gets_none_by_its_workdir(machine, flags):
    agent = connected(machine, "codex")
    script = agent.chat(
        machine.folder("scratch"), running_in(agent, machine.home / "code/client", "git tag"), flags=flags
    )
    assert (len(script.requests), script.seen(OTHER)) == (2, 0)


def test_codex_keeps_its_project_without_our_record_and_through_a_compaction(machine):
    agent = connected(machine, "codex")

    def after_losing_the_record(_):
        for path in machine.state.glob("hooks/*.folder"):
            path.unlink()
        return running_in(agent, machine.home / "code/client", "git tag")

    script = agent.chat(machine.home / "code/shop", after_losing_the_record)
    assert (script.seen(OWN), script.seen(OTHER)) == (1, 0)
    step = running_in(agent, machine.home / "code/client", "git tag")
    script = agent.chat(machine.home / "code/shop", step, flags=["-c", "model_auto_compact_token_limit=5"])
    assert (script.seen("A short summary."), script.seen("A shop fact.")) == (1, 1)
    assert "client's name" not in json.dumps(script.requests)


def test_only_the_user_moves_a_conversation_of_codex(machine):
    shop, client = machine.home / "code/shop", machine.home / "code/client"
    codex = {"agent": "codex", "transcript_path": None}
    assert run(machine, client, "git tag", **codex) == ""  # Nothing says where this conversation is.
    assert "A shop fact." in hook(machine, shop, **codex)
    assert "A shop fact." in hook(machine, client, "SubagentStart", agent_id="helper", **codex)
    assert OWN in run(machine, client, "git tag", agent_id="helper", **codex)
    assert "A shop fact." in hook(machine, client, source="compact", **codex)
    assert "A client fact." in say(machine, client, "Go on.", **codex)
    assert OTHER in run(machine, shop, "git tag", **codex)
    hook(machine, shop, source="resume", **codex)
    assert OWN in run(machine, client, "git tag", **codex)
