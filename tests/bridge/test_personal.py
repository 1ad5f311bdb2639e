"""Facts for `me`: they travel through a personal hub, and never to a team."""

import json

import pytest

from tests.agents.callers import Tools
from tests.harness.stage import built_once
from tests.harness.team import Hub

SHIP, RAISE, VAULT = "Deploy with make ship.", "Quenby has asked for a raise.", "The vault is behind the zorblatt."
IN_EITHER_STATE = pytest.mark.parametrize("flags", [(), ("--archive",)], ids=["loaded", "archived"])


@built_once
def hub(team):
    return Hub(team)


@built_once
def laptop(team, hub):
    """It has the team's repository and the hub."""
    member = team.member("laptop", "--pools", "project")
    hub.join(member, "--personal", "--accept")
    member.do("add", SHIP)
    return member


@built_once
def server(team, hub, laptop):
    """It has only the hub."""
    member = hub.machine("server", "--personal", "--accept")
    sync(laptop, member)
    return member


def sync(*members, status=0):
    return "".join(member.pools("bridge", "sync", "--all", "--force", status=status).out for member in members)


def audiences(member, pool="shop"):
    shown = member.pools("show", "--project", pool, "--all", "--json").json
    return {each["text"]: each.get("audience", "team") for each in (*shown["entries"], *shown.get("archive", []))}


def assert_idle(repositories, members):
    tips = [each.tip() for each in repositories]
    sync(*members)
    assert [each.tip() for each in repositories] == tips
    assert [member.waiting() for member in members] == [[] for _ in members]


@IN_EITHER_STATE
def test_a_fact_for_me_reaches_my_other_machine_and_never_the_team(team, hub, laptop, server, flags):
    server.pools("add", "--project", "shop", "--audience", "me", *flags, RAISE)
    server.pools("add", "--project", "shop", "--private", *flags, VAULT)
    sync(server, laptop, laptop, server)
    assert audiences(laptop) == {SHIP: "team", RAISE: "me"}
    assert (team.ever_had("Quenby"), team.ever_had("zorblatt"), hub.ever_had("zorblatt")) == (False, False, False)
    assert hub.files_with("Quenby") == [f"personal/{'archive' if flags else 'pools'}/shop.json"]
    assert_idle([team, hub], [laptop, server])


@IN_EITHER_STATE
def test_it_is_edited_archived_and_removed_like_any_other(team, hub, laptop, server, flags):
    laptop.do("add", "--audience", "me", *flags, RAISE)
    sync(laptop, server)
    server.pools("replace", "--project", "shop", "Quenby", "Quenby has got a raise.")
    sync(server, laptop)
    laptop.do("restore" if flags else "archive", "Quenby")
    sync(laptop, server)
    assert audiences(server) == audiences(laptop) == {SHIP: "team", "Quenby has got a raise.": "me"}
    assert server.archived("shop") == ([] if flags else ["Quenby has got a raise."])
    server.pools("remove", "--project", "shop", "Quenby")
    sync(server, laptop)
    assert (audiences(laptop), hub.files_with("Quenby"), team.ever_had("Quenby")) == ({SHIP: "team"}, [], False)


@IN_EITHER_STATE
@pytest.mark.parametrize("accepts", ["--accept", "--no-accept"])
@pytest.mark.parametrize("who", ["laptop", "server"])
def test_a_narrowed_fact_leaves_the_team_and_none_of_my_machines(team, hub, laptop, server, flags, accepts, who):
    laptop.do("add", *flags, RAISE)
    sync(laptop, server)
    for member in (laptop, server):
        hub.set_up(member, accepts)
    first, second = (laptop, server) if who == "laptop" else (server, laptop)
    first.pools("audience", "me", "Quenby", "--project", "shop")
    sync(first, second, first, second)
    assert audiences(laptop) == audiences(server) == {SHIP: "team", RAISE: "me"}
    assert team.files_with("Quenby") == []
    assert hub.files_with("Quenby") == [f"personal/{'archive' if flags else 'pools'}/shop.json"]
    assert_idle([team, hub], [laptop, server])


@pytest.mark.parametrize("decision", ["approve", "reject"])
def test_a_widening_from_another_machine_waits_even_with_accept(team, hub, laptop, server, decision):
    laptop.do("add", "--audience", "me", RAISE)
    sync(laptop, server)
    server.pools("audience", "team", "Quenby", "--project", "shop")
    assert "waiting for approval" in sync(server, laptop, laptop)
    assert (audiences(laptop)[RAISE], team.ever_had("Quenby")) == ("me", False)
    assert "would be for the team" in laptop.do("pending").out
    laptop.do(decision, "all")
    sync(laptop, server, laptop, status=None)
    assert (audiences(laptop)[RAISE], team.ever_had("Quenby")) == (
        ("team", True) if decision == "approve" else ("me", False)
    )
    assert audiences(server) == audiences(laptop)


def test_a_fact_for_me_that_becomes_private_leaves_the_hub(hub, laptop, server):
    laptop.do("add", "--audience", "me", RAISE)
    sync(laptop)
    laptop.do("private", "Quenby")
    assert "still in git's history" in sync(laptop)
    assert (hub.files_with("Quenby"), audiences(laptop)[RAISE]) == ([], "private")


def test_words_of_a_fact_for_me_go_no_further_than_it_does(team, hub, laptop, server):
    laptop.do("add", "--audience", "me", RAISE)
    sync(laptop, server)
    server.pools("add", "--project", "shop", "Tell Quenby about the budget.")
    sync(server, laptop, laptop, status=None)
    assert (audiences(laptop)["Tell Quenby about the budget."], team.ever_had("Quenby")) == ("me", False)


