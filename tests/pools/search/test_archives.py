"""The index of an archive: it follows the file, and nothing that happens to it does harm."""

import json
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from hermes_pools.base.errors import Unreadable
from hermes_pools.cli.context import USER_AT_TERMINAL as USER
from hermes_pools.pools.search import archives
from hermes_pools.pools.search.archives import Archive, discard_indexes, readable_archives
from hermes_pools.pools.store import locked
from tests.harness.machine import files_in, write

from .conftest import Shop, as_a_new_process, recall

DEPLOY = "Deploy to staging with make ship."
TAX = {"text": "Tax is rounded for each line.", "paths": ["src/tax.py"]}
QUESTION = "How do I deploy to staging?"


def recalled(profile, message=QUESTION):
    return [entry.text for _, entry in recall(profile, ["shop"], message)]


def scoped_entries(profile, project):
    return [entry for archive in readable_archives(profile, USER, [project]) for entry in archive.scoped()]


def test_a_session_gets_the_count_the_scoped_entries_and_the_matches(shop, profile):
    assert (Archive(profile, USER, "shop").count, scoped_entries(profile, "shop"), recalled(profile)) == (0, [], [])
    assert not shop.index_files
    shop.archive(DEPLOY, TAX)
    assert Archive(profile, USER, "shop").count == 2
    assert [entry.patterns for entry in scoped_entries(profile, "shop")] == [["src/tax.py"]]
    assert recalled(profile) == [DEPLOY]
    assert [stat.S_IMODE(path.stat().st_mode) for path in shop.index_files] == [0o600]


def test_matches_of_several_projects_come_best_first(shop, profile):
    shop.archive({"text": "Deploy to staging with Ansible at noon.", "updated": "2020-01-01"})
    Shop(shop.machine, "blog").archive("Deploy to staging with Ansible.")
    found = recall(profile, ["shop", "blog", "global"], "Do we deploy to staging with Ansible?")
    assert [project for project, _ in found] == ["blog", "shop"]


def test_a_current_index_spares_reading_the_archive(shop, profile, mocker):
    shop.archive(DEPLOY, TAX)
    Archive(profile, USER, "shop")
    as_a_new_process()
    reads = mocker.spy(archives, "stored_archive")
    assert (Archive(profile, USER, "shop").count, len(scoped_entries(profile, "shop"))) == (2, 1)
    assert recalled(profile) == shop.search("deploying") == [DEPLOY]
    assert not reads.called


def test_the_index_is_an_ordinary_sqlite_file(shop, profile):
    shop.archive(DEPLOY, TAX)
    recalled(profile)
    with closing(sqlite3.connect(shop.index_files[0])) as database:
        assert database.execute("SELECT rowid FROM words WHERE words MATCH 'tax'").fetchall() == [(1,)]


def test_the_index_follows_quick_edits_of_the_same_length_and_keeps_no_old_text(shop, profile):
    for tool in ("zebra", "quail", "okapi"):
        shop.archive(TAX, f"Deploy to staging with {tool}.")
        assert recalled(profile) == [f"Deploy to staging with {tool}."]
    assert b"quail" not in shop.index_files[0].read_bytes()
    shop.archive_file.unlink()
    assert recalled(profile) == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"not an index",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-4096] + b"\xff" * 4096,
        lambda data: data[:4096] + bytes(4096) + data[8192:],
        lambda data: b"1a2b3c4d\n{}\n" + data,
    ],
)
def test_a_damaged_index_is_rebuilt(shop, profile, damage):
    shop.archive(DEPLOY, TAX)
    recalled(profile)
    [file] = shop.index_files
    whole = file.read_bytes()
    assert damage(whole) != whole
    file.write_bytes(damage(whole))
    as_a_new_process()
    assert (Archive(profile, USER, "shop").count, recalled(profile)) == (2, [DEPLOY])
    assert file.read_bytes() == whole


def test_a_broken_archive_is_reported_by_count_and_search_but_breaks_no_turn(shop, profile):
    shop.load("Deploy on Mondays.")
    shop.archive(DEPLOY, TAX)
    recalled(profile)
    write(shop.archive_file, "[oops")
    assert (recalled(profile), scoped_entries(profile, "shop")) == ([], [])
    with pytest.raises(Unreadable, match="broken JSON"):
        Archive(profile, USER, "shop")
    outcome = shop.machine.pools("search", "deploy", status=1)
    assert "Deploy on Mondays." in outcome.out and "archive/shop.json" in outcome.err


def test_a_busy_lock_holds_nothing_up(shop, profile, mocker):
    shop.archive(DEPLOY)
    reads = mocker.spy(archives, "stored_archive")
    with locked(profile):
        assert recalled(profile) == recalled(profile) == [DEPLOY]
    assert (shop.index_files, reads.call_count) == ([], 1)


def test_search_works_where_the_index_cannot_be_written(shop, profile):
    shop.archive(DEPLOY)
    write(shop.machine.state / "search", "a file in the folder's place")
    assert recalled(profile) == shop.search(QUESTION) == [DEPLOY]
    discard_indexes(profile)


def test_discarding_leaves_no_text_and_a_rebuild_from_an_older_read_brings_none_back(shop, profile, monkeypatch):
    shop.archive("The zebra is a secret.")
    Archive(profile, USER, "shop")
    write(shop.machine.state / "search/.pools-crashed.tmp", "zebra")
    shop.archive("The zebra is a secret.", DEPLOY)
    stored_archive = archives.stored_archive

    def read_just_before_a_purge(*arguments):
        pool = stored_archive(*arguments)
        with locked(profile):
            shop.archive(DEPLOY)
            discard_indexes(profile)
        return pool

    with monkeypatch.context() as patch:
        patch.setattr(archives, "stored_archive", read_just_before_a_purge)
        Archive(profile, USER, "shop")
    assert not any(b"zebra" in data for data in files_in(shop.machine.hermes_home).values())
    assert shop.search("zebra") == []


def test_an_entry_that_became_private_after_it_was_indexed_comes_out_private(shop, profile):
    shop.archive({"text": DEPLOY, "paths": ["*"]})
    assert not scoped_entries(profile, "shop")[0].private
    shop.machine.pools("add", "--private", DEPLOY, cwd=shop.machine.project("blog"))
    assert scoped_entries(profile, "shop")[0].private
    assert recall(profile, ["shop"], QUESTION)[0][1].private


def test_many_threads_share_an_index(shop, profile):
    facts = [f"The gadget{number} service listens on port {7000 + number}." for number in range(60)]
    shop.archive(*facts)
    with ThreadPoolExecutor(8) as threads:
        found = threads.map(lambda number: recalled(profile, f"Which port does gadget{number} use?")[:1], range(60))
        assert list(found) == [[fact] for fact in facts]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_archive_saved_by_another_editor_is_indexed(shop, profile, encoding):
    write(shop.archive_file, json.dumps([DEPLOY], indent=1).replace("\n", " \r\n").encode(encoding))
    assert recalled(profile) == [DEPLOY]
