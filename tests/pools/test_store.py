import json
import os
import sys
from types import SimpleNamespace

import pytest

from hermes_pools.base import files, locks, paths
from hermes_pools.base.errors import PoolsError
from hermes_pools.base.locks import file_lock
from tests.harness.machine import HERMES_PYTHON, PROGRAM, write
from tests.harness.saved import SAVED_AS


@pytest.fixture
def shop(machine):
    return machine.project("shop")


@pytest.fixture
def pool(machine, shop):
    return machine.memories / "projects/shop.json"


def test_a_pool_is_private_readable_json(machine, shop, pool):
    machine.pools("add", "ça va 性能", cwd=shop)
    data = json.loads(pool.read_text())
    assert (data["version"], data["name"]) == (2, "shop")
    assert data["entries"][0].keys() == {"id", "text", "created", "updated"}
    assert '\n      "text": "ça va 性能"' in pool.read_text()
    assert machine.pools("show", "--json", cwd=shop).json == {
        **data,
        "entries": [{**data["entries"][0], "private": False}],
    }
    ours = [*machine.memories.rglob("*"), *machine.state.rglob("*")]
    assert {path.stat().st_mode & 0o777 for path in ours if path.is_file()} == {0o600}


@pytest.mark.parametrize(
    "typed",
    [
        '["one", "two"]',
        '{"entries": ["one", {"text": " two "}, ""]}',
        '{"Version": 1, "ENTRIES": [{"Text": "one", "id": 1, "updated": "2026-01-02"}, {"text": "two", "id": 1}]}',
        '{"version": "1", "name": null, "entries": [{"text": "one", "created": null}, "two"]}',
    ],
)
def test_hand_typed_forms_load_and_keep_their_ids(machine, shop, pool, typed):
    write(pool, typed)
    ids = [entry["id"] for entry in machine.pools("show", "--json", cwd=shop).json["entries"]]
    machine.pools("add", "three", cwd=shop)
    assert machine.texts("shop") == ["one", "two", "three"]
    assert [entry["id"] for entry in json.loads(pool.read_text())["entries"]][:2] == ids
    assert len(set(ids)) == 2


def test_unknown_keys_survive_a_rewrite(machine, shop, pool):
    write(pool, '{"owner": {"team": [1, null]}, "entries": [{"text": "one", "tags": ["x"]}]}')
    machine.pools("replace", "one", "uno", cwd=shop)
    data = json.loads(pool.read_text())
    assert (data["owner"], data["entries"][0]["tags"]) == ({"team": [1, None]}, ["x"])


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_files_as_editors_save_them_read_like_clean_ones(machine, shop, pool, saved):
    write(pool, saved('[\n"ça va"\n]'))
    write(machine.memories / "MEMORY.md", saved("one\nmore\n§\n性能"))
    write(machine.hermes_home / "config.yaml", saved("memory:\n  project_max_chars: 77\n"))
    assert (machine.texts("shop"), machine.texts("global")) == (["ça va"], ["one\nmore", "性能"])
    assert "5/77 chars" in machine.pools("status", cwd=shop).out


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param('{\n"entries": ["a" "b"]}', "line 2, column 17", id="missing comma"),
        pytest.param(
            '[\n<<<<<<< HEAD\n"a"\n=======\n"b"\n>>>>>>> x\n]', "line 2 is a conflict marker", id="conflict marker"
        ),
        pytest.param('[\n"café"]'.encode("cp1252"), "line 2 is in an unknown encoding", id="cp1252"),
        pytest.param('{"version": 3, "entries": {}}', "newer format version 3", id="newer version"),
        pytest.param('{"entries": ["a"], "entries": ["b"]}', '"entries" is given twice', id="key twice"),
        pytest.param('{"entires": ["a"]}', "entries: Field required", id="misspelt key"),
        pytest.param('["a", {"text": 5}]', "entries[1].text", id="text is a number"),
        pytest.param('[{"text": "a", "updated": "05/04/2026"}]', "expected a date", id="bad date"),
        pytest.param('["\\ud83d"]', "hex escape at line 1", id="lone surrogate"),
        pytest.param("[" * 300 + "]" * 300, "recursion limit", id="too deep"),
        pytest.param("[" * 1_000_000, "nests past the limit", id="too deep to parse"),
        pytest.param("[" + "{}," * 30_000 + "{}]", "limit of 20,000", id="too many items"),
        pytest.param(" " * (files.MAX_BYTES + 1), "2 MiB", id="too large"),
    ],
)
def test_an_unreadable_pool_is_reported_refuses_writes_and_stays_untouched(machine, shop, pool, content, cause):
    before = write(pool, content).read_bytes()
    for arguments, status in ((["add", "x"], 2), (["status"], 1), (["list"], 1), (["validate"], 1)):
        said = machine.pools(*arguments, cwd=shop, status=status).text
        assert cause in said
        assert "shop.json" in said
    assert pool.read_bytes() == before


