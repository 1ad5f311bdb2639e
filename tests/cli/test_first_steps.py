"""The guided pass after `setup`."""

import pytest

from tests.harness import transcripts
from tests.harness.machine import HERMES, HERMES_PYTHON, PROGRAM, files_in, write
from tests.harness.team import Member
from tests.harness.terminal import Terminal

GENERAL, ABOUT_SHOP = "The laptop runs Debian.", "The shop-web project deploys on Fridays."
REMEMBERED = "Run the tests before a release."
WHEN_FULL, SCAN, TRIAGE = "[Y/n]", "Register 2 projects? [y/N]", "or [q]uit?"
BUDGET = "Give each project 8,000 characters? [y/N]"
IMPORT, CONNECT = "Import them? [y/N]", "Connect Claude Code? [y/N]"


@pytest.fixture
def newcomer(tmp_path):
    """Each step has something to offer."""
    user = Member(tmp_path / "home")
    (user.bin / "hermes").unlink()
    user.repo = user.repository("code/shop-web")
    user.repository("code/blog")
    user.write_global(GENERAL, ABOUT_SHOP)
    user.auto_memory({"feedback_tests.md": f"{REMEMBERED}\n"})
    return user


def all_but_the_installation(user):
    ours = ("hermes/plugins/", "hermes/config.yaml", "hermes/plugin-data/hermes-pools/terms.json")
    return {path: data for path, data in files_in(user.home).items() if data and not path.startswith(ours)}


def set_up(user, *answers, flags=(), cwd=None):
    with Terminal(user, PROGRAM, "setup", *flags, cwd=cwd) as terminal:
        for question, answer in answers:
            terminal.answer(question, answer)
        assert terminal.finish() == 0, terminal.text
    return terminal.text


def test_each_step_shows_its_preview_before_it_changes_anything(newcomer):
    with Terminal(newcomer, PROGRAM, "setup") as terminal:
        terminal.answer(WHEN_FULL, "")
        terminal.answer(BUDGET, "")
        for preview, question, yes in (
            ("  ~/code/shop-web\n", SCAN, "y"),
            ("-> shop-web, by", TRIAGE, "a"),
            (f"  + {REMEMBERED}", IMPORT, "y"),
            ("  ~/.claude/settings.json (new)\n    added to hooks.SessionStart", CONNECT, "y"),
        ):
            terminal.wait_for(preview)
            terminal.until(lambda question=question: question in terminal.text)
            done = [
                (newcomer.repo / ".hermes-project").exists(),
                ABOUT_SHOP not in (newcomer.memories / "MEMORY.md").read_text(),
                REMEMBERED in str(files_in(newcomer.memories)),
                (newcomer.home / ".claude/settings.json").exists(),
            ]
            assert done == [step < (SCAN, TRIAGE, IMPORT, CONNECT).index(question) for step in range(4)]
            terminal.answer(question, yes)
        assert terminal.finish() == 0
    assert (newcomer.texts("global"), newcomer.texts("shop-web")) == ([GENERAL], [ABOUT_SHOP, REMEMBERED])
    assert "is already connected" in newcomer.pools("connect").out


@pytest.mark.parametrize(("answer", "budget"), [("y", "8000"), ("", "2500")])
def test_the_first_setup_offers_a_roomy_budget_with_its_cost(machine, answer, budget):
    assert "about 2,000 tokens" in set_up(machine, (WHEN_FULL, ""), (BUDGET, answer))
    assert machine.pools("config", "project_max_chars").out == f"{budget}\n"
    assert "8,000" not in set_up(machine)


def test_enter_declines_every_step(newcomer):
    newcomer.pools("init", newcomer.repo)
    newcomer.pools("status")  # Any reader starts our record of what Hermes has in MEMORY.md.
    before = all_but_the_installation(newcomer)
    set_up(newcomer, *((question, "") for question in (WHEN_FULL, BUDGET, SCAN, TRIAGE, IMPORT, CONNECT)))
    assert all_but_the_installation(newcomer) == before


def test_without_a_terminal_the_steps_are_only_named(newcomer):
    before = all_but_the_installation(newcomer)
    said = newcomer.run(PROGRAM, "setup").out
    assert all(
        f"hermes-pools {step}" in said
        for step in ("config project_max_chars 8000", "init --scan", "triage", "import", "connect")
    )
    assert all_but_the_installation(newcomer) == before
    set_up(newcomer, (WHEN_FULL, ""), (BUDGET, ""), (SCAN, "n"), (CONNECT, "n"))


def test_a_step_with_nothing_to_do_is_not_offered(machine):
    machine.configure(memory={"project_max_chars": 2500})
    machine.project("shop")
    machine.pools("init", machine.repository("code/blog"), machine.repository("code/left"))
    machine.pools("unlink", cwd=machine.home / "code/left")
    machine.repository(".cache/tool")
    machine.write_global(GENERAL)
    assert "[y/N]" not in set_up(machine, (WHEN_FULL, ""))


