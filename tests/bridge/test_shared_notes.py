"""Claude Code may keep the notes of two projects in one folder. Nothing says which is whose, so none is mirrored."""

import json
import re
import shutil

import pytest

from tests.harness.machine import write

NOTE = {"project_deal.md": "The merger closes in May.\n", "MEMORY.md": "# Notes\n\nThe buyer is nervous.\n"}


@pytest.fixture
def one(one):
    one.repo = one.repo.rename(one.home / "shop-api")
    one.bridge("init")
    return one


def isolate(member, folder):
    member.pools("init", "--no-marker", "--name", "vault", folder)
    member.pools("config", "isolated", "true", "--project", "vault")


def has_leaked(team):
    return team.ever_had("merger") or team.ever_had("nervous")


@pytest.mark.parametrize("path", ["shop_api", "shop/api", "shop-api/client"])
def test_notes_are_held_back_and_named_once_an_isolated_project_shares_their_folder(team, one, path):
    one.auto_memory({"project_tax.md": "Tax is rounded.\n", "project_db.md": "Uses SQLite.\n"})
    one.sync()
    isolate(one, one.folder(path))
    one.bridge("init")
    one.auto_memory({**NOTE, "project_db.md": "Uses SQLite until the merger.\n"})
    assert re.search(f"Held back project_deal.md .*~/{path}", one.sync().text)
    shutil.rmtree(one.home / path)
    one.sync()
    assert not has_leaked(team)
    assert (team.files_with("Tax is"), team.files_with("SQLite")) == (
        ["topics/project_tax.md"],
        ["topics/project_db.md"],
    )


def test_a_folder_that_is_no_project_counts_too_and_allow_releases_one_note(team, one):
    other = one.repository("shop_api")
    one.auto_memory(NOTE)
    one.sync()
    write(one.home / ".claude.json", json.dumps({"projects": {str(other): {}}}))
    other.rename(one.home / "elsewhere")
    one.sync()
    assert not has_leaked(team)
    one.bridge("allow", "merger")
    one.sync()
    assert (team.ever_had("merger"), team.ever_had("nervous")) == (True, False)


@pytest.mark.parametrize("settings", [[".claude/settings.json"], ["shop-api", "blog"]], ids=["for all", "for two"])
def test_a_folder_that_the_settings_give_to_several_projects_is_held_back(team, one, settings):
    one.pools("init", one.folder("blog"))
    for place in settings:
        file = place if place.endswith(".json") else f"{place}/.claude/settings.local.json"
        write(one.home / file, json.dumps({"autoMemoryDirectory": "~/notes"}))
    write(one.home / "notes/project_deal.md", NOTE["project_deal.md"])
    assert "~/blog" in one.sync().text
    assert not has_leaked(team)


def test_the_repositorys_own_folders_and_a_namesake_with_other_notes_hold_nothing_back(team, one):
    one.do("config", "isolated", "true", "--project", "shop")
    one.pools("init", one.folder("shop-api/web"))
    one.bridge("init")
    one.clone(team.remote, "shop_api")
    one.in_repo("worktree", "add", "-q", one.home / "shop.api")
    moved = one.folder("shop/api")
    write(moved / ".claude/settings.local.json", json.dumps({"autoMemoryDirectory": "~/notes"}))
    one.auto_memory(NOTE)
    one.sync()
    assert team.ever_had("merger")
