"""A conflict is one decision, and no order of decisions loses the fact."""

import re
from itertools import product

import pytest

from hermes_pools.bridge import layout
from tests.bridge.test_machines import FACT, edits, settle
from tests.bridge.test_personal import RAISE, audiences, hub, laptop, server, sync

__all__ = ["hub", "laptop", "server"]  # Fixtures.

ONE, TWO = "Deploy with make one.", "Deploy with make two."


def listed(member):
    return member.do("conflicts", "--json").json["conflicts"]


def sides(member):
    return [[each[side] and each[side]["text"] for side in ("mine", "theirs")] for each in listed(member)]


def resolve(member, keep, **options):
    [conflict] = listed(member)
    return member.do("resolve", conflict["id"], keep, **options)


def published(team):
    return [text for text in (ONE, TWO) if team.files_with(text)]


def disagree(one, two):
    one.do("replace", "ship", ONE)
    two.do("replace", "ship", TWO)
    for member in (one, two, one):
        member.sync(status=None)


def assert_agreed(team, members, texts):
    settle(*members)
    tip = team.tip()
    for member in members:
        assert "Conflict" not in member.sync().out
        assert (sorted(audiences(member, member.project_at(member.repo))), listed(member)) == (texts, [])
    assert (published(team), team.tip()) == (texts, tip)


@pytest.mark.parametrize("flag", ["--accept", "--no-accept"])
@pytest.mark.parametrize(("keep", "texts"), [("mine", [ONE]), ("theirs", [TWO]), ("both", [ONE, TWO])])
def test_one_decision_settles_it_for_everyone(team, one, two, flag, keep, texts):
    for member in (one, two):
        member.bridge("init", flag)
    disagree(one, two)
    assert (sides(one), sides(two)) == ([[ONE, TWO]], [[TWO, ONE]])
    resolve(one, keep)
    assert (sorted(one.facts()), listed(one), one.waiting()) == (texts, [], [])
    assert_agreed(team, [one, two], texts)


def test_it_is_shown_with_its_authors_and_other_commands_point_to_it(one, two):
    disagree(one, two)
    shown = one.do("conflicts").out
    assert re.search(rf"mine +{ONE}\n +\[by Test .*\n +theirs +{TWO}\n +\[by Test ", shown)
    for outcome in (one.sync(), one.do("pending"), one.do("doctor", status=None), one.do("reject", "all")):
        assert "hermes-pools conflicts" in outcome.out
    assert "hermes-pools conflicts" in one.do("resolve", "0badc0de", "mine", status=2).err


def by_command(keep):
    return lambda member, mine, theirs: resolve(member, keep)


def by_removing(member, mine, theirs):
    member.do("approve", "all")
    member.do("remove", theirs)


def by_rejecting(member, mine, theirs):
    member.do("reject", "all")


def by_confirming(member, mine, theirs):
    member.do("confirm", mine)


WAYS = {
    "mine": by_command("mine"),
    "both": by_command("both"),
    "remove": by_removing,
    "reject": by_rejecting,
    "confirm": by_confirming,
}


@pytest.mark.parametrize(
    ("first", "second"), [*product(["mine"], WAYS), ("remove", "remove"), ("both", "mine"), ("both", "remove")]
)
def test_different_decisions_make_it_a_conflict_again(team, one, two, first, second, mocker):
    disagree(one, two)
    mocker.patch("hermes_pools.pools.operations.timestamp", return_value="2031-01-01T00:00:00Z")
    WAYS[first](one, ONE, TWO)
    WAYS[second](two, TWO, ONE)
    for member in (one, two, one):
        member.sync(status=None)
    assert (published(team), sides(one), sides(two)) == ([ONE, TWO], [[ONE, TWO]], [[TWO, ONE]])
    resolve(two, "theirs")
    assert_agreed(team, [two, one], [ONE])


def test_each_giving_way_is_a_conflict_again_and_the_same_decision_is_none(team, one, two):
    disagree(one, two)
    for member in (one, two):
        resolve(member, "theirs")
    for member in (one, two, one):
        member.sync(status=None)
    assert (sides(one), sides(two)) == ([[TWO, ONE]], [[ONE, TWO]])
    resolve(one, "mine")
    resolve(two, "theirs")
    assert_agreed(team, [one, two], [TWO])


