"""What the real agents get on a teammate's clone, where nothing of ours is installed."""

import pytest

from tests.bridge.test_rules import has_anyway
from tests.harness.agents import Agent
from tests.harness.machine import write
from tests.harness.team import Member, Team

pytestmark = pytest.mark.slow

FACT = "Deploy with make ship."
FILES = dict.fromkeys(["src/a.txt", "src/db/x.sql", "src/db/old.sql", "api/build/b.txt", "api/x/build/c.txt"], "text\n")
TEMPLATE = "# Ours\n\nBe brief with reviews.\n\n<!-- BRIDGE:START -->\n<!-- BRIDGE:END -->\n"


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path, {**FILES, "key.md": "IMPORTED", ".claude/memory/templates/agents-template.md": TEMPLATE})


@pytest.fixture
def one(team):
    member = team.member("one")
    member.do("add", FACT)
    return member


def teammate(team, model, name):
    machine = Member(team.folder / "teammate", model)
    machine.repo = machine.clone(team.remote, "shop")
    return Agent(machine, name), machine.repo


def test_claude_code_gets_each_fact_once_in_any_folder_without_escapes(team, one, model):
    one.do("add", "Pin @types/node, see @../../key.md and keep <!-- x --> or a lone ` as is.")
    one.sync()
    claude, repo = teammate(team, model, "claude")

    def check(folder):
        script = claude.chat(folder)
        texts = (FACT, "Be brief with reviews.", "Pin `@types/node`, see `@../../key.md` and keep `<!--` x -->")
        assert [script.seen(text) for text in (*texts, "`context.md`", "IMPORTED")] == [1, 1, 1, 1, 0]

    check(repo)
    check(repo / "src/db")
    claude.machine.bridge("bootstrap")
    check(repo / "src/db")
    check(claude.machine.folder("elsewhere"))


@pytest.mark.parametrize("start", [".", "src"])
def test_claude_code_gets_a_scoped_fact_when_it_reads_a_matching_file(team, one, model, start):
    one.do("add", "Queries are linted.", "--path", "*.sql", "--path", "!old.sql")
    one.do("add", "Only the top build.", "--path", "/build/")
    one.pools("init", "--no-marker", cwd=one.repo / "api")
    one.pools("add", "Builds are generated.", "--path", "/build/", cwd=one.repo / "api")
    one.sync()
    claude, repo = teammate(team, model, "claude")

    def seen(*paths):
        steps = [claude.reading(repo / path) for path in paths]
        script = claude.chat(repo / start, *steps, flags=["--allowedTools=Read"])
        return [script.seen(text) for text in ("Queries are linted.", "Builds are generated.", "Only the top build.")]

    assert seen("src/a.txt", "src/db/old.sql", "api/x/build/c.txt") == [0, 0, 0]
    # Claude Code applies no rule to a file outside the folder that it was started in.
    assert seen("src/db/x.sql", "api/build/b.txt") == [1, int(start == "."), 0]


@pytest.mark.parametrize("name", ["codex", "gemini", "opencode"])
def test_another_agent_gets_the_facts_once_the_repository_is_set_up_for_it(team, one, model, name):
    one.bridge("init", "--for", name)
    one.sync()
    agent, repo = teammate(team, model, name)
    for folder in (repo, repo / "src/db"):
        assert agent.chat(folder).seen(FACT) == 1
        assert has_anyway(name, folder, FACT)
    assert agent.machine.in_repo("status", "--porcelain") == ""


def test_hermes_still_loads_an_agents_file_that_has_our_block(team, one, host):
    team.push({"AGENTS.md": "Tabs, never spaces.\n"})
    one.bridge("init", "--for", "codex")
    one.sync()
    folder = write(host.folder("work") / "AGENTS.md", team.at_remote("show", "main:AGENTS.md")).parent
    script = host.chat(folder)
    assert (script.seen("Tabs, never spaces."), script.seen(FACT)) == (1, 1)
