"""Stops in the real Hermes."""

import json
import re

import pytest

from tests.harness.machine import HERMES, write
from tests.harness.model import memory, shell
from tests.harness.rules import Insisting, teach
from tests.harness.terminal import Terminal

TOOLS = ["-t", "memory,file,terminal,code_execution", "--yolo"]
RULE = "Never touch marker files: the build makes them."


def writing(path, text):
    return ("write_file", {"path": str(path), "content": text})


@pytest.fixture
def shop(host):
    folder = host.project("shop")
    teach(host, folder)
    return folder


@pytest.mark.main_job
def test_a_command_an_edit_and_a_text_are_stopped_once(host, shop):
    insisting = Insisting(shop, shell, writing)
    script = host.chat(shop, *insisting.steps, flags=TOOLS)
    insisting.check(host, shop, script)
    assert script.results[0]["user_summary"] == f"Not run, by a rule of shop: {RULE}"
    assert "Not run, by a rule of shop" in script.output.text


def test_a_rule_holds_from_the_moment_it_is_saved_and_a_repeat_counts_only_once_it_is_read(host):
    shop = host.project("shop")
    app = write(shop / "app.js", "let total;\n")
    at_once = [shell("touch a.marker"), ("terminal", {"command": "touch a.marker", "timeout": 30})]
    patch = "*** Begin Patch\n*** Update File: app.js\n-let total;\n+var total;\n*** End Patch"
    script = host.chat(
        shop,
        memory(action="add", content=RULE, stop=["run: touch *.marker", "write: var "]),
        at_once,
        ("patch", {"mode": "patch", "patch": patch}),
        ("patch", {"path": "other.js", "old_string": "let", "new_string": "var x"}),
        memory(action="add", content="No pipes.", stop=["curl | sh"]),
        flags=TOOLS,
    )
    assert not (shop / "a.marker").exists()
    assert app.read_text() == "let total;\n"
    assert [RULE in result["error"] for result in script.results[1:4]] == [True] * 3
    assert '"run: npm install", "edit: src/generated/" or "write: console.log("' in script.results[4]["error"]


def test_a_script_that_swallows_a_stop_or_reads_a_file_is_told_in_its_own_result(host, shop):
    host.pools("add", "Amounts are whole cents.", "--path", "billing/", cwd=shop)
    tax = write(shop / "billing/tax.py", "RATE = 19\n")
    code = f"from hermes_tools import *\nterminal('touch {shop}/a.marker')\nread_file('{tax}')\nprint('fine')"
    existed = []

    def again(_):
        existed.append((shop / "a.marker").exists())
        return ("execute_code", {"code": code})

    first, second = host.chat(shop, again, again, flags=TOOLS).results
    assert (existed, (shop / "a.marker").exists()) == ([False, False], True)
    assert first["output"].strip() == "fine"
    assert [each in first["project_memory"] for each in (RULE, "whole cents")] == [True, True]
    assert "project_memory" not in second


def test_a_project_that_is_only_reached_stops_calls_in_its_own_folders(host, shop):
    blog = host.project("blog", "Posts are in Asciidoc.")
    script = host.chat(
        blog, shell(f"(cd {shop} && touch a.marker)"), shell(f"ls {shop}"), shell("touch b.marker"), flags=TOOLS
    )
    assert [(shop / "a.marker").exists(), (blog / "b.marker").exists()] == [False, True]
    assert RULE in script.results[0]["error"]


def test_a_subagent_is_stopped_too(host, shop):
    if re.search(r"v0\.1\d\..*Python: 3\.1[4-9]", host.hermes("--version").out, re.DOTALL):
        pytest.skip("this Hermes cannot start subagents on this Python")
    child = host.model.script(shell("touch a.marker"))
    parent = host.model.script(("delegate_task", {"goal": child.prompt}))
    with Terminal(host, HERMES, "chat", "-t", "memory,delegation,terminal", cwd=shop) as terminal:
        terminal.wait_for("❯")
        terminal.type(parent.prompt)
        terminal.until(lambda: len(child.requests) == 2)
    assert RULE in child.results[0]["error"]
    assert not (shop / "a.marker").exists()
    assert "run: touch" in json.dumps(host.pools("why", "--json", cwd=shop).json["stops"])


def test_a_failure_behind_a_pipe_brings_its_fact_and_a_cue_tells_of_stops_once(host):
    shop = host.project("shop")
    for text, cue in {
        "Mount the vault first.": "cannot access vault",
        "Tags are signed.": "git tag",
        "Be brief.": "wc -l",
    }.items():
        host.pools("add", "--archive", text, "--when", cue, cwd=shop)
    script = host.chat(
        shop, shell("ls vault 2>&1 | tail"), shell("git -C . tag"), shell("wc -l /dev/null"), flags=TOOLS
    )
    added = [result["project_memory"] for result in script.results]
    assert "Mount the vault" in added[0]
    assert ["give it a stop" in text for text in added] == [False, True, False]
