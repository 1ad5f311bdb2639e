"""Privacy follows a text wherever it goes, and touches nothing else."""

import json
import shutil

import pytest

from hermes_pools.pools.actor import agent
from hermes_pools.session.failures import Failures
from hermes_pools.session.tool import MemoryTool
from tests.bridge.test_consent import released_member
from tests.harness.machine import files_in, write
from tests.harness.team import BASICS

PRIVATE, WORD, FACT = "Staging runs on quillon-7", "quillon", "Deploy with make ship."


def model_calls(member, *operations):
    with member.profile() as profile:
        tool = MemoryTool(profile, agent("tool", "shop"), Failures(), in_project=True)
        answer = tool.call("shop", {"operations": list(operations)})
    assert answer["success"], answer


def private_texts(machine, pool="shop"):
    entries = machine.pools("show", "--project", pool, "--json").json["entries"]
    return [entry["text"] for entry in entries if entry["private"]]


def assert_held(team, member, word=WORD):
    said = member.sync(status=None)
    assert not team.ever_had(word)
    assert said.status < 2
    assert "held back" in said.text.lower()


def restore(member, backup):
    shutil.rmtree(member.memories)
    shutil.copytree(backup, member.memories)


@pytest.mark.parametrize("form", ["one by one", "removal first", "batch"])
def test_an_entry_that_the_model_merged_with_a_private_one_is_private(team, one, form):
    one.do("add", "--private", PRIVATE)
    one.sync()
    [entry] = [each for each in one.do("show", "--json").json["entries"] if each["private"]]
    steps = [
        {"action": "replace", "old_text": "make ship", "content": f"{FACT} {PRIVATE}"},
        {"action": "remove", "old_text": entry["id"]},
    ]
    for batch in {"one by one": [steps[:1], steps[1:]], "removal first": [steps[1:], steps[:1]], "batch": [steps]}[
        form
    ]:
        model_calls(one, *batch)
    assert private_texts(one) == [f"{FACT} {PRIVATE}"]
    assert_held(team, one)
    assert FACT in team.published()


def test_a_name_that_moves_to_a_public_global_entry_makes_it_private(team, one):
    one.write_global(BASICS, "There is a staging host")
    one.pools("add", "--global", "--private", "Its name is quillon-7")
    one.sync()
    one.write_global(BASICS, "There is a staging host (quillon-7)")
    assert_held(team, one)
    assert private_texts(one, "global") == ["There is a staging host (quillon-7)"]
    assert "There is a staging host" in team.published()


def test_both_halves_of_a_split_entry_are_private(team, one):
    one.do("add", "--private", f"{PRIVATE}, and the client is Brindlewick")
    model_calls(
        one,
        {"action": "remove", "old_text": "quillon"},
        {"action": "add", "content": "Host: quillon-7"},
        {"action": "add", "content": "We bill Brindlewick"},
    )
    assert_held(team, one)
    assert not team.ever_had("Brindlewick")


def test_privacy_outlasts_a_chain_of_merges(team, one):
    one.do("add", "--private", PRIVATE)
    one.do("remove", "quillon")
    one.do("replace", "make ship", "Deploy to quillon-7 with make ship.")
    one.do("remove", "make ship")
    one.pools("add", "--global", "Reach quillon-7 by ssh.")
    assert_held(team, one)


@pytest.mark.parametrize("way", ["move", "retyped", "renamed pool", "deleted pool", "purged", "undone removal"])
def test_a_private_text_stays_private_in_another_place(team, one, way):
    one.project("garden")
    one.pools("add", "--project", "garden", "--private", PRIVATE)
    retype = ("add", "--global", f"Note: {PRIVATE}.")
    steps = {
        "move": [("move", "quillon", "--project", "garden", "--to", "shop")],
        "retyped": [retype],
        "renamed pool": [("rename", "garden", "yard"), retype],
        "deleted pool": [("delete", "garden"), retype],
        "purged": [("remove", "--purge", "quillon", "--project", "garden"), retype],
        "undone removal": [
            ("remove", "quillon", "--project", "garden"),
            ("undo",),
            ("move", "quillon", "--project", "garden", "--to", "global"),
        ],
    }
    for arguments in steps[way]:
        one.pools(*arguments)
    assert_held(team, one)


