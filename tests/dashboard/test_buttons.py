"""A button does what it says and no more, a form saves what it shows, and nothing typed is lost."""

import json

from playwright.sync_api import expect

from tests.harness.machine import write

from .page import done, go, item, look_again, notice, press, undo_at_once

OLD = "Print the thesis on cream paper at the campus bindery."
NEW = "Print the thesis on white paper at the campus bindery."
KEYS = {"topic": "printing", "when": ["order copies"], "stop": ["run: lpr"], "until": "2999-01-31"}


def fill_thesis(me, loaded, archived=()):
    write(me.memories / "projects/thesis.json", json.dumps(loaded))
    write(me.memories / "projects/archive/thesis.json", json.dumps(list(archived)))


def stored(me):
    """The keys of each text of the thesis, and whether it is archived."""
    shown = me.pools("show", "thesis", "--all", "--json").json
    found = {}
    for part in ("entries", "archive"):
        for entry in shown[part]:
            keys = {key: entry[key] for key in (*KEYS, "paths") if entry.get(key)}
            found[entry["text"]] = (keys, part == "archive")
    return found


def test_settling_a_pair_changes_no_date_and_no_other_pair_and_tidy_has_expired_facts(dashboard, me):
    third = OLD.replace("cream", "grey")
    expired = {"text": NEW, "until": "2020-01-31", "created": "2020-01-03"}
    fill_thesis(me, [{"text": OLD, "created": "2020-01-01"}, {"text": third, "created": "2020-01-02"}, expired])
    page = dashboard.open("#pool=thesis&part=tidy")
    pairs = page.get_by_role("list", name="Pairs").get_by_role("listitem")
    out_of_date = page.get_by_role("list", name="Entries")
    expect(pairs).to_have_count(3)
    expect(out_of_date).to_contain_text("it expired after 2020-01-31")
    pair = pairs.filter(has_text=OLD).filter(has_text=NEW)

    press(pair, "Keep both")
    expect(pairs).to_have_count(2)
    assert stored(me)[NEW] == ({"until": "2020-01-31"}, False)
    undo_at_once(page)
    press(pair.locator(".pools-pair > div").filter(has_text=NEW), "Keep only this")
    done(page, "Removed")
    expect(pairs).to_have_count(1)
    expect(pairs).to_contain_text("Jan 3, 2020")
    assert stored(me) == {third: ({}, False), NEW: ({"until": "2020-01-31"}, False)}
    press(out_of_date, "Still true")
    expect(out_of_date).to_have_count(0)


def test_a_replacement_is_what_the_form_shows_and_the_old_fact_comes_back_in_its_place(dashboard, me):
    fill_thesis(me, [], [{"text": OLD, "paths": ["print/"], **KEYS}])
    before = stored(me)
    page = dashboard.open("#pool=thesis")
    page.get_by_label("A new fact").fill(NEW)
    expect(page.get_by_role("region", name="Similar facts")).to_contain_text("stops: run: lpr")
    press(page, "Replace this one")
    done(page, "Replaced in thesis")
    assert stored(me) == {NEW: ({}, False)}

    go(page, "view=search&query=cream paper")
    press(page, "Removed or replaced (1)")
    expect(page.get_by_role("list", name="Removed facts")).to_contain_text(f"what the entry says now: {NEW}")
    press(page, "Bring it back")
    expect(notice(page)).to_contain_text("Back in the archive of thesis")
    assert stored(me) == before
    undo_at_once(page)

    go(page, "pool=thesis")
    long = " ".join([OLD] * 9)
    page.get_by_label("A new fact").fill(long)
    press(page, "Replace this one")
    expect(page.get_by_role("alert")).not_to_contain_text("operation")
    press(page, "Replace it in the archive")
    done(page, "Replaced in the archive of thesis")
    assert stored(me) == {long: ({}, True)}


def test_stops_are_edited_a_topic_is_taken_from_the_list_and_saving_anyway_saves_the_form(dashboard, me):
    fill_thesis(me, [{"text": "Margins are wide.", "topic": "printing"}])
    page = dashboard.open("#pool=thesis&topic=printing")
    page.get_by_label("A new fact").fill(OLD)
    expect(page.get_by_label("Topic", exact=True)).to_have_value("printing")
    stops = page.get_by_label("Stops", exact=True)
    stops.fill("run: lpr\nedit: print/")
    press(page, "Add")
    expect(item(page, OLD)).to_contain_text("stops: run: lpr | edit: print/")

    press(item(page, OLD), "Edit")
    expect(stops).to_have_value("run: lpr\nedit: print/")
    stops.fill("lpr")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("must start with run:")
    stops.fill("")
    me.pools("replace", "--project", "thesis", OLD, NEW, "--when", "order copies")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text(NEW)  # The button is for the text that the refusal shows.
    press(page, "Save mine anyway")
    done(page, "Saved")
    assert stored(me)[OLD] == ({"topic": "printing"}, False)


