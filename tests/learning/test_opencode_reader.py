"""What is read of opencode's database: what a person has typed, once, and nothing else."""

import json
import shutil

import pytest

from hermes_pools.base.transcripts.opencode import transcripts
from tests.harness.agents import Agent
from tests.harness.databases import TIME, opencode_conversation, writing
from tests.harness.machine import write


@pytest.fixture
def place(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    return tmp_path / "opencode.db"


def text(words, **marks):
    return {"type": "text", "text": words, **marks}


def messages(place):
    return [each.read().messages for each in sorted(transcripts(place), key=lambda each: each.changed)]


def test_real_sessions_give_their_folder_and_only_what_was_typed(host):
    agent, shop = Agent(host, "opencode"), host.project("shop")
    place = host.home / ".local/share/opencode/opencode.db"
    notes = write(shop / "notes.txt", "From a file.")
    shutil.copytree(host.home / ".config/opencode", shop / ".opencode")
    write(shop / ".opencode/commands/ship.md", "---\ndescription: Ship\n---\nShip !`cat notes.txt` as $ARGUMENTS\n")
    write(shop / ".opencode/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidy up.\n---\nFrom a skill.")
    write(shop / "opencode.jsonc", '// Ours.\n{"command": {"sum": {"template": "Sum up \\"!`cat notes.txt`\\"",},},}')
    meanwhile = []
    child = host.model.script("From a subagent.")
    task = ("task", {"description": "Look", "prompt": child.prompt, "subagent_type": "general"})
    steps = agent.reading(notes), task, lambda _: meanwhile.extend(messages(place))
    first = agent.chat(shop, *steps, saying='Say "hi".', flags=["-f", notes, "--"])
    forked = agent.chat(shop, flags=["--continue", "--fork"])
    expansions = {"ship": "Ship From a file.", "sum": "From a file.", "tidy": "From a skill.", "init": "AGENTS.md"}
    for command, expansion in expansions.items():
        assert agent.chat(shop, flags=["--command", command]).seen(expansion)

    with host.active():
        original, fork, *commands = messages(place)
    assert child.requests
    assert [message[2:] for message in fork] == [(f'Say "hi". {first.prompt}', ""), (forked.prompt, "Done.")]
    assert meanwhile == [original] == [fork[:1]]
    assert commands == [[], [], [], []]
    assert {(each.folder(), each.read().skipped) for each in transcripts(place)} == {(str(shop), 0)}


def test_additions_attachments_commands_and_reasoning_are_left_out(place):
    write(place.parent / "settings/opencode/command/git/log.md", "!`git log`\nExplain these to $1.")
    write(place.parent / "settings/opencode/command/plain.md", "$ARGUMENTS")
    write(place.parent / "settings/opencode/command/broken.md").write_bytes(b"\xff")
    added = [text("A fact.", synthetic=True), text("A note.", ignored=True), text("[/shop/a.py:3]\nFrom a file.")]
    reply = [text("Shown."), {"type": "reasoning", "text": "Hidden."}]
    turns = [([*added, text("Mine.")], reply), ("From git.\nExplain these to me.", []), ("Explain this.", [])]
    opencode_conversation(place, "/shop", "a", turns, tool_output="From a tool.")
    opencode_conversation(place, "/shop", "b", turns, parent="a")

    (found,) = messages(place)
    assert [message[2:] for message in found] == [("Mine.", ""), ("Explain this.", "Shown.")]


def test_a_compaction_adds_no_summary_and_no_second_copy(place):
    again = [text("Look."), text("[Attached image/png: a.png]")]
    turns = [("Look.", []), ([{"type": "compaction"}], "A summary."), (again, []), ("Next.", "Yes.")]
    opencode_conversation(place, "/shop", "a", turns)
    with writing(place) as database:
        summary = json.dumps({"role": "assistant", "summary": True})
        database.execute("UPDATE message SET data = ? WHERE id LIKE '%4'", (summary,))

    (found,) = messages(place)
    assert [message[2:] for message in found] == [("Look.", ""), ("Next.", "")]


def test_odd_rows_are_counted_and_a_new_message_is_noticed(place):
    odd = [text(7), [], {"type": None}, text("x" * 17_000_000), {"type": "some_new_kind"}, text("Mine \ud800")]
    opencode_conversation(place, "/shop", "a", [(odd, "Yes."), ("Undated.", "Torn.")])
    with writing(place) as database:
        database.execute("UPDATE message SET data = json_set(data, '$.time.created', 1e30) WHERE id LIKE '%3'")
        database.execute("UPDATE message SET data = ? WHERE id LIKE '%4'", ("[" * 100_000,))

    (before,) = transcripts(place)
    contents = before.read()
    assert ([message[1:3] for message in contents.messages], contents.skipped) == ([(TIME + 0.001, "Mine ?")], 6)
    opencode_conversation(place, "/shop", "a", [("More.", [])])
    assert next(transcripts(place)).size != before.size


def test_a_schema_that_is_not_known_is_counted(place):
    with writing(place, "CREATE TABLE session (id TEXT)"):
        assert [(each.id, each.folder(), each.read().skipped) for each in transcripts(place)] == [("", "", 1)]
