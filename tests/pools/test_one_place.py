"""One fact, one place: no write makes a second copy, and a text that both files have reads as one entry."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_pools.manage.entries import write as write_as
from hermes_pools.pools import store
from hermes_pools.pools.actor import agent
from hermes_pools.pools.operations import Operation
from tests.agents.callers import Tools
from tests.harness.machine import Machine, files_in, write
from tests.harness.team import Team

SHIP, TAX = "Deploy with make ship.", "Tax is rounded per line."


@pytest.fixture
def shop(machine):
    return machine.project("shop", SHIP)


def on_disk(machine):
    """The entries that the pool's file has, and those that the archive's has."""
    paths = (machine.memories / "projects/shop.json", machine.memories / "projects/archive/shop.json")
    return [json.loads(path.read_text())["entries"] if path.exists() else [] for path in paths]


def texts_on_disk(machine):
    return [[entry["text"] for entry in entries] for entries in on_disk(machine)]


def store_twice(machine, **keys_in_archive):
    """As release 0.2.0 left a text that was archived and then added again."""
    machine.pools("add", "--project", "shop", TAX)
    archive = {"entries": [{"id": "a1b2c3d4e5f6", "text": TAX, **keys_in_archive}]}
    write(machine.memories / "projects/archive/shop.json", json.dumps(archive))


def as_model(machine, *operations):
    with machine.profile() as profile:
        return write_as(profile, agent("tool", "shop"), "shop", operations)


def test_a_fact_with_paths_that_is_added_again_and_reworded_keeps_them(machine, shop):
    machine.pools("add", "--path", "src/", TAX, cwd=shop)
    assert "already in the archive" in machine.pools("add", TAX, cwd=shop).out
    machine.pools("edit", "--archive", cwd=shop, EDITOR="sed -i.bak s/line\\\\./invoice./")
    [_], [entry] = on_disk(machine)
    assert (entry["text"], entry["paths"]) == ("Tax is rounded per invoice.", ["src/"])


def test_adding_a_text_again_applies_what_was_asked_to_its_entry_and_says_so(machine, shop):
    [[before], _] = on_disk(machine)
    said = machine.pools("add", "--archive", "--private", SHIP, cwd=shop).out
    assert "was there already, and is now archived and is now private" in said
    assert on_disk(machine) == [[], [{**before, "audience": "private", "audience_origin": "choice"}]]
    assert "was there already, and is now loaded" in machine.pools("add", SHIP, cwd=shop).out
    assert on_disk(machine) == [[{**before, "audience": "private", "audience_origin": "choice"}], []]


def test_the_tool_says_what_an_add_did_to_an_entry_that_was_there(machine, shop):
    tools = Tools(machine, shop)
    answer = tools.write(action="add", content=SHIP, paths=["Makefile"])
    assert answer["message"] == "Entry already exists, and is now archived and has more paths now."
    assert "nothing was added. It is archived." in tools.write(action="add", content=SHIP)["message"]


@pytest.mark.parametrize("flags", [[], ["--archive"], ["--path", "*.py"]])
@pytest.mark.parametrize("asked", [{}, {"archive": True}, {"paths": ["*.sql"]}])
@pytest.mark.parametrize("memory", [{}, {"write_approval": True}, {"project_max_chars": 30}])
def test_adding_a_hidden_text_leaves_its_entry_alone_and_says_that_it_cannot_be_listed(
    machine, shop, flags, asked, memory
):
    machine.pools("add", "--private", *flags, TAX, cwd=shop)
    machine.configure(memory=memory)
    before, tools = files_in(machine.memories), Tools(machine, shop)
    answer = tools.write(action="add", content=TAX, **asked)
    assert files_in(machine.memories) == before
    assert "already" not in json.dumps(answer)
    if memory.keys() == {"project_max_chars"} and not asked:
        assert TAX not in answer["current_entries"]
    else:
        assert "cannot list" in answer["message"]


def test_a_text_that_both_files_have_reads_as_one_loaded_entry_with_the_keys_of_both(machine, shop):
    store_twice(machine, paths=["src/"], ticket="T-7")
    for _ in ("without the archive's index", "with it"):
        [_, entry] = machine.pools("show", "--json", cwd=shop).json["entries"]
        assert (entry["text"], entry["paths"], entry["ticket"]) == (TAX, ["src/"], "T-7")
        assert machine.archived("shop") == []
        assert machine.pools("list", "--json").json["pools"][2].items() >= {"entries": 2, "archived": 0}.items()
        assert [each["text"] for each in machine.pools("search", "--json", "tax").json["matches"]] == [TAX]


def test_such_a_text_is_private_if_either_copy_is(machine, shop):
    store_twice(machine, private=True)
    assert Tools(machine, shop).list()["entries"] == [SHIP]


@pytest.mark.parametrize(
    ("arguments", "left"),
    [
        (["add", "Uses Go."], [[SHIP, TAX, "Uses Go."], [TAX]]),
        (["archive", "ship"], [[TAX], [TAX, SHIP]]),
        (["archive", "Tax"], [[SHIP], [TAX]]),
        (["replace", "Tax", "No tax."], [[SHIP, "No tax."], []]),
        (["remove", "Tax"], [[SHIP], []]),
        (["private", "Tax"], [[SHIP, TAX], []]),
    ],
)
def test_its_copies_become_one_when_it_is_changed_and_not_before(machine, shop, arguments, left):
    store_twice(machine, paths=["src/"])
    shown = machine.pools("show", "--all", "--json", cwd=shop).json
    machine.pools(*arguments, cwd=shop)
    assert texts_on_disk(machine) == left
    machine.pools("undo")
    assert machine.pools("show", "--all", "--json", cwd=shop).json == shown


def test_archiving_such_a_text_with_approval_does_not_remove_it(machine, shop):
    machine.pools("add", TAX, cwd=shop)
    write(machine.memories / "projects/archive/shop.json", json.dumps(on_disk(machine)[0][1:]))
    machine.configure(memory={"write_approval": True})
    as_model(machine, Operation("archive", old_text="Tax"))
    machine.pools("approve", "all", cwd=shop)
    assert (machine.texts("shop"), machine.archived("shop")) == ([SHIP], [TAX])


def test_a_waiting_write_finds_its_entry_in_either_state(machine, shop):
    machine.configure(memory={"write_approval": True})
    as_model(machine, Operation("replace", "Deploy with make sail.", "ship"), Operation("add", TAX))
    machine.pools("archive", "ship", cwd=shop)
    machine.pools("add", "--archive", TAX, cwd=shop)
    machine.pools("approve", "all", cwd=shop)
    assert texts_on_disk(machine) == [[TAX], ["Deploy with make sail."]]


def test_an_approved_write_that_swaps_two_texts_loses_neither(machine, shop):
    machine.pools("add", TAX, cwd=shop)
    machine.configure(memory={"write_approval": True})
    as_model(machine, *(Operation("replace", new, old) for old, new in ((SHIP, "x"), (TAX, SHIP), ("x", TAX))))
    machine.pools("approve", "all", cwd=shop)
    assert machine.texts("shop") == [TAX, SHIP]


def test_undo_follows_an_entry_into_the_archive_and_keeps_what_was_done_to_it_since(machine, shop):
    def last_change():
        return machine.pools("log", "--json").json["changes"][0]["id"]

    machine.pools("replace", "ship", TAX, cwd=shop)
    replaced = last_change()
    machine.pools("archive", "Tax", cwd=shop)
    archived = last_change()
    machine.pools("add", "--path", "src/", TAX, cwd=shop)
    machine.pools("undo", archived)
    assert [(entry["text"], entry["paths"]) for entry in on_disk(machine)[0]] == [(TAX, ["src/"])]
    machine.pools("archive", "Tax", cwd=shop)
    machine.pools("undo", replaced)
    assert texts_on_disk(machine) == [[], [SHIP]]


def test_undo_does_not_take_another_files_entry_with_the_same_hand_typed_id_for_its_own(machine, shop):
    write(machine.memories / "projects/shop.json", json.dumps([{"id": "1", "text": SHIP, "private": True}]))
    write(machine.memories / "projects/archive/shop.json", json.dumps([{"id": "1", "text": TAX}]))
    machine.pools("private", "Tax", cwd=shop)
    machine.pools("remove", "Tax", cwd=shop)
    machine.pools("undo", machine.pools("log", "--json").json["changes"][1]["id"], status=1)
    assert machine.pools("show", "--json", cwd=shop).json["entries"][0]["private"]


@pytest.mark.parametrize(
    "operation", [Operation("archive", old_text="ship", paths=["src/"]), Operation("remove", old_text="ship")]
)
def test_a_waiting_write_does_not_take_away_paths_that_were_added_since(machine, shop, operation):
    machine.configure(memory={"write_approval": True})
    as_model(machine, operation)
    machine.pools("add", "--path", "lib/", SHIP, cwd=shop)
    assert "has changed or gone" in machine.pools("approve", "all", cwd=shop, status=1).out
    assert on_disk(machine)[1][0]["paths"] == ["lib/"]


def test_paths_outlast_a_move_through_global_memory_and_stop_the_undo_of_an_earlier_move(machine, shop):
    machine.project("blog")
    machine.pools("move", "ship", "--to", "blog", cwd=shop)
    moved = machine.pools("log", "--json").json["changes"][0]["id"]
    machine.pools("add", "--path", "src/", SHIP, "--project", "blog")
    assert "has changed or gone" in machine.pools("undo", moved, status=1).err
    machine.pools("restore", "ship", "--project", "blog")
    machine.pools("move", "ship", "--project", "blog", "--to", "global")
    machine.pools("move", "ship", "--global", "--to", "shop")
    assert on_disk(machine)[0][0]["paths"] == ["src/"]


@pytest.mark.parametrize("verb", ["add", "restore"])
def test_what_changes_nothing_about_a_text_in_both_files_is_no_change(machine, shop, verb):
    store_twice(machine)
    before = files_in(machine.memories)
    machine.pools(verb, TAX, cwd=shop)
    assert files_in(machine.memories) == before


def test_two_entries_do_not_merge_into_one_with_too_many_paths(machine, shop):
    for text in ("a.", "b."):
        machine.pools("add", text, *(f"--path={text}{number}" for number in range(15)), cwd=shop)
    assert "20 paths at most" in machine.pools("replace", "b.", "a.", cwd=shop, status=1).err
    assert machine.archived("shop") == ["a.", "b."]


def test_edit_says_that_a_typed_text_was_there_already(machine, shop):
    machine.pools("add", "--path", "src/", TAX, cwd=shop)
    editor = write(machine.bin / "append", f'#!/bin/sh\necho "{TAX}" >>"$1"\n')
    editor.chmod(0o755)
    assert "was there already, and stays archived" in machine.pools("edit", cwd=shop, EDITOR=str(editor)).out


def test_an_add_does_not_read_the_archive_while_its_index_is_current(machine, shop, mocker):
    machine.pools("add", "--archive", TAX, cwd=shop)
    machine.pools("list")
    read = mocker.spy(store, "stored_archive")
    machine.pools("add", "Uses Go.", cwd=shop)
    assert read.call_count == 0
    write(machine.memories / "projects/archive/shop.json", json.dumps(["Typed by hand."]))
    machine.pools("add", "Typed by hand.", cwd=shop)
    assert texts_on_disk(machine) == [[SHIP, "Uses Go.", "Typed by hand."], []]


def test_a_teammates_archived_copy_of_a_loaded_text_reads_as_one_entry_and_the_sync_settles(tmp_path):
    team = Team(tmp_path)
    one, two = team.member("one"), team.member("two")
    one.do("add", TAX)
    two.do("add", "--path", "src/", TAX)
    for member in (one, two, one, two, one):
        member.bridge("sync", status=None)
        member.do("approve", "all", status=None)
    for member in (one, two):
        assert (member.texts("shop"), member.archived("shop")) == ([TAX], [])
        assert not member.bridge("drift", "--json").json["drift"]
    one.do("remove", "Tax")
    for member in (one, two):
        member.bridge("sync", status=None)
    two.do("approve", "all")
    assert texts_on_disk(two) == [[], []]


STEPS = ["add", "add --archive", "add --path *.py", "archive", "restore", "remove", "replace fact-a", "undo"]


@pytest.mark.slow
@settings(max_examples=40)
@given(st.lists(st.tuples(st.sampled_from(STEPS), st.sampled_from("ab")), max_size=10), st.booleans())
def test_no_sequence_of_commands_stores_a_text_twice(tmp_path_factory, steps, is_small):
    machine = Machine(tmp_path_factory.mktemp("home"))
    machine.configure(memory={"project_max_chars": 8, "when_full": "archive"} if is_small else {})
    shop = machine.project("shop")
    for step, letter in steps:
        machine.pools(*step.split(), *([] if step == "undo" else [f"fact-{letter}"]), cwd=shop, status=None)
        loaded, archived = texts_on_disk(machine)
        assert sorted(loaded + archived) == sorted({*loaded, *archived})
