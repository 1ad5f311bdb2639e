"""What is read of Hermes' database: what a person has typed, once, and nothing else."""

import base64
import json
import os
import sqlite3
import tracemalloc
from contextlib import closing

import pytest

from hermes_pools.base.databases import read_foreign
from hermes_pools.base.transcripts.hermes import transcripts
from tests.harness.clients import Editor, skip_without
from tests.harness.databases import TIME, hermes_conversation, insert, writing
from tests.harness.gateway import Gateway, add_platform
from tests.harness.machine import HERMES, write
from tests.harness.model import memory, read
from tests.harness.terminal import Terminal

UNDONE = "SELECT id FROM messages WHERE content = 'Reply 6.' AND NOT active"
PICTURE = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


@pytest.fixture
def place(tmp_path):
    return tmp_path / "odd #name?" / "state.db"


def said(place):
    """Each conversation's folder and texts, the oldest first."""
    found = sorted(transcripts(place), key=lambda each: each.changed)
    return [(each.folder(), [message.text for message in each.read().messages]) for each in found]


def is_0_17(host):
    return "v0.17." in host.hermes("--version").out


def test_real_sessions_give_their_folder_and_only_what_was_typed(host):
    shop, place = host.project("shop"), host.hermes_home / "state.db"
    host.project("tide-watch", "Deploy with make flood.")
    host.configure(model={"supports_vision": True}, agent={"image_input_mode": "native"})
    notes, picture = write(shop / "notes.txt", "From a file."), shop / "a.png"
    picture.write_bytes(base64.b64decode(PICTURE))
    meanwhile = []
    child, single = host.model.script(), host.model.script()
    steps = read(notes), lambda _: meanwhile.extend(said(place))
    first = host.chat(shop, *steps, saying="About tide-watch.", flags=["-t", "memory,file"])
    shown = host.chat(shop, saying="See tide-watch.", flags=["--image", picture])
    if not is_0_17(host):  # It does not store that source.
        host.chat(shop, flags=["--source", "tool"])
    host.hermes("-z", single.prompt, "-t", "memory", cwd=shop)
    parent = host.chat(shop, ("delegate_task", {"goal": child.prompt}), flags=["-t", "delegation,file"])

    assert "this note is from hermes-pools" in first.said
    assert "image_url" in json.dumps(shown.requests[0])
    assert child.requests
    texts = [f"About tide-watch. {first.prompt}", f"See tide-watch. {shown.prompt}", single.prompt, parent.prompt]
    assert said(place) == [(str(shop), [text]) for text in texts]
    assert meanwhile == said(place)[:1]


def test_an_editors_session_has_its_folder(host):
    skip_without(host, "acp")
    shop = host.project("shop")
    with Editor(host, host.home) as editor:
        edited = editor.turn(editor.open(shop))

    assert said(host.hermes_home / "state.db") == [(str(shop), [edited.prompt])]


def test_a_chat_has_no_folder(host):
    add_platform(host)
    with Gateway(host, host.project("shop")) as gateway:
        chat = gateway.turn({"chat_id": "dm-1", "chat_type": "dm", "user_id": "owner"})

    assert said(host.hermes_home / "state.db") == [("", [chat.prompt])]


