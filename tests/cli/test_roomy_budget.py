"""`restore --all`, and the next step that leads to it."""

import shlex

import pytest

from hermes_pools.agents.visit import Connection, connections
from hermes_pools.doctor.next_step import next_step
from hermes_pools.pools.actor import owner
from hermes_pools.projects.resolve import resolve
from tests.agents.callers import hook
from tests.harness.machine import PROGRAM, write
from tests.harness.terminal import Terminal

FACT = "Deploy with the blue script."
RULE = "Never push to main."


def long_facts(count, letter="x"):
    return [f"Rule {number:02}: ".ljust(997, letter) for number in range(count)]


def archive(machine, folder, *texts):
    for text in texts:
        machine.pools("add", "--archive", text, cwd=folder)


def step_in(machine, folder):
    with machine.profile() as profile:
        return next_step(profile, owner("cli"), resolve(profile, folder))


@pytest.fixture
def shop(machine):
    machine.pools("setup")
    return machine.project("shop", FACT)


def test_it_loads_what_fits_and_belongs_in_the_prompt_as_one_change(machine, shop):
    first, second, third = long_facts(3)
    write(shop / "AGENTS.md", f"- {RULE}\n")
    write(shop / "GEMINI.md", "- Hermes does not read this.\n")
    archive(machine, shop, RULE, first, second, third, "Hermes does not read this.")
    machine.pools("add", "--archive", "The schema is frozen.", "--until", "2020-01-31", cwd=shop)
    machine.pools("add", "Amounts are whole cents.", "--path", "src/", cwd=shop)
    archived = machine.archived("shop")

    said = machine.pools("restore", "--all", cwd=shop).out
    assert machine.texts("shop") == [FACT, first, second, "Hermes does not read this."]
    assert said.startswith("Restored 3 entries")
    for reason in ("past the last day", "with paths", "from a file that Hermes reads", "for which there is no room"):
        assert f"  1 entry {reason}" in said
    assert "hermes-pools config max_chars 8000 --project shop" in said
    assert "team" not in said
    assert machine.pools("restore", "--all", cwd=shop).out.startswith("Nothing was restored")

    machine.pools("undo", "--project", "shop")
    assert (machine.texts("shop"), sorted(machine.archived("shop"))) == ([FACT], sorted(archived))


def test_it_takes_either_entries_or_all_and_only_in_a_project(machine, shop):
    assert machine.pools("restore", "--all", cwd=shop).out.startswith("Nothing was restored")
    archive(machine, shop, RULE)
    for words in ([], ["--all", "push"]):
        assert "or --all" in machine.pools("restore", *words, cwd=shop, status=2).err
    assert "has no archive" in machine.pools("restore", "--all", "--global", status=1).err
    assert machine.archived("shop") == [RULE]


def test_it_names_the_connected_agent_that_cannot_take_it_all(machine, shop):
    machine.configure(memory={"project_max_chars": 8000})
    with machine.profile() as profile:
        for agent in ("claude", "codex", "gemini", "opencode"):
            connections(profile).put(agent, Connection())
    facts = long_facts(6, "é")  # Codex counts bytes.
    archive(machine, shop, *facts)

    said = machine.pools("restore", "--all", "--project", "shop").out
    assert ("Codex cannot take it all: 2 entries" in said, said.count("cannot take")) == (True, 1)
    assert "2 more entries did not fit" in hook(machine, shop, agent="codex")


def test_it_says_when_the_team_is_affected(team):
    one, two = team.member("one"), team.member("two")
    one.do("add", "--archive", "--audience", "me", "My own note.")
    assert "team" not in one.do("restore", "--all").out
    facts = long_facts(3)
    archive(one, one.repo, *facts)
    one.sync()
    two.sync()
    two.do("approve", "all")
    one.pools("config", "project_max_chars", "8000")
    assert "This affects the team" in one.do("restore", "--all").out

    one.sync()
    two.sync(status=None)
    two.do("approve", "all", status=None)
    assert two.waiting()
    two.pools("config", "project_max_chars", "8000")
    two.do("approve", "all")
    assert (sorted(two.facts()), two.waiting()) == (facts, [])


@pytest.mark.parametrize("count", [3, 8])
def test_the_next_step_gives_two_commands_that_load_it_all(machine, shop, count):
    machine.pools("add", "y" * 2400 if count == 3 else "y" * 900, cwd=shop)  # The first leaves it nearly full.
    archive(machine, shop, *long_facts(count))
    with Terminal(machine, PROGRAM, cwd=shop) as terminal:
        assert terminal.finish() == 0
    reason, *lines = terminal.text.rpartition("\n\n")[2].splitlines()
    assert ("tokens" in reason, len(lines)) == (True, 2)
    for line in lines:
        machine.pools(*shlex.split(line)[2:])
    assert (machine.archived("shop"), step_in(machine, shop)) == ([], None)


def test_the_next_step_counts_only_what_would_be_loaded(machine, shop):
    archive(machine, shop, RULE)
    machine.pools("add", "z" * 9000, "--path", "src/", cwd=shop)
    assert step_in(machine, shop) is None

    archive(machine, shop, *long_facts(3))
    assert step_in(machine, shop).then == "hermes-pools restore --all --project shop"
    machine.pools("config", "project_max_chars", "8000")
    assert step_in(machine, shop)[1:] == ("hermes-pools restore --all --project shop", "")

    archive(machine, shop, "w" * 6000)
    assert step_in(machine, shop) is None
