"""Subagents, cron jobs, the background review, and several agents in one process."""

import json
import re
import threading

import pytest

from tests.harness.machine import HERMES, HERMES_PYTHON, write
from tests.harness.model import memory, memory_tool_of, save
from tests.harness.terminal import Terminal

AGENTS = """
import json, os, sys, threading
from agent.runtime_cwd import set_session_cwd
from hermes_cli.plugins import discover_plugins
from run_agent import AIAgent

def work(folder, prompt, options):
    set_session_cwd(folder)
    AIAgent(base_url=sys.argv[1], api_key="none", provider="custom", model="scripted", quiet_mode=True,
            **{"enabled_toolsets": ["memory"], **options}).run_conversation(prompt)

discover_plugins()
threads = [threading.Thread(target=work, args=job) for job in json.loads(sys.argv[2])]
for thread in threads: thread.start()
for thread in threads: thread.join()
os._exit(0)  # Hermes 0.22.2 may crash while Python shuts down.
"""


def run_agents(host, *jobs, name="agents.py"):
    program = write(host.home / name, AGENTS)
    host.run(HERMES_PYTHON, program, f"{host.model.url}/v1", json.dumps(jobs, default=str))


def test_two_sessions_on_threads_of_one_process_keep_apart(host):
    together = threading.Barrier(2, timeout=60)

    def at_once(step):
        return lambda _: (together.wait(), step)[1]

    scripts = {
        name: host.model.script(at_once(save(f"New in {name}.")), at_once(memory(action="list")))
        for name in ("shop", "blog")
    }
    run_agents(host, *[(host.project(name, f"Old in {name}."), script.prompt, {}) for name, script in scripts.items()])

    for name, other in (("shop", "blog"), ("blog", "shop")):
        assert scripts[name].results[1]["entries"] == host.texts(name) == [f"Old in {name}.", f"New in {name}."]
        assert f"in {other}." not in json.dumps(scripts[name].requests)


def test_an_agent_built_without_memory_and_a_batch_run_get_no_project(host):
    shop = host.project("shop", "A shop fact.")
    batch, without = host.model.script(), host.model.script()
    run_agents(host, (shop, batch.prompt, {"skip_memory": True}), name="batch_runner.py")
    host.write_global("A global fact.")
    run_agents(host, (shop, without.prompt, {"skip_memory": True, "enabled_toolsets": ["todo"]}))
    assert (batch.project, without.project) == (None, None)


def test_a_subagent_reads_its_parents_project(host):
    if re.search(r"v0\.1\d\..*Python: 3\.1[4-9]", host.hermes("--version").out, re.DOTALL):
        pytest.skip("this Hermes cannot start subagents on this Python")
    shop, _ = host.project("shop"), host.project("blog", "A blog fact.")
    child = host.model.script()
    parent = host.model.script(("delegate_task", {"goal": child.prompt}))
    with Terminal(host, HERMES, "chat", "-t", "memory,delegation,todo", cwd=shop) as terminal:
        terminal.wait_for("❯")
        terminal.type("/pools use blog")
        terminal.wait_for("From the next turn on")
        terminal.type(parent.prompt)
        terminal.until(lambda: child.requests)
    assert child.block == parent.block
    assert child.block.endswith("A blog fact.")


def test_a_cron_job_gets_its_workdirs_project_and_no_other(host):
    shop, blog = host.project("shop", "A shop fact."), host.project("blog")
    with_folder, without = host.model.script(save("From cron.")), host.model.script()
    for script, flags in ((with_folder, ["--workdir", shop]), (without, [])):
        created = host.hermes("cron", "create", "0 3 * * *", script.prompt, *flags)
        host.hermes("cron", "run", re.search(r"\b[0-9a-f]{12}\b", created.out)[0], cwd=blog)
    host.hermes("cron", "tick", cwd=blog)

    assert with_folder.block.endswith("A shop fact.")
    assert without.project is None
    # It may write only where Hermes gives cron jobs memory at all.
    may_write = memory_tool_of(with_folder.requests[0]) and with_folder.results[0]["success"]
    assert host.texts("shop") == ["A shop fact.", "From cron."][: 2 if may_write else 1]
    assert host.texts("global") == []


def test_the_background_review_may_add_but_its_removals_are_held(host):
    host.configure(memory={"nudge_interval": 1})
    shop = host.project("shop", "An old fact.")
    review = host.model.review = host.model.script(
        save("From the review."), memory(action="remove", old_text="old fact")
    )
    turn = host.model.script()
    with Terminal(host, HERMES, "chat", "-t", "memory", cwd=shop) as terminal:
        terminal.wait_for("❯")
        terminal.type(turn.prompt)
        terminal.until(lambda: len(review.requests) == 3)

    assert review.block == turn.block
    assert host.texts("shop") == ["An old fact.", "From the review."]
    assert [(held["source"], held["edits"]) for held in host.waiting()] == [
        ("review", [{"before": "An old fact.", "after": None}])
    ]
