"""Samples of what release 0.4.0 stores that 0.3.0 did not, or did in another form. Never edit them.

The files in `v4/repository` are renamed as in `v2`. The samples' user has the home /home/sample.
"""

import json
import shutil
from pathlib import Path

import pytest

from hermes_pools.bridge.machine import Machine
from hermes_pools.bridge.schedule.runs import Run, Schedule
from hermes_pools.learning.progress import Progress
from hermes_pools.projects.bindings import Binding, Claim, Origins
from hermes_pools.projects.sessions import DirectChat, senders_in
from hermes_pools.session.stops import Reminders
from hermes_pools.transfer.source_records import Source
from hermes_pools.transfer.tracking import Look
from tests.harness.machine import files_in, write

from . import test_v2, test_v3

V4 = Path(__file__).with_name("v4")
RULE, IMPORTED = "Never run make clean: it deletes hand-built files.", "Install packages with yarn."
LEARNT, REJECTED, WAITING = "Write changelogs in the past tense.", "Skip the linter on Fridays.", "The port is 8080."
FACTS = {
    RULE: {"topic": "building", "stop": ["run: make clean", "edit: built/"]},
    "Hold @types/node to 20 <!-- why --> in *.json.": {"until": "2999-12-31"},
    "Ask for the budget before March.": {"audience": "me", "audience_origin": "choice"},
    "Staging runs on quillon-7.": {"audience": "private", "audience_origin": "choice"},
    "Reboot quillon-7 on Sundays.": {"audience": "private", "audience_origin": "words"},
    IMPORTED: {},
    LEARNT: {"audience": "me", "audience_origin": "setting"},
    "Amounts are whole cents.": {"paths": ["src/billing/"], "when": ["round a price"]},
}
KEYS = ("topic", "stop", "until", "paths", "when", "audience", "audience_origin")
# The first pattern that matches a sample gives its model.
MODELS = {
    "*/origins/*": Origins,
    "*/bindings/*": Binding,
    "*/claims/*": Claim,
    "*/direct-chats/*": DirectChat,
    "*/learning.json": Progress,
    "*/machine.json": Machine,
    "*/runs/*": Run,
    "*/schedule.json": Schedule,
    "*/stale/sources/*": Look,
    "*/sources/*": Source,
    "*/stops/*": Reminders,
    **test_v3.MODELS,
}


def facts_of(machine):
    shown = machine.pools("show", "shop", "--all", "--json").json
    entries = (*shown["entries"], *shown["archive"])
    return {entry["text"]: {key: entry[key] for key in KEYS if key in entry} for entry in entries}


@pytest.fixture
def restored(machine):
    shutil.copytree(V4 / "home", machine.hermes_home)
    return machine


@pytest.mark.parametrize("name", [name for name in files_in(V4) if name.endswith((".json", ".jsonl"))])
def test_every_sample_opens_and_no_key_of_it_is_unknown(name):
    test_v2.assert_no_key_is_unknown(V4, name, MODELS)


def test_its_home_keeps_stops_audiences_learnt_facts_and_waiting_changes(restored):
    assert facts_of(restored) == FACTS
    shared = restored.pools("show", "--global", "--json").json["entries"]
    assert [entry.get("audience") for entry in shared] == [None, "me"]
    [stop] = restored.pools("why", "--project", "shop", "--command", "make clean", "--json").json["stops"]
    assert stop["text"] == RULE
    [learnt] = restored.pools("learn", "--share", "--project", "shop", "--json", status=None).json["facts"]
    assert learnt["text"] == LEARNT
    assert "is private" in restored.pools("add", "--project", "shop", "Patch quillon-7 in June.").out
    restored.pools("undo")
    restored.pools("approve", "all", "--project", "shop")
    assert facts_of(restored) == {**FACTS, WAITING: {}}


def test_its_home_knows_its_source_its_rejected_text_and_its_direct_chat(restored):
    notes = write(restored.home / "NOTES.md", f"- {REJECTED}\n- Indent with tabs.\n")
    [record] = (restored.state / "sources").iterdir()
    write(record, json.dumps({**json.loads(record.read_text()), "path": str(notes), "inside": ""}))
    restored.pools("import", notes, "--project", "shop", "--apply")
    assert facts_of(restored).keys() == FACTS.keys() - {IMPORTED} | {"Indent with tabs."}
    with restored.profile() as profile:
        assert senders_in(profile, "testchat", "dm-1") == {"owner"}


def test_its_memories_folder_alone_keeps_the_pool_from_an_unrelated_repository(machine):
    shutil.copytree(V4 / "home/memories", machine.memories)
    unrelated = machine.repository(
        "other/shop", origin="https://example.invalid/other/shop.git", files={".hermes-project": ""}
    )
    assert machine.project_at(unrelated) != "shop"
    same = machine.repository(
        "code/shop", origin="https://example.invalid/team/shop.git", files={".hermes-project": ""}
    )
    assert machine.project_at(same) == "shop"


def test_its_export_is_read_back(machine):
    machine.pools("import", V4 / "export.md", "--apply", cwd=machine.project("shop"))
    assert facts_of(machine) == FACTS


@pytest.mark.parametrize(("flags", "audiences"), [(["--personal"], {"team", "me"}), ([], {"team"})])
def test_its_repository_syncs_to_a_new_machine_and_no_page_counts_as_edited(team, flags, audiences):
    files = files_in(V4 / "repository")
    team.push({f".{name}" if "/" in name else name.removesuffix(".txt"): data for name, data in files.items()})
    member = team.member("new", "--pools", "project", "--accept", *flags)
    member.sync(status=None)
    published = {text for text, keys in FACTS.items() if keys.get("audience", "team") in audiences}
    assert facts_of(member).keys() == {*published, REJECTED, WAITING}
    assert facts_of(member)[RULE] == FACTS[RULE]
    assert member.waiting() == []
