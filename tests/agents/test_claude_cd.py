"""The hook after Claude Code's /cd, which fires no event and shows only in where the transcript is kept."""

import re

import pytest

from tests.harness.machine import write

from .callers import event, raw_hook


@pytest.fixture
def given(machine):
    """What a session that was started in shop is given for an event."""
    shop, blog = machine.project("shop", "A shop fact."), machine.project("blog", "A blog fact.")
    machine.pools("add", "A fact about posts.", "--path", "posts/", cwd=blog)
    write(blog / "posts/one.md")

    def given(name, cwd, session_in, **keys):
        slug = re.sub("[^a-zA-Z0-9]", "-", str(machine.home / "code" / session_in))
        raw = event(machine.home / "code" / cwd, name, transcript_path=f"/claude/projects/{slug}/one.jsonl", **keys)
        for_model = raw_hook(machine, raw, CLAUDE_PROJECT_DIR=str(shop)).out.partition('"systemMessage"')[0]
        return re.findall(r"A (shop|blog|fact about posts)", for_model)

    assert given("SessionStart", "shop", "shop") == ["shop"]
    return given


def test_the_new_folders_facts_come_once_with_the_next_message(given):
    assert given("UserPromptSubmit", "shop", "shop") == []
    assert given("UserPromptSubmit", "blog", "blog") == ["blog"]
    assert given("UserPromptSubmit", "blog/posts", "blog") == []
    assert given("UserPromptSubmit", "shop", "shop") == []


def test_they_come_with_a_tool_call_where_only_that_has_our_hook(given):
    reading = {"tool_name": "Read", "tool_input": {"file_path": "one.md"}}
    assert given("PostToolUse", "blog/posts", "blog", **reading) == ["blog", "fact about posts"]


def test_after_a_compaction_elsewhere_the_first_folders_facts_come_again(given):
    assert given("SessionStart", "blog", "blog", source="compact") == ["blog"]
    assert given("UserPromptSubmit", "shop", "shop") == ["shop"]


def test_the_models_own_cd_brings_nothing(given):
    assert given("UserPromptSubmit", "blog", "shop") == []
    assert given("SessionStart", "blog", "shop", source="compact") == ["shop"]
    assert given("SessionStart", "blog", "a-third-folder", source="compact") == []


def test_the_models_cd_back_to_the_first_folder_does_not_undo_the_users(given):
    assert given("UserPromptSubmit", "blog", "blog") == ["blog"]
    assert given("SessionStart", "shop", "blog", source="compact") == ["blog"]
    assert given("SubagentStart", "shop", "blog", agent_id="helper") == ["blog"]
