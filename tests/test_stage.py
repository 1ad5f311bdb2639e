"""A fixture that is built once must be, for each test, what a new one would be."""

import shutil

import pytest

from hermes_pools.projects.bindings import place_of
from tests.harness.machine import files_in, write
from tests.harness.stage import Stage
from tests.harness.team import Team


@pytest.fixture
def next_test(tmp_path):
    """Each call ends a test and begins another. Returns its team and its member."""
    stage = Stage(tmp_path)
    stage.begin()

    def build():
        team = Team(stage.folder)
        one = team.member("one")
        one.do("add", "Deploy with make ship.")
        one.sync()
        return team, one

    def next_test():
        stage.end(tmp_path / "leftovers", keep_as_it_is=False)
        stage.begin()
        return stage.once("one", build)

    return next_test


def test_the_next_test_gets_the_same_machine_and_nothing_of_what_the_last_one_did(next_test):
    team, one = next_test()
    files, tip, place = files_in(team.folder), team.tip(), place_of(one.repo)
    for _ in range(2):
        one.do("add", "Of the last test.")
        one.sync()
        team.member("two")
        write(one.repo / "README.md", "Edited.")
        one.environment["LEFT"] = "behind"

        team, one = next_test()
        assert (files_in(team.folder), team.tip(), place_of(one.repo)) == (files, tip, place)
        assert one.in_repo("diff-files", "--name-only") == ""
        assert "LEFT" not in one.environment


def test_it_is_built_anew_after_a_test_has_replaced_the_clone(next_test):
    team, one = next_test()
    machine_id = (one.state / "machine.json").read_text()
    shutil.rmtree(one.repo)
    one.clone(team.remote, "shop")

    team, one = next_test()
    assert (one.state / "machine.json").read_text() != machine_id
    assert one.facts() == ["Deploy with make ship."]
