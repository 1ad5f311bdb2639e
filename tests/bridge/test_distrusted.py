"""A repository that git refuses to work in, as when another user owns it."""

import pytest

from tests.harness.machine import write


def distrust(member):
    member.environment["GIT_TEST_ASSUME_DIFFERENT_OWNER"] = "1"  # Git's own switch, since chown needs root.


@pytest.mark.parametrize(
    "command",
    [
        "bridge init",
        "bridge init --branch memory",
        "bridge sync",
        "bridge sync --no-push",
        "bridge sync --all --quiet",
        "bridge export",
        "bridge drift",
        "bridge list",
        "bridge quality",
        "check",
    ],
)
def test_each_command_gives_gits_own_reason(one, command):
    one.do("add", "The greeting is in `README.md`.")
    one.sync()
    distrust(one)
    said = " ".join(one.do(*command.split(), status=None).text.split())
    assert "dubious ownership" in said
    assert "safe.directory" in said


def test_doctor_does_not_take_a_refusal_for_nothing_to_push(one):
    distrust(one)
    checks = one.do("doctor", "--json", status=None).json["checks"]
    explained = {check["check"] for check in checks if "dubious ownership" in check["message"]}
    assert explained >= {"drift", "unpushed"}


def test_a_refused_sync_leaves_nothing_in_the_other_users_git_folder(one):
    ours = one.repo / ".git/hermes-pools"
    ours.rename(one.home / "aside")
    distrust(one)
    one.sync(status=2)
    assert not ours.exists()


def test_the_exception_that_git_advises_is_enough_for_a_commit_with_hooks(team, one):
    one.hook("pre-commit", "git diff --cached --name-only > ~/staged")
    distrust(one)
    for trusted in (one.repo, team.remote):
        one.git(one.home, "config", "--global", "--add", "safe.directory", trusted)
    one.sync()
    assert "Deploy with make ship." in team.published()
    assert "agents.md" in (one.home / "staged").read_text()


def test_a_format_that_this_git_does_not_know_is_named(one):
    config = one.repo / ".git/config"
    write(config, config.read_text() + "[core]\nrepositoryformatversion = 1\n[extensions]\nfuture = true\n")
    assert "unknown repository extension" in one.sync(status=2).text
