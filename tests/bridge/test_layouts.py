"""Bare clones, linked worktrees, and a sync from inside the user's own commit."""

import re
import shlex

import pytest

from tests.harness.machine import PROGRAM, write
from tests.harness.team import BASICS, Member

FACT = "Deploy with make ship."
LAYOUTS = {"shop/.bare": True, "shop/.git": False, "shop.git": False}  # With a .git file that points to it?


def with_worktrees(team, bare):
    member = Member(team.folder / "one")
    member.write_global(BASICS)
    shop = member.folder("shop")
    member.git(member.home, "clone", "-q", "--bare", team.remote, bare)
    if LAYOUTS[bare]:
        write(shop / ".git", "gitdir: ./.bare\n")
    member.git(member.home / bare, "worktree", "add", "-q", shop / "main", "main")
    member.git(member.home / bare, "worktree", "add", "-q", "-b", "feature", shop / "feature")
    return member, shop


@pytest.mark.parametrize("flags", [(), ("--no-marker",)], ids=["marker", "no marker"])
@pytest.mark.parametrize(
    ("bare", "start"),
    [*(("shop/.bare", start) for start in ("main", "feature", ".")), ("shop/.git", "."), ("shop.git", "feature")],
)
def test_the_worktrees_of_a_bare_clone_share_one_published_pool(team, bare, start, flags):
    member, shop = with_worktrees(team, bare)
    member.pools("init", *flags, cwd=shop / start)
    for name in ("main", "feature"):
        member.pools("add", f"Saved in {name}.", cwd=shop / name)
    assert member.project_at(shop / "main") == member.project_at(shop / "feature") == "shop"
    member.bridge("init", cwd=shop / start)
    member.pools("bridge", "sync", "--all")
    assert "- Saved in main.\n- Saved in feature." in team.published()
    tip = team.tip()
    for name in ("main", "feature"):
        member.bridge("sync", cwd=shop / name)
        assert member.git(shop / name, "status", "--porcelain", "--untracked-files=no") == ""
    assert team.tip() == tip


def test_the_bridge_outlasts_the_worktree_in_which_it_was_set_up(team):
    member, shop = with_worktrees(team, "shop/.bare")
    for arguments in (["init", "--no-marker"], ["add", FACT], ["bridge", "init"]):
        member.pools(*arguments, cwd=shop / "feature")
    member.git(shop, "worktree", "remove", "feature")
    member.pools("bridge", "sync", "--all")
    assert FACT in team.published()


@pytest.mark.slow
@pytest.mark.parametrize("hook", ["pre-commit", "commit-msg"])
@pytest.mark.parametrize("how", ["staged", "all", "by path", "in a linked worktree"])
def test_a_sync_in_a_commit_hook_lets_the_commit_succeed(team, one, hook, how):
    one.hook(hook, f"{PROGRAM} bridge sync")
    folder = one.repo
    if how == "in a linked worktree":
        one.in_repo("worktree", "add", "-q", "-b", "feature", folder := one.home / "feature")
    write(folder / "README.md", "Mine, and not pushed.\n")
    if how not in ("all", "by path"):
        one.git(folder, "add", "README.md")
    one.git(folder, "commit", "-m", "Mine", *{"all": ["-a"], "by path": ["README.md"]}.get(how, []))
    assert one.git(folder, "show", "--name-only", "--format=%s").split() == ["Mine", "README.md"]
    assert one.git(folder, "status", "--porcelain") == one.in_repo("status", "--porcelain") == ""
    assert (team.ever_had(FACT), team.ever_had("not pushed")) == (True, False)


def test_the_advice_for_a_linked_worktrees_unpushed_branch_can_be_followed(team):
    member = Member(team.folder / "one")
    member.write_global(BASICS)
    main, member.repo = member.clone(team.remote, "shop"), member.home / "feature"
    member.git(main, "worktree", "add", "-q", "-b", "feature", member.repo)
    member.bridge("init", "--branch", "feature")
    advice = re.search(r"git push .*", member.sync(status=2).err)[0]
    member.run(*shlex.split(advice), cwd=member.repo)
    member.sync()
    assert "Debian" in team.published(branch="feature")


def test_the_advice_after_a_refused_push_from_a_linked_worktree_can_be_followed(team, one):
    one.hook("update", '[ "$1" != refs/heads/main ]', team.remote)
    one.in_repo("worktree", "add", "-q", "-b", "feature", one.home / "feature")
    one.repo = one.home / "feature"
    one.do(*re.search(r"hermes-pools (bridge init .*)", one.sync(status=2).err)[1].split())
    one.sync()
    assert FACT in team.published(branch="memory")
