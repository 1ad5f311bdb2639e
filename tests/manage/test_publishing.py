"""The commands that move a fact say where it will be published."""

from hermes_pools.cli.context import USER_AT_TERMINAL
from hermes_pools.manage.publishing import publishing_notes
from hermes_pools.pools.moves import move_one as move
from tests.harness.machine import PROGRAM
from tests.harness.terminal import Terminal


def test_triage_counts_a_project_that_only_the_next_sync_will_take_on(team):
    one = team.member("one", "--pools", "project", project=False)
    one.do("init", "--name", "tide-watch")
    one.pools("add", "--global", "tide-watch polls each buoy every ten minutes.")
    assert "the next sync publishes it in ~/shop" in one.pools("triage").out


def test_triage_asks_before_a_move_of_the_users_own_choice_that_would_publish(team):
    one = team.member("one", "--pools", "project")
    with Terminal(one, PROGRAM, "triage") as terminal:
        for question, answer in (("[q]uit?", "e"), ("finish >", "shop"), ("publishes it in ~/shop. Move it?", "n")):
            terminal.answer(question, answer)
        assert terminal.finish() == 0
    assert one.facts() == []


def test_a_move_has_a_note_only_for_a_fact_that_the_team_will_get(team):
    one = team.member("one", "--pools", "project")
    one.project("thesis", "Chapter two is due in May.")
    one.pools("add", "--project", "thesis", "--audience", "me", "Oriel reads drafts on Sundays.")
    with one.profile() as profile:
        moves = [move(profile, USER_AT_TERMINAL, "thesis", old, "shop") for old in ("Chapter", "Oriel")]
        notes = [publishing_notes(profile, USER_AT_TERMINAL, moved) for moved in moves]
    assert notes == [["The next sync publishes it in ~/shop."], []]
