import pytest

from tests.harness.machine import write


def limits(machine):
    return {pool["name"]: pool["limit"] for pool in machine.pools("list", "--json").json["pools"]}


def test_each_pool_has_its_own_budget(machine):
    machine.configure(memory={"projects": {"api": "~/code/api"}})
    assert limits(machine) == {"global": 2200, "user": 1375, "api": 2500}
    projects = {"api": "~/code/api", "shop": {"path": "~/code/shop", "max_chars": 4000}}
    machine.configure(memory={"projects": projects, "global_max_chars": 1500, "project_max_chars": "900"})
    assert limits(machine) == {"global": 1500, "user": 1375, "api": 900, "shop": 4000}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("global_max_chars: lots", "memory.global_max_chars"),
        ("global_max_chars: true", "expected a number"),
        ("global_max_chars: 0", "greater than 0"),
        ("global_max_char: 5", "is none of global_max_chars"),
        ("when_full: panic", "It is ignored until you correct it."),
        ("audience: everyone", "It counts as me until you correct it."),
        ("projects: {api: {path: ~/x, isolated: perhaps}}", "It counts as true until you correct it."),
        ("projects: [api]", "should map each name"),
        ("projects: {api: code/api}", "absolute path"),
        ("projects: {global: ~/x}", "reserved"),
        ("projects: {api: {pth: ~/x}}", "none of path"),
        ("projects: {api: ~/x, API: ~/y}", "only in case"),
    ],
)
def test_a_bad_setting_is_named_and_the_others_still_hold(machine, line, cause):
    write(machine.hermes_home / "config.yaml", f"memory:\n  user_char_limit: 50\n  {line}\n")
    assert cause in machine.pools("status", status=1).out
    assert cause in machine.pools("validate", status=1).out
    assert limits(machine).items() >= {"global": 2200, "user": 50}.items()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        pytest.param("memory:\n\tx: 1", "line 2", id="tab"),
        pytest.param("a: hunter2\na: 2", "duplicate key", id="key twice"),
        pytest.param("a: " + "[" * 100_000, "nests past the limit", id="too deep"),
        pytest.param("- a", "keys", id="a list"),
    ],
)
def test_a_config_that_cannot_be_read_stops_a_command_with_the_place(machine, text, cause):
    write(machine.hermes_home / "config.yaml", text)
    said = machine.pools("list", status=2).err
    assert cause in said
    assert "hunter2" not in said
