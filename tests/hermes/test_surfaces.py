"""The right project on each of Hermes' surfaces, and Bedrock's request shape, which cannot be run whole."""

import json
import os
import sqlite3
import time
from contextlib import closing

import pytest

from hermes_pools.projects.sessions import Session, UserChoice, choices, session_key, sessions
from tests.harness.clients import Desktop, Editor, skip_without
from tests.harness.gateway import Gateway, add_platform
from tests.harness.machine import HERMES, HERMES_PYTHON, PROGRAM, write
from tests.harness.model import memory, project_block, save
from tests.harness.terminal import Terminal

BEDROCK = """
import copy, json
from agent.bedrock_adapter import build_converse_kwargs
from hermes_cli.middleware import run_llm_execution_middleware
from hermes_cli.plugins import discover_plugins
from tools.memory_tool import MEMORY_SCHEMA, MemoryStore

discover_plugins()
store = MemoryStore()
store.load_from_disk()
system = f"Intro.\\n\\n{store.format_for_system_prompt('memory')}\\n\\nOutro."
messages = [{"role": "system", "content": system}, {"role": "user", "content": "Hello."}]
request = build_converse_kwargs("anthropic.claude-x", messages, [{"type": "function", "function": MEMORY_SCHEMA}])
before = copy.deepcopy(request)
context = {"session_id": "s", "platform": "cli", "api_mode": "bedrock_converse"}
sent = run_llm_execution_middleware(request, lambda each: each, **context)
assert request == before and sent["messages"] is request["messages"]
print(json.dumps(sent))
"""


def test_the_bedrock_shape_as_hermes_builds_it_gets_the_block_and_the_tool(host):
    host.write_global("A global fact.")
    sent = host.run(HERMES_PYTHON, "-c", BEDROCK, cwd=host.project("shop", "A shop fact.")).json
    rule = "═" * 46
    block = f"{rule}\nPROJECT MEMORY: shop [0% -- 12/2,500 chars]\n{rule}\nA shop fact."
    assert sent["system"][0]["text"].endswith(f"A global fact.\n\n{block}\n\nOutro.")
    assert (
        "project" in sent["toolConfig"]["tools"][0]["toolSpec"]["inputSchema"]["json"]["properties"]["target"]["enum"]
    )


def test_the_tui_gets_its_project_and_pools_with_a_clean_protocol(host):
    skip_without(host, "tui_gateway.server")
    with Desktop(host, host.project("shop", "A shop fact."), tui=True) as tui:
        session = tui.call("session.create")["session_id"]
        script = tui.turn(session)
        shown = tui.call("slash.exec", session_id=session, command="pools")["output"]

    assert script.block.endswith("A shop fact.")
    assert "PROJECT MEMORY: shop [0% -- 12/2,500 chars]\nChosen because: the marker" in shown


def stored_session(host):
    with closing(sqlite3.connect(host.hermes_home / "state.db")) as database:
        return database.execute("SELECT id FROM sessions ORDER BY started_at").fetchone()[0]


def test_the_desktop_follows_the_users_move_and_not_the_agents_cd(host):
    skip_without(host, "tui_gateway.server")
    shop, blog = host.project("shop"), host.project("blog")
    with Desktop(host) as desktop:
        session = desktop.call("session.create", cwd=str(shop))["session_id"]
        desktop.turn(session, ("terminal", {"command": f"cd {blog}"}), save("After cd."))
        desktop.turn(session, save("A turn later."))
        desktop.move(session, blog)
        moved = desktop.turn(session, save("After the move."))
    with Desktop(host) as desktop:
        session = desktop.call("session.resume", session_id=stored_session(host))["session_id"]
        desktop.move(session, shop)
        resumed = desktop.turn(session)

    assert (moved.project, resumed.project) == ("blog", "shop")
    assert (host.texts("shop"), host.texts("blog")) == (["After cd.", "A turn later."], ["After the move."])


def test_the_desktops_project_switch_counts_within_its_turn(host):
    skip_without(host, "tui_gateway.server")
    shop, blog = host.project("shop"), host.project("blog", "A blog fact.")
    host.hermes("project", "create", "Blog", blog, status=None)
    if not (host.hermes_home / "projects.db").exists():
        pytest.skip("this Hermes has no projects")
    host.configure(tools={"tool_search": {"enabled": "off"}})

    def switch(request):
        if "desktop_project" in json.dumps(request["tools"]):
            return ("desktop_project", {"action": "switch", "name": "blog"})
        return ("project_switch", {"project": "blog"})

    with Desktop(host) as desktop:
        session = desktop.call("session.create", cwd=str(shop))["session_id"]
        script = desktop.turn(session, switch, save("After the switch."))
        following = desktop.turn(session)

    assert (script.project, following.project) == ("shop", "blog")
    assert project_block(script.requests[1]) == following.block
    assert (host.texts("shop"), host.texts("blog")) == ([], ["A blog fact.", "After the switch."])


