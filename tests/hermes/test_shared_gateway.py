"""Hermes 0.23, where one gateway runs every session. It is not on PyPI, so a stand-in has the shapes of its source.

These tests show that we use those shapes rightly, and not that Hermes has them.
"""

import json
import sqlite3
import sys
import time
from contextlib import closing, contextmanager
from contextvars import ContextVar, copy_context
from itertools import count
from types import SimpleNamespace

import pytest

import hermes_pools
from hermes_pools.hermes import api, profiles, runtime
from hermes_pools.hermes.live_sessions import live_session
from tests.harness.gateway import until
from tests.harness.machine import PROGRAM, write
from tests.harness.model import memory_tool_of, project_block

POLICY = ContextVar("policy", default=None)
VALUES = {name: ContextVar(f"HERMES_SESSION_{name}") for name in ("PLATFORM", "CHAT_ID", "CHAT_TYPE", "ID")}
PARAMETERS = {
    "type": "object",
    "properties": {"target": {"type": "string", "enum": ["memory", "user"]}, "operations": {"type": "array"}},
    "required": ["target", "operations"],
}


class SharedGateway:
    """Both the plugin's context and the process that calls the plugin."""

    def __init__(self):
        self.callbacks, self.posted, self.turns, self.cron = {}, [], count(), None

    def _register(self, name, callback, *_):
        self.callbacks[name] = callback

    register_middleware = register_hook = register_command = _register

    def register_cli_command(self, *_):
        pass

    def session_surface(self):
        return POLICY.get().platform if POLICY.get() else VALUES["PLATFORM"].get("")

    def session_cwd(self):
        return POLICY.get().cwd if POLICY.get() else ""

    def current_cron_execution(self):
        return self.cron

    def post_message(self, text):
        self.posted.append(text)

    def local(self, name, cwd, platform="cli", client=None, **policy):
        policy = {"source": platform, "ignore_rules": False, **policy}
        values = {"PLATFORM": "local", "CHAT_ID": f"local-{client or name}", "CHAT_TYPE": "dm", "ID": name}
        return Session(self, platform, values, SimpleNamespace(platform=platform, cwd=str(cwd), **policy))

    def chat(self, platform, kind, chat_id="1"):
        values = {"PLATFORM": platform, "CHAT_ID": chat_id, "CHAT_TYPE": kind, "ID": f"chat-{chat_id}"}
        return Session(self, platform, values, None)


class Session:
    def __init__(self, gateway, platform, values, policy):
        self.gateway, self.platform, self.values, self.policy = gateway, platform, values, policy
        self.id = values["ID"]

    def _run(self, name, *arguments, **keywords):
        def in_its_task():
            POLICY.set(self.policy)
            for key, value in self.values.items():
                VALUES[key].set(value)
            return self.gateway.callbacks[name](*arguments, **keywords)

        return copy_context().run(in_its_task)

    def request(self):
        tool = {"type": "function", "function": {"name": "memory", "description": "", "parameters": PARAMETERS}}
        request = {"messages": [{"role": "system", "content": "Intro."}], "tools": [tool]}
        turn = {"session_id": self.id, "turn_id": f"turn-{next(self.gateway.turns)}", "platform": self.platform}
        return self._run("llm_execution", request, lambda sent: sent, **turn)

    def project(self):
        block = project_block(self.request())
        return block and block.split("PROJECT MEMORY: ")[1].split()[0]

    def memory(self, answer, **arguments):
        return json.loads(
            self._run("tool_execution", "memory", arguments, lambda _: json.dumps(answer), session_id=self.id)
        )

    def slash(self, text):
        return self._run("pools", text)


@pytest.fixture
def gateway(machine, monkeypatch):
    """It was started by `chat --project launcher --ignore-rules` in that project, none of which is any session's."""
    start = machine.project("launcher")
    machine.project("shop", "A shop fact.")
    machine.project("blog")
    modules = {
        "hermes_constants": {"get_hermes_home": lambda: machine.hermes_home},
        "hermes_cli.config": {"load_config": lambda: machine.config},
        "gateway.session_policy": {"active_policy": POLICY.get},
        "tools.threat_patterns": {"scan_for_threats": lambda *_, **__: []},
    }
    for name, names in modules.items():
        monkeypatch.setitem(sys.modules, name, SimpleNamespace(**names))
    monkeypatch.setattr(api, "_context", None)
    profiles._scanner.cache_clear()
    with machine.active(start, HERMES_PROJECT="launcher", HERMES_IGNORE_RULES="1", HERMES_INTERACTIVE="1"):
        hermes_pools.register(shared := SharedGateway())
        yield shared
    profiles._scanner.cache_clear()
    runtime._from_file_tools.cache_clear()


