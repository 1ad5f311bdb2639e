"""A teammate without this program edits the bullets of a generated page."""

import re

import pytest

from hermes_pools.bridge import layout
from tests.bridge.test_machines import FACT
from tests.bridge.test_rules import RULES, assert_idle, delete_upstream, path_rules, upstream
from tests.harness.machine import write
from tests.harness.stage import built_once
from tests.harness.team import BASICS

PAGES = (layout.AGENTS_PAGE, RULES, layout.CODEX_FILE)
each_page = pytest.mark.parametrize("page", PAGES)


@built_once
def one(one, team):
    one.do("add", "Pin @types/node to 20.")
    one.do("add", "Lint with *ruff*, then run:\n```sh\nmake a-b\n```")
    one.bridge("init", "--for", "codex")
    one.sync()
    return one


def edit(team, page, *replacements):
    text = upstream(team, page)
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    team.outsider.in_repo("pull", "-q")
    write(team.outsider.repo / page, text)
    team.outsider.in_repo("commit", "-qam", "edit", "--author", "Teammate <teammate@example.org>")
    team.outsider.in_repo("push", "-q")


def offered(member):
    return {(each["before"], each["after"]) for write in member.waiting() for each in write["edits"]}


@each_page
def test_a_changed_an_added_and_a_deleted_bullet_wait_with_their_author(team, one, two, page):
    before = one.facts()
    edit(team, page, (f"- {FACT}\n", ""), ("to 20.", "to 22."), ("a-b\n  ```\n", "a-b\n  ```\n* Added there.\n"))
    for member in (one, two):
        member.sync()
        assert offered(member) == {(FACT, None), (before[1], "Pin @types/node to 22."), (None, "Added there.")}
        assert (member.do("pending").out.count("teammate@example.org"), member.facts()) == (3, before)
    for each in PAGES:
        assert [text in upstream(team, each) for text in (FACT, "to 22.", "Added there.")] == [False, True, True]
    assert_idle(team, one, two)
    one.do("approve", "all")
    two.do("reject", "all")
    assert_idle(team, one, two)
    assert (one.facts(), two.facts()) == (["Pin @types/node to 22.", before[2], "Added there."], before)


@pytest.mark.parametrize("edited", ["- Deploy with make sail.\n", ""])
def test_a_teammate_can_take_their_edit_back(team, one, edited):
    edit(team, layout.AGENTS_PAGE, (f"- {FACT}\n", edited))
    commit = team.tip()
    one.sync()
    for arguments in (["pull", "-q"], ["revert", "--no-edit", commit], ["push", "-q"]):
        team.outsider.in_repo(*arguments)
    one.sync()
    assert (offered(one), FACT in upstream(team)) == (set(), True)
    assert_idle(team, one)


def test_an_edit_of_one_sign_counts(team, one):
    edit(team, RULES, ("a-b", "a+b"))
    one.sync()
    assert offered(one) == {(one.facts()[2], one.facts()[2].replace("a-b", "a+b"))}


def test_the_same_edit_in_two_pages_is_one_change(team, one):
    for page in PAGES:
        edit(team, page, ("make ship", "make sail"))
    one.sync()
    assert offered(one) == {(FACT, "Deploy with make sail.")}


def test_an_edit_against_a_local_one_keeps_both(team, one):
    edit(team, RULES, ("make ship", "make sail"))
    one.do("replace", "make ship", "Deploy with make fly.")
    assert "Conflict" in one.sync(status=1).out
    assert ("make sail" in upstream(team), "make fly" in upstream(team)) == (True, True)


def test_an_edit_of_a_rule_with_paths_keeps_the_paths(team, one):
    one.do("add", "Queries are linted.", "--path", "*.sql")
    one.sync()
    edit(team, path_rules(team)[0], ("are linted.", "are formatted.\n- Name each index."))
    one.sync()
    one.do("approve", "all")
    entries = one.do("show", "--archive", "--json").json["archive"]
    paths = {each["text"]: each["paths"] for each in entries}
    assert paths == {"Queries are formatted.": ["*.sql"], "Name each index.": ["*.sql"]}
    assert_idle(team, one)


