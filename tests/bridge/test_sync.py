"""The sync against real repositories in every state that a user's can be in."""

import shutil

import pytest

from hermes_pools.base import git
from hermes_pools.bridge import sync
from hermes_pools.bridge.git import checkout
from tests.harness.machine import PROGRAM, files_in, write


def users_state(member):
    views = (
        ["status", "--porcelain"],
        ["diff"],
        ["diff", "--cached"],
        ["stash", "list"],
        ["worktree", "list", "--porcelain"],
    )
    return [member.in_repo(*view) for view in views], files_in(member.repo)


def with_hooks(member, wanted):
    if wanted:
        member.hook("pre-commit", "exit 0")


def test_a_sync_publishes_once_and_then_has_nothing_to_say(team, one):
    assert "Published" in one.sync().out
    assert one.in_repo("rev-parse", "HEAD") == (tip := team.tip())
    assert one.in_repo("status", "--porcelain") == ""
    assert one.sync("--quiet", "--fix").text == ""
    assert team.tip() == tip
    assert one.in_repo("for-each-ref", "refs/hermes-pools") == ""


@pytest.mark.parametrize("hooks", [False, True])
def test_the_users_work_stays_as_it_was_and_none_of_it_is_pushed(team, one, hooks):
    one.commit(one.repo, {"unpushed.txt": "MINE"})
    write(one.repo / "README.md", "MINE stashed")
    one.in_repo("stash")
    for name in ("README.md", "staged.txt", "untracked.txt", ".claude/memory/draft.md", ".claude/memory/context.md"):
        write(one.repo / name, "MINE")
    one.in_repo("add", "staged.txt")
    with_hooks(one, hooks)
    before, index = users_state(one), (one.repo / ".git/index").read_bytes()

    assert "git pull --rebase" in one.sync().out
    assert (one.repo / ".git/index").read_bytes() == index
    assert users_state(one) == before
    assert "make ship" in team.published()
    assert not team.ever_had("MINE")
    one.in_repo("pull", "--rebase", "--autostash")


def test_a_fast_forward_keeps_staged_and_unstaged_work(team, one):
    one.in_repo("config", "merge.autoStash", "true")
    write(one.repo / "staged.txt", "MINE")
    one.in_repo("add", "staged.txt")
    write(one.repo / "README.md", "MINE")
    one.sync()
    assert one.in_repo("rev-parse", "HEAD") == team.tip()
    assert one.in_repo("status", "--porcelain") == " M README.md\nA  staged.txt"


@pytest.mark.parametrize("export", [False, True])
@pytest.mark.parametrize("unpushed", [False, True])
def test_the_users_own_pull_works_afterwards(team, one, export, unpushed):
    for round_ in ("first", "second"):
        if unpushed:
            one.commit(one.repo, {round_: "mine"})
        one.do("add", f"The {round_} fact.")
        if export:
            one.bridge("export")
            one.do("add", f"After the {round_} export.")
        one.sync()
        one.in_repo("pull", "--rebase")
        assert one.in_repo("status", "--porcelain") == ""
        assert (one.repo / ".claude/memory/agents.md").read_text() == team.published() + "\n"


def test_the_remote_moved_on_in_a_file_that_is_dirty_here(team, one):
    team.push({"README.md": "theirs"})
    write(one.repo / "README.md", "mine")
    before = users_state(one)
    one.sync()
    assert users_state(one) == before
    assert "make ship" in team.published()
    assert team.at_remote("show", "main:README.md") == "theirs"


@pytest.mark.parametrize("state", ["feature branch", "worktree", "detached", "rebase", "merge"])
def test_it_publishes_to_the_chosen_branch_whatever_is_checked_out(team, one, state):
    one.in_repo("checkout", "-b", "feature")
    one.commit(one.repo, {"README.md": "MINE feature"})
    folder = one.repo
    if state == "worktree":
        one.in_repo("worktree", "add", "-b", "other", folder := one.home / "other")
    elif state == "detached":
        one.in_repo("checkout", "--detach")
    elif state in ("rebase", "merge"):
        one.in_repo("checkout", "main")
        one.commit(one.repo, {"README.md": "MINE main"})
        one.in_repo(state, "feature", status=1)
    before = users_state(one)
    assert "Published" in one.bridge("sync", cwd=folder).out
    assert users_state(one) == before
    assert team.at_remote("branch", "--format=%(refname:short)") == "main"
    assert not team.ever_had("MINE")


