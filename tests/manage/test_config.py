"""The `config` command, and projects without a folder."""

import pytest

from tests.harness.machine import write

COMMENTED = "# Mine.\nmodel: {default: x}  # Keep this.\nmemory:\n  Project_Max_Chars: 3000\n"


def test_a_setting_is_changed_and_restored_and_comments_stay(machine):
    file = write(machine.hermes_home / "config.yaml", COMMENTED)
    machine.project("shop")
    machine.pools("config", "project_max_chars", "4000")
    assert file.read_text() == COMMENTED.replace("3000", "4000")
    assert "0/4,000" in machine.pools("show", "--project", "shop").out
    machine.pools("config", "project_max_chars", "")
    assert machine.pools("config", "project_max_chars").out.strip() == "2500"
    assert "# Keep this." in file.read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["folow", "false"], "follow"),
        (["follow", "perhaps"], "Nothing was changed"),
        (["project_max_chars", "0"], "Nothing was changed"),
        (["isolated", "true"], "--project"),
        (["also", "nowhere", "--project", "shop"], "nowhere"),
        (["aliases", "blog", "--project", "shop"], "another project"),
        (["isolated", "true", "--project", "shpo"], 'Did you mean "shop"'),
    ],
)
def test_a_bad_setting_is_refused_and_changes_nothing(machine, arguments, cause):
    file = write(machine.hermes_home / "config.yaml", COMMENTED)
    machine.project("shop")
    machine.project("blog")
    assert cause in machine.pools("config", *arguments, status=2).err
    assert file.read_text() == COMMENTED


def test_an_alias_names_the_project_in_commands_and_in_triage(machine):
    machine.project("shop-web", "A fact.")
    machine.pools("config", "aliases", "storefront, 網店", "--project", "shop-web")
    assert machine.texts("storefront") == ["A fact."]
    machine.write_global("storefront deploys on Fridays.", "網店的價格以分為單位。", "Shop Web needs Node 22.")
    machine.pools("triage", "--apply")
    assert machine.texts("global") == []
    assert len(machine.texts("shop-web")) == 4


def test_a_project_in_the_short_form_keeps_its_folder(machine):
    folder = machine.folder("code/shop")
    machine.configure(memory={"projects": {"Shop": "~/code/shop"}})
    machine.pools("config", "max_chars", "900", "--project", "shop")
    assert "PROJECT MEMORY: Shop [0% -- 0/900" in machine.pools("status", cwd=folder).out


def test_a_project_without_a_folder_touches_none(machine):
    folder = machine.folder("anywhere")
    machine.pools("init", "--name", "thesis", "--no-folder", cwd=folder)
    machine.pools("add", "--project", "thesis", "Due in May.")
    assert machine.texts("thesis") == ["Due in May."]
    assert (list(folder.iterdir()), machine.project_at(folder)) == ([], None)
    assert "--name" in machine.pools("init", "--no-folder", status=2).err
    machine.pools("doctor", status=None)
