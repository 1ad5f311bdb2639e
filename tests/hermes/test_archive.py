"""The archive in the real Hermes: through the tool, and coming back by words and by paths."""

import json

import pytest

from tests.harness.machine import HERMES, write
from tests.harness.model import memory, memory_tool_of, project_block, read, save, shell
from tests.harness.terminal import Terminal

WITH_FILES = ["-t", "memory,file,terminal"]
SHIP = "Deploy with make ship."
WEBHOOKS = "Stripe webhooks are replayed with scripts/replay_webhooks.py."
ASKING = "How do I get the Stripe webhooks replayed?"
CENTS = "Amounts are whole cents here, never floats."


@pytest.fixture
def shop(host):
    folder = host.project("shop", SHIP)
    host.pools("add", "--archive", WEBHOOKS, cwd=folder)
    host.pools("add", CENTS, "--path", "src/billing/", cwd=folder)
    for name in ("src/billing/tax.py", "src/web.py"):
        write(folder / name, "pass\n")
    return folder


def test_the_tool_archives_searches_and_restores(host, shop):
    host.pools("add", "--archive", "Stripe is not used here.", cwd=host.project("blog"))
    script = host.chat(
        shop,
        memory(action="add", content="Fixtures live in tests/data.", archive=True, paths=None),
        memory(action="add", content="Migrations never run backwards.", paths=["*.sql"]),
        memory(action="search", content="stripe webhook"),
        memory(
            operations=[{"action": "archive", "old_text": "make ship"}, {"action": "restore", "old_text": "Fixtures"}]
        ),
        memory(action="add", target="memory", content="Uses zsh.", archive=True),
        memory(action="list"),
    )
    added, _, found, batch, to_global, listed = script.results

    assert WEBHOOKS not in json.dumps(script.requests[0])
    assert "2 more entries archived" in script.block
    fields = memory_tool_of(script.requests[0])["parameters"]["properties"]
    assert {"search", "archive", "restore"} <= set(fields["action"]["enum"])
    assert {"archive", "paths"} <= fields.keys() & fields["operations"]["items"]["properties"].keys()
    assert added.items() >= {"success": True, "archived": True}.items()
    assert [(match["project"], match["text"]) for match in found["matches"]] == [("shop", WEBHOOKS)]
    assert batch["success"]
    assert "has no archive" in to_global["error"]
    assert (listed["entries"], listed["archived_count"]) == (["Fixtures live in tests/data."], 4)
    assert host.texts("global") == []


def test_a_refused_fact_can_go_to_the_archive_and_giving_up_keeps_the_fact(host, shop):
    host.configure(memory={"project_max_chars": 30})
    retry = memory(action="add", content="Invoices go out on Mondays.", archive=True)
    facts = ["Refunds need two people.", "The till has no network.", "Labels are A6.", "Stock is counted in May."]
    script = host.chat(shop, save("Invoices go out on Mondays."), retry, *map(save, facts))

    assert [result["success"] for result in script.results] == [False, True, False, False, False, False]
    assert "kept in the project's archive" in script.results[-1]["error"]
    assert host.archived("shop")[2:] == ["Invoices go out on Mondays.", *facts]
    assert host.texts("shop") == [SHIP]
    assert "an add is rejected" in memory_tool_of(script.requests[0])["description"]


def test_with_when_full_archive_the_answer_says_where_the_entry_went(host, shop):
    host.configure(memory={"project_max_chars": 40, "when_full": "archive"})
    batch = [{"action": "add", "content": text} for text in ("Be brief.", "Refunds need two people.")]
    script = host.model.script(save("Invoices go out on Mondays."), memory(operations=batch))
    with Terminal(host, HERMES, "chat", "-t", "memory", cwd=shop) as terminal:
        terminal.wait_for("❯")
        terminal.type(script.prompt)
        terminal.wait_for('so this went to its archive: "Invoices go out on Mondays."')
        terminal.wait_for('so this went to its archive: "Refunds need two people."')
        terminal.until(lambda: "Done." in terminal.text)  # Hermes may draw its answer before our lines.
    single, several = script.results
    assert "went to its archive" in single["message"]
    assert several["archived_entries"] == ["Refunds need two people."]

    host.configure(memory={"when_full": "refuse"})
    resumed = host.chat(shop, flags=["--continue"])
    tool = memory_tool_of(script.requests[0])
    assert "IF FULL: a project add goes to its archive" in tool["description"]
    assert "an add is rejected" not in tool["description"]
    assert memory_tool_of(resumed.requests[0]) == tool


def test_a_matching_message_brings_an_entry_once_and_an_unrelated_one_nothing(host, shop):
    first = host.chat(shop, saying=ASKING)
    again = host.chat(shop, saying=ASKING, flags=["--resume", first.session_id])
    unrelated = host.chat(shop, saying="Write a haiku about autumn.")

    assert WEBHOOKS in first.said
    assert "not the user's words" in first.said
    assert json.dumps(again.requests[0]).count(WEBHOOKS) == 1
    assert unrelated.said == f"Write a haiku about autumn. {unrelated.prompt}"


