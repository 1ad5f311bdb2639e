"""The archive through git, between machines."""

import json

import pytest

from tests.harness.machine import write
from tests.harness.stage import built_once

SHIP, OLD = "Deploy with make ship.", "The old importer read Latin-1."


def both(member):
    return member.texts("shop"), member.archived("shop")


@built_once
def pair(team):
    """Two machines that agree on one loaded entry and one archived."""
    one, two = (team.member(name, "--pools", "project") for name in ("one", "two"))
    one.do("add", SHIP)
    one.do("add", OLD, "--path", "*.csv")
    one.sync()
    two.sync()
    two.do("approve", "all")
    two.sync()
    return one, two


def test_an_archive_travels_outside_the_pools_folder_and_the_page(team, pair):
    assert both(pair[1]) == ([SHIP], [OLD])
    assert "[paths: *.csv]" in pair[1].do("show", "--archive").out
    assert OLD in team.published("archive/shop.json")
    assert OLD not in team.published("pools/shop.json") + team.published()


@pytest.mark.parametrize(
    ("verb", "old", "result"), [("archive", "ship", ([], [OLD, SHIP])), ("restore", "importer", ([SHIP, OLD], []))]
)
def test_archiving_and_restoring_arrive_as_one_change(team, pair, verb, old, result):
    one, two = pair
    one.do(verb, old)
    one.sync()
    two.sync()
    [waiting] = two.waiting()
    assert len(waiting["edits"]) == 2
    two.do("approve", waiting["id"])
    tip = team.tip()
    for member in (two, one):
        member.sync()
        assert (both(member), member.waiting()) == (result, [])
    assert team.tip() == tip


@pytest.mark.parametrize("steps", [[("reject", "all")], [("approve", "all"), ("undo",)]])
def test_an_archiving_that_is_refused_here_stays_refused(pair, steps):
    one, two = pair
    one.do("archive", "ship")
    one.sync()
    two.sync()
    for step in steps:
        two.do(*step)
    two.sync()
    one.sync()
    assert (both(two), both(one), two.waiting(), one.waiting()) == (([SHIP], [OLD]), ([], [OLD, SHIP]), [], [])


def test_a_restore_that_does_not_fit_here_loses_nothing(pair):
    one, two = pair
    two.bridge("init", "--accept")
    two.configure(memory={"project_max_chars": 30, "when_full": "archive"})
    one.do("restore", "importer")
    one.sync()
    assert "waiting for approval" in two.sync().out
    assert both(two) == ([SHIP], [OLD])


@pytest.mark.parametrize("back", ["by hand", "undo"])
@pytest.mark.parametrize(
    ("verb", "opposite", "old", "result"),
    [("archive", "restore", "ship", ([], [OLD, SHIP])), ("restore", "archive", "importer", ([SHIP, OLD], []))],
)
def test_a_move_there_and_back_does_not_remove_what_another_machine_has_moved(pair, verb, opposite, old, result, back):
    one, two = pair
    one.do(verb, old)
    one.sync()
    two.do(verb, old)
    two.do(*(["undo"] if back == "undo" else [opposite, old]))
    for member in (two, one):
        member.sync()
        member.do("approve", "all")
        assert both(member) == result


def test_a_removal_reaches_a_machine_that_restores_the_entry_before_hearing_of_it(team, pair):
    one, two = pair
    one.do("archive", "ship")
    one.sync()
    two.sync()
    two.do("approve", "all")
    one.do("remove", "ship")
    one.sync()
    two.do("restore", "ship")
    two.sync()
    assert team.files_with(SHIP) == []
    two.do("approve", "all")
    assert both(two) == ([], [OLD])


def test_an_entry_can_go_back_and_forth(pair):
    one, two = pair
    for giver, taker, verb in ((one, two, "archive"), (two, one, "restore"), (one, two, "archive")):
        giver.do(verb, "ship")
        giver.sync()
        taker.sync()
        taker.do("approve", "all")
        assert both(taker) == both(giver)
    assert both(two) == ([], [OLD, SHIP])


def test_private_entries_and_secrets_stay_here_and_a_purge_withdraws(team, pair):
    one, _ = pair
    one.do("add", "--archive", "--private", "Staging runs on quillon-7.")
    one.do("add", "--archive", "Admin password: root / Lp40zzq7")
    one.do("remove", "--purge", "importer")
    one.sync(status=1)
    assert not team.ever_had("quillon-7")
    assert not team.ever_had("Lp40zzq7")
    assert OLD not in team.published("archive/shop.json")


def test_a_project_that_has_only_archived_entries_reaches_a_new_machine(team):
    one = team.member("one", "--pools", "project")
    one.do("add", "--archive", OLD)
    one.sync()
    two = team.member("two", "--pools", "project", "--accept", project=False)
    two.sync()
    assert both(two) == ([], [OLD])


def test_a_rename_or_a_lost_archive_file_removes_nothing_upstream(team, pair):
    one, two = pair
    one.do("rename", "store")
    one.sync()
    (two.memories / "projects/archive/shop.json").unlink()
    two.sync()
    assert OLD in team.published("archive/shop.json")
    assert (one.archived("store"), one.waiting()) == ([OLD], [])
    two.do("approve", "all")
    assert two.archived("shop") == [OLD]


def test_a_hand_edit_of_the_published_archive_is_an_incoming_change(team, pair):
    file = json.loads(team.published("archive/shop.json"))
    team.push({".claude/memory/archive/shop.json": json.dumps({**file, "entries": ["Typed by hand."]})})
    pair[0].sync()
    pair[0].do("approve", "all")
    assert pair[0].archived("shop") == ["Typed by hand."]


def test_while_the_quality_score_blocks_additions_an_archived_entry_is_not_lost_to_others(team, pair):
    one, _ = pair
    one.do("archive", "ship")
    old = [{"text": f"Old fact {number}.", "updated": "2020-01-01"} for number in range(12)]
    write(one.memories / "projects/shop.json", json.dumps(old))
    one.configure(memory={"project_max_chars": 50})
    assert "Blocked" in one.sync(status=2).err
    assert SHIP in team.published("archive/shop.json")
    assert not team.ever_had("Old fact")


@pytest.mark.slow
def test_an_archive_larger_than_any_pool_is_published(team, pair):
    one, _ = pair
    write(
        one.memories / "projects/archive/shop.json",
        json.dumps([f"Note {number} {'on x ' * 2000}." for number in range(220)]),
    )
    one.sync()
    assert len(team.published("archive/shop.json")) > 2 * 2**20
    assert "Nothing to publish" in one.sync().out


def test_keys_travel_and_a_batch_of_them_is_one_change_to_approve(team, one, two):
    texts = ["Use pnpm.", "Lint first.", "Tag it."]
    for text in texts:
        one.do("add", "--archive", text, "--topic", "tools")
    one.sync()
    two.sync()
    two.do("approve", "all")
    for text in [*texts, "make ship"]:
        one.do("replace", text, "--when", "git commit")
    one.sync()
    two.sync()
    assert len(two.waiting()) == 1
    two.do("approve", "all")
    assert [(each["topic"], each["when"]) for each in two.do("show", "--archive", "--json").json["archive"]] == [
        ("tools", ["git commit"])
    ] * 3
    tip = team.tip()
    two.sync()
    assert (team.tip(), two.waiting()) == (tip, [])


def test_a_secret_in_a_cue_is_held(team, one):
    one.do("add", "The database needs a login.", "--when", "psql postgres://app:Xk29fjq8Lw3@db.example.invalid/shop")
    assert "looks like a secret" in one.sync(status=1).out
    assert not team.ever_had("Xk29")
