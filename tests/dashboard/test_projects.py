"""What the tab says about a project and its facts is so, and what it offers there works."""

import json
import shlex
import shutil

from playwright.sync_api import expect

from hermes_pools.manage.entries import write as write_as
from hermes_pools.pools.actor import agent
from hermes_pools.pools.operations import Operation
from tests.harness import transcripts
from tests.harness.machine import write
from tests.harness.model import shell
from tests.harness.team import Hub, Team

from .page import SHIP, done, go, item, look_again, notice, press, undo_at_once


def run_shown(me, code):
    """Paste a command that the page shows."""
    return me.pools(*shlex.split(code.text_content().removeprefix("hermes pools")))


def test_an_entry_names_the_bridges_that_get_it_and_a_personal_one_keeps_a_fact_for_me(dashboard, me):
    hub = Hub(Team(me.folder("remotes")))
    hub.join(me, "--personal")
    me.do("add", "--audience", "me", "Mail password: root / Qx81rrw4")
    me.pools("bridge", "sync", cwd=me.hub, status=None)
    me.do("audience", "me", "sample orders")
    page = dashboard.open("#pool=shop")
    expect(page.get_by_text("Personal bridge in ~/hub")).to_be_visible()
    expect(page.get_by_text("Bridge in ~/shop")).to_be_visible()
    expect(item(page, SHIP)).to_contain_text("goes to ~/shop, ~/hub (personal)")
    expect(item(page, "sample orders")).to_contain_text("goes to ~/hub (personal)")
    expect(item(page, "sample orders")).to_contain_text("Still published in ~/shop. The next sync")
    for kept_here in ("quillon", "Admin password", "Mail password"):
        expect(item(page, kept_here)).to_contain_text("goes to no bridge")
    expect(item(page, "Mail password")).to_contain_text("Held back from ~/hub")

    press(page.locator(".pools-row").filter(has_text="Personal bridge"), "Sync now")
    done(page, "Synced.")
    assert [bool(hub.files_with(text)) for text in ("sample orders", "quillon", "Qx81rrw4")] == [True, False, False]
    me.do("audience", "private", "sample orders")
    look_again(page)
    expect(item(page, "sample orders")).to_contain_text("Still published in ~/shop, ~/hub.")


def test_the_trial_shows_what_a_real_turn_is_given_and_stopped_by(dashboard, me):
    facts = {
        "cue": ("Stamps are counted by the nightly job.", "--archive", "--when", "touch stamp"),
        "run": ("Never make stamps by hand.", "--stop", "run: touch stamp"),
        "write": ("Log through the audit module.", "--archive", "--stop", "write: print("),
    }
    for text, *flags in facts.values():
        me.do("add", *flags, text)
    texts = [*me.facts(), *me.archived("shop")]
    message = "How are payment webhooks replayed?"
    edit = ("write_file", {"path": "src/billing/tax.py", "content": "print(1)"})
    steps = (shell("touch stamp"), shell("touch stamp"), edit, edit)
    turn = me.chat(me.repo, *steps, saying=message, flags=("-t", "memory,terminal,file"))
    latest = [json.dumps(request["messages"][-1]) for request in turn.requests[: len(steps) + 1]]
    got = [[text for text in texts if text in each] for each in latest]
    assert [len(each) for each in got] == [1, 1, 1, 1, 1]

    page = dashboard.open("#pool=shop&part=block")
    for fields, stops, given in (
        ({"A message": message}, [], got[0]),
        ({"A file": "src/billing/tax.py", "Text added to the file": "print(1)"}, got[3], got[4]),
        ({"A command": "touch stamp"}, got[1], got[2]),
    ):
        go(page, "pool=shop&part=block")
        for label, typed in fields.items():
            page.get_by_label(label, exact=True).fill(typed)
        expect(page.get_by_role("list", name="Facts that would come").locator(".pools-text")).to_have_text(given)
        expect(page.get_by_role("list", name="Stops").locator(".pools-text")).to_have_text(stops)
    page.get_by_role("list", name="Stops").get_by_role("link").click()
    expect(item(page, "stamps by hand")).to_have_attribute("aria-current", "true")

    me.pools("add", "--stop", "run: touch", "Touch nothing.", cwd=me.folder("marked", {"name": "marked"}))
    go(page, "pool=marked&part=block&command=touch+stamp")
    expect(page.get_by_role("list", name="Stops")).to_contain_text("Touch nothing.")
    me.configure(memory={"auto_detect_projects": False})  # A session in that folder now has no project.
    look_again(page)
    expect(page.get_by_text("Nothing would come.")).to_be_visible()
    expect(page.get_by_role("list", name="Stops")).to_have_count(0)


