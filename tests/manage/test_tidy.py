"""Keeping memory true: similar facts, facts that expire, the worklist of `tidy`, and making room in a full pool."""

import json
from datetime import date, timedelta

import pytest

from tests.agents.callers import Tools, hook, run, say
from tests.harness.machine import write
from tests.pools.search.labelled import OUR_SETS, similar_found_and_noise

TUESDAYS, THURSDAYS = "Releases are cut on Tuesdays.", "Releases are cut on Thursdays."
SHIP, FREEZE = "Deploy with make ship.", "The schema is frozen for the audit."
PAST = "2020-01-31"


@pytest.fixture
def shop(machine):
    folder = machine.project("shop", SHIP)
    machine.pools("add", "--archive", TUESDAYS, "--topic", "releases", "--when", "git tag", cwd=folder)
    return folder


@pytest.fixture
def tools(machine, shop):
    return Tools(machine, shop)


def everything(machine):
    shown = machine.pools("show", "--project", "shop", "--all", "--json").json
    return {each["text"]: each for each in (*shown["entries"], *shown["archive"])}


def similar(answer):
    return [each["text"] for each in answer.get("similar", [])]


def pairs(answer):
    return [(each["older"]["text"], each["newer"]["text"]) for each in answer.get("pairs", [])]


def test_an_add_succeeds_and_shows_the_older_fact_with_the_text_that_picks_it(machine, shop, tools):
    answer = tools.add(THURSDAYS)
    assert (answer["success"], similar(answer), answer["similar"][0]["archived"]) == (True, [TUESDAYS], True)
    assert everything(machine).keys() == {SHIP, TUESDAYS, THURSDAYS}
    assert tools.write(action="remove", old_text=answer["similar"][0]["old_text"])["success"]
    assert everything(machine).keys() == {SHIP, THURSDAYS}


def test_two_older_facts_are_shown_at_most_and_none_for_a_new_subject(machine, shop, tools):
    for day in ("Mondays", "Fridays"):
        tools.add(f"Releases are cut on {day}.")
    answer = tools.add(THURSDAYS)
    assert len(similar(answer)) == 2
    assert "similar" not in tools.add("Invoices are rendered by WeasyPrint.")


def test_the_command_line_shows_the_older_fact_with_the_command_that_removes_it(machine, shop):
    shown = machine.pools("add", THURSDAYS, cwd=shop).out
    assert TUESDAYS in shown
    assert f"remove {everything(machine)[TUESDAYS]['id']}" in shown


@pytest.mark.parametrize("flags", [[], ["--archive"]])
def test_nothing_offers_a_fact_that_its_reader_may_not_have(machine, shop, tools, flags):
    machine.pools("add", "--private", *flags, "Invoices go to Vexmoor by fax.", "--until", PAST, cwd=shop)
    machine.pools("config", "max_chars", "90", "--project", "shop")
    answers = [tools.add("Invoices go out by fax."), tools.write(action="tidy"), tools.add("Lint first. " * 5)]
    assert "Vexmoor" not in json.dumps(answers)


@pytest.mark.parametrize("spelling", ["deploy with make ship.", "Deploy  with make\nship", " Deploy with make ship "])
def test_another_spelling_is_the_same_fact(machine, shop, tools, spelling):
    assert "already exists" in tools.add(spelling)["message"]
    assert "already exists" in tools.add(TUESDAYS.rstrip("."), archive=True)["message"]
    assert everything(machine).keys() == {SHIP, TUESDAYS}


def test_a_capital_within_the_text_makes_another_fact(machine, tools):
    tools.add("Deploy with make SHIP.")
    assert len(everything(machine)) == 3


@pytest.mark.parametrize("name", OUR_SETS)
def test_most_repeats_and_reversals_are_shown_their_older_fact(name):
    assert similar_found_and_noise(OUR_SETS[name])[0] >= 0.75


@pytest.mark.parametrize(("days_ago", "has_expired"), [(0, False), (1, True)])
def test_a_fact_holds_through_its_last_day(machine, shop, tools, days_ago, has_expired):
    last_day = str(date.today() - timedelta(days_ago))
    tools.add(FREEZE, until=last_day)
    assert (f"{FREEZE} [may be out of date: it expired after {last_day}]" in hook(machine, shop)) is has_expired
    machine.pools("check", cwd=shop, status=int(has_expired))


def test_fix_archives_an_expired_fact_which_then_only_a_search_finds(machine, shop, tools):
    tools.add(FREEZE, until=PAST, topic="audit", when=["alembic revision"])
    assert [each["expired"] for each in machine.pools("check", "--json", cwd=shop, status=1).json["findings"]] == [True]
    assert "Archived 1 entry" in machine.pools("check", "--fix", cwd=shop).out
    assert "audit" not in hook(machine, shop)
    assert say(machine, shop, "Is the schema frozen for the audit?") == run(machine, shop, "alembic revision") == ""
    assert [each["expired"] for each in tools.search("schema frozen")["matches"]] == [True]
    assert f"expired after {PAST}" in machine.pools("search", "schema", cwd=shop).out

    machine.pools("confirm", "schema", cwd=shop)
    assert "until" not in everything(machine)[FREEZE]
    assert FREEZE in run(machine, shop, "alembic revision")


