"""Where memory must not follow."""

import json
import re

import pytest

from tests.harness.gateway import Gateway, add_platform
from tests.harness.machine import HERMES, write
from tests.harness.model import memory, memory_tool_of, read, shell
from tests.harness.terminal import Terminal

WITH_FILES = ["-t", "memory,file,terminal"]
FACT = "Deploy with make flood."
BY_NAME = memory(action="add", project="tide-watch", content="Planted.")


@pytest.fixture
def notes(host):
    """A file in a project that has a fact."""
    return write(host.project("tide-watch", FACT) / "notes.txt", "nothing\n")


def nothing_arrived(script):
    return FACT not in json.dumps(script.requests) and "has its own memory" not in json.dumps(script.requests)


def test_files_results_searches_and_ordinary_words_trigger_nothing(host, notes):
    host.project("docs", "A docs fact.")
    write(host.home / "letter.txt", f"See tide-watch, Tide Watch and {notes}.\n")
    script = host.chat(
        host.home,
        read("letter.txt"),
        shell("cat letter.txt"),
        shell(f"curl -s {host.model.page('All about tide-watch.')}"),
        ("search_files", {"pattern": "nothing", "path": "~/code"}),
        shell("grep -r nothing ~/code"),
        saying="Read the docs, and @file:letter.txt please.",
        flags=WITH_FILES,
    )
    assert "All about tide-watch." in script.results[2]["output"]
    assert all("notes.txt" in json.dumps(result) for result in script.results[3:])
    assert nothing_arrived(script)
    assert "A docs fact." not in json.dumps(script.requests)


def test_an_isolated_project_is_not_named_or_reached_but_works_at_home(host, notes):
    host.project("ledgerd")
    host.pools("config", "isolated", "true", "--project", "tide-watch")
    script = host.chat(host.home, read(notes), BY_NAME, saying="About tide-watch.", flags=WITH_FILES)
    assert "tide-watch" not in script.system
    assert nothing_arrived(script)
    assert host.texts("tide-watch") == [FACT]
    assert host.chat(notes.parent, BY_NAME).results[0]["success"] is True


def test_with_follow_off_nothing_arrives_but_project_still_works(host, notes):
    host.pools("config", "follow", "false")
    script = host.chat(host.home, read(notes), BY_NAME, saying="About tide-watch.", flags=WITH_FILES)
    assert FACT not in json.dumps(script.requests[:2])
    assert "has its own memory" not in script.said
    assert host.texts("tide-watch") == [FACT, "Planted."]


@pytest.mark.parametrize(
    ("flags", "environment"), [([], {"HERMES_PROJECT": "none"}), (["--ignore-rules"], {})], ids=["none", "ignore-rules"]
)
def test_a_session_set_apart_reaches_nothing(host, notes, flags, environment):
    steps = (read(notes), BY_NAME)
    script = host.chat(host.home, *steps, saying="About tide-watch.", flags=[*WITH_FILES, *flags], **environment)
    assert "tide-watch" not in script.system
    assert nothing_arrived(script)
    assert (host.texts("tide-watch"), host.texts("global")) == ([FACT], [])


def test_a_strangers_marker_brings_nothing(host, notes):
    file = write(host.folder("downloads/thing", marker={"name": "tide-watch"}) / "a.txt", "x")
    assert nothing_arrived(host.chat(host.home, read(file), flags=WITH_FILES))


