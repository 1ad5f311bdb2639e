"""What must not be in a repository is withdrawn or named, whichever feature has put it there."""

import json
import time
from unittest import mock

import pytest

from tests.harness.machine import write
from tests.harness.stage import built_once
from tests.harness.team import Hub

RAISE = "Quenby has asked Tolliver for a raise this spring."


def assert_named(member, where):
    """Every sync says so, and `drift` and `doctor` agree. Returns the sync's report."""
    for _ in range(2):
        said = member.sync(status=1).out
        assert where in said
        assert "Quenby" not in said
    assert where in member.bridge("drift", status=1).out
    assert where in member.do("doctor", status=None).out
    return said


def follow_advice(member, said, verb):
    words = said.split()
    return member.bridge(verb, words[words.index(verb) + 1])


@built_once
def shared(one, two):
    one.do("add", RAISE)
    one.sync()
    two.sync()
    two.do("approve", "all")
    two.sync()


@pytest.mark.parametrize("taking_back", [["remove"], ["remove", "--purge"], ["private"], ["audience", "me"]])
def test_a_fact_that_a_teammate_has_archived_meanwhile_is_withdrawn(team, one, two, shared, taking_back):
    two.do("archive", "Quenby")
    two.sync()
    one.do(*taking_back, "Quenby")
    one.sync()
    assert (team.files_with("Quenby"), one.waiting(), one.archived("shop")) == ([], [], [])
    two.sync()
    assert team.files_with("Quenby") == []


@pytest.mark.parametrize("refusal", [[["reject", "all"]], [["approve", "all"], ["undo"]]], ids=["rejected", "undone"])
def test_so_is_one_whose_archiving_was_refused_here(team, one, two, shared, refusal):
    two.do("archive", "Quenby")
    two.sync()
    one.sync()
    for arguments in refusal:
        one.do(*arguments)
    one.sync()
    one.do("private", "Quenby")
    one.sync()
    assert team.files_with("Quenby") == []


def test_a_mirror_that_has_the_fact_is_withdrawn_with_it(team, one):
    one.auto_memory({"feedback_people.md": f"{RAISE}\n"})
    one.do("import", "claude", "--apply")
    one.sync()
    assert "topics/feedback_people.md" in team.files_with("Quenby")
    one.do("private", "Quenby")
    one.sync(status=None)
    assert team.files_with("Quenby") == []
    one.sync()


def test_a_teammates_mirror_that_has_it_is_named(team, one, two, shared):
    two.auto_memory({"feedback_people.md": f"{RAISE}\n"})
    two.sync()
    one.do("private", "Quenby")
    assert "on the machine that has it" in assert_named(one, "feedback_people.md")


@pytest.mark.parametrize("is_rejected", [False, True])
@pytest.mark.parametrize("verb", ["withdraw", "allow"])
def test_a_teammates_near_copy_is_named_until_it_is_withdrawn_or_allowed(team, one, two, shared, is_rejected, verb):
    two.do("replace", "Quenby", RAISE.replace("spring", "summer"))
    two.sync()
    one.sync()
    if is_rejected:
        one.do("reject", "all")
    one.do("private", "Quenby")
    follow_advice(one, assert_named(one, "pools/shop.json"), verb)
    assert "Not withdrawn" not in one.sync(status=None).out
    assert bool(team.files_with("Quenby")) == (verb == "allow")


def test_a_fact_in_a_pool_that_is_no_longer_bridged_is_withdrawn(team, one):
    one.do("add", RAISE)
    one.sync()
    one.bridge("init", "--pools", "global")
    one.sync()
    one.do("private", "Quenby")
    one.bridge("drift", status=1)
    one.sync()
    assert (team.files_with("Quenby"), "make ship" in team.published()) == ([], True)
    one.bridge("drift")


def test_a_file_that_people_write_is_named(team, one):
    one.do("add", "--private", RAISE)
    team.push({".claude/memory/context.md": f"# People\n\n{RAISE}\n"})
    assert_named(one, "context.md")


def test_an_entry_with_a_private_sentence_in_another_key_is_held(team, one):
    one.do("add", "--private", RAISE)
    path = one.memories / "projects/shop.json"
    pool = json.loads(path.read_text())
    pool["entries"].append({"text": "Reviews are in April.", "why": RAISE})
    write(path, json.dumps(pool))
    assert "one of its keys" in one.sync(status=1).out
    assert not team.ever_had("Quenby")


def test_a_hold_for_naming_an_isolated_project_outlasts_its_name(team, one):
    one.bridge("init", "--pools", "all")
    one.project("vaultco", "They pay late.")
    one.pools("config", "isolated", "true", "--project", "vaultco")
    one.do("add", "--global", "The vaultco contract ends in May.")
    one.sync()
    one.pools("rename", "vaultco", "client")
    one.sync()
    assert not team.ever_had("vaultco")


