"""A recorded removal holds whatever happens to git's history, and nothing else is ever taken for one."""

import json
import re
import shutil

import pytest

from tests.bridge.test_machines import FACT, POOL, edits, settle
from tests.harness.machine import write
from tests.harness.team import BASICS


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
    said = one.sync().out
    assert "Newer." in team.published()
    assert "withdraw" not in one.sync().out

    one.bridge("withdraw", re.search(r"bridge withdraw (\w+)", said)[1])
    settle(one)
    assert "Newer." not in team.published() + str(one.texts(pool))
    assert (FACT in team.published(), BASICS in team.published()) == (True, True)


def test_withdraw_refuses_an_id_that_nothing_has(team, one):
    one.sync()
    assert "bridge drift" in one.bridge("withdraw", "00000000", status=2).err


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
