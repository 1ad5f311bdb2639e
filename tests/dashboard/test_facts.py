"""What the tab says about a fact, and the next steps that it offers."""

import json
import shutil

from playwright.sync_api import expect

from tests.harness.machine import write

from .page import SHIP, done, go, item, look_again, notice, press, undo_at_once


def stored(me, words):
    shown = me.do("show", "--all", "--json").json
    [entry] = (each for each in (*shown["entries"], *shown["archive"]) if words in each["text"])
    return {key: entry[key] for key in ("topic", "when", "until", "audience") if entry.get(key)}


def test_topic_cues_date_and_audience_are_edited_and_the_trial_answers_as_why_does(dashboard, me):
    page = dashboard.open("#pool=shop&part=archive")
    page.get_by_label("A new fact").fill("Dependencies come from pnpm.")
    page.get_by_label("Topic", exact=True).fill("tooling")
    page.get_by_label("Cues", exact=True).fill("npm install\nadd a dependency")
    page.get_by_label("Holds until").fill("2999-01-31")
    page.get_by_label("Who gets it").select_option("me")
    press(page, "Add")
    done(page, "Added to the archive of shop")
    cues = ["npm install", "add a dependency"]
    assert stored(me, "pnpm") == {"topic": "tooling", "when": cues, "until": "2999-01-31", "audience": "me"}
    page.get_by_role("link", name="no topic (2)").click()
    expect(item(page, "")).to_have_count(2)
    page.get_by_role("link", name="tooling (1)").click()
    expect(item(page, "")).to_have_count(1)
    for words in ("for me", "topic: tooling", "npm install | add a dependency", "until Jan 31, 2999"):
        expect(item(page, "pnpm")).to_contain_text(words)

    press(page, "What does the model see here?")
    coming = page.get_by_role("list", name="Facts that would come").get_by_role("listitem")
    page.get_by_label("A command").fill("npm install left-pad")
    [fact] = me.do("why", "--command", "npm install left-pad", "--json").json["facts"]
    expect(coming).to_have_text([f"{fact['text']}shop{fact['reason']}"])
    page.get_by_label("A command").fill("")
    page.get_by_label("A file").fill("src/billing/vat.py")
    expect(coming).to_have_count(1)
    coming.filter(has_text="whole cents").get_by_role("link").click()
    expect(item(page, "whole cents")).to_be_focused()

    press(item(page, "pnpm"), "Edit")
    page.get_by_label("Topic", exact=True).fill("x" * 40)
    press(page, "Save")
    press(page.get_by_role("alert").filter(has_text="up to 32 characters"), "Change it")
    page.get_by_label("Topic", exact=True).fill("")
    page.get_by_label("Holds until").fill("")
    item(page, "Holds until").get_by_label("Who gets it").select_option("team")
    press(page, "Save")
    done(page, "Saved")
    assert stored(me, "pnpm") == {"when": cues}
    go(page, "view=history")
    expect(item(page, "").first.locator("mark")).to_contain_text(["topic: tooling", "for me"])


def test_similar_facts_show_while_typing_and_pairs_are_settled_side_by_side(dashboard, me):
    page, newer = dashboard.open("#pool=shop"), SHIP.replace("main", "a tag")
    page.get_by_label("A new fact").fill(newer)
    press(page.get_by_role("region", name="Similar facts").filter(has_text=SHIP), "Replace this one")
    expect(item(page, newer)).to_be_visible()
    assert me.facts()[0] == newer
    undo_at_once(page)

    me.do("add", newer)
    press(page, "Tidy")
    sides = page.locator(".pools-pair > div")
    expect(sides.filter(has_text=SHIP).locator("mark")).to_have_text("main")
    assert sides.first.bounding_box()["y"] == sides.last.bounding_box()["y"]
    press(sides.filter(has_text=newer), "Keep only this")
    expect(page.get_by_text("No repeats were found")).to_be_visible()
    expect(notice(page)).to_contain_text("The next sync removes it for everyone who uses ~/shop")
    assert (SHIP in me.facts(), newer in me.facts()) == (False, True)
    undo_at_once(page)
    press(page, "Keep both")
    expect(page.get_by_text("No repeats were found")).to_be_visible()
    assert {SHIP, newer} <= set(me.facts())


