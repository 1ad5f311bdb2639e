"""The pools that load beside a project's own."""

import pytest

from tests.harness.machine import write


@pytest.fixture
def web(machine):
    """The innermost of three nested projects in one repository."""
    machine.claim(machine.repository("code/mono", files={".hermes-project": ""}))
    machine.claim(machine.folder("code/mono/apps", marker=""))
    folder = machine.folder("code/mono/apps/web", marker="")
    machine.claim(folder)
    return folder


def loaded(machine, folder):
    return [each["project"] for each in machine.pools("status", "--json", cwd=folder, status=None).json["also_loaded"]]


def test_the_pools_above_load_nearest_first_and_status_says_why(machine, web):
    assert loaded(machine, web) == ["apps", "mono"]
    assert "it is the project above, in ~/code/mono/apps" in machine.pools("status", cwd=web).out
    machine.pools("add", "A fact.", cwd=web)
    assert (machine.texts("web"), machine.texts("apps")) == (["A fact."], [])


def test_inherit_false_stops_at_that_marker(machine, web):
    write(web.parent / ".hermes-project", '{"inherit": false}')
    assert loaded(machine, web) == ["apps"]
    write(web / ".hermes-project", '{"Inherit": false}')
    assert loaded(machine, web) == []


def test_another_repository_inside_inherits_nothing(machine, web):
    inner = machine.repository("code/mono/vendor/lib", files={".hermes-project": ""})
    assert machine.claim(inner) == "lib"
    assert loaded(machine, inner) == []


def test_also_loads_each_pool_once_and_never_an_isolated_one(machine, web):
    machine.project("style")
    machine.project("client")
    projects = {"web": {"also": ["style", "mono", "web", "client", "gone"]}, "client": {"isolated": True}}
    machine.configure(memory={"projects": {**projects, "apps": {"isolated": True}}})
    assert loaded(machine, web) == ["mono", "style"]
    problems = " ".join(machine.pools("status", "--json", cwd=web, status=None).json["problems"])
    assert '"client", which is isolated' in problems
    assert '"gone", which does not exist' in problems


def test_a_rename_keeps_also_working(machine, web):
    machine.project("style")
    machine.pools("config", "also", "style", "--project", "web")
    machine.pools("rename", "style", "house-style")
    assert loaded(machine, web) == ["apps", "mono", "house-style"]
