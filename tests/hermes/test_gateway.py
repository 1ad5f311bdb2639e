"""Chats, through Hermes' real gateway dispatch."""

import json
import threading

import pytest

from tests.harness.clients import skip_without
from tests.harness.gateway import Gateway, add_platform, add_profile, until
from tests.harness.machine import HERMES, write
from tests.harness.model import memory, read, save

DIRECT = {"chat_id": "dm-1", "chat_type": "dm", "user_id": "owner"}
TOPIC = {"chat_id": "group-1", "chat_type": "group", "thread_id": "7", "user_id": "owner"}
OTHER_TOPIC = {**TOPIC, "thread_id": "8"}
MEMBER = {**TOPIC, "user_id": "member"}


def test_a_binding_is_one_chats_and_survives_new_and_a_restart(host):
    host.project("shop", "A shop fact.")
    add_platform(host, allow_admin_from=["owner"])
    with Gateway(host, cwd=host.project("blog")) as gateway:
        assert gateway.turn(DIRECT).project is None
        assert 'Did you mean "shop"' in gateway.say("/pools use shpo", DIRECT, "pool")
        gateway.say("/pools use shop", DIRECT, 'this chat uses the project "shop"')
        assert gateway.turn(DIRECT, save("From the chat.")).project == "shop"
        assert gateway.turn({**DIRECT, "chat_id": "dm-2"}).project is None
        gateway.say("/new", DIRECT)
        assert gateway.turn(DIRECT).block.endswith("From the chat.")
        assert "A shop fact." in gateway.say("/pools why", DIRECT, "fact")
        gateway.say("/pools use shop", other := {**DIRECT, "chat_id": "dm-4"}, "From the next turn")
        assert "No fact is on record" in gateway.say("/pools why", other, "fact")
        # With no admins named, Hermes would let anybody in a group run the command.
        gateway.say("/pools use shop", TOPIC, "group_allow_admin_from")
    host.configure(terminal={"cwd": "~/code/blog"})
    with Gateway(host) as gateway:
        assert gateway.turn({**DIRECT, "chat_id": "dm-3"}).project == "blog"
        assert "PROJECT MEMORY: shop" in gateway.say("/pools", DIRECT, "MEMORY (global)")
        assert gateway.turn(DIRECT).project == "shop"
        gateway.say("/pools use none", DIRECT, "has no project")
        assert gateway.turn(DIRECT).project is None
        assert gateway.turn(TOPIC).project is None
        gateway.say("/pools use shop", DIRECT, "From the next turn")
        host.pools("delete", "shop")
        gateway.say("/pools", DIRECT, "its pool was deleted")
        assert gateway.turn(DIRECT, save("Not for global.", None)).results[0]["success"] is False


def test_in_a_group_only_admins_decide_and_other_projects_stay_unseen(host):
    host.project("shop", "A shop fact.")
    host.project("secret-client")
    host.configure(memory={"write_approval": True})
    add_platform(
        host, allow_admin_from=["owner"], group_allow_admin_from=["owner"], group_user_allowed_commands=["pools"]
    )
    with Gateway(host) as gateway:
        gateway.say("/pools use secret-client", DIRECT, "From the next turn")
        elsewhere = gateway.turn(DIRECT, save("A confidential fact.")).results[0]["pending_id"]
        first = len(gateway.replies())
        gateway.say("/pools use secret-clint", TOPIC, "no such project")
        gateway.say("/pools use shop", TOPIC, "From the next turn")
        gateway.turn(MEMBER, save("From a member."))
        for words in ("use secret-client", "use none", "pending", "approve all", "reject all"):
            gateway.say(f"/pools {words}", MEMBER, "group_allow_admin_from")
        assert "1 change waiting" in gateway.say("/pools", MEMBER, "PROJECT MEMORY: shop")
        gateway.say("/pools pending", TOPIC, "+ From a member.")
        gateway.say(f"/pools approve {elsewhere}", TOPIC, "No waiting change")
        gateway.say("/pools approve all", TOPIC, "Approved 1 change")
        in_group = str(gateway.replies()[first:])

    assert not any(word in in_group for word in ("secret-client", "confidential", "~/code"))
    assert host.texts("shop") == ["A shop fact.", "From a member."]
    assert [held["id"] for held in host.waiting()] == [elsewhere]


