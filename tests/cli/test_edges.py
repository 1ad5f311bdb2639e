"""Ordinary commands on unusual pools, files and systems."""

import argparse
import json
import os
import re
import stat
import sys
from types import SimpleNamespace

import pytest

from hermes_pools.base import locks
from hermes_pools.cli import commands
from hermes_pools.pools.actor import agent
from hermes_pools.session.delivery import system_text
from hermes_pools.session.failures import Failures
from hermes_pools.session.reach import Reach, SessionAccess
from hermes_pools.session.tool import MemoryTool
from tests.harness.machine import PROGRAM, files_in, write


@pytest.fixture
def do(machine):
    folder = machine.project("shop")
    return lambda *arguments, **options: machine.pools(*arguments, cwd=folder, **options)


@pytest.mark.parametrize("other", ["builds with pnpm 9", "npm is too slow"])
@pytest.mark.parametrize("is_removed", [False, True], ids=["other is there", "other was removed"])
def test_a_purge_erases_only_its_own_entrys_history(machine, do, other, is_removed):
    do("add", "npm")
    do("add", other)
    if is_removed:
        do("remove", other)
    do("remove", "--purge", "npm")
    history = do("log", "--json").out
    assert (other in history, '"npm"' in history) == (True, False)
    assert machine.texts("shop") == ([] if is_removed else [other])


@pytest.mark.parametrize("command", [("remove", "2"), ("remove", "--purge", "2"), ("move", "2", "--to", "global")])
def test_an_exact_id_wins_over_a_part_of_a_text(machine, do, command):
    entries = [{"id": "1", "text": "Needs Node 22"}, {"id": "2", "text": "Uses make"}]
    write(machine.memories / "projects/shop.json", json.dumps(entries))
    do(*command)
    assert machine.texts("shop") == ["Needs Node 22"]


@pytest.mark.parametrize("folder", ["sessions", "choices", "bindings", "claims", "bridges"])
@pytest.mark.parametrize("command", [("rename", "shop", "store"), ("delete", "shop")], ids=["rename", "delete"])
def test_an_empty_record_does_not_leave_a_rename_or_deletion_half_done(machine, do, command, folder):
    do("add", "A fact.")
    empty = write(machine.state / folder / f"{'0' * 24}.json")
    said = machine.pools(*command).text
    assert folder != "sessions" or empty.name in said
    pools = {each["name"]: each["entries"] for each in machine.pools("list", "--json").json["pools"]}
    assert (pools.get("shop"), pools.get("store")) == (None, 1 if "rename" in command else None)
    assert machine.project_at(machine.home / "code/shop") == "store" or "delete" in command


def test_replacing_a_longer_entry_shows_both_texts_and_points_to_part(machine, do):
    do("add", "Needs Node 20, and builds with pnpm.")
    said = do("replace", "Node 20", "Node 22").out
    assert all(text in said for text in ("- Needs Node 20, and builds with pnpm.", "+ Node 22", "--part"))
    do("undo")
    assert "--part" not in do("replace", "--part", "Node 20", "Node 22").out
    assert machine.texts("shop") == ["Needs Node 22, and builds with pnpm."]
    assert "--part" not in do("replace", machine.texts("shop")[0], "Needs Deno.").out


def test_replacing_a_part_of_an_entry_picked_by_id_loses_nothing(machine, do):
    do("add", "Needs Node 20.")
    do("replace", "--part", do("show", "--json").json["entries"][0]["id"], "22", status=None)
    assert machine.texts("shop") == ["Needs Node 20."]


@pytest.mark.parametrize("text", ["تست\u200cها", "👩\u200d💻 reviews", "🏳\ufe0f\u200d🌈", "👩🏽\u200d💻", "क्\u200dष"])
def test_a_joiner_that_spelling_needs_is_saved_and_loaded(machine, do, text):
    assert "skipped" not in do("add", text).text
    with machine.profile() as profile:
        assert system_text(profile, SessionAccess("shop", Reach.OWN)).block.text.endswith(f"\n{text}")


@pytest.mark.parametrize("text", ["de\u200cploy", "a \u200d b", "تست\u200c\u200c\u200cها", "👩\u200dx", "تست\u200bها"])
def test_any_other_invisible_character_is_still_refused(machine, do, text):
    do("add", text, status=1)
    assert machine.texts("shop") == []


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_root_leaves_another_users_files_with_their_owner_and_mode(machine, do):
    do("add", "A fact.")
    do("add", "--global", "Likes tea.")
    before = [machine.hermes_home, *machine.hermes_home.rglob("*")]
    for path in before:
        os.chown(path, 4321, 4321)
        path.chmod(0o750 if path.is_dir() else 0o640)
    do("add", "--private", "Another fact.")
    do("add", "--global", "Likes coffee.")
    do("remove", "--purge", "A fact.")
    do("init", machine.folder("code/garden"))
    assert [path for path in machine.hermes_home.rglob("*") if path.stat().st_uid != 4321] == []
    assert {stat.S_IMODE(path.stat().st_mode) for path in before if path.is_file()} == {0o640}


