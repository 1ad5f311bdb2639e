import re

import pytest

FIRST = ["setup", "init", "triage", "connect", "show", "add", "edit", "undo"]


def listed(text):
    return re.findall(r"^  ([a-z]+)  ", text, re.MULTILINE)


def test_help_shows_eight_commands_and_how_to_list_the_rest(machine):
    short = machine.pools("--help").out
    assert listed(short) == FIRST
    assert "To list the rest, run: hermes-pools --commands" in short
    assert {*FIRST, "bridge", "doctor", "hook"} < set(listed(machine.pools("--commands").out))


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        (["serch", "x"], '"serch". Did you mean "search"? To list them all, run: hermes-pools --commands'),
        (["-p", "default", "Show"], '"Show". Did you mean "show"?'),
        (["sync"], '"sync". Did you mean "bridge sync"?'),
        (["remve"], '"remve". Did you mean "remove"?'),
        (["bridge", "snyc"], '"snyc". Did you mean "sync"? To list them all, run: hermes-pools bridge --help'),
        (["frobnicate"], '"frobnicate". To list them all'),
        (["it's\x1b[2J"], '"it\'s\\x1b[2J". To list them all'),
    ],
)
def test_a_mistyped_command_gets_the_nearest_one_and_no_list(machine, typed, advice):
    said = machine.pools(*typed, status=2)
    assert f"There is no command {advice}" in said.err
    assert "withdraw" not in said.text and "approve" not in said.text


def test_a_wrong_value_is_not_taken_for_a_mistyped_command(machine):
    assert "invalid choice: 'all'" in machine.pools("audience", "all", "x", status=2).err


def test_inside_hermes_the_help_is_the_same_and_names_hermes_program(host):
    short = host.hermes("pools", "--help").out
    assert listed(short) == FIRST
    assert "run: hermes pools --commands" in short
    assert listed(host.hermes("pools", "--commands").out) == listed(host.pools("--commands").out)
    refusal = host.hermes("pools", "serch", status=2).err
    assert 'Did you mean "search"?' in refusal or "Did you mean: search?" in refusal  # Hermes 0.22 answers first.
    assert host.hermes("pools", status=2).err.endswith(short)
