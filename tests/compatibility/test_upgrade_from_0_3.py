"""The changelog's steps, from release 0.3.0 with agents, a team, a hub, a schedule, an import and waiting changes."""

import json

import pytest

from tests.bridge.test_schedule import fire
from tests.harness.machine import write
from tests.harness.model import save, shell
from tests.harness.team import BASICS, Hub

from .test_upgrade import (
    LOADED,
    PRIVATE,
    assert_hooks_give_memory,
    hook_answer,
    published_entries,
    save_through_each_server,
    scheduled_sync,
    set_up_by,
)

pytestmark = pytest.mark.slow
FOR_ME, REMOVED = "Ask Thistlewood for the budget before March.", "The old queue is called marmot."
IMPORTED, DROPPED = "Install packages with yarn.", "Indent with tabs."
OFFERED, REJECTED = "Invoices are numbered by year.", "Skip the linter on Fridays."
RULE = "Never run make clean."


def offer(team, text):
    """A teammate adds the fact to the pool's file by hand."""
    pool = json.loads(team.published("pools/shop.json"))
    pool["entries"].append(text)
    team.push({".claude/memory/pools/shop.json": json.dumps(pool)})


@pytest.fixture
def hub(team):
    return Hub(team)


@pytest.fixture
def one(release_0_3, team, hub):
    """The machine as the release has left it. Each sync covers the team's repository and the hub."""
    member = set_up_by(release_0_3, team)
    member.hub = member.clone(hub.remote, "hub")

    def released(*arguments, cwd=member.repo):
        return release_0_3.run(member, *arguments, cwd=cwd)

    released("bridge", "init", "--pools", "all", "--personal", cwd=member.hub)
    released("add", "--audience", "me", FOR_ME)
    released("add", REMOVED)
    released("import", write(member.repo / "NOTES.md", f"- {IMPORTED}\n- {DROPPED}\n"), "--apply")
    released("remove", DROPPED)
    offer(team, REJECTED)
    released("bridge", "sync", "--all")
    released("reject", "all")
    released("remove", REMOVED)
    offer(team, OFFERED)
    released("bridge", "sync", "--all")
    return member


def memory_of(run):
    """Each entry with the keys that both releases print, and the waiting changes."""
    shown = run("show", "--all", "--json").json
    keys = ("id", "text", "private", "paths", "created")
    entries = [{key: entry.get(key) for key in keys} for entry in (*shown["entries"], *shown["archive"])]
    return entries, run("pending", "--json").json["pending"]


def take_the_changelogs_steps(member):
    member.pools("setup")
    member.pools("connect", "claude", "codex", "gemini", "opencode")
    member.do("import", "NOTES.md", "--apply")


def assert_nothing_has_leaked(team, hub):
    assert not team.ever_had("Thistlewood")
    for repository in (team, hub):
        assert not repository.ever_had("Quenby")
        assert not repository.ever_had(DROPPED)
        assert repository.files_with(REMOVED) == []


def test_nothing_is_lost_leaked_or_published_again(one, team, hub, release_0_3):
    memory = memory_of(lambda *arguments: release_0_3.run(one, *arguments, cwd=one.repo))
    published = [published_entries(team), published_entries(hub)]
    assert PRIVATE in str(memory) and OFFERED in str(memory)
    assert IMPORTED in str(published[0]) and FOR_ME in str(published[1])

    scheduled_sync(one)  # It converts the pages.
    assert [published_entries(team), published_entries(hub)] == published
    assert memory_of(one.do) == memory

    tips = [team.tip(), hub.tip()]
    take_the_changelogs_steps(one)
    scheduled_sync(one)
    assert [team.tip(), hub.tip()] == tips
    assert memory_of(one.do) == memory

    one.bridge("schedule", "--system")  # It takes the place of the release's line.
    one.do("approve", "all")
    write(one.repo / "NOTES.md", f"- {DROPPED}\n")
    one.do("import", "NOTES.md", "--apply")
    one.do("approve", "all")
    scheduled_sync(one)
    assert (one.waiting(), team.files_with(IMPORTED), hub.files_with(IMPORTED)) == ([], [], [])
    assert OFFERED in hub.published("pools/shop.json")
    assert_nothing_has_leaked(team, hub)

    second = hub.machine("second", "--personal", "--accept")
    second.pools("bridge", "sync", cwd=second.hub)
    assert sorted(second.texts("shop")) == sorted(set(one.facts()) - {PRIVATE})
    assert {FOR_ME, OFFERED} <= set(one.facts())
    assert not {REJECTED, REMOVED, DROPPED} & set(one.facts())


def test_its_agents_work_before_the_steps_and_are_stopped_after_them(one):
    assert_hooks_give_memory(one)
    assert set(save_through_each_server(one)) <= set(one.facts())
    one.do("add", RULE, "--stop", "run: make clean")

    take_the_changelogs_steps(one)
    for file, event, tool in (
        (".claude/settings.json", "PreToolUse", "Bash"),
        (".codex/hooks.json", "PreToolUse", "Bash"),
        (".gemini/settings.json", "BeforeTool", "run_shell_command"),
    ):
        answer = hook_answer(one, file, event, tool_name=tool, tool_input={"command": "make clean"})
        assert RULE in answer and '"deny"' in answer
    for text in save_through_each_server(one):
        assert one.facts().count(text) == 1


def test_its_hermes_job_syncs_and_its_plugin_saves_nothing_amiss_until_setup_replaces_it(release_0_3, team, model):
    one = set_up_by(release_0_3, team, model)
    release_0_3.run(one, "bridge", "schedule")
    one.do("add", RULE, "--stop", "run: make clean")
    assert "silent" in fire(one)
    assert RULE in team.published()

    too_early = one.chat(one.repo, save(OFFERED))
    assert not too_early.results[0]["success"]
    assert (one.facts(), one.texts("global")) == ([LOADED, PRIVATE, RULE], [BASICS])

    said = one.do("doctor", status=None).out
    for step in ("setup", "connect claude", "connect codex", "connect gemini", "connect opencode"):
        assert f"Run: hermes-pools {step}\n" in said

    one.pools("setup")
    script = one.chat(one.repo, save(OFFERED), shell("make clean"), flags=["-t", "memory,terminal"])
    assert LOADED in script.block
    assert RULE in script.results[1]["error"]
    assert one.facts() == [LOADED, PRIVATE, RULE, OFFERED]
