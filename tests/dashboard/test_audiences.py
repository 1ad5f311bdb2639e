"""A form saves the audience that it shows, and a move says beforehand where it will publish."""

from playwright.sync_api import expect

from .page import SHIP, done, go, item, look_again, notice, press

PUBLISHES = "The next sync publishes it in ~/shop"


def audience_of(me, words):
    shown = me.do("show", "--all", "--json").json
    [entry] = (each for each in (*shown["entries"], *shown["archive"]) if words in each["text"])
    return entry.get("audience", "team")


def test_the_form_for_a_new_fact_saves_the_audience_that_it_shows(dashboard, me):
    me.do("config", "audience", "me")
    page = dashboard.open("#pool=shop")
    typed, choice = page.get_by_label("A new fact"), page.get_by_label("Who gets it")
    typed.fill(SHIP.replace("main", "a tag"))
    expect(choice).to_have_value("me")
    press(page, "Replace this one")
    done(page, "Replaced")
    assert audience_of(me, "a tag") == "me"

    typed.fill("Payment webhooks are replayed from the provider's console.")  # The team has this text already.
    press(page, "Add")
    done(page, "in shop already")
    assert audience_of(me, "webhooks") == "me"

    typed.fill("Lunch is at noon. " * 30)
    press(page, "Add")
    archiving = page.get_by_role("button", name="Add it to the archive")
    expect(archiving).to_be_visible()
    page.wait_for_load_state("networkidle")
    page.route("**/hermes-pools/overview*", lambda route: None)  # The page does not learn of the next change.
    me.do("config", "audience", "team")
    expect(choice).to_have_value("me")
    archiving.click()
    done(page, "Added to the archive")
    assert audience_of(me, "Lunch") == "me"

    page.unroute_all(behavior="ignoreErrors")
    page.reload()
    typed.fill("The staging shop runs on another host.")
    expect(choice).to_have_value("team")
    typed.fill("The staging shop runs on quillon-8.")
    expect(page.get_by_role("region", name="Similar facts")).to_contain_text("and so is its replacement")
    press(page, "Replace this one")
    done(page, "It is for Hermes on this machine only")
    assert audience_of(me, "quillon-8") == "private"


def test_the_editor_saves_the_audience_that_it_shows_whatever_has_happened_meanwhile(dashboard, me):
    page = dashboard.open("#pool=shop")
    text = page.get_by_label("Text", exact=True)
    choice = page.locator(".pools-list").get_by_label("Who gets it")
    press(item(page, "quillon"), "Edit")
    text.fill("Our rehearsals happen elsewhere.")
    me.do("audience", "team", "quillon")
    page.reload()
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("changed elsewhere")
    expect(choice).to_have_value("private")
    press(page, "Save mine anyway")
    done(page, "Saved")
    assert audience_of(me, "rehearsals") == "private"

    press(item(page, SHIP), "Edit")
    text.fill("Releases go out by hand.")
    me.do("audience", "me", SHIP)
    press(page, "Save")
    expect(choice).to_have_value("me")
    press(page, "Save mine anyway")
    done(page, "Saved")
    assert audience_of(me, "by hand") == "me"

    press(item(page, "sample orders"), "Edit")
    me.do("audience", "me", "sample orders")
    look_again(page)
    expect(choice).to_have_value("me")
    choice.select_option("team")
    press(page, "Save")
    press(page, "Save mine anyway")
    done(page, "Saved")
    assert audience_of(me, "sample orders") == "team"

    me.do("remove", "webhooks")
    me.do("config", "audience", "private")
    go(page, "view=search&query=webhooks")
    press(page, "Bring it back")
    done(page, "Added")
    assert audience_of(me, "webhooks") == "team"


def test_a_move_and_a_triage_say_beforehand_what_they_will_publish(dashboard, me):
    me.pools("add", "--project", "thesis", "--private", "Oriel reads drafts on Sundays.")
    page = dashboard.open("#pool=thesis")
    moving = page.get_by_role("button", name="Move", exact=True).and_(page.locator("[type=submit]"))
    press(item(page, "Oriel"), "Move")
    page.get_by_label("Move to").select_option("shop")
    expect(moving).to_be_enabled()
    expect(item(page, "Oriel")).not_to_contain_text("publishes")
    me.pools("audience", "team", "Oriel", "--project", "thesis")
    moving.click()
    expect(page.get_by_role("alert")).to_contain_text("changed elsewhere")
    expect(item(page, "Oriel").first).to_contain_text(PUBLISHES)
    press(page, "Cancel")

    press(item(page, "Chapter two"), "Move")
    page.get_by_label("Move to").select_option("shop")
    expect(item(page, "Chapter two")).to_contain_text(PUBLISHES)
    page.get_by_label("Move to").select_option("ledgerd")
    expect(moving).to_be_enabled()
    expect(item(page, "Chapter two")).not_to_contain_text("publishes")
    press(page, "Cancel")

    go(page, "view=triage&all=yes")
    item(page, "Commit messages").get_by_label("Move to").select_option("shop")
    expect(item(page, "Commit messages")).to_contain_text(PUBLISHES)
    expect(item(page, "buoy list")).not_to_contain_text("publishes")
    expect(page.get_by_text("The next sync publishes 1 fact of these in ~/shop")).to_be_visible()
    press(page, "Move 3 facts")
    expect(notice(page)).to_contain_text("Moved 3 facts")


def test_a_move_promises_no_publishing_of_what_will_be_held_back_or_private(dashboard, me):
    texts = ["Mail password: root / Qx81rrw4", "Backups go to quillon-7.", "Chapter two is due in May."]
    me.pools("add", "--project", "thesis", texts[0])
    me.pools("add", "--project", "thesis", texts[1])
    _, answer = dashboard.call("publishing", {"pool": "thesis", "targets": dict.fromkeys(texts, "shop")})
    promised = [each["text"] for each in answer["published"]]
    for text in texts:
        said = me.pools("move", text, "--project", "thesis", "--to", "shop").out
        assert (PUBLISHES in said) == (text == texts[2])
    me.sync(status=None)
    assert promised == [text for text in texts if text in me.in_repo("grep", "-h", "", "origin/main")] == texts[2:]


def test_a_triage_says_beforehand_what_the_team_loses(dashboard, me):
    page = dashboard.open("#view=triage&pool=shop&all=yes")
    loss = page.get_by_text("for everyone who uses ~/shop")
    item(page, "quillon").get_by_label("Move to").select_option("thesis")
    expect(page.get_by_role("meter", name="thesis after")).to_be_visible()
    expect(loss).to_have_count(0)
    item(page, "sample orders").get_by_label("Move to").select_option("thesis")
    expect(loss).to_be_visible()


def test_the_notice_says_once_why_a_text_is_private(dashboard, me):
    page = dashboard.open("#pool=shop")
    page.get_by_label("A new fact").fill("Backups go to quillon-7.")
    press(page, "Add")
    expect(notice(page)).to_contain_text("since it has words")
    assert notice(page).inner_text().count("since it has words") == 1