def test_a_held_index_lock_is_waited_for_and_never_removed(team, one, mocker):
    mocker.patch.object(checkout, "INDEX_WAIT_SECONDS", 0.2)
    lock = write(one.repo / ".git/index.lock")
    assert "another git holds" in one.sync().out
    lock.unlink()
    one.sync()
    assert one.in_repo("rev-parse", "HEAD") == team.tip()


@pytest.mark.parametrize("hook", ["pre-commit", "commit-msg", "pre-push"])
def test_a_hook_can_refuse_and_the_next_run_finishes_the_job(team, one, hook):
    path = one.hook(hook, "echo not today; exit 1")
    before = users_state(one), team.tip()
    assert "not today" in one.sync(status=2).err
    assert (users_state(one), team.tip()) == before
    one.bridge("drift", status=1)
    path.unlink()
    one.sync()
    one.bridge("drift")


def test_hooks_see_our_files_staged_and_run_the_users_scripts_not_upstreams(team, one):
    team.push(
        {
            "check.sh": "git diff --cached --name-only >~/staged; git diff --name-only >~/unstaged; "
            "grep -q ship .claude/memory/agents.md"
        }
    )
    one.in_repo("pull")
    team.push({"check.sh": "touch ~/ran-unreviewed", "new.txt": "x"})
    one.hook("pre-commit", "sh ./check.sh", one.repo / ".githooks")
    one.hook("commit-msg", 'echo "Trailer: yes" >>"$1"', one.repo / ".githooks")
    one.in_repo("config", "core.hooksPath", ".githooks/hooks")
    one.sync()
    assert (one.home / "staged").read_text().split() == [name for name in team.files() if name.startswith(".claude")]
    assert (one.home / "unstaged").read_text() == ""
    assert not (one.home / "ran-unreviewed").exists()
    assert "Trailer: yes" in team.at_remote("log", "-1", "main")
    assert [path.name for path in (one.repo / ".git/hermes-pools").iterdir()] == ["sync.lock"]


def test_a_hook_that_adds_other_files_stops_the_sync(team, one):
    one.hook("pre-commit", "echo MINE >extra; git add extra")
    assert "a hook added extra" in one.sync(status=2).err
    assert not team.ever_had("MINE")


def test_a_hook_that_has_pushed_already_or_calls_us_back(team, one):
    one.hook("post-commit", f"{PROGRAM} bridge sync --all; git push -q origin HEAD:main")
    assert "Published" in one.sync().out
    assert team.at_remote("rev-list", "--count", "main") == "2"


@pytest.mark.parametrize("hooks", [False, True])
def test_signing_applies(team, one, hooks):
    signer = one.hook(
        "signer", 'cat >/dev/null; printf "\\n[GNUPG:] SIG_CREATED x\\n" >&2; echo "-----BEGIN PGP SIGNATURE-----"'
    )
    one.in_repo("config", "commit.gpgSign", "true")
    one.in_repo("config", "gpg.program", "false")
    with_hooks(one, hooks)
    assert "sign" in one.sync(status=2).err
    one.in_repo("config", "gpg.program", signer)
    one.sync()
    assert "gpgsig" in team.at_remote("cat-file", "commit", "main")


def test_a_protected_branch_is_not_retried_and_another_branch_works(team, one):
    one.hook("update", f'echo x >>{one.home}/tries; [ "$1" != refs/heads/main ]', team.remote)
    one.commit(one.repo, {"unpushed": "MINE"})
    assert "--branch" in one.sync(status=2).err
    assert (one.home / "tries").read_text() == "x\n"
    one.bridge("init", "--branch", "memory")
    one.sync()
    assert "make ship" in team.published(branch="memory")
    assert team.at_remote("rev-parse", "memory^") == team.tip()
    assert "Nothing to publish" in one.sync().out


