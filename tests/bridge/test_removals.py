"""A recorded removal holds whatever happens to git's history, and nothing else is ever taken for one."""

import json
import re
import shutil

import pytest

from tests.bridge.test_machines import FACT, POOL, edits, settle
from tests.bridge.test_privacy import restore
from tests.harness.machine import write
from tests.harness.team import BASICS, Member, Team

THEIRS = "The port is 8080."


def delete_by_hand(team, text):
    pool = json.loads(team.published("pools/shop.json"))
    team.push({POOL: json.dumps({**pool, "entries": [each for each in pool["entries"] if each["text"] != text]})})


def squash(team):
    team.at_remote("update-ref", "refs/heads/main", team.at_remote("commit-tree", "main^{tree}", "-m", "squash"))


def clone_again_shallow(team, member):
    shutil.rmtree(member.repo)
    member.git(member.home, "clone", "-q", "--depth=1", f"file://{team.remote}", member.repo)


@pytest.mark.parametrize("first", ["the remover", "a machine that missed it"])
@pytest.mark.parametrize("back_to", ["before the removal", "before any memory"])
def test_a_removal_outlasts_a_force_push(team, one, two, first, back_to):
    commit = team.tip() if back_to == "before the removal" else team.at_remote("rev-list", "--max-parents=0", "main")
    one.do("remove", "ship")
    one.sync()
    team.at_remote("update-ref", "refs/heads/main", commit)
    settle(*((one, two) if first == "the remover" else (two, one)))
    assert (one.facts(), two.facts(), FACT in team.published()) == ([], [], False)


def test_a_global_entrys_removal_outlasts_a_force_push_and_a_restored_backup(team, one):
    one.pools("add", "--global", "Uses fish.")
    one.sync()
    tip, backup = team.tip(), shutil.copytree(one.memories, one.home / "backup")
    one.pools("remove", "--global", "fish")
    one.sync()
    team.at_remote("update-ref", "refs/heads/main", tip)
    shutil.rmtree(one.memories)
    shutil.copytree(backup, one.memories)
    said = one.sync().out
    assert "Uses fish." not in team.published()
    one.bridge("allow", re.search(r"bridge allow (\w+)", said)[1])
    one.sync()
    assert "Uses fish." in team.published()


@pytest.mark.parametrize("then", ["nothing", "a squash", "a shallow clone", "a stranger's sync and a squash"])
def test_a_commit_that_deletes_an_entry_is_a_removal(team, one, then):
    one.sync()
    delete_by_hand(team, FACT)
    if "stranger" in then:
        team.member("stranger").sync()
    if "squash" in then:
        squash(team)
    elif "shallow" in then:
        clone_again_shallow(team, one)
    one.sync()
    assert (edits(one), FACT in team.published()) == ([(FACT, None)], False)
    one.do("approve", "all")
    assert one.facts() == []


def test_a_commit_that_puts_a_removed_entry_back_is_an_incoming_change(team, one):
    one.sync()
    before = team.published("pools/shop.json")
    one.do("remove", "ship")
    one.sync()
    team.push({POOL: before})
    one.sync()
    assert (edits(one), FACT in team.published()) == ([(None, FACT)], True)


@pytest.mark.parametrize("pool", ["shop", "global"])
@pytest.mark.parametrize("flags", [[], ["--accept"]], ids=["with approval", "with --accept"])
def test_an_entry_that_is_merely_absent_stays_until_the_reported_command_is_run(team, one, pool, flags):
    one.bridge("init", *flags)
    one.sync()
    backup = shutil.copytree(one.memories, one.home / "backup")
    one.pools("add", "--project", pool, "Newer.")
    one.sync()
    shutil.rmtree(one.memories)
    shutil.copytree(backup, one.memories)
    [shown] = withdrawal_ids(one.sync().out)
    assert "Newer." in team.published()
    assert flags or shown in one.bridge("drift", status=None).out  # With --accept, a project's entry is back by now.
    assert "withdraw" not in one.sync().out

    one.bridge("withdraw", shown)
    tip = team.tip()
    assert (withdrawal_ids(one.sync().out), team.tip(), one.waiting()) == ([], tip, [])
    assert "Newer." not in team.published() + str(one.texts(pool))
    assert (FACT in team.published(), BASICS in team.published()) == (True, True)


def test_an_entry_deleted_from_the_pools_file_by_hand_is_not_withdrawn(team, one, two):
    write(two.memories / "projects/store.json", "[]")
    assert "bridge withdraw" in two.sync().out
    assert (FACT in team.published(), edits(two)) == (True, [(None, FACT)])


def test_a_backup_with_an_unpublished_earlier_text_does_not_replace_the_later_one(team, one):
    backup = shutil.copytree(one.memories, one.home / "backup")
    one.do("replace", "ship", "Deploy with care.")
    one.sync()
    shutil.rmtree(one.memories)
    shutil.copytree(backup, one.memories)
    one.sync()
    assert "Deploy with care." in team.published()


def test_a_text_edited_by_hand_replaces_the_published_one(team, one):
    one.sync()
    path = one.memories / "projects/shop.json"
    write(path, path.read_text().replace("make ship", "care"))
    one.sync()
    assert ("with care" in team.published(), FACT in team.published()) == (True, False)


def test_a_removal_waits_out_a_failed_push(team, one):
    one.sync()
    one.do("remove", "ship")
    refusal = one.hook("pre-push", "exit 1")
    one.sync(status=2)
    refusal.unlink()
    one.sync()
    assert (FACT in team.published(), one.waiting()) == (False, [])


def test_an_entry_that_is_public_again_is_published_again(team, one, two):
    for flags, expected in (([], []), (["--off"], [FACT])):
        one.do("private", "ship", *flags)
        settle(one, two)
        assert (one.facts(), two.facts()) == ([FACT], expected)


@pytest.mark.parametrize("pool", ["shop", "global"])
def test_marking_an_entry_private_withdraws_it_even_if_a_backup_without_it_is_restored(team, one, pool):
    backup = shutil.copytree(one.memories, one.home / "backup")
    one.pools("add", "--project", pool, "Newer.")
    one.sync()
    one.pools("private", "--project", pool, "Newer.")
    shutil.rmtree(one.memories)
    shutil.copytree(backup, one.memories)
    one.sync()
    assert ("Newer." in team.published(), one.waiting()) == (False, [])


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


@pytest.mark.parametrize("steps", [["remove"], ["archive", "remove"]])
def test_a_removal_is_remembered_while_syncs_skip_its_project(team, steps):
    member = team.member("one")
    member.do("add", "Deploy with make ship.")
    member.sync()
    member.bridge("init", "--pools", "global")
    for step in steps:
        member.do(step, "make ship")
        member.sync()
    member.bridge("init", "--pools", "global,project")
    assert "no removal is on record" not in member.sync().text
    assert ("make ship" in team.published(), member.waiting()) == (False, [])
