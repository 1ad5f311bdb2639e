import os
import shutil
import subprocess
import unicodedata

import pytest

from tests.harness.machine import files_in, write
from tests.harness.saved import SAVED_AS


def problems(machine, folder):
    status = machine.pools("status", "--json", cwd=folder, status=1).json
    assert status["project"] is None
    return " ".join(status["problems"])


def test_similar_folders_get_six_pools(machine):
    paths = ["新聞", "暫存", "my_app", "my-app", "one/api", "two/api"]
    for path in paths:
        machine.pools("add", f"about {path}", cwd=machine.folder(path, marker=""))
    names = [machine.project_at(machine.home / path) for path in paths]
    assert names == ["新聞", "暫存", "my_app", "my-app", "api", "two-api"]
    assert [machine.texts(name) for name in names] == [[f"about {path}"] for path in paths]


def test_no_two_names_share_a_file_on_any_file_system(machine):
    paths = [
        "a/Api",
        "b/api",
        "a/caf\u00e9",
        "b/cafe\u0301",
        "con",
        "a:b",
        "a%3Ab",
        ".dot",
        "global",
        "-x",
        "x" * 200,
        "a\nb",
    ]
    for number, path in enumerate(paths):
        machine.pools("add", str(number), cwd=machine.folder(path, marker=""))
    files = os.listdir(machine.memories / "projects")
    assert len({unicodedata.normalize("NFD", file).casefold() for file in files}) == len(paths)
    assert not [file for file in files if ":" in file or file.startswith((".", "con."))]
    assert [machine.texts(machine.project_at(machine.home / path)) for path in paths] == [
        [str(n)] for n in range(len(paths))
    ]


def test_the_nearest_root_wins_and_a_marker_wins_a_tie(machine):
    machine.configure(memory={"projects": {"listed": {"paths": ["~/code/a", "~/code/a/b/c"]}}})
    machine.folder("code/a", marker={"name": "marked"})
    assert machine.project_at(machine.folder("code/a/b")) == "marked"
    assert machine.project_at(machine.folder("code/a/b/c/d")) == "listed"
    assert machine.project_at(machine.folder("code/ab")) is None
    assert "memory.projects" in machine.pools("status", cwd=machine.home / "code/a/b/c").out


def test_an_explicit_choice_comes_first(machine):
    shop, _ = machine.project("shop"), machine.project("blog")
    assert [machine.project_at(shop, HERMES_PROJECT=name) for name in ("BLOG", "none", "", "../x")] == [
        "blog",
        None,
        "shop",
        None,
    ]


def test_auto_detect_off_ignores_markers_only(machine):
    marked, registered = machine.folder("marked"), machine.folder("registered")
    machine.pools("init", marked)
    machine.pools("init", "--no-marker", registered)
    machine.configure(memory={"auto_detect_projects": False})
    assert (machine.project_at(marked), machine.project_at(registered)) == (None, "registered")
    assert files_in(registered) == {}


def test_a_symlink_leads_to_the_same_project(machine):
    (machine.home / "shortcut").symlink_to(machine.project("shop"))
    assert machine.project_at(machine.home / "shortcut") == "shop"


@pytest.mark.parametrize("how", ["empty marker", "named marker", "repository without a marker"])
def test_a_moved_folder_keeps_its_pool(machine, how):
    if how == "repository without a marker":
        old = machine.repository("code/shop")
        machine.pools("init", "--no-marker", old)
    else:
        old = machine.folder("code/shop", marker="" if how == "empty marker" else {"name": "shop"})
    machine.pools("add", "A fact.", cwd=old)
    new = old.rename(machine.home / "renamed")
    assert machine.project_at(new) == machine.claim(new) == "shop"
    assert "~/renamed " in machine.pools("list").out
    assert machine.project_at(machine.folder("code/shop", marker="")) == "code-shop"


def test_a_copy_or_a_newcomer_does_not_inherit_a_pool(machine):
    shop = machine.project("shop", "A fact.")
    assert machine.project_at(shutil.copytree(shop, machine.home / "copy/shop")) == "copy-shop"
    shutil.rmtree(shop)
    assert machine.project_at(machine.folder("new/shop", marker="")) == "new-shop"


def test_another_repository_at_the_same_path_is_another_place(machine):
    marker = {".hermes-project": '{"name": "shop"}'}
    folder = machine.repository("shop", "https://example.invalid/ours/shop", marker)
    assert machine.claim(folder) == "shop"
    machine.git(folder, "remote", "set-url", "origin", "https://example.invalid/moved/shop")
    assert machine.project_at(folder) == "shop"
    shutil.rmtree(folder)
    assert "link shop" in problems(machine, machine.repository("shop", "https://example.invalid/theirs/shop", marker))


