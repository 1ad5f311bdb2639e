"""The readers of Claude Code's, Codex's and Gemini CLI's conversations, on invented files."""

import json
import os
import random
import tracemalloc
from datetime import UTC, datetime

import pytest

from hermes_pools.base.transcripts import claude, codex, gemini
from tests.harness.transcripts import NOON, WRITERS, append

READERS = {"claude": (claude, ".claude/projects"), "codex": (codex, ".codex"), "gemini": (gemini, ".gemini/tmp")}
TURNS = [("Use tabs.", "Tabs it is."), ("Never push.", "I will not.")]
STAMP = "2026-03-02T12:00:00.000Z"
each_program = pytest.mark.parametrize("name", READERS)


def stored(home, name):
    reader, place = READERS[name]
    return list(reader.transcripts(home / place))


def said(contents):
    return [(message.agent_said, message.text) for message in contents.messages]


def read_with(home, name, *rows):
    """What a conversation has after its first message, when it goes on with these rows."""
    append(WRITERS[name](home, home / "shop", "one", TURNS[:1]), *rows)
    [transcript] = stored(home, name)
    contents = transcript.read()
    assert contents.skipped == 0
    return said(contents)[1:]


@each_program
def test_a_conversation_that_goes_on_keeps_its_ids_and_shows_that_it_has_grown(tmp_path, name):
    assert stored(tmp_path, name) == []
    WRITERS[name](tmp_path, tmp_path / "shop", "one", TURNS[:1], tool_output="Zorblatt")
    [before] = stored(tmp_path, name)
    first = before.read().messages
    WRITERS[name](tmp_path, tmp_path / "shop", "one", TURNS[1:], NOON + 60)
    [after] = stored(tmp_path, name)
    contents = after.read()
    assert (after.id, after.folder(), contents.skipped) == (before.id, str(tmp_path / "shop"), 0)
    assert after.size > before.size
    assert said(contents) == [("", "Use tabs."), ("Tabs it is.", "Never push.")]
    assert contents.messages[:1] == first
    assert [message.time for message in contents.messages] == [NOON, NOON + 60]


@each_program
def test_unknown_and_torn_rows_are_counted_and_the_rest_is_read(tmp_path, name):
    path = WRITERS[name](tmp_path, tmp_path, "one", TURNS[:1])
    append(path, {"type": "hologram", "uuid": "u", "id": "i", "text": "Zorblatt"}, [1], {"schema": 9})
    WRITERS[name](tmp_path, tmp_path, "one", TURNS[1:])
    with path.open("ab") as file:
        file.write(b"\xff\xfe\n" + b"[" * 100_000 + b'\n{"type": "user", "mess')
    contents = stored(tmp_path, name)[0].read()
    assert ([message.text for message in contents.messages], contents.skipped) == (["Use tabs.", "Never push."], 6)


@each_program
def test_a_file_of_a_newer_schema_belongs_to_no_folder(tmp_path, name):
    path = WRITERS[name](tmp_path, tmp_path, "one", TURNS)
    path.write_text('{"v": 9, "speaker": "user", "words": "Zorblatt"}\n' * 2)
    [transcript] = stored(tmp_path, name)
    assert (transcript.folder(), transcript.read().messages, transcript.read().skipped) == ("", [], 2)


@each_program
def test_a_file_that_has_gone_is_counted_and_a_pipe_is_not_listed(tmp_path, name):
    path = WRITERS[name](tmp_path, tmp_path, "one", TURNS)
    [transcript] = stored(tmp_path, name)
    path.unlink()
    assert (transcript.folder(), transcript.read().skipped) == ("", 1)
    os.mkfifo(path)
    assert stored(tmp_path, name) == []


@each_program
def test_a_line_of_50_mb_is_skipped_without_being_held(tmp_path, name):
    path = WRITERS[name](tmp_path, tmp_path, "one", TURNS[:1])
    with path.open("ab") as file:
        file.writelines([b'{"text": "', b"x" * 50_000_000, b'"}\n'])
    WRITERS[name](tmp_path, tmp_path, "one", TURNS[1:])
    tracemalloc.start()
    contents = stored(tmp_path, name)[0].read()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (len(contents.messages), contents.skipped) == (2, 1)
    assert peak < 40_000_000


def spoiled(value, chance):
    """The JSON value with some of its parts replaced by odd ones."""
    if chance.random() < 0.04:
        odd = [None, True, -1, 1e999, "", "\ud800", "/\ud800", "/a\0", "shop", "9999-12-31", [], [[]], ["a"], {"a": 1}]
        return chance.choice(odd)
    if isinstance(value, dict):
        return {key: spoiled(each, chance) for key, each in value.items() if chance.random() > 0.02}
    if isinstance(value, list):
        return [spoiled(each, chance) for each in value]
    return value