def test_the_default_audience_is_for_new_facts_and_not_for_a_teammates(team, hub, laptop, server):
    laptop.pools("config", "audience", "me")
    mate = team.member("mate", "--pools", "project")
    mate.do("add", "Tests need Postgres.")
    laptop.do("add", RAISE)
    mate.sync()
    sync(laptop)
    laptop.do("approve", "all")
    sync(laptop, server)
    assert audiences(server) == audiences(laptop) == {SHIP: "team", RAISE: "me", "Tests need Postgres.": "team"}
    assert not team.ever_had("Quenby")


def test_a_bridge_that_is_not_personal_leaves_them_alone_and_says_so_once(hub, laptop):
    laptop.do("add", "--audience", "me", RAISE)
    sync(laptop)
    other = hub.machine("other", "--accept")
    assert ["--personal" in sync(other) for _ in range(2)] == [True, False]
    other.pools("add", "--project", "shop", "--audience", "me", VAULT)
    other.pools("add", "--project", "shop", "Tests need Postgres.")
    sync(other)
    assert RAISE not in audiences(other)
    assert (hub.files_with("Quenby"), hub.ever_had("zorblatt")) == (["personal/pools/shop.json"], False)
    hub.set_up(other, "--personal")
    sync(other, laptop)
    assert audiences(other) == audiences(laptop)


def test_a_bridge_that_stops_being_personal_takes_no_more_and_loses_nothing(hub, laptop, server):
    laptop.do("add", "--audience", "me", RAISE)
    sync(laptop, server)
    hub.set_up(laptop, "--no-personal")
    laptop.do("add", "--audience", "me", VAULT)
    sync(laptop, server)
    assert (audiences(server)[RAISE], audiences(laptop)[RAISE], hub.ever_had("zorblatt")) == ("me", "me", False)


def test_a_fact_made_private_on_a_bridge_that_is_no_longer_personal_is_withdrawn_all_the_same(hub, laptop):
    laptop.do("add", "--audience", "me", RAISE)
    sync(laptop)
    hub.set_up(laptop, "--no-personal")
    laptop.do("private", "Quenby")
    sync(laptop)
    assert hub.files_with("Quenby") == []


def test_a_global_fact_for_me_is_adopted_as_one_and_goes_when_its_machine_retires(hub, laptop, server):
    laptop.pools("add", "--global", "--audience", "me", RAISE)
    sync(laptop, server)
    [path] = hub.files_with("Quenby")
    machine = path.split(".")[1]
    assert path == f"personal/pools/global.{machine}.json"
    server.pools("bridge", "adopt", machine, cwd=server.hub)
    server.pools("approve", "all", "--global")
    assert audiences(server, "global")[RAISE] == "me"
    server.pools("bridge", "retire", machine, cwd=server.hub)
    assert path not in hub.files_with("Quenby")


def test_a_personal_file_that_is_imported_keeps_its_audience(hub, laptop, machine):
    laptop.do("add", "--audience", "me", RAISE)
    sync(laptop)
    folder = machine.project("shop")
    (folder / "copy.json").write_text(hub.published("personal/pools/shop.json"))
    machine.pools("import", "copy.json", "--apply", cwd=folder)
    assert audiences(machine) == {RAISE: "me"}


@pytest.mark.parametrize("is_published", [False, True])
def test_a_model_needs_approval_to_take_a_published_fact_from_the_team(laptop, is_published):
    if is_published:
        sync(laptop)
    Tools(laptop, laptop.repo).write(action="replace", old_text=SHIP, content=SHIP, audience="me")
    assert (audiences(laptop)[SHIP], len(laptop.waiting())) == (("team", 1) if is_published else ("me", 0))


def test_the_list_of_bridges_says_which_are_personal(hub, laptop):
    listed = laptop.pools("bridge", "list", "--json").json
    assert json.dumps(listed).count('"personal": true') == 1
    assert laptop.pools("bridge", "list").out.count("facts for `me` too") == 1


@pytest.mark.parametrize(
    ("change", "pool"), [(["move", "ship", "--to", "garden"], "garden"), (["audience", "me", "ship"], "shop")]
)
def test_a_change_that_is_undone_here_and_kept_on_another_machine_loses_nothing(laptop, server, change, pool):
    laptop.pools("init", "--no-marker", laptop.folder("code/garden"))
    laptop.pools("add", VAULT, "--project", "garden")
    sync(laptop, server, server)
    laptop.pools(*change, "--project", "shop")
    sync(laptop)
    server.pools(*change, "--project", "shop")
    server.pools("undo")
    sync(server, laptop, server)
    assert SHIP in audiences(laptop, pool)
    assert audiences(server, pool) == audiences(laptop, pool)


def test_a_fact_that_is_restored_and_widened_at_once_is_not_lost(team, laptop, server):
    laptop.do("add", "--audience", "me", "--archive", RAISE)
    sync(laptop, server)
    laptop.do("restore", "Quenby")
    laptop.do("audience", "team", "Quenby")
    sync(laptop, server)
    assert (audiences(server)[RAISE], len(server.waiting())) == ("me", 1)
    server.pools("approve", "all", "--all-pools")
    sync(server, laptop)
    assert audiences(server) == audiences(laptop) == {SHIP: "team", RAISE: "team"}
