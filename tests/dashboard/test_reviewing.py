"""Reviewing a teammate's changes in the tab."""

import json

import pytest
from playwright.sync_api import expect

from hermes_pools.manage.entries import write as write_as
from hermes_pools.pools.actor import agent
from hermes_pools.pools.operations import Operation
from tests.harness.machine import write
from tests.harness.stage import built_once

from .page import done, go, item, look_again, notice, press, undo_at_once

PORT = "The shop listens on port 8080 in every environment."


@built_once
def me(team, model):
    member = team.member("home", "--pools", "project", model=model)
    member.pools("setup")
    member.do("add", PORT)
    member.sync()
    return member


def teammate_edits(team, edit):
    published = json.loads(team.published("pools/shop.json"))
    edit(published["entries"])
    team.push({".claude/memory/pools/shop.json": json.dumps(published)})


def teammate_adds(team, me, count):
    facts = [{"id": f"{number:012x}", "text": f"Supplier {number:03} ships on its own day."} for number in range(count)]
    teammate_edits(team, lambda entries: entries.extend(facts))
    me.sync(status=None)


def chosen(page):
    return page.get_by_role("region", name="Chosen changes")


def test_three_hundred_facts_are_approved_archived_and_rejected_together(team, me, dashboard):
    teammate_adds(team, me, 300)
    page = dashboard.open("#view=waiting")
    press(page, "Choose all 300")
    expect(chosen(page)).to_contain_text("300 changes chosen, 250 of them on other pages")
    approving = page.get_by_role("region", name="If you approve")
    expect(approving).to_contain_text("234 changes would not fit")
    promised = approving.get_by_role("meter", name="shop after").get_attribute("aria-valuenow")
    assert me.facts() == [PORT]
    press(chosen(page), "Approve 300")
    expect(notice(page)).to_contain_text("Approved 66 changes. Not decided: 234.")
    assert f"{int(promised):,}/2,500 chars" in me.do("show").out

    expect(chosen(page)).to_contain_text("234 changes chosen")
    press(chosen(page), "Reject 234")
    expect(page.get_by_text("Nothing waits")).to_be_visible()
    undo_at_once(page)
    press(page, "Choose this page")
    press(page, "Next")
    item(page, "Supplier 120").get_by_role("checkbox").check()
    press(chosen(page), "Archive 51")
    done(page, "Approved and archived 51 changes")
    expect(chosen(page)).to_have_count(0)
    assert [int(text.split()[1]) for text in me.archived("shop")] == [*range(66, 116), 120]
    assert len(me.waiting()) == 183

    go(page, "view=history")
    approval = item(page, "Supplier 000")
    expect(approval).to_contain_text("by Test <test@example.invalid>")
    approval.get_by_role("link", name="See all 66 entries").click()
    press(page, "Next")
    expect(page.get_by_text("Supplier 065")).to_be_visible()


def test_only_the_chosen_are_decided_and_one_that_fails_stops_no_other(team, me, dashboard):
    teammate_adds(team, me, 4)
    page = dashboard.open("#view=waiting")
    press(page, "Choose all 4")
    expect(page.get_by_role("button", name="Approve 4")).to_be_enabled()
    decided, broken = (write["id"] for write in me.do("pending", "--json").json["pending"][:2])
    me.do("reject", decided)
    [file] = (each for each in me.memories.rglob("pending/*/*.json") if broken in each.read_text())
    teammate_edits(team, lambda entries: entries.append({"id": "unseen", "text": "Nobody has seen this yet."}))
    me.sync(status=None)
    write(file, "{broken")

    press(page, "Approve 4")
    expect(notice(page)).to_contain_text("Approved 2 changes. Not decided: 2.")
    assert me.facts() == [PORT, "Supplier 002 ships on its own day.", "Supplier 003 ships on its own day."]
    expect(item(page, "Nobody has seen").get_by_role("checkbox")).not_to_be_checked()
    expect(page.get_by_role("alert").filter(has_text=file.name)).to_be_visible()


@pytest.mark.parametrize("decision", ["Approve", "Archive", "Reject"])
def test_an_undone_decision_waits_again_and_the_team_keeps_the_fact(team, me, dashboard, decision):
    teammate_adds(team, me, 1)
    page = dashboard.open("#view=waiting")
    press(item(page, "Supplier"), decision)
    expect(page.get_by_text("Nothing waits")).to_be_visible()
    me.sync()
    undo_at_once(page)
    for _ in range(2):
        me.sync(status=None)
        assert (len(me.waiting()), me.facts(), me.archived("shop")) == (1, [PORT], [])
        assert team.files_with("Supplier")
    look_again(page)
    press(item(page, "Supplier"), "Approve")
    done(page, "Approved 1 change")
    me.sync()
    assert (me.facts()[1:], me.archived("shop")) == (["Supplier 000 ships on its own day."], [])
    assert me.waiting() == []


