"""Only a session that is known to be the owner's alone gets more than the team's entries."""

import json
import re

import pytest

from tests.harness.gateway import Gateway, add_platform, until
from tests.harness.machine import write
from tests.harness.model import memory, save, system_of

OWNER = {"chat_id": "dm-1", "chat_type": "dm", "user_id": "owner"}
FRIEND = {"chat_id": "dm-2", "chat_type": "dm", "user_id": "friend"}
GROUP = {"chat_id": "group-1", "chat_type": "group", "user_id": "owner"}
THREAD = {"chat_id": "group-1", "chat_type": "thread", "thread_id": "7", "user_id": "owner"}
LAPTOP, DOCTOR, CLIENT = "The laptop is called Drangle.", "Sees Doctor Quillon.", "The client is Zorblatt."
DEBIAN, BRIEF = "The laptop runs Debian.", "Likes short answers."


def fill_shared_memory(host):
    host.pools("add", LAPTOP, "--private", "--global")
    host.pools("add", DEBIAN, "--global")
    host.pools("add", DOCTOR, "--audience", "me", "--project", "user")
    host.pools("add", BRIEF, "--project", "user")


def private_words(*things):
    """The private words that are anywhere in these requests or replies."""
    return set(re.findall("Drangle|Quillon|Zorblatt", json.dumps(things)))


def without_loop_guard(host):
    host.configure(tool_loop_guardrails={"hard_stop_enabled": False, "non_interactive_hard_stop_enabled": False})


def test_without_any_project_a_guest_cannot_read_match_or_lose_a_private_global_or_user_entry(host):
    fill_shared_memory(host)
    add_platform(host, allow_admin_from=["owner"])
    without_loop_guard(host)
    with Gateway(host) as gateway:
        group = gateway.turn(
            GROUP,
            memory(action="remove", target="memory", old_text="is called"),
            memory(action="replace", target="memory", old_text="The laptop", content="The laptop runs Ubuntu."),
            memory(action="remove", target="user"),
            save("x" * 1370, "user"),
            memory(
                operations=[{"action": "remove", "old_text": "Sees", "target": each} for each in ("user", "memory")]
            ),
            memory(action="list", target="user"),
            save("Lunch is at noon.", "memory"),
        )
        later, thread, friend, owner = (gateway.turn(chat) for chat in (GROUP, THREAD, FRIEND, OWNER))

    assert private_words(group.requests, later.requests, thread.requests, friend.requests) == set()
    assert private_words(owner.requests) == {"Drangle", "Quillon"}
    assert [result["success"] for result in group.results] == [False, True, False, False, False, True, True]
    assert group.results[5]["entries"] == [BRIEF]
    assert f"{DEBIAN}\n\n═" in group.system
    assert BRIEF in group.system
    # Hermes 0.17 adds a note of its own to the prompt of the very first message.
    assert len({system_of(each).partition("\n\n[System note")[0] for each in (*group.requests, *later.requests)}) == 1
    assert host.texts("global") == [LAPTOP, "The laptop runs Ubuntu.", "Lunch is at noon."]
    assert host.texts("user") == [DOCTOR, BRIEF]
    assert "allow_admin_from" not in str(gateway.replies())  # The owner is known, so nobody needs telling.


def test_an_entry_leaves_a_guests_running_session_when_it_is_narrowed_and_nothing_else_changes_its_prompt(host):
    host.write_global(DEBIAN, LAPTOP)
    add_platform(host, group_allow_admin_from=["owner"])
    with Gateway(host) as gateway:
        assert LAPTOP in gateway.turn(GROUP).system
        host.pools("private", "--global", "Drangle")
        host.pools("remove", "--global", "Drangle")  # Hermes' own block still has it.
        narrowed = gateway.turn(GROUP)
        assert (private_words(narrowed.requests), DEBIAN in narrowed.system) == (set(), True)

        shop = host.project("shop", "A shop fact.", CLIENT)
        gateway.say("/pools use shop", GROUP, "From the next turn")
        bound = gateway.turn(GROUP)
        host.pools("add", "A later fact.", cwd=shop)
        host.pools("add", DOCTOR, "--private", cwd=shop)
        assert CLIENT in bound.system
        assert gateway.turn(GROUP).system == bound.system
        host.pools("audience", "me", "Zorblatt", cwd=shop)
        assert private_words(gateway.turn(GROUP).requests) == set()

        record = host.memories / "pools/global.json"
        intact = record.read_bytes()
        write(record, "{")
        broken = gateway.turn(GROUP, memory(action="remove", target="memory", old_text="no such text"))
        assert (broken.seen("Debian"), broken.results[0]["success"]) == (0, False)
        write(record, intact)
        assert DEBIAN in gateway.turn(GROUP).system


