"""What an earlier release left on a machine still works after an upgrade."""

import json

import pytest

from hermes_pools.bridge.state import State
from tests.bridge.test_schedule import fire
from tests.harness.machine import PROGRAM, ROOT, Machine
from tests.harness.model import memory
from tests.harness.release import extract
from tests.harness.team import BASICS, Member


def old_member(released, team, model=None):
    """A machine that only the release has touched, and that has synced one fact."""
    member = Member(team.folder / "one", model)
    member.repo = member.clone(team.remote, "shop")
    member.write_global(BASICS)
    for arguments in (["init"], ["add", "The port is 8080."], ["bridge", "init"], ["bridge", "sync"]):
        released.run(member, *arguments, cwd=member.repo)
    return member


def assert_todays_code_syncs(team, member, run_job):
    [state] = member.state.glob("bridges/*.json")
    assert json.loads(state.read_text())["version"] == 1
    member.do("add", "Added after the upgrade.")
    said = run_job()
    assert "Added after the upgrade." in team.published(), said
    assert json.loads(state.read_text())["version"] == State(upstream="").version > 1
    return said


def test_the_fixture_runs_the_released_package_and_not_todays(released, machine):
    code = "import hermes_pools.host.plugin as gone_since; print(gone_since.__file__)"
    assert released.python(machine, code, cwd=ROOT).out == f"{released.folder}/hermes_pools/host/plugin.py\n"
    assert released.run(machine, "--version").out.startswith("hermes-pools ")


@pytest.mark.parametrize(("ci", "outcome"), [("", pytest.skip), ("true", pytest.fail)], ids=["by hand", "in CI"])
def test_a_release_that_the_clone_lacks_is_skipped_but_not_in_ci(tmp_path, monkeypatch, ci, outcome):
    monkeypatch.setenv("CI", ci)
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception), match="not in this clone") as stop:
        extract(tmp_path, "0" * 40)
    assert stop.type is outcome.Exception


@pytest.mark.parametrize("program", ["hermes-pools", "hermes pools"])
def test_its_hermes_job_runs_todays_sync(released, team, model, program):
    one = old_member(released, team, model)
    released.run(one, "setup")
    if program == "hermes-pools":
        released.run(one, "bridge", "schedule")
    else:
        one.hermes("pools", "bridge", "schedule")
    script = one.hermes_home / "scripts/hermes-pools-sync.py"
    as_released = script.read_text()
    one.run(PROGRAM, "setup")

    assert "silent" in assert_todays_code_syncs(team, one, lambda: fire(one))
    assert script.read_text() == as_released


@pytest.mark.slow
def test_its_crontab_line_runs_todays_sync_and_is_known_as_ours(released, team):
    one = old_member(released, team)
    released.run(one, "bridge", "schedule", "--system")
    table = one.home / "crontab"
    [line] = table.read_text().splitlines()
    command = line.split(maxsplit=5)[5]

    assert assert_todays_code_syncs(team, one, lambda: one.run("env", "-i", "/bin/sh", "-c", command).text) == ""
    one.bridge("schedule", "--remove")
    assert table.read_text() == ""


@pytest.mark.slow
def test_an_edit_that_it_left_waiting_is_approved_and_not_offered_again(released, team):
    one = old_member(released, team)
    team.push({".claude/memory/pools/shop.json": team.published("pools/shop.json").replace("8080", "9090")})
    released.run(one, "bridge", "sync", cwd=one.repo)
    assert [write["edits"] for write in one.waiting()] == [
        [{"before": "The port is 8080.", "after": "The port is 9090."}]
    ]

    one.do("approve", "all")
    published = team.published("pools/shop.json")
    one.sync()  # It upgrades the pages.
    assert team.published("pools/shop.json") == published
    assert "Nothing to publish" in one.sync().out
    assert (one.facts(), one.waiting()) == (["The port is 9090."], [])


def test_setup_replaces_its_copy_of_the_plugin_and_sessions_keep_their_memory(released, tmp_path, model):
    host = Machine(tmp_path / "home", model)
    shop = host.folder("shop")
    for arguments in (["setup"], ["init"], ["add", "The port is 8080."]):
        released.run(host, *arguments, cwd=shop)
    before = host.chat(shop)
    assert "is now installed" in host.pools("setup").out
    assert not (host.hermes_home / "plugins/hermes-pools/host").exists()

    resumed = host.chat(shop, memory(action="archive", old_text="8080"), flags=["--resume", before.session_id])
    assert resumed.block == before.block
    assert host.archived("shop") == ["The port is 8080."]
