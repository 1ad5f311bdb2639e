"""What is merely absent here stays published. Only a removal that somebody made travels."""

import json
import re
import shutil

import pytest

from tests.bridge.test_privacy import restore
from tests.harness.machine import write
from tests.harness.team import BASICS, Member, Team

FACT, THEIRS = "Deploy with make ship.", "The port is 8080."


def withdrawal_ids(text):
    return re.findall(r"bridge withdraw (\w+)", text)


@pytest.mark.parametrize("what", ["memories", "the pool's file", "the whole home"])
def test_an_older_backup_gets_a_teammates_fact_offered_again(team, one, two, what):
    backup = shutil.copytree(one.hermes_home, one.home / "backup")
    two.do("add", THEIRS)
    two.sync()
    one.sync()
    one.do("approve", "all")
    one.sync()
    one.sync()
    if what == "memories":
        restore(one, backup / "memories")
    elif what == "the whole home":
        shutil.rmtree(one.hermes_home)
        shutil.copytree(backup, one.hermes_home)
    else:
        shutil.copy(backup / "memories/projects/shop.json", one.memories / "projects")
    one.sync()
    two.sync()
    assert (THEIRS in team.published(), two.waiting()) == (True, [])
    one.do("approve", "all")
    assert one.facts() == [FACT, THEIRS]


def test_an_older_backup_does_not_publish_a_removed_fact_again(team, one, two):
    one.pools("add", "--global", "Likes tea.")
    one.sync()
    backup = shutil.copytree(one.memories, one.home / "backup")
    one.do("remove", "make ship")
    one.pools("remove", "--global", "tea")
    one.sync()
    restore(one, backup)
    one.sync(status=None)
    assert (FACT in team.published(), "Likes tea." in team.published()) == (False, False)


def publish_and_lose(one, pool):
    """Publish a fact, restore a backup that lacks it, and return the id that the next sync shows."""
    one.sync()
    backup = shutil.copytree(one.memories, one.home / "backup")
    one.pools("add", "--project", pool, THEIRS)
    one.sync()
    restore(one, backup)
    [shown] = withdrawal_ids(one.sync(status=None).out)
    return shown


@pytest.mark.parametrize("pool", ["shop", "global"])
def test_an_absent_entry_is_reported_with_the_command_that_withdraws_it(team, one, pool):
    shown = publish_and_lose(one, pool)
    assert THEIRS in team.published()
    one.bridge("withdraw", shown)
    assert (THEIRS in team.published(), FACT in team.published()) == (False, True)
    tip = team.tip()
    assert withdrawal_ids(one.sync().out) == []
    assert (team.tip(), one.waiting()) == (tip, [])


@pytest.mark.parametrize("pool", ["shop", "global"])
def test_drift_shows_an_absent_entrys_id_again(one, pool):
    shown = publish_and_lose(one, pool)
    assert shown in one.bridge("drift", status=None).out


def test_withdrawing_an_unknown_id_changes_nothing(team, one):
    one.sync()
    tip = team.tip()
    assert "bridge drift" in one.bridge("withdraw", "0badc0de", status=2).err
    assert team.tip() == tip


@pytest.mark.parametrize("file", ["MEMORY.md", "projects/shop.json"])
def test_a_missing_file_withdraws_nothing(team, one, file):
    one.sync()
    (one.memories / file).unlink()
    one.sync(status=None)
    assert (FACT in team.published(), BASICS in team.published()) == (True, True)


@pytest.mark.parametrize("pool", ["shop", "global"])
@pytest.mark.parametrize("flags", [(), ("--purge",)], ids=["removed", "purged"])
def test_removing_the_only_entry_withdraws_it_for_good(team, one, pool, flags):
    one.bridge("init", "--accept")
    one.sync()
    [text] = one.texts(pool)
    one.pools("remove", "--project", pool, *flags, text)
    for _ in range(2):
        one.sync()
        assert (one.texts(pool), text in team.published()) == ([], False)


