"""`action="learn"` in the real Hermes and the real other agents."""

import json
from functools import partial

import pytest

from tests.harness.agents import AGENTS, Agent
from tests.harness.clients import Desktop, skip_without
from tests.harness.gateway import Gateway, add_platform
from tests.harness.machine import PROGRAM, Machine
from tests.harness.model import memory, memory_tool_of, save, turn_page
from tests.hermes.test_guests import FRIEND, GROUP, OWNER

from .test_pages import RULE, entries, said_on, talk

LEARN = memory(action="learn")


def starts_on(page):
    """The messages of a page, without the words that pick a script."""
    return {text.partition(" Follow")[0] for text in said_on(page)}


def audiences(machine, pool):
    return {text: entry.get("audience", "team") for text, entry in entries(machine, pool).items()}


def test_hermes_learns_from_what_it_was_told_before_there_was_a_project(host):
    shop, blog = host.folder("code/shop"), host.folder("code/blog")
    host.chat(shop, "I will remember.", saying=RULE)
    host.chat(blog, saying="About the blog.")
    host.pools("init", cwd=shop)
    host.pools("init", cwd=blog)
    host.pools("add", "Quinces ripen in the cellar.", "--archive", "--when", "quinces", cwd=shop)
    recalled = host.chat(shop, saying="Where do the quinces ripen?")
    host.chat(blog, saying="Named with --project.", HERMES_PROJECT="shop")
    host.chat(shop, saying="Without a project.", HERMES_PROJECT="none")
    changed = host.chat(shop, saying="Before a change.")
    host.chat(shop, saying="After a change.", flags=["--resume", changed.session_id], HERMES_PROJECT="blog")
    talk(host, shop, "one", "Said to Claude Code.")

    learning = host.chat(shop, LEARN, memory(action="learn", project="blog"), turn_page(RULE), save("Also this."))
    page, other, last, _ = learning.results
    assert recalled.seen("cellar")
    assert starts_on(page) == {RULE, "Where do the quinces ripen?", "Named with --project."}
    assert "cellar" not in json.dumps(page)
    assert (other["success"], last["done"]) == (False, True)
    assert "unfinished work" in memory_tool_of(learning.requests[0])["description"]
    assert "TODO" not in memory_tool_of(learning.requests[0])["description"]

    from_home = host.chat(host.home, LEARN, memory(action="learn", project="blog"))
    assert from_home.results[0]["success"] is False
    assert starts_on(from_home.results[1]) == {"About the blog."}
    assert host.chat(shop, LEARN, save("From a new session.")).results[0]["done"]

    resume = ["--resume", learning.session_id]
    host.chat(shop, save("After a resume."), save("Has a standing desk.", "user"), flags=resume)
    assert audiences(host, "shop") == {
        RULE: "me",
        "Also this.": "me",
        "From a new session.": "team",
        "After a resume.": "me",
        "Quinces ripen in the cellar.": "team",
    }
    assert audiences(host, "user") == {"Has a standing desk.": "me"}


def test_only_the_owners_chat_is_read_and_only_the_owner_can_learn(host):
    host.project("shop")
    add_platform(host, allow_admin_from=["owner"], group_allow_admin_from=["owner"])
    host.configure(terminal={"cwd": str(host.home / "code/shop")})
    with Gateway(host) as gateway:
        gateway.say("/pools use shop", GROUP, "shop")
        gateway.turn(OWNER, saying="Said by the owner.")
        guests = [gateway.turn(chat, LEARN, saying="Said before others.") for chat in (GROUP, FRIEND)]
        gateway.say("/new", OWNER)
    page = host.chat(host.home / "code/shop", LEARN).results[0]
    assert starts_on(page) == {"Said by the owner."}
    for guest in guests:
        assert guest.project == "shop"
        assert "only when their owner asks" in guest.results[0]["error"]

    for record in (host.state / "sessions").iterdir():  # As an earlier release has left them.
        record.write_text(json.dumps({**json.loads(record.read_text()), "is_learnable": None}))
    assert "Said by the owner" not in json.dumps(host.chat(host.home / "code/shop", LEARN).results)


def test_a_session_that_the_user_has_moved_to_another_project_belongs_to_none(host):
    skip_without(host, "tui_gateway.entry")
    shop, blog = host.project("shop"), host.project("blog")
    with Desktop(host) as desktop:
        moved, stays = (desktop.call("session.create", cwd=str(shop))["session_id"] for _ in range(2))
        desktop.turn(moved)
        desktop.move(moved, blog)
        desktop.turn(moved)
        staying = desktop.turn(stays)
    assert said_on(host.chat(shop, LEARN).results[0]) == [staying.prompt]
    assert host.chat(blog, LEARN).results[0]["done"]


RESUMING = {"claude": ["--continue"], "codex": ["resume", "--last"], "gemini": ["--resume", "latest"]}


@pytest.mark.parametrize("name", AGENTS)
def test_another_agent_learns_from_its_own_past_and_saves_for_me_after_a_resume_too(tmp_path, model, name):
    machine = Machine(tmp_path / "home", model)
    shop = machine.repository("code/shop", files={".hermes-project": ""})
    agent = Agent(machine, name)
    machine.run(PROGRAM, "connect", name)
    write = partial(agent.our_tool, "memory_write")
    agent.chat(shop, saying=RULE)
    agent.chat(machine.project("blog"), saying="About the blog.")

    learning = agent.chat(shop, write(action="learn"), turn_page("Leave executor/ alone.", tool=write))
    assert (learning.seen(RULE), learning.seen("About the blog.")) == (1, 0)
    resumed = agent.chat(shop, write(action="add", content="Resumed."), flags=RESUMING.get(name, ["--continue"]))
    assert resumed.seen(RULE)
    agent.chat(shop, write(action="add", content="New."))
    assert audiences(machine, "shop") == {"Leave executor/ alone.": "me", "Resumed.": "me", "New.": "team"}