def test_what_lies_in_an_isolated_project_is_isolated(team, one):
    team.push({"billing/README.md": "Invoices.\n"})
    mate = team.member("mate")
    mate.pools("init", "--no-marker", cwd=mate.repo / "billing")
    mate.pools("add", "Invoices go to Quenby.", cwd=mate.repo / "billing")
    mate.sync()
    one.in_repo("pull", "-q")
    one.pools("config", "isolated", "true", "--project", "shop")
    one.bridge("init", "--accept")
    one.sync()
    assert one.texts("billing") == ["Invoices go to Quenby."]
    hub = Hub(team)
    hub.join(one, "--personal")
    one.pools("bridge", "sync", cwd=one.hub)
    assert not hub.ever_had("Quenby")


def test_a_deleted_project_does_not_return_from_the_hub_and_can_be_undone(team, one):
    one.bridge("init", "--pools", "all", "--accept")
    garden = one.project("garden", "Water on Sundays.")
    one.pools("add", "--private", RAISE, cwd=garden)
    one.sync()
    undo = one.pools("delete", "garden").text.split()[-1]
    assert "was deleted here" in one.sync(status=1).out
    one.sync()
    assert "garden" not in one.pools("list").out
    one.pools("undo", undo)
    one.sync()
    assert (one.texts("garden"), one.waiting()) == (["Water on Sundays.", RAISE], [])
    assert ("Water on Sundays." in team.published(), team.ever_had("Quenby")) == (True, False)


def test_undoing_an_approval_is_a_rejection_whatever_the_clock_says(team, one, two):
    two.do("add", RAISE)
    two.sync()
    one.sync()
    with mock.patch("time.time_ns", return_value=time.time_ns() + 3600 * 10**9):
        one.do("approve", "all")
    one.do("undo")
    one.sync()
    assert (RAISE in team.published(), RAISE in one.facts(), one.waiting()) == (True, False, [])


@pytest.mark.slow
def test_thousands_of_entries_with_paths_of_their_own_sync(team, one):
    entries = [{"text": f"Module {n} has a quirk.", "paths": [f"src/module_{n}/**"]} for n in range(9_999)]
    write(one.memories / "projects/archive/shop.json", json.dumps(entries))
    one.do("add", RAISE)
    one.sync()
    one.do("private", "Quenby")
    one.sync()
    assert team.files_with("Quenby") == []


def test_triage_says_that_a_moved_fact_will_be_published(one):
    one.write_global("In shop, Quenby is slow to review.")
    one.bridge("init", "--pools", "project")
    assert "sync publishes it" in one.do("triage", status=None).out


def test_a_low_quality_score_is_mentioned_once_until_it_changes(one):
    one.write_global("Uses zsh.")
    one.write_global("Likes tea.", file="USER.md")
    one.bridge("init", "--pools", "all")
    one.configure(memory={"project_max_chars": 5})
    assert ["quality score" in one.sync().out for _ in range(2)] == [True, False]


def test_a_pointer_type_is_no_secret(team, one):
    one.do("add", "Pass `*common.Common` to components that need styles.")
    one.sync()
    assert "common.Common" in team.published()


@pytest.mark.parametrize("flags", [[], ["--purge"]])
def test_a_removal_reaches_a_teammate_who_archives_the_fact_before_hearing_of_it(team, one, two, shared, flags):
    one.do("remove", *flags, "Quenby")
    one.sync()
    two.do("archive", "Quenby")
    two.sync()
    assert team.files_with("Quenby") == []
    two.do("approve", "all")
    assert two.archived("store") == []


def test_a_rejected_removal_does_not_go_out_again_when_the_fact_is_archived(team, one, two, shared):
    one.do("remove", "Quenby")
    one.sync()
    two.sync()
    two.do("reject", "all")
    two.do("archive", "Quenby")
    for _ in range(2):
        two.sync()
    assert (team.files_with("Quenby"), two.archived("store"), two.waiting()) == ([], [RAISE], [])


def test_a_rejected_fact_is_not_offered_again_when_its_author_archives_it(one, two):
    two.do("add", RAISE)
    two.sync()
    one.sync()
    one.do("reject", "all")
    for command in ("archive", "restore"):
        two.do(command, "Quenby")
        two.sync()
        one.sync()
        assert one.waiting() == []


def test_a_purged_text_that_returns_in_another_pool_is_named_and_not_offered(team, one, two, shared):
    one.do("remove", "--purge", "Quenby")
    one.sync()
    two.do("move", "Quenby", "--to", "global")
    two.sync()
    assert "was purged on this machine" in assert_named(one, "pools/global.")
    assert one.waiting() == []


def test_a_purged_text_takes_its_mirror_along(team, one):
    one.auto_memory({"feedback_people.md": f"{RAISE}\n"})
    one.do("import", "claude", "--apply")
    one.sync()
    one.do("remove", "--purge", "Quenby")
    for _ in range(2):
        one.sync()
        assert team.files_with("Quenby") == []


def test_a_near_copy_is_not_taken_in_even_with_accept(one, two):
    one.bridge("init", "--accept")
    one.do("add", "--private", RAISE)
    two.do("add", RAISE.replace("spring", "summer"))
    two.sync()
    assert_named(one, "pools/shop.json")
    assert one.facts() == ["Deploy with make ship.", RAISE]
