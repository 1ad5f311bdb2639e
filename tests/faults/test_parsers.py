"""Generated input for each thing that we read: no traceback, no hang, no write outside our folders."""

import json
import shutil
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_pools.actions.memory_tool import arguments
from hermes_pools.base.errors import Refused
from hermes_pools.bridge.files.pool_files import SharedPool
from hermes_pools.bridge.settings import Bridge, Bridges
from hermes_pools.pools.entries import Entry, PoolFile
from hermes_pools.pools.settings import ProjectSettings, Settings
from hermes_pools.pools.writes import write as write_pool
from hermes_pools.projects.marker import Marker
from tests.harness.machine import PROGRAM, files_in, write
from tests.harness.saved import SAVED_AS

ODD = [
    "",
    " ",
    ".",
    "..",
    "../x",
    "/x",
    "~",
    "~nobody",
    "a\0b",
    "\ud800",
    "\n§\n",
    "global",
    "-x",
    "x" * 300,
    "\x1b[2J",
    "%2F",
]
ODD += ["2026-01-01", "0001-01-01T00:00:00+23:00", "9999-12-31", "add", "remove", "patch", "project", "!", "\\", "["]
texts = st.sampled_from(ODD) | st.text(max_size=8)
scalars = texts | st.none() | st.booleans() | st.integers() | st.floats()


def documents(*keys):
    names = st.sampled_from(keys) | st.sampled_from(keys).map(str.upper) | texts
    anything = st.recursive(
        scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=4)
    )
    flat = st.fixed_dictionaries({}, optional=dict.fromkeys(keys, texts))
    return (
        anything | flat | st.dictionaries(st.sampled_from(keys), st.lists(flat | texts, max_size=3) | texts, max_size=3)
    )


def fields(*models):
    return [name for model in models for name in model.model_fields]


def soup(*pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=14).map("".join).map(str.encode)


def as_json(strategy):
    return strategy.map(json.dumps).map(str.encode) | soup(*'{}[]",:\n', "null", "\\u") | st.binary(max_size=20)


def as_toml(values):
    lines = [f"{key} = {json.dumps(value)}" for key, value in values.items()]
    return "\n".join(["[[bridge]]", *lines]).encode()


bridges = st.dictionaries(st.sampled_from(fields(Bridge)), scalars | st.lists(texts, max_size=2), max_size=2)
pool_files = documents(*fields(PoolFile, Entry))
shared_files = st.builds(
    lambda folder, name, entries: {"folder": folder, "name": name, "entries": entries},
    texts | st.none(),
    texts,
    st.lists(
        texts | st.fixed_dictionaries({"text": texts}, optional=dict.fromkeys(("id", "conflict", "rival"), texts))
    ),
)
pages = soup(
    "<!-- BRIDGE:START -->", "<!-- BRIDGE:END -->", "\n", "\r\n", "\r", "- ", "```", "### User Profile", "\ufeff"
)
EXPORT = [["bridge", "export", "--force"], ["bridge", "drift"]]
INPUTS = {
    "marker": ("shop/sub/.hermes-project", as_json(documents(*fields(Marker))), [["add", "x"], ["init"], ["list"]]),
    "pool": (
        "hermes/memories/projects/shop.json",
        as_json(pool_files),
        [["bridge", "quality"], ["add", "x"], ["show"], ["undo"]],
    ),
    "settings": (
        "hermes/config.yaml",
        as_json(documents(*fields(Settings, ProjectSettings)).map(lambda section: {"memory": section}))
        | as_json(documents("a", *fields(ProjectSettings)).map(lambda each: {"memory": {"projects": {"a": each}}}))
        | soup(
            "memory:",
            "\n",
            "  ",
            "- ",
            "&a ",
            "*a",
            "!!int ",
            "!!binary ",
            "? ",
            "<<: ",
            "2026-13-45",
            "%YAML 9.9\n",
            "---",
        ),
        [["status"], ["list"], ["validate"], ["triage"]],
    ),
    "MEMORY.md": (
        "hermes/memories/MEMORY.md",
        soup("§", "\n", "\r", " ", "shop", "9999-99-99", "0000-01-01", "\0", "İ") | st.binary(max_size=20),
        [["triage", "--apply"], ["add", "--global", "x"], ["bridge", "quality", "--fix"], ["undo"]],
    ),
    "template": ("shop/.claude/memory/templates/agents-template.md", pages, EXPORT),
    "page": ("shop/.claude/memory/agents.md", pages, [["bridge", "init"], *EXPORT]),
    "repository pool": (
        "shop/.claude/memory/pools/shop.json",
        as_json(documents(*fields(SharedPool)) | shared_files),
        EXPORT,
    ),
    "bridges.toml": (
        "hermes/plugin-data/hermes-pools/bridges.toml",
        bridges.map(lambda values: as_toml({"repository": "~/shop", "branch": "main", **values}))
        | soup(*fields(Bridges), *"[]=.\"'\n{}"),
        [["bridge", "drift"], ["validate"]],
    ),
}


