import json
import time

import pytest

from hermes_pools.base.strings import timestamp
from tests.harness.machine import write


def jobs(member):
    return json.loads((member.hermes_home / "cron/jobs.json").read_text())["jobs"]


def fire(member):
    """Run the job through Hermes, and return what it would deliver."""
    [job] = [job for job in jobs(member) if job["name"].startswith("hermes-pools")]
    member.hermes("cron", "run", job["id"], status=None)
    member.hermes("cron", "tick", status=None)
    return max((member.hermes_home / "cron/output" / job["id"]).iterdir()).read_text()


def age(path, hours, *keys):
    data = json.loads(path.read_text())
    write(path, json.dumps({**data, **dict.fromkeys(keys, timestamp(time.time() - hours * 3600))}))


@pytest.mark.parametrize("program", ["hermes-pools", "hermes pools"])
def test_the_hermes_job_is_silent_when_all_is_well_and_speaks_up_when_not(team, tmp_path, model, program):
    one = team.member("one", model=model)
    one.pools("setup")
    one.do("add", "A fact.")
    one.bridge("schedule") if program == "hermes-pools" else one.hermes("pools", "bridge", "schedule")
    assert (jobs(one)[0]["schedule"]["expr"], jobs(one)[0]["no_agent"]) == ("0 4 * * *", True)
    assert "COMMAND = ['/" in (one.hermes_home / "scripts/hermes-pools-sync.py").read_text()

    assert "silent" in fire(one)
    assert "A fact." in team.published()
    assert "!" not in one.do("status").out

    team.remote.rename(tmp_path / "unplugged")
    assert "Cannot fetch origin/main" in fire(one)
    assert "! The last sync of ~/shop failed" in one.chat(one.repo).output.out
    (tmp_path / "unplugged").rename(team.remote)
    one.sync()
    one.do("status")


@pytest.mark.hermes
def test_one_job_is_left_however_often_it_runs_and_only_ours_is_removed(one):
    write(one.hermes_home / "scripts/old.sh", "cp MEMORY.md repo/.claude/memory/agents.md")
    one.hermes("cron", "create", "0 4 * * *", "--name", "nightly", "--no-agent", "--script", "old.sh")
    assert 'Stop the Hermes job "nightly"' in one.bridge("schedule", "--deliver", "telegram").out
    one.bridge("schedule", "--at", "6:30")
    assert [(job["schedule"]["expr"], job["deliver"]) for job in jobs(one)[1:]] == [("30 6 * * *", "telegram")]
    one.bridge("schedule", "--system")
    assert len(jobs(one)) == 1
    one.bridge("schedule")
    assert (one.home / "crontab").read_text() == ""
    one.bridge("schedule", "--remove")
    assert [job["name"] for job in jobs(one)] == ["nightly"]


def test_the_crontab_line_works_in_crons_bare_environment(team):
    one = team.member("it's 100% mine")
    one.do("add", "A fact.")
    theirs = "MAILTO=me\n\n5 5 * * * backup\n0 4 * * * ~/bin/bridge-hermes-claude.sh\n"
    table = write(one.home / "crontab", theirs)
    for _ in range(2):
        assert "Stop the crontab line" in one.bridge("schedule", "--system").out
    [line] = table.read_text().removeprefix(theirs).splitlines()
    assert line.startswith("0 4 * * * /")
    assert "%" not in line.replace("\\%", "")

    assert one.run("env", "-i", "/bin/sh", "-c", line.split(maxsplit=5)[5].replace("\\%", "%")).text == ""
    assert "A fact." in team.published()
    one.bridge("schedule", "--remove")
    assert table.read_text() == theirs


def test_a_crontab_that_cannot_be_read_is_not_overwritten(one):
    table = write(one.home / "crontab", "5 5 * * * backup\n")
    write(one.home / "crontab.denied")
    assert "permission denied" in one.bridge("schedule", "--system", status=2).err
    assert "time of day" in one.bridge("schedule", "--at", "25:00", status=2).err
    assert table.read_text() == "5 5 * * * backup\n"


def test_windows_gets_a_task_that_syncs_this_home(one, windows):
    said = one.bridge("schedule", "--system", "--at", "6:30").out
    assert "schtasks /Create /F /SC DAILY /ST 06:30" in said
    script = one.state / "sync.cmd"
    assert f'/TR "\\"{script}\\""' in said
    *_, home, program = script.read_text().splitlines()
    assert home == f'set "HERMES_HOME={one.hermes_home}"'
    assert program.endswith('"-p" "default" "bridge" "sync" "--all" "--fix" "--quiet"')
    assert "schtasks /Delete" in one.bridge("schedule", "--remove").out
    assert not script.exists()


def test_the_banner_says_when_no_sync_has_succeeded_for_26_hours(one):
    one.bridge("schedule", "--system")
    one.sync()
    age(one.state / "schedule.json", 100, "since")
    [run] = one.state.glob("runs/*")
    age(run, 25, "succeeded")
    one.do("status")
    age(run, 27, "succeeded")
    assert "has not succeeded for 27 hours" in one.do("status", status=1).out