@pytest.mark.parametrize("in_place", [True, False], ids=["same id", "new id"])
def test_a_message_has_one_id_through_compaction_retry_branch_and_undo(host, in_place):
    if in_place and is_0_17(host):
        pytest.skip("this Hermes always compacts into a new session")
    host.configure(compression={"in_place": in_place, "protect_last_n": 2, "protect_first_n": 1})
    shop, place = host.project("shop"), host.hermes_home / "state.db"
    write(shop / "notes.txt", "From a file.")
    write(host.hermes_home / "skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidy up.\n---\nFrom a skill.")
    filler = [memory(action="remove", target="user", old_text=f"{number} " + "padding " * 4000) for number in range(2)]
    opening = host.model.script("Reply 1.")
    long = host.model.script(*filler, *[memory(action="list", target="user")] * 2, "Reply 2.")
    attached, retried = host.model.script("Reply 3."), host.model.script("Reply 4.", "Reply 5.")
    skill, branched = host.model.script("Reply 7."), host.model.script("Reply 6.")
    typed = [opening.prompt, long.prompt, attached.prompt, retried.prompt, branched.prompt]
    lines = [
        (opening.prompt, "Reply 1."),
        (long.prompt, "Reply 2."),
        (f"{attached.prompt} @file:notes.txt ", "Reply 3."),
        (retried.prompt, "Reply 4."),
        ("/compress", "Compressed"),
        ("/retry", "Reply 5."),
        ("/branch", "ranched"),
        (f"/tidy {skill.prompt}", "Reply 7."),
        (branched.prompt, "Reply 6."),
    ]
    host.configure(approvals={"destructive_slash_confirm": False})
    with Terminal(host, HERMES, "chat", "-t", "memory", cwd=shop) as terminal:
        terminal.wait_for("❯")
        for line, answer in lines:
            terminal.type(line)
            terminal.wait_for(answer)
            terminal.settle()
        terminal.type("/undo")
        terminal.until(lambda: read_foreign(place, lambda database: database.execute(UNDONE).fetchall()))
        found = list(transcripts(place))
        messages = [message for each in found for message in each.read().messages]

    assert "From a file." in attached.said
    assert "From a skill." in skill.said
    assert [each.folder() for each in found] == [str(shop)] * (2 if in_place else 3)
    by_id = {message.id: message.text for message in messages}
    assert len(messages) > len(by_id)
    # Hermes 0.19 takes the reference out of the message.
    assert sorted(text.removesuffix(" @file:notes.txt") for text in by_id.values()) == typed
    assert {message.agent_said[:5] for message in messages} == {"", "Reply"}


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        ("[bug] Use tabs.\n[ ] and spaces", "[bug] Use tabs.\n[ ] and spaces"),
        ("[The docs](https://example.com) win.", "[The docs](https://example.com) win."),
        ('[Replying to: "Theirs"]\n\nMine.', "Mine."),
        ('[Replying to: "Theirs"]\n\nTheirs\n[and] theirs"]\n\nMine.', None),
        ("[The user sent an image~ I see:\nA cat.]\n[If you need a closer look, use a tool]\n\nMine.", "Mine."),
        ("[The user sent a text document: 'a'.]\n\n[Content of a]:\nA file.\n\nMine.", None),
        ("[OUT-OF-BAND USER MESSAGE, direct]\nMine.\n[/OUT-OF-BAND USER MESSAGE]", "Mine."),
        ("Mine.\n\n[Your active task list was kept]\n- A task", "Mine."),
        ("Mine.\n\n--- Context Warnings ---\n- A warning", "Mine."),
        ("Mine.\n[screenshot]\nFrom a hook.", "Mine."),
        ('\0json:[{"type": "text", "text": "Mine \\ud800"}, {"type": "text", "text": "From a hook."}]', "Mine ?"),
        ("[alice] Theirs.\n\n[New message]\n[bob] Theirs.", None),
        ("[IMPORTANT: Background process 1 ended.\nOutput: [1]\n\nmore]", None),
        ("[CONTEXT COMPACTION] A summary.", None),
        ("[/learn] An expansion.", None),
        ("You've reached the maximum number of tool-calling iterations allowed.", None),
        ("work kanban task t_1", None),
    ],
)
def test_what_hermes_adds_to_a_message_is_left_out(place, stored, typed):
    hermes_conversation(place, "/shop", "a", [(stored, "Yes.")], tool_output="From a tool.")
    assert said(place) == [("/shop", [typed] if typed else [])]


def test_marked_rows_summaries_and_reasoning_are_left_out(place):
    hermes_conversation(place, "/shop", "a", [("One.", "<think>Hm.</think>Shown."), ("", "[CONTEXT SUMMARY]: Hidden.")])
    with writing(place) as database:
        for marks in ({"observed": 1}, {"display_kind": "some_new_kind"}):
            insert(database, "messages", session_id="a", role="user", content="Not typed.", timestamp=TIME, **marks)
    hermes_conversation(place, "/shop", "a", [("Two.", "")])

    (found,) = transcripts(place)
    assert [message[2:] for message in found.read().messages] == [("One.", ""), ("Two.", "Shown.")]