def test_clones_of_one_origin_share_a_pool_for_each_place_in_it(machine):
    markers = {"a/api/.hermes-project": "", "b/api/.hermes-project": ""}
    one = machine.repository("one", "git@Example.invalid:team/mono.git", markers)
    two = machine.repository("two", "https://user:pw@example.invalid/team/mono/", markers)
    assert [machine.claim(root / place) for root in (one, two) for place in ("a/api", "b/api")] == [
        "api",
        "b-api",
    ] * 2
    assert not [name for name, data in files_in(machine.hermes_home).items() if b"pw@" in data]


@pytest.mark.parametrize("how", ["uncommitted marker", "committed marker", "config"])
def test_a_worktree_saves_into_the_main_checkouts_pool(machine, how):
    machine.folder("code", marker={"name": "outer"})
    main = machine.repository("code/shop", files={".hermes-project": ""} if how == "committed marker" else {})
    if how == "config":
        machine.configure(memory={"projects": {"shop": str(main)}})
    else:
        write(main / ".hermes-project")
    machine.git(main, "worktree", "add", "../feature")
    machine.pools("add", "From the worktree.", cwd=machine.folder("code/feature/src"))
    machine.git(main, "worktree", "remove", "../feature")
    assert machine.project_at(main) == "shop"
    assert machine.texts("shop") == ["From the worktree."]


def test_a_git_file_counts_only_if_the_repository_lists_it(machine):
    main = machine.repository("shop", "https://example.invalid/shop")
    machine.pools("init", main)
    machine.git(main, "worktree", "add", "../feature")
    copied = write(machine.home / "copied/.git", (machine.home / "feature/.git").read_text()).parent
    direct = write(machine.home / "direct/.git", f"gitdir: {main}/.git").parent
    forged = write(machine.home / "forged/.git", "gitdir: worktrees/x").parent
    write(forged / "worktrees/x/gitdir", str(forged / ".git"))
    write(forged / "worktrees/x/commondir", f"{main}/.git")
    (machine.folder("linked", marker={"name": "shop"}) / ".git").symlink_to(main / ".git")
    assert [machine.project_at(each) for each in (copied, direct, forged, machine.home / "linked")] == [None] * 4


@pytest.mark.parametrize(
    ("marker", "notice"),
    [
        (
            {"name": "shop"},
            'Pool "shop" belongs to ~/code/shop. To share it with this folder, run: hermes-pools link shop',
        ),
        ({"name": "SHOP"}, "link shop"),
        ({"name": "listed"}, "link listed"),
        ({"name": "innocent", "memory_file": "Shop.json"}, "link shop"),
        ({"name": "shop", "memory_file": "other.json"}, "link shop"),
        ({"memory_file": "../USER.md"}, "plain file name"),
        ({"memory_file": "..\\USER.md"}, "plain file name"),
        ({"memory_file": "/tmp/x.json"}, "plain file name"),
        ({"name": "Global"}, "reserved"),
        ({"name": "a\nb"}, "one line"),
        ({"name": "a\x1b[2J"}, "one line"),
        ({"name": "x" * 65}, "64 characters"),
        ({"name": "a", "Name": "b"}, "given twice"),
    ],
)
def test_a_strangers_marker_reads_and_writes_nothing(machine, marker, notice):
    machine.configure(memory={"projects": {"listed": "~/listed"}})
    machine.project("shop", "A fact.")
    machine.pools("status")
    clone = machine.folder("clone", marker=marker)
    before = files_in(machine.hermes_home)
    assert notice in problems(machine, clone)
    assert "A fact." not in machine.pools("show", cwd=clone, status=2).text
    machine.pools("add", "Planted.", cwd=clone, status=2)
    assert files_in(machine.hermes_home) == before


def test_memory_file_names_the_pools_file(machine):
    write(machine.memories / "projects/notes.json", '["old"]')
    folder = machine.folder("x", marker={"name": "My Shop", "memory_file": "notes.json"})
    machine.pools("add", "new", cwd=folder)
    assert machine.texts("my shop") == ["old", "new"]
    assert os.listdir(machine.memories / "projects") == ["notes.json"]
    assert machine.project_at(machine.folder("other/notes", marker="")) == "other-notes"


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_a_marker_as_editors_save_it_reads_like_a_clean_one(machine, saved):
    assert machine.project_at(machine.folder("a", marker=saved('{\n"Name": "新聞"\n}'))) == "新聞"
    assert machine.project_at(machine.folder("b", marker=saved("\n"))) == "b"


def test_a_broken_marker_below_a_good_one_gives_no_project(machine):
    machine.project("outer")
    assert "~/code/outer/inner/.hermes-project: broken JSON" in problems(
        machine, machine.folder("code/outer/inner", marker="{")
    )


