"""The address, drafts, the notice and the focus stay with the user."""

import json
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.harness.gateway import until
from tests.harness.machine import write

from .page import SHIP, done, go, item, look_again, notice, press, undo_at_once


def test_the_view_page_filter_and_query_survive_back_a_reload_and_a_link(dashboard, me):
    notes = [{"text": f"Note {number} is about item{number}x."} for number in range(120)]
    write(me.memories / "projects/archive/thesis.json", json.dumps(notes))
    for number in range(10):
        write(me.memories / f"projects/client-{number}.json", '["A fact."]')
    page = dashboard.open()
    page.get_by_label("Filter by name or folder").fill("thes")
    page.get_by_role("link", name="thesis", exact=True).click()
    press(page, "Archive (120)")
    press(page, "Next")
    expect(page.get_by_text("51 to 100 of 120")).to_be_visible()
    page.reload()
    expect(item(page, "").first).to_contain_text("Note 69 ")
    for _ in range(3):
        page.go_back()
    expect(page.get_by_label("Filter by name or folder")).to_have_value("thes")
    expect(page.get_by_role("list", name="Pools").get_by_role("listitem")).to_have_count(1)

    press(page, "Search")
    page.get_by_label("Search all pools").fill("item3x")
    item(page, "Note 3 ").get_by_role("link", name="thesis").click()
    expect(item(page, "Note 3 ")).to_be_focused()
    expect(item(page, "Note 3 ")).to_be_in_viewport()
    expect(page.get_by_text("101 to 120 of 120")).to_be_visible()
    page.go_back()
    linked = dashboard.open(page.url[page.url.index("#") :])
    expect(linked.get_by_label("Search all pools")).to_have_value("item3x")
    expect(item(linked, "Note 3 ")).to_be_visible()

    page.get_by_role("link", name="Pools", exact=True).click()  # In Hermes' menu.
    expect(page.get_by_role("region", name="Needs attention")).to_be_visible()
    me.project("newcomer", "Made meanwhile.")
    go(page, "pool=newcomer")
    expect(item(page, "Made meanwhile.")).to_be_visible()


def test_drafts_survive_a_restart_with_a_new_token_and_the_form_starts_afresh_after_adding(dashboard, me):
    page = dashboard.open("#pool=thesis")
    page.get_by_label("A new fact").fill("The viva is with Quenby.")
    page.get_by_label("Who gets it").select_option("private")
    page.get_by_label("In the archive").check()
    press(item(page, "Chapter two"), "Edit")
    page.get_by_label("Text", exact=True).fill("Chapter three is due in May.")
    dashboard.stop()
    dashboard.start("another-token")
    with page.expect_event("load"):  # Hermes reloads the page to get the new token.
        press(page, "Save")

    expect(notice(page)).to_contain_text("your last change was not made")
    expect(page.get_by_label("Text", exact=True)).to_have_value("Chapter three is due in May.")
    press(page, "Save")
    done(page, "Saved")
    press(page, "Add")
    done(page, "Added to the archive of thesis")
    assert me.texts("thesis") == ["Chapter three is due in May."]
    assert "[private] The viva is with Quenby." in me.pools("show", "thesis", "--archive").out
    expect(page.get_by_label("Who gets it")).to_have_value("team")
    expect(page.get_by_label("In the archive")).not_to_be_checked()
    assert [key for key in page.evaluate("Object.keys(localStorage)") if "hermes-pools" in key] == []


@contextmanager
def while_saving(page, button, route):
    """Press the button, and hold its request back until the block ends."""
    held = []
    page.route(f"**/hermes-pools/{route}?*", lambda request: held.append(request), times=1)
    press(page, button)
    yield
    until(lambda: page.wait_for_timeout(1) or held)[0].continue_()


def test_what_is_typed_during_a_save_stays_and_can_be_saved_too(dashboard, me):
    page = dashboard.open("#pool=thesis")
    press(item(page, "Chapter two"), "Edit")
    page.get_by_label("Text", exact=True).fill("Due in June.")
    with while_saving(page, "Save", "change"):
        page.get_by_label("Text", exact=True).fill("Due in June, or July.")
    done(page, "Saved in thesis: “Due in June.”")
    press(page, "Save")
    done(page, "or July")
    assert me.texts("thesis") == ["Due in June, or July."]

    page.get_by_label("A new fact").fill("The viva is in the old library.")
    with while_saving(page, "Add", "add"):
        page.get_by_label("Cues", exact=True).fill("book a room")
    done(page, "Added")
    expect(page.get_by_label("Cues", exact=True)).to_have_value("book a room")


def test_a_notice_belongs_to_its_change_and_a_failed_undo_keeps_its_button(dashboard, me):
    page = dashboard.open("#pool=shop")
    press(item(page, "sample orders"), "Archive")
    expect(notice(page)).to_contain_text("Archived in shop: “Load the sample orders")
    expect(item(page, "sample orders")).to_have_count(0)  # The list has been read again, and misses what follows.
    me.do("remove", "Admin password")
    press(item(page, "Admin password"), "Remove")
    expect(item(page, "Admin password")).to_have_count(0)
    expect(notice(page)).to_contain_text("“Admin password: root / Lp40zzq7”: That entry has changed or gone")
    expect(notice(page).get_by_role("button", name="Undo")).to_have_count(0)
    press(notice(page), "See what has changed")
    expect(item(page, "").first).to_contain_text("Admin password")
    expect(notice(page)).to_be_empty()

    go(page, "pool=shop")
    press(item(page, SHIP), "Remove")
    expect(notice(page)).to_contain_text("The next sync removes it for everyone who uses ~/shop")
    me.do("add", "x" * 340)
    press(notice(page), "Undo")
    expect(notice(page).get_by_role("button", name="Open shop")).to_be_visible()
    me.do("remove", "xxx")
    me.do("add", "A later change.")
    undo_at_once(page)
    assert me.facts() == [SHIP, "The staging shop runs on quillon-7.", "A later change."]


def test_after_a_row_has_gone_the_keyboard_is_on_the_next(dashboard, me):
    page = dashboard.open("#pool=shop")
    item(page, "sample orders").get_by_role("button", name="Archive").press("Enter")
    expect(item(page, "quillon")).to_be_focused()
    look_again(page)
    page.keyboard.press("Tab")
    expect(item(page, "quillon").get_by_role("button", name="Edit")).to_be_focused()
