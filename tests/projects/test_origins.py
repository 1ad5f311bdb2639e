"""A pool that arrives with a profile knows where it came from, and waits for that project."""

import shutil

import pytest

from tests.harness.machine import Machine

SHOP, STRANGER = "git@example.invalid:acme/shop.git", "https://example.invalid/stranger/shop"
FACT = "Refunds need a second signature."


@pytest.fixture
def shop(machine):
    folder = machine.repository("code/shop", SHOP)
    machine.pools("init", cwd=folder)
    machine.pools("add", FACT, cwd=folder)
    return folder


def imported(machine):
    """Another machine with what an export of the default profile holds of ours."""
    other = Machine(machine.home / "other")
    shutil.copytree(machine.memories, other.memories)
    return other


def has_the_fact(machine, folder):
    return FACT in machine.pools("show", cwd=folder, status=None).out


@pytest.mark.parametrize("origin", [STRANGER, None])
@pytest.mark.parametrize("marker", ["", '{"name": "shop"}'], ids=["empty marker", "marker with the name"])
@pytest.mark.parametrize(
    "arguments", [["init"], ["init", "--name", "shop"], ["add", "Hello."], ["bridge", "init"]], ids=" ".join
)
def test_an_unrelated_repository_does_not_get_it_and_its_own_clone_does(machine, shop, origin, marker, arguments):
    other = imported(machine)
    unrelated = other.repository("downloads/shop", origin, {".hermes-project": marker})
    other.pools(*arguments, cwd=unrelated, status=None)
    assert not has_the_fact(other, unrelated)
    clone = other.repository("code/shop", "https://example.invalid/acme/shop", {".hermes-project": marker})
    assert has_the_fact(other, clone)


@pytest.mark.parametrize("files", [{}, {".hermes-project": '{"name": "shop"}'}], ids=["no marker", "marker"])
def test_init_names_link_which_gives_the_pool_to_another_origin(machine, shop, files):
    other = imported(machine)
    fork = other.repository("code/shop", STRANGER, files)
    assert "hermes-pools link shop" in other.pools("init", cwd=fork, status=None).text
    other.pools("link", "shop", cwd=fork)
    assert has_the_fact(other, fork)


def test_a_renamed_and_restored_pool_is_found_by_its_clone_under_any_name(machine, shop):
    machine.pools("rename", "store", cwd=shop)
    machine.pools("delete", "store")
    machine.pools("undo")
    other = imported(machine)
    assert 'pool "store"' not in other.pools("init", cwd=other.repository("store", STRANGER)).out.splitlines()[0]
    assert 'uses the pool "store"' in other.pools("init", cwd=other.repository("checkout", SHOP)).out


def test_a_pool_without_an_origin_goes_to_no_repository_that_has_one(machine):
    machine.project("notes", FACT)
    machine.pools("init", "--name", "trip", "--no-folder")
    machine.pools("add", "--project", "trip", FACT)
    other = imported(machine)
    assert not has_the_fact(other, other.repository("downloads/notes", STRANGER, {".hermes-project": ""}))
    assert not has_the_fact(other, other.folder("trip", ""))
    assert has_the_fact(other, other.folder("notes", ""))


def test_a_pool_of_an_earlier_release_keeps_working_and_learns_its_origin(machine, shop):
    shutil.rmtree(machine.memories / "pools/origins")
    early = imported(machine)
    assert has_the_fact(early, early.repository("shop", SHOP, {".hermes-project": ""}))
    shutil.rmtree(early.home)
    machine.pools("add", "Any write will do.", cwd=shop)
    other = imported(machine)
    assert not has_the_fact(other, other.repository("shop", STRANGER, {".hermes-project": ""}))


def test_after_hermes_own_import_a_session_gets_the_pool_only_in_its_clone(host):
    folder = host.repository("code/shop", SHOP, {".hermes-project": ""})
    host.pools("add", FACT, cwd=folder)
    host.hermes("profile", "export", "default", "-o", host.home / "default.tar.gz")
    host.hermes("profile", "import", host.home / "default.tar.gz", "--name", "copy")
    host.environment["HERMES_HOME"] = str(host.hermes_home / "profiles/copy")
    host.pools("setup")  # From 0.22, an export masks parts of the plugin's code as if they were secrets.
    unrelated = host.repository("downloads/shop", STRANGER, {".hermes-project": ""})
    assert FACT not in str(host.chat(unrelated).requests)
    assert FACT in str(host.chat(folder).requests)
