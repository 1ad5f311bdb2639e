"""Looking at a folder claims nothing. A session, a write, `init`, `link` and the bridge do."""

import pytest

from hermes_pools.projects.claim import claim
from hermes_pools.projects.resolve import resolve
from tests.harness.machine import files_in, write

LOOKS = [
    ["list"],
    ["status"],
    ["show"],
    ["search", "x"],
    ["log"],
    ["pending"],
    ["validate"],
    ["doctor"],
    ["triage"],
    ["approve", "all"],
    ["bridge", "quality"],
]


@pytest.mark.parametrize("arguments", LOOKS, ids=" ".join)
def test_looking_in_a_strangers_clone_leaves_the_name_to_the_users_own_project(machine, arguments):
    (machine.bin / "hermes").unlink()
    clone = machine.repository("downloads/thing", files={".hermes-project": '{"name": "shop"}'})
    machine.pools(*arguments, cwd=clone, status=None)
    assert files_in(machine.hermes_home) == {}
    assert 'uses the pool "shop"' in machine.pools("init", machine.folder("code/shop")).out


@pytest.mark.parametrize("arguments", [["add", "A fact."], ["init"], ["bridge", "init"]], ids=" ".join)
def test_a_write_init_and_the_bridge_claim_the_pool(machine, arguments):
    machine.pools(*arguments, cwd=machine.repository("first", files={".hermes-project": '{"name": "shop"}'}))
    assert "belongs to ~/first" in machine.pools("status", cwd=machine.folder("second", {"name": "shop"}), status=1).out


def test_a_session_claims_the_pool(host):
    host.chat(host.folder("first", {"name": "shop"}))
    assert "belongs to ~/first" in host.pools("status", cwd=host.folder("second", {"name": "shop"}), status=1).out


@pytest.mark.parametrize("marker", ["", {"name": "My Shop", "memory_file": "notes.json"}], ids=["empty", "with a file"])
def test_a_look_shows_what_the_claim_will_give(machine, marker):
    write(machine.memories / "projects/notes.json", '[{"text": "Old.", "created": "2026-01-01"}]')
    folder = machine.folder("code/shop", marker)

    def looks():
        return [machine.pools(name, "--json", cwd=folder).json for name in ("list", "status", "show")]

    before = looks()
    machine.claim(folder)
    assert looks() == before


def test_a_claim_gives_way_to_a_folder_that_was_faster(machine):
    slow, fast = (machine.folder(name, {"name": "shop"}) for name in ("slow", "fast"))
    with machine.profile() as profile:
        found = resolve(profile, slow)
        assert (found.project, machine.claim(fast)) == ("shop", "shop")
        assert claim(profile, found).blocked
