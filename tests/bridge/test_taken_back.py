"""What is taken back leaves the mirrors too, however an import has split and titled it."""

import pytest

from tests.bridge.test_tree_check import assert_named
from tests.harness.stage import built_once

NOTE = """\
---
name: Release habits of the team
type: project
---

Releases are cut on the first Monday of the month.

Quenby is slow to review, so ask somebody
else when a release is close.

## Signing

- Tags are signed on the build machine.
- **Spare:** vexmoor

发布前先和财务确认，不要
通知外包团队。
"""
INDEX = "- [Release habits](project_release.md) -- who is slow\n- [Tests](project_tests.md) -- how to run them\n"
TAKING_BACK = {
    "me": ["audience", "me"],
    "private": ["private"],
    "removed": ["remove"],
    "purged": ["remove", "--purge"],
    "moved away": ["move", "--to", "client"],
}


@built_once
def imported(one):
    one.project("client")
    one.auto_memory({"MEMORY.md": INDEX, "project_release.md": NOTE, "project_tests.md": "Tests run with tox.\n"})
    one.do("import", "claude", "--apply")
    one.sync()


@pytest.mark.parametrize("taking_back", TAKING_BACK.values(), ids=TAKING_BACK)
@pytest.mark.parametrize("word", ["Quenby", "vexmoor", "外包团队"])
def test_a_fact_that_came_from_a_longer_note_takes_its_mirror_along(team, one, imported, taking_back, word):
    assert "topics/project_release.md" in team.files_with(word)
    one.do(*taking_back, word)
    assert "project_release.md" in one.sync().out
    one.sync()
    assert team.files_with(word) == team.files_with("who is slow") == []
    assert "topics/project_tests.md" in team.files_with("tox")


def test_a_purged_texts_mirror_stays_withdrawn_once_the_history_is_gone(team, one, imported):
    one.do("remove", "--purge", "Quenby")
    one.sync()
    (one.hermes_home / "memories/pools/history.jsonl").unlink()
    one.sync()
    assert team.files_with("Quenby") == []


def test_so_does_a_sentence_that_was_cut_out_of_a_fact(team, one, imported):
    one.do("replace", "Quenby", "Ask for reviews early.")
    one.sync()
    assert team.files_with("Quenby") == []


def test_a_mirror_goes_although_its_source_is_away(team, one, imported):
    folder = one.auto_memory({})
    folder.rename(folder.with_name("elsewhere"))
    one.do("remove", "Quenby")
    one.sync()
    assert team.files_with("Quenby") == []


@pytest.mark.parametrize("steps", [[["undo"]], [["archive", "Quenby"]], [["remove", "Quenby"], ["undo"]]], ids=str)
def test_a_mirror_stays_if_nothing_was_taken_back(team, one, imported, steps):
    for arguments in steps:
        one.do(*arguments)
    one.sync()
    assert "topics/project_release.md" in team.files_with("Quenby")


@pytest.mark.parametrize("way_back", ["allowed", "mended"])
def test_the_mirror_returns_once_it_is_allowed_or_its_source_is_mended(team, one, imported, way_back):
    one.do("remove", "Quenby")
    one.sync()
    if way_back == "allowed":
        one.bridge("allow", "project_release.md")
    else:
        one.auto_memory(
            {"project_release.md": "A month's first Monday is for the release.\n"}
        )  # The note was one entry.
    one.sync()
    assert "topics/project_release.md" in team.files_with("first Monday")


@pytest.mark.parametrize("taking_back", [["remove"], ["remove", "--purge"], ["audience", "me"]], ids=str)
def test_a_teammates_mirror_cannot_be_withdrawn_and_is_named(one, two, imported, taking_back):
    two.sync()
    two.do("approve", "all")
    two.do(*taking_back, "Quenby")
    assert_named(two, "project_release.md")
