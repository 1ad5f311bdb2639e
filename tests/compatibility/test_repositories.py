"""A repository that a real earlier release has synced: today's code converts it, and the release then stops."""

import json

import pytest

from hermes_pools.bridge import layout
from tests.bridge.test_page_edits import edit, offered
from tests.bridge.test_rules import RULES, assert_idle, upstream
from tests.harness.machine import files_in
from tests.harness.team import BASICS, Hub, Member

pytestmark = pytest.mark.slow
each_release = pytest.mark.parametrize("old", ["released", "release_0_2", "release_0_3"], indirect=True)
SHIP, ODD = "Deploy with make ship.", "# Hold @types/node to 20 <!-- why --> in C:\\*.json"
FENCED = "Keep `<!-- this -->`:\n```\n<<<<<<< HEAD\n<!-- @x\n```"
RAISE = "Quenby has asked for a raise."


class OldMember(Member):
    """Runs every command with its `release`, until it is upgraded."""

    release = None

    def pools(self, *arguments, **options):
        if self.release:
            return self.release.run(self, *arguments, **options)
        return super().pools(*arguments, **options)

    def upgrade(self):
        self.release = None


@pytest.fixture
def old(team, request):
    member = OldMember(team.folder / "old")
    member.release = request.getfixturevalue(getattr(request, "param", "released"))
    member.repo = member.clone(team.remote, "shop")
    member.write_global(BASICS, "Only on the old machine.")
    member.do("init", "--no-marker")
    member.bridge("init")
    return member


def publish(member, *texts):
    for text in texts:
        member.do("add", text)
    member.sync()


@each_release
def test_an_untouched_page_is_converted_once_and_without_a_word(team, old):
    publish(old, SHIP, ODD, FENCED)
    pool_file = team.published("pools/shop.json")
    assert "\\@types" in team.published()
    old.upgrade()
    assert len(old.sync().out.splitlines()) == 1
    assert ["`@types/node`" in upstream(team, page) for page in (layout.AGENTS_PAGE, RULES)] == [True, True]
    assert (team.published("pools/shop.json"), old.waiting()) == (pool_file, [])
    assert not json.loads(team.published("manifest.json")).keys() & {"old_page", "body", "versions_for"}
    assert_idle(team, old)


@each_release
def test_hand_edits_that_no_sync_has_taken_in_outlast_the_conversion(team, old):
    publish(old, SHIP, FENCED, ODD)
    edit(
        team,
        layout.AGENTS_PAGE,
        (f"- {SHIP}\n", ""),
        ("to 20", "to 22"),
        ("Debian", "Fedora"),
        ("\n<!-- BRIDGE:END -->", "- Added there.\n\nA paragraph.\n\n<!-- BRIDGE:END -->\nA note below."),
    )
    old.upgrade()
    said = old.sync(status=1).out
    assert offered(old) == {(SHIP, None), (ODD, ODD.replace("20", "22")), (None, "Added there.")}
    assert ("A paragraph." in said, "Synced from" in said) == (True, False)
    assert ("Fedora" in team.published(), team.published().endswith("A note below.")) == (True, True)
    assert_idle(team, old)


@pytest.mark.parametrize("old", ["release_0_3"], indirect=True)
def test_an_edit_of_the_old_rules_file_is_taken_in(team, old):
    publish(old, SHIP)
    edit(team, RULES, ("make ship", "make sail"))
    old.upgrade()
    old.sync()
    assert offered(old) == {(SHIP, "Deploy with make sail.")}


@pytest.mark.parametrize("old", ["released", "release_0_3"], indirect=True)
def test_an_older_copy_of_the_old_page_brings_no_removed_fact_back(team, old):
    publish(old, SHIP, "Goes.")
    older = upstream(team, layout.AGENTS_PAGE)
    old.do("remove", "Goes.")
    old.sync()
    team.push({layout.AGENTS_PAGE: older})
    old.upgrade()
    old.sync(status=1)
    assert (team.files_with("Goes."), old.waiting()) == ([], [])