def test_replacing_a_teams_fact_with_a_private_one_says_so_and_its_undo_gives_it_back(dashboard, me):
    page, newer = dashboard.open("#pool=shop"), SHIP.replace("main", "a tag")
    page.get_by_label("A new fact").fill(newer)
    page.get_by_label("Who gets it").select_option("private")
    page.get_by_label("In the archive").check()
    press(page, "Replace this one")
    expect(notice(page)).to_contain_text("The next sync removes it for everyone who uses ~/shop")
    assert (newer in me.archived("shop"), stored(me, newer)) == (True, {"audience": "private"})
    undo_at_once(page)
    assert (SHIP in me.facts(), stored(me, SHIP)) == (True, {})


def test_a_text_that_does_not_fit_has_buttons_and_no_command(dashboard, me):
    page, long = dashboard.open("#pool=thesis"), "A long thought. " * 30
    page.get_by_label("A new fact").fill(long)
    press(page, "Add")
    expect(page.get_by_role("alert")).to_be_visible()
    expect(page.get_by_role("alert")).not_to_contain_text("hermes")
    page.get_by_label("A new fact").fill("Short now.")
    expect(page.get_by_role("alert")).to_have_count(0)
    page.get_by_label("A new fact").fill(long)
    press(page, "Add")
    press(page, "Add it to the archive")
    done(page, "Added to the archive")
    press(item(page, "Chapter two"), "Edit")
    page.get_by_label("Text", exact=True).fill(f"{long}And more.")
    press(page, "Save")
    press(page, "Save it in the archive")
    done(page, "Saved in the archive of thesis")
    assert (me.texts("thesis"), len(me.archived("thesis"))) == ([], 2)

    go(page, "pool=global")
    page.get_by_label("A new fact").fill(long)
    press(page, "Add")
    press(page, "Move project facts out")
    expect(page.get_by_role("list", name="Proposals")).to_be_visible()


def test_it_says_what_is_still_published_what_hermes_blocks_and_the_local_day(dashboard, me):
    me.configure(memory={"projects": {"thesis": {"isolated": True}}})
    late = {"text": "Ask \U0001f469\u200d\U0001f4bb.", "updated": "2026-03-01T02:00:00Z"}
    write(me.memories / "projects/thesis.json", json.dumps([late]))
    page = dashboard.open(timezone_id="America/Los_Angeles")
    expect(item(page, "isolated")).to_contain_text(["thesis"])
    go(page, "pool=thesis")
    expect(item(page, "Ask")).to_contain_text("Feb 28, 2026")
    press(item(page, "Ask"), "Move")
    page.get_by_label("Move to").select_option("global")
    press(item(page, "Ask"), "Move")
    expect(notice(page)).to_contain_text("threat scan")

    go(page, "pool=shop")
    press(item(page, SHIP), "Make private")
    expect(notice(page)).to_contain_text("Still published in ~/shop. The next sync withdraws it for everyone")
    me.sync(status=None)
    look_again(page)
    expect(item(page, SHIP)).not_to_contain_text("Still published")


def test_a_removed_fact_is_found_and_brought_back_and_a_rename_is_corrected(dashboard, me):
    me.do("remove", "quillon")
    me.commit(me.repo, {"docs/old-guide.md": "How to run the shop.\n"})
    me.do("add", "--archive", "The setup is in docs/old-guide.md.")
    me.in_repo("mv", "docs/old-guide.md", "docs/guide.md")
    me.in_repo("commit", "-q", "-m", "Rename the guide")
    page = dashboard.open("#view=search&query=quillon")
    press(page.get_by_role("list", name="Removed facts"), "Bring it back")
    expect(page.get_by_role("list", name="Entries")).to_contain_text("quillon-7")
    assert stored(me, "quillon") == {"audience": "private"}

    go(page, "pool=shop&trouble=stale")
    expect(item(page, "old-guide")).to_contain_text("docs/guide.md")
    press(item(page, "old-guide"), "Correct it")
    done(page, "Corrected")
    assert me.archived("shop")[-1] == "The setup is in docs/guide.md."