@pytest.mark.parametrize("rivals", [2, 99])
def test_a_lost_race_is_retried_a_bounded_number_of_times(team, one, mocker, rivals):
    mocker.patch.object(sync.random, "uniform", return_value=0)
    rival = f"cd {team.outsider.repo}; unset GIT_DIR; git commit -q --allow-empty -m rival; git push -q"
    one.hook("pre-push", f"echo >>~/tries; [ $(wc -l <~/tries) -gt {rivals} ] || {{ {rival}; }}")
    said = one.sync(status=0 if rivals == 2 else 2).text
    assert len((one.home / "tries").read_text()) == min(rivals + 1, sync.ATTEMPTS)
    assert ("Published" in said) == (rivals == 2)


def test_success_is_reported_only_if_the_remote_has_the_commit(team, one):
    one.git(one.home, "clone", "--bare", team.remote, "elsewhere.git")
    one.in_repo("config", "remote.origin.pushurl", one.home / "elsewhere.git")
    one.bridge("init")
    assert "lacks the commit" in one.sync(status=2).err
    one.bridge("drift", status=1)


@pytest.mark.slow
def test_a_git_call_that_hangs_is_stopped(one, mocker):
    one.hook("pre-commit", "sleep 600")
    mocker.patch.object(git, "SECONDS", 3)
    assert "did not finish within 3 seconds" in one.sync(status=2).err


