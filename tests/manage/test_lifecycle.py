import json

from hermes_pools.pools.entries import new_entry
from hermes_pools.pools.pending import PendingEdit, PendingWrite, hold
from tests.harness.machine import write


def names(machine):
    return [pool["name"] for pool in machine.pools("list", "--json").json["pools"][2:]]


def test_rename_follows_through_markers_bindings_and_history_and_can_be_undone(machine):
    named, empty = machine.folder("a", marker={"name": "shop", "note": "mine"}), machine.folder("b", marker="")
    machine.pools("add", "A fact.", cwd=named)
    machine.pools("link", "shop", cwd=empty)
    machine.pools("rename", "shop", "store")

    assert names(machine) == ["store"]
    assert (machine.project_at(named), machine.project_at(empty)) == ("store", "store")
    assert json.loads((named / ".hermes-project").read_text()) == {"name": "store", "note": "mine"}
    assert len(machine.pools("log", "--project", "store", "--json").json["changes"]) == 2
    write(named / ".hermes-project", '{"name": "shop"}')  # As `git checkout` would put it back.
    assert machine.project_at(named) == "store"

    machine.pools("undo")
    assert (names(machine), machine.project_at(empty), machine.texts("shop")) == (["shop"], "shop", ["A fact."])
    machine.pools("undo")
    assert machine.texts("shop") == []


def test_rename_edits_the_config_and_refuses_a_name_in_use(machine):
    config = "memory:\n  projects:\n    shop: ~/shop  # the web shop\n    blog: ~/blog\n"
    path = write(machine.hermes_home / "config.yaml", config)
    machine.pools("rename", "shop", "BLOG", status=1)
    machine.pools("rename", "shop", "Shop")
    assert path.read_text() == config.replace("shop:", "Shop:")
    assert machine.project_at(machine.folder("shop")) == "Shop"


def test_delete_unlinks_the_folder_and_undo_brings_all_of_it_back(machine):
    shop = machine.project("shop", "one", "two")
    before = machine.pools("show", "--json", cwd=shop).json
    machine.pools("delete", "shop")
    assert (names(machine), machine.project_at(shop)) == ([], None)
    machine.pools("undo")
    assert machine.pools("show", "--json", cwd=shop).json == before
    assert machine.project_at(machine.folder("x", marker={"name": "shop"})) is None


def test_undoing_a_delete_does_not_pour_its_entries_into_a_namesake(machine):
    first = machine.project("shop", "Of the first.")
    change = machine.pools("delete", "shop").out.split()[-1]
    machine.pools("add", "Of the second.", cwd=machine.folder("other/shop", marker=""))
    assert "another pool is named" in machine.pools("undo", change, status=1).err
    machine.pools("rename", "shop", "second")
    machine.pools("undo", change)
    assert (machine.texts(machine.project_at(first)), machine.texts("second")) == (
        ["Of the first."],
        ["Of the second."],
    )


def test_the_built_in_pools_cannot_be_renamed_or_deleted(machine):
    assert "reserved" in machine.pools("delete", "global", status=2).err
    assert "reserved" in machine.pools("rename", "user", "x", status=2).err


def test_a_deleted_pools_past_does_not_pass_to_its_namesake(machine):
    first = machine.project("api", "Of the first.")
    machine.pools("remove", "first", cwd=first)
    removal = machine.pools("log", "--json").json["changes"][0]["id"]
    machine.pools("delete", "api")
    assert machine.claim(machine.folder("other/api", marker="")) == "api"
    assert "is gone" in machine.pools("undo", removal, status=1).err
    assert machine.pools("log", "--project", "api", "--json").json["changes"][:-1] == []
    assert machine.texts("api") == []


def test_a_pool_with_writes_waiting_is_not_deleted(machine):
    machine.project("shop")
    with machine.profile() as profile:
        hold(profile, PendingWrite(pool="shop", source="tool", edits=[PendingEdit(after=new_entry("Waiting."))]))
    assert "1 change waiting" in machine.pools("delete", "shop", status=1).err
    machine.pools("rename", "shop", "store")
    machine.pools("approve", "all", "--project", "store")
    assert machine.texts("store") == ["Waiting."]


def test_a_delete_can_be_undone_after_an_init_in_its_folder(machine):
    shop = machine.project("shop", "A fact.")
    machine.pools("delete", "shop")
    machine.pools("init", cwd=shop)
    machine.pools("undo")
    assert machine.texts(machine.project_at(shop)) == ["A fact."]


def test_a_memory_file_outlasts_a_rename_and_a_delete(machine):
    folder = machine.folder("x", marker={"name": "shop", "memory_file": "notes.json"})
    machine.pools("add", "A fact.", cwd=folder)
    for arguments in (["rename", "shop", "store"], ["delete", "store"], ["undo"]):
        machine.pools(*arguments)
    assert json.loads((folder / ".hermes-project").read_text()) == {"name": "store", "memory_file": "notes.json"}
    assert machine.texts(machine.project_at(folder)) == ["A fact."]
    assert [path.name for path in (machine.memories / "projects").iterdir()] == ["notes.json"]
