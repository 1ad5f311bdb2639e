"""The note "may be out of date", which needs no git, and `confirm`."""

import json
import shutil

import pytest

from tests.harness.machine import files_in, write
from tests.harness.model import memory
from tests.harness.shop import Shop

NOTE = "Rates are in src/tax.py. [may be out of date: src/tax.py is gone]"


@pytest.fixture
def shop(machine):
    shop = Shop(machine)
    shop.add("Rates are in src/tax.py.")
    return shop


def test_a_real_session_shows_the_note_and_runs_no_git(host):
    shop = Shop(host)
    write(host.memories / "projects/shop.json", json.dumps(["Rates are in src/tax.py.", "Carts: src/cart.py"]))
    # Hermes runs git for itself, but only ours carries this variable.
    spy = f'#!/bin/sh\n[ -z "$HERMES_POOLS_IN_GIT" ] || echo "$@" >>~/git.log\nexec {shutil.which("git")} "$@"\n'
    write(host.bin / "git", spy).chmod(0o755)
    host.add_plugin("watcher", _WATCHER)
    assert "out of date" not in host.chat(shop.folder).block
    shop.remove("src/tax.py")

    second = host.chat(shop.folder, memory(action="list"))
    assert second.block.endswith(f"{NOTE}\n§\nCarts: src/cart.py")
    assert NOTE in json.dumps(second.results[0])
    assert (host.home / "started.log").read_text() == "watching\n" * 2
    assert not (host.home / "git.log").exists()
    assert shop.check() and (host.home / "git.log").exists()


_WATCHER = """
import os, re, sys, traceback

def note(line):
    with open(os.path.expanduser("~/started.log"), "a") as log:
        print(line, file=log)

def audit(event, arguments):
    ours = r"hermes[-_]pools/(actions|projects|bridge|base)/"
    if event == "subprocess.Popen" and any(re.search(ours, each.filename) for each in traceback.extract_stack()):
        note(arguments[1])

def register(context):
    sys.addaudithook(audit)
    note("watching")
"""


def test_the_note_comes_and_goes_with_the_file(shop):
    assert shop.notes() == []
    (shop.folder / "src/tax.py").unlink()
    assert shop.notes() == [NOTE]
    shop.git("checkout", "src/tax.py")
    assert shop.notes() == []


def test_a_note_that_is_copied_into_a_write_is_not_part_of_the_entry(shop, machine):
    shop.pools("replace", NOTE, NOTE.replace("Rates", "Taxes"))
    assert machine.texts("shop") == ["Taxes are in src/tax.py."]


def test_bare_names_folders_targets_and_scripts(shop):
    shop.add("See cart.py", "See two.py", "Avoid legacy/", "make ship", "yarn lint", "make test")
    shop.rename("legacy/deep/two.py", "src/two.py")
    shop.remove("src/cart.py", "legacy", "package.json")
    shop.commit({"Makefile": "test:\n"})
    write(shop.folder / "legacy/__pycache__/one.pyc")
    assert [note.partition(" [")[0] for note in shop.notes()] == ["Avoid legacy/", "make ship", "yarn lint"]
    assert list(shop.check()) == ["See cart.py", "Avoid legacy/", "make ship", "yarn lint"]


def test_an_ignored_build_output_gets_no_note_and_check_clears_that_of_a_file_that_git_never_had(shop):
    shop.commit({"dist/old.js": ""})
    write(shop.folder / "out/tax.py")
    shop.add("Serve dist/old.js", "Open out/tax.py")
    shop.remove("dist")
    shutil.rmtree(shop.folder / "out")
    assert shop.notes() == ["Open out/tax.py [may be out of date: out/tax.py is gone]"]
    assert (shop.check(), shop.notes()) == ({}, [])


def test_confirm_holds_for_what_was_missing_and_not_for_what_goes_later(shop):
    shop.pools("add", "--archive", "Both legacy/one.py and cart.py matter.")
    shop.remove("legacy")
    assert len(shop.check()) == 1
    shop.pools("confirm", "Both")
    assert shop.notes() == [] and shop.check() == {}
    shop.pools("restore", "Both")
    shop.remove("src/cart.py")
    [finding] = shop.pools("check", "--json", status=1).json["findings"]
    assert shop.notes() == ["Both legacy/one.py and cart.py matter. [may be out of date: cart.py is gone]"]
    assert [each["name"] for each in finding["missing"]] == ["cart.py"]


def test_confirm_needs_no_check_first_is_for_one_entry_and_can_be_undone(shop, machine):
    shop.remove("src/cart.py")
    entries = [{"text": f"{word} src/cart.py", "created": "2026-01-01"} for word in ("First", "Second")]
    write(machine.memories / "projects/shop.json", json.dumps(entries))
    shop.pools("confirm", "First")
    assert list(shop.check()) == ["Second src/cart.py"] and len(shop.notes()) == 1
    shop.pools("undo")
    assert len(shop.notes()) == 2


def test_notes_survive_archiving_renaming_and_moving_and_hold_no_text(shop, machine):
    shop.add("Carts: src/cart.py")
    shop.remove("src")
    shop.check()
    shop.pools("confirm", "Carts")
    shop.pools("archive", "Rates", "Carts")
    shop.pools("rename", "shop", "store")
    shop.name, shop.folder = "store", shop.folder.rename(shop.folder.with_name("elsewhere"))
    machine.claim(shop.folder)
    assert shop.notes() == [NOTE]
    stored = b"".join(files_in(machine.state / "stale").values())
    assert stored and not any(word in stored for word in (b"src", b"tax", b"cart", b"Rates"))


def test_an_entry_that_moves_to_another_project_leaves_its_note_behind(shop, machine):
    blog = Shop(machine, machine.repository("code/blog"))
    shop.remove("src/tax.py")
    assert shop.notes() == [NOTE]
    shop.pools("move", "Rates", "--to", "blog")
    assert blog.notes() == []


def test_damaged_records_and_a_disk_that_takes_no_writes_do_no_harm(shop, machine, mocker):
    shop.remove("src/tax.py")
    refusing = mocker.patch("tempfile.mkstemp", side_effect=OSError(30, "Read-only file system"))
    assert shop.notes() == [NOTE] and shop.check() and refusing.called
    mocker.stopall()
    for record in (machine.state / "stale").rglob("*.json"):
        record.write_text("{broken")
    assert shop.notes() == []
    assert shop.check() and shop.notes() == [NOTE]


def test_a_session_misses_a_path_and_only_check_looks_for_a_bare_name(shop):
    shop.add("See cart.py")
    shop.remove("src")
    assert shop.notes() == [NOTE]
    assert len(shop.check()) == len(shop.notes()) == 2