@pytest.fixture
def shop(machine, gateway):
    return machine.home / "code/shop"


@contextmanager
def launched(machine, project, cwd, *flags):
    """The real `chat`, which becomes a terminal client that only waits."""
    (machine.bin / "hermes").unlink()
    write(machine.bin / "hermes", '#!/bin/sh\ntouch "$HOME/started-$$"\nexec sleep 300\n').chmod(0o755)
    with machine.start(PROGRAM, "chat", "--project", project, *flags, cwd=cwd) as client:
        try:
            until((machine.home / f"started-{client.pid}").exists)
            yield
        finally:
            client.kill()


def test_nothing_comes_from_the_gateways_own_environment_or_folder(machine, gateway, shop):
    assert gateway.local("a", shop).project() == "shop"
    assert gateway.local("b", machine.home, "desktop").project() is None
    assert gateway.local("c", machine.home / "gone").project() is None
    assert gateway.chat("telegram", "dm").project() is None


def test_ignore_rules_is_one_sessions(gateway, shop):
    assert gateway.local("a", shop, ignore_rules=True).project() is None
    assert gateway.local("b", shop).project() == "shop"


def test_chat_gives_its_project_to_its_own_terminal_and_no_other(machine, gateway, shop):
    earlier = gateway.local("earlier", shop)
    earlier.request()
    with launched(machine, "blog", shop):
        assert earlier.project() == "shop"
        assert gateway.local("desktop", shop, "desktop").project() == "shop"
        assert gateway.local("elsewhere", machine.home).project() is None
        own = gateway.local("own", shop)
        assert own.project() == "blog"
        assert gateway.local("after /new", shop, client="own").project() == "blog"
        assert gateway.local("later", shop).project() == "shop"
        own.slash("use shop")
        assert [own.project(), own.project()] == ["shop", "shop"]
    assert gateway.local("after /new", shop, client="own").project() == "blog"


def test_a_launch_ends_with_its_process_and_can_name_a_session_to_resume(machine, gateway, shop):
    with launched(machine, "blog", shop):
        pass
    session = gateway.local("a", shop)
    assert session.project() == "shop"
    with launched(machine, "blog", machine.home, "--resume", "a"):
        assert gateway.local("b", machine.home).project() is None
        assert session.project() == "blog"


def test_two_launches_in_one_folder_go_by_when_their_sessions_began(machine, gateway):
    with closing(sqlite3.connect(machine.hermes_home / "state.db", isolation_level=None)) as database:
        database.execute("CREATE TABLE sessions (id, started_at)")
        with launched(machine, "shop", machine.home):
            database.execute("INSERT INTO sessions VALUES ('first', ?)", [time.time()])
            with launched(machine, "blog", machine.home):
                assert gateway.local("first", machine.home).project() == "shop"
                assert gateway.local("second", machine.home).project() == "blog"


def test_pools_takes_a_local_session_for_a_session_and_a_peer_for_no_owner(gateway, shop):
    session = gateway.local("a", shop)
    assert "Chosen because: the marker" in session.slash("")
    assert session.slash("use blog") == 'From the next turn on, this session uses the project "blog".'
    assert session.project() == "blog"
    assert "is only for" in gateway.local("peer", shop, "a2a").slash("use blog")


def test_the_banner_is_posted_once_and_never_to_a_script_or_a_chat(gateway, shop, capsys):
    session = gateway.local("a", shop)
    chat = gateway.chat("telegram", "group")
    for each in (session, session, gateway.local("b", shop, source="oneshot"), chat):
        each.request()

    assert ["PROJECT MEMORY: shop" in text for text in gateway.posted] == [True]
    assert capsys.readouterr().out == ""


def test_a_banner_that_cannot_be_posted_costs_no_request_its_block(gateway, shop):
    gateway.post_message = lambda _: 1 / 0
    assert gateway.local("a", shop).project() == "shop"