def test_a_pool_in_the_older_folder_is_used_where_it_lies(machine):
    old = write(machine.hermes_home / "memory/projects/Shop.json", '["one"]')
    machine.pools("add", "two", cwd=machine.folder("code/shop", marker=""))
    assert [entry["text"] for entry in json.loads(old.read_text())["entries"]] == ["one", "two"]
    assert not (machine.memories / "projects").exists()


def test_a_symlinked_memory_file_stays_a_link(machine):
    real = write(machine.home / "dotfiles/MEMORY.md", "one")
    machine.memories.mkdir(parents=True)
    (machine.memories / "MEMORY.md").symlink_to(real)
    machine.pools("add", "--global", "two")
    assert real.read_text() == "one\n§\ntwo"


def test_size_is_counted_in_characters_with_delimiters(machine, shop):
    machine.configure(memory={"project_max_chars": 9})
    machine.pools("add", "性能🧪", cwd=shop)
    assert "9/9 chars" in machine.pools("add", "abc", cwd=shop).out
    assert "would take it to 13" in machine.pools("add", "d", cwd=shop, status=1).err


def test_a_pool_over_a_lowered_limit_loads_whole_and_can_only_shrink(machine):
    shop = machine.project("shop", "a" * 50, "b" * 50)
    machine.configure(memory={"project_max_chars": 20})
    assert "is over its limit" in machine.pools("status", cwd=shop, status=1).out
    machine.pools("replace", "aaa", "a" * 51, cwd=shop, status=1)
    machine.pools("replace", "aaa", "a" * 40, cwd=shop)
    assert machine.texts("shop") == ["a" * 40, "b" * 50]


@pytest.mark.slow
def test_parallel_processes_lose_no_write(machine, shop):
    running = [machine.start(PROGRAM, "add", f"fact {number}", cwd=shop) for number in range(8)]
    assert [(process.communicate()[1], process.returncode) for process in running] == [("", 0)] * 8
    assert sorted(machine.texts("shop")) == [f"fact {number}" for number in range(8)]


@pytest.mark.hermes
def test_memory_md_is_byte_for_byte_what_hermes_writes(machine):
    texts = ["ça va\n\n  indented § sign", "性能 🧪", "see § 4"]
    code = f"from tools.memory_tool import MemoryStore\nfor text in {texts!r}: MemoryStore().add('user', text)"
    machine.run(HERMES_PYTHON, "-c", code)
    for text in texts:
        machine.pools("add", "--global", text)
    assert (machine.memories / "MEMORY.md").read_bytes() == (machine.memories / "USER.md").read_bytes()


@pytest.mark.parametrize(("lock", "pool"), [("MEMORY.md.lock", "global"), ("pools/write.lock", "shop")])
@pytest.mark.slow
def test_a_lock_holder_that_hangs_gives_a_message_and_reads_go_on(machine, shop, mocker, lock, pool):
    mocker.patch.object(locks, "WAIT_SECONDS", 0.05)
    with file_lock(machine.memories / lock):
        assert "Another program has held" in machine.pools("add", "--project", pool, "x", status=2).err
        assert machine.texts(pool) == []
    machine.pools("add", "--project", pool, "x")


def test_windows_locks_the_first_byte_as_hermes_does_and_retries(tmp_path, mocker):
    locking = mocker.Mock(side_effect=[PermissionError, None, None])
    mocker.patch.dict(sys.modules, msvcrt=SimpleNamespace(locking=locking, LK_NBLCK="take", LK_UNLCK="free"))
    mocker.patch.object(sys, "platform", "win32")
    with file_lock(tmp_path / "MEMORY.md.lock"):
        assert locking.call_count == 2
    assert [call.args[1:] for call in locking.call_args_list] == [("take", 1), ("take", 1), ("free", 1)]


def test_windows_waits_for_a_reader_before_replacing_a_file(tmp_path, mocker):
    real, refusals = os.replace, [PermissionError()] * 2

    def replace(source, target):
        if refusals:
            raise refusals.pop()
        real(source, target)

    mocker.patch.object(sys, "platform", "win32")
    mocker.patch("os.replace", replace)
    files.write_bytes(tmp_path / "pool.json", b"new")
    assert (tmp_path / "pool.json").read_bytes() == b"new"


def test_git_bash_and_windows_spell_the_same_folder(mocker):
    from pathlib import PureWindowsPath

    assert paths.expand("/d/code/hub") == "/d/code/hub"
    mocker.patch.object(sys, "platform", "win32")
    assert PureWindowsPath(paths.expand("/d/code/hub")) == PureWindowsPath(paths.expand("d:\\Code\\hub"))
    assert paths.expand("/data/hub") == "/data/hub"


def test_a_named_pipe_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(PoolsError, match="not a regular file"):
        files.read_text(tmp_path / "pipe")
