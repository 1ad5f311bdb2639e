"""Generated files of each kind. A valid one has its effect; none gives a traceback or a write outside our folders."""

import json
import shutil
from collections.abc import Callable
from typing import NamedTuple

import pytest
from hypothesis import strategies as st

from hermes_pools.bridge.files.pool_files import SharedPool
from hermes_pools.bridge.settings import Bridge, Bridges
from hermes_pools.pools.entries import Entry, PoolFile
from hermes_pools.pools.settings import ProjectSettings, Settings
from hermes_pools.projects.marker import Marker
from tests.faults.generated import (
    as_json,
    check_both_outcomes,
    documents,
    fields,
    scalars,
    some_facts,
    soup,
    texts,
    with_a_splice,
    with_one_odd_value,
)
from tests.faults.inputs import INPUTS
from tests.harness.machine import files_in, write

pytestmark = pytest.mark.slow

START, END = "<!-- BRIDGE:START -->", "<!-- BRIDGE:END -->"


def json_file(document):
    return json.dumps(document).encode()


def toml_file(values):
    lines = [f"{key} = {json.dumps(value)}" for key, value in values.items()]
    return "\n".join(["[[bridge]]", *lines]).encode()


def text_file(pieces):
    return "".join(map(str, pieces)).encode(errors="surrogatepass")


# Each of these draws a valid document, and what the program should then show.


@st.composite
def markers(draw):
    name = draw(st.sampled_from(["trail", "Field Notes", "性能", "a.b", "2026"]))
    file = draw(st.fixed_dictionaries({}, optional={"memory_file": st.sampled_from(["notes.json", "notes"])}))
    return {draw(st.sampled_from(["name", "Name"])): name, **file}, name


def entries(draw, said, **optional):
    return [draw(st.just(text) | st.fixed_dictionaries({"text": st.just(text)}, optional=optional)) for text in said]


@st.composite
def pools(draw):
    said, dates = draw(some_facts(0)), st.sampled_from(["2026-01-01", "2026-04-05T09:30:00Z"])
    listed = entries(draw, said, id=st.sampled_from(["a1", "b2", 7]), updated=dates, private=st.booleans())
    return draw(st.sampled_from([{"version": 1, "name": "shop", "entries": listed}, {"Entries": listed}, listed])), said


@st.composite
def shared_pools(draw, **place):
    said = draw(some_facts())
    return {"version": 1, **place, "entries": entries(draw, said, id=st.text("abcdef", min_size=12, max_size=12))}, said


@st.composite
def configs(draw):
    limits = draw(st.fixed_dictionaries(dict.fromkeys(["global", "user", "shop"], st.integers(1, 10**6))))
    shop = [{"project_max_chars": limits["shop"]}, {"projects": {"shop": {"max_chars": limits["shop"]}}}]
    section = {"global_max_chars": limits["global"], "user_char_limit": limits["user"], **draw(st.sampled_from(shop))}
    return {"memory": section}, limits


@st.composite
def memory_files(draw):
    said, delimiter = draw(some_facts()), draw(st.sampled_from(["\n§\n", "\r\n§\r\n", " \n§\n\n"]))
    return [piece for text in said for piece in (delimiter, text)][1:], said


@st.composite
def pages(draw):
    above, *below = said = draw(some_facts())
    newline, block = draw(st.sampled_from(["\n", "\r\n"])), draw(st.sampled_from([[START, END], []]))
    return [line + newline for line in (above, *block, *below)], said


@st.composite
def bridges(draw):
    kinds = draw(st.lists(st.sampled_from(["project", "global", "user", "all"]), min_size=1, unique=True))
    deny = draw(st.lists(st.sampled_from(["laptop", "salary", "Deb*zsh"]), unique=True))
    fate = "held" if set(deny) - {"salary"} else "published"
    values = {"repository": "~/shop", "branch": "main", "pools": kinds, "deny": deny, "accept": draw(st.booleans())}
    return values, fate if {"global", "all"} & set(kinds) else "stays"


def entry_texts(_, outcome):
    return [entry["text"] for entry in outcome.json["entries"]]


def limits_of_pools(_, outcome):
    return {pool["name"]: pool["limit"] for pool in outcome.json["pools"]}


def page_of(member):
    return (member.repo / ".claude/memory/agents.md").read_bytes().decode(errors="replace")


def lines_around_the_block(member, _):
    before, _, rest = page_of(member).partition("<!-- BRIDGE:START")
    return [line for line in (before + rest.partition(END)[2]).splitlines() if line]


def project_facts_in(page):
    section = page.partition("### Project: ")[2]
    return [line.removeprefix("- ") for line in section.splitlines() if line.startswith("- ")]


def fate_of_the_global_fact(_, outcome):
    return "held" if outcome.json["held"] else "published" if outcome.json["entries"] else "stays"


bridge_noise = st.dictionaries(st.sampled_from(fields(Bridge)), scalars | st.lists(texts, max_size=2), max_size=2)
shared_noise = st.builds(
    lambda folder, name, entries: {"folder": folder, "name": name, "entries": entries},
    texts | st.none(),
    texts,
    st.lists(
        texts | st.fixed_dictionaries({"text": texts}, optional=dict.fromkeys(("id", "conflict", "rival"), texts))
    ),
)
page_noise = soup(START, END, "\n", "\r\n", "\r", "- ", "```", "### User Profile", "\ufeff")
settings_noise = (
    as_json(documents(*fields(Settings, ProjectSettings)).map(lambda section: {"memory": section}))
    | as_json(documents("a", *fields(ProjectSettings)).map(lambda each: {"memory": {"projects": {"a": each}}}))
    | soup(*"memory:|\n|  |- |&a |*a|!!int |!!binary |? |<<: |2026-13-45|%YAML 9.9\n|---".split("|"))
)


