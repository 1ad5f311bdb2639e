"""`memory.write_approval` in the real Hermes."""

import pytest

from tests.harness.machine import HERMES
from tests.harness.model import memory, save
from tests.harness.terminal import Terminal


def unattended(host, folder, *steps):
    script = host.model.script(*steps)
    host.hermes("-z", script.prompt, "-t", "memory", cwd=folder)
    return script


@pytest.mark.main_job
def test_a_held_write_remembers_its_pool_and_is_checked_again(host):
    shop = host.project("shop", "The port is 8080, behind the proxy.", "Uses npm.")
    blog = host.project("blog")
    host.configure(memory={"write_approval": True})
    script = unattended(
        host,
        shop,
        save("A new fact."),
        memory(action="replace", old_text="8080", content="The port is 9090."),
        memory(action="remove", old_text="npm"),
    )
    added, replaced, removed = (result["pending_id"] for result in script.results)
    assert len(host.texts("shop")) == 2
    assert not (host.hermes_home / "pending").exists()
    assert "  - The port is 8080, behind the proxy.\n  + The port is 9090." in host.pools("pending", cwd=blog).out
    assert "3 changes waiting for approval: /pools pending" in host.chat(shop).output.out

    assert "Nothing waits" in host.pools("approve", "all", cwd=blog).out
    host.pools("approve", added, cwd=blog)
    host.pools("replace", "8080", "The port is 8080, and public now.", cwd=shop)
    assert "has changed or gone" in host.pools("approve", replaced, cwd=blog, status=1).out
    host.pools("reject", removed)
    assert host.texts("shop") == ["The port is 8080, and public now.", "Uses npm.", "A new fact."]
    assert (host.texts("blog"), host.texts("global")) == ([], [])
    assert [held["id"] for held in host.waiting()] == [replaced]


def test_a_global_write_above_hermes_limit_needs_approval_too(host):
    host.configure(memory={"write_approval": "on", "global_max_chars": 5000})
    host.write_global("a" * 2190)
    script = unattended(host, host.folder("elsewhere"), save("b" * 100, "memory"))

    assert script.results[0]["staged"] is True
    assert len(host.texts("global")) == 1
    host.pools("approve", "all", "--global")
    assert host.texts("global") == ["a" * 2190, "b" * 100]


def test_the_interactive_cli_asks_inline(host):
    shop = host.project("shop")
    host.configure(memory={"write_approval": True})
    script = host.model.script(save("Wanted."), save("Unwanted."))
    with Terminal(host, HERMES, "chat", "-t", "memory", cwd=shop) as terminal:
        terminal.wait_for("❯")
        terminal.type(script.prompt)
        terminal.wait_for("+ Wanted.")
        terminal.type("")
        terminal.wait_for("+ Unwanted.")
        terminal.type("\x1b[B" * 5)
        terminal.until(lambda: len(script.requests) == 3)

    assert [result["success"] for result in script.results] == [True, False]
    assert (host.texts("shop"), host.waiting()) == (["Wanted."], [])


def test_writes_in_hermes_own_queue_count_against_a_lower_global_limit(host):
    host.configure(memory={"write_approval": True, "global_max_chars": 100})
    script = unattended(host, host.folder("elsewhere"), save("a" * 80, "memory"), save("b" * 80, "memory"))
    assert [result["success"] for result in script.results] == [True, False]
