"""A machine on the first release and one on today's code share a repository."""

import pytest

from tests.harness.team import BASICS, Member


class OldMember(Member):
    """Runs every command with the first release."""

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