def test_a_cron_job_a_bound_topic_and_an_unbound_chat_at_once(host):
    alpha, _ = host.project("alpha", "An alpha fact."), host.project("beta", "A beta fact.")
    add_platform(host, group_allow_admin_from=["owner"])
    together = threading.Barrier(3, timeout=120)

    def wait(_):
        together.wait()

    job, bound, unbound = (host.model.script(wait) for _ in range(3))
    host.hermes("cron", "create", "0 3 * * *", job.prompt, "--workdir", alpha)
    jobs = json.loads((host.hermes_home / "cron/jobs.json").read_text())
    jobs["jobs"][0]["schedule"] = {"kind": "interval", "minutes": 600}
    jobs["jobs"][0]["next_run_at"] = jobs["jobs"][0]["created_at"]
    write(host.hermes_home / "cron/jobs.json", json.dumps(jobs))
    with Gateway(host) as gateway:
        until(lambda: job.requests, gateway.details)
        gateway.say("/pools use beta", TOPIC, "From the next turn")
        gateway.post(bound.prompt, TOPIC)
        gateway.post(unbound.prompt, OTHER_TOPIC)
        until(lambda: gateway.replies().count("Done.") == 2, gateway.details)

    assert not together.broken
    assert (job.project, bound.project, unbound.project) == ("alpha", "beta", None)


@pytest.mark.main_job
def test_in_a_group_private_entries_do_not_exist_for_the_model_or_for_pools(host):
    shop = host.project("shop", "A shop fact.")
    host.pools("add", "The client is Zorblatt.", "--private", cwd=shop)
    host.pools("add", "Invoices and refunds go through Vexmoor.", "--private", "--archive", cwd=shop)
    host.pools("add", "Tax is Quillon's job.", "--private", "--path", "tax.py", cwd=shop)
    host.pools("add", "The laptop is called Drangle.", "--private", "--global")
    add_platform(
        host, allow_admin_from=["owner"], group_allow_admin_from=["owner"], group_user_allowed_commands=["pools"]
    )
    host.configure(platform_toolsets={"testchat": ["memory", "file"]})
    host.configure(tool_loop_guardrails={"hard_stop_enabled": False, "non_interactive_hard_stop_enabled": False})
    asking = "Who handles invoices and refunds?"
    steps = [
        read(write(shop / "tax.py")),
        memory(action="list"),
        memory(action="search", content="client invoices tax"),
        memory(action="remove", old_text="The client"),
        save("x" * 5000),
        memory(action="list", target="memory"),
    ]
    with Gateway(host) as gateway:
        for chat in (DIRECT, TOPIC):
            gateway.say("/pools use shop", chat, "From the next turn")
        in_group = gateway.turn(MEMBER, *steps, saying=asking)
        guessed = gateway.turn(MEMBER, save("The client is Zorblatt.")).results[0]
        shown = gateway.say("/pools list", TOPIC, "shop") + gateway.say("/pools", MEMBER, "PROJECT MEMORY")
        direct = gateway.turn(DIRECT, *steps[:2], saying=asking)
        assert "- A shop fact." in gateway.say("/pools undo", TOPIC)  # It passes over the later, private ones.
        host.configure(memory={"write_approval": True})
        assert gateway.turn(DIRECT, steps[3]).results[0]["staged"]
        assert "Zorblatt" not in gateway.say("/pools pending", TOPIC)

    private = ("Zorblatt", "Vexmoor", "Quillon")
    assert [in_group.seen(word) for word in private] == [0, 0, 0]
    assert all(direct.seen(word) for word in private)
    _, listed, found, removal, too_long, global_memory = in_group.results
    assert listed["entries"] == removal["current_entries"] == too_long["current_entries"] == ["A shop fact."]
    assert (found["matches"], listed["entry_count"]) == ([], 1)
    assert "waits for the owner" in guessed["message"]
    assert "archived" not in in_group.block + json.dumps(listed) + shown
    assert "1 entry" in shown
    assert (global_memory["entries"], in_group.seen("Drangle"), direct.seen("Drangle")) == ([], 0, 1)