def test_confirm_keeps_a_date_that_is_still_to_come(machine, tools):
    tools.add(FREEZE, until="2999-01-31")
    tools.write(action="confirm", old_text="schema")
    assert everything(machine)[FREEZE]["until"] == "2999-01-31"


def test_the_worklist_has_pairs_then_stale_facts_then_those_without_cues(machine, shop, tools):
    tools.add("Invoices need libpango.", archive=True)
    tools.add(FREEZE, until=PAST)
    tools.add(THURSDAYS)
    before, work = everything(machine), tools.write(action="tidy")
    assert [key for key in work if key in ("pairs", "stale", "without_cues")] == ["pairs", "stale", "without_cues"]
    assert (pairs(work), everything(machine)) == ([(TUESDAYS, THURSDAYS)], before)

    batch = [
        {"action": "remove", "old_text": work["pairs"][0]["older"]["old_text"]},
        {"action": "confirm", "old_text": work["stale"][0]["old_text"]},
        {"action": "replace", "old_text": work["without_cues"][0]["old_text"], "topic": "pdf", "when": ["render"]},
    ]
    assert tools.write(operations=batch)["success"]
    assert tools.write(action="tidy")["message"] == "Nothing to tidy."
    machine.pools("undo")
    assert tools.write(action="tidy") == work


def test_repeating_tidy_makes_progress_and_ends(machine, shop, tools):
    texts = [fact.text for fact in OUR_SETS["fleet"].facts[:60]]
    write(machine.memories / "projects/archive/shop.json", json.dumps([*texts, "Very long. " * 900]))
    left = []
    while len(left) < 40 and (work := tools.write(action="tidy"))["message"] != "Nothing to tidy.":
        assert len(json.dumps(work, ensure_ascii=False)) <= 4_000
        batch = [{"action": "confirm", "old_text": each["newer"]["old_text"]} for each in work.get("pairs", [])]
        cues = {"action": "replace", "topic": "all", "when": ["zzz"]}
        batch += [{**cues, "old_text": each["old_text"]} for each in work.get("without_cues", [])]
        assert tools.write(operations=batch)["success"]
        left.append(work["more"])
    assert (work["message"], left[-1], len(everything(machine))) == ("Nothing to tidy.", 0, 62)
    assert left == sorted(set(left), reverse=True)


@pytest.mark.parametrize("changed", ["Tuesdays", "Thursdays"])
def test_confirm_settles_a_pair_until_either_text_changes(machine, shop, tools, changed):
    tools.add(THURSDAYS)
    assert pairs(machine.pools("check", "--json", cwd=shop).json) == [(TUESDAYS, THURSDAYS)]
    machine.pools("confirm", "Thursdays", cwd=shop)
    tools.write(action="archive", old_text="Thursdays")
    assert pairs(machine.pools("check", "--json", cwd=shop).json) == pairs(tools.write(action="tidy")) == []
    tools.write(action="patch", old_text=changed, content="Mondays")
    assert len(pairs(tools.write(action="tidy"))) == 1


@pytest.mark.parametrize(("verdict", "open_pairs"), [("approve", 0), ("reject", 1)])
def test_a_models_confirmation_waits_for_approval(machine, shop, tools, verdict, open_pairs):
    tools.add(THURSDAYS)
    write(machine.hermes_home / "config.yaml", "memory: {write_approval: true}\n")
    assert tools.write(action="confirm", old_text="Thursdays")["staged"]
    assert "waits for the user's approval" in tools.write(action="tidy")["message"]
    assert f"[confirmed] {THURSDAYS}" in machine.pools("pending", cwd=shop, status=None).out
    machine.pools(verdict, "all", cwd=shop)
    assert len(pairs(tools.write(action="tidy"))) == open_pairs


def test_a_full_pool_shows_a_model_its_entries_and_a_person_the_likeliest_one_to_archive(machine, shop, tools):
    tools.add(FREEZE, until=PAST)
    machine.pools("config", "max_chars", "70", "--project", "shop")
    refused = tools.add("Invoices need libpango.")
    assert refused.keys() == {"success", "error", "target", "project", "current_entries", "usage"}
    assert (len(refused["current_entries"]), "archive=true" in refused["error"]) == (2, True)
    said = machine.pools("add", "Invoices need libpango.", cwd=shop, status=1).err
    assert f"archive {everything(machine)[FREEZE]['id']}" in said
    assert "make room" not in machine.pools("add", "This is longer than the whole budget. " * 3, cwd=shop, status=1).err