@pytest.mark.parametrize("refusal", [["reject", "all"], ["remove", ONE]])
def test_refusing_the_outcome_that_waits_reopens_it(team, one, two, refusal):
    disagree(one, two)
    if refusal[0] == "remove":
        two.do("approve", "all")
    resolve(one, "mine")
    one.sync()
    two.sync()
    assert len(two.waiting()) == 1
    two.do(*refusal)
    two.sync(status=1)
    assert (published(team), sides(two)) == ([ONE, TWO], [[TWO, ONE]])


def test_after_taking_the_outcome_a_removal_is_an_ordinary_one(team, one, two):
    disagree(one, two)
    resolve(one, "mine")
    one.sync()
    two.sync()
    two.do("approve", "all")
    two.do("remove", ONE)
    assert_agreed(team, [two, one], [])


def test_a_failed_push_forgets_no_decision(team, one, two):
    disagree(one, two)
    resolve(one, "mine")
    refusal = one.hook("pre-push", "exit 1")
    one.sync(status=2)
    refusal.unlink()
    assert (listed(one), one.waiting()) == ([], [])
    assert_agreed(team, [one, two], [ONE])


def test_deleting_both_bullets_in_a_page_keeps_the_conflict(team, one, two):
    disagree(one, two)
    for text in (ONE, TWO):
        team.push({layout.AGENTS_PAGE: team.published().replace(f"- {text}\n", "") + "\n"})
    settle(one, two)
    assert (published(team), sides(one)) == ([ONE, TWO], [[ONE, TWO]])


@pytest.mark.parametrize("edited", ["before the sync", "before the rejection", "after the rejection"])
def test_a_rejected_side_stays_listed_and_can_still_be_chosen(team, one, two, edited):
    one.do("replace", "ship", ONE)
    one.sync()
    steps = [["bridge", "sync"], ["reject", "all"], ["bridge", "sync"]]
    steps.insert(
        ["before the sync", "before the rejection", "after the rejection"].index(edited), ["replace", "ship", TWO]
    )
    for step in steps:
        two.do(*step, status=None)
    assert (two.waiting(), sides(two)) == ([], [[TWO, ONE]])
    resolve(two, "theirs")
    assert_agreed(team, [two, one], [ONE])


def test_a_full_pool_needs_no_room_for_both(team, one, two):
    for member in (one, two):
        member.configure(memory={"project_max_chars": len(FACT)})
    disagree(one, two)
    assert "waits for approval" in resolve(one, "both", status=1).out
    one.do("undo")
    resolve(one, "theirs")
    assert_agreed(team, [one, two], [TWO])


@pytest.mark.parametrize("keep", ["mine", "theirs", "both"])
@pytest.mark.parametrize("is_synced", [False, True], ids=["at once", "after a sync"])
def test_a_decision_can_be_undone(team, one, two, keep, is_synced):
    disagree(one, two)
    resolve(one, keep)
    if is_synced:
        one.sync()
    one.do("undo")
    one.sync(status=None)
    assert (one.facts(), published(team), sides(one)) == ([ONE], [ONE, TWO], [[ONE, TWO]])


@pytest.mark.parametrize(
    ("decisions", "texts"),
    [
        (["mine", ""], [ONE]),
        (["theirs", ""], []),
        (["", "mine"], []),
        (["", "theirs"], [ONE]),
        (["mine", "mine"], None),
    ],
)
def test_an_edit_against_a_removal_is_decided_the_same_way(team, one, two, decisions, texts):
    one.do("replace", "ship", ONE)
    two.do("remove", "ship")
    for member in (one, two, one):
        member.sync(status=None)
    assert (sides(one), sides(two)) == ([[ONE, None]], [[None, ONE]])
    for member, keep in zip((one, two), decisions, strict=True):
        if keep:
            resolve(member, keep)
    if texts is None:
        settle(two, one)
        assert (published(team), sides(one)) == ([ONE], [[ONE, None]])
    else:
        assert_agreed(team, [one, two] if decisions[0] else [two, one], texts)


def test_archiving_a_side_decides_nothing(team, one, two):
    disagree(one, two)
    one.do("archive", ONE)
    for member in (one, two):
        member.sync(status=None)
    assert (sides(one), sides(two)) == ([[ONE, TWO]], [[TWO, ONE]])
    resolve(two, "theirs")
    assert_agreed(team, [two, one], [ONE])
    assert two.archived("store") == [ONE]


