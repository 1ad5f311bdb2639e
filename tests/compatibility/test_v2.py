"""Samples of what release 0.2.0 stores that 0.1.0 did not, or did in another form. Never edit them.

In `v2/repository`, `.claude` has lost its dot and the files at the root have gained `.txt`, so that no agent which
works on this project takes them for its own instructions.
"""

import json
import shutil
from fnmatch import fnmatch
from pathlib import Path

import pytest

from hermes_pools.agents.conversation import DeliveryRecord
from hermes_pools.agents.visit import Connection
from hermes_pools.base.documents import to_model
from hermes_pools.bridge.files.pool_files import Manifest, SharedPool
from hermes_pools.bridge.state import State
from hermes_pools.pools.entries import ArchiveFile, PoolFile
from hermes_pools.pools.history import Change
from hermes_pools.pools.pending import PendingWrite
from hermes_pools.pools.privacy import Note
from hermes_pools.stale.engine import Confirmation, SeenReferences
from hermes_pools.stale.survey import Searched
from tests.harness.machine import files_in

V2 = Path(__file__).with_name("v2")
SHIP, SEED, PRIVATE = (
    "Deploy with make ship.",
    "Load the sample orders with scripts/seed.py.",
    "Staging runs on quillon-7.",
)
ARCHIVED = ["Amounts are whole cents.", "ça va, 性能 🧪\nsecond line"]
# The first pattern that matches a sample gives its model.
MODELS = {
    "*/history.jsonl": Change,
    "*/pending/*": PendingWrite,
    "home/memories/projects/archive/*": ArchiveFile,
    "home/memories/*": PoolFile,
    "*/private.jsonl": Note,
    "*/bridges/*": State,
    "*/connections/*": Connection,
    "*/hooks/*": DeliveryRecord,
    "*/sightings/*": SeenReferences,
    "*/searched/*": Searched,
    "*/confirmations/*": Confirmation,
    "*/manifest.json": Manifest,
    "repository/*": SharedPool,
}


def assert_no_key_is_unknown(folder, name, models):
    model = next(model for pattern, model in models.items() if fnmatch(name, pattern))
    text = (folder / name).read_text()
    for document in filter(None, text.split("\n")) if name.endswith(".jsonl") else [text]:
        assert to_model(json.loads(document), model, name).model_extra == {}


@pytest.mark.parametrize("name", [name for name in files_in(V2) if name.endswith((".json", ".jsonl"))])
def test_every_sample_opens_and_no_key_of_it_is_unknown(name):
    assert_no_key_is_unknown(V2, name, MODELS)


def test_its_home_keeps_its_archive_history_privacy_and_waiting_change(machine):
    shutil.copytree(V2 / "home", machine.hermes_home)
    assert (machine.texts("shop"), machine.archived("shop")) == ([SHIP, SEED, PRIVATE], ARCHIVED)
    assert "is private" in machine.pools("add", "--project", "shop", "Reboot quillon-7 on Sundays.").out
    machine.pools("undo")
    machine.pools("approve", "all", "--project", "shop")
    assert machine.archived("shop") == [*ARCHIVED, SHIP]
    additions = [each for each in machine.pools("log", "--json").json["changes"] if each["action"] == "add"]
    machine.pools("undo", additions[1]["id"])
    assert machine.archived("shop") == [ARCHIVED[0], SHIP]


def test_its_export_is_read_back(machine):
    machine.pools("import", V2 / "export.md", "--apply", cwd=machine.project("shop"))
    shown = machine.pools("show", "shop", "--all", "--json").json
    assert [(each["text"], each["private"]) for each in shown["entries"]] == [
        (SHIP, False),
        (SEED, False),
        (PRIVATE, True),
    ]
    assert [(each["text"], each.get("paths")) for each in shown["archive"]] == [
        (ARCHIVED[0], ["src/billing/"]),
        (ARCHIVED[1], None),
    ]


def test_its_repository_syncs_to_a_new_machine_and_no_page_counts_as_edited(team):
    files = files_in(V2 / "repository")
    team.push({f".{name}" if "/" in name else name.removesuffix(".txt"): data for name, data in files.items()})
    member = team.member("new", "--pools", "project", "--accept")
    member.sync()
    assert (member.texts("shop"), sorted(member.archived("shop"))) == ([SEED], sorted([*ARCHIVED, SHIP]))
