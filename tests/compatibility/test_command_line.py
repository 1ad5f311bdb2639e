"""A script that was written for an earlier release still runs: its flags parse, and its JSON keys are there."""

import argparse
import json
import shutil

import pytest

from hermes_pools.cli.commands import build
from tests.harness.machine import Machine, write
from tests.harness.team import BASICS, Member, Team

# For each command: its shortest line, one with every positional argument, and one for each spelling of each flag.
LINES = """
import argparse, json
from hermes_pools.cli.commands import build

def flag(action, spelling):
    return [spelling] if action.nargs == 0 else [spelling, "1"]

def lines(parser, command):
    flags = [action for action in parser._actions if action.option_strings]
    others = [action for action in parser._actions if not action.option_strings]
    groups = [action for action in others if action.nargs == argparse.PARSER]
    required = [word for action in flags if action.required for word in flag(action, action.option_strings[0])]
    shortest = [] if groups else required + ["x" for action in others if action.nargs not in ("?", "*")]
    yield command, shortest
    if not groups:
        yield command, required + ["x" for action in others for _ in range(2 if action.nargs in ("*", "+") else 1)]
    for action in flags:
        yield from ((command, shortest + flag(action, spelling)) for spelling in action.option_strings)
    for group in groups:
        for name, child in group.choices.items():
            yield from lines(child, [*command, name])

parser = argparse.ArgumentParser()
build(parser)
print(json.dumps(list(lines(parser, []))))
"""
WITH_JSON = [
    "list",
    "status",
    "show",
    "search port",
    "search npm --removed",
    "log",
    "pending",
    "triage",
    "triage --apply",
    "validate",
    "doctor",
    "doctor --fix",
    "bridge quality",
    "bridge drift",
]
ALWAYS_EMPTY = {"doctor": {"$.repairs"}}  # Only --fix makes repairs.
JSON_TYPES = {dict: "object", list: "array", str: "string", int: "number", float: "number", bool: "boolean"}


@pytest.fixture(scope="module")
def old_lines(released, tmp_path_factory):
    return released.python(Machine(tmp_path_factory.mktemp("parser")), LINES).json


def parses(parser, line):
    try:
        parsed = parser.parse_args(line)
    except SystemExit as stop:
        return stop.code == 0  # --help and --version
    return not getattr(parsed, "hermes_arguments", None)  # `chat` would pass a flag that it has lost on to Hermes.


def test_every_released_command_and_flag_still_parses(old_lines):
    parser = argparse.ArgumentParser()
    build(parser)
    lines = [command + arguments for command, arguments in old_lines]
    assert ["bridge", "init", "--no-accept"] in lines
    assert not parses(parser, ["bridge", "init", "--no-such-flag"])
    assert [line for line in lines if not parses(parser, line)] == []


def test_every_released_command_with_json_is_compared(old_lines):
    assert {" ".join(command) for command, arguments in old_lines if "--json" in arguments} == {
        line if line.startswith("bridge") else line.split()[0] for line in WITH_JSON
    }


@pytest.fixture(scope="module")
def lived_in(released, tmp_path_factory):
    """A machine on which the release has something to say in every list. Its Hermes home is also in ~/kept."""
    team = Team(tmp_path_factory.mktemp("lived-in"))
    one = Member(team.folder / "one")
    (one.bin / "hermes").unlink()
    one.repo = one.clone(team.remote, "shop")

    def old(*arguments):
        released.run(one, *arguments, cwd=one.repo)

    one.write_global(BASICS, "The shop project deploys on Fridays.", "The licence was bought on 2020-01-01.")
    old("init", one.repo, one.folder("code/blog"))
    old("rename", "blog", "journal")
    for fact in ("The port is 8080.", "Uses npm.", "Uses make."):
        old("add", fact)
    old("bridge", "init")
    old("bridge", "sync")
    shared = json.loads(team.published("pools/shop.json").replace("8080", "9090"))
    shared["entries"] = [each for each in shared["entries"] if each["text"] != "Uses make."] + ["From a teammate."]
    team.push({".claude/memory/pools/shop.json": json.dumps(shared)})
    old("bridge", "sync")
    old("replace", "npm", "Uses yarn.")
    old("add", "A slip.")
    old("undo")
    old("add", "The salary is agreed.")
    one.settings(deny=["salary"])
    one.auto_memory({"feedback_tests.md": "Run the tests first.\n"})
    one.configure(memory={"global_max_chars": 3000, "project_max_chars": "lots"})
    write(one.memories / "projects/by-hand.json", '{"Entries": ["A key in capitals."]}')
    write(one.memories / "projects/broken.json", "{")
    shutil.copytree(one.hermes_home, one.home / "kept")
    return one


def as_the_release_left_it(member):
    shutil.rmtree(member.hermes_home)
    shutil.copytree(member.home / "kept", member.hermes_home)
    return member


def shape(value, path="$"):
    """Every key path with its JSON type. The items of a list share one path."""
    found = {(path, JSON_TYPES.get(type(value), "null"))}
    if isinstance(value, dict):
        return found.union(*(shape(inner, f"{path}.{key}") for key, inner in value.items()))
    if isinstance(value, list):
        return found.union(*(shape(inner, f"{path}[]") for inner in value))
    return found


@pytest.mark.slow
@pytest.mark.parametrize("line", WITH_JSON)
def test_json_keeps_every_key_with_its_type_and_the_exit_status(released, lived_in, line):
    arguments = [*line.split(), "--json"]
    then = released.run(as_the_release_left_it(lived_in), *arguments, cwd=lived_in.repo, status=None)
    now = as_the_release_left_it(lived_in).do(*arguments, status=then.status)

    promised = shape(then.json)
    paths = {path for path, _ in promised}
    empty = {path for path, kind in promised if kind == "array" and f"{path}[]" not in paths}
    assert empty == ALWAYS_EMPTY.get(line, set()), "an empty list hides the keys of its items"
    assert promised - shape(now.json) == set()
