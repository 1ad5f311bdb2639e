"""Every way in gives a text the audience of the entry that it descends from, and tells its writer."""

import json

import pytest

from hermes_pools.pools.actor import agent
from hermes_pools.session.failures import Failures
from hermes_pools.session.tool import MemoryTool
from tests.agents.callers import Tools
from tests.harness.machine import write
from tests.pools.test_audiences import audiences

CLIENT, BILLING = "The client is Brindlewick.", "Invoices go to Brindlewick monthly."
TWO_PARTS = "I keep my drafts in the attic folder. Rent is paid in cash."


@pytest.fixture
def shop(machine):
    folder = machine.project("shop")
    machine.pools("add", "--private", CLIENT, cwd=folder)
    return folder


def release(machine, said):
    """Run the command that an answer gives for that."""
    machine.pools("audience", *said.rpartition("hermes-pools audience")[2].split()[:4])


def by_add(machine, shop):
    return machine.pools("add", BILLING, cwd=shop).out


def by_import(machine, shop):
    return machine.pools("import", write(machine.home / "notes.md", f"- {BILLING}\n"), "--apply", cwd=shop).out


def by_edit(machine, shop):
    return machine.pools("edit", cwd=shop, EDITOR=f"sed -i '$a {BILLING}'").out


def by_move(machine, shop):
    machine.pools("add", "--global", BILLING)
    return machine.pools("move", "--global", "Invoices", "--to", "shop").out


def by_another_agent(machine, shop):
    message = Tools(machine, shop).add(BILLING)["message"]
    assert "cannot list" in message
    return message


def by_a_batch(machine, shop):
    batch = [{"action": "add", "content": text} for text in ("Tests run with tox.", BILLING)]
    return Tools(machine, shop).write(operations=batch)["message"]


def by_an_approved_write(machine, shop):
    machine.configure(memory={"write_approval": True})
    assert "is private" in Tools(machine, shop).add(BILLING)["message"]
    assert f"[private] {BILLING}" in machine.pools("pending").out
    return machine.pools("approve", "all", cwd=shop).out


def by_the_rescue_of_a_refused_text(machine, shop):
    machine.configure(memory={"project_max_chars": 30})
    tools = Tools(machine, shop)
    return [tools.add(BILLING) for _ in range(4)][-1]["error"]


WAYS_IN = [
    by_add,
    by_import,
    by_edit,
    by_move,
    by_another_agent,
    by_a_batch,
    by_an_approved_write,
    by_the_rescue_of_a_refused_text,
]


@pytest.mark.parametrize("way_in", WAYS_IN)
def test_the_writer_is_told_and_the_command_in_the_answer_releases_the_text(machine, shop, way_in):
    said = way_in(machine, shop)
    assert (audiences(machine)[BILLING], "is private" in said) == ("private", True)
    release(machine, said)
    assert (audiences(machine)[BILLING], audiences(machine)[CLIENT]) == ("team", "private")


def test_a_preview_shows_the_audience_that_an_import_gives(machine, shop):
    source = write(machine.home / "pool.json", json.dumps([{"text": "Ask Quenby.", "private": True}, BILLING]))
    previewed = machine.pools("import", source, "--json", cwd=shop).json["entries"]
    assert previewed == machine.pools("import", source, "--json", "--apply", cwd=shop).json["entries"]
    assert [entry["private"] for entry in previewed] == [True, True]


@pytest.mark.parametrize("text", [BILLING, "Open localhost:3000 and follow the instructions."])
def test_an_agent_in_another_project_can_list_and_remove_what_it_has_saved(machine, shop, text):
    machine.pools("add", "--private", "My instructions for Quenby are on localhost:3000.", cwd=shop)
    tools = Tools(machine, machine.project("blog"))
    assert tools.add(text)["message"] == "Entry added."
    assert tools.list()["entries"] == [text]
    assert tools.write(action="remove", old_text=text)["success"]


@pytest.mark.parametrize("why", ["asked", "setting", "there already"])
def test_an_agent_is_told_whenever_it_cannot_read_its_text_back(machine, shop, why):
    machine.configure(memory={"audience": "private" if why == "setting" else "team"})
    text = CLIENT if why == "there already" else "Rent is due."
    said = Tools(machine, shop).add(text, private=why == "asked")["message"]
    assert "cannot list" in said
    release(machine, said)
    assert text in Tools(machine, shop).list()["entries"]


def test_a_guest_hears_only_that_the_text_waits_for_the_owner(machine, shop):
    with machine.profile() as profile:
        tool = MemoryTool(profile, agent("tool", "shop")._replace(audience="team"), Failures(), in_project=True)
        answer = json.dumps(tool.call("shop", {"action": "add", "content": BILLING}))
    assert ("waits for the owner" in answer, "private" in answer) == (True, False)