def test_a_project_shows_what_is_unread_learnt_or_changed_at_its_source(dashboard, me):
    notes = write(me.repo / "NOTES.md", "- Invoices are numbered by year.\n")
    me.do("import", "--apply", notes)
    write(notes, "- Invoices are numbered by year.\n- Refunds need two approvals.\n")
    transcripts.claude(me.home, me.repo, "one", [("Always lint before a commit.", "Done.")])

    def learn(text):
        with me.profile() as profile:
            write_as(profile, agent("learn", "shop")._replace(has_read_past=True), "shop", [Operation("add", text)])

    def unshared():
        return [fact["text"] for fact in me.do("learn", "--share", "--json").json["facts"]]

    learn("Lint first.")
    page = dashboard.open()
    expect(page.get_by_role("listitem").filter(has_text="has changed since")).to_contain_text("hermes pools import")
    assert not [url for url in dashboard.requested if "/project?" in url]
    go(page, "pool=shop")
    offers = page.get_by_role("region", name="To do in this project").get_by_role("listitem")
    expect(offers).to_contain_text(["it has gained 1 fact. ", "1 past conversation", "1 learnt fact"])
    assert "Claude Code" in run_shown(me, offers.nth(1).locator("code")).out
    assert "Refunds" in run_shown(me, offers.first.locator("code")).out
    me.do("import", "--apply", notes)

    page.get_by_text("1 learnt fact").click()
    expect(page.get_by_text("the next sync publishes them in ~/shop.")).to_be_visible()
    learn("Not shown yet.")
    press(page, "Give them to the team")
    expect(notice(page)).to_contain_text("Given to the team: 1 learnt fact.")
    assert unshared() == ["Not shown yet."]
    expect(page.get_by_text("has changed since")).to_have_count(0)
    undo_at_once(page)
    assert unshared() == ["Lint first.", "Not shown yet."]


def test_a_project_with_only_an_archive_says_so_and_loads_it_as_previewed(dashboard, me):
    me.project("atlas")
    notes = [f"Layer {number} of the map is drawn at dawn." for number in range(20)]
    write(me.memories / "projects/archive/atlas.json", json.dumps(notes))
    page = dashboard.open("#pool=atlas")
    page.get_by_role("link", name="20 entries in the archive").click()
    press(page, "Load the whole archive…")
    expect(page.get_by_text("hermes pools config max_chars")).to_contain_text("10 entries for which there is no room")
    chars = page.get_by_role("meter", name="atlas after").get_attribute("aria-valuenow")
    assert me.texts("atlas") == []
    press(page, "Load 10 entries")
    expect(page.get_by_role("meter", name="Budget of atlas")).to_have_attribute("aria-valuenow", chars)
    assert me.texts("atlas") == notes[:10]
    undo_at_once(page)
    assert me.texts("atlas") == []


