"""Claude Code's rules: the facts in the file itself, and a rule for each list of paths."""

import pytest
from ruamel.yaml import YAML

from hermes_pools.base.agents import described
from hermes_pools.bridge import layout
from hermes_pools.bridge.files import markdown
from hermes_pools.bridge.pages.content import claude_glob
from hermes_pools.pools.entries import Entry
from hermes_pools.projects.instruction_files import pages_at_start, stands_in
from tests.bridge.test_machines import FACT
from tests.harness.machine import write
from tests.harness.team import Team

RULES = layout.RULES_FILE


def upstream(team, path=RULES):
    return team.at_remote("show", f"main:{path}") + "\n"


def path_rules(team):
    return [path for path in team.files() if path.startswith(layout.PATH_RULES)]


def assert_idle(team, *members):
    tip = team.tip()
    for member in members:
        member.sync()
    assert team.tip() == tip


def delete_upstream(team, path):
    team.outsider.in_repo("pull", "-q")
    team.outsider.in_repo("rm", "-q", path)
    team.outsider.in_repo("commit", "-qm", "delete")
    team.outsider.in_repo("push", "-q")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Pin @types/node.", "Pin `@types/node`."),
        ("Keep <!-- this -->", "Keep `<!--` this -->"),
        ("# not a title", "`#` not a title"),
        ("a\n---\npaths: x", "a\n  `---`\n  paths: x"),
        ("a ` b", "a `` ` `` b"),
        (r"C:\new, `@x` and a@example.org", r"C:\new, `@x` and a@example.org"),
    ],
)
def test_code_spans_make_a_text_safe_and_can_be_taken_off(text, shown):
    assert markdown.bullet(text) == f"- {shown}"
    assert markdown.unquoted(shown.replace("\n  ", "\n"), text) == text


@pytest.mark.parametrize(
    ("pattern", "folder", "glob"),
    [
        ("*.sql", ".", "**/*.sql"),
        ("docs/", ".", "**/docs/**"),
        ("/build", ".", "/build"),
        ("src/billing/", ".", "src/billing/**"),
        ("!old.sql", "packages/api", "!packages/api/**/old.sql"),
        ("/a,{b}---c", "app/[id]", "app/?id?/a??b??--c"),
    ],
)
def test_patterns_become_globs_from_the_repositorys_root(pattern, folder, glob):
    assert claude_glob(pattern, folder) == glob


def test_the_rules_have_the_templates_text_and_point_to_the_rest(tmp_path):
    team = Team(tmp_path, {layout.TEMPLATE: "Be brief.\n\n@context.md\n<!-- BRIDGE:START -->\n<!-- BRIDGE:END -->\n"})
    one = team.member("one")
    one.sync()
    assert "Be brief.\n\n@../memory/context.md\n" in upstream(team)
    assert [name in upstream(team) for name in ("`context.md`", "`topics/`", "`archive/`")] == [True, False, False]
    one.auto_memory({"project_a.md": "A topic."})
    one.do("add", "--archive", "An old fact.")
    one.sync()
    assert [text in upstream(team) for text in ("`topics/`", "`archive/`", "An old fact.")] == [True, True, False]
    assert_idle(team, one)


@pytest.mark.parametrize("taking_back", [("remove",), ("private",), ("remove", "--purge")])
def test_what_is_taken_back_leaves_every_file(team, one, taking_back):
    one.do("add", "Queries use quillon.", "--path", '*: "a" #.sql')
    one.bridge("init", "--for", "codex")
    one.sync()
    [rule] = path_rules(team)
    assert YAML().load(upstream(team, rule).split("---")[1]) == {"paths": ['**/*: "a" #.sql']}
    assert_idle(team, one)
    for text in ("quillon", "make ship"):
        one.do(*taking_back, text)
    one.sync()
    assert (path_rules(team), one.in_repo("status", "--porcelain")) == ([], "")
    assert team.at_remote("grep", "-e", "quillon", "-e", "make ship", "main", status=1) == ""


def test_a_held_back_entry_gets_no_rule(team, one):
    one.do("add", "The staging password: plumtree99", "--path", "deploy/")
    one.sync(status=1)
    assert (path_rules(team), team.ever_had("plumtree")) == ([], False)


def test_a_deleted_rules_file_stays_deleted_and_removes_no_entry(team, one):
    one.do("add", "Queries are linted.", "--path", "*.sql")
    one.sync()
    delete_upstream(team, RULES)
    one.sync()
    assert (RULES in team.files(), path_rules(team), one.waiting()) == (False, [], [])
    assert_idle(team, one)


def test_text_around_the_block_stays(team, one):
    one.sync()
    team.push({RULES: f"Above.\n\n{upstream(team)}\nBelow.\n"})
    one.do("add", "More.")
    one.sync()
    text = upstream(team)
    assert (text.startswith("Above.\n"), "- More.\n" in text, text.endswith("Below.\n")) == (True, True, True)


def test_an_import_follows_the_page_that_has_the_facts(team, one):
    one.sync()
    one.bridge("bootstrap")
    delete_upstream(team, RULES)
    one.sync()
    assert "@~/shop/.claude/memory/agents.md\n" in (one.home / ".claude/CLAUDE.md").read_text()


def has_anyway(agent, folder, text, *touched):
    files = described(agent).instruction_files
    return stands_in(lambda: pages_at_start(files, folder, [folder / each for each in touched]))(Entry(text=text))


def test_what_each_agent_has_loaded_already(one, monkeypatch):
    monkeypatch.setenv("HOME", str(one.home))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    odd = "# Pin @types/node <!-- ` \\@x\n```\n<<<<<<< HEAD\n```"
    one.do("add", odd)
    one.do("add", "Queries are linted.", "--path", "*.sql")
    one.sync()
    below = write(one.repo / "src/a.txt", "").parent

    def loaded(folder, text=FACT, *touched):
        agents = ("claude", "codex", "gemini", "opencode", None)
        return [agent for agent in agents if has_anyway(agent, folder, text, *touched)]

    assert loaded(below) == loaded(below, odd) == loaded(below, "Queries are linted.", "a.sql") == ["claude"]
    assert loaded(below, "New here.") == loaded(below, "Queries are linted.", "a.py") == loaded(one.home) == []
    one.bridge("init", "--for", "codex,gemini")
    one.sync()
    assert loaded(below) == loaded(below, odd) == ["claude", "codex", "gemini", "opencode"]
    for name in ("AGENTS.md", "GEMINI.md"):
        write(one.repo / name, b"\xff\x00\xfe")
    write(one.repo / RULES, "@../memory/agents.md\n")
    assert (loaded(one.repo), loaded(below)) == (["claude"], [])
    one.bridge("bootstrap")
    assert loaded(below) == loaded(one.home) == ["claude"]
