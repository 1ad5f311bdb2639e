"""`hermes-pools learn`, with the real Hermes wherever it runs it."""

import json
import signal
import threading

import pytest

from hermes_pools.learning.overview import unread_at_a_glance
from tests.harness import databases
from tests.harness.machine import PROGRAM, files_in, write
from tests.harness.model import Script, memory, memory_tool_of, turn_page
from tests.harness.terminal import Terminal

from .test_pages import RULE, entries, talk

LEARN = memory(action="learn")


def learner(host, *steps):
    host.model.learner = Script(0, steps)
    return host.model.learner


def unread(machine, shop, *flags):
    found = machine.pools("learn", "--json", *flags, cwd=shop).json["unread"]
    return {each["agent"]: (each["conversations"], each["characters"]) for each in found if each["messages"]}


def test_without_a_terminal_it_only_shows(machine):
    shop = machine.folder("code/shop", marker="")
    databases.hermes_conversation(
        machine.hermes_home / "state.db", shop, "h", [("Use pnpm.", "Fine."), ("Thanks.", "")]
    )
    opencode = machine.home / ".local/share/opencode/opencode.db"
    databases.opencode_conversation(opencode, shop, "o", [(RULE, "Fine.")])
    torn = talk(machine, shop, "one", "x" * 3_000)
    write(torn, torn.read_text() + '{"type": "us')
    talk(machine, shop, "two", "Yes.")
    before = files_in(machine.home)

    shown = machine.pools("learn", cwd=shop).out
    assert "Claude Code  2 conversations, 2,004 characters" in shown
    for words in ("will go to Hermes' model", "Skipped 1 row of Claude Code", "Nothing was sent"):
        assert words in shown
    assert unread(machine, shop) == {"hermes": (1, 21), "claude": (2, 2_004), "opencode": (1, len(RULE))}
    assert files_in(machine.home) == before


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["--project", "global"], "Only a project"),
        (["--project", "nosuch"], "nosuch"),
        (["--again", "--share"], "not allowed with"),
        (["--yes"], "hermes-pools setup"),
    ],
)
def test_what_cannot_run_says_why_and_changes_no_setting(machine, arguments, error):
    shop = machine.project("shop")
    talk(machine, shop, "one", RULE)
    assert error in machine.pools("learn", *arguments, cwd=shop, status=2).err
    assert not (machine.hermes_home / "config.yaml").exists()


def test_it_reads_every_agents_past_in_several_runs_and_then_only_what_is_new(host):
    shop, blog = host.folder("code/shop", marker=""), host.project("blog")
    host.chat(shop, saying="We deploy on Thursdays.")
    talk(host, shop, "one", RULE, *(f"{number} " + "x" * 1_900 for number in range(6)), agent="codex")
    talk(host, blog, "two", "About the blog.")
    script = learner(host, LEARN, turn_page(RULE), "Done.", LEARN, turn_page("Deploy on Thursdays."))

    ran = host.pools("learn", "--yes", "--project", "shop")
    assert "Read 8 of 8 messages, and saved 2 facts." in ran.err
    assert {text: entry["audience"] for text, entry in entries(host).items()} == {
        RULE: "me",
        "Deploy on Thursdays.": "me",
    }
    assert [tool["function"]["name"] for tool in script.requests[0]["tools"]] == ["memory"]
    assert "learn" in json.dumps(memory_tool_of(script.requests[0]))
    assert "About the blog" not in json.dumps(script.requests)
    assert host.pools("config", "learn_from_agents", "--project", "shop").out == "true\n"
    assert (unread(host, shop), set(unread(host, shop, "--again"))) == ({}, {"hermes", "codex"})
    assert "no unread conversations" in host.pools("learn", "--yes", cwd=shop).out

    assert "learn --share" in ran.out
    host.pools(*ran.out.splitlines()[-1].split()[1:])  # The last line undoes the first page.
    assert host.texts("shop") == ["Deploy on Thursdays."]
    learner(host, LEARN, turn_page(RULE, "Deploy on Thursdays."), turn_page())
    again = host.pools("learn", "--again", "--yes", "--json", cwd=shop).json
    assert [entry["text"] for entry in again["saved"]] == [RULE]


def test_with_approval_on_the_facts_wait_and_nobody_is_asked(host):
    shop = host.project("shop")
    host.configure(memory={"write_approval": True})
    talk(host, shop, "one", RULE)
    learner(host, LEARN, turn_page(RULE))
    assert "hermes-pools pending" in host.pools("learn", "--yes", cwd=shop).out
    assert [write["source"] for write in host.waiting()] == ["learn"]


def test_conversations_that_have_nothing_to_offer_stop_being_counted(machine):
    shop, blog = machine.project("shop"), machine.project("blog")
    talk(machine, shop, "moved", "In the shop.", agent="codex")
    talk(machine, blog, "moved", "In the blog.", agent="codex")
    with machine.profile() as profile:
        assert unread_at_a_glance(profile, "shop") == 1
    assert "no unread conversations" in machine.pools("learn", cwd=shop).out
    with machine.profile() as profile:
        assert unread_at_a_glance(profile, "shop") == 0


def test_a_run_that_reads_nothing_ends_it(host):
    shop = host.project("shop")
    talk(host, shop, "one", RULE)
    script = learner(host, "I would rather not.")
    assert "I would rather not." in host.pools("learn", "--yes", cwd=shop, status=1).err
    assert (len(script.requests), set(unread(host, shop))) == (1, {"claude"})


def test_the_other_agents_conversations_need_a_yes_of_their_own_and_a_no_in_the_settings_holds(host):
    shop = host.project("shop")
    host.chat(shop, saying="Said to Hermes.")
    talk(host, shop, "one", "Said to Claude Code.")
    script = learner(host, LEARN, turn_page())
    with Terminal(host, PROGRAM, "learn", cwd=shop) as terminal:
        terminal.answer("Learn from them?", "y")
        terminal.answer("conversations with Claude Code, now and later?", "")
        assert terminal.finish() == 0
    assert (script.seen("Said to Hermes."), script.seen("Said to Claude Code.")) == (1, 0)

    host.pools("config", "learn_from_agents", "false", "--project", "shop")
    assert "no unread conversations" in host.pools("learn", "--yes", cwd=shop).out


def test_an_interruption_keeps_what_is_saved_and_the_next_run_goes_on(host):
    shop = host.project("shop")
    talk(host, shop, "one", *(f"{number} " + "x" * 1_900 for number in range(6)))
    released = threading.Event()
    learner(host, LEARN, turn_page(RULE), lambda _: released.wait(60) and "Done.")
    with Terminal(host, PROGRAM, "learn", "--yes", cwd=shop) as terminal:
        terminal.wait_for("of 6 messages, and saved 1 fact.")
        terminal.process.send_signal(signal.SIGINT)
        assert terminal.finish() == 2
    released.set()
    assert RULE in terminal.text

    script = learner(host, LEARN, turn_page())
    host.pools("learn", "--yes", cwd=shop)
    assert (script.seen("0 xxx"), script.seen("5 xxx"), host.texts("shop")) == (0, 1, [RULE])
