import json
import re
from datetime import date, timedelta

import pytest

from tests.harness.machine import ROOT, files_in, write
from tests.harness.team import BASICS


def days_ago(days):
    return str(date.today() - timedelta(days))


def quality(member):
    outcome = member.bridge("quality", "--json", status=None)
    assert outcome.status == {"pass": 0, "warn": 1, "block": 2}[outcome.json["verdict"]]
    assert all(finding["remedy"] for finding in outcome.json["findings"])
    return outcome.json["score"], outcome.json["verdict"]


def stale(count):
    return [{"text": f"old {number}", "updated": days_ago(92)} for number in range(count)]


@pytest.mark.parametrize(
    ("memory", "project", "expected"),
    [
        pytest.param([BASICS], [], (100, "pass"), id="healthy"),
        pytest.param(None, [], (70, "pass"), id="no MEMORY.md"),
        pytest.param([], [], (75, "pass"), id="empty MEMORY.md"),
        pytest.param(["x" * 199], [], (85, "pass"), id="too short"),
        pytest.param(["x" * 1980], [], (100, "pass"), id="at 90% of the budget"),
        pytest.param(["x" * 2200], [], (95, "pass"), id="at the budget"),
        pytest.param(["x" * 2201], ["y" * 2501], (60, "warn"), id="two pools over budget"),
        pytest.param(["性" * 989], [], (100, "pass"), id="characters, not bytes"),
        pytest.param([BASICS], stale(2), (94, "pass"), id="two stale entries"),
        pytest.param([BASICS], stale(40), (70, "pass"), id="the cost of staleness is capped"),
        pytest.param([BASICS], [{"text": "recent", "updated": days_ago(89)}], (100, "pass"), id="not stale yet"),
        pytest.param(
            [BASICS, f"Seen {days_ago(400)}, due 2999-01-01, 2026-13-45.", f"{days_ago(400)} and {days_ago(3)}"],
            [],
            (97, "pass"),
            id="dates in the text",
        ),
        pytest.param([BASICS, "a", "b"], ["a", "b"], (100, "pass"), id="two duplicates"),
        pytest.param([BASICS, "a", "b", "c"], ["a", "b", "c"], (95, "pass"), id="three duplicates"),
        pytest.param(None, ["y" * 2501], (50, "block"), id="no MEMORY.md and over budget"),
    ],
)
def test_the_score(one, memory, project, expected):
    one.write_global(*memory or []) if memory is not None else (one.memories / "MEMORY.md").unlink()
    write(one.memories / "projects/shop.json", json.dumps(project))
    assert quality(one) == expected


def test_the_manual_has_each_deduction(one):
    causes = {
        "is missing": (None, []),
        "is empty": ([], []),
        "under 200": (["x" * 199], []),
        "over its limit": (["x" * 2201], []),
        "over 90% full": (["x" * 1990], []),
        "over 90 days": ([BASICS], stale(1)),
        "Three or more": ([BASICS, "a", "b", "c"], ["a", "b", "c"]),
    }
    rows = re.findall(r"(?m)^\| (.+) \| (-\d+)", (ROOT / "docs/bridge.md").read_text())
    assert len(rows) == (ROOT / "hermes_pools/bridge/quality.py").read_text().count("Deduction(-") + 1  # One has two.
    for (finding, points), (words, (memory, project)) in zip(rows, causes.items(), strict=True):
        one.write_global(*memory or [])
        if memory is None:
            (one.memories / "MEMORY.md").unlink()
        write(one.memories / "projects/shop.json", json.dumps(project))
        assert (words in finding, quality(one)[0]) == (True, 100 + int(points))


@pytest.mark.parametrize("memory", [["Uses zsh."], []])
def test_a_small_well_used_old_or_new_memory_is_synced_without_a_word(team, one, memory):
    one.write_global(*memory)
    write(one.memories / "projects/shop.json", json.dumps([*stale(10), "y" * 2300]))
    assert quality(one)[1] == "block"
    assert "does not hold up a sync" in one.bridge("quality", status=2).out
    assert "quality" not in one.sync().text
    assert "yyy" in team.published()


def test_only_exported_pools_count_and_in_characters(one):
    one.write_global("性" * 989)
    assert "global: 45% full" in one.bridge("quality").out
    one.bridge("init", "--pools", "global,user")
    assert quality(one) == (70, "pass")


def test_fix_compacts_without_losing_a_fact_and_can_be_undone(one):
    kept = ["use pnpm, not npm", "use npm, not pnpm", 'echo "a  b"', "```\na  b  \n\n\n```"]
    write(one.memories / "projects/shop.json", json.dumps(["a   b \n\n\n\nc", "a b\n\nc", "twice", "twice", *kept]))
    one.write_global(BASICS, "again", "again")
    before = one.facts()
    assert "is similar to" in one.bridge("quality", "--fix").out
    assert one.facts() == ["a b\n\nc", "twice", *kept]
    assert (one.memories / "MEMORY.md").read_text() == f"{BASICS}\n§\nagain"
    one.do("undo")
    assert one.facts() == before


def test_a_block_stops_additions_but_neither_withdrawals_nor_what_comes_in(team, one, two):
    two.do("add", "From two.")
    two.sync()
    (one.memories / "MEMORY.md").unlink()
    entries = one.do("show", "--json").json["entries"]
    write(one.memories / "projects/shop.json", json.dumps([{**entries[0], "private": True}, "y" * 2501]))
    assert "Blocked" in one.sync(status=2).err
    assert "make ship" not in team.published()
    assert "yyy" not in team.published()
    assert len(one.waiting()) == 1
    one.sync("--force")
    assert "yyy" in team.published()


def test_scoring_and_drift_change_nothing(one):
    one.write_global(BASICS, "untidy   text")
    before = files_in(one.repo), files_in(one.hermes_home), one.in_repo("for-each-ref")
    one.bridge("quality")
    one.bridge("drift", status=1)
    assert (files_in(one.repo), files_in(one.hermes_home), one.in_repo("for-each-ref")) == before


@pytest.mark.parametrize(
    ("edit", "change"),
    [
        (["add", "Two words"], "added"),
        (["remove", "ship"], "removed"),
        (["replace", "ship", "Deploy with make it."], "changed"),
    ],
)
@pytest.mark.parametrize("pool", ["shop", "global"])
def test_drift_sees_each_change_at_each_stage(one, edit, change, pool):
    one.pools("add", "--global", "Deploy with make ship.")
    one.sync()
    one.bridge("drift")
    one.do(*edit, "--project", pool)
    for stage, step in (
        ("not exported", lambda: one.bridge("export")),
        ("not committed", lambda: one.in_repo("commit", "-am", "memory")),
        ("not pushed", lambda: one.in_repo("push")),
    ):
        assert f"{pool}: {change}, {stage}\n" in one.bridge("drift", status=1).out
        step()
    one.bridge("drift")
    assert "Nothing to publish" in one.sync().out


def test_drift_fix_runs_the_sync(team, one):
    assert one.bridge("drift", "--fix", "--json").json["drift"] is False
    assert "make ship" in team.published()
