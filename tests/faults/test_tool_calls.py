"""Generated calls of the `memory` tool. An applied one changes the pool as asked, and a refused one changes nothing."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_pools.pools.actor import agent
from hermes_pools.session import tool_arguments
from hermes_pools.session.failures import Failures
from hermes_pools.session.tool import MemoryTool
from tests.faults.generated import check_both_outcomes, documents, facts, with_one_odd_value
from tests.harness.machine import files_in, write

pytestmark = pytest.mark.slow

# Like the generated facts, each ends in a "(n)" that picks it.
START = ["Uses npm (100)", "Uses make (101)", "Uses tox (102)", "Uses ruff (103)"]
MISTAKES = [
    {"action": "remove", "old_text": "in no entry"},
    {"action": "replace", "old_text": " ", "content": "x"},
    {"action": "add", "content": " \n"},
    {"action": "add", "content": "x" * 2501},
    {"action": "add", "content": "\ud800"},
    {"action": "add", "content": 5},
    {"action": "fly", "content": "x"},
]


def label(text):
    return text[text.rindex("(") :]


@st.composite
def changes(draw):
    """Up to three valid changes, and the texts that the pool has after them."""
    texts, steps = list(START), []
    for fact in draw(st.lists(facts, min_size=1, max_size=3, unique_by=label)):
        action = draw(st.sampled_from(["add", "replace", "patch", "remove"]))
        step = {"action": draw(st.sampled_from([action, action.upper()]))}
        content = draw(st.sampled_from(["content", "new_text"]))
        index = draw(st.integers(0, len(texts) - 1))
        if action != "add":
            step["old_text"] = label(texts[index])
        if action == "remove":
            del texts[index]
        else:
            step[content] = fact
            if action == "add":
                texts.append(fact)
            else:
                texts[index] = texts[index].replace(step["old_text"], fact) if action == "patch" else fact
        nulls = dict.fromkeys(["content", "old_text", "target"]) if draw(st.booleans()) else {}
        steps.append(nulls | step)
    return steps, texts


@st.composite
def calls(draw):
    steps, texts = draw(changes())
    return (steps[0] if len(steps) == 1 and draw(st.booleans()) else {"operations": steps}), texts


@pytest.fixture
def call(machine):
    """Makes a call on a pool that holds START, and checks what is true of every call."""
    machine.project("shop", "add")

    def call(asked):
        write(machine.memories / "projects/shop.json", json.dumps(START))
        before = files_in(machine.hermes_home)
        assert all(isinstance(target.kind, str) for target in tool_arguments.targets(asked))
        with machine.profile() as profile:
            answer = MemoryTool(profile, agent("tool", "shop"), Failures(), in_project=True).call("shop", asked)
        if answer["success"]:
            assert answer["entry_count"] == len(machine.texts("shop"))
        else:
            assert answer["error"]
            assert files_in(machine.hermes_home) == before
        return answer

    return call


def test_any_call_is_applied_as_asked_or_refused(machine, call):
    def is_accepted(asked, expected):
        accepted = call(asked)["success"]
        assert expected is None or machine.texts("shop") == expected
        return accepted

    noise = documents("action", "target", "content", "old_text", "new_text", "operations")
    odd_value = calls().flatmap(lambda case: with_one_odd_value(case[0]))
    check_both_outcomes(is_accepted, calls(), odd_value, noise.filter(lambda each: isinstance(each, dict)))
    machine.pools("validate")


@given(batch=changes(), mistake=st.sampled_from(MISTAKES), place=st.integers(0, 3))
def test_one_mistake_refuses_a_whole_batch(call, batch, mistake, place):
    steps, _ = batch
    assert call({"operations": [*steps[:place], mistake, *steps[place:]]})["success"] is False