@pytest.mark.parametrize("kind", INPUTS)
def test_any_file_gives_a_result_or_a_message(team, kind):
    one = team.member("one")
    path, strategy, commands = INPUTS[kind]
    folder, clean = one.folder("shop/sub"), shutil.copytree(one.hermes_home, team.folder / "clean")

    def outside():
        ours = ("one/hermes/", "one/shop/.claude/", "one/shop/sub/.hermes-project")
        return {name: data for name, data in files_in(team.folder).items() if not name.startswith(ours)}

    before = outside()

    @given(strategy)
    def check(content):
        for each in (one.hermes_home, one.repo / ".claude"):
            shutil.rmtree(each, ignore_errors=True)
        shutil.copytree(clean, one.hermes_home)
        write(one.home / path, content)
        for command in commands:
            outcome = one.pools(*command, cwd=folder, status=None)
            assert outcome.status == 0 or outcome.text.strip()
            assert "\x1b" not in outcome.text

    check()
    assert outside() == before


def test_any_pool_file_that_arrives_gives_a_result_or_a_message(team):
    one = team.member("one", "--accept", "--pools", "all")

    @given(st.lists(shared_files, min_size=1, max_size=1))
    def check(pools):
        team.push({".claude/memory/pools/other.json": json.dumps(pools[0]), "tip": team.tip()})
        assert "\x1b" not in one.sync("--force", status=None).text
        one.do("validate")

    check()
    assert {path.name for path in one.home.iterdir()} == {".gitconfig", "hermes", "bin", "shop"}


def test_any_tool_arguments_are_applied_or_refused(machine):
    machine.project("shop", "add")

    @given(
        documents("action", "target", "content", "old_text", "new_text", "operations").filter(
            lambda each: isinstance(each, dict)
        )
    )
    def check(args):
        assert all(isinstance(target, str) for target in arguments.targets(args))
        with machine.profile() as profile, suppress(Refused):
            write_pool(profile, "shop", arguments.operations(args), "tool")

    check()
    machine.pools("validate")


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 20))


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        *((kind, None) for kind in INPUTS),
        *((kind, "[" * 2_000_000) for kind in ("marker", "pool", "settings", "repository pool")),
        ("pool", "[" + "{}," * 600_000 + "{}]"),
        ("settings", LAUGHS + "memory: {projects: {a: *a19}, global_max_chars: *a19}"),
        ("settings", "memory: &a {projects: *a}"),
        ("bridges.toml", "a = " + "[" * 1_000_000),
        ("bridges.toml", "a." * 500_000 + "a = 1"),
        ("bridges.toml", "a = {" + "a." * 500_000 + "a = 1}"),
        ("MEMORY.md", "\n§\n".join(map(str, range(150_000)))),
    ],
    ids=lambda value: value if value in INPUTS else "",
)
def test_input_past_the_limits_is_refused_under_a_memory_and_processor_cap(team, kind, content):
    one = team.member("one")
    path, _, commands = INPUTS[kind]
    with open(write(one.home / path, content or ""), "ab") as file:
        file.truncate(len(content.encode()) if content else 8 * 2**30)
    capped = ("sh", "-c", 'ulimit -v 600000; ulimit -t 20; exec "$@"', "sh", PROGRAM)
    outcome = one.run(*capped, *commands[0], cwd=one.folder("shop/sub"), status=None)
    (one.home / path).unlink()
    assert outcome.status in (1, 2)
    assert "limit" in outcome.text or "It is ignored" in outcome.text


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_bridges_toml_as_editors_save_it(team, saved):
    one = team.member("one")
    one.settings(deny=["laptop"])
    path = one.state / "bridges.toml"
    write(path, saved(path.read_text()))
    assert "deny list" in one.bridge("export").out
