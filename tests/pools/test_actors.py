"""A new front end only says who is acting. These are the rules that it then gets without code of its own."""

import pytest

from hermes_pools.manage import approvals, listing
from hermes_pools.manage import changes as manage
from hermes_pools.manage.entries import write
from hermes_pools.pools.actor import NotAllowed, agent, group_member, owner
from hermes_pools.pools.entries import Content
from hermes_pools.pools.history import changes
from hermes_pools.pools.moves import move_one as move
from hermes_pools.pools.operations import Operation
from hermes_pools.pools.pending import PendingEdit, PendingWrite, hold
from hermes_pools.pools.search.find import search
from hermes_pools.projects.resolve import Resolution
from hermes_pools.session.failures import Failures
from hermes_pools.session.tool import MemoryTool

EDITOR = agent("editor", "shop")


@pytest.fixture
def profile(machine):
    machine.project("shop", "A shop fact.")
    machine.project("vault", "A vault fact.")
    with machine.profile() as profile:
        yield profile


def test_an_agents_write_is_recorded_under_its_name(machine, profile):
    answer = MemoryTool(profile, EDITOR, Failures(), in_project=True).call("shop", {"action": "add", "content": "New."})
    assert (answer["success"], machine.texts("shop")) == (True, ["A shop fact.", "New."])
    assert next(listing.log(profile, EDITOR, None)).source == "editor"


def test_approval_applies_to_an_agent_and_not_to_the_owner(machine, profile):
    machine.configure(memory={"write_approval": True})
    with machine.profile() as asking:
        assert write(asking, EDITOR, "shop", [Operation("add", "Waits.")]).waiting
        assert write(asking, owner("page"), "shop", [Operation("add", "At once.")]).change
    assert machine.texts("shop") == ["A shop fact.", "At once."]


def test_looking_stops_at_the_actors_reach(profile):
    assert [match.pool for match in search(profile, EDITOR, "fact", None).matches] == ["shop"]
    assert [pool.name for pool in listing.list_pools(profile, EDITOR, Resolution(None, ""))] == [
        "global",
        "user",
        "shop",
    ]
    assert [change.pools for change in listing.log(profile, EDITOR, None)] == [["shop"]]


REFUSED = {
    "read another pool": lambda profile, actor: listing.show(profile, actor, "vault"),
    "write to another pool": lambda profile, actor: write(profile, actor, "vault", [Operation("add", "x")]),
    "move to another pool": lambda profile, actor: move(profile, actor, "shop", "shop fact", "vault"),
    "undo in another pool": lambda profile, actor: manage.undo(profile, actor, next(changes(profile)).id, None),
    "delete": lambda profile, actor: manage.delete(profile, actor, "shop"),
    "rename": lambda profile, actor: manage.rename(profile, actor, "shop", "store"),
    "purge": lambda profile, actor: manage.purge(profile, actor, "shop", "fact"),
}


@pytest.mark.parametrize("action", REFUSED.values(), ids=REFUSED)
@pytest.mark.parametrize("actor", [EDITOR, group_member("chat", "shop", is_admin=True)], ids=["agent", "group admin"])
def test_only_the_owner_acts_beyond_one_project(machine, profile, action, actor):
    with pytest.raises(NotAllowed) as refusal:
        action(profile, actor)
    assert "vault" not in str(refusal.value)
    assert (machine.texts("shop"), machine.texts("vault")) == (["A shop fact."], ["A vault fact."])


def test_a_group_admin_is_not_shown_a_waiting_write_whose_old_text_is_held_back(machine, profile):
    old, admin = "Restart quillon-7 before a release.", group_member("chat", "shop", is_admin=True)
    machine.pools("add", "--project", "shop", old)
    hold(profile, PendingWrite(pool="shop", source="test", edits=[PendingEdit(before=Content(text=old))]))
    assert len(approvals.waiting(profile, admin)) == 1
    machine.pools("remove", "--project", "shop", old)
    machine.pools("add", "--project", "vault", "--private", "The backups are on quillon-7.")
    assert approvals.waiting(profile, admin) == []
    assert len(approvals.waiting(profile, owner("page"))) == 1


def test_an_agent_neither_approves_nor_makes_public(profile):
    with pytest.raises(NotAllowed):
        approvals.decide_pool(profile, EDITOR, "shop", approve=True)
    with pytest.raises(NotAllowed):
        write(profile, EDITOR, "shop", [Operation("public", old_text="fact")])