@pytest.mark.parametrize("old", ["release_0_3"], indirect=True)
def test_an_edit_that_was_taken_back_in_the_old_page_is_withdrawn(team, old):
    publish(old, SHIP)
    before = upstream(team, layout.AGENTS_PAGE)
    edit(team, layout.AGENTS_PAGE, ("make ship", "make sail"))
    old.sync()
    team.push({layout.AGENTS_PAGE: before})
    old.upgrade()
    old.sync()
    assert (team.files_with("make sail"), old.waiting()) == ([], [])


def test_an_edited_pool_file_is_not_reverted_by_the_old_page_and_an_edited_rules_file_is_left(team, old):
    publish(old, SHIP)
    rules = upstream(team) + "Ours.\n"
    pool_file = team.published("pools/shop.json").replace("make ship", "make sail")
    team.push({RULES: rules, f"{layout.POOLS}shop.json": pool_file})
    old.upgrade()
    assert ["was edited" in old.sync().out for _ in range(2)] == [True, False]
    assert (offered(old), upstream(team)) == ({(SHIP, "Deploy with make sail.")}, rules)


def test_the_pages_and_records_that_the_first_release_left_stale_are_no_edit(team, old, release_0_3):
    publish(old, SHIP, "Goes.")
    first, old.release = old.release, release_0_3
    other = OldMember(team.folder / "other")
    other.release, other.repo = first, other.clone(team.remote, "shop")
    old.sync()
    other.write_global(BASICS)
    other.do("init", "--no-marker")
    other.bridge("init", "--accept")
    other.sync()
    other.do("remove", "Goes.")
    publish(other, "Comes.")
    edit(team, layout.AGENTS_PAGE, ("make ship", "make sail"))
    old.upgrade()
    old.sync()
    assert offered(old) == {("Goes.", None), (None, "Comes."), (SHIP, "Deploy with make sail.")}
    assert team.files_with("Goes.") == []
    assert_idle(team, old)


def test_an_export_of_the_first_release_that_was_never_committed_is_converted(old):
    old.do("add", ODD)
    old.bridge("export")
    old.upgrade()
    old.bridge("export")
    assert ["`@types/node`" in (old.repo / page).read_text() for page in (layout.AGENTS_PAGE, RULES)] == [True, True]


@each_release
def test_a_release_stops_at_a_converted_repository_and_changes_nothing(team, old):
    publish(old, SHIP)
    hub = Hub(team)
    hub.join(old)
    old.bridge("sync", "--all")
    new = team.member("new", "--accept")
    hub.join(new, "--personal")
    new.do("add", "--audience", "me", RAISE)
    new.do("add", "From new.")
    new.bridge("sync", "--all")
    old.do("add", "From old.")
    old.do("remove", "make ship")

    def everything():
        return team.tip(), hub.tip(), files_in(old.memories), old.in_repo("status", "--porcelain")

    before = everything()
    for folder in (old.repo, old.hub):
        for name in ("sync", "export"):
            assert "Upgrade hermes-pools" in old.bridge(name, cwd=folder, status=2).err
    assert everything() == before

    old.upgrade()
    old.sync()
    assert [text in team.published() for text in ("From old.", "From new.", SHIP, RAISE)] == [True, True, False, False]


def test_after_an_upgrade_a_machine_keeps_its_id_and_its_unsent_removal(team, old):
    for text in ("Stays.", "Goes."):
        old.do("add", text)
    old.sync()
    old.do("remove", "Goes.")
    files = team.files()
    old.upgrade()
    old.sync()
    assert (team.files(), old.waiting()) == (files, [])
    assert ("Stays." in team.published(), "Goes." in team.published()) == (True, False)


def test_what_was_private_before_an_upgrade_is_still_known(team, old):
    old.do("add", "--private", "Staging runs on quillon-7.")
    old.do("remove", "quillon")
    old.do("add", "Deploy to quillon-7 first.")
    old.upgrade()
    assert "words of a private entry" in old.sync(status=1).out
    assert not team.ever_had("quillon")


@each_release
def test_a_release_on_the_same_home_does_not_publish_a_fact_for_me(team, old):
    release = old.release
    old.upgrade()
    for flags in ((), ("--archive",), ("--global",)):
        old.do("add", "--audience", "me", *flags, f"{RAISE} {flags}")
    old.release = release
    old.sync(status=None)
    assert not team.ever_had("Quenby")