@pytest.mark.parametrize(
    "arguments",
    [("show", "--project", "shop"), ("show", "--project", "部署"), ("list", "部署")],
    ids=["result", "error", "usage error"],
)
def test_output_to_a_pipe_is_utf8_whatever_the_code_page(machine, do, arguments):
    do("add", "部署")
    assert "部署" in machine.run(PROGRAM, *arguments, status=None, PYTHONIOENCODING="cp1252").text


def test_a_busy_lock_is_waited_for_where_windows_gives_no_cause(tmp_path, mocker):
    locking = mocker.Mock(side_effect=[OSError(), OSError(), None, None])
    mocker.patch.dict(sys.modules, msvcrt=SimpleNamespace(locking=locking, LK_NBLCK=2, LK_UNLCK=0))
    mocker.patch.object(locks, "sys", SimpleNamespace(platform="win32"))
    with locks.file_lock(tmp_path / "lock"):
        assert locking.call_count == 3


@pytest.mark.parametrize(
    "arguments",
    ["-p list show x", "--profile bridge bridge sync --fix", "--profile=x list", "bridge -p list drift", "add list"],
)
def test_a_parser_that_is_built_for_one_command_reads_it_as_the_whole_parser_does(arguments):
    def parsed(*known):
        parser = argparse.ArgumentParser()
        commands.build(parser, *known)
        return vars(parser.parse_args(arguments.split())) | {"pools_help": None}

    assert parsed(arguments.split()) == parsed()


def test_a_mistyped_command_is_not_passed_over_for_a_later_word(machine):
    assert 'Did you mean "show"?' in machine.pools("shwo", "list", status=2).err
    assert 'Did you mean "sync"?' in machine.pools("bridge", "snyc", "list", status=2).err


@pytest.mark.parametrize(
    "arguments",
    [
        ("move", "fact", "--to", "global", "--to", "user"),
        ("remove", "fact", "--project", "global", "--project", "shop"),
        ("approve", "0badc0de", "--all-pools"),
    ],
    ids=" ".join,
)
def test_options_that_contradict_each_other_are_a_usage_error(machine, do, arguments):
    do("add", "A fact.")
    before = files_in(machine.memories)
    assert arguments[2] in do(*arguments, status=2).err
    assert files_in(machine.memories) == before


@pytest.mark.parametrize(("chars", "percent"), [(1, 0), (199, 99), (133, 66), (58, 28), (300, 100)])
def test_a_pool_has_one_percentage_everywhere(machine, do, chars, percent):
    machine.configure(memory={"project_max_chars": 200})
    write(machine.memories / "projects/shop.json", json.dumps(["x" * chars]))
    with machine.profile() as profile:
        tool = MemoryTool(profile, agent("tool", "shop"), Failures(), in_project=True)
        shown = [f"shop {tool.call('shop', {'action': 'list'})['usage']}"]
        shown.append(system_text(profile, SessionAccess("shop", Reach.OWN)).block.text)
    shown += [do(command, status=None).out for command in ("list", "status", "show")]
    figures = {int(re.search(r"shop\b.*?(\d+)%", text)[1]) for text in shown}
    assert figures == {percent}


@pytest.mark.slow
def test_a_huge_hand_written_pool_is_refused_with_advice_that_works(machine, do):
    texts = [f"Fact {number}." for number in range(20_000)]
    path = write(machine.memories / "projects/shop.json", json.dumps(texts))
    said = do("remove", "Fact 7.", status=1).err
    assert ("shop.json" in said, "editor" in said, "Remove entries" in said) == (True, True, False)
    assert json.loads(path.read_text()) == texts
    write(path, json.dumps(texts[:5000]))
    do("remove", "Fact 7.")
    assert len(machine.texts("shop")) == 4999


def test_a_locale_that_cannot_spell_a_pools_file_is_named_as_the_cause(machine):
    folder = machine.folder("code/cafe", marker={"name": "café"})
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert "PYTHONUTF8=1" in machine.run(PROGRAM, "status", cwd=folder, status=2, **ascii_only).err
    assert "café" in machine.run(PROGRAM, "status", cwd=folder, **{**ascii_only, "PYTHONUTF8": "1"}).out
