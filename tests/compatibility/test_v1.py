import shutil
from pathlib import Path

import pytest

from hermes_pools.bridge.machine import machine_id
from hermes_pools.bridge.merging.state import read_state
from hermes_pools.bridge.schedule.runs import read_schedule, runs
from hermes_pools.bridge.settings import read_bridges
from hermes_pools.pools import pending
from hermes_pools.projects.bindings import find_binding, folders_of
from hermes_pools.projects.marker import read_marker
from hermes_pools.projects.places import Place
from hermes_pools.projects.sessions import chat_key, choices, sessions
from tests.harness.machine import files_in, write
from tests.harness.team import BASICS, Team

V1 = Path(__file__).with_name("v1")
SHOP = ["Deploy with make ship.", "ça va, 性能 🧪\nsecond line"]


@pytest.fixture
def old(machine):
    shutil.copytree(V1 / "home", machine.hermes_home)
    return machine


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
        assert [verdict.approved for _, verdict in pending.verdicts(profile, "shop").items()] == [False]
        assert runs(profile).get(str(folder)).succeeded.startswith("2026-12-25")
        assert read_schedule(profile).at == "04:00"
        assert len(machine_id(profile)) == 8


def test_a_repositorys_files_need_no_new_commit(tmp_path):
    files = {f".claude/{name}": data for name, data in files_in(V1 / "repository/dot-claude").items()}
    team = Team(tmp_path, files)
    one = team.member("one", "--pools", "project", "--accept")
    assert "Nothing to publish" in one.sync().out
    assert one.facts() == [*SHOP, "From a teammate.", "Not wanted here."]
