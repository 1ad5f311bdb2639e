"""Stops in the real Claude Code, Codex, Gemini CLI and opencode."""

import pytest

from tests.harness.agents import AGENTS, Agent
from tests.harness.machine import PROGRAM, Machine
from tests.harness.rules import Insisting, teach


@pytest.mark.parametrize("name", AGENTS)
def test_a_command_an_edit_and_a_text_are_stopped_once(tmp_path, model, name):
    machine = Machine(tmp_path / "home", model)
    shop = machine.repository("code/shop", files={".hermes-project": ""})
    teach(machine, shop)
    agent = Agent(machine, name)
    machine.run(PROGRAM, "connect", name)
    insisting = Insisting(shop, agent.running, agent.writing)
    insisting.check(machine, shop, agent.chat(shop, *insisting.steps, flags=agent.may_change_files))