def test_only_a_loaded_pool_is_recalled(host, shop):
    elsewhere = host.chat(host.project("blog"), memory(action="search", content="stripe"), saying=ASKING)
    named = host.chat(host.home, memory(action="search", content="stripe"), saying=f"In the shop project: {ASKING}")

    assert WEBHOOKS not in json.dumps(elsewhere.requests)
    assert WEBHOOKS in named.said
    assert named.results[0]["matches"][0]["text"] == WEBHOOKS


def test_touching_a_matching_file_brings_its_entry_once(host, shop):
    script = host.chat(
        shop / "src", read("web.py"), read("billing/tax.py"), shell("cat billing/tax.py"), flags=WITH_FILES
    )
    by_command = host.chat(shop, shell("cd src && cat billing/tax.py"), flags=WITH_FILES)

    assert [CENTS in result.get("project_memory", "") for result in script.results] == [False, True, False]
    assert CENTS in by_command.results[0]["project_memory"]


@pytest.mark.main_job
def test_a_fact_is_saved_with_cues_and_comes_by_message_command_and_error(host, shop):
    cued = {
        "Acme still depends on the SSE transport.": "delete old streaming code",
        "Tags are signed by the release job.": "git tag",
        "The cache folder has to be mounted first.": "cannot access vault",
    }
    adds = [{"action": "add", "content": text, "when": [cue], "topic": "pitfalls"} for text, cue in cued.items()]
    saving = host.chat(
        shop, memory(operations=adds, archive=True), memory(action="add", target="user", content="Terse.", topic="x")
    )
    assert saving.block == project_block(saving.requests[-1])
    assert ("without them" in saving.results[1]["dropped"], host.texts("user")) == (True, ["Terse."])
    assert len(json.dumps(memory_tool_of(saving.requests[0]))) <= 5_000

    script = host.chat(
        shop,
        shell("echo cannot access vault"),
        shell("cd src && LC_ALL=C git tag --list"),
        shell("ls vault"),
        memory(action="list", topic="Pitfalls"),
        saying="Delete the old streaming code.",
        flags=WITH_FILES,
    )
    seen = [[script.seen(text, request) for text in cued] for request in range(5)]
    assert seen == [[1, 0, 0], [1, 0, 0], [1, 1, 0], [1, 1, 1], [2, 2, 2]]
    assert "Archived topics: pitfalls (3), none (2 without a topic)." in script.block
    assert "from shop" not in script.output.text
    ways = [each["way"] for each in host.pools("why", "--json", cwd=shop).json["facts"]]
    assert ways == ["start", "message", "command", "error"]


def test_a_terminal_shows_which_facts_came_and_pools_why_explains(host, shop):
    script = host.model.script()
    with Terminal(host, HERMES, "chat", "-t", "memory", cwd=shop) as terminal:
        terminal.wait_for("❯")
        terminal.type(f"{ASKING} {script.prompt}")
        terminal.wait_for("1 fact from shop: Stripe webhooks")
        terminal.wait_for("Done.")
        terminal.settle()
        terminal.type("/pools why")
        terminal.wait_for("the message matches its text")
        terminal.type("/pools why bake a cake")
        terminal.wait_for("Nothing would come.")


def test_the_model_is_shown_a_similar_fact_and_tidies(host, shop):
    host.pools("add", "The schema is frozen.", "--until", "2020-01-31", cwd=shop)
    batch = [
        {"action": "remove", "old_text": "make ship"},
        {"action": "confirm", "old_text": "schema"},
        *({"action": "replace", "old_text": each, "topic": "money", "when": ["refund"]} for each in (WEBHOOKS, CENTS)),
    ]
    adding, tidying = memory(action="add", content="Deploy with make release."), memory(action="tidy")
    script = host.chat(shop, adding, tidying, memory(operations=batch), tidying)
    added, work, _, done = script.results
    assert "The schema is frozen. [may be out of date: it expired after 2020-01-31]" in script.block
    assert [each["text"] for each in added["similar"]] == [SHIP]
    assert [len(work[part]) for part in ("pairs", "stale", "without_cues")] == [1, 1, 2]
    assert done["message"] == "Nothing to tidy."


def test_an_imported_fact_is_in_the_conversation_once_whether_hermes_loads_its_file_or_not(host, shop):
    rule, nested, other = "NEVER push to main.", "The till has no network.", "Gemini alone reads this line."
    for name, text in {"AGENTS.md": rule, "kiosk/AGENTS.md": nested, "GEMINI.md": other}.items():
        host.pools("import", write(shop / name, f"## Rules\n\n- {text}\n"), "--apply", cwd=shop)
    script = host.chat(shop, read(write(shop / "kiosk/till.py", "pass\n")), flags=WITH_FILES)
    assert [script.seen(text) for text in (rule, nested, other)] == [1, 1, 1]
    assert (rule in script.block, other in script.block) == (False, True)
