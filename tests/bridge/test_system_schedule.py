"""`bridge schedule --system`: the user's PATH under cron, and the launchd agent on macOS."""

import os
import plistlib

import pytest

from tests.harness.machine import HERMES, write

# Like launchd, it keeps a copy of the file from when it was loaded, and refuses to load a label twice.
LAUNCHCTL = """#!/bin/sh
mkdir -p ~/loaded
case "$1 $2" in
"bootstrap gui/$(id -u)")
    loaded=~/loaded/$(basename "$3" .plist)
    if [ -e "$loaded" ] || [ -e ~/launchctl.fails ]; then
        rm -f ~/launchctl.fails
        echo "Bootstrap failed: 5: Input/output error" >&2
        exit 5
    fi
    cp "$3" "$loaded" ;;
"bootout gui/$(id -u)/"*) [ ! -e ~/launchctl.stuck ] && rm ~/loaded/"${2##*/}" ;;
"print gui/$(id -u)/"*) [ -e ~/loaded/"${2##*/}" ] ;;
"enable gui/$(id -u)/"*) ;;
*) exit 64 ;;
esac
"""


@pytest.fixture
def one(one):
    (one.bin / "hermes").unlink()  # `doctor --fix` would start it, which is slow.
    return one


@pytest.fixture
def to_mac(monkeypatch):
    def move(member):
        monkeypatch.setattr("hermes_pools.bridge.schedule.launchd.on_macos", lambda: True)
        write(member.bin / "launchctl", LAUNCHCTL).chmod(0o755)
        return member

    return move


def agent_files(member):
    return sorted(member.home.glob("Library/LaunchAgents/*"))


def loaded_agents(member):
    return [plistlib.loads(path.read_bytes()) for path in sorted(member.home.glob("loaded/*"))]


def crontab(member):
    return (member.home / "crontab").read_text()


def run_from_cron(member, status=0):
    [line] = crontab(member).splitlines()
    return member.run("env", "-i", "/bin/sh", "-c", line.split(maxsplit=5)[5].replace("\\%", "%"), status=status)


def hook_needs_a_program_on_a_long_path(member):
    tools = member.home / "it's $odd & 100%/bin"
    write(tools / "lint-staged", "#!/bin/sh\n").chmod(0o755)
    member.hook("pre-commit", "lint-staged")
    others = [str(member.home / f"tools/{number}/bin") for number in range(40)]
    member.environment["PATH"] = os.pathsep.join([member.environment["PATH"], *others, str(tools)])


def job_warnings(member):
    checks = member.do("doctor", "--json", status=None).json["checks"]
    return [check["message"] for check in checks if check["check"] == "cron-jobs" and check["status"] != "ok"]


def test_cron_gives_hooks_the_users_path_however_long_it_is(team, one):
    hook_needs_a_program_on_a_long_path(one)
    one.bridge("schedule", "--system")
    assert len(crontab(one)) < 1000  # Cron's limit for a command.
    assert run_from_cron(one).text == ""
    assert "Deploy with make ship." in team.published()
    assert job_warnings(one) == []

    (one.state / "sync.sh").unlink()
    assert job_warnings(one) == ["The script that your crontab runs is gone"]
    at_noon = crontab(one).replace("0 4 ", "0 12 ", 1)
    write(one.home / "crontab", at_noon)
    one.do("doctor", "--fix", status=None)
    assert crontab(one) == at_noon


@pytest.mark.slow
@pytest.mark.parametrize("mend", ["doctor --fix", "bridge schedule --system"])
def test_an_earlier_releases_line_runs_until_it_is_mended(team, one, release_0_3, mend):
    release_0_3.run(one, "bridge", "schedule", "--system", "--at", "6:30")
    run_from_cron(one)
    hook_needs_a_program_on_a_long_path(one)
    one.do("add", "The port is 8080.")
    assert "lint-staged" in run_from_cron(one, status=2).text
    assert job_warnings(one) == ["Cron runs the sync without your PATH, which git's hooks may need"]

    one.do(*mend.split(), status=None)
    assert crontab(one).startswith("30 6 * * * ")
    run_from_cron(one)
    assert "The port is 8080." in team.published()
    assert job_warnings(one) == []