def test_on_a_phone_a_refusal_is_in_view_in_the_pages_words_and_escape_has_a_way_back(dashboard, me):
    me.do("audience", "me", "sample orders")
    page = dashboard.open("#pool=shop", width=375, height=600)
    expect(item(page, "sample orders").get_by_role("button", name="Give to the team")).to_be_visible()
    sizes = page.locator(".pools button").evaluate_all("all => all.map(each => getComputedStyle(each).fontSize)")
    assert min(float(size.removesuffix("px")) for size in sizes) >= 13

    press(item(page, "Admin password"), "Edit")
    text, cues = page.get_by_label("Text", exact=True), page.get_by_label("Cues", exact=True)
    text.fill("Ask Oriel for the password.")
    page.keyboard.press("Escape")
    expect(text).to_have_count(0)
    press(notice(page), "Go on editing")
    expect(text).to_have_value("Ask Oriel for the password.")

    cues.fill("x" * 81)
    for _ in range(2):  # The same refusal comes into view again.
        text.evaluate("area => area.scrollIntoView({block: 'end'})")
        text.press("Control+Enter")
        expect(page.get_by_role("alert")).to_be_in_viewport(ratio=0.9)
    refusal = "Nothing was saved: an entry has up to 8 cues of up to 80 characters each."
    expect(page.get_by_role("alert").locator("p")).to_have_text(refusal)


def test_undo_brings_a_warning_back_and_a_restored_entry_is_not_said_to_be_lost(dashboard, me):
    page = dashboard.open("#pool=shop")

    def confirm_and_undo():
        press(item(page, "sample orders"), "Still true")
        expect(item(page, "sample orders")).not_to_contain_text("is gone")
        undo_at_once(page)
        expect(item(page, "sample orders")).to_contain_text("scripts/seed.py is gone")

    confirm_and_undo()
    me.do("replace", "sample orders", "Reload the sample orders with scripts/seed.py.")
    look_again(page)
    expect(item(page, "Reload the sample")).to_contain_text("scripts/seed.py is gone")
    pool_file = me.memories / "projects/shop.json"
    content = json.loads(pool_file.read_text())
    content["entries"][1]["updated"] = "2999-01-01T00:00:00Z"  # As from a machine whose clock is ahead.
    write(pool_file, json.dumps(content))
    confirm_and_undo()

    go(page, "view=search&query=webhooks")
    item(page, "webhooks").get_by_role("link", name="shop").click()
    expect(item(page, "webhooks")).to_be_focused()
    press(item(page, "webhooks"), "Restore")
    done(page, "Restored")
    expect(item(page, "webhooks")).to_have_count(0)
    expect(page.get_by_text("no longer here")).to_have_count(0)


def test_still_true_leaves_a_similar_pair_open(dashboard, me):
    fill_thesis(me, [{"text": OLD, "created": "2020-01-01"}, {"text": NEW, "until": "2020-01-31"}])
    page = dashboard.open("#pool=thesis&part=tidy")
    press(page, "Still true")
    done(page, "Confirmed")
    page.reload()
    expect(page.get_by_role("list", name="Pairs").get_by_role("listitem")).to_have_count(1)


def test_tidy_corrects_a_rename_and_no_correction_archives_a_fact(dashboard, me):
    me.commit(me.repo, {"docs/old.md": "How to set it all up."})
    me.do("add", "Setup: docs/old.md")
    me.do("add", "--until", "2020-01-31", "Freeze what docs/old.md lists.")
    me.in_repo("mv", "docs/old.md", "docs/new.md")
    me.in_repo("commit", "-qm", "Rename")
    page = dashboard.open("#pool=shop&part=tidy")
    expect(item(page, "Setup").get_by_role("button", name="Correct it")).to_be_visible()
    expect(item(page, "Freeze").get_by_role("button", name="Correct it")).to_have_count(0)


def test_the_editor_saves_the_date_that_it_shows_for_an_expired_fact(dashboard, me):
    fill_thesis(me, [{"text": OLD, "until": "2020-01-31"}])
    page = dashboard.open("#pool=thesis")
    for typed_date, keys in (("", {}), ("2020-01-31", {"until": "2020-01-31"})):
        press(item(page, OLD), "Edit")
        page.get_by_label("Text", exact=True).fill(NEW)
        expect(page.get_by_label("Holds until")).to_have_value("")
        page.get_by_label("Holds until").fill(typed_date)
        press(page, "Save")
        expect(notice(page)).to_contain_text("Saved")
        assert stored(me) == {NEW: (keys, False)}
        undo_at_once(page)


def test_the_keyboard_does_not_send_a_form_whose_button_is_disabled(dashboard, me):
    fill_thesis(me, [{"text": OLD}])
    page = dashboard.open("#pool=thesis")
    page.get_by_label("A new fact").press("Control+Enter")
    press(item(page, OLD), "Edit")
    page.get_by_label("Topic", exact=True).fill("printing")
    text = page.get_by_label("Text", exact=True)
    for typed in ("", NEW):
        text.fill(typed)
        text.press("Control+Enter")
    done(page, NEW)
    expect(page.get_by_role("alert")).to_have_count(0)
    assert stored(me) == {NEW: ({"topic": "printing"}, False)}