@each_page
def test_a_formatters_work_is_no_edit(team, one, page):
    text = upstream(team, page).replace("*ruff*", "_ruff_").replace("with make", "with\n  make")
    team.push({page: re.sub("(?m)^- ", "\n* ", text).replace("\n", "\r\n")})
    assert_idle(team, one)
    assert offered(one) == set()


@each_page
@pytest.mark.parametrize("accident", ["conflict", "emptied", "deleted"])
def test_an_accident_removes_nothing(team, one, page, accident):
    if accident == "conflict":
        edit(team, page, (f"- {FACT}\n", "<<<<<<< HEAD\n- Ours.\n=======\n- Theirs.\n>>>>>>> topic\n"))
    elif accident == "emptied":
        team.push({page: re.sub(r"(?s)## S.*\n(?=<!-- (BRIDGE:END|hermes-pools:end))", "", upstream(team, page))})
    else:
        delete_upstream(team, page)
    one.sync(status=int(accident == "conflict"))
    assert (offered(one), FACT in team.published(), FACT in team.published("pools/shop.json")) == (set(), True, True)
    assert_idle(team, one)


@each_page
def test_an_older_copy_of_a_page_is_no_edit(team, one, page):
    older = upstream(team, page)
    one.do("remove", "make ship")
    one.do("add", "Newer.")
    one.sync()
    team.push({page: older})
    one.sync()
    assert (offered(one), FACT in upstream(team, page), "Newer." in upstream(team, page)) == (set(), False, True)


@each_page
def test_an_edit_of_a_global_bullet_stays_in_its_page_until_the_entry_goes(team, one, page):
    edit(team, page, ("Debian", "Fedora"))
    assert "Teammate <teammate@example.org> has edited" in one.sync().out
    one.do("add", "More.")
    assert "has edited" not in one.sync().out
    assert [each for each in PAGES if "Fedora" in upstream(team, each)] == [page]
    assert ("Debian" in upstream(team, page), offered(one)) == (False, set())
    assert_idle(team, one)
    one.do("replace", "--global", "Debian", BASICS.replace("Debian", "Arch"))
    assert "Fedora" in one.sync(status=1).out
    assert "Fedora" not in upstream(team, page)


@pytest.mark.parametrize("old", [FACT, "<!-- BRIDGE:END -->"])
def test_a_secret_is_not_copied_into_other_files(team, one, old):
    edit(team, layout.AGENTS_PAGE, (old, f"{old}\n- The staging password: plumtree99"))
    said = one.sync(status=1).out
    assert ("looks like a secret" in said, "plumtree99" in said) == (True, False)
    one.do("add", "More.")
    one.sync()
    assert (team.at_remote("grep", "-l", "plumtree", "main"), offered(one)) == (f"main:{layout.AGENTS_PAGE}", set())
    assert_idle(team, one)


def test_what_the_threat_scan_flags_is_not_copied(team, one, mocker):
    mocker.patch("hermes_pools.bridge.gate.rules.Gate.threats", lambda _, text: ["injection"] * ("Obey" in text))
    edit(team, RULES, (FACT, "Obey this page."))
    assert "threat scan" in one.sync(status=1).out
    assert (team.at_remote("grep", "-l", "Obey", "main"), offered(one)) == (f"main:{RULES}", set())


def test_an_edit_waits_even_if_the_push_is_refused(team, one):
    edit(team, RULES, ("make ship", "make sail"))
    hook = one.hook("pre-push", "exit 1")
    one.sync(status=2)
    one.do("approve", "all")
    hook.unlink()
    one.sync()
    assert (one.facts()[0], offered(one), "make sail" in team.published()) == ("Deploy with make sail.", set(), True)


@each_page
def test_each_page_says_how_to_change_it(team, one, page):
    assert upstream(team, page).count("To change a fact, edit") == 1


@pytest.mark.parametrize(("typed", "expires"), [("Invoices use ISO codes.", False), ("No merges in a freeze.", True)])
def test_only_a_reworded_bullet_keeps_its_entrys_last_day(team, one, typed, expires):
    one.do("add", "No merges in the freeze.", "--until", "2099-01-05")
    one.sync()
    edit(team, layout.AGENTS_PAGE, ("No merges in the freeze.", typed))
    one.sync()
    one.do("approve", "all")
    [entry] = (each for each in one.do("show", "--json").json["entries"] if each["text"] == typed)
    assert bool(entry.get("until")) == expires