def test_the_agent_syncs_with_nothing_but_what_its_file_says(team, to_mac):
    one = to_mac(team.member("<R&D> it's 100% café"))
    one.do("add", "A fact.")
    hook_needs_a_program_on_a_long_path(one)
    one.bridge("schedule", "--system")
    assert "launchd" in one.bridge("schedule", "--system", "--at", "6:05").out

    [agent], [file] = loaded_agents(one), agent_files(one)
    assert file.name == f"{agent['Label']}.plist"
    assert agent["StartCalendarInterval"] == {"Hour": 6, "Minute": 5}
    assert os.path.isdir(os.path.dirname(agent["StandardErrorPath"]))
    settings = [f"{key}={value}" for key, value in agent["EnvironmentVariables"].items()]
    assert one.run("env", "-i", *settings, *agent["ProgramArguments"], cwd="/").text == ""
    assert "A fact." in team.published()

    assert "is removed" in one.bridge("schedule", "--remove").out
    assert loaded_agents(one) == agent_files(one) == []


@pytest.mark.parametrize("mend", ["doctor --fix", "bridge schedule --system"])
def test_the_agent_takes_the_place_of_a_crontab_line(one, to_mac, mend):
    write(one.home / "crontab", "5 5 * * * backup\n")
    one.bridge("schedule", "--system", "--at", "6:30")
    to_mac(one)
    assert "asleep" in job_warnings(one)[0]

    one.do(*mend.split(), status=None)
    assert crontab(one) == "5 5 * * * backup\n"
    assert [agent["StartCalendarInterval"] for agent in loaded_agents(one)] == [{"Hour": 6, "Minute": 30}]
    assert job_warnings(one) == []


def test_a_change_that_fails_leaves_the_schedule_as_it_was(one, to_mac):
    one.bridge("schedule", "--system")
    line = crontab(one)
    to_mac(one)
    write(one.home / "launchctl.fails")
    assert "Input/output error" in one.bridge("schedule", "--system", status=2).err
    denial = write(one.home / "crontab.denied")
    assert "permission denied" in one.bridge("schedule", "--system", status=2).err
    assert (crontab(one), agent_files(one), loaded_agents(one)) == (line, [], [])

    denial.unlink()
    one.bridge("schedule", "--system")
    before = loaded_agents(one)
    write(one.home / "launchctl.fails")
    one.bridge("schedule", "--system", "--at", "9:00", status=2)
    assert "control character" in one.bridge("schedule", "--system", status=2, CLAUDE_CONFIG_DIR="/a\x1b").err
    write(one.home / "launchctl.stuck")
    assert "launchctl bootout" in one.bridge("schedule", "--remove", status=2).err
    assert loaded_agents(one) == before == [plistlib.loads(file.read_bytes()) for file in agent_files(one)]


def test_a_mac_needs_no_access_to_cron(one, to_mac):
    write(to_mac(one).home / "crontab.denied")
    for _ in range(2):
        one.bridge("schedule", "--system")
    assert job_warnings(one) == []
    one.bridge("schedule", "--remove")
    assert loaded_agents(one) == []


def test_doctor_names_an_agent_that_is_not_loaded_or_gone(one, to_mac):
    to_mac(one).bridge("schedule", "--system")
    next(one.home.glob("loaded/*")).unlink()
    assert job_warnings(one) == ["The sync's launchd agent is not loaded"]
    agent_files(one)[0].unlink()
    assert job_warnings(one) == ["The sync's launchd agent is gone"]


def test_each_profile_has_an_agent_of_its_own(one, to_mac):
    work = to_mac(one).folder("hermes/profiles/work")
    one.bridge("schedule", "--system")
    one.bridge("schedule", "--system", "-p", "work")
    assert len(loaded_agents(one)) == 2
    one.bridge("schedule", "--remove")
    [agent] = loaded_agents(one)
    assert agent["EnvironmentVariables"]["HERMES_HOME"] == str(work)
    assert "work" in agent["ProgramArguments"]


@pytest.mark.hermes
def test_the_agent_and_hermes_job_replace_each_other(one, to_mac):
    (one.bin / "hermes").symlink_to(HERMES)
    to_mac(one).bridge("schedule", "--system")
    one.bridge("schedule")
    assert loaded_agents(one) == agent_files(one) == []
    one.bridge("schedule", "--system")
    assert "hermes-pools" not in (one.hermes_home / "cron/jobs.json").read_text()