def test_a_second_user_gets_team_facts_and_decides_nothing_and_an_unknown_owner_is_told_once(host):
    shop = host.project("shop", "A shop fact.")
    host.project("secret-client")
    fill_shared_memory(host)
    host.pools("add", CLIENT, "--private", cwd=shop)
    host.configure(terminal={"cwd": str(shop)})
    add_platform(host)
    with Gateway(host, TESTCHAT_ALLOW_ALL_USERS="", GATEWAY_ALLOWED_USERS="owner,friend") as gateway:
        turns = [gateway.turn(chat) for chat in (FRIEND, OWNER, OWNER)]
        gateway.say("/new", OWNER)
        turns.append(gateway.turn(OWNER))
        told = ["allow_admin_from" in reply for reply in gateway.replies() if reply.startswith("Done.")]
        for verb in ("use shop", "undo", "pending", "approve all", "reject all", "init trip"):
            assert "Only the owner" in gateway.say(f"/pools {verb}", FRIEND)
        assert "A shop fact." in gateway.say("/pools show", FRIEND)
        for verb in ("", "list", "show global", "show user", "search client laptop", "why", "why the client"):
            gateway.say(f"/pools {verb}", FRIEND)

    assert told == [True, True, False, False]
    assert private_words([turn.requests for turn in turns], gateway.replies()) == set()
    assert "secret-client" not in str(gateway.replies())
    assert host.texts("shop") == ["A shop fact.", CLIENT]

    add_platform(host, allow_admin_from=["owner"])
    with Gateway(host) as gateway:
        assert private_words(gateway.turn(OWNER).requests) == {"Drangle", "Quillon", "Zorblatt"}
        assert CLIENT in gateway.say("/pools show", OWNER)
        joined = gateway.turn({**OWNER, "user_id": "friend"})
        assert private_words(joined.system, gateway.turn(OWNER).system, gateway.say("/pools show", OWNER)) == set()


def test_none_of_several_admins_is_the_owner(host):
    shop = host.project("shop", "A shop fact.")
    host.pools("add", CLIENT, "--private", cwd=shop)
    add_platform(host, allow_admin_from=["owner", "friend"])
    with Gateway(host) as gateway:
        gateway.say("/pools use shop", FRIEND, "From the next turn")
        turn = gateway.turn(FRIEND)
        assert "A shop fact." in gateway.say("/pools show", FRIEND)
        gateway.say("/pools undo", FRIEND)
    assert private_words(turn.requests, gateway.replies()) == set()
    assert host.texts("shop") == [CLIENT]


def test_the_review_of_a_guests_session_is_a_guest_too(host):
    fill_shared_memory(host)
    add_platform(host)
    host.configure(memory={"nudge_interval": 1})
    review = host.model.review = host.model.script(memory(action="remove", target="memory", old_text="is called"))
    with Gateway(host) as gateway:
        gateway.turn(GROUP)
        until(lambda: len(review.requests) == 2, gateway.details)
    assert (private_words(review.requests), DEBIAN in review.system) == (set(), True)
    assert (host.texts("global"), host.waiting()) == ([LAPTOP, DEBIAN], [])


