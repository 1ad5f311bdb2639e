import json
import shutil
from fnmatch import fnmatch
from pathlib import Path

import pytest

from hermes_pools.base.documents import dump, to_model
from hermes_pools.base.models import Model
from hermes_pools.base.toml_files import read_toml
from hermes_pools.bridge.files.pool_files import Manifest, SharedPool
from hermes_pools.bridge.machine import Machine, machine_id
from hermes_pools.bridge.schedule.runs import Run, Schedule, read_schedule, runs
from hermes_pools.bridge.settings import Bridges, read_bridges
from hermes_pools.bridge.state import State, read_state, save_state
from hermes_pools.bridge.verdicts import Verdict, verdicts
from hermes_pools.pools import pending
from hermes_pools.pools.catalog import FileNames
from hermes_pools.pools.entries import PoolFile
from hermes_pools.pools.history import Change
from hermes_pools.projects.bindings import Binding, Claim, Deleted, Place, find_binding, folders_of
from hermes_pools.projects.marker import Marker, read_marker
from hermes_pools.projects.sessions import Session, UserChoice, chat_key, choices, sessions
from tests.harness.machine import files_in, write
from tests.harness.team import BASICS, Team

V1 = Path(__file__).with_name("v1")
SHOP = ["Deploy with make ship.", "ça va, 性能 🧪\nsecond line"]
# The first pattern that matches a sample gives its model.
MODELS = {
    "marker.json": Marker,
    "home/memories/pools/files.json": FileNames,
    "home/memories/pools/history.jsonl": Change,
    "home/memories/pools/pending/*/verdicts/*": Verdict,
    "home/memories/pools/pending/*": pending.PendingWrite,
    "home/memories/*.json": PoolFile,
    "*/bindings/*": Binding,
    "*/bridges.toml": Bridges,
    "*/bridges/*": State,
    "*/choices/*": UserChoice,
    "*/claims/*": Claim,
    "*/deleted/*": Deleted,
    "*/machine.json": Machine,
    "*/runs/*": Run,
    "*/schedule.json": Schedule,
    "*/sessions/*": Session,
    "repository/*/manifest.json": Manifest,
    "repository/*/pools/*": SharedPool,
}


@pytest.fixture
def old(machine):
    shutil.copytree(V1 / "home", machine.hermes_home)
    return machine


def documents_in(path):
    if path.suffix == ".toml":
        return [read_toml(path)]
    text = path.read_bytes()
    return [json.loads(each) for each in (text.splitlines() if path.suffix == ".jsonl" else [text])]


def unknown_keys(value):
    """The keys that no field took. A field that is renamed without a migration leaves one, and loses its value."""
    if isinstance(value, Model):
        return [*(value.model_extra or {}), *unknown_keys(dict(value))]
    if isinstance(value, dict):
        return unknown_keys(list(value.values()))
    return [key for each in value for key in unknown_keys(each)] if isinstance(value, list) else []


@pytest.mark.parametrize("name", sorted(name for name in files_in(V1) if not name.endswith(".md")))
def test_every_sample_is_read_whole_and_survives_being_written(name):
    model = next(model for pattern, model in MODELS.items() if fnmatch(name, pattern))
    documents = [to_model(data, model, name) for data in documents_in(V1 / name)]
    assert documents
    assert unknown_keys(documents) == []
    assert [to_model(json.loads(dump(each, name)), model, name) for each in documents] == documents


def test_a_migrated_pending_write_is_saved_in_todays_format_and_approved(old):
    with old.profile() as profile:
        queue = pending.queue(profile, "shop")
        [(path, migrated)] = queue.items()
        queue.put(migrated.id, migrated)
        assert pending.waiting(profile) == [migrated]
    saved = json.loads(path.read_bytes())
    assert saved["version"] > 1
    assert "steps" not in saved
    old.pools("approve", "all", "--project", "shop")
    assert (old.texts("shop"), old.waiting()) == ([*SHOP, "From a teammate."], [])


def test_a_migrated_bridge_state_is_saved_in_todays_format_with_its_links(old):
    with old.profile() as profile:
        [bridge] = read_bridges(profile).bridge
        migrated = save_state(profile, bridge, read_state(profile, bridge))
        assert read_state(profile, bridge) == migrated
    [path] = old.state.glob("bridges/*")
    saved = json.loads(path.read_bytes())
    assert saved["version"] > 1
    assert (
        saved["pools"][".claude/memory/pools/shop.json"]["links"][0].items()
        >= {
            "upstream_id": "64e23d12d2f6",
            "local_id": "64e23d12d2f6",
            "local_digest": "3a3170ef390c8150",
            "upstream_digest": "3a3170ef390c8150",
            "published_here": True,
        }.items()
    )


def test_pools_and_their_flags(old):
    assert [old.texts(name) for name in ("user", "shop", "trail")] == [
        ["Prefers short answers."],
        SHOP,
        ["Drafts are in content/."],
    ]
    entries = old.pools("show", "--global", "--json").json["entries"]
    assert [(entry["text"], entry["private"]) for entry in entries] == [
        (BASICS, False),
        ("The landlord is on floor 3.", True),
    ]
    assert read_marker(write(old.home / ".hermes-project", (V1 / "marker.json").read_bytes()).parent).name == "trail"


def test_the_history_can_still_be_undone_and_a_held_write_approved(old):
    old.pools("undo")
    assert old.texts("old") == ["An old fact."]
    old.pools("undo", "--project", "shop")
    old.pools("approve", "all", "--project", "shop")
    assert old.texts("shop") == [SHOP[0], "The port is 8080.", SHOP[1], "From a teammate."]


def test_this_machines_state(old):
    folder = Path("/home/user/shop")
    with old.profile() as profile:
        assert folders_of(profile, "shop") == [folder]
        assert find_binding(profile, Place(Path("/elsewhere"), "/home/shop//.", [])).pool == "shop"
        assert choices(profile).get(chat_key("telegram", "-100", "7")).project == "shop"
        assert sessions(profile).get("20261225_103256_34bb68").frozen.block.endswith(SHOP[1])
        [bridge] = read_bridges(profile).bridge
        assert (bridge.repository, bridge.upstream, bridge.deny) == (str(folder), "origin/main", ["salary"])
        assert len(read_state(profile, bridge).pools[".claude/memory/pools/shop.json"].links) == 2
        assert [verdict.approved for _, verdict in verdicts(profile, "shop").items()] == [False]
        assert runs(profile).get(str(folder)).succeeded.startswith("2026-12-25")
        assert read_schedule(profile).at == "04:00"
        assert len(machine_id(profile)) == 8


def test_a_repositorys_pages_are_upgraded_once_and_its_other_files_stay(tmp_path):
    files = {f".claude/{name}": data for name, data in files_in(V1 / "repository/dot-claude").items()}
    team = Team(tmp_path, files)
    one = team.member("one", "--pools", "project", "--accept")
    one.sync()
    assert one.facts() == [*SHOP, "From a teammate.", "Not wanted here."]
    changed = {name for name in files if (one.repo / name).read_bytes() != files[name]}
    assert changed == {".claude/rules/hermes-pools.md", ".claude/memory/agents.md", ".claude/memory/manifest.json"}
    assert "From a teammate." in (one.repo / ".claude/rules/hermes-pools.md").read_text()
    assert "Nothing to publish" in one.sync().out