def test_each_folder_of_projects_is_a_question_of_its_own(machine):
    trial, *wanted = map(machine.repository, ("Downloads/trial", "src/acme/shop", "blog", "notes"))
    set_up(
        machine, (WHEN_FULL, ""), (BUDGET, ""), ("Register 1 project?", "n"), ("Register 1 project?", "y"), (SCAN, "y")
    )
    assert [machine.project_at(folder) for folder in (trial, *wanted)] == [None, "shop", "blog", "notes"]


def test_several_sources_are_listed_first_and_each_is_then_decided(newcomer):
    newcomer.pools("init", "--scan", "code", "--yes")
    write(newcomer.repo / "AGENTS.md", "- The agents read this file anyway.\n")
    write(newcomer.home / ".gemini/tmp/shop/.project_root", str(newcomer.repo))
    write(newcomer.home / ".gemini/tmp/shop/memory/MEMORY.md", "- Never edit a merged migration.\n")
    newcomer.write_global(GENERAL)
    answers = (
        (WHEN_FULL, ""),
        (BUDGET, ""),
        ("Look at each, and decide? [y/N]", "y"),
        (IMPORT, "n"),
        (IMPORT, "y"),
        (CONNECT, ""),
    )
    said = set_up(newcomer, *answers, cwd=newcomer.repo)
    assert '  1 fact for "shop-web" from Claude Code\n  1 fact for "shop-web" from Gemini CLI\n' in said
    assert "AGENTS.md" not in said
    assert newcomer.texts("shop-web") == ["Never edit a merged migration."]


def test_a_step_that_fails_stops_no_other(newcomer):
    write(newcomer.memories / "MEMORY.md", b"caf\xe9")
    write(newcomer.home / ".claude/settings.json", "{")
    newcomer.folder(".codex")
    said = set_up(newcomer, (WHEN_FULL, ""), (BUDGET, ""), (SCAN, "y"), ("Connect Codex? [y/N]", "y"))
    assert "Cannot read ~/hermes/memories/MEMORY.md" in said
    assert "Cannot read ~/.claude/settings.json" in said
    assert "Codex is now connected" in said


@pytest.mark.parametrize("stop", [Terminal.interrupt, Terminal.end_input])
def test_stopping_keeps_what_is_done_and_names_what_is_left(newcomer, stop):
    with Terminal(newcomer, PROGRAM, "setup") as terminal:
        terminal.answer(WHEN_FULL, "")
        terminal.answer(BUDGET, "")
        terminal.answer(SCAN, "y")
        terminal.wait_for(TRIAGE)
        stop(terminal)
        terminal.wait_for("hermes-pools connect")
        assert terminal.finish() == 2
    assert terminal.text.endswith("Stopped.\n")
    assert (newcomer.project_at(newcomer.repo), newcomer.texts("global")) == ("shop-web", [GENERAL, ABOUT_SHOP])
    assert "is already installed" in newcomer.pools("setup").out


def test_setup_after_an_upgrade_asks_nothing(newcomer):
    set_up(newcomer, (WHEN_FULL, ""), (BUDGET, ""), (SCAN, ""), (CONNECT, ""))
    write(newcomer.hermes_home / "plugins/hermes-pools/earlier.py", "")
    assert set_up(newcomer).count("hermes-pools") == 0
    assert not (newcomer.hermes_home / "plugins/hermes-pools/earlier.py").exists()


def test_the_pass_stays_in_its_profile_and_leaves_another_profiles_agent_alone(newcomer):
    newcomer.pools("connect", "claude")
    newcomer.folder("hermes/profiles/work")
    set_up(newcomer, (WHEN_FULL, ""), (BUDGET, ""), (SCAN, "y"), (IMPORT, "y"), flags=["-p", "work"])
    assert REMEMBERED in newcomer.pools("-p", "work", "show", "shop-web").out
    assert "shop-web" not in newcomer.pools("list").out


def test_inside_hermes_a_missing_library_ends_only_its_step(host):
    if any(HERMES_PYTHON.parents[1].glob("lib/*/site-packages/mcp")):
        pytest.skip("this Hermes has mcp")
    shop = host.repository("code/shop")
    host.folder(".claude")
    with Terminal(host, HERMES, "pools", "setup") as terminal:
        terminal.answer(WHEN_FULL, "")
        terminal.answer(BUDGET, "")
        terminal.answer("Register 1 project?", "y")
        terminal.wait_for("needs the Python package mcp")
        terminal.wait_for("hermes pools connect")
        assert terminal.finish() == 0
    assert host.project_at(shop) == "shop"
    assert not (host.state / "launcher").exists()


def test_past_conversations_are_offered_and_not_sent_unasked(machine):
    transcripts.codex(machine.home, machine.project("shop"), "one", [("Use pnpm.", "Fine.")])
    with Terminal(machine, PROGRAM, "setup") as terminal:
        while "Learn from them?" not in terminal.text[terminal.seen :]:
            terminal.until(lambda: terminal.text[terminal.seen :].endswith("] "))
            if "Learn from them?" not in terminal.text:
                terminal.answer("] ", "")
        assert '1 conversation in "shop"' in terminal.text
        terminal.answer("Learn from them?", "")
        terminal.wait_for("Nothing was sent")
