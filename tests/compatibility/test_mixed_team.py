"""A machine on the first release and one on today's code share a repository."""

import pytest

from tests.bridge.test_rules import RULES, assert_idle, upstream
from tests.harness.machine import files_in
from tests.harness.team import BASICS, Hub, Member


class OldMember(Member):
    """Runs every command with its `release`."""

    def pools(self, *arguments, **options):
        return self.release.run(self, *arguments, **options)


@pytest.fixture
def old(team, released):
    member = OldMember(team.folder / "old")
    member.release, member.repo = released, member.clone(team.remote, "shop")
    member.write_global(BASICS, "Only on the old machine.")
    member.do("init", "--no-marker")
    member.bridge("init", "--accept")
    return member


@pytest.mark.slow
def test_changes_travel_both_ways_and_idle_syncs_make_no_commit(team, old):
    new = team.member("new", "--accept")

    def step(member, *arguments):
        member.do(*arguments)
        for each in (member, old, new):
            each.sync()
        assert sorted(old.facts()) == sorted(new.facts())
        return sorted(new.facts())

    step(old, "add", "From old.")
    assert step(new, "add", "From new:\n```\ncode\n```") == ["From new:\n```\ncode\n```", "From old."]
    assert step(old, "replace", "From new", "Edited by old.") == ["Edited by old.", "From old."]
    for member, text, other in ((new, "From old.", "Edited by old."), (old, "Edited by old.", "From old.")):
        assert step(member, "remove", text) == [other]
        assert step(member, "undo") == ["Edited by old.", "From old."]
    tip = team.tip()
    old.sync()
    new.sync()
    assert team.tip() == tip
    assert "Only on the old machine." in team.published()


@pytest.mark.slow
def test_after_an_upgrade_a_machine_keeps_its_id_and_its_unsent_removal(team, old):
    for text in ("Stays.", "Goes."):
        old.do("add", text)
    old.sync()
    old.do("remove", "Goes.")
    files = team.files()
    old.__class__ = Member
    old.sync()
    assert (team.files(), old.waiting()) == (files, [])
    assert ("Stays." in team.published(), "Goes." in team.published()) == (True, False)


@pytest.mark.slow
def test_what_was_private_before_an_upgrade_is_still_known(team, old):
    old.do("add", "--private", "Staging runs on quillon-7.")
    old.do("remove", "quillon")
    old.do("add", "Deploy to quillon-7 first.")
    old.__class__ = Member
    assert "words of a private entry" in old.sync(status=1).out
    assert not team.ever_had("quillon")


@pytest.mark.slow
def test_the_rules_are_upgraded_and_the_pages_that_the_old_release_leaves_stale_are_no_edit(team, old):
    old.do("add", "Pin @types/node.")
    old.do("add", "Goes.")
    old.sync()
    new = team.member("new", "--accept", "--for", "codex")
    new.sync()
    assert "- Pin `@types/node`." in upstream(team)
    assert "To change a fact" in team.published()
    assert_idle(team, old, new, old)
    old.do("remove", "Goes.")
    old.do("add", "Comes.")
    old.sync()
    team.push({RULES: upstream(team).replace("Pin ", "Always pin ")})
    new.sync()
    old.sync()
    assert sorted(new.facts()) == sorted(old.facts()) == ["Always pin @types/node.", "Comes."]
    assert team.at_remote("grep", "Goes", "main", status=1) == ""
    assert_idle(team, new, old)


@pytest.mark.slow
def test_an_edit_of_the_old_releases_page_waits_and_its_edited_rules_file_is_left(team, old):
    old.do("add", "Deploy with make ship.")
    old.sync()
    rules = upstream(team) + "Ours.\n"
    team.push({RULES: rules, ".claude/memory/agents.md": team.published().replace("make ship", "make sail") + "\n"})
    old.__class__ = Member
    old.bridge("init", "--no-accept")
    assert ["was edited" in old.sync().out for _ in range(2)] == [True, False]
    assert [each["edits"] for each in old.waiting()] == [
        [{"before": "Deploy with make ship.", "after": "Deploy with make sail."}]
    ]
    assert upstream(team) == rules


RAISE = "Quenby has asked for a raise."


@pytest.fixture(params=["released", "release_0_2"])
def earlier(request):
    return request.getfixturevalue(request.param)


@pytest.mark.slow
def test_an_earlier_release_on_my_hub_neither_takes_in_nor_destroys_a_fact_for_me(team, earlier):
    hub, new = Hub(team), team.member("new", "--pools", "project")
    hub.join(new, "--personal", "--accept")
    new.do("add", "Deploy with make ship.")
    for flags, word in (((), "loaded"), (("--archive",), "archived"), (("--global",), "global")):
        new.do("add", "--audience", "me", *flags, f"{RAISE} It is {word}.")
    new.bridge("sync", "--all")
    personal = {path: hub.published(path) for path in hub.files_with("Quenby")}
    assert len(personal) == 3

    old = OldMember(team.folder / "old")
    old.release, old.repo = earlier, old.clone(team.remote, "shop")
    old.write_global(BASICS)
    old.do("init", "--no-marker")
    old.bridge("init", "--accept")
    hub.join(old, "--accept")
    for arguments in (["add", "From old."], ["remove", "make ship"]):
        old.bridge("sync", "--all", status=None)
        old.do(*arguments)
    old.bridge("sync", "--all", status=None)
    new.bridge("sync", "--all")

    assert new.facts() == [f"{RAISE} It is loaded.", "From old."]
    assert {path: hub.published(path) for path in hub.files_with("Quenby")} == personal
    assert not [path for path, data in files_in(old.hermes_home).items() if b"Quenby" in data]
    assert not team.ever_had("Quenby")


@pytest.mark.slow
@pytest.mark.parametrize("how", [["add", "--audience", "me"], ["add"]], ids=["given", "by default"])
def test_an_earlier_release_on_the_same_home_does_not_publish_a_fact_for_me(team, old, earlier, how):
    old.release, old.__class__ = earlier, Member
    old.pools("config", "audience", "me" if how == ["add"] else "team")
    for flags in ((), ("--archive",), ("--global",)):
        old.do(*how, *flags, f"{RAISE} {flags}")
    old.do("add", "--audience", "team", "From new.")
    old.__class__ = OldMember
    old.do("add", "From old.")
    old.sync(status=None)
    assert ("From new." in team.published(), team.ever_had("Quenby")) == (True, False)
    old.__class__ = Member
    assert old.do("show", "--json").json["entries"][0]["private"]
