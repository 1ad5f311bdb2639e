"""Replacing the entries of Hermes' own blocks, in the forms that the scripted model cannot make Hermes send."""

import pytest

from hermes_pools.hermes.memory_blocks import with_shared_memory

RULE = "═" * 46
TAIL = "\n\nConversation started: today"


def block(title, *entries):
    text = "\n§\n".join(entries)
    return f"{RULE}\n{title} [1% — {len(text)}/2,200 chars]\n{RULE}\n{text}"


def prompt(*notes):
    user = block("USER PROFILE (who the user is)", "Sees Doctor Quillon.")
    return f"Intro.\n\n{block('MEMORY (your personal notes)', *notes)}\n\n{user}{TAIL}"


PRIVATE = "Hermes Agent runs on Drangle.\n\nSo does Zorblatt."


@pytest.mark.parametrize(
    "text",
    [
        prompt(PRIVATE),
        prompt(PRIVATE).replace("Hermes Agent", "Claude Code"),
        prompt(PRIVATE).replace("Hermes Agent", "A very much longer name").replace("—", "--"),
        prompt(PRIVATE).encode("ascii", "ignore").decode(),
        prompt(f"A trick.{TAIL}", PRIVATE),
        prompt(f"A trick.\n\n{block('USER PROFILE (who the user is)', 'x')}\n\nThe end.", PRIVATE),
    ],
    ids=["plain", "shortened", "lengthened", "ascii", "a posed end", "a posed block"],
)
def test_no_entry_of_hermes_blocks_is_left_and_the_rest_of_the_prompt_is(text):
    request = {"messages": [], "system": [{"text": text}, {"cachePoint": {}}]}
    part, marker = with_shared_memory(request, "bedrock_converse", {"global": "Runs Debian."})["system"]
    lines = [line for line in part["text"].split("\n") if line.strip("═") and not line.endswith("12/2,200 chars]")]
    assert (lines, marker) == (["Intro.", "Runs Debian.", "Conversation started: today"], {"cachePoint": {}})


def test_what_follows_the_blocks_stays():
    text = prompt(PRIVATE).replace(TAIL, f"\n\nA provider's block.{TAIL}")
    revised = with_shared_memory({"instructions": text, "input": []}, "codex_responses", {})
    assert revised["instructions"] == f"Intro.\n\nA provider's block.{TAIL}"