def test_what_the_model_sees_is_what_a_session_in_each_folder_gets(dashboard, me):
    second = me.home / "second"  # Unlike the first folder, it still has scripts/seed.py.
    me.git(me.home, "clone", "-q", me.in_repo("remote", "get-url", "origin").strip(), str(second))
    me.pools("link", "shop", cwd=second)
    page = dashboard.open("#pool=shop&part=block")
    blocks = []
    for folder in (me.repo, second):
        page.get_by_label("Folder").select_option(f"~/{folder.name}")
        expect(page.get_by_text(f"terminal in ~/{folder.name} gets")).to_be_visible()
        blocks.append(page.locator(".pools pre").text_content())
        assert blocks[-1] == me.chat(folder).block
    assert ["scripts/seed.py is gone" in block for block in blocks] == [True, False]

    write((marked := me.folder("marked")) / ".hermes-project", '{"name": "marked"}')
    me.pools("add", "Known by its marker alone.", cwd=marked)
    go(page, "pool=marked&part=block")
    expect(page.locator(".pools pre")).to_contain_text("Known by its marker alone.")
    me.configure(memory={"auto_detect_projects": False})
    look_again(page)
    expect(page.get_by_text("No project: no registered folder at or above ~/marked.")).to_be_visible()
    expect(page.get_by_text("marker alone")).to_have_count(0)
    assert not me.chat(marked).seen("marker alone")


def test_a_failed_sync_needs_attention_and_can_be_run_again(dashboard, me):
    remote = me.home.parent / "shop.git"
    remote.rename(away := remote.with_name("away"))
    me.sync(status=2)
    page = dashboard.open()
    press(page, "Sync again")
    done(page, "The sync failed")
    away.rename(remote)
    press(page, "Sync again")
    done(page, "Synced.")
    expect(page.get_by_role("button", name="Sync again")).to_have_count(0)


def test_a_project_whose_folder_is_gone_is_linked_to_its_new_one_but_to_no_other_projects(dashboard, me):
    shutil.rmtree(me.project("atlas", "Tiles are cached for a day."))
    moved = me.folder("work/atlas maps")
    page = dashboard.open()
    concern = page.get_by_role("region", name="Needs attention").get_by_role("listitem").filter(has_text="is gone")
    slips = {"": '"" is not a folder', ".": '"." is not a folder', "~/shop": 'belongs to the project "shop"'}
    for slip, refusal in slips.items():
        concern.get_by_label("Its new folder").fill(slip)
        press(concern, "Link")
        expect(concern.get_by_role("alert")).to_contain_text(refusal)
    concern.get_by_label("Its new folder").fill("~/work/atlas maps ")
    press(concern, "Link")
    done(page, "~/work/atlas maps now uses atlas.")
    expect(concern).to_have_count(0)
    assert (me.project_at(moved), me.project_at(me.repo)) == ("atlas", "shop")


def test_a_bad_setting_leads_to_hermes_own_page_of_settings(dashboard, me):
    me.configure(memory={"project_max_chars": "many"})
    page = dashboard.open()
    concern = page.get_by_role("listitem").filter(has_text="project_max_chars")
    concern.get_by_role("link", name="Open the settings").click()
    expect(page.get_by_role("heading", name="Config", exact=True)).to_be_visible()


def test_a_fact_that_takes_over_private_words_is_said_to_be_private(dashboard, me):
    page = dashboard.open("#pool=shop")
    page.get_by_label("A new fact").fill("Reboot quillon-7 on Sundays.")
    press(page, "Add")
    expect(notice(page)).to_contain_text("since it has words of an entry that is private. To give it to the team")
    assert stored(me, "Sundays") == {"audience": "private"}