@pytest.mark.parametrize("content", [[FACT, PRIVATE], [f"{FACT} {PRIVATE}"]], ids=["flag dropped", "merged"])
def test_a_pool_rewritten_by_hand_keeps_its_private_text_private(team, one, content):
    one.do("add", "--private", PRIVATE)
    write(one.memories / "projects/shop.json", json.dumps(content))
    assert_held(team, one)


def test_an_entry_flagged_by_hand_is_remembered_once_a_sync_has_seen_it(team, one):
    path = write(one.memories / "projects/shop.json", json.dumps([FACT, {"text": PRIVATE, "private": True}]))
    one.sync()
    write(path, json.dumps([f"{FACT} Use quillon-7."]))
    assert_held(team, one)


@pytest.mark.parametrize("away", ["deleted", "emptied"])
def test_a_file_that_was_away_comes_back_as_private_as_it_left(team, one, away):
    one.pools("add", "--global", "--private", PRIVATE)
    path = one.memories / "MEMORY.md"
    content = path.read_bytes()
    path.unlink() if away == "deleted" else write(path)
    one.sync(status=None)
    one.pools("add", "--global", "Likes tea.")
    write(path, content)
    assert_held(team, one)


@pytest.mark.parametrize("pool", ["shop", "global"])
def test_a_backup_from_before_the_flag_does_not_publish_the_text(team, one, pool):
    one.pools("add", "--project", pool, PRIVATE)
    backup = shutil.copytree(one.memories, one.home / "backup")
    one.pools("private", "--project", pool, "quillon")
    restore(one, backup)
    assert_held(team, one)


@pytest.mark.parametrize("delimiter", ["\n§ \n", "\n §\n", "\n§\t\n", "\n"])
def test_entries_that_an_editor_fused_are_held(team, one, delimiter):
    one.pools("add", "--global", "--private", PRIVATE)
    one.sync()
    write(one.memories / "MEMORY.md", BASICS + delimiter + PRIVATE)
    assert_held(team, one)
    assert BASICS in team.published()
    (one.bin / "hermes").unlink()
    assert ("MEMORY.md, line 2" in one.pools("doctor", status=None).out) == ("§" in delimiter)


TAKEN_OVER = {
    "capitals": (PRIVATE, "Ask about QUILLON-7 first.", "QUILLON"),
    "full width": (PRIVATE, "Ask about ｑｕｉｌｌｏｎ－７ first.", "ｑｕｉ"),
    "inside an address": (PRIVATE, "See https://quillon-7.example.invalid/health", WORD),
    "as a variable": (PRIVATE, "Set HOST=quillon_7 first.", WORD),
    "a surname": ("The client is Mrs Okonkwo", "Okonkwo's invoices go out monthly.", "Okonkwo"),
    "a short name": ("The client is Bo Li", "Invoices go to Bo Li monthly.", "Bo Li"),
    "an amount": ("My salary is 84,500 a year", "Budget against 84,500.", "84,500"),
    "a host's number": ("The database is at 10.4.7.21", "Back up 10.4.7.21 nightly.", "10.4.7.21"),
    "plain words": ("I am looking for a new job", "Likes tea, and is looking for a new job.", "new job"),
    "plain words reordered": ("Anna has cancer", "Cancer is what Anna has, so no calls.", "Cancer"),
    "a name of three letters": ("The client is Bob", "Invoices go to Bob monthly.", "Bob"),
    "all that a short entry tells": ("The user has diabetes", "Prefers short answers; diabetes.", "diabetes"),
    "a mailbox": ("Write to boss@shop.example", "Copy boss@shop.example on releases.", "boss@"),
    "a piece": ("I start at the new place in May; nobody here knows", "Nobody knows: new place, May.", "new place"),
    "Chinese": ("预发环境部署在青龙七号", "用 make 发布，目标是青龙七号。", "青龙"),
    "a short Chinese name": ("客户是张伟", "发票每月寄给张伟。", "张伟"),
    "Latin in Chinese": ("预发环境是quillon-7", "Deploy to quillon-7.", WORD),
    "Japanese": ("取引先はヤマブキ商事です", "請求書はヤマブキ商事へ送る", "ヤマブキ"),
    "Russian, inflected": ("Наш клиент — Северсталь", "Счета отправляем Северстали", "Северстал"),
}


