import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_pools.base.errors import Refused
from hermes_pools.pools import history
from hermes_pools.pools.entries import new_entry
from hermes_pools.pools.operations import Operation
from hermes_pools.pools.undo import revert
from tests.harness.entries import apply
from tests.harness.machine import files_in, write


def log(machine, *flags):
    return machine.pools("log", "--json", "--limit", 0, *flags).json["changes"]


def test_each_change_has_its_time_source_and_texts(machine):
    shop = machine.project("shop", "one")
    machine.pools("replace", "one", "uno", cwd=shop)
    newest = log(machine)[0]
    assert newest.items() >= {"source": "cli", "action": "replace", "pools": ["shop"]}.items()
    assert newest["edits"] == [{"pool": "shop", "before": "one", "after": "uno"}]
    assert f"{newest['id']}  {newest['time']}  cli  replace  shop\n  - one\n  + uno" in machine.pools("log").out


def test_undo_walks_back_and_an_undo_can_be_undone(machine):
    shop = machine.project("shop", "one", "two", "three")
    machine.pools("remove", "two", cwd=shop)
    machine.pools("undo")
    assert machine.texts("shop") == ["one", "two", "three"]
    machine.pools("undo")
    assert machine.texts("shop") == ["one", "two"]
    machine.pools("undo", log(machine)[0]["id"])
    for expected in (["one", "two"], ["one"], []):
        machine.pools("undo")
        assert machine.texts("shop") == expected
    assert "nothing to undo" in machine.pools("undo", status=1).err


def test_a_chosen_undo_keeps_later_changes_and_says_when_it_cannot(machine):
    shop = machine.project("shop", "one", "two")
    machine.pools("remove", "one", cwd=shop)
    machine.pools("replace", "two", "dos", cwd=shop)
    machine.pools("add", "three", cwd=shop)
    _, _, removed, added_two, _ = (change["id"] for change in log(machine))
    machine.pools("undo", removed)
    assert "has changed or gone since" in machine.pools("undo", added_two, status=1).err
    assert "undone already" in machine.pools("undo", removed, status=1).err
    assert "no change" in machine.pools("undo", "abc", status=2).err
    assert machine.texts("shop") == ["one", "dos", "three"]


def test_an_undo_that_no_longer_fits_is_refused(machine):
    machine.configure(memory={"project_max_chars": 10})
    shop = machine.project("shop", "a" * 9)
    machine.pools("remove", "aaa", cwd=shop)
    machine.pools("add", "b" * 9, cwd=shop)
    assert "would take it to 21" in machine.pools("undo", log(machine)[1]["id"], status=1).err


words = st.sampled_from("abcdefg")
operations = st.builds(
    Operation,
    st.sampled_from(["add", "replace", "remove", "private", "archive", "restore"]),
    words,
    words,
    keys=st.just({}),
)


@given(st.lists(words, unique=True), st.lists(operations, min_size=1, max_size=6))
def test_reverting_any_batch_gives_back_the_entries_in_their_order(texts, batch):
    before = after = [new_entry(text) for text in texts]
    for operation in batch:
        try:
            after = apply(after, [operation])
        except Refused:
            continue
    loaded, archived = ([entry for entry in after if entry.is_archived == state] for state in (False, True))
    edits = history.edits_between("shop", before, loaded) + history.edits_between("shop/archive", [], archived)
    assert [(entry.text, entry.is_archived) for entry in revert(after, edits)] == [(text, False) for text in texts]


def test_outside_edits_to_the_global_files_are_recorded_and_can_be_undone(machine):
    machine.write_global("The laptop runs Debian 12.", "Uses zsh.")
    assert log(machine) == []
    machine.write_global("The laptop runs Debian 13.")
    assert sorted((edit["before"], edit["after"]) for edit in log(machine)[0]["edits"]) == [
        ("The laptop runs Debian 12.", "The laptop runs Debian 13."),
        ("Uses zsh.", None),
    ]
    assert log(machine)[0]["source"] == "outside"
    machine.pools("undo")
    assert (machine.memories / "MEMORY.md").read_text() == "The laptop runs Debian 12.\n§\nUses zsh."


@pytest.mark.parametrize("reworded", ["The landlord is on floor 4.", "Something else entirely"])
def test_a_private_global_entry_stays_private_when_hermes_rewrites_it(machine, reworded):
    machine.write_global("The landlord is on floor 3.", "Uses zsh.")
    machine.pools("private", "--global", "landlord")
    machine.write_global(reworded, "Uses zsh.")
    assert f"[private] {reworded}" in machine.pools("show", "--global").out
    machine.pools("private", "--global", "--off", reworded)
    assert "[private]" not in machine.pools("show", "--global").out


def test_a_batch_that_merges_a_private_entry_makes_the_result_private():
    entries = [new_entry("secret plan").declared_for("private"), new_entry("open plan")]
    merged = apply(entries, [Operation("remove", old_text="secret"), Operation("replace", "both plans", "open")])
    assert [(entry.text, entry.private) for entry in merged] == [("both plans", True)]


