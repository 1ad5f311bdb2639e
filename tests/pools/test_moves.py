"""What an entry takes along when it moves."""

import pytest

from tests.harness.dashboard import Dashboard

RULE = "Never run make clean."
KEYS = {"topic": "builds", "when": ["make all"], "stop": ["run: make clean"], "until": "2999-01-01"}


@pytest.fixture
def shop(host):
    folder = host.project("shop")
    keys = ["--topic", "builds", "--when", "make all", "--stop", "run: make clean", "--until", "2999-01-01"]
    host.pools("add", RULE, *keys, cwd=folder)
    return folder


def keys_in(host, pool):
    [entry] = host.pools("show", pool, "--json").json["entries"]
    return {key: entry[key] for key in KEYS if entry.get(key)}


@pytest.mark.parametrize(("target", "kept"), [("global", {}), ("user", {}), ("blog", KEYS)])
def test_only_a_project_takes_the_keys_and_undo_brings_them_back(host, shop, target, kept):
    host.project("blog")
    moved = host.pools("move", "make clean", "--to", target, cwd=shop)
    assert ("saved without them" in moved.out) == (not kept)
    assert keys_in(host, target) == kept
    host.pools("undo", cwd=shop)
    assert keys_in(host, "shop") == KEYS


def test_the_tab_says_when_a_move_has_dropped_keys(host, shop):
    with Dashboard(host) as dashboard:
        _, with_keys = dashboard.call("move", {"pool": "shop", "text": RULE, "to": "global"})
        _, without = dashboard.call("move", {"pool": "global", "text": RULE, "to": "user"})
    assert "saved without them" in with_keys["notes"][0]
    assert without["notes"] == []
