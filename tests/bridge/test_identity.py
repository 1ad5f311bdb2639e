"""A machine stays itself when its home moves, and a copy of it becomes another."""

import shutil

import pytest

from tests.harness.team import BASICS


def global_files(team):
    return [name for name in team.files() if "/pools/global." in name]


def assert_idle(team, *runs):
    tip = team.tip()
    for run in runs:
        run()
    assert team.tip() == tip


@pytest.mark.parametrize("leaves_a_link", [False, True])
def test_a_moved_home_publishes_as_the_same_machine(team, one, leaves_a_link):
    one.sync()
    before, moved = global_files(team), one.hermes_home.rename(one.home / "moved")
    if leaves_a_link:
        one.hermes_home.symlink_to(moved)
    one.environment["HERMES_HOME"] = str(moved)
    one.pools("add", "--global", "Likes tea.")
    one.sync()
    assert (global_files(team), "Likes tea." in team.published()) == (before, True)


@pytest.mark.parametrize("has_synced", [True, False], ids=["copied after a sync", "copied before any"])
def test_copies_at_the_same_path_on_two_computers_publish_side_by_side(team, one, has_synced):
    one.sync() if has_synced else one.bridge("export", "--dry-run")
    shutil.copytree(one.home, team.folder / "laptop", symlinks=True)
    one.home.rename(team.folder / "desktop")

    def on(computer, *arguments):
        (team.folder / computer).rename(one.home)
        one.do(*arguments)
        one.home.rename(team.folder / computer)

    facts = {"desktop": "Has two screens.", "laptop": "Has a weak battery."}
    for computer, fact in facts.items():
        on(computer, "add", "--global", fact)
        on(computer, "bridge", "sync")
    assert all(fact in team.published() for fact in facts.values())
    assert len(global_files(team)) == 2
    assert_idle(team, lambda: on("desktop", "bridge", "sync"), lambda: on("laptop", "bridge", "sync"))
    on("laptop", "remove", "--global", "battery")
    on("laptop", "bridge", "sync")
    assert [fact in team.published() for fact in (*facts.values(), BASICS)] == [True, False, True]


def test_a_copy_beside_its_original_publishes_beside_it(team, one):
    one.sync()
    copy = str(shutil.copytree(one.hermes_home, one.home / "copy"))
    one.pools("add", "--global", "From the copy.", HERMES_HOME=copy)
    one.bridge("sync", HERMES_HOME=copy)
    one.pools("add", "--global", "From the original.")
    one.sync()
    assert all(text in team.published() for text in ("From the copy.", "From the original."))
    assert_idle(team, lambda: one.bridge("sync", HERMES_HOME=copy), one.sync)


def save_in_a_container(team, one):
    """Add a fact while the home is mounted at another path."""
    mounted = one.home.rename(team.folder / "mounted")
    one.pools(
        "add", "Saved in a container.", cwd=mounted / "shop", HOME=str(mounted), HERMES_HOME=str(mounted / "hermes")
    )
    mounted.rename(one.home)


def test_a_first_fact_saved_with_the_home_mounted_elsewhere_is_published(team):
    one = team.member("one", project=False)
    one.do("init")
    save_in_a_container(team, one)
    one.pools("bridge", "sync", "--all")
    assert "Saved in a container." in team.published()


def test_a_project_first_seen_in_a_container_is_published_from_the_host(team):
    team.push({".hermes-project": ""})
    one = team.member("one", project=False)
    shutil.rmtree(one.state / "bindings", ignore_errors=True)
    save_in_a_container(team, one)
    one.pools("bridge", "sync", "--all")
    assert "Saved in a container." in team.published()


def test_two_clones_on_one_machine_keep_each_others_mirrors(team, one):
    clones = [one.repo, one.clone(team.remote, "second")]
    one.bridge("init", cwd=clones[1])
    for one.repo in clones:
        name = one.repo.name
        one.auto_memory({f"feedback_{name}.md": f"Only in {name}.", "feedback_both.md": f"As {name} sees it."})
        one.sync()
    mirrors = [team.at_remote("show", f"main:{name}") for name in team.files() if "/topics/" in name]
    assert sorted(mirrors) == ["As second sees it.", "As shop sees it.", "Only in second.", "Only in shop."]
    assert_idle(team, lambda: one.pools("bridge", "sync", "--all"))


@pytest.mark.slow
def test_two_clones_that_the_released_program_bridged_settle_down(released, team, one):
    one.bridge("remove")
    shutil.rmtree(one.hermes_home)
    one.write_global(BASICS)
    clones = [one.repo, one.clone(team.remote, "second")]
    for one.repo in clones:
        one.auto_memory({f"feedback_{one.repo.name}.md": "A topic."})
        for command in ("init", "sync"):
            released.run(one, "bridge", command, cwd=one.repo)
    for _ in range(2):
        one.pools("bridge", "sync", "--all")
    assert len([name for name in team.files() if "/topics/" in name]) == 2
    assert_idle(team, lambda: one.pools("bridge", "sync", "--all"))


@pytest.mark.parametrize("flags", [(), ("--no-marker",)], ids=["marker", "no marker"])
def test_two_projects_from_one_starter_have_a_pool_each(team, machine, flags):
    folders = []
    for name in ("garden", "ledger"):
        folders.append(folder := machine.clone(team.remote, name))
        machine.pools("init", *flags, cwd=folder)
        machine.git(folder, "remote", "set-url", "origin", team.folder / f"{name}.git")
        machine.pools("add", f"A fact about the {name}.", cwd=folder)
    pools = [machine.project_at(folder) for folder in folders]
    assert [machine.texts(pool) for pool in pools] == [["A fact about the garden."], ["A fact about the ledger."]]


def test_two_projects_from_one_starter_part_ways_even_if_both_are_repointed_late(team, machine):
    folders = [machine.clone(team.remote, name) for name in ("garden", "ledger")]
    for folder in folders:
        machine.pools("init", cwd=folder)
        machine.git(folder, "remote", "set-url", "origin", team.folder / f"{folder.name}.git")
    assert len({machine.project_at(folder) for folder in folders} - {None}) == 2
