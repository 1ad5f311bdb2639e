"""`why` with something to try says what a session would get."""

import pytest

from tests.harness.machine import write

VAULT, SQL = "Mount it first.", "Migrations never run backwards."


@pytest.fixture
def shop(machine):
    folder = machine.project("shop", "Deploy with make ship.")
    machine.pools("add", "--archive", VAULT, "--when", "could not do it", cwd=folder)
    machine.pools("add", SQL, "--path", "*.sql", cwd=folder)
    write(folder / "src/1.sql", "")
    return folder


def coming(machine, folder, *arguments):
    return [fact["text"] for fact in machine.pools("why", "--json", *arguments, cwd=folder).json["facts"]]


def test_a_message_is_not_tried_as_an_error(machine, shop):
    assert coming(machine, shop, "I could not do it") == []
    assert coming(machine, shop, "--error", "fatal: could not do it") == [VAULT]


def test_a_command_brings_the_facts_of_its_files_and_a_nested_projects_file_that_project(machine, shop):
    assert coming(machine, shop, "--command", "cat src/1.sql") == [SQL]
    assert coming(machine, shop / "src", "--command", "cat 1.sql") == [SQL]
    machine.pools("add", "Routes are versioned.", cwd=machine.folder("code/shop/api", marker=""))
    assert coming(machine, shop, "--file", "api/routes.py") == ["Routes are versioned."]


def test_nothing_comes_with_memory_off_or_from_a_file_that_hermes_loads(machine, shop):
    write(shop / "AGENTS.md", f"- {SQL}\n")
    assert "a file that Hermes loads has it" in machine.pools("why", "--file", "src/1.sql", cwd=shop).out
    machine.configure(memory={"memory_enabled": False})
    assert coming(machine, shop, "--error", "could not do it") == []
    assert "memory_enabled" in machine.pools("why", "--error", "could not do it", cwd=shop).out


def test_it_says_why_one_chosen_fact_does_not_come(machine, shop):
    def reason(words):
        [miss] = machine.pools("why", "--file", "src/1.sql", "--fact", words, "--json", cwd=shop).json["misses"]
        return miss["reason"]

    machine.pools("replace", "backwards", "--until", "2001-01-01", cwd=shop)
    assert reason("backwards") == "it has expired: its last day was 2001-01-01"
    assert reason("make ship") == "it is loaded, so a session has it from the start"
    assert reason("Mount") == "none of its words, cues or paths matches"
    assert "No entry matched" in machine.pools("why", "--fact", "zebra", cwd=shop, status=1).err


@pytest.mark.parametrize("name", ["shop.json", "archive/shop.json"])
def test_a_broken_file_is_named(machine, shop, name):
    write(machine.memories / "projects" / name, "[1,]")
    assert name in machine.pools("why", "--command", "ls", cwd=shop, status=2).err