def test_the_desktop_follows_a_move(machine, gateway, shop):
    session = gateway.local("a", shop, "desktop")
    session.request()
    session.policy.cwd = str(machine.home / "code/blog")
    assert session.project() == "blog"


def test_a_cron_run_is_known_by_its_job(machine, gateway, shop):
    write(machine.hermes_home / "cron/jobs.json", json.dumps({"jobs": [{"id": "j1", "workdir": str(shop)}]}))
    gateway.cron = SimpleNamespace(job_id="j1")
    assert gateway.local("any id", machine.home, "cron").project() == "shop"
    assert live_session("any id").surface == "cron"


@pytest.mark.parametrize(
    ("platform", "kind", "surface"),
    [
        *((client, None, "local") for client in ("cli", "tui", "desktop", "acp")),
        ("a2a", None, "other"),
        ("bot_room", None, "other"),
        ("subagent", None, "subagent"),
        ("telegram", "dm", "direct chat"),
        ("telegram", "channel", "group"),
        *((platform, "dm", "other") for platform in ("email", "webhook", "api_server")),
    ],
)
def test_each_session_knows_its_surface(gateway, shop, platform, kind, surface):
    session = gateway.chat(platform, kind) if kind else gateway.local("a", shop, platform)
    session.request()
    assert live_session(session.id).surface == surface


def test_a_schema_of_batches_alone_can_list_and_an_overflow_in_any_words_points_to_the_project(machine, gateway, shop):
    session = gateway.local("a", shop)
    parameters = memory_tool_of(session.request())["parameters"]
    assert "required" not in parameters
    assert parameters["properties"]["action"]["enum"] == ["list", "search", "tidy", "learn"]
    assert "A shop fact." in str(
        session.memory({"success": False, "error": "Invalid target 'project'."}, action="list")
    )

    machine.write_global("a" * 2195)
    refusal = {"success": False, "error": "No room."}
    overflow = session.memory(refusal, target="memory", operations=[{"action": "add", "content": "One too many."}])
    assert "project" in overflow["error"]
    assert session.memory(refusal, target="memory", operations=[{"action": "remove", "old_text": "b"}]) == refusal


def test_pools_takes_the_session_and_the_profile_that_hermes_passes_to_it(machine, gateway):
    write(machine.hermes_home / "profiles/work/config.yaml", "{}")
    said = gateway.callbacks["pools"]("init audit", session_id="one", profile="work")
    assert 'this session uses the project "audit"' in said
    assert (machine.hermes_home / "profiles/work/memories/projects/audit.json").exists()


def test_a_request_of_an_unknown_shape_goes_out_as_it_is_and_the_banner_says_so(gateway, shop):
    session, request = gateway.local("one", shop), {"contents": []}
    turn = {"session_id": "one", "turn_id": "1", "platform": "cli", "api_mode": "novel"}
    assert session._run("llm_execution", request, lambda sent: sent, **turn) == {"contents": []}
    assert "requests (novel) have a form in which project memory cannot be placed" in gateway.posted[0]


@pytest.mark.parametrize(("platform", "count"), [("a2a", 0), ("email", 0), ("telegram", 0), ("api_server", 1)])
def test_a_direct_chat_with_no_known_person_gets_no_private_entry(machine, gateway, shop, platform, count):
    machine.pools("add", "The client is Zorblatt.", "--private", cwd=shop)
    machine.configure(terminal={"cwd": str(shop)})
    with machine.active():
        block = project_block(gateway.chat(platform, "dm").request())
    assert ("A shop fact." in block, block.count("Zorblatt")) == (True, count)


@pytest.mark.parametrize(("chat_id", "project"), [("D024BE91L", "shop"), ("C024BE91L", None), ("G024BE91L", None)])
def test_a_slack_direct_chat_of_several_people_is_a_group(machine, gateway, shop, chat_id, project):
    """Hermes gives both kinds the type "dm". Only the id of a chat with one person starts with D."""
    machine.configure(terminal={"cwd": str(shop)})
    session = gateway.chat("slack", "dm", chat_id)
    with machine.active():
        assert session.project() == project
    assert live_session(session.id).surface == ("direct chat" if project else "group")
