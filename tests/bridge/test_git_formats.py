"""Repositories with reftable and SHA-256, whose files are not what they were in earlier versions of git."""

import pytest

from tests.harness.machine import write
from tests.harness.reftable import use_reftable
from tests.harness.team import BASICS, Member


@pytest.fixture(params=["sha1", "sha256"])
def member(request, tmp_path):
    member = use_reftable(Member(tmp_path / "home"), request.param)
    member.write_global(BASICS)
    member.remote = member.home / "remote/shop.git"
    member.git(member.home, "init", "-q", "--bare", member.remote)
    member.repo = member.repository("shop", member.remote, {"src/tax.py": "RATE = 19\n", "src/cart.py": "ITEMS = []\n"})
    member.in_repo("push", "-q", "-u", "origin", "main")
    assert member.in_repo("rev-parse", "--show-ref-format", "--show-object-format") == f"reftable\n{request.param}"
    member.do("init", "--no-marker")
    return member


def published(member):
    return member.git(member.remote, "show", "main:.claude/memory/agents.md")


@pytest.mark.parametrize("has_hook", [False, True])
def test_a_sync_commits_on_top_of_the_remote_and_not_of_the_users_work(member, has_hook):
    if has_hook:
        member.hook("pre-commit", "git diff --cached --name-only >> ~/staged")
    member.bridge("init")
    member.do("add", "Deploy with make ship.")
    member.sync()
    assert member.in_repo("rev-parse", "HEAD") == member.git(member.remote, "rev-parse", "main")

    member.commit(member.repo, {"draft.py": "unpushed"})
    write(member.home / "staged")
    before = member.in_repo("show-ref", "--head", "--heads")
    member.do("add", "The port is 8080.")
    member.sync(status=None)

    assert "The port is 8080." in published(member)
    assert "draft.py" not in member.git(member.remote, "ls-tree", "main")
    assert member.in_repo("show-ref", "--head", "--heads") == before
    staged = (member.home / "staged").read_text()
    assert (".claude/memory/agents.md" in staged) == has_hook
    assert "draft.py" not in staged


@pytest.mark.parametrize("operation", ["cherry-pick", "revert"])
def test_a_sync_leaves_the_checkout_alone_in_the_middle_of_an_operation(member, operation):
    for rate in (20, 21):
        member.commit(member.repo, {"src/tax.py": f"RATE = {rate}\n"})
    member.in_repo("push", "-q")
    member.bridge("init")
    member.in_repo(operation, "HEAD^", status=1)
    member.in_repo("checkout", "HEAD", "--", "src/tax.py")
    head = member.in_repo("rev-parse", "HEAD")
    member.do("add", "The port is 8080.")

    assert f"a {operation} is under way" in member.sync(status=None).text
    assert member.in_repo("rev-parse", "HEAD") == head


def test_a_worktree_has_the_project_and_only_what_is_gone_is_stale(member):
    member.do("add", "Rates are in `src/tax.py`.")
    member.do("add", "Never reorder items when editing `src/cart.py`, since invoices depend on it.")
    member.in_repo("worktree", "add", "-q", "../side")
    member.in_repo("mv", "src/tax.py", "src/vat.py")
    member.in_repo("commit", "-q", "-m", "Rename")

    assert member.project_at(member.home / "side") == member.project_at(member.repo)
    said = member.do("check", status=1).out
    assert "src/vat.py" in said
    assert "cart.py" not in said
    member.pools("check", cwd=member.home / "side")


def test_a_bare_clones_main_worktree_is_the_one_with_the_default_branch(member):
    store = member.home / "store"
    member.git(member.home, "clone", "-q", "--bare", member.remote, store / ".bare")
    member.git(store / ".bare", "remote", "remove", "origin")
    for arguments in (["../a-feature"], ["--detach", "../b-detached"], ["-b", "old", "../trunk"]):
        member.git(store / ".bare", "worktree", "add", "-q", *arguments)
    member.git(store / "trunk", "switch", "-q", "main")
    member.git(store / "b-detached", "switch", "-q", "--ignore-other-worktrees", "main")
    member.git(store / "b-detached", "switch", "-q", "--detach")
    member.commit(store / "trunk", {".hermes-project": '{"name": "from-trunk"}'})

    assert "from-trunk" in member.pools("status", cwd=store / "a-feature", status=None).out


def test_a_session_in_a_worktree_gets_the_project_and_a_note_on_what_is_gone(host):
    use_reftable(host, "sha256")
    shop = host.repository("shop", files={"src/tax.py": "RATE = 19\n", "src/cart.py": "ITEMS = []\n"})
    host.pools("init", "--no-marker", cwd=shop)
    for fact in ("Rates are in src/tax.py.", "Never reorder items when editing src/cart.py."):
        host.pools("add", fact, cwd=shop)
    host.git(shop, "worktree", "add", "-q", "../side")
    side = host.home / "side"
    host.pools("check", cwd=side)
    host.git(side, "rm", "-q", "src/tax.py")

    lines = host.chat(side).block.splitlines()
    assert "Never reorder items when editing src/cart.py." in lines
    [noted] = [line for line in lines if "out of date" in line]
    assert "src/tax.py" in noted