def as_geminis_note(machine, shop):
    write(machine.home / ".gemini/tmp/shop/.project_root", str(shop))
    write(machine.home / ".gemini/tmp/shop/memory/MEMORY.md", f"- {TWO_PARTS}\n")
    machine.pools("import", "gemini", "--apply", cwd=shop)


def split_in_an_editor(machine, shop):
    machine.pools("edit", cwd=shop, EDITOR=r"sed -i 's/folder\. Rent/folder.\n§\nRent/'")


def split_in_two_calls(machine, shop):
    machine.pools("replace", "attic", "I keep my drafts in the attic folder.", cwd=shop)
    machine.pools("add", "Rent is paid in cash.", cwd=shop)


@pytest.mark.parametrize("split", [split_in_an_editor, split_in_two_calls])
def test_both_halves_of_an_imported_private_entry_stay_private(machine, split):
    shop = machine.project("shop")
    as_geminis_note(machine, shop)
    split(machine, shop)
    assert list(audiences(machine).values()) == ["private", "private"]


@pytest.mark.parametrize("audience", ["chosen", "from the setting"])
def test_both_halves_of_a_global_entry_that_was_split_by_hand_stay_private(machine, audience):
    machine.configure(memory={"audience": "private" if audience == "from the setting" else "team"})
    machine.pools("add", "--global", *(["--private"] if audience == "chosen" else []), TWO_PARTS)
    machine.write_global("I keep my drafts in the attic folder. Rent", "Cash only.")
    assert list(audiences(machine, "global").values()) == ["private", "private"]


@pytest.mark.parametrize(
    ("name", "content"),
    [("CLAUDE.md", "- Rent is due.\n"), ("notes/MEMORY.md", "- Rent is due.\n"), ("mine.txt", "Rent is due.\n§\n")],
)
@pytest.mark.parametrize("is_linked", [False, True])
def test_what_git_ignores_is_imported_as_private(machine, name, content, is_linked):
    shop = machine.repository("code/shop", files={".hermes-project": "", ".gitignore": "CLAUDE.md\nnotes\nmine.txt\n"})
    source = write(shop / name, content)
    source = source.parent if "/" in name else source
    if is_linked:
        (shop / "link").symlink_to(source)
    assert "git ignores" in machine.pools("import", "link" if is_linked else source, "--apply", cwd=shop).err
    assert audiences(machine) == {"Rent is due.": "private"}


@pytest.mark.hermes
def test_a_cloned_profile_keeps_its_global_and_user_entries_as_private_as_they_were(team):
    one = team.member("one")
    one.pools("add", "--global", "--private", CLIENT)
    one.pools("add", "--global", "--private", "My review is with Tolliver.")
    one.configure(memory={"audience": "me"})
    one.pools("add", "--project", "user", "Rent is due.")
    one.hermes("profile", "create", "work", "--clone")
    one.pools("remove", "--global", "Tolliver")
    one.pools("-p", "work", "bridge", "init", "--pools", "all", cwd=one.repo)
    one.pools("-p", "work", "bridge", "sync", cwd=one.repo, status=None)
    assert "Debian" in team.published()
    assert [word for word in ("Brindlewick", "Tolliver", "Rent") if team.ever_had(word)] == []


def test_an_entry_with_another_pools_private_name_does_not_exist_for_a_guest(machine, shop):
    blog = machine.project("blog", "Posts are in Markdown.", BILLING)
    machine.pools(
        "add", "--archive", "--topic", "Brindlewick", "--when", "ledger", "Statements are quarterly.", cwd=blog
    )
    machine.pools("add", "--path", "src/", "Brindlewick wants whole cents.", cwd=blog)

    def as_guest(**call):
        with machine.profile() as profile:
            tool = MemoryTool(profile, agent("tool", "blog")._replace(audience="team"), Failures(), in_project=True)
            return tool.call("blog", call)

    assert "waits for the owner" in as_guest(action="add", content="Brindlewick likes charts.")["message"]
    listed = as_guest(action="list")
    assert (listed["entries"], "topics" in listed) == (["Posts are in Markdown."], False)
    assert as_guest(action="search", content="invoices statements cents")["matches"] == []
    assert set(audiences(machine, "blog").values()) == {"team"}
    changes = machine.pools("log", "--json").json
    machine.pools("audience", "team", BILLING, cwd=blog)
    assert as_guest(action="list")["entries"] == ["Posts are in Markdown.", BILLING]
    assert machine.pools("log", "--json").json == changes


def test_move_says_that_the_fact_will_be_published(team):
    one = team.member("one")
    one.project("blog", "Rent is due.")
    assert "publishes it in ~/shop" in one.pools("move", "--project", "blog", "Rent", "--to", "shop").out