def test_the_same_words_are_a_new_message_only_if_they_answer_something_new(place):
    turns = [("Start.", "Tabs?"), ("yes", "Noted."), ("Go on.", "Sign?"), ("yes", "Signed.")]
    hermes_conversation(place, "/shop", "a", turns, end_reason="compression")
    later = [("Start.", "[CONTEXT SUMMARY]: So far."), *turns[2:], ("More.", "Push?"), ("yes", "Pushed.")]
    hermes_conversation(place, None, "b", later, time=TIME + 60, parent_session_id="a")
    hermes_conversation(place, "/blog", "c", turns)

    first, second, other = ([message.id for message in each.read().messages] for each in transcripts(place))
    assert second[:3] == [first[0], *first[2:]]
    assert len({*first, *second, *other}) == 4 + 2 + 4


def test_only_a_persons_sessions_are_listed(place):
    def add(name, folder="/shop", **columns):
        hermes_conversation(place, folder, name, [("Hello.", "Hi.")], **columns)

    for source in ("cron", "subagent", "batch", "curator", "kanban", "tool", "telegram", "cli"):
        add(source, source=source, end_reason="compression")
        add(f"after {source}", None, parent_session_id=source)
    add("open")
    add("unmarked subagent", parent_session_id="open")
    add("marked subagent", parent_session_id="cli", model_config='{"_delegate_from": "cli"}')
    add("new", "/blog", parent_session_id="open", model_config='{"_reset_from": "open"}')
    add("circle", "relative", parent_session_id="circle", end_reason="branched", model_config="[")

    local = dict.fromkeys(["cli", "after cli", "open"], "/shop")
    nowhere = dict.fromkeys(["telegram", "after telegram", "circle"], "")
    assert {each.id: each.folder() for each in transcripts(place)} == {**local, **nowhere, "new": "/blog"}


def test_odd_rows_are_counted_and_a_huge_one_is_not_held(place):
    hermes_conversation(place, "/shop", "a", [("x" * 50_000_000, ""), (b"\xff", ""), ("\0json:[", "")])
    with writing(place) as database:
        database.execute("ALTER TABLE messages DROP COLUMN observed")
        database.execute("ALTER TABLE sessions DROP COLUMN model_config")
        for time, content in (("soon", b"Caf\xe9"), (1e300, b"Late")):
            statement = "INSERT INTO messages (session_id, role, timestamp, content) VALUES ('a', 'user', ?, ? || '')"
            database.execute(statement, (time, content))

    tracemalloc.start()
    (found,) = transcripts(place)
    contents = found.read()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert [message[1:3] for message in contents.messages] == [(TIME, "Caf\ufffd"), (TIME, "Late")]
    assert (contents.skipped, found.changed) == (3, TIME)
    assert peak < 5_000_000


@pytest.mark.parametrize("fault", ["no database", "other tables", "cut short", "locked", "folder"])
def test_a_database_that_cannot_be_listed_is_counted(place, fault):
    assert not list(transcripts(place))
    hermes_conversation(place, "/shop", "a", [("Hello.", "Hi.")])
    (earlier,) = transcripts(place)
    with closing(sqlite3.connect(place)) as database:
        if fault == "locked":
            database.executescript("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE; DELETE FROM messages")
        elif fault == "other tables":
            database.execute("ALTER TABLE messages RENAME TO events")
        elif fault == "folder":
            place.unlink()
            place.mkdir()
        else:
            place.write_bytes({"no database": b"text" * 999, "cut short": place.read_bytes()[:5000]}[fault])

        assert [(each.id, each.folder(), each.read().skipped) for each in transcripts(place)] == [("", "", 1)]
        assert earlier.read().skipped == 1


def test_reading_leaves_no_file_and_sees_what_a_writer_has_only_logged(place):
    hermes_conversation(place, "/shop", "a", [("One.", "")])
    (before,) = transcripts(place)
    assert before.read().messages
    assert os.listdir(place.parent) == ["state.db"]

    with writing(place) as database:
        insert(database, "messages", session_id="a", role="user", content="Two.", timestamp=TIME)
        database.commit()
        insert(database, "messages", session_id="a", role="user", content="Not yet.", timestamp=TIME)
        assert said(place) == [("/shop", ["One.", "Two."])]
        assert next(transcripts(place)).size != before.size


def test_a_database_that_wakes_while_it_is_read_is_read_again(place):
    hermes_conversation(place, "/shop", "a", [("One.", "")])
    writes = [[("x" * 9000, "")], []]

    def count(database):
        rows = database.execute("SELECT count(*) FROM messages").fetchall()
        hermes_conversation(place, "/shop", "a", writes.pop(0))
        return rows

    assert read_foreign(place, count) == [(2,)]
