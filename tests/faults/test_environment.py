"""A full disk, a read-only home, a lock holder that hangs, a deleted working folder."""

import shutil
import subprocess

import pytest

from hermes_pools.base.locks import file_lock
from tests.harness.machine import HERMES, PROGRAM, files_in
from tests.harness.model import memory, save

# In a mount namespace of its own, $1 becomes a small disk that is full, or a read-only one.
TROUBLE = {
    "No space left": 'cp -a "$1" ~/kept; mount -t tmpfs -o size=256k none "$1"; cp -a ~/kept/. "$1"; '
    'cat /dev/zero >"$1/filler" 2>/dev/null',
    "Read-only file system": 'mount --bind "$1" "$1"; mount -o remount,ro,bind "$1"',
}


def troubled(machine, trouble, folder, *command, **options):
    """Run the command, and leave what the folder holds afterwards in ~/after."""
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no mount namespaces")
    script = (
        f'{TROUBLE[trouble]}; at=$1; shift; "$@"; status=$?; cp -a "$at" ~/after; rm -f ~/after/filler; exit $status'
    )
    return machine.run("unshare", "-rm", "sh", "-c", script, "sh", folder, *command, **options)


@pytest.mark.parametrize("trouble", TROUBLE)
@pytest.mark.parametrize(
    "arguments", [["add", "New."], ["move", "Old", "--to", "global"], ["undo", "--project", "shop"], ["delete", "shop"]]
)
def test_a_disk_that_takes_no_write_gives_an_error_and_keeps_the_data(machine, trouble, arguments):
    shop = machine.project("shop", "Old.")
    machine.pools("add", "--global", "Global.")
    before = files_in(machine.hermes_home)
    assert trouble in troubled(machine, trouble, machine.hermes_home, PROGRAM, *arguments, cwd=shop, status=2).err
    assert files_in(machine.home / "after") == before


def test_looking_works_in_a_read_only_home(machine):
    shop = machine.project("shop", "Old.")
    machine.write_global("Not seen yet.")
    (shop / ".hermes-project").touch()
    assert "Old." in troubled(machine, "Read-only file system", machine.hermes_home, PROGRAM, "show", cwd=shop).out


@pytest.mark.parametrize("trouble", TROUBLE)
@pytest.mark.parametrize("folder", ["memories", "plugin-data"])
def test_the_session_goes_on_with_its_project(host, trouble, folder):
    shop, script = host.project("shop", "Old."), host.model.script(save("New."))
    said = troubled(
        host, trouble, host.hermes_home / folder, HERMES, "chat", "-q", script.prompt, "-t", "memory", cwd=shop
    )
    assert "Done." in said.out
    assert script.block.endswith("Old.")
    assert trouble in (script.results[0]["error"] if folder == "memories" else said.out)
    assert host.texts("global") == []


def test_the_session_goes_on_past_a_lock_holder_that_hangs(host):
    shop = host.project("shop", "Old.")
    with file_lock(host.memories / "pools/write.lock"):
        script = host.chat(shop, save("New."), memory(action="list"))
    assert "Another program has held" in script.results[0]["error"]
    assert script.results[1]["entries"] == ["Old."]


def test_a_deleted_working_folder(host):
    shop = host.project("shop")
    script = host.chat(shop, lambda _: (shutil.rmtree(shop), save("Still here."))[1])
    assert script.results[0]["success"]
    assert host.texts("shop") == ["Still here."]
    for arguments, status in ((["add", "x"], 2), (["init"], 2), (["bridge", "sync"], 2), (["status"], 0)):
        gone = host.folder("gone")
        said = host.run("sh", "-c", 'rmdir "$PWD"; exec "$@"', "sh", PROGRAM, *arguments, cwd=gone, status=status)
        assert "working folder" in said.text