@pytest.mark.parametrize("mode", ["anthropic_messages", "codex_responses"])
def test_other_request_shapes_lose_private_entries_too_in_a_copy_that_has_only_the_memories(host, mode):
    address = host.model.url + {"anthropic_messages": "", "codex_responses": "/v1"}[mode]
    name = {"anthropic_messages": "claude-scripted", "codex_responses": "gpt-5-scripted"}[mode]
    host.configure(
        model={"provider": "custom:scripted", "default": name, "api_mode": mode, "base_url": address},
        providers={"scripted": {"base_url": address, "api_key": "none", "api_mode": mode}},
    )
    fill_shared_memory(host)
    host.state.rename(host.home / "left-behind")
    add_platform(host)
    with Gateway(host) as gateway:
        turn = gateway.turn(GROUP)
    assert (private_words(turn.requests), turn.seen(DEBIAN), turn.seen(BRIEF)) == (set(), 1, 1)


def test_a_guest_gets_nothing_private_where_only_the_users_profile_is_on(host):
    fill_shared_memory(host)
    add_platform(host)
    host.configure(memory={"memory_enabled": False})
    with Gateway(host) as gateway:
        turn = gateway.turn(GROUP, memory(action="remove", target="user", old_text="Sees"))
    assert (private_words(turn.requests), BRIEF in turn.system) == (set(), True)
    assert host.texts("user") == [DOCTOR, BRIEF]


def test_a_cron_job_gets_private_entries_only_if_its_output_is_the_owners_alone(host):
    def origin(chat):
        return {"platform": "testchat", "chat_id": chat["chat_id"], "user_id": chat["user_id"]}

    cases = {
        "local": (True, {"deliver": "local"}),
        "the owner's chat": (True, {"deliver": "origin", "origin": origin(OWNER)}),
        "the owner's chat by its id": (True, {"deliver": "testchat:dm-1"}),
        "a friend's chat": (False, {"deliver": "testchat:dm-2"}),
        "a group": (False, {"deliver": "origin", "origin": origin(GROUP)}),
        "two targets": (False, {"deliver": "testchat:dm-1,testchat:group-1"}),
        "the home channel": (False, {"deliver": "origin"}),
        "made by a friend": (False, {"deliver": "local", "origin": origin(FRIEND)}),
    }
    shop = host.project("shop", "A shop fact.")
    host.pools("add", CLIENT, "--private", cwd=shop)
    add_platform(host, allow_admin_from=["owner"])
    with Gateway(host) as gateway:
        for chat in (OWNER, FRIEND, GROUP):
            gateway.turn(chat)
    host.hermes("cron", "create", "0 3 * * *", "A job.", "--workdir", shop)
    path = host.hermes_home / "cron/jobs.json"
    [job] = json.loads(path.read_text())["jobs"]
    job |= {"schedule": {"kind": "interval", "minutes": 600}, "next_run_at": job["created_at"]}
    scripts, jobs = {}, []
    for number, (name, (_, keys)) in enumerate(cases.items()):
        scripts[name] = host.model.script()
        jobs.append({**job, "id": f"{number:012}", "prompt": scripts[name].prompt, **keys})
    write(path, json.dumps({"jobs": jobs}))
    with Gateway(host) as gateway:
        until(lambda: all(script.requests for script in scripts.values()), gateway.details)

    assert all("A shop fact." in script.system for script in scripts.values())
    assert {name: CLIENT in script.system for name, script in scripts.items()} == {
        name: gets_it for name, (gets_it, _) in cases.items()
    }


def test_a_profile_that_has_only_a_copy_of_anothers_memory_files_keeps_its_private_entries_from_a_guest(host):
    original = host.folder("hermes/profiles/original")
    host.pools("-p", "original", "add", LAPTOP, "--private", "--global")
    host.pools("-p", "original", "add", DEBIAN, "--global")
    write(host.memories / "MEMORY.md", (original / "memories/MEMORY.md").read_bytes())
    add_platform(host)
    with Gateway(host) as gateway:
        group = gateway.turn(GROUP)
    assert (private_words(group.requests), DEBIAN in group.system) == (set(), True)
