"""Samples of what release 0.3.0 stores that 0.2.0 did not, or did in another form. Never edit them.

In `v3/repository`, `.claude` has lost its dot, as in `v2`.
"""

import shutil
from pathlib import Path

import pytest

from hermes_pools.bridge.verdicts import Verdict
from hermes_pools.pools.pending import PendingWrite
from hermes_pools.projects.sessions import Session
from hermes_pools.session.why import Deliveries
from tests.harness.machine import files_in

from . import test_v2

V3 = Path(__file__).with_name("v3")
FOR_ME, PRIVATE = "Ask for the budget before March.", "Staging runs on quillon-7."
FACTS = {
    "Deploy with make ship, from a clean checkout of main.": {"topic": "deploying", "until": "2999-12-31"},
    FOR_ME: {"audience": "me"},
    PRIVATE: {"audience": "private"},
    "Dependencies come from pnpm.": {"topic": "tooling", "when": ["npm install", "add a dependency"]},
    "Deploy with make ship, from a clean checkout of a tag.": {},
}
# The first pattern that matches a sample gives its model.
MODELS = {
    "*/verdicts/*": Verdict,
    "*/decisions/*": PendingWrite,
    "*/sessions/*": Session,
    "*/deliveries/*": Deliveries,
    **test_v2.MODELS,
}


def facts_of(machine):
    shown = machine.pools("show", "shop", "--all", "--json").json
    return {
        entry["text"]: {key: entry[key] for key in ("topic", "when", "until", "audience") if entry.get(key)}
        for entry in (*shown["entries"], *shown["archive"])
    }


@pytest.mark.parametrize("name", [name for name in files_in(V3) if name.endswith((".json", ".jsonl"))])
def test_every_sample_opens_and_no_key_of_it_is_unknown(name):
    test_v2.assert_no_key_is_unknown(V3, name, MODELS)


def test_its_home_keeps_topics_cues_dates_audiences_and_waiting_changes(machine):
    shutil.copytree(V3 / "home", machine.hermes_home)
    assert facts_of(machine) == FACTS
    [fact] = machine.pools("why", "--project", "shop", "--command", "npm install left-pad", "--json").json["facts"]
    assert fact["text"] == "Dependencies come from pnpm."
    assert "is private" in machine.pools("add", "--project", "shop", "Reboot quillon-7 on Sundays.").out
    machine.pools("undo")
    machine.pools("approve", "all", "--project", "shop")
    assert list(facts_of(machine).keys() - FACTS.keys()) == ["The port is 8080."]


def test_its_export_is_read_back(machine):
    machine.pools("import", V3 / "export.md", "--apply", cwd=machine.project("shop"))
    assert facts_of(machine) == FACTS


@pytest.mark.parametrize(("flags", "left_out"), [(["--personal"], [PRIVATE]), ([], [PRIVATE, FOR_ME])])
def test_its_repository_syncs_to_a_new_machine_and_no_page_counts_as_edited(team, flags, left_out):
    team.push({f".{name}": data for name, data in files_in(V3 / "repository").items()})
    member = team.member("new", "--pools", "project", "--accept", *flags)
    member.sync(status=None)
    assert facts_of(member) == {text: keys for text, keys in FACTS.items() if text not in left_out}
    assert member.waiting() == []


def test_a_pool_file_of_its_repository_can_be_imported(machine):
    machine.pools("import", V3 / "repository/claude/memory/pools/shop.json", "--apply", cwd=machine.project("shop"))
    assert machine.texts("shop") == ["Deploy with make ship, from a clean checkout of main."]
