"""A bridge publishes to the repository that it was given, and only the pools that may go there."""

import shutil

import pytest

from tests.harness.machine import write
from tests.harness.team import BASICS, Member, Team

FACT, SIDE_FACT = "Deploy with make ship.", "The interview is on Thursday."


def nightly(member, status=None):
    return member.pools("bridge", "sync", "--all", "--quiet", status=status)


def unrelated(team):
    (team.folder / "unrelated").mkdir()
    return Team(team.folder / "unrelated", {"other.txt": "Another project.\n"})


def side_project(member, *, files=None):
    folder = member.folder("shop/side", marker="")
    if files:
        member.commit(folder, files)
    member.pools("add", SIDE_FACT, cwd=folder)
    return folder


def released_member(released, team, *flags):
    member = Member(team.folder / "old")
    member.repo = member.clone(team.remote, "shop")
    member.write_global(BASICS)
    for arguments in (["init", "--no-marker"], ["add", FACT], ["bridge", "init", *flags]):
        released.run(member, *arguments, cwd=member.repo)
    return member


@pytest.mark.parametrize("has_synced", [True, False], ids=["after a sync", "before any sync"])
@pytest.mark.parametrize("command", ["sync", "export"])
def test_another_repository_at_the_old_path_gets_nothing(team, one, has_synced, command):
    if has_synced:
        one.sync()
    other = unrelated(team)
    tip = other.tip()
    shutil.rmtree(one.repo)
    one.clone(other.remote, "shop")
    said = (nightly(one, 2) if command == "sync" else one.bridge("export", status=2)).text
    assert "not the repository" in said
    assert (other.tip(), (one.repo / ".claude").exists()) == (tip, False)


def test_another_repository_at_the_old_path_and_address_gets_nothing(team, one):
    one.sync()
    other = unrelated(team)
    shutil.rmtree(one.repo)
    shutil.rmtree(team.remote)
    other.remote.rename(team.remote)
    one.clone(team.remote, "shop")
    assert nightly(one).text
    assert not team.ever_had("Debian")


def test_opting_in_the_new_repository_does_not_bring_the_old_ones_project(team, one):
    one.sync()
    other = unrelated(team)
    shutil.rmtree(one.repo)
    one.clone(other.remote, "shop")
    one.bridge("init")
    one.sync()
    assert (other.ever_had("Debian"), other.ever_had(FACT)) == (True, False)


def test_a_fresh_clone_of_the_same_repository_carries_on(team, one):
    one.sync()
    shutil.rmtree(one.repo)
    one.clone(team.remote, "shop")
    one.do("add", "The port is 8080.")
    assert nightly(one, 0).text == ""
    assert "8080" in team.published()


@pytest.mark.parametrize("way", ["url", "push url", "second push url", "insteadOf", "pushInsteadOf"])
def test_a_remote_that_leads_elsewhere_gets_nothing_until_init(team, one, way):
    fork = team.folder / "fork.git"
    one.git(team.folder, "clone", "-q", "--bare", team.remote, fork)
    if way == "second push url":
        one.in_repo("remote", "set-url", "--push", "origin", team.remote)
    changes = {
        "url": ("remote", "set-url", "origin", fork),
        "push url": ("remote", "set-url", "--push", "origin", fork),
        "second push url": ("remote", "set-url", "--push", "--add", "origin", fork),
    }
    one.in_repo(*changes.get(way, ("config", f"url.{fork}.{way}", team.remote)))
    said = nightly(one, 2).text
    assert "fork" in said
    assert "bridge init" in said
    assert "Debian" not in one.git(fork, "log", "--all", "-p")
    if way == "url":
        one.bridge("init")
        one.sync()
        assert "Debian" in one.git(fork, "log", "--all", "-p")


def test_another_spelling_of_the_same_address_needs_no_new_consent(team, one):
    one.in_repo("remote", "set-url", "origin", f"{team.remote}/")
    nightly(one, 0)
    assert FACT in team.published()