@pytest.mark.parametrize("is_renewed", [False, True], ids=["the branch is gone", "the branch is started again"])
def test_a_removal_holds_after_the_branch_was_squashed_and_deleted(team, is_renewed):
    one = team.member("one", "--branch", "memory", "--accept")
    one.do("add", FACT)
    one.do("add", THEIRS)
    one.sync()
    for arguments in (["fetch"], ["merge", "--squash", "origin/memory"], ["commit", "-m", "Memory"], ["push"]):
        team.outsider.in_repo(*arguments)
    team.at_remote("branch", "-D", "memory")
    if is_renewed:
        one.sync()
    one.do("remove", "make ship")
    for _ in range(2):
        one.sync()
        assert (one.facts(), FACT in team.published(branch="memory")) == ([THEIRS], False)


def test_a_commit_that_deletes_an_entry_from_its_file_is_a_removal(team, one):
    one.do("add", THEIRS)
    one.sync()
    pool = json.loads(team.published("pools/shop.json"))
    pool["entries"] = [entry for entry in pool["entries"] if entry["text"] != FACT]
    team.push({".claude/memory/pools/shop.json": json.dumps(pool)})
    one.sync()
    one.do("approve", "all")
    assert (one.facts(), FACT in team.published()) == ([THEIRS], False)


def test_a_commit_that_deletes_the_whole_file_removes_nothing_here(team, one):
    one.bridge("init", "--accept")
    one.sync()
    for arguments in (["pull"], ["rm", ".claude/memory/pools/shop.json"], ["commit", "-m", "Tidy"], ["push"]):
        team.outsider.in_repo(*arguments)
    one.sync(status=None)
    assert one.facts() == [FACT]


@pytest.mark.parametrize("has_sources", [True, False], ids=["sources are here", "sources are gone"])
def test_the_old_scripts_topics_are_named_first_and_deleted_on_request(tmp_path, has_sources):
    topics = {f"project_{word}.md": f"The {word} is shared with quillon-bank.\n" for word in ("host", "queue")}
    team = Team(tmp_path, {f".claude/memory/topics/{name}": text for name, text in topics.items()})
    one = Member(tmp_path / "one")
    one.repo = one.clone(team.remote, "shop")
    one.write_global(BASICS)
    one.project("quillon-bank")
    one.auto_memory({"feedback_a.md": "A topic.", **(topics if has_sources else {})})
    said = one.bridge("init").out + one.sync(status=None).out
    one.sync(status=None)
    assert all(f".claude/memory/topics/{name}" in team.files() for name in topics)
    if has_sources:
        assert all(name in said for name in topics)
        one.bridge("withdraw", *set(withdrawal_ids(said)))
        one.sync()
        assert [name for name in team.files() if "/topics/" in name] == [".claude/memory/topics/feedback_a.md"]


def test_a_hand_edit_of_the_pool_is_reported_or_travels_but_is_never_silent(team, one):
    one.do("add", THEIRS)
    one.sync()
    path = one.memories / "projects/shop.json"
    pool = json.loads(path.read_text())
    write(path, json.dumps({**pool, "entries": pool["entries"][:1]}))
    said = one.sync().out
    assert (THEIRS in team.published()) == bool(withdrawal_ids(said))


def test_a_removal_holds_for_an_entry_that_had_another_id_upstream(team, one):
    def restore_home():
        shutil.rmtree(one.hermes_home)
        shutil.copytree(backup, one.hermes_home)

    one.do("add", "The port is 8080.")
    backup = shutil.copytree(one.hermes_home, one.home / "backup")
    one.do("replace", "8080", "The port is 9090.")
    one.sync()
    restore_home()
    one.sync()  # The old text goes out too. Its id is taken, so it gets another.
    assert "8080" in team.published()
    one.do("remove", "8080")
    one.sync()
    restore_home()
    one.sync()
    assert "is 8080" not in team.published()
