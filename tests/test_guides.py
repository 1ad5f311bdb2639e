"""The commands of every guide, run as a reader would paste them."""

import re

import pytest

from hermes_pools.base.agents import claude_slug
from tests.harness import transcripts
from tests.harness.machine import PROGRAM, ROOT, Machine, write

GUIDES = ROOT / "docs/guides"
SHIP, REFUNDS = "In the shop project, deploy with make ship.", "Refunds are signed off by two people."
CLIENT, BUDGET = "vaultco pays its invoices every quarter.", "Ask for the budget before March."
# Where a terminal would ask, the reader says yes.
ANSWERS = {"init --scan ~/code": "--yes", "hermes-pools triage": "--apply"}


def follow(machine, guide, blocks=slice(None), **replacements):
    text = "".join(re.findall(r"```sh\n(.*?)```", (GUIDES / f"{guide}.md").read_text(), re.DOTALL)[blocks])
    for asking, answer in ANSWERS.items():
        text = text.replace(f"{asking}\n", f"{asking} {answer}\n")
    for example, real in replacements.items():
        text = text.replace(example, real)
    return machine.run("bash", "-ex", "-c", text)


def reader(folder):
    machine = Machine(folder)
    (machine.bin / "hermes-pools").symlink_to(PROGRAM)
    machine.write_global("The laptop runs Debian 13. " * 8 + "That is all.", SHIP, REFUNDS, CLIENT)
    machine.git(machine.home, "config", "--global", f"url.{folder.parent}/.insteadOf", "git@example.com:you/")
    return machine


@pytest.fixture
def me(tmp_path):
    machine = reader(tmp_path / "home")
    machine.repository("code/shop", files={"CLAUDE.md": "# Tests\n\n- Run them with make check.\n"})
    machine.repository("code/platform", files={"apps/web/index.ts": ""})
    machine.repository("code/vaultco")
    return machine


def already_said(me):
    transcripts.claude(me.home, me.home / "code/shop", "one", [("Never touch executor/.", "Fine.")])
    shown = follow(me, "already-said").out
    assert "Claude Code  1 conversation, 22 characters" in shown
    assert "Nothing was sent" in shown
    assert "0 learnt facts" in shown


def memory_is_full(me):
    assert REFUNDS in follow(me, "memory-is-full").out.partition("1 fact would come")[2]
    assert (len(me.texts("global")), me.texts("shop"), len(me.archived("shop"))) == (1, [SHIP], 2)


def memory_is_stale(me):
    kept = ["Releases are cut on Thursdays.", "Nightly backups go to the vault.", "Staging backups go to the vault."]
    shop = me.home / "code/shop"
    me.pools("init", cwd=shop)
    for text in ("Releases are cut on Tuesdays.", *kept):
        me.pools("add", text, cwd=shop)
    me.pools("add", BUDGET, "--until", "2020-02-29", cwd=shop)
    assert "in 2 pairs" in follow(me, "memory-is-stale").out
    assert (me.texts("shop")[:-1], me.archived("shop")) == (kept, [BUDGET])
    assert me.pools("check", "--json", cwd=shop, status=None).json["pairs"] == []


def rule_is_broken(me):
    _, after_the_stop = follow(me, "rule-is-broken").out.split("would be stopped by")
    assert after_the_stop.split("\n")[1] == "  shop: Never run make clean: it deletes hand-built files."
    assert after_the_stop.endswith("Nothing would come.\n")


def chat_or_home(me):
    follow(me, "chat-or-home")
    assert me.pools("status", "--project", "storefront", "--json").json["project"] == "shop"
    assert me.texts("thesis") == ["Chapter two is due in May."]


def monorepo(me):
    follow(me, "monorepo")
    status = me.pools("status", "--json", cwd=me.home / "code/platform/apps/web").json
    assert [status["project"], *(each["project"] for each in status["also_loaded"])] == [
        "web",
        "platform",
        "house-style",
    ]


def client_work(me):
    follow(me, "client-work")
    assert me.texts("vaultco") == [CLIENT]
    assert "quillon" not in me.pools("log").out
    assert me.git(me.home / "code/vaultco", "status", "--porcelain") == ""


def other_agents(me):
    write(me.home / ".claude/settings.json", "{}")
    write(me.home / ".claude/projects" / claude_slug(me.home / "code/shop") / "memory/tests.md", "Run make check.\n")
    follow(me, "other-agents")
    assert "hermes-pools" in (me.home / ".claude.json").read_text()
    assert me.texts("shop") == ["Run make check."]


def team(me):
    shop = me.home / "code/shop"
    me.git(me.home.parent, "init", "-q", "--bare", "shop.git")
    me.git(shop, "remote", "add", "origin", "git@example.com:you/shop.git")
    me.git(shop, "push", "-q", "-u", "origin", "main")
    follow(me, "team", slice(2))
    theirs, page = me.clone("git@example.com:you/shop.git", "teammate"), ".claude/memory/agents.md"
    assert (theirs / "GEMINI.md").exists()
    me.commit(theirs, {page: (theirs / page).read_text().replace("make ship", "make release")})
    me.git(theirs, "push", "-q")
    follow(me, "team", slice(2, None))
    assert me.texts("shop") == ["Deploy with make release.", BUDGET]
    assert "budget" not in me.git(shop, "log", "--all", "-p")


def second_machine(me):
    me.git(me.home.parent, "init", "-q", "--bare", "memory.git")
    me.project("blog", "Posts are in Markdown.")
    follow(me, "second-machine", slice(1))
    other = reader(me.home.parent / "other")
    other.write_global()
    first = re.search(r"bridge adopt (\w+)", follow(other, "second-machine", slice(1)).out)[1]
    follow(other, "second-machine", slice(1, None), **{"5be0c7d2": first})
    assert (other.texts("blog"), other.texts("global")) == (["Posts are in Markdown.", BUDGET], me.texts("global"))


def leaving(me):
    me.pools("setup")
    me.project("shop", "Ship it with make ship.")
    follow(me, "leaving")
    assert "Ship it with make ship." in (me.home / "memory.md").read_text()
    assert "Ship it with make ship." in (me.memories / "MEMORY.md").read_text()
    assert not (me.hermes_home / "plugins/hermes-pools").exists()


@pytest.mark.slow
@pytest.mark.parametrize("guide", sorted(path.stem for path in GUIDES.glob("*.md")))
def test_a_guides_commands_do_what_it_says(me, guide):
    """A new guide needs a function of its name above."""
    globals()[guide.replace("-", "_")](me)
