"""The real Claude Code, Codex, Gemini CLI and opencode after `connect`, against the scripted model."""

import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from tests.harness.agents import AGENTS, Agent, install_powershell
from tests.harness.machine import MCP_2_PROGRAM, PROGRAM, Machine, write
from tests.harness.model import save
from tests.harness.team import Team
from tests.harness.terminal import Terminal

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
    assert [script.seen(SCOPED, request) for request in (0, 1, 2)] == [0, 1, 1]
    assert script.seen("No project of that name")
    assert [script.seen(each) for each in ("Asciidoc", "Zorblatt", "Vexmoor", GLOBAL)] == [0] * 4
    assert machine.texts("shop")[-1] == "Staging listens on port 8100."
    assert f"  {name}  add  shop" in machine.pools("log", cwd=shop).out


@pytest.mark.parametrize("name", AGENTS)
def test_an_agent_gets_topics_and_facts_by_message_command_and_error(machine, shop, name):
    cued = {
        "Acme still depends on the SSE transport.": "delete old streaming code",
        "Tags are signed by the release job.": "git tag",
        "The cache folder has to be mounted first.": "cannot access vault",
    }
    for text, cue in cued.items():
        machine.pools("add", "--archive", text, "--topic", "pitfalls", "--when", cue, cwd=shop)
    machine.pools(
        "add", "--archive", "Tag it for Vexmoor.", "--private", "--topic", "odd", "--when", "git tag", cwd=shop
    )
    agent = connected(machine, name)
    script = agent.chat(
        shop,
        agent.running("cd src && LC_ALL=C git tag --list"),
        agent.running("ls vault"),
        agent.running("git tag"),
        agent.our_tool("memory_read", topic="Pitfalls"),
        flags=agent.may_run_commands,
        saying="Delete the old streaming code.",
    )
    seen = [[script.seen(text, request) for text in cued] for request in range(5)]
    assert seen == [[1, 0, 0], [1, 1, 0], [1, 1, 1], [1, 1, 1], [2, 2, 2]]
    assert [script.seen(each) for each in ("Archived topics: pitfalls (3), none (1", "Vexmoor", "fact from shop")] == [
        1,
        0,
        0,
    ]
    assert "from shop" not in script.output.out
    assert [each["way"] for each in machine.pools("why", "--json", cwd=shop).json["facts"]][-3:] == [
        "message",
        "command",
        "error",
    ]


@pytest.mark.parametrize("name", AGENTS)
def test_an_agent_goes_on_when_our_hook_fails(machine, shop, name):
    agent = connected(machine, name)
    write(machine.hermes_home / "config.yaml", "memory: [")
    assert agent.chat(shop, agent.running("echo fine$((1+1))"), flags=agent.may_run_commands).seen("fine2")


def test_claude_code_shows_the_line_in_a_terminal(machine, shop):
    machine.pools("add", "--archive", "Acme needs SSE.", "--when", "delete streaming", cwd=shop)
    first_run = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["none"]}}
    write(
        machine.home / ".claude.json",
        json.dumps({**first_run, "projects": {str(shop): {"hasTrustDialogAccepted": True}}}),
    )
    agent = connected(machine, "claude")
    with Terminal(machine, agent.program, cwd=shop, **agent.environment) as terminal:
        terminal.wait_for("❯")
        terminal.pause()
        terminal.type("delete the streaming")
        terminal.until(lambda: "1factfromshop:AcmeneedsSSE." in terminal.text.replace(" ", ""))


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
        assert script.seen(SCOPED) == 1, start


@pytest.mark.parametrize("name", WITH_HOOKS)
def test_a_resumed_session_has_each_fact_once(machine, shop, name):
    agent, tax = connected(machine, name), shop / "src/billing/tax.py"
    agent.chat(shop, agent.reading(tax))
    machine.pools("add", "Staging listens on port 8100.", cwd=shop)
    script = agent.chat(shop, agent.reading(write(tax.with_name("vat.py"), "RATE = 7\n")), flags=RESUME[name])
    assert [script.seen(each) for each in ("RATE = 19", FACT, SCOPED, "port 8100")] == [1, 1, 1, 1]


def test_claude_code_is_told_of_a_change_and_of_its_undoing(machine, shop):
    agent = connected(machine, "claude")
    agent.chat(shop)
    for change in (["replace", "blue", "Deploy with the green script."], ["undo"]):
        machine.pools(*change, cwd=shop)
        script = agent.chat(shop, flags=RESUME["claude"])
    assert [script.seen(each) for each in (FACT, "green script", "has since been changed or removed")] == [2, 1, 2]


@pytest.mark.parametrize("name", AGENTS)
def test_after_a_resume_a_fact_that_came_with_a_message_is_there_once(machine, shop, name):
    machine.pools("add", "--archive", "Acme needs SSE.", "--when", "delete streaming code", cwd=shop)
    agent = connected(machine, name)
    for flags in ([], RESUME.get(name, ["--continue"])):
        assert agent.chat(shop, saying="Delete the streaming code.", flags=flags).seen("Acme needs SSE.") == 1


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


@pytest.mark.parametrize("name", AGENTS)
def test_an_agent_reads_and_writes_through_the_server_under_mcp_2(machine, shop, name):
    agent = Agent(machine, name)
    machine.run(MCP_2_PROGRAM, "connect", name)
    script = agent.chat(shop, agent.our_tool("memory_write", action="add", content="Staging is on 8100."))
    assert (script.seen(FACT), machine.texts("shop")[-1]) == (1, "Staging is on 8100.")


