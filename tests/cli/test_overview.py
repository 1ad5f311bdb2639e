"""`hermes-pools` without a command."""

import shlex

import pytest

from tests.harness import transcripts
from tests.harness.machine import HERMES, PROGRAM, write
from tests.harness.team import Member
from tests.harness.terminal import Terminal

FACT = "Deploy with the blue script."


@pytest.fixture
def user(tmp_path):
    user = Member(tmp_path / "home")
    (user.bin / "hermes").unlink()
    user.pools("setup")
    return user


@pytest.fixture
def shop(user):
    user.repo = user.repository("code/shop", files={"src/cart.py": ""})
    user.do("init")
    user.do("add", FACT)
    return user.repo


def overview(user, cwd=None, *flags):
    with Terminal(user, PROGRAM, *flags, cwd=cwd) as terminal:
        assert terminal.finish() == 0, terminal.text
    assert terminal.text.count("Next:") <= 1
    return terminal.text


def step(user, cwd=None):
    return overview(user, cwd).rpartition("\n\n")[2].strip()


def follow(user, cwd, said, *more):
    user.pools(*shlex.split(said.rpartition("Next: hermes-pools ")[2]), *more, cwd=cwd)


def test_it_shows_this_projects_memory_and_no_others(user, shop):
    user.project("blog", "The blog is static.")
    user.do("add", "--archive", "An old fact.")
    user.pools("add", "--project", "blog", "x" * 2400)
    said = overview(user, shop / "src")
    assert "PROJECT MEMORY: shop [1% -- 28/2,500 chars] + 1 archived" in said
    assert FACT in said and "blog" not in said
    assert said.endswith("Nothing needs your attention. To see the commands: hermes-pools --help\n")
    assert step(user).startswith('Pool "blog": 96% full.')


def test_without_a_terminal_it_is_the_help_and_a_failure(user, shop):
    said = user.run(PROGRAM, cwd=shop, status=2)
    assert (said.out, said.err) == ("", user.run(PROGRAM, "--help").out)
    with Terminal(user, "sh", "-c", f"{PROGRAM} >out", cwd=shop) as terminal:
        assert terminal.finish() == 2
    with Terminal(user, PROGRAM, "bridge", cwd=shop) as terminal:
        assert (terminal.finish(), "bootstrap" in terminal.text) == (2, True)


def test_following_each_step_leads_a_newcomer_to_the_end(user):
    user.pools("setup", "--remove")
    user.repo = user.repository("code/shop-web")
    user.write_global("The laptop runs Debian.", "The shop-web project deploys on Fridays.")
    user.folder(".codex")
    for cwd, expected, more in (
        (user.home, "setup", []),
        (user.home, f"init --scan {user.home}/code", ["--yes"]),
        (user.repo, "triage", ["--apply"]),
        (user.repo, "connect codex", []),
    ):
        said = step(user, cwd)
        assert said.endswith(f"\nNext: hermes-pools {expected}")
        follow(user, cwd, said, *more)
    assert step(user, user.repo).startswith("Nothing needs your attention.")
    assert step(user).endswith("Next: hermes-pools list")


def test_a_repository_is_made_a_project_at_its_top_unless_it_was_unlinked(user, shop):
    blog = user.repository("code/my blog", files={"posts/one.md": ""})
    assert step(user, blog).endswith("\nNext: hermes-pools init")
    follow(user, blog / "posts", step(user, blog / "posts"))
    assert user.project_at(blog) == "my blog"
    user.pools("unlink", cwd=blog)
    assert "Next: hermes-pools init" not in overview(user, blog)


def test_an_empty_pool_gets_what_another_agent_remembers_and_looking_claims_nothing(user):
    user.repo = user.folder("code/shop", marker="")
    assert step(user, user.repo).endswith("Next: hermes-pools add TEXT")
    user.auto_memory({"feedback_tests.md": "Run the tests first.\n"})
    assert step(user, user.repo) == "Claude Code remembers 1 fact about this project.\nNext: hermes-pools import claude"
    assert "shop" not in user.pools("list").out


def test_the_most_urgent_comes_first(user, shop):
    user.folder(".claude")
    assert step(user, shop).endswith("Next: hermes-pools connect claude")
    user.do("add", "The cart is in src/cart.py.")
    user.in_repo("rm", "-q", "src/cart.py")
    user.in_repo("commit", "-qm", "Drop the cart")
    assert step(user, shop).endswith("1 entry may be out of date.\nNext: hermes-pools check --project shop")
    user.do("add", "x" * 2400)
    assert "% full." in step(user, shop)
    write(user.hermes_home / "plugins/hermes-pools/earlier.py", "")
    assert step(user, shop).endswith("Next: hermes-pools setup")
    write(user.memories / "projects/shop.json", "{")
    assert step(user, shop).startswith("Cannot read ~/hermes/memories/projects/shop.json")


def test_broken_settings_of_opencode_do_not_stop_the_overview(user, shop):
    write(user.home / ".config/opencode/opencode.json", "{")
    assert step(user, shop).endswith("Next: hermes-pools connect opencode")


def test_a_teammates_change_waits(team):
    one, two = team.member("one"), team.member("two")
    two.pools("setup")
    one.do("add", FACT)
    one.sync()
    two.sync()
    assert step(two, two.repo).endswith("waiting for your approval.\nNext: hermes-pools pending --project shop")


def test_full_global_memory_leads_to_triage_only_if_that_would_move_something(user, shop):
    user.write_global("x" * 2100)
    assert step(user, shop).endswith("Next: hermes-pools edit --global")
    user.write_global("x" * 2100, "The code in ~/code/shop needs Go.")
    assert step(user, shop).endswith("% full.\nNext: hermes-pools triage")


def test_memory_that_is_turned_off_is_the_step(user, shop):
    user.configure(memory={"memory_enabled": False}, plugins={"enabled": ["hermes-pools"]})
    assert step(user, shop).startswith("memory.memory_enabled is off")


def test_a_broken_marker_is_the_step(user):
    assert ".hermes-project" in step(user, user.folder("code/shop", marker="{"))


def test_a_fact_cannot_drive_the_terminal(user, shop):
    write(user.memories / "projects/shop.json", '["a\\u001b]0;title\\u0007"]')
    said = overview(user, shop)
    assert "title" in said and not set(said) & set("\x1b\x07")


def test_inside_hermes_it_is_the_same(host):
    shop = host.project("shop", FACT)
    host.folder(".claude")
    write(host.home / ".codex/config.toml", 'model = "big"\n')
    with Terminal(host, HERMES, "pools", cwd=shop) as terminal:
        assert terminal.finish() == 0
    assert FACT in terminal.text
    assert terminal.text.endswith("Next: hermes pools connect claude codex\n")


def test_ten_unread_conversations_are_worth_learning_from(user, shop):
    for number in range(10):
        assert "learn" not in str(step(user, shop))
        transcripts.codex(user.home, shop, str(number), [("Use pnpm.", "Fine.")])
    assert "hermes-pools learn" in str(step(user, shop))