def test_unattended_it_never_asks_for_a_password(one):
    from http.server import BaseHTTPRequestHandler, HTTPServer
    from threading import Thread

    class Locked(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", "Basic")
            self.end_headers()

    asker = one.hook("asker", "touch ~/asked")
    with HTTPServer(("127.0.0.1", 0), Locked) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        one.in_repo("remote", "set-url", "origin", f"http://127.0.0.1:{server.server_port}/shop.git")
        said = one.bridge("sync", status=2, GIT_ASKPASS=str(asker)).err
        server.shutdown()
    assert "prompts disabled" in said
    assert not (one.home / "asked").exists()


@pytest.mark.parametrize(
    ("trouble", "message"),
    [("offline", "Cannot fetch"), ("ignored", "Git ignores"), ("filter", "git-crypt"), ("no remote", "has no remote")],
)
def test_trouble_gives_the_true_outcome_and_nothing_half_done(team, one, trouble, message):
    if trouble == "offline":
        one.in_repo("remote", "set-url", "origin", one.home / "unplugged")
    elif trouble == "no remote":
        one.in_repo("remote", "remove", "origin")
    else:
        files = (
            {".gitignore": ".claude/"} if trouble == "ignored" else {".gitattributes": ".claude/** filter=git-crypt"}
        )
        one.commit(one.repo, files)
    before = users_state(one), team.tip()
    assert message in one.sync(status=2).err
    assert (users_state(one), team.tip()) == before


@pytest.mark.parametrize("commits", [False, True])
def test_without_an_upstream_it_exports_but_pushes_nothing(one, commits):
    one.git(one.home, "init", "--bare", "empty.git")
    one.repo = one.clone("empty.git", "empty")
    if commits:
        one.commit(one.repo, {"a": "mine"})
    one.bridge("init")
    assert "git push -u origin main" in one.sync(status=2).err
    assert one.git(one.home / "empty.git", "for-each-ref") == ""
    one.bridge("export")
    assert "not committed" in one.bridge("drift", status=1).out


def test_no_push_stops_at_the_commit_and_the_next_sync_pushes_it(team, one):
    tip = team.tip()
    one.sync("--no-push")
    commit = one.in_repo("rev-parse", "HEAD")
    assert (team.tip(), one.in_repo("rev-parse", "HEAD^")) == (tip, tip)
    assert "not pushed" in one.bridge("drift", status=1).out
    one.bridge("sync", "--no-push", GIT_COMMITTER_DATE="2031-01-01T00:00:00Z")
    one.sync()
    assert team.tip() == one.in_repo("rev-parse", "HEAD") == commit


def test_an_unpushed_commit_does_not_publish_what_was_made_private_since(team, one):
    one.sync("--no-push")
    one.do("private", "make ship")
    write(one.repo / "staged", "mine")
    one.in_repo("add", "staged")
    one.sync()
    assert not team.ever_had("make ship")
    assert one.in_repo("rev-parse", "HEAD") == team.tip()
    assert one.in_repo("status", "--porcelain") == "A  staged"


def test_all_carries_on_past_a_repository_that_fails(team, one):
    gone = one.clone(team.remote, "another")
    one.bridge("init", cwd=gone)
    shutil.rmtree(one.repo)
    said = one.pools("bridge", "sync", "--all", "--quiet", status=2)
    assert "~/shop is no longer a git repository" in said.err
    assert said.out == ""
    assert "make ship" in team.published()


@pytest.mark.slow
def test_two_syncs_at_once_make_one_commit(team, one):
    running = [one.start(PROGRAM, "bridge", "sync", "--quiet", cwd=one.repo) for _ in range(3)]
    assert [(*process.communicate(), process.returncode) for process in running] == [("", "", 0)] * 3
    assert team.at_remote("rev-list", "--count", "main") == "2"


def test_git_variables_of_a_calling_hook_are_ignored(team, one):
    elsewhere = str(team.outsider.repo / ".git")
    one.bridge("sync", GIT_DIR=elsewhere, GIT_INDEX_FILE=f"{elsewhere}/index")
    assert one.in_repo("rev-parse", "HEAD") == team.tip() != team.outsider.in_repo("rev-parse", "HEAD")


def test_a_hook_finds_the_tools_that_git_ignores(team, one):
    one.commit(one.repo, {".gitignore": "node_modules/"})
    one.hook("lint", "exit 0", one.repo / "node_modules")
    one.hook("pre-commit", "./node_modules/hooks/lint")
    one.sync()
    assert (one.repo / "node_modules/hooks/lint").exists()


def test_a_formatting_hook_does_not_cause_a_commit_every_day(team, one):
    one.do("add", "Use *pnpm*.")
    one.hook("pre-commit", "f=.claude/memory/agents.md; sed -i.bak 's/[*]/_/g' $f; git add $f")
    one.sync()
    tip = team.tip()
    assert "_pnpm_" in team.published()
    assert one.sync("--quiet").text == ""
    assert team.tip() == tip
    one.bridge("drift")


def test_when_a_pull_would_stop_the_message_says_how_to_go_on(team, one):
    one.bridge("export")
    one.in_repo("add", ".")
    one.in_repo("commit", "-m", "export")
    one.do("add", "More.")
    remedy = one.sync().out.rpartition("then run: ")[2].strip().removesuffix(".")
    one.in_repo("pull", "--rebase", status=1)
    one.run("sh", "-c", remedy, cwd=one.repo, GIT_EDITOR="true")
    assert one.in_repo("rev-parse", "HEAD") == team.tip()

    team.push({".claude/memory/notes.md": "theirs"})
    write(one.repo / ".claude/memory/notes.md", "mine")
    one.do("add", "Still more.")
    assert "moved your own version of .claude/memory/notes.md aside" in one.sync().out


def test_a_new_branch_is_started_even_with_nothing_new_to_publish(team, one):
    one.sync()
    assert "will not see the memory on memory" in one.bridge("init", "--branch", "memory").out
    assert "Started the branch origin/memory" in one.sync().out
    assert team.at_remote("rev-parse", "memory") == team.tip()


def test_an_incoming_change_that_a_power_cut_has_left_empty_is_offered_again(one, two):
    two.do("add", "Tests need Postgres.")
    two.sync()
    one.sync()
    [path] = (one.memories / "pools/pending").glob("*/*.json")
    path.write_bytes(b"")
    one.sync()
    assert len(one.waiting()) == 1


def test_after_upstream_was_squashed_the_advice_for_the_local_branch_works(team, one):
    one.sync()
    squashed = team.at_remote("commit-tree", "main^{tree}", "-m", "All in one")
    team.at_remote("update-ref", "refs/heads/main", squashed)
    one.do("add", "Invoices are numbered by year.")

    said = one.sync().out

    assert "left as it is: it shares no history with upstream. The next `git pull --rebase` there brings it." in said
    one.in_repo("pull", "--rebase")
    assert "numbered by year" in (one.repo / ".claude/memory/agents.md").read_text()