def test_an_edit_that_is_archived_synced_and_undone_stays_with_the_team(team, me, dashboard):
    theirs = PORT.replace("8080", "7000")
    teammate_edits(team, lambda entries: entries[0].update(text=theirs))
    me.sync(status=None)
    page = dashboard.open("#view=waiting")
    press(item(page, "7000"), "Archive")
    expect(page.get_by_text("Nothing waits")).to_be_visible()
    me.sync()
    undo_at_once(page)
    for _ in range(2):
        me.sync(status=None)
        assert (me.facts(), me.archived("shop")) == ([PORT], [])
        assert "pools/shop.json" in team.files_with("7000")
    me.do("approve", "all")
    me.sync()
    assert (me.facts(), me.archived("shop"), me.waiting()) == ([theirs], [], [])
    assert team.files_with("7000")


def test_an_approval_that_is_undone_in_the_history_waits_again_unless_a_purge_came_between(team, me, dashboard):
    teammate_adds(team, me, 1)
    page = dashboard.open("#view=waiting")
    for purges in (False, True):
        go(page, "view=waiting")
        press(item(page, "Supplier"), "Approve")
        done(page, "Approved")
        if purges:
            me.do("remove", "--purge", "8080")
        go(page, "view=history")
        press(item(page, "Supplier").first, "Undo and reject" if purges else "Undo")
        done(page, "Undone")
        assert len(me.waiting()) == (not purges)


@pytest.mark.parametrize(
    ("place", "button", "kept"),
    [
        ("view=waiting", "Take theirs", ["7000"]),
        ("pool=shop&part=tidy", "Keep both", ["9000", "7000"]),
        ("pool=shop", "Keep mine", ["9000"]),
    ],
)
def test_a_conflict_is_one_decision_wherever_it_is_shown(team, me, dashboard, place, button, kept):
    mine, theirs = PORT.replace("8080", "9000"), PORT.replace("8080", "7000")
    teammate_edits(team, lambda entries: entries[0].update(text=theirs))
    me.do("replace", "8080", mine)
    me.sync(status=None)
    page = dashboard.open(f"#{place}")
    conflict = page.get_by_role("group", name="Conflict")
    sides = conflict.locator(".pools-side")
    expect(sides).to_have_text([f"Mine, by you{mine}", f"Theirs, by Test <test@example.invalid>{theirs}"])
    expect(sides.locator("mark")).to_have_text(["9000", "7000"])
    expect(conflict.get_by_role("button")).to_have_text(["Keep mine", "Take theirs", "Keep both"])
    press(conflict, button)
    expect(conflict).to_have_count(0)
    undo_at_once(page)
    assert me.facts() == [mine]

    go(page, "")
    press(page.get_by_role("region", name="Needs attention"), button)
    done(page, "The next sync tells the others")
    expect(page.get_by_text("Nothing needs your attention")).to_be_visible()
    go(page, "pool=shop&part=tidy")
    expect(page.get_by_text("No repeats were found")).to_be_visible()
    me.sync()
    assert me.facts() == [PORT.replace("8080", port) for port in kept]
    assert {port for port in ("9000", "7000") if team.files_with(port)} == set(kept)


def test_a_conflict_with_a_removal_has_no_second_text_to_keep(team, me, dashboard):
    teammate_edits(team, lambda entries: entries.clear())
    me.do("replace", "8080", PORT.replace("8080", "9000"))
    me.sync(status=None)
    page = dashboard.open("#pool=shop&part=tidy")
    conflict = page.get_by_role("group", name="Conflict")
    expect(conflict).to_contain_text("Theirs: removed")
    expect(conflict.get_by_role("button")).to_have_text(["Keep mine", "Take theirs"])
    press(conflict, "Take theirs")
    done(page, "Kept the removal")
    assert me.facts() == []