@each_program
def test_no_odd_field_raises_or_gets_through(tmp_path, name):
    path = WRITERS[name](tmp_path, tmp_path, "one", [*TURNS, ("Half \ud83d", "Half \ud83d")] * 2, tool_output="Ls.")
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    chance = random.Random(31)
    messages = []
    for _ in range(300):
        path.unlink()
        append(path, *(spoiled(row, chance) for row in rows))
        [transcript] = stored(tmp_path, name)
        contents = transcript.read()
        assert {transcript.folder(), *contents.folders} <= {"", str(tmp_path)}
        messages += contents.messages
    assert len(messages) > 300
    for message in messages:
        assert (message.id + message.text + message.agent_said).encode()
        assert datetime.fromtimestamp(message.time, UTC).year == 2026


def claude_row(content, **marks):
    return {"type": "user", "uuid": "u", "timestamp": STAMP, "cwd": "/shop", "message": {"content": content}, **marks}


def blocks(*texts):
    return [{"type": "text", "text": text} for text in texts]


def test_claude_codes_rows_without_a_source_are_told_apart_by_their_marks_and_tags(tmp_path):
    thinking = [{"type": "thinking", "thinking": "Zorblatt"}, {"type": "tool_use", "input": {"text": "Zorblatt"}}]
    notice = {"type": "queued_command", "commandMode": "task-notification", "prompt": "Zorblatt"}
    picture = {"type": "image", "source": {"data": "Zorblatt"}}
    assert read_with(
        tmp_path,
        "claude",
        claude_row(thinking, type="assistant"),
        claude_row(blocks("Zorblatt"), type="assistant", isSidechain=True),
        claude_row("Zorblatt", isSidechain=True),
        claude_row("Zorblatt", origin={"kind": "channel"}),
        claude_row("Zorblatt", promptSource="suggestion_accepted"),
        claude_row("", type="attachment", attachment=notice),
        claude_row("<task-notification>Zorblatt</task-notification>"),
        claude_row("<bash-stdout></bash-stdout>Zorblatt</bash-stdout>"),
        claude_row(blocks("[Request interrupted by user]")),
        claude_row([{"type": "tool_result", "content": "Zorblatt"}, *blocks("Zorblatt")]),
        claude_row([picture, *blocks("<ide_selection>Zorblatt</ide_selection>", "<b> is for names.")]),
        claude_row("<system-reminder>Zorblatt</system-reminder>Call it <pool_name>."),
    ) == [("Tabs it is.", "<b> is for names."), ("", "Call it <pool_name>.")]


def test_a_subagents_file_beside_claude_codes_own_has_no_folder(tmp_path):
    append(tmp_path / ".claude/projects/shop/agent-1.jsonl", claude_row("Zorblatt", isSidechain=True))
    assert stored(tmp_path, "claude")[0].folder() == ""


def codex_event(kind, stamp=STAMP, **fields):
    return {"timestamp": stamp, "type": "event_msg", "payload": {"type": kind, **fields}}


def test_codex_gives_no_editors_context_and_no_imported_conversation(tmp_path):
    assert read_with(
        tmp_path,
        "codex",
        codex_event("task_started", turn_id="external-import-turn-1"),
        codex_event("user_message", message="Zorblatt"),
        codex_event("agent_message", message="Zorblatt"),
        codex_event("task_started", turn_id="2"),
        codex_event("user_message", message="# Context from my IDE setup:\nZorblatt\n## My request for Codex:\nSort."),
    ) == [("Tabs it is.", "Sort.")]


def test_an_older_codexs_messages_have_the_same_ids_in_a_fork(tmp_path):
    for session, stamp in [("one", STAMP), ("fork", "2026-03-03T12:00:00.000Z")]:
        yes = codex_event("user_message", stamp, message="Yes.")
        append(WRITERS["codex"](tmp_path, tmp_path, session, []), yes, codex_event("agent_message", message="So?"), yes)
    one, fork = [transcript.read() for transcript in stored(tmp_path, "codex")]
    assert said(one) == [("", "Yes."), ("So?", "Yes.")]
    assert one.messages[0].id == fork.messages[0].id != one.messages[1].id == fork.messages[1].id


def gemini_row(row_id, kind, content, **more):
    return {"id": row_id, "timestamp": STAMP, "type": kind, "content": content, **more}


def test_gemini_gives_nothing_that_was_rewound_summarised_or_copied(tmp_path):
    assert read_with(
        tmp_path,
        "gemini",
        gemini_row("summary", "user", [{"text": "Zorblatt"}]),
        gemini_row("thanks", "gemini", [{"text": "Got it."}]),
        gemini_row("copy", "user", [{"text": "Use tabs."}]),
        gemini_row("copied reply", "gemini", [{"text": "Tabs it is."}]),
        gemini_row("regretted", "user", [{"text": "Zorblatt"}]),
        gemini_row("its reply", "gemini", "Zorblatt"),
        {"$rewindTo": "regretted"},
        gemini_row("shell", "user", [{"text": "I ran the following shell command:\nZorblatt"}]),
        gemini_row("reply to a lost prompt", "gemini", ""),
        gemini_row("kept", "user", [{"text": "/tmp is wiped daily."}]),
        gemini_row("reply", "gemini", "Noted."),
        gemini_row("kept", "user", [{"text": "/tmp is wiped daily."}]),
        gemini_row("reply", "gemini", "Noted."),
    ) == [("", "/tmp is wiped daily.")]