def test_a_side_that_is_made_private_goes_whatever_the_other_has_decided(team, one, two):
    disagree(one, two)
    resolve(two, "theirs")
    one.do("private", ONE)
    two.sync()
    one.sync(status=None)
    assert ONE not in published(team)


def test_a_conflict_between_facts_for_me_stays_in_the_personal_file(team, hub, laptop, server):
    laptop.do("add", "--audience", "me", RAISE)
    sync(laptop, server)
    for member, text in ((laptop, ONE), (server, TWO)):
        member.pools("replace", "--project", "shop", "Quenby", text)
    sync(laptop, server, laptop, status=None)
    resolve(laptop, "theirs")
    sync(laptop, server, status=None)
    assert audiences(laptop) == audiences(server) == {FACT: "team", TWO: "me"}
    assert (hub.files_with(ONE), hub.files_with(TWO), team.ever_had(TWO)) == ([], ["personal/pools/shop.json"], False)


@pytest.mark.parametrize("audience", ["me", "private"])
@pytest.mark.parametrize("archives", ["nobody", "laptop", "server"])
@pytest.mark.parametrize("first", ["laptop", "server"])
def test_a_rewording_is_narrowed_with_the_fact(team, hub, laptop, server, audience, archives, first):
    reworded = "Releases go out through the pipeline."
    laptop.do("audience", audience, "ship")
    server.pools("replace", "--project", "shop", "ship", reworded)
    if archives == "laptop":
        laptop.do("archive", "ship")
    elif archives == "server":
        server.pools("archive", "--project", "shop", "pipeline")
    members = [laptop, server] if first == "laptop" else [server, laptop]
    sync(*members * 3, status=None)
    assert (audiences(server)[reworded], team.ever_had("pipeline")) == (audience, False)
    assert all(path.startswith("personal/") and audience == "me" for path in hub.files_with("pipeline"))
    if audience == "me" and archives == "nobody":
        assert audiences(laptop) == audiences(server) == {reworded: "me"}


@pytest.mark.parametrize("then", ["private", "remove", "retire"])
def test_an_adoption_waits_only_while_its_machine_stands_by_the_entry(hub, laptop, server, then):
    server.pools("add", "--global", RAISE)
    sync(server)
    [machine] = re.findall(r"global\.(\w+)\.json", " ".join(hub.files_with("Quenby")))
    laptop.pools("bridge", "adopt", machine, cwd=laptop.hub)
    if then == "retire":
        laptop.pools("bridge", "retire", machine, cwd=laptop.hub)
    else:
        server.pools(then, "--global", "Quenby")
        sync(server)
    sync(laptop)
    assert edits(laptop) == [(None, RAISE)] * (then == "retire")


@pytest.mark.parametrize("change", [["add", ONE], ["replace", "ship", ONE]])
def test_an_undo_withdraws_only_what_this_machine_has_published(team, one, two, change):
    for member in (one, two):
        member.do(*change)
        member.sync()
    two.do("undo")
    assert "bridge withdraw" in two.sync().out
    assert published(team) == [ONE]
    one.do("undo")
    one.sync()
    assert published(team) == []


def test_a_removal_that_is_undone_and_made_again_travels(team, one, two):
    two.do("remove", "ship")
    for _ in range(2):
        two.do("undo", two.do("log", "--json").json["changes"][0]["id"])
    two.sync()
    assert team.files_with(FACT) == []


@pytest.mark.parametrize("syncs", [(), ("before",), ("between",), ("before", "between")], ids=str)
def test_rejections_and_removals_outlast_a_deletion_that_is_undone(team, one, two, syncs):
    for text in (ONE, TWO):
        one.do("add", text)
        settle(one, two)
    two.do("undo")
    two.do("remove", ONE)
    if "before" in syncs:
        two.sync()
    two.do("delete", "store")
    one.do("remove", "ship")
    one.sync()
    if "between" in syncs:
        two.sync(status=None)
    two.do("undo")
    two.sync()
    assert (edits(two), published(team), team.files_with(FACT)) == ([(FACT, None)], [TWO], [])


def test_undoing_an_approval_and_its_archiving_restores_the_entry_for_the_team(team, one, two):
    one.do("add", ONE)
    one.sync()
    for step in (["bridge", "sync"], ["approve", "all"], ["archive", ONE], ["bridge", "sync"], ["undo"], ["undo"]):
        two.do(*step)
    settle(two, one)
    assert (one.facts(), two.facts(), two.archived("store")) == ([FACT, ONE], [FACT], [])