def test_a_groups_session_from_release_0_2_loses_the_private_entries_of_its_block(host):
    host.pools("add", "The client is Zorblatt.", "--private", cwd=host.project("shop", "A shop fact."))
    add_platform(host, group_allow_admin_from=["owner"])
    with Gateway(host) as gateway:
        gateway.say("/pools use shop", TOPIC, "From the next turn")
        gateway.turn(TOPIC)
        [path] = host.state.glob("sessions/*.json")
        record = json.loads(path.read_text())
        record["frozen"].pop("for_group", None)
        record["frozen"]["block"] += "\n§\nThe client is Zorblatt."
        write(path, json.dumps(record))
        assert gateway.turn(TOPIC).block.endswith("A shop fact.")


def test_a_subagent_of_a_group_gets_no_private_entry(host):
    host.pools("add", "The client is Zorblatt.", "--private", cwd=host.project("shop", "A shop fact."))
    add_platform(host, group_allow_admin_from=["owner"])
    host.configure(platform_toolsets={"testchat": ["memory", "delegation", "todo"]})
    child = host.model.script()
    with Gateway(host) as gateway:
        gateway.say("/pools use shop", TOPIC, "From the next turn")
        gateway.turn(TOPIC, ("delegate_task", {"goal": child.prompt}))
        until(lambda: child.requests, gateway.details)
    assert child.block.endswith("A shop fact.")


def serve_several_profiles(host, **settings):
    if "multiplex_profiles" not in next(HERMES.resolve().parents[1].glob("**/gateway/config.py")).read_text():
        pytest.skip("this Hermes serves one profile at a time")
    host.config["multiplex_profiles"] = True  # Where Hermes 0.17 reads it.
    host.configure(gateway={"multiplex_profiles": True, **settings})
    write(host.hermes_home / ".env", "TESTCHAT_ALLOW_ALL_USERS=true\nTESTCHAT_HOME_CHANNEL=home\n")


def test_in_a_gateway_for_two_profiles_each_has_its_own_owner_and_admins(host):
    add_platform(host, allow_admin_from=["owner"], group_allow_admin_from=["owner"], user_allowed_commands=["pools"])
    host.config["platforms"]["testchat"]["extra"]["group_user_allowed_commands"] = ["pools"]
    open_to_all = {"user_allowed_commands": ["pools"], "group_user_allowed_commands": ["pools"]}
    add_profile(host, "work", allow_admin_from=["boss"], group_allow_admin_from=["boss"], **open_to_all)
    serve_several_profiles(host)
    host.project("shop")
    for arguments in (["init", "--name", "ledgerd", "--no-folder"], ["add", "Due in March.", "--project", "ledgerd"]):
        host.pools("-p", "work", *arguments)

    def at_work(chat, user):
        return {**chat, "bot": "work", "chat_id": f"{chat['chat_id']}-{user}", "user_id": user}

    with Gateway(host, HERMES_PROJECT="shop") as gateway:
        stranger = gateway.turn(at_work(DIRECT, "owner"), saying="How is ledgerd doing?")
        boss = gateway.turn(at_work(DIRECT, "boss"), saying="How is ledgerd doing?")
        assert (stranger.seen("Due in March."), boss.seen("Due in March."), boss.project) == (0, 1, None)
        assert "only for those whom" in gateway.say("/pools use ledgerd", at_work(TOPIC, "owner"))
        assert "From the next turn" in gateway.say("/pools use ledgerd", at_work(TOPIC, "boss"))
        assert "From the next turn" in gateway.say("/pools use shop", TOPIC)


def test_pools_in_a_chat_that_is_routed_to_another_profile_changes_that_profile(host):
    skip_without(host, "gateway.profile_routing")
    add_platform(host, allow_admin_from=["owner"])
    work = add_profile(host, "work")
    serve_several_profiles(host, profile_routes=[{"platform": "testchat", "chat_id": "dm-1", "profile": "work"}])
    with Gateway(host) as gateway:
        gateway.say("/pools init ledgerd", DIRECT, "From the next turn")
        host.pools("-p", "work", "add", "The client is Zorblatt.", "--private", "--project", "ledgerd")
        assert gateway.turn(DIRECT).block.endswith("The client is Zorblatt.")
    assert [(home / "memories/projects/ledgerd.json").exists() for home in (work, host.hermes_home)] == [True, False]