@pytest.mark.parametrize("state", ["untracked", "staged", "committed here", "pushed to another branch"])
def test_a_later_project_that_the_published_branch_lacks_waits_for_init(team, one, state):
    one.sync()
    if state == "pushed to another branch":
        one.in_repo("switch", "-q", "-c", "draft")
    folder = side_project(one, files=None if state in ("untracked", "staged") else {"a.txt": "a"})
    if state == "staged":
        one.git(folder, "add", ".")
    if state == "pushed to another branch":
        one.in_repo("push", "-q", "-u", "origin", "draft")
    said = nightly(one, 1).text
    assert '"side"' in said
    assert "bridge init" in said
    assert nightly(one, 0).text == ""
    assert not team.ever_had(SIDE_FACT)
    assert one.bridge("list", "--json").json["bridges"][0]["waiting"] == ["side"]
    assert SIDE_FACT in one.bridge("init").out
    one.sync()
    assert SIDE_FACT in team.published()


def test_a_later_project_that_the_published_branch_tracks_goes_unasked(team, one):
    side_project(one, files={"a.txt": "a"})
    one.in_repo("push", "-q")
    assert nightly(one, 0).text == ""
    assert SIDE_FACT in team.published()


def test_a_later_project_at_the_root_goes_unasked(team):
    one = team.member("one", project=False)
    one.do("init")
    one.do("add", FACT)
    assert nightly(one, 0).text == ""
    assert FACT in team.published()


def test_an_untracked_project_below_a_bridged_home_stays_out(team):
    member = Member(team.folder / "one")
    member.repo = member.home
    member.write_global(BASICS)
    member.in_repo("init", "-q")
    member.in_repo("remote", "add", "origin", team.remote)
    member.in_repo("fetch", "-q")
    member.in_repo("checkout", "-q", "main")
    member.bridge("init")
    member.sync()
    member.project("job-hunt", SIDE_FACT)
    assert "job-hunt" in nightly(member).text
    assert (team.ever_had("Debian"), team.ever_had(SIDE_FACT), team.ever_had("job-hunt")) == (True, False, False)


@pytest.mark.parametrize("is_submodule", [False, True], ids=["nested", "submodule"])
@pytest.mark.parametrize("order", ["before init", "after init", "unseen by any sync"])
def test_a_nested_repository_stays_out_when_its_git_folder_goes(team, one, order, is_submodule):
    inner = one.repository("shop/side")
    one.pools("init", cwd=inner)
    one.pools("add", SIDE_FACT, cwd=inner)
    if is_submodule:
        one.in_repo("fetch", "-q", inner)  # The outer repository then has the commit that its link names.
        one.in_repo("add", "side")
        one.in_repo("commit", "-q", "-m", "Link it")
        one.in_repo("push", "-q")
    if order == "before init":
        one.bridge("init")
    if order != "unseen by any sync":
        nightly(one)
    shutil.rmtree(inner / ".git")
    nightly(one)
    assert (team.ever_had(FACT), team.ever_had(SIDE_FACT)) == (True, False)


def test_a_link_that_the_branch_tracks_is_no_ordinary_folder(team, one):
    (one.repo / "side").symlink_to("README.md")
    one.in_repo("add", "side")
    one.in_repo("commit", "-q", "-m", "Link it")
    one.in_repo("push", "-q")
    (one.repo / "side").unlink()
    side_project(one)
    nightly(one)
    assert (team.ever_had(FACT), team.ever_had(SIDE_FACT)) == (True, False)


def test_an_ignored_project_stays_out_when_the_checkout_loses_the_rule(team, one):
    one.commit(one.repo, {".gitignore": "side/\n"})
    one.in_repo("push", "-q")
    side_project(one)
    one.bridge("init")
    one.sync(status=None)
    one.in_repo("switch", "-q", "-c", "old", "HEAD~2")
    assert not (one.repo / ".gitignore").exists()
    nightly(one)
    assert (team.ever_had(FACT), team.ever_had(SIDE_FACT)) == (True, False)


def test_init_does_not_take_in_a_project_that_only_the_published_branch_ignores(team, one):
    team.push({".gitignore": "side/\n"})
    one.in_repo("fetch", "-q")
    side_project(one)
    one.bridge("init")
    nightly(one)
    assert (team.ever_had(FACT), team.ever_had(SIDE_FACT)) == (True, False)


def test_a_marker_that_arrives_by_pull_does_not_publish_an_outside_pool(team, one):
    one.project("job-hunt", SIDE_FACT)
    team.push({"side/.hermes-project": '{"name": "job-hunt"}', "side/a.txt": "a"})
    one.in_repo("pull", "-q")
    one.claim(one.repo / "side")
    nightly(one)
    assert (team.ever_had(FACT), team.ever_had(SIDE_FACT)) == (True, False)