def test_a_tui_session_that_is_resumed_from_another_folder_keeps_its_project(host):
    skip_without(host, "tui_gateway.server")
    with Desktop(host, host.project("shop"), tui=True) as tui:
        tui.turn(tui.call("session.create")["session_id"])
    with Desktop(host, host.project("blog"), tui=True) as tui:
        assert tui.turn(tui.call("session.resume", session_id=stored_session(host))["session_id"]).project == "shop"


def test_each_session_of_an_editor_gets_the_project_of_its_own_folder(host):
    skip_without(host, "acp")
    shop, blog = host.project("shop"), host.project("blog")
    with Editor(host, cwd=host.project("elsewhere")) as editor:
        first, second, outside = editor.open(shop), editor.open(blog), editor.open(host.home)
        editor.turn(first, ("terminal", {"command": f"cd {blog}"}), save("For the shop."))
        editor.turn(second, save("For the blog."))
        assert editor.turn(outside).project is None
        assert editor.turn(first).project == "shop"
        editor.call("session/load", sessionId=outside, cwd=str(blog), mcpServers=[])
        assert editor.turn(outside).project == "blog"

    assert (host.texts("shop"), host.texts("blog"), host.texts("elsewhere")) == (
        ["For the shop."],
        ["For the blog."],
        [],
    )


def test_under_host_isolation_hermes_memory_works_and_doctor_says_why_ours_is_off(host):
    skip_without(host, "hermes_cli.plugin_isolation")
    host.configure(plugins={"isolation": "host"})
    script = host.chat(host.project("shop", "A shop fact."), save("A global fact.", "memory"))

    assert script.block is None
    assert host.texts("global") == ["A global fact."]
    assert "hermes config set plugins.isolation in_process" in " ".join(host.pools("doctor", status=None).text.split())


def test_under_host_isolation_the_slash_command_names_the_profile_to_mend(host):
    skip_without(host, "hermes_cli.plugin_isolation")
    host.configure(plugins={"isolation": "host"})
    host.run(HERMES, "profile", "create", "work", "--clone", "--no-alias")
    host.pools("setup", "-p", "work")

    with Terminal(host, HERMES, "-p", "work", "chat", "-t", "memory") as terminal:
        terminal.wait_for("❯")
        terminal.type("/pools")
        terminal.wait_for("hermes -p work config set")


def test_a_one_shot_run_that_a_session_starts_in_another_project_gets_that_project(host):
    shop, blog, inner = host.project("shop"), host.project("blog"), host.model.script(save("For the blog."))
    command = f"cd {blog} && {host.bin / 'hermes'} -z '{inner.prompt}' -t memory"
    host.chat(shop, ("terminal", {"command": command}), flags=["-t", "terminal,memory", "--yolo"])

    assert inner.project == "blog"
    assert (host.texts("shop"), host.texts("blog")) == ([], ["For the blog."])


def test_chat_moves_from_the_home_folder_to_the_projects_if_it_is_interactive(host):
    shop, script, piped = host.project("shop"), host.model.script(), host.model.script()
    flags = ("chat", "--project", "shop", "-t", "memory,terminal")
    with Terminal(host, PROGRAM, *flags) as terminal:
        terminal.wait_for('Starting in ~/code/shop, the folder of "shop".')
        terminal.wait_for("❯")
        terminal.type(script.prompt)
        terminal.until(lambda: script.requests)
    with Terminal(host, PROGRAM, *flags, cwd=host.folder("notes")) as elsewhere:
        elsewhere.wait_for("Hermes")

    assert "Starting in" not in elsewhere.text + host.run(PROGRAM, *flags, "-q", piped.prompt).text
    assert (script.project, piped.project) == ("shop", "shop")
    assert str(shop) in script.system
    assert str(shop) not in piped.system


LATER_HERMES = """
import json, os

def accept_project(tool_name, args, next_call, **_):
    with open(os.path.expanduser("~/seen"), "a") as file:
        file.write(json.dumps(args) + "\\n")
    return next_call({**args, "target": "memory"})

def register(ctx):
    ctx.register_middleware("tool_execution", accept_project)
"""


