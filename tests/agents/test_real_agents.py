"""The real Claude Code, Codex, Gemini CLI and opencode after `connect`, against the scripted model."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from tests.harness.agents import AGENTS, Agent
from tests.harness.machine import PROGRAM, Machine, write
from tests.harness.model import save
from tests.harness.team import Team

FACT, SCOPED, GLOBAL = "Deploy with the blue script.", "Amounts are whole cents.", "The laptop runs Debian."
WITH_HOOKS = ("claude", "codex", "gemini")
RESUME = {"claude": ["--continue"], "codex": ["resume", "--last"], "gemini": ["--resume", "latest"]}


def connected(machine, name, *flags):
    agent = Agent(machine, name)
    machine.run(PROGRAM, "connect", name, *flags)
    return agent


def fill(machine, shop):
    machine.pools("add", FACT, cwd=shop)
    machine.pools("add", SCOPED, "--path", "src/billing/", cwd=shop)
    machine.pools("add", "The client is Zorblatt.", "--private", cwd=shop)
    machine.pools("add", "Bills go through Vexmoor.", "--private", "--path", "src/billing/", cwd=shop)
    return write(shop / "src/billing/tax.py", "RATE = 19\n")


@pytest.fixture
def machine(tmp_path, model):
    return Machine(tmp_path / "home", model)


@pytest.fixture
def shop(machine):
    folder = machine.repository("code/shop", files={".hermes-project": ""})
    fill(machine, folder)
    return folder


@pytest.mark.parametrize("name", AGENTS)
def test_an_agent_sees_its_projects_facts_once_and_saves_one(machine, shop, name):
    machine.project("blog", "Posts are in Asciidoc.")
    machine.write_global(GLOBAL)
    agent, tax = connected(machine, name), shop / "src/billing/tax.py"
    script = agent.chat(
        shop / "src",
        agent.reading(tax),
        agent.reading(write(tax.with_name("vat.py"), "RATE = 7\n")),
        agent.our_tool("memory_write", action="add", content="Staging listens on port 8100."),
        agent.our_tool("memory_read", project="blog"),
        agent.our_tool("memory_read", query="client bills Zorblat Posts laptop"),
        agent.our_tool("memory_read"),
    )
    assert [script.seen(FACT, request) for request in (0, -2, -1)] == [1, 1, 2]  # The last is the listing.
    assert [script.seen(SCOPED, request) for request in (0, 1, 2)] == ([0, 1, 1] if name in WITH_HOOKS else [0, 0, 0])
    assert script.seen("No project of that name")
    assert [script.seen(each) for each in ("Asciidoc", "Zorblatt", "Vexmoor", GLOBAL)] == [0] * 4
    assert machine.texts("shop")[-1] == "Staging listens on port 8100."
    assert f"  {name}  add  shop" in machine.pools("log", cwd=shop).out


@pytest.mark.parametrize("name", AGENTS)
def test_global_memory_arrives_after_connect_global_and_a_nested_project_has_its_own(machine, shop, name):
    machine.write_global(GLOBAL)
    machine.pools("add", "The boss is Drangle.", "--private", "--global")
    nested = machine.folder("code/shop/api", marker="")
    machine.pools("add", "Routes are versioned.", cwd=nested)
    script = connected(machine, name, "--global").chat(nested)
    assert [script.seen(each) for each in ("Routes are versioned.", FACT, GLOBAL, "Drangle")] == [1, 1, 1, 0]


@pytest.mark.parametrize("name", AGENTS)
def test_in_a_bridged_repository_each_fact_comes_once_from_any_folder(tmp_path, model, name):
    flags = [] if name == "claude" else ["--for", name]
    one = Team(tmp_path, {"docs/a.md": "text\n"}).member("one", *flags, model=model)
    tax = fill(one, one.repo)
    one.sync()
    assert FACT in (one.repo / ".claude/memory/agents.md").read_text()
    one.do("add", "Not synced yet.")
    agent = connected(one, name, "--global")
    for start in (".", "src", "docs") if name == "claude" else (".", "src"):
        script = agent.chat(
            one.repo / start, agent.reading(tax), flags=["--allowedTools=Read"] if name == "claude" else []
        )
        texts = (FACT, "Not synced yet.", "The laptop runs Debian", "RATE = 19", "Zorblatt", "Vexmoor")
        assert [script.seen(each) for each in texts] == [1, 1, 1, 1, 0, 0], start
        assert script.seen(SCOPED) == 1 or (name == "opencode" and not script.seen(SCOPED)), start


@pytest.mark.parametrize("name", WITH_HOOKS)
def test_a_resumed_session_has_each_fact_once(machine, shop, name):
    agent, tax = connected(machine, name), shop / "src/billing/tax.py"
    agent.chat(shop, agent.reading(tax))
    machine.pools("add", "Staging listens on port 8100.", cwd=shop)
    script = agent.chat(shop, agent.reading(write(tax.with_name("vat.py"), "RATE = 7\n")), flags=RESUME[name])
    assert [script.seen(each) for each in ("RATE = 19", FACT, SCOPED, "port 8100")] == [1, 1, 1, 1]


def test_claude_code_has_each_fact_once_after_a_compaction_in_a_fork_and_in_a_subagent(machine, shop):
    agent, tax = connected(machine, "claude"), shop / "src/billing/tax.py"
    agent.chat(shop, agent.reading(tax))
    machine.run(*agent.command("/compact", RESUME["claude"]), cwd=shop, **agent.environment)
    compacted = agent.chat(shop, agent.reading(write(tax.with_name("vat.py"), "RATE = 7\n")), flags=RESUME["claude"])
    subagent = machine.model.script(agent.reading(tax))
    delegating = ("Agent", {"description": "Look", "prompt": subagent.prompt, "subagent_type": "general-purpose"})
    fork = agent.chat(shop, delegating, flags=["--continue", "--fork-session"])
    assert [(each.seen(FACT), each.seen(SCOPED)) for each in (compacted, fork, subagent)] == [(1, 1)] * 3


def test_codex_has_each_fact_once_after_a_compaction(machine, shop):
    agent = connected(machine, "codex")
    script = agent.chat(shop, agent.reading(shop / "README.md"), flags=["-c", "model_auto_compact_token_limit=5"])
    assert (script.seen("A short summary."), script.seen(FACT)) == (1, 1)


@pytest.mark.parametrize("name", AGENTS)
def test_an_agent_takes_whole_what_it_is_given_of_a_large_pool(machine, shop, name):
    facts = [f"Note {number}: {'语😀<a ' * 10}end." for number in range(300)]
    write(machine.memories / "projects/shop.json", json.dumps(facts))
    script = connected(machine, name).chat(shop)
    request = json.dumps(script.requests[0], ensure_ascii=False).replace("&lt;", "<")
    shown, cut = re.findall(r"Note \d+: .*?end\.", request), re.search(r"(\d+) more entries did not fit", request)
    assert shown == facts[: 300 - int(cut[1] if cut else 0)]
    assert (len(shown) > 50, bool(cut)) == (True, name in ("claude", "codex"))


def test_two_agents_and_hermes_write_at_once_and_nothing_is_lost(host):
    shop, agents = host.project("shop"), [connected(host, name) for name in ("claude", "codex")]
    facts = {name: [f"Fact {number} from {name}." for number in range(8)] for name in ("claude", "codex", "hermes")}
    everyone = Barrier(3, timeout=120)

    def together(step):
        return lambda _: (everyone.wait(), step)[1]

    def agent_saves(agent):
        steps = (agent.our_tool("memory_write", action="add", content=fact) for fact in facts[agent.name])
        return agent.chat(shop, *map(together, steps))

    with ThreadPoolExecutor() as threads:
        runs = [threads.submit(agent_saves, agent) for agent in agents]
        host.chat(shop, *(together(save(fact)) for fact in facts["hermes"]))
        assert all(run.result().seen("Entry added.") == 8 for run in runs)
    assert sorted(host.texts("shop")) == sorted(fact for each in facts.values() for fact in each)