@pytest.mark.parametrize(("private", "later", "word"), TAKEN_OVER.values(), ids=TAKEN_OVER)
def test_distinctive_words_are_known_in_other_surroundings(machine, private, later, word):
    folder = machine.project("shop")
    machine.pools("add", "--private", private, cwd=folder)
    machine.pools("remove", private, cwd=folder)
    assert "audience team" in machine.pools("add", later, cwd=folder).out
    assert private_texts(machine) == [later]
    assert not any(word.encode() in data for data in files_in(machine.state).values())


UNRELATED = {
    "a host": (PRIVATE, ["Tests run with pytest.", "Staging is reset on Mondays.", "CI runs on Node 7."]),
    "short plurals": ("Brindlewick uses our logs and keys", ["Use pnpm.", "Logs go to stderr.", "Keys are sorted."]),
    "a name": ("Its name is quillon-7", ["The branch name is main.", "Its port is 8080."]),
    "a job": ("I am looking for a new job", ["The nightly job builds the docs.", "Put new code in src."]),
    "common tools": (
        "The Postgres replica for Brindlewick runs in Docker on Ubuntu",
        ["Migrations need Postgres 16.", "Build the image with Docker.", "CI uses Ubuntu."],
    ),
    "common services": (
        "Brindlewick pays through Stripe; their repo is on GitHub, in TypeScript",
        ["Open pull requests on GitHub.", "New code is TypeScript.", "Stripe webhooks are retried."],
    ),
    "common files": (
        "Brindlewick's rate is noted in README.md and package.json",
        ["Keep README.md short.", "Scripts are in package.json."],
    ),
    "one word in lower case": ("Brindlewick wants the runbooks laminated", ["Keep the runbooks in docs/."]),
    "a first word": ("Runbooks for Brindlewick are late", ["Keep the runbooks in docs/."]),
    "this machine's address": ("Brindlewick's demo is on localhost:3000", ["Open http://localhost:3000/admin."]),
    "a date": ("My review is on 2031-03-14", ["The licence ends in 2031.", "Code review takes a day."]),
    "Chinese": ("预发环境部署在青龙七号", ["测试用 pytest 运行。", "文档部署在内网。", "生产环境每周一发布。"]),
    "Japanese": ("取引先はヤマブキ商事になります", ["テストは毎晩の実行になります", "ビルドは make です"]),
    "German": ("Der Kunde ist Brindlewick und zahlt nicht", ["Der Build ist langsam und läuft nicht lokal."]),
    "Spanish": ("El cliente para este proyecto es Brindlewick", ["Este proyecto usa pnpm para todo."]),
    "Russian": ("Этот проект для клиента Северсталь", ["Этот проект собирается через make", "Для тестов нужен tox"]),
}


@pytest.mark.parametrize(("private", "notes"), UNRELATED.values(), ids=UNRELATED)
def test_unrelated_notes_do_not_become_private(machine, private, notes):
    folder = machine.project("shop")
    machine.pools("add", "--private", private, cwd=folder)
    for note in notes:
        machine.pools("add", note, cwd=folder)
    assert private_texts(machine) == [private]


