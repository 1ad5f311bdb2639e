"""What a conversation is on record as having: after a resume, and while its hooks run side by side."""

import re

import pytest

from hermes_pools.agents import conversation
from tests.harness.machine import write

from .callers import Tools, hook, say, touch

BLUE, GREEN, OTHER = "Deploy with the blue script.", "Deploy with the green script.", "Staging is on port 8100."
SCOPED, TOLD = "Amounts are whole cents.", "has since been changed or removed"


@pytest.fixture
def shop(machine):
    folder = machine.project("shop", BLUE, OTHER)
    machine.pools("add", SCOPED, "--path", "src/billing/", cwd=folder)
    write(folder / "src/billing/tax.py")
    return folder


def resume(machine, shop, **keys):
    return hook(machine, shop, source="resume", **keys)


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_resumed_session_is_told_of_each_change_once(machine, shop, agent):
    hook(machine, shop, agent=agent)
    for change, colour in [(["replace", "blue", GREEN], "green"), (["undo"], "blue")]:
        machine.pools(*change, cwd=shop)
        assert re.findall(f"{TOLD}|blue|green|8100", resume(machine, shop, agent=agent)) == [TOLD, colour, "8100"]
        assert resume(machine, shop, agent=agent) == ""


@pytest.mark.parametrize("change", [["remove"], ["remove", "--purge"], ["private"]])
@pytest.mark.parametrize(("agent", "word"), [("claude", "blue"), ("claude", "cents"), ("gemini", "cents")])
def test_it_is_told_of_a_fact_that_is_gone_without_its_text(machine, shop, change, agent, word):
    hook(machine, shop, agent=agent)
    touch(machine, shop, "src/billing/tax.py", agent=agent)
    machine.pools(*change, word, cwd=shop)
    text = resume(machine, shop, agent=agent) + touch(machine, shop, "src/billing/tax.py", agent=agent)
    assert set(re.findall(f"{TOLD}|blue|cents|8100", text)) == {TOLD, "blue", "cents", "8100"} - {word}


def test_a_recalled_fact_that_is_changed_back_comes_again(machine, shop):
    hook(machine, shop)
    assert SCOPED in say(machine, shop, "Are amounts whole cents?")
    machine.pools("replace", "cents", "Amounts are decimal euros.", cwd=shop)
    assert "euros" in touch(machine, shop, "src/billing/tax.py")
    machine.pools("undo", cwd=shop)
    assert TOLD in resume(machine, shop)
    assert SCOPED in touch(machine, shop, "src/billing/tax.py")


@pytest.mark.parametrize(
    "change",
    [
        {"action": "add", "content": "Logs go to the basement."},
        {"action": "replace", "old_text": "blue", "content": GREEN},
        {"action": "remove", "old_text": "blue"},
    ],
)
def test_it_is_told_when_its_own_change_was_undone(machine, shop, change):
    hook(machine, shop)
    Tools(machine, shop).write(**change)
    machine.pools("undo", cwd=shop)
    assert re.findall(f"{TOLD}|blue|green|basement", resume(machine, shop)) == [TOLD, "blue"]
    assert resume(machine, shop) == ""


def test_it_is_told_when_its_folder_has_no_project_any_more(machine, shop):
    hook(machine, shop)
    write(shop / ".hermes-project", "none")
    assert re.findall(f"{TOLD}|blue", resume(machine, shop)) == [TOLD]
    assert resume(machine, shop) == ""


def test_nothing_is_taken_back_while_all_that_it_has_still_holds(machine, shop):
    hook(machine, shop)
    Tools(machine, shop).add("Logs go to the basement.", archive=True)
    machine.pools("archive", "blue", cwd=shop)
    machine.pools("remove", "cents", cwd=shop)
    assert resume(machine, shop) == ""
    write(machine.memories / "projects/archive/shop.json", "{")
    assert resume(machine, shop) == ""


def test_a_fact_comes_once_although_another_hook_overtakes_a_slow_one(machine, shop, monkeypatch):
    deliver, overtaking = conversation.deliver, []

    def overtaken(*arguments):
        monkeypatch.setattr(conversation, "deliver", deliver)
        overtaking.append(touch(machine, shop, "src/billing/vat.py"))
        return deliver(*arguments)

    monkeypatch.setattr(conversation, "deliver", overtaken)
    slow = touch(machine, shop, "src/billing/tax.py")
    assert (overtaking[0].count(SCOPED), slow) == (1, "")