def test_a_new_project_does_not_inherit_the_consent_of_a_deleted_namesake(team, one):
    old = one.folder("shop/tools")
    one.pools("init", "--no-marker", "--name", "side", cwd=old)
    one.bridge("init")
    one.sync()
    one.pools("delete", "side")
    side_project(one)
    nightly(one)
    assert not team.ever_had(SIDE_FACT)


def test_consent_follows_a_renamed_project(team, one):
    folder = side_project(one)
    one.bridge("init")
    one.sync()
    one.pools("rename", "side", "aside")
    one.pools("add", "The port is 8080.", cwd=folder)
    nightly(one, 0)
    assert "8080" in team.published()


@pytest.mark.parametrize("where", ["code/vault", "shop/vault"], ids=["outside", "untracked inside"])
def test_a_hub_takes_later_projects_except_isolated_ones(team, one, where):
    one.bridge("init", "--pools", "all")
    one.sync()
    one.configure(memory={"projects": {"vault": {"path": str(one.folder(where)), "isolated": True}}})
    one.pools("add", "--project", "vault", SIDE_FACT)
    one.project("garden", "Water on Sundays.")
    nightly(one)
    assert "Water on Sundays." in team.published()
    assert not team.ever_had(SIDE_FACT)


def isolate(member, value="true"):
    return member.pools("config", "isolated", value, "--project", "vault")


@pytest.mark.parametrize("flags", [(), ("--archive",)], ids=["loaded", "archived"])
def test_a_project_that_is_isolated_late_is_named_and_can_be_taken_out_of_the_hub(team, one, flags):
    one.bridge("init", "--pools", "all", "--accept")
    one.pools("add", *flags, SIDE_FACT, cwd=one.project("vault"))
    one.sync()
    two = team.member("two", "--pools", "all", "--accept")
    two.sync()
    assert 'has facts of "vault", they stay' in isolate(one).err
    for _ in range(2):
        assert 'belongs to "vault", which is isolated' in nightly(one, 1).out

    [left] = one.bridge("drift", "--json", status=None).json["left"]
    assert "Nothing that this machine can withdraw" in two.bridge("withdraw", left["id"], status=2).err
    assert "they stay" in isolate(two).err
    assert "still in git's history" in one.bridge("withdraw", left["id"]).out
    for member in (two, one):
        assert "vault" not in member.sync().out
        assert member.texts("vault") + member.archived("vault") == [SIDE_FACT]
    assert "vault" not in team.at_remote("grep", "-h", "", "main") + "".join(team.files())

    assert isolate(one).err == isolate(one, "false").err == ""
    one.sync()
    assert SIDE_FACT in team.at_remote("grep", "-h", "", "main")


def test_a_project_that_takes_a_withdrawn_files_path_is_not_mistaken_for_its_former_owner(team, one):
    def add_vault(member, origin, fact):
        folder = member.repository("code/vault", f"https://example.invalid/{origin}/vault.git")
        member.pools("init", cwd=folder)
        member.pools("add", fact, cwd=folder)
        member.bridge("init", "--pools", "all", "--accept")
        member.sync()

    add_vault(one, "client", SIDE_FACT)
    isolate(one)
    one.bridge("withdraw", one.bridge("drift", "--json", status=None).json["left"][0]["id"])
    two = team.member("two")
    add_vault(two, "hobby", "The lock has four dials.")
    assert "isolated" not in one.sync().out
    isolate(one, "false")
    one.sync()
    two.sync()
    assert (one.texts("vault"), two.texts("vault")) == ([SIDE_FACT], ["The lock has four dials."])


def test_a_project_that_is_isolated_here_does_not_arrive_from_the_hub_under_another_name(team, one):
    two = team.member("two", "--pools", "all")
    two.project("vault", SIDE_FACT)
    two.sync()
    one.project("vault")
    assert isolate(one).err == ""
    one.bridge("init", "--pools", "all", "--accept")
    assert "which is isolated" in one.sync(status=1).out
    assert "Thursday" not in one.pools("search", "interview", status=None).out