@pytest.mark.parametrize("program", [PROGRAM, MCP_2_PROGRAM], ids=["mcp 1", "mcp 2"])
def test_claude_code_follows_the_users_cd_and_not_the_models(machine, shop, program):
    blog = machine.project("blog", "Posts are in Asciidoc.")
    first_run = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["none"]}}
    trusted = {str(folder): {"hasTrustDialogAccepted": True} for folder in (shop, blog)}
    write(machine.home / ".claude.json", json.dumps({**first_run, "projects": trusted}))
    agent = Agent(machine, "claude")
    machine.run(program, "connect", "claude")

    def saving(text):
        return agent.our_tool("memory_write", action="add", content=text)

    there_and_back = [("Bash", {"command": "cd ../blog"}), saving("Of shop."), ("Bash", {"command": "cd ../shop"})]
    before, after = machine.model.script(*there_and_back), machine.model.script(saving("Of blog."))
    flags = ("--permission-mode=default", "--allowedTools=Bash", "--add-dir", blog)
    with Terminal(machine, agent.program, *flags, cwd=shop, **agent.environment) as terminal:
        for shown, typed in [("❯", before.prompt), ("Done.", "/cd ../blog"), ("Moved", after.prompt)]:
            terminal.wait_for(shown)
            terminal.pause()
            terminal.type(typed)
        terminal.until(lambda: len(after.requests) == 2)
    assert (before.seen("Asciidoc"), after.seen("Asciidoc", 0), after.seen("Asciidoc")) == (0, 1, 1)
    assert (machine.texts("shop")[-1], machine.texts("blog")) == ("Of shop.", ["Posts are in Asciidoc.", "Of blog."])


def test_in_a_bridged_repository_claude_code_has_a_files_fact_once_whatever_touches_it(tmp_path, model):
    one = Team(tmp_path).member("one", model=model)
    tax = fill(one, one.repo)
    one.sync()
    agent, edit = connected(one, "claude"), ("Bash", {"command": "sed -i s/19/7/ src/billing/tax.py"})
    for steps in ([edit], [("Bash", {"command": "cat src/billing/tax.py"})], [agent.reading(tax), edit]):
        assert agent.chat(one.repo, *steps, flags=["--allowedTools=Bash"]).seen(SCOPED) == 1, steps


def test_claude_code_runs_the_hook_that_connect_writes_for_powershell(machine, shop, windows):
    agent = Agent(machine, "claude")
    install_powershell(machine)
    machine.pools("connect", "claude")
    assert "$env:HERMES_HOME" in (machine.home / ".claude/settings.json").read_text()
    assert agent.chat(shop).seen(FACT) == 1


def codex_hooks(agent):
    """What Codex itself says of its hooks."""
    hello, home = {"clientInfo": {"name": "test", "version": "1"}}, agent.machine.home
    requests = [("initialize", hello), ("hooks/list", {"cwds": [str(home)]})]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([agent.program, "app-server"], cwd=home, env=agent.machine.environment, **pipes) as codex:
        for number, (method, params) in enumerate(requests):
            codex.stdin.write(json.dumps({"id": number, "method": method, "params": params}).encode() + b"\n")
            codex.stdin.flush()
            answer = next(each for each in map(json.loads, codex.stdout) if each.get("id") == number)
        codex.kill()
    return answer["result"]["data"][0]


@pytest.mark.parametrize("file", ["hooks.json", "config.toml"])
def test_a_codex_hook_that_the_user_adds_after_ours_stays_trusted(machine, shop, file):
    agent, config = Agent(machine, "codex"), machine.home / ".codex/config.toml"

    def add_to_config(text):
        write(config, f"{config.read_text()}\n{text}\n")

    if file == "config.toml":
        add_to_config('[[hooks.Stop]]\nhooks = [{type = "command", command = "true"}]')
    machine.pools("connect", "codex")
    if file == "config.toml":
        add_to_config('[[hooks.SessionStart]]\nhooks = [{type = "command", command = "echo mine"}]')
    else:
        hooks = json.loads(config.with_name(file).read_text())
        hooks["hooks"]["SessionStart"].append({"hooks": [{"type": "command", "command": "echo mine"}]})
        write(config.with_name(file), json.dumps(hooks))
    listed = codex_hooks(agent)
    assert listed["warnings"] == []
    for hook in listed["hooks"]:
        add_to_config(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"')
    assert agent.chat(shop).seen(FACT) == 1

    assert "stay trusted" in machine.pools("connect", "--remove").out
    trust = {hook["command"]: hook["trustStatus"] for hook in codex_hooks(agent)["hooks"]}
    assert (trust.pop("echo mine"), trust.keys() - {"true"}) == ("trusted", set())
    machine.pools("connect", "codex")
    assert {hook["trustStatus"] for hook in codex_hooks(agent)["hooks"]} == {"trusted"}


@pytest.mark.parametrize("name", AGENTS)
def test_an_agent_has_each_imported_fact_once_and_can_tidy(machine, shop, name):
    rules = {"AGENTS.md": "NEVER push to main.", "CLAUDE.md": "Sign each tag.", "GEMINI.md": "Lint before a commit."}
    for file, rule in rules.items():
        machine.pools("import", write(shop / file, f"## Rules\n\n- {rule}\n"), "--apply", cwd=shop)
    machine.pools("restore", "NEVER push", cwd=shop)  # It was archived, since Hermes loads AGENTS.md.
    agent = connected(machine, name)
    script = agent.chat(
        shop,
        agent.our_tool("memory_read", action="tidy"),
        agent.our_tool("memory_write", action="replace", old_text="whole cents", topic="money", when=["rounding"]),
    )
    assert [script.seen(rule, 0) for rule in rules.values()] == [1, 1, 1]
    assert (script.seen(SCOPED, 0), script.seen(SCOPED, 1), script.seen("Vexmoor")) == (0, 1, 0)
    assert SCOPED in machine.pools("show", "--topic", "money", cwd=shop).out