class Kind(NamedTuple):
    valid: st.SearchStrategy
    encode: Callable
    noise: st.SearchStrategy
    command: str  # It reads the file,
    effect: Callable  # and this finds what came of it, given the machine and the command's outcome.
    refusing_statuses: tuple = (2,)
    edits_an_export: bool = False

    def files(self):
        """The valid files with their effects, and then each sort of damaged file."""
        valid = self.valid.map(lambda case: (self.encode(case[0]), case[1]))
        odd_value = self.valid.flatmap(lambda case: with_one_odd_value(case[0])).filter(
            lambda document: isinstance(document, dict | list)
        )
        return valid, odd_value.map(self.encode), valid.flatmap(lambda case: with_a_splice(case[0])), self.noise


EXPORT = "bridge export --force"
KINDS = {
    "marker": Kind(
        markers(),
        json_file,
        as_json(documents(*fields(Marker))),
        "status --json",
        lambda _, outcome: outcome.json["project"],
        refusing_statuses=(1,),
    ),
    "pool": Kind(pools(), json_file, as_json(documents(*fields(PoolFile, Entry))), "show --json", entry_texts),
    "settings": Kind(configs(), json_file, settings_noise, "list --json", limits_of_pools),
    "MEMORY.md": Kind(
        memory_files(),
        text_file,
        soup("§", "\n", "\r", " ", "shop", "9999-99-99", "0000-01-01", "\0", "İ") | st.binary(max_size=20),
        "show --global --json",
        entry_texts,
    ),
    "template": Kind(pages(), text_file, page_noise, EXPORT, lines_around_the_block),
    "page": Kind(pages(), text_file, page_noise, EXPORT, lines_around_the_block, edits_an_export=True),
    "repository pool": Kind(
        shared_pools(name="shop", folder="."),
        json_file,
        as_json(documents(*fields(SharedPool)) | shared_noise),
        EXPORT,
        lambda member, _: project_facts_in(page_of(member)),
    ),
    "bridges.toml": Kind(
        bridges(),
        toml_file,
        bridge_noise.map(lambda values: toml_file({"repository": "~/shop", "branch": "main", **values}))
        | soup(*fields(Bridges), *"[]=.\"'\n{}"),
        "bridge drift --json",
        fate_of_the_global_fact,
    ),
}


@pytest.mark.parametrize("name", INPUTS)
def test_a_valid_file_has_its_effect_and_any_other_gives_a_result_or_a_message(team, name):
    one = team.member("one")
    kind, (path, commands) = KINDS[name], INPUTS[name]
    folder, clean = one.folder("shop/sub"), shutil.copytree(one.hermes_home, team.folder / "clean")

    def outside():
        ours = ("one/hermes/", "one/shop/.claude/", "one/shop/sub/.hermes-project")
        return {name: data for name, data in files_in(team.folder).items() if not name.startswith(ours)}

    def start_with(content, after_an_export=False):
        for each in (one.hermes_home, one.repo / ".claude"):
            shutil.rmtree(each, ignore_errors=True)
        shutil.copytree(clean, one.hermes_home)
        if after_an_export:
            one.bridge("export")
        write(one.home / path, content)

    def run(*command):
        outcome = one.pools(*command, cwd=folder, status=None)
        assert outcome.status == 0 or outcome.text.strip()
        assert "\x1b" not in outcome.text
        return outcome

    def is_accepted(content, expected):
        start_with(content, kind.edits_an_export)
        outcome = run(*kind.command.split())
        refused = outcome.status in kind.refusing_statuses
        if refused:
            assert (one.home / path).read_bytes() == content
        elif expected is not None:
            assert kind.effect(one, outcome) == expected
        start_with(content)
        for command in commands:
            run(*command)
        return not refused

    before = outside()
    check_both_outcomes(is_accepted, *kind.files())
    assert outside() == before


def test_a_valid_pool_file_that_arrives_is_taken_and_any_other_gives_a_result_or_a_message(team):
    one = team.member("one", "--accept", "--pools", "all")
    one.configure(memory={"project_max_chars": 10**6})

    def is_accepted(content, expected):
        team.push({".claude/memory/pools/other.json": content, "tip": team.tip()})
        pushed, pools_before = team.tip(), files_in(one.memories / "projects")
        outcome = one.sync("--force", status=None)
        assert "\x1b" not in outcome.text
        one.do("validate")
        if outcome.status == 2:
            assert (team.tip(), files_in(one.memories / "projects")) == (pushed, pools_before)
        elif expected is not None:
            assert set(expected) <= set(one.texts("other")) & set(project_facts_in(team.published()))
        return outcome.status != 2

    arriving = KINDS["repository pool"]._replace(valid=shared_pools(name="other"), noise=shared_noise.map(json_file))
    check_both_outcomes(is_accepted, *arriving.files())
    assert {path.name for path in one.home.iterdir()} == {".gitconfig", "hermes", "bin", "shop"}