WEAKER_SIGNS = {
    "a name in lower case": (
        "shop",
        "The client who pays late is Brindlewick",
        "Logos are in art/brindlewick/.",
        "brindlewick",
    ),
    "joined words in lower case": ("shop", "Bills go to vexmoor-labs each month", "Ask vexmoor-labs.", "vexmoor"),
    "part of a Chinese name": ("shop", "客户张伟欠款", "发票每月寄给张伟。", "张伟"),
    "another pool's name": ("blog", "The client is Mrs Okonkwo", "Okonkwo's invoices go out monthly.", "Okonkwo"),
    "another pool's code": ("global", PRIVATE, "Ping quillon-7 first.", WORD),
    "another pool's phrase": (
        "blog",
        "I am looking for a new job; calls are at noon",
        "Is looking for a new job, so keep notes brief.",
        "new job",
    ),
}


@pytest.mark.parametrize(("pool", "private", "later", "word"), WEAKER_SIGNS.values(), ids=WEAKER_SIGNS)
@pytest.mark.parametrize("release", ["bridge allow", "audience team"])
def test_with_a_weaker_sign_an_entry_stays_for_the_team_and_is_held_back(
    team, one, pool, private, later, word, release
):
    one.project("blog")
    one.pools("add", "--project", pool, "--private", private)
    one.do("add", later)
    assert later not in private_texts(one)
    said = one.sync(status=1).out
    assert ("bridge allow" in said, word in said, team.ever_had(word)) == (True, False, False)
    one.do(*release.split(), later)
    one.sync()
    assert later in team.published()
    with one.profile() as profile:
        guest = agent("tool", "shop")._replace(audience="team")
        assert later in MemoryTool(profile, guest, Failures(), in_project=True).list_entries("shop")["entries"]


def test_a_held_entry_stays_held_through_rewordings_and_more_private_entries(team, one):
    one.pools("add", "--global", "--private", PRIVATE)
    one.do("add", "Ping quillon-7 first.")
    one.do("replace", "Ping", "Always ping quillon-7 first.", "--topic", "hosts")
    one.do("add", "--private", "Brindlewick pays for quillon-7.")
    one.do("audience", "team", "Brindlewick pays")
    one.do("remove", "Brindlewick pays")
    assert_held(team, one)


def test_a_text_that_all_but_repeats_an_entry_of_another_pool_takes_its_audience(machine):
    machine.project("blog")
    machine.pools("add", "--project", "blog", "--audience", "me", "Quenby has asked Tolliver for a raise this spring.")
    said = machine.pools("add", "Note: Quenby asked Tolliver for a raise.", cwd=machine.project("shop")).out
    assert ("is for me" in said, len(private_texts(machine))) == (True, 1)


def test_the_notes_of_release_0_3_hold_back_as_before_and_are_renewed_at_the_first_write(release_0_3, team):
    one = released_member(release_0_3, team)
    release_0_3.run(one, "add", "--private", "Brindlewick wants the runbooks laminated", cwd=one.repo)
    release_0_3.run(one, "add", "--private", PRIVATE, cwd=one.repo)
    release_0_3.run(one, "remove", "--purge", "quillon", cwd=one.repo)
    for text in ("Keep the runbooks in docs/.", "Bill Brindlewick.", "Ping quillon-7 first."):
        one.do("add", text)
    assert private_texts(one) == ["Brindlewick wants the runbooks laminated", "Bill Brindlewick."]
    assert_held(team, one)
    assert ("Keep the runbooks" in team.published(), team.ever_had("Brindlewick")) == (True, False)


def test_the_public_half_of_a_merge_does_not_make_other_notes_private(one):
    one.do("add", "--private", PRIVATE)
    one.do("replace", "make ship", f"{FACT} {PRIVATE}")
    one.do("add", "Never deploy with make ship on Fridays.")
    assert private_texts(one) == [f"{FACT} {PRIVATE}", PRIVATE]


def test_only_the_user_makes_an_inferred_entry_public(team, one):
    one.do("add", "--private", PRIVATE)
    one.do("add", "Ping quillon-7 first.")
    said = one.sync("--force", status=1).out
    assert WORD not in said
    model_calls(one, {"action": "replace", "old_text": "Ping", "content": "Always ping quillon-7 first."})
    one.bridge("allow", "Always ping", status=1)
    assert_held(team, one)
    one.do(*said.partition("To give it to the team: hermes-pools ")[2].partition("\n")[0].split())
    one.sync()
    assert "Always ping quillon-7 first." in team.published()
    assert not team.ever_had(PRIVATE)