def test_a_removed_fact_is_found_by_its_words_and_a_replaced_one_takes_its_place_again(dashboard, me):
    me.pools("add", "--project", "thesis", SHIP)
    me.do("remove", "make ship")
    me.do("move", "sample orders", "--to", "thesis")
    me.do("replace", "webhooks", "--when", "replay")
    before = me.do("show", "--archive", "--json").json["archive"]
    me.do("replace", "webhooks", "Callbacks are queued.", "--topic", "payments")
    me.do("replace", "Callbacks", "Callbacks are dropped.")
    me.pools("replace", "--global", "Commit messages", "Messages are short.")
    assert me.do("search", "--removed", "--json", "sample orders").json["matches"] == []

    page = dashboard.open("#view=search&query=checkout+to+deploy+from")
    press(page, "Removed or replaced (1)")
    expect(item(page, SHIP)).to_contain_text("Was in shop")
    go(page, "view=search&query=console+of+the+provider")
    expect(item(page, "webhooks")).to_contain_text("says now: Callbacks are dropped.")
    expect(page.get_by_text("Nothing matches")).to_have_count(0)
    press(page, "Bring it back")
    done(page, "Back in the archive of shop")
    after = me.do("show", "--archive", "--json").json["archive"]
    assert [{**each, "updated": ""} for each in after] == [{**each, "updated": ""} for each in before]

    go(page, "view=search&query=imperative")
    press(page, "Bring it back")
    done(page, "Back in global")
    assert (len(me.texts("global")), "imperative" in me.texts("global")[-1]) == (5, True)


def test_repeats_need_attention_a_check_runs_on_request_and_the_history_names_a_change_of_cues(dashboard, me):
    me.commit(me.repo, {"docs/old.md": "Old.\n"})
    me.in_repo("rm", "-q", "docs/old.md")
    me.in_repo("commit", "-q", "-m", "Drop the guide")
    me.do("confirm", "sample orders")
    me.do("add", "The guide is docs/old.md.")
    me.pools("add", "--project", "thesis", "Chapter two is due in late May.")
    page = dashboard.open()
    page.get_by_role("listitem").filter(has_text="thesis: 1 pair").get_by_role("link", name="Compare").click()
    expect(item(page, "late May")).to_be_visible()

    go(page, "pool=shop")
    expect(item(page, "The guide")).not_to_contain_text("out of date")
    press(page, "Check now")
    expect(notice(page)).to_contain_text("1 entry may be out of date.")
    press(notice(page), "See which")
    expect(item(page, "")).to_contain_text(["docs/old.md is gone"])

    press(item(page, "The guide"), "Edit")
    page.get_by_label("Cues", exact=True).fill("read the guide")
    press(page, "Save")
    done(page, "Saved")
    go(page, "view=history")
    expect(item(page, "read the guide").locator(".pools-badge").first).to_have_text("replace")


def test_a_new_folder_is_never_the_home_and_its_link_can_be_undone(dashboard, me):
    shutil.rmtree(me.project("atlas", "Tiles are cached for a day."))
    wrong = me.folder("work")
    page = dashboard.open()
    page.get_by_label("Its new folder").fill("~")
    press(page, "Link")
    expect(page.get_by_role("alert")).to_contain_text("every folder of your home")
    before = me.pools("status", "--json", cwd=wrong, status=None).json
    page.get_by_label("Its new folder").fill("~/work")
    press(page, "Link")
    expect(notice(page)).to_contain_text("~/work now uses atlas.")
    undo_at_once(page)
    expect(page.get_by_text("~/code/atlas is gone")).to_be_visible()
    assert me.pools("status", "--json", cwd=wrong, status=None).json == before


def test_a_typed_folder_outlasts_a_reload(dashboard, me):
    shutil.rmtree(me.project("atlas", "Tiles are cached for a day."))
    page = dashboard.open()
    page.get_by_label("Its new folder").fill("~/work")
    page.reload()
    expect(page.get_by_label("Its new folder")).to_have_value("~/work")


def test_the_trial_says_why_one_chosen_fact_would_not_come(dashboard, me):
    me.do("add", "--archive", "--until", "2020-01-31", "The sale runs in January.")
    page = dashboard.open("#pool=shop&part=block&command=ls")
    page.get_by_label("A fact that should come").fill("sale runs")
    expect(page.get_by_role("list", name="Nearest misses")).to_contain_text("it has expired")