def test_a_new_hub_is_not_told_to_become_a_project(team):
    member = team.member("two", project=False)
    assert "No project pool" in member.bridge("init", "--pools", "project").out
    assert "No project pool" not in member.bridge("init", "--pools", "all").out


def test_a_hub_holds_a_global_entry_that_names_an_isolated_project(team, one):
    one.configure(memory={"projects": {"quillon-bank": {"path": str(one.folder("code/q")), "isolated": True}}})
    one.pools("add", "--global", "quillon-bank ships in May.")
    one.bridge("init", "--pools", "all")
    one.sync()
    assert (team.ever_had(FACT), team.ever_had("quillon")) == (True, False)


def test_narrowing_a_hub_stops_the_projects_outside_it(team, one):
    one.bridge("init", "--pools", "all")
    one.project("garden", "Water on Sundays.")
    one.sync()
    one.bridge("init", "--pools", "project")
    one.pools("add", "--project", "garden", SIDE_FACT)
    nightly(one)
    assert not team.ever_had(SIDE_FACT)


@pytest.mark.parametrize("setting", ["remote.pushDefault", "branch.main.pushRemote"])
def test_memory_goes_where_git_push_goes(team, setting):
    member, fork = Member(team.folder / "one"), team.folder / "fork.git"
    member.git(team.folder, "clone", "-q", "--bare", team.remote, fork)
    member.repo = member.clone(team.remote, "shop")
    member.write_global(BASICS)
    member.in_repo("remote", "rename", "origin", "upstream")
    member.in_repo("remote", "add", "mine", fork)
    member.in_repo("config", setting, "mine")
    assert "mine/main" in member.bridge("init").out
    member.sync()
    assert (team.ever_had("Debian"), "Debian" in member.git(fork, "log", "--all", "-p")) == (False, True)


def put_rule(team, member, where, name, rule):
    if where == "published branch":
        team.push({name: rule})
    elif where == "checkout":
        write(member.repo / name, rule)
    else:
        write(member.repo / ".git/info" / {".gitignore": "exclude", ".gitattributes": "attributes"}[name], rule)


@pytest.mark.parametrize("where", ["published branch", "checkout", "git folder"])
@pytest.mark.parametrize("pattern", ["topics/**", "pools/*.json", "topics/feedback_b.md"])
def test_a_file_under_a_filter_is_not_pushed_in_the_clear(team, one, where, pattern):
    put_rule(team, one, where, ".gitattributes", f".claude/memory/{pattern} filter=crypt\n")
    one.auto_memory({"feedback_a.md": "A topic.", "feedback_b.md": "Another topic."})
    assert "crypt" in nightly(one, 2).text
    assert not team.ever_had("topic.")


@pytest.mark.parametrize(("name", "rule"), [(".gitattributes", "* filter=crypt\n"), (".gitignore", "*.md\n")])
def test_a_rule_in_a_subfolder_of_the_published_branch_counts(team, one, name, rule):
    team.push({f".claude/memory/topics/{name}": rule})
    one.auto_memory({"feedback_a.md": "A topic."})
    assert "feedback_a.md" in one.sync(status=None).text
    assert not team.ever_had("A topic.")


def test_a_filter_on_other_files_stops_nothing(team, one):
    team.push({".gitattributes": "*.psd filter=lfs\n.claude/memory/topics/** filter=crypt\n"})
    nightly(one, 0)
    assert FACT in team.published()


@pytest.mark.parametrize("where", ["published branch", "checkout", "git folder"])
@pytest.mark.parametrize(("pattern", "text"), [("topics/", "A topic."), ("pools/global.*", "Debian")])
def test_an_ignored_file_stays_out_and_the_rest_goes(team, one, where, pattern, text):
    put_rule(team, one, where, ".gitignore", f".claude/memory/{pattern}\n")
    one.auto_memory({"feedback_a.md": "A topic."})
    assert "git ignores" in one.sync().out
    assert (team.ever_had(FACT), team.ever_had(text)) == (True, False)


