"""No route takes a private entry to another agent."""

import json
import re

import pytest

from tests.harness.machine import write

from .callers import Tools, client, event, hook, raw_hook, share_global, touch

SECRET = re.compile("Zorblatt|Quuxly|Vexmoor|Plimsk|Drangle")
PUBLIC = ["The client pays monthly.", "The client likes charts."]


@pytest.fixture
def tools(machine):
    """Private entries of each kind: loaded, by inference, archived, scoped, inherited by `also`, global and user."""
    shop = machine.project("shop", *PUBLIC)
    machine.project("acme")
    machine.configure(memory={"projects": {"shop": {"also": ["acme"]}}})
    for text, *flags in (
        ("The client is Zorblatt.",),
        ("The client was Quuxly.", "--archive"),
        ("The client bills through Vexmoor.", "--path", "src/"),
        ("The client owns Plimsk.", "--project", "acme"),
        ("The client knows Drangle.", "--global"),
        ("The client met Drangle.", "--project", "user"),
    ):
        machine.pools("add", text, "--private", *flags, cwd=shop)
    machine.pools("add", "Send the client invoices to Zorblatt.", cwd=shop)
    machine.pools("add", "The client code for Zorblatt is here.", "--path", "src/", cwd=shop)
    machine.pools("add", "Amounts are whole cents.", "--path", "src/", cwd=shop)
    share_global(machine)
    return Tools(machine, shop)


def assert_public(given, expected):
    text = given if isinstance(given, str) else json.dumps(given)
    assert expected in text
    assert not SECRET.search(text)


def test_the_hook(machine, tools):
    assert_public(hook(machine, tools.folder), PUBLIC[0])
    assert_public(hook(machine, tools.folder, "SubagentStart"), PUBLIC[0])
    assert_public(touch(machine, tools.folder, "src/a.py"), "whole cents")


def test_an_entry_that_is_made_private_after_its_archive_was_indexed(machine, tools):
    assert "whole cents" in touch(machine, tools.folder, "src/a.py")
    machine.pools("private", "whole cents", cwd=tools.folder)
    assert (touch(machine, tools.folder, "src/a.py", session_id="two"), tools.search("cents")["matches"]) == ("", [])


def test_a_copy_that_was_typed_into_hermes_own_file(machine, tools):
    machine.write_global("The client knows Drangle.", "Ask Zorblatt first.", "The laptop runs Debian.")
    assert_public([hook(machine, tools.folder), tools.list(target="memory"), tools.search("Ask first")], "Debian")


@pytest.mark.slow
def test_the_servers_instructions(machine, tools):
    with client(machine, tools.folder) as server:
        assert_public(server.instructions, PUBLIC[0])


def test_listing_and_searching(tools):
    assert_public(tools.list(), PUBLIC[0])
    assert (tools.list()["entry_count"], tools.list()["archived_count"]) == (2, 1)
    assert_public(tools.search("The client"), PUBLIC[0])
    assert tools.search("Zorblatt Quuxly Vexmoor Plimsk Drangle")["matches"] == []
    for where in ({"target": "memory"}, {"target": "user"}, {"project": "acme"}):
        assert tools.list(**where)["entries"] == tools.search("client", **where)["matches"] == []


def test_a_refusals_entries(machine, tools):
    machine.configure(memory={"project_max_chars": 10, "global_max_chars": 10})
    assert tools.add("Too long to fit.")["current_entries"] == PUBLIC
    assert tools.add("Too long to fit.", target="memory")["current_entries"] == []


def test_an_ambiguous_match_counts_only_public_entries(tools):
    assert_public(tools.write(action="remove", old_text="client"), "2 entries matched")


@pytest.mark.parametrize("action", ["remove", "replace", "patch", "archive", "restore"])
def test_a_private_entry_cannot_be_picked(machine, tools, action):
    before = machine.texts("shop"), machine.archived("shop")
    for old_text in ("client is", "client was", "invoices"):
        assert_public(tools.write(action=action, old_text=old_text, content="New."), "No entry matched")
    assert (machine.texts("shop"), machine.archived("shop")) == before


@pytest.mark.parametrize(
    "file", ["projects/shop.json", "projects/archive/shop.json", "pools/global.json", "../config.yaml"]
)
def test_the_error_of_a_broken_file_does_not_quote_it(machine, tools, file):
    write(machine.memories / file, '{"Zorblatt": 1, "Zorblatt": 2}')
    assert not SECRET.search(raw_hook(machine, event(tools.folder)).text)
    answers = [
        tools.list(),
        tools.search("client"),
        tools.add("New.", archive=True),
        tools.add("New.", target="memory"),
    ]
    assert_public(answers, "`hermes-pools doctor`")


def test_nothing_is_given_if_what_is_private_cannot_be_told(machine, tools):
    write(machine.state / "private.jsonl", '{"version": 99}')
    assert_public(
        [hook(machine, tools.folder), touch(machine, tools.folder, "src/a.py"), tools.list(), tools.search("client")],
        "doctor",
    )