def test_a_filter_narrows_the_choice_and_each_rejection_can_be_taken_back(team, me, dashboard):
    teammate_adds(team, me, 60)
    page = dashboard.open("#view=waiting")
    item(page, "Supplier 001").get_by_role("checkbox").check()
    page.get_by_label("Filter by words or author").fill("SHIPS 05 test@")
    press(page, "Choose all 11")
    press(chosen(page), "Reject 11")
    expect(page.get_by_text("No waiting change has those words")).to_be_visible()
    page.get_by_label("Filter by words or author").fill("")
    expect(chosen(page)).to_contain_text("1 change chosen")
    press(item(page, "Supplier 002"), "Reject")
    done(page, "Rejected 1 change")
    page.reload()
    page.get_by_text("Rejected lately (2)").click()
    press(page.get_by_role("listitem").filter(has_text="and 10 more"), "Let it wait again")
    done(page, "Waiting again: 11 changes")
    expect(page.get_by_text("Rejected lately (1)")).to_be_visible()
    assert len(me.waiting()) == 59


def test_a_change_of_paths_shows_the_old_ones_too(team, me, dashboard):
    teammate_edits(team, lambda entries: entries[0].update(paths=["src/web/"]))
    me.sync(status=None)
    me.do("approve", "all")
    teammate_edits(team, lambda entries: entries[0].update(paths=["src/api/"]))
    me.sync(status=None)
    page = dashboard.open("#view=waiting")
    expect(item(page, PORT).locator("mark")).to_have_text(["paths: src/web/", "paths: src/api/"])


def test_archiving_leaves_a_removal_waiting_and_ticks_in_another_pool_stay(team, me, dashboard):
    me.project("thesis", "Chapter two is due in May.")
    with me.profile() as profile:
        review = agent("review", "thesis", is_unattended=True)
        write_as(profile, review, "thesis", [Operation("remove", old_text="Chapter two")])
    teammate_adds(team, me, 1)
    page = dashboard.open("#view=waiting&pool=thesis")
    press(page, "Choose all 1")
    go(page, "view=waiting&pool=shop")
    item(page, "Supplier").get_by_role("checkbox").check()
    go(page, "view=waiting")
    expect(page.get_by_role("region", name="If you archive")).to_contain_text("A removal has no text to archive")
    press(page, "Archive 2")
    expect(notice(page)).to_contain_text("Approved and archived 1 change. Not decided: 1.")
    assert (me.texts("thesis"), len(me.archived("shop"))) == (["Chapter two is due in May."], 1)
    press(notice(page), "Approve it")
    done(page, "Approved 1 change")
    assert me.texts("thesis") == []


def test_an_approval_that_is_undone_and_redone_no_longer_waits(team, me, dashboard):
    teammate_adds(team, me, 1)
    page = dashboard.open("#view=waiting")
    press(item(page, "Supplier"), "Approve")
    undo_at_once(page)
    go(page, "view=history")
    press(item(page, "Supplier").first, "Undo")
    done(page, "Undone")
    for _ in range(2):
        assert (me.waiting(), len(me.facts())) == ([], 2)
        me.sync()
    assert team.files_with("Supplier")


def make_conflict(team, me):
    teammate_edits(team, lambda entries: entries[0].update(text=PORT.replace("8080", "7000")))
    me.do("replace", "8080", PORT.replace("8080", "9000"))
    me.sync(status=None)


def test_a_conflict_is_not_decided_along_with_other_changes(team, me, dashboard):
    make_conflict(team, me)
    teammate_adds(team, me, 2)
    page = dashboard.open("#view=waiting")
    expect(item(page, "Keep mine")).to_be_visible()
    expect(item(page, "Keep mine").get_by_role("checkbox")).to_have_count(0)
    press(page, "Choose all 2")
    press(chosen(page), "Archive 2")
    done(page, "Approved and archived 2 changes")
    assert not [text for text in me.archived("shop") if "port" in text]
    expect(page.get_by_role("button", name="Choose all")).to_have_count(0)


def test_a_conflict_is_never_named_without_its_buttons_nor_by_its_id(team, me, dashboard):
    make_conflict(team, me)
    page = dashboard.open("#pool=shop")
    press(page, "Edit")
    page.get_by_label("Topic", exact=True).fill("ports")
    press(page, "Save")
    expect(notice(page)).to_contain_text("Saved")
    expect(page.get_by_role("button", name="Keep mine")).to_be_visible()
    assert "In conflict" not in notice(page).inner_text()

    page.wait_for_load_state("networkidle")
    [conflict] = me.do("conflicts", "--json", status=None).json["conflicts"]
    me.do("resolve", conflict["id"], "theirs")
    press(page, "Keep mine")
    expect(page.get_by_role("alert")).to_contain_text("since it was shown, so nothing was done")