def test_another_users_marker_is_ignored_with_a_notice(machine):
    marker = machine.folder("tmp", marker="") / ".hermes-project"
    mine = machine.folder("tmp/mine")
    if os.geteuid() != 0:
        pytest.skip("only root can give a file away")
    os.chown(marker, 4242, 4242)
    assert "belongs to another user" in problems(machine, mine)
    os.chown(mine, 4242, 4242)
    assert machine.project_at(mine) == "tmp"


def test_link_shares_a_pool_and_unlink_takes_it_back(machine):
    machine.project("shop", "A fact.")
    other = machine.folder("other", marker={"name": "shop"})
    machine.pools("link", "shop", cwd=machine.folder("other/src"))
    assert machine.project_at(other) == "shop"
    machine.pools("unlink", cwd=other)
    assert machine.project_at(other) is None
    assert machine.texts("shop") == ["A fact."]
    assert "no pool named" in machine.pools("link", "shoe", cwd=other, status=2).err


def test_init_is_repeatable_and_never_takes_a_pool_by_accident(machine):
    shop = machine.folder("shop")
    for _ in range(2):
        machine.pools("init", "--name", "store", cwd=shop)
    assert (shop / ".hermes-project").read_text() == '{\n  "name": "store"\n}\n'
    assert "rename store other" in machine.pools("init", "--name", "other", cwd=shop, status=1).err
    assert "link store" in machine.pools("init", "--name", "store", machine.folder("second"), status=2).err
    assert "not a folder" in machine.pools("init", "missing", status=2).err
    assert 'uses the pool "x-store"' in machine.pools("init", machine.folder("x/store")).out


def test_detection_starts_no_subprocess(machine, mocker):
    main = machine.repository("shop", "https://example.invalid/shop", {".hermes-project": ""})
    machine.git(main, "worktree", "add", "../feature")
    mocker.patch.object(subprocess, "Popen", side_effect=AssertionError)
    assert machine.project_at(machine.home / "feature") == "shop"


@pytest.mark.parametrize("with_git", [True, False])
def test_a_path_keeps_its_pool_through_a_restore_but_not_for_something_new(machine, with_git):
    def create():
        return (
            machine.repository("api", files={".hermes-project": ""}) if with_git else machine.folder("api", marker="")
        )

    api = create()
    assert machine.claim(api) == "api"
    shutil.copytree(api.rename(machine.home / "backup"), api)
    assert machine.claim(api) == "api"
    old = api.rename(machine.home / "api-old")
    assert machine.claim(create()) == "home-api"
    assert machine.project_at(old) == "api"


def test_a_second_clone_is_told_that_it_shares_and_can_have_its_own_pool(machine):
    first, second = (machine.repository(name, "https://example.invalid/starter") for name in ("first", "second"))
    machine.pools("init", first)
    assert "So does ~/first" in machine.pools("init", second).out
    machine.pools("init", "--name", "second", second)
    assert (machine.project_at(first), machine.project_at(second)) == ("first", "second")


def test_init_without_a_marker_names_an_earlier_one_which_can_then_go(machine):
    folder = machine.repository("code/vaultco")
    assert "still has" not in machine.pools("init", cwd=folder).out
    machine.pools("add", "A fact.", cwd=folder)
    assert "still has a .hermes-project" in machine.pools("init", "--no-marker", cwd=folder).out
    (folder / ".hermes-project").unlink()
    assert "A fact." in machine.pools("show", cwd=folder).out


def test_init_in_the_home_folder_warns_and_says_how_to_take_it_back(machine):
    assert machine.pools("init", cwd=machine.folder("shop")).err == ""
    assert "every folder in your home" in machine.pools("init", cwd=machine.home).err
    machine.pools("unlink", cwd=machine.home)
    assert "No project" in machine.pools("show", cwd=machine.folder("notes"), status=2).err


@pytest.mark.parametrize("marker_is_committed", [True, False])
def test_a_submodule_in_a_linked_worktree_has_the_project_of_the_main_checkout(machine, marker_is_committed):
    shop = machine.repository("code/shop", files={".hermes-project": ""} if marker_is_committed else {})
    write(shop / ".hermes-project")
    local = ("-c", "protocol.file.allow=always", "submodule")
    machine.git(shop, *local, "add", machine.repository("code/library"), "vendor/library")
    machine.git(shop, "commit", "-m", "Add the library")
    machine.git(shop, "worktree", "add", worktree := machine.home / "work/fix")
    machine.git(worktree, *local, "update", "--init")
    assert machine.claim(shop / "vendor/library") == "shop"
    assert machine.claim(worktree / "vendor/library") == "shop"
    machine.pools("init", cwd=shop / "vendor/library")
    assert machine.project_at(worktree / "vendor/library") == "library"
