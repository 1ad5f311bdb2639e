"""Finding and pressing things in the tab, as a user would."""

from playwright.sync_api import expect

SHIP = "Deploy with make ship, from a clean checkout of main."


def item(page, text):
    return page.locator(".pools-list > li").filter(has_text=text)


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def notice(page):
    return page.get_by_role("status", name="Last change")


def done(page, words):
    """Wait until the page announces the change, and dismiss the notice."""
    expect(notice(page)).to_contain_text(words)
    press(notice(page), "Dismiss")


def undo_at_once(page):
    press(notice(page), "Undo")
    done(page, "Undone")


def go(page, place):
    page.evaluate("place => { location.hash = place }", place)
    page.wait_for_timeout(100)
    expect(page.get_by_text("Loading…")).to_have_count(0)


def look_again(page):
    """What happens when the user comes back from another window."""
    page.evaluate("dispatchEvent(new Event('focus'))")