@pytest.mark.parametrize("prunes", [False, True], ids=["stale clone", "pruned clone"])
@pytest.mark.parametrize("old", ["main", "develop"])
def test_a_renamed_default_branch_is_not_made_again(team, old, prunes):
    if old != "main":
        team.at_remote("branch", "-m", "main", old)
    one = team.member("one")
    one.sync()
    team.at_remote("branch", "-m", old, "trunk")
    if prunes:
        one.in_repo("branch", "-m", old, "trunk")
        one.in_repo("fetch", "-q", "--prune")
        one.in_repo("branch", "-u", "origin/trunk")
    one.do("add", FACT)
    assert "bridge init --branch trunk" in nightly(one, 2).text
    assert team.at_remote("branch", "--format=%(refname:short)") == "trunk"
    one.bridge("init", "--branch", "trunk")
    one.sync()
    assert FACT in team.published(branch="trunk")


@pytest.mark.slow
def test_a_released_bridge_carries_on_unasked_and_takes_no_later_project(released, team):
    member = released_member(released, team)
    folder = member.folder("shop/tools", marker="")
    for arguments in (["add", "Built with zig."], ["bridge", "sync"]):
        released.run(member, *arguments, cwd=folder)
    assert "zig" in team.published()
    side_project(member)
    member.pools("add", "Linted with ruff.", cwd=folder)
    member.do("add", "The port is 8080.")
    said = nightly(member).text
    assert ('"side"' in said, '"tools"' in said) == (True, False)
    assert [team.ever_had(text) for text in ("ruff", "8080", SIDE_FACT)] == [True, True, False]
    assert team.published().count("Debian") == 1
    assert len([name for name in team.files() if "/global." in name]) == 1


@pytest.mark.slow
@pytest.mark.parametrize("change", ["another clone", "another address"])
def test_a_released_bridge_does_not_follow_a_change_made_before_the_upgrade(released, team, change):
    member, other = released_member(released, team), unrelated(team)
    released.run(member, "bridge", "sync", cwd=member.repo)
    if change == "another clone":
        shutil.rmtree(member.repo)
        member.clone(other.remote, "shop")
    else:
        member.in_repo("remote", "set-url", "origin", other.remote)
    said = nightly(member).text
    assert not other.ever_had("Debian")
    assert "bridge init" in said


@pytest.mark.slow
@pytest.mark.parametrize("via", [None, "release_0_3"])
def test_a_released_bridge_goes_on_selecting_topics_by_name_alone(released, team, request, via):
    member = released_member(released, team)
    typed = "---\nmetadata: {type: project}\n---\n"
    member.auto_memory({"deploy-notes.md": f"{typed}Ship on Mondays.\n", "project_me.md": "---\ntype: user\n---\n"})
    if via:
        request.getfixturevalue(via).run(member, "bridge", "sync", cwd=member.repo, status=1)
    assert "deploy-notes" not in member.bridge("drift", status=None).out
    nightly(member)
    member.auto_memory({"later.md": f"{typed}Never on Fridays.\n", "feedback_tests.md": "Run them.\n"})
    nightly(member)
    assert [path.rpartition("/")[2] for path in team.files() if "/topics/" in path] == ["feedback_tests.md"]
    member.settings(topics=["project_*.md"])
    member.sync()
    assert "Mondays" in team.published("topics/deploy-notes.md")


def test_a_bridge_without_a_record_of_consent_waits_for_init_and_keeps_its_settings(team, one):
    one.bridge("init", "--pools", "project")
    shutil.rmtree(one.state / "bridges")
    tip = team.tip()
    for name in ("sync", "export"):
        assert "bridge init" in one.bridge(name, status=2).err
    assert (team.tip(), one.in_repo("status", "--porcelain")) == (tip, "")
    one.bridge("init")
    one.sync()
    assert (team.ever_had("make ship"), team.ever_had("Debian")) == (True, False)


@pytest.mark.parametrize("knows_default", [True, False])
def test_init_on_a_feature_branch_says_that_the_team_will_not_see_it_there(team, one, knows_default):
    if not knows_default:  # As in a repository that was pushed, and not cloned.
        one.in_repo("remote", "set-head", "origin", "--delete")
    assert "--branch" not in one.bridge("init").text
    one.bridge("remove")
    one.in_repo("switch", "-q", "-c", "new-checkout")
    one.in_repo("push", "-q", "-u", "origin", "new-checkout")
    said = one.bridge("init").text
    assert "will not see the memory on new-checkout" in said
    assert "hermes-pools bridge init --branch main" in said
    assert "--branch" not in one.bridge("init", "--branch", "main").text