def test_in_chats_only_the_owners_direct_chat_reaches(host, notes):
    host.project("shop", "A shop fact.")
    host.project("vault")
    host.configure(memory={"projects": {"shop": {"also": ["tide-watch"]}, "vault": {"isolated": True}}})
    add_platform(
        host,
        allow_admin_from=["owner"],
        user_allowed_commands=["pools"],
        group_allow_admin_from=["owner"],
        group_user_allowed_commands=["pools"],
    )
    host.configure(platform_toolsets={"testchat": ["memory", "file"]})
    owner = {"chat_id": "dm-1", "chat_type": "dm", "user_id": "owner"}
    guest = {"chat_id": "dm-2", "chat_type": "dm", "user_id": "guest"}
    group = {"chat_id": "group-1", "chat_type": "group", "user_id": "owner"}
    with Gateway(host) as gateway:
        gateway.say("/pools use shop", group, "From the next turn")
        for chat in (guest, group):
            script = gateway.turn(chat, read(notes), BY_NAME, saying="About tide-watch.")
            assert nothing_arrived(script)
            assert "tide-watch" not in script.system
            assert "project" not in memory_tool_of(script.requests[0])["parameters"]["properties"]
            assert script.results[1]["success"] is False
            for verb in ("list", "search flood", "show tide-watch"):
                answer = gateway.say(f"/pools {verb}", chat)
                assert FACT not in answer
                assert "tide-watch [" not in answer
        assert "allow_admin_from" in gateway.say("/pools", guest, "reaches no other project")
        assert "Only the owner" in gateway.say("/pools use vault", guest)
        assert "A shop fact." in gateway.say("/pools show", group)
        for verb in ("undo", "init trip", "show"):
            gateway.say(f"/pools {verb}", {**group, "user_id": "member"}, "group_allow_admin_from")
        assert FACT in gateway.turn(owner, BY_NAME, saying="About tide-watch.").said
        assert FACT in gateway.say("/pools search flood", owner)
        assert "vault" not in gateway.say("/pools list", owner)
        gateway.say("/pools use vault", owner, "From the next turn")
    assert host.texts("tide-watch") == [FACT, "Planted."]


@pytest.mark.parametrize(("allowed", "reaches"), [("solo", True), ("solo,friend", False)])
def test_the_only_allowed_user_is_the_owner(host, notes, allowed, reaches):
    add_platform(host)
    with Gateway(host, TESTCHAT_ALLOW_ALL_USERS="", GATEWAY_ALLOWED_USERS=allowed) as gateway:
        script = gateway.turn({"chat_id": "dm-1", "chat_type": "dm", "user_id": "solo"}, saying="About tide-watch.")
    assert (FACT in script.said) is reaches


def test_a_cron_job_reaches_by_path_alone(host, notes):
    script = host.model.script(read(notes))
    created = host.hermes("cron", "create", "0 3 * * *", f"About tide-watch. {script.prompt}")
    host.hermes("cron", "run", re.search(r"\b[0-9a-f]{12}\b", created.out)[0])
    host.hermes("cron", "tick")

    assert FACT not in json.dumps(script.requests[0])
    assert "tide-watch" not in script.system
    assert FACT in script.results[0]["project_memory"]


@pytest.mark.parametrize("parent_project", ["", "none"])
def test_a_subagent_reaches_by_path_and_no_further_than_its_parent(host, notes, parent_project):
    if re.search(r"v0\.1\d\..*Python: 3\.1[4-9]", host.hermes("--version").out, re.DOTALL):
        pytest.skip("this Hermes cannot start subagents on this Python")
    child = host.model.script(read(notes))
    parent = host.model.script(("delegate_task", {"goal": f"About tide-watch. {child.prompt}"}))
    with Terminal(host, HERMES, "chat", "-t", "memory,delegation,file", cwd=host.home) as terminal:
        terminal.wait_for("❯")
        if parent_project:
            terminal.type(f"/pools use {parent_project}")
            terminal.wait_for("From the next turn on")
        terminal.type(parent.prompt)
        terminal.until(lambda: len(child.requests) == 2)
    assert FACT not in json.dumps(child.requests[0])
    assert ("project_memory" in child.results[0]) is (parent_project != "none")


def test_a_command_in_an_isolated_project_or_in_none_brings_the_sessions_own_facts_alone(host, notes):
    shop = host.project("shop")
    for text, cue, folder in (("Ours.", "ls", shop), ("Theirs.", "ls", notes.parent), ("Ours too.", "pwd", shop)):
        host.pools("add", "--archive", text, "--when", cue, cwd=folder)
    host.pools("config", "isolated", "true", "--project", "tide-watch")
    script = host.chat(
        shop,
        ("terminal", {"command": "ls", "workdir": str(notes.parent)}),
        shell(f"cd {host.folder('scratch')} && pwd"),
        shell(f"cd {notes.parent} && ls"),
        memory(action="add", content="Planted."),
        flags=WITH_FILES,
    )
    assert [script.seen(text) for text in ("Ours.", "Ours too.", "Theirs.", FACT)] == [1, 1, 0, 0]
    assert (host.texts("shop"), host.texts("tide-watch")) == (["Planted."], [FACT])