def test_history_is_bounded_and_survives_a_torn_line(machine, mocker):
    mocker.patch.object(history, "SEGMENT_BYTES", 1000)
    shop = machine.project("shop", *(f"fact {number}" for number in range(80)))
    assert len(list(machine.memories.glob("pools/history*"))) == history.SEGMENTS
    kept = len(log(machine))
    assert 30 < kept < 80
    mocker.stopall()
    with open(machine.memories / "pools/history.jsonl", "ab") as file:
        file.write(b'{"id": "torn')
    machine.pools("add", "last", cwd=shop)
    assert len(log(machine)) == kept + 1


def test_purge_erases_every_version_everywhere(machine):
    machine.pools("add", "--global", "the code is s3cr3t")
    shop = machine.project("shop", "keep me")
    machine.pools("move", "--global", "s3cr3t", "--to", "shop")
    machine.pools("replace", "s3cr3t", "the door code is s3cr3t", cwd=shop)
    machine.pools("remove", "--purge", "door code", cwd=shop)
    assert not [name for name, data in files_in(machine.hermes_home).items() if b"s3cr3t" in data]
    assert [change["edits"][0]["after"] for change in log(machine)[1:]] == ["keep me"]
    assert "a purge is for good" in machine.pools("undo", status=1).err
    assert machine.texts("shop") == ["keep me"]


def test_purge_leaves_other_pools_alone_and_names_what_still_has_the_text(machine):
    shop, blog = machine.project("shop", "key s3cr3t"), machine.project("blog", "key s3cr3t opens the blog")
    machine.pools("add", "--global", "s3cr3t again")
    machine.pools("delete", "blog")
    said = machine.pools("remove", "--purge", "s3cr3t", cwd=shop).out
    assert 'the pool "global"' in said
    assert 'the history of "blog (deleted)"' in said
    machine.pools("undo", "--project", "blog")
    assert machine.texts(machine.project_at(blog)) == ["key s3cr3t opens the blog"]


def test_purge_finds_a_text_that_only_the_history_has(machine):
    shop = machine.project("shop", "token s3cr3t")
    machine.pools("replace", "token", "the token is in the vault", cwd=shop)
    machine.pools("remove", "--purge", "s3cr3t", cwd=shop)
    assert not [name for name, data in files_in(machine.hermes_home).items() if b"s3cr3t" in data]
    assert machine.texts("shop") == ["the token is in the vault"]
    machine.pools("remove", "--purge", "s3cr3t", cwd=shop, status=1)


def test_search_looks_in_all_pools_and_in_the_history(machine):
    machine.write_global("Prefers PNPM.")
    shop = machine.project("shop", "Uses pnpm 8.", "Other.")
    machine.pools("replace", "pnpm", "Uses pnpm 9.", cwd=shop)

    def found(*flags):
        return [(hit["pool"], hit["text"]) for hit in machine.pools("search", "pnpm", "--json", *flags).json["matches"]]

    assert found() == [("global", "Prefers PNPM."), ("shop", "Uses pnpm 9.")]
    assert found("--removed") == [("shop", "Uses pnpm 8.")]


def test_confirm_renews_the_date_and_nothing_else(machine):
    shop = machine.project("shop")
    write(machine.memories / "projects/shop.json", json.dumps([{"text": "one", "created": "2020-01-01"}]))
    machine.pools("confirm", "one", cwd=shop)
    entry = machine.pools("show", "--json", cwd=shop).json["entries"][0]
    assert (entry["text"], entry["created"]) == ("one", "2020-01-01")
    assert entry["updated"][:10] == log(machine)[0]["time"][:10]


def test_a_moved_entry_keeps_its_dates_and_its_flag(machine):
    shop = machine.project("shop")
    machine.pools("add", "--private", "one", cwd=shop)
    entries = machine.pools("show", "--json", cwd=shop).json["entries"]
    machine.pools("move", "one", "--to", "global", cwd=shop)
    assert machine.pools("show", "--json", "--global").json["entries"] == entries
    assert machine.texts("shop") == []


@pytest.mark.parametrize("text", ["a\n§\nb", "a\n§", "§\nb", "a\r\n§\r\nb"])
def test_text_that_would_split_in_memory_md_is_refused(machine, text):
    shop = machine.project("shop", text)
    assert "would split" in machine.pools("move", "§", "--to", "global", cwd=shop, status=1).err
    assert "would split" in machine.pools("add", "--global", text, status=1).err
    assert (len(machine.texts("shop")), machine.texts("global")) == (1, [])


def test_a_fact_in_a_pool_that_cannot_be_read_is_not_listed_as_removed(machine):
    shop = machine.project("shop", "The port is 8080.")
    machine.pools("replace", "8080", "The port is 9000.", cwd=shop)
    machine.pools("undo")
    (machine.memories / "projects/shop.json").write_text("{broken")
    said = machine.pools("search", "--removed", "8080", status=None)
    assert "Cannot read" in said.text and "The port is 8080." not in said.text