def test_words_are_free_again_once_the_user_makes_their_entry_public(team, one):
    one.do("add", "--private", PRIVATE)
    one.do("private", "--off", "quillon")
    one.do("add", "Ping quillon-7 first.")
    one.sync()
    assert (PRIVATE in team.published(), "Ping quillon-7" in team.published()) == (True, True)


def test_a_private_note_does_not_withdraw_a_published_entry_with_its_words(team, one):
    one.do("add", "Ping quillon-7 first.")
    one.pools("add", "--global", "quillon-7 is slow.")
    one.sync()
    tip = team.tip()
    one.do("add", "--private", PRIVATE)
    one.sync()
    assert team.tip() == tip


@pytest.mark.parametrize("decision", ["approve", "reject"])
def test_a_private_note_does_not_withdraw_a_teammates_entry(team, one, two, decision):
    one.do("add", "--private", PRIVATE)
    two.do("add", "Ping quillon-7 first.")
    two.sync()
    one.sync(status=None)
    one.do(decision, "all")
    one.sync(status=None)
    two.sync()
    assert "Ping quillon-7 first." in team.published()
    assert (two.waiting(), team.ever_had(PRIVATE)) == ([], False)


def test_a_held_edit_leaves_the_teammates_copy_alone(team, one, two):
    one.do("add", "--private", PRIVATE)
    one.do("replace", "make ship", "Deploy to quillon-7 with make ship.")
    assert_held(team, one)
    two.sync()
    assert (two.facts(), two.waiting(), one.waiting()) == ([FACT], [], [])


def test_a_topic_that_repeats_a_private_entry_is_not_mirrored(team, one):
    one.do("add", "--private", PRIVATE)
    one.auto_memory({"project_hosts.md": f"{PRIVATE}.\n"})
    assert_held(team, one)


@pytest.mark.parametrize("change", [("delete", "quillon-bank"), ("rename", "quillon-bank", "ledger")], ids=str)
@pytest.mark.parametrize("has_synced", [True, False], ids=["held by a sync", "held by the preview"])
def test_an_entry_held_for_naming_a_project_stays_held_without_it(team, one, change, has_synced):
    one.project("quillon-bank")
    one.pools("add", "--global", "quillon-bank ships in May.")
    assert "Held back" in one.bridge("sync" if has_synced else "init").out
    one.pools(*change)
    assert_held(team, one)
    one.bridge("allow", "ships in May")
    one.sync()
    assert "quillon-bank ships in May." in team.published()


def test_a_held_entry_goes_once_its_text_has_changed(team, one):
    one.project("quillon-bank")
    one.pools("add", "--global", "quillon-bank ships in May.")
    one.sync()
    one.pools("replace", "--global", "in May", "Releases are in May.")
    one.sync()
    assert ("Releases are in May." in team.published(), team.ever_had(WORD)) == (True, False)


def test_what_was_held_stays_held_when_the_bridge_is_set_up_again(team, one):
    one.project("quillon-bank")
    one.pools("add", "--global", "quillon-bank ships in May.")
    one.sync()
    one.pools("rename", "quillon-bank", "ledger")
    one.bridge("remove")
    one.bridge("init", "--branch", "memory")
    assert_held(team, one)


@pytest.mark.slow
@pytest.mark.parametrize("is_removed", [False, True], ids=["still there", "removed since"])
def test_what_the_released_program_marked_private_is_remembered(released, team, is_removed):
    one = released_member(released, team)
    released.run(one, "add", "--global", "--private", PRIVATE)
    if is_removed:
        released.run(one, "remove", "--global", "quillon")
    one.write_global(BASICS, "Ping quillon-7 first.")
    assert_held(team, one)
