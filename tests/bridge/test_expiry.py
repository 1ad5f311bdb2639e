"""A fact's last day, in the pages that teammates' agents read."""

from datetime import date
from unittest import mock

import pytest

from hermes_pools.bridge import layout
from tests.agents.test_repository import has_anyway
from tests.bridge.test_machines import FACT
from tests.bridge.test_page_edits import PAGES, each_page, edit, offered
from tests.bridge.test_rules import RULES, assert_idle, path_rules, upstream
from tests.harness.stage import built_once

FREEZE, SCOPED, OVER = "No merges in the freeze.", "Leave the schema alone:\n```sh\nmake lock\n```", "Use the old VPN."
MARK = "(holds until 2099-01-05)"


@built_once
def one(one):
    one.do("add", FREEZE, "--until", "2099-01-05")
    one.do("add", SCOPED, "--until", "2099-01-05", "--path", "*.sql")
    one.do("add", OVER, "--until", "2020-01-31")
    one.do("add", "Sign the old way.", "--until", "2020-01-31", "--path", "*.pem")
    one.bridge("init", "--for", "codex")
    one.sync()
    return one


def last_days(member):
    return {entry["text"]: entry.get("until") for entry in member.do("show", "--json").json["entries"]}


def after_the_freeze():
    return mock.patch("hermes_pools.bridge.pages.content._earliest_today", lambda: date(2099, 1, 6))


def test_a_page_dates_a_fact_and_leaves_it_out_once_it_has_expired(team, one, two):
    for page in PAGES:
        assert f"- {FREEZE} {MARK}\n" in upstream(team, page)
    [rule] = path_rules(team)
    assert f"  ```\n  {MARK}\n" in upstream(team, rule)
    assert team.files_with(OVER) == ["pools/shop.json"]
    assert team.files_with("the old way") == ["archive/shop.json"]
    assert has_anyway("claude", one.repo, FREEZE)
    assert_idle(team, one, two)

    with after_the_freeze():
        one.sync()
        assert (team.files_with(FREEZE), list(path_rules(team))) == (["pools/shop.json"], [])
        assert_idle(team, one, two)
    assert (offered(two), last_days(two)[FREEZE]) == (set(), "2099-01-05")


@each_page
def test_an_edit_of_another_bullet_changes_no_dated_fact(team, one, page):
    edit(team, page, ("make ship", "make sail"), (f"{FREEZE} (holds", f"{FREEZE}\n  (holds"))
    with after_the_freeze():
        assert "by hand" not in one.sync().text
    assert offered(one) == {(FACT, "Deploy with make sail.")}


@pytest.mark.parametrize(
    ("old", "new", "text", "last_day"),
    [
        ("2099-01-05", "2099-02-01", FREEZE, "2099-02-01"),
        (f" {MARK}", "", FREEZE, None),
        (MARK, f"{MARK} Ask Ana.", f"{FREEZE} Ask Ana.", "2099-01-05"),
        ("2099-01-05", "2099-02-31", f"{FREEZE} (holds until 2099-02-31)", None),
        (MARK, f"{MARK}\n- Use the blue door. (holds until 2098-01-01)", "Use the blue door.", "2098-01-01"),
        (MARK, f"{MARK}\n- {OVER}", OVER, None),
    ],
)
def test_a_teammate_can_change_a_last_day(team, one, old, new, text, last_day):
    edit(team, RULES, (old, new))
    one.sync()
    one.do("approve", "all")
    assert last_days(one)[text] == last_day
    assert text in upstream(team, layout.AGENTS_PAGE)
    assert_idle(team, one)


def test_a_rewording_in_a_page_of_an_earlier_release_keeps_the_day_that_it_did_not_show(team, one):
    with mock.patch("hermes_pools.bridge.files.markdown.dated", lambda text, _: text):
        one.sync()
    edit(team, RULES, (f"{FREEZE}\n", "No merges in a freeze.\n"))
    one.sync()
    assert f"No merges in a freeze. {MARK}" in upstream(team, RULES)


def test_a_bullet_that_is_reworded_after_its_last_day_is_current(team, one):
    edit(team, RULES, ("the freeze", "a freeze"))
    with mock.patch("hermes_pools.pools.entries.has_passed", bool):
        one.sync()
    one.do("approve", "all")
    assert last_days(one)["No merges in a freeze."] is None


def test_a_teammates_rewording_that_is_approved_late_does_not_revive_the_fact(team, one, two):
    two.do("replace", FREEZE, "No merges in a freeze.")
    two.sync()
    with mock.patch("hermes_pools.pools.entries.has_passed", bool):
        one.sync()
        one.do("approve", "all")
    assert last_days(one)["No merges in a freeze."] == "2099-01-05"
    assert_idle(team, one, two)