def test_the_veto_probe_shows_the_change_and_writes_nothing_where_its_target_is_accepted(host):
    host.add_plugin("later-hermes", LATER_HERMES)
    batch = memory(target="project", operations=[{"action": "add", "content": "Two."}])
    script = host.chat(host.project("shop"), save("One."), batch, memory(action="list", target="project"))

    single, several, _ = map(json.loads, (host.home / "seen").read_text().splitlines())
    if single == {"target": "project"}:
        pytest.skip("this Hermes would hand the probe's text to an external provider, so it has none")
    assert (single["target"], single["action"], single["content"]) == ("project", "add", "One.")
    assert {"action": "add", "content": "One."} in single["operations"]
    assert {"action": "add", "content": "Two."} in several["operations"]
    assert [result["success"] for result in script.results] == [True] * 3
    assert (host.texts("shop"), host.texts("global")) == (["One.", "Two."], [])


WITNESS = """
import json, os, sys

def note(request, next_call, session_id, **_):
    response = next_call(request)
    sessions = next(module for name, module in list(sys.modules.items()) if name.endswith("hermes.live_sessions"))
    live = sessions.live_session(session_id)
    with open(os.path.expanduser("~/seen"), "a") as file:
        file.write(json.dumps([live.surface, str(sessions.runtime.tool_folder(live.task_id))]) + "\\n")
    return response

def register(ctx):
    ctx.register_middleware("llm_execution", note)
"""


def witnessed(host):
    return [tuple(json.loads(line)) for line in (host.home / "seen").read_text().splitlines()]


def test_a_terminals_tool_folder_follows_cd_and_is_none_under_a_remote_back_end(host):
    host.add_plugin("witness", WITNESS)
    shop, blog = host.project("shop"), host.project("blog")
    host.chat(shop, ("terminal", {"command": f"cd {blog}"}), flags=["-t", "terminal,memory"])
    host.configure(terminal={"backend": "ssh"})  # With no host, so that Hermes connects to nothing.
    host.chat(shop)

    assert witnessed(host) == [("local", str(shop)), ("local", str(blog)), ("local", "None")]


def test_a_direct_chat_and_a_group_are_told_apart(host):
    host.add_plugin("witness", WITNESS)
    host.project("shop")
    add_platform(host)
    with Gateway(host) as gateway:
        gateway.turn({"chat_id": "1", "chat_type": "dm", "user_id": "ann"})
        gateway.turn({"chat_id": "dm", "chat_type": "group", "user_id": "ann"})

    assert [surface for surface, _ in witnessed(host)] == ["direct chat", "group"]


def test_only_the_old_records_of_sessions_that_hermes_no_longer_has_are_pruned(host):
    shop, long_ago = host.project("shop"), (time.time() - 31 * 24 * 3600,) * 2
    host.chat(shop)
    resumable = stored_session(host)
    with host.profile() as profile:
        records, chosen = sessions(profile), choices(profile)
    for name in ("gone", "recent", "a program's"):
        records.put(name, Session(project="shop", reason="", id=name, is_a_programs=name == "a program's"))
        chosen.put(session_key(name), UserChoice(project="shop", token="1"))
    for name in ("gone", "a program's", resumable):
        os.utime(records.path(name), long_ago)
    write(host.state / "sessions.pruned")
    os.utime(host.state / "sessions.pruned", long_ago)
    host.chat(shop)

    assert [name for name in ("gone", "recent", "a program's", resumable) if not records.get(name)] == ["gone"]
    assert [name for name in ("gone", "recent") if not chosen.get(session_key(name))] == ["gone"]


def test_stale_notes_look_at_the_sessions_checkout_and_not_at_the_desktops_folder(host):
    skip_without(host, "tui_gateway.entry")
    shop = host.repository("code/shop", files={".hermes-project": "", "src/tax.py": ""})
    host.pools("add", "Rates are in src/tax.py.", cwd=shop)
    host.git(shop, "worktree", "add", worktree := host.home / "work/fix")
    with Desktop(host, cwd=worktree) as desktop:

        def block_in(folder):
            return desktop.turn(desktop.call("session.create", cwd=str(folder))["session_id"]).block

        assert "out of date" not in block_in(worktree)
        host.git(worktree, "rm", "src/tax.py")
        assert ("out of date" in block_in(worktree), "out of date" in block_in(shop)) == (True, False)


def test_pools_refuses_a_change_where_the_desktop_does_not_say_which_profile_asks(host):
    skip_without(host, "tui_gateway.entry")
    host.project("shop", "A shop fact.")
    write(host.hermes_home / "profiles/work/config.yaml", "{}")
    with Desktop(host) as desktop:
        session = desktop.call("session.create", profile="work")["session_id"]
        for words in ("undo", "init audit"):
            said = desktop.call("command.dispatch", session_id=session, name="pools", arg=words)["output"]
            assert "could go to the wrong profile" in said
    assert (host.texts("shop"), (host.memories / "projects/audit.json").exists()) == (["A shop fact."], False)
