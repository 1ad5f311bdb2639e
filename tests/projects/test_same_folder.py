"""One folder under two paths: through a real bind mount, and in a simulation of macOS' file system."""

import json
import os
import shutil
import sqlite3
import subprocess
import unicodedata
from contextlib import closing

import pytest

from hermes_pools.projects.bindings import is_isolated
from tests.harness.machine import PROGRAM

OWN_MOUNTS = ("unshare", "--map-root-user", "--mount")


@pytest.fixture(params=[str.lower, lambda name: unicodedata.normalize("NFD", name)], ids=["lower case", "NFD"])
def respelt(request, monkeypatch):
    """Gives a folder another spelling that opens it, and that is neither a link nor listed in its parent.

    It is a symbolic link, which `os.lstat` and `os.listdir` are made to hide.
    """
    hidden, lstat, listdir = set(), os.lstat, os.listdir

    def lstat_through_spellings(path, **options):
        if str(path) in hidden:
            return os.stat(path)
        return lstat(path, **options)

    def list_without_spellings(path="."):
        return [name for name in listdir(path) if os.path.join(str(path), str(name)) not in hidden]

    def respell(folder):
        name = request.param(folder.name)
        for spelling in (name, name.swapcase()):
            folder.with_name(spelling).symlink_to(folder)
            hidden.add(str(folder.with_name(spelling)))
        return folder.with_name(name)

    monkeypatch.setattr(os, "lstat", lstat_through_spellings)
    monkeypatch.setattr(os, "listdir", list_without_spellings)
    return respell


def test_a_configured_folder_and_its_fence_hold_in_any_spelling(machine, respelt):
    client = machine.folder("Café")
    machine.configure(memory={"projects": {"client": {"path": str(respelt(client)), "isolated": True}}})
    machine.pools("init", machine.folder("Café/billing"))
    assert machine.project_at(machine.folder("Café/docs")) == "client"
    with machine.profile() as profile:
        assert is_isolated(profile, "billing")


def test_a_folder_is_registered_and_unbridged_in_any_spelling(machine, respelt):
    notes, repository = machine.folder("Résumé"), machine.repository("Café")
    machine.pools("init", "--no-marker", "--name", "cv", respelt(notes))
    assert machine.project_at(notes) == "cv"
    machine.pools("bridge", "init", cwd=repository)
    machine.pools("bridge", "remove", respelt(repository))
    assert machine.pools("bridge", "list", "--json").json == {"bridges": []}


def test_a_folder_of_a_hermes_project_holds_in_any_spelling(machine, respelt):
    folder = machine.folder("Café")
    machine.hermes_home.mkdir(exist_ok=True)
    with closing(sqlite3.connect(machine.hermes_home / "projects.db")) as database, database:
        database.execute("CREATE TABLE projects AS SELECT 'p1' AS id, 'menu' AS slug, 0 AS archived")
        database.execute("CREATE TABLE project_folders AS SELECT 'p1' AS project_id, ? AS path", [str(respelt(folder))])
    assert machine.project_at(folder) == "menu"


def test_two_folders_that_differ_only_in_case_stay_two(machine):
    upper, lower = machine.folder("Client"), machine.folder("client")
    if upper.samefile(lower):
        pytest.skip("this file system ignores letter case")
    machine.configure(memory={"projects": {"client": str(upper)}})
    assert (machine.project_at(upper), machine.project_at(lower)) == ("client", None)


def test_a_configured_folder_and_its_fence_hold_through_a_bind_mount(team):
    if not shutil.which("unshare") or subprocess.run([*OWN_MOUNTS, "true"], capture_output=True).returncode:
        pytest.skip("this system gives a process no mounts of its own")
    one = team.member("one", "--pools", "all")
    client, mounted = one.folder("client"), one.folder("mounted")
    one.pools("add", "Invoices go out on Mondays.", cwd=one.folder("client/billing", ""))
    one.configure(memory={"projects": {"vault": {"path": str(mounted), "isolated": True}}})

    def while_mounted(*arguments, cwd):
        script = 'mount --bind "$1" "$2" && shift 2 && exec "$@"'
        return one.run(*OWN_MOUNTS, "sh", "-c", script, "sh", client, mounted, PROGRAM, *arguments, cwd=cwd).out

    assert json.loads(while_mounted("status", "--json", cwd=client))["project"] == "vault"
    while_mounted("bridge", "sync", cwd=one.repo)
    assert (team.ever_had("Debian"), team.ever_had("Invoices")) == (True, False)
