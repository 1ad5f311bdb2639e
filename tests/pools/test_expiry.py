"""A new text is current, whichever way it takes the place of an expired one."""

from unittest import mock

import pytest

from tests.agents.callers import Tools
from tests.manage.test_tidy import FREEZE, PAST, everything

THAWED = "The schema is open for the audit."
REPLACE = {"action": "replace", "old_text": "frozen", "content": THAWED}


@pytest.fixture
def shop(machine):
    folder = machine.project("shop")
    machine.pools("add", FREEZE, "--until", PAST, "--topic", "audit", cwd=folder)
    return folder


def assert_current(machine, text=THAWED):
    entry = everything(machine)[text]
    assert (entry.get("until"), entry["topic"]) == (None, "audit")


@pytest.mark.parametrize("needs_approval", [False, True])
@pytest.mark.parametrize(
    "call",
    [
        REPLACE,
        {"action": "patch", "old_text": "frozen", "content": "open"},
        {"operations": [REPLACE, {"action": "add", "content": "Lint first."}]},
    ],
)
def test_by_the_tool(machine, shop, call, needs_approval):
    machine.configure(memory={"write_approval": needs_approval})
    assert Tools(machine, shop).write(**call)["success"]
    if needs_approval:
        machine.pools("approve", "all", cwd=shop)
    assert_current(machine)


def test_by_a_write_that_has_waited_past_the_date(machine, shop):
    machine.configure(memory={"write_approval": True})
    with mock.patch("hermes_pools.pools.entries.has_passed", lambda _: False):
        Tools(machine, shop).write(**REPLACE)
    machine.pools("approve", "all", cwd=shop)
    assert_current(machine)


@pytest.mark.parametrize(
    ("script", "text"), [("s/frozen/open/", THAWED), (r"s/^The schema.*/Lint first.\n§\nThen test./", "Lint first.")]
)
def test_in_an_editor(machine, shop, script, text):
    machine.pools("edit", cwd=shop, EDITOR=f"sed -i '{script}'")
    assert_current(machine, text)


def test_by_the_rescue_of_a_refused_write(machine, shop):
    machine.configure(memory={"project_max_chars": 50})
    tools, long = Tools(machine, shop), f"{THAWED} Ask Ana before you change a table."
    answers = [tools.write(**{**REPLACE, "content": long}) for _ in range(4)]
    assert answers[-1]["archived_entries"] == [long]
    assert_current(machine, long)


def test_when_an_expired_entry_had_the_new_text(machine, shop):
    machine.pools("add", THAWED, cwd=shop)
    machine.pools("replace", "is open", FREEZE, cwd=shop)
    assert_current(machine, FREEZE)


def test_a_date_stays_if_it_is_given_or_still_to_come_or_the_text_is_the_same(machine, shop):
    machine.pools("replace", "schema", "--topic", "tables", cwd=shop)
    machine.pools("edit", cwd=shop, EDITOR="sed -i 's/tables/audit/'")
    assert everything(machine)[FREEZE]["until"] == PAST
    machine.pools("replace", "schema", THAWED, "--until", PAST, cwd=shop)
    assert everything(machine)[THAWED]["until"] == PAST
    machine.pools("replace", "schema", "--until", "2999-01-31", cwd=shop)
    machine.pools("replace", "schema", FREEZE, cwd=shop)
    assert everything(machine)[FREEZE]["until"] == "2999-01-31"


def test_a_pair_to_tidy_says_which_fact_has_expired(machine, shop):
    tools = Tools(machine, shop)
    tools.add(THAWED)
    [pair] = tools.write(action="tidy")["pairs"]
    assert {each["text"]: each.get("expired") for each in pair.values()} == {FREEZE: True, THAWED: None}
