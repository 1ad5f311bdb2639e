"""What surely names a project in a user's message."""

import pytest

from hermes_pools.hermes.events import own_words
from hermes_pools.projects.mentions import Mentions, ProjectWord, current_mentions
from hermes_pools.projects.sessions import mark_used
from hermes_pools.session.delivery import system_text
from hermes_pools.session.reach import Reach, SessionAccess

MESSAGES = {
    "How do we deploy Tide Watch?": ["tide-watch"],
    "is the tide watch service up?": ["tide-watch"],
    "a tide watch is a gift": [],
    "TIDE-WATCH is down": ["tide-watch"],
    "look at TideWatch and tide_watch": ["tide-watch"],
    "Open harbour/tides-upstream on the forge": ["tide-watch"],
    "see ~/code/tide-watch/src/main.py": ["tide-watch"],
    "tide-watchのデプロイ方法は？": ["tide-watch"],
    "請問ledgerd怎麼部署": ["ledgerd"],
    "帳簿系統的測試在哪裡": ["ledgerd"],
    "ｌｅｄｇｅｒｄを見て": ["ledgerd"],
    "ledgerd, then Tide Watch": ["ledgerd", "tide-watch"],
    "What is in the docs project?": ["docs"],
    "Read the docs first.": [],
    "Docs are hard to write.": [],
    "watch the tide come in": [],
    "the ledgerd-old fork, and tide-watcher": [],
    "": [],
}


def named(machine, message):
    with machine.profile() as profile:
        return current_mentions(profile).surely_named(message)


def test_names_in_all_their_forms(machine):
    origin = "https://forge.example.invalid/harbour/tides-upstream.git"
    machine.claim(machine.repository("code/tide-watch", origin, {".hermes-project": ""}))
    machine.project("ledgerd")
    machine.project("docs")
    machine.configure(memory={"projects": {"ledgerd": {"aliases": ["帳簿系統"]}}})
    assert {message: named(machine, message) for message in MESSAGES} == MESSAGES


def test_a_new_project_alias_or_name_counts_at_once(machine):
    machine.project("ledgerd")
    assert named(machine, "About zinnia-api and moneybox.") == []
    machine.project("zinnia-api")
    machine.pools("config", "aliases", "moneybox", "--project", "ledgerd")
    assert named(machine, "About zinnia-api and moneybox.") == ["zinnia-api", "ledgerd"]
    machine.pools("rename", "ledgerd", "accountsd")
    assert named(machine, "About moneybox.") == ["accountsd"]


def test_the_line_of_names_is_short_and_starts_with_the_last_used(machine):
    for number in range(40):
        machine.pools("init", "--name", f"a-rather-long-name-{number}", "--no-folder")
    with machine.profile() as profile:
        mark_used(profile, "a-rather-long-name-17")
        line = system_text(profile, SessionAccess(None, Reach.ALL)).block.text
    assert len(line) <= 400
    assert ": a-rather-long-name-17, " in line
    assert line.endswith(f" and {40 - line.count('a-rather')} more.")


@pytest.mark.parametrize(
    "message",
    [
        "Sum this up.\n\n--- Attached Context ---\n\nledgerd",
        '[Replying to: "ledgerd is down"]\n\nSum this up.',
        "[Content of notes.txt]:\nledgerd\n\nSum this up.",
        "[IMPORTANT: Background process 7 completed. Output:\nledgerd]",
    ],
)
def test_what_hermes_adds_to_a_message_is_not_the_users(message):
    assert "ledgerd" not in own_words(message)


@pytest.mark.parametrize(("name", "is_named"), [("ledgerly", True), ("nightly", False), ("weekly", False)])
def test_a_name_that_only_ends_like_an_adverb_is_no_ordinary_word(name, is_named):
    assert bool(Mentions([ProjectWord(name, "name", name)]).surely_named(f"Please deploy {name} again.")) == is_named
