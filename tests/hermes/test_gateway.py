"""Chats, through Hermes' real gateway dispatch."""

import json
import threading

from tests.harness.gateway import Gateway, add_platform, until
from tests.harness.machine import write
from tests.harness.model import save

DIRECT = {"chat_id": "dm-1", "chat_type": "dm", "user_id": "owner"}
TOPIC = {"chat_id": "group-1", "chat_type": "group", "thread_id": "7", "user_id": "owner"}
OTHER_TOPIC = {**TOPIC, "thread_id": "8"}
MEMBER = {**TOPIC, "user_id": "member"}


def test_a_binding_is_one_chats_and_survives_new_and_a_restart(host):
    host.project("shop", "A shop fact.")
    add_platform(host)
    with Gateway(host, cwd=host.project("blog")) as gateway:
        assert gateway.turn(DIRECT).project is None
        assert 'Did you mean "shop"' in gateway.say("/pools use shpo", DIRECT, "pool")
        gateway.say("/pools use shop", DIRECT, 'this chat uses the project "shop"')
        assert gateway.turn(DIRECT, save("From the chat.")).project == "shop"
        assert gateway.turn({**DIRECT, "chat_id": "dm-2"}).project is None
        gateway.say("/new", DIRECT)
        assert gateway.turn(DIRECT).block.endswith("From the chat.")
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
    add_platform(host, group_allow_admin_from=["owner"], group_user_allowed_commands=["pools"])
    with Gateway(host) as gateway:
        gateway.say("/pools use secret-client", DIRECT, "From the next turn")
        elsewhere = gateway.turn(DIRECT, save("A confidential fact.")).results[0]["pending_id"]
        first = len(gateway.replies())
        gateway.say("/pools use secret-clint", TOPIC, "no such project")
        gateway.say("/pools use shop", TOPIC, "From the next turn")
        gateway.turn(MEMBER, save("From a member."))
        for words in ("use secret-client", "use none", "pending", "approve all", "reject all"):
            gateway.say(f"/pools {words}", MEMBER, "group_allow_admin_from")
        assert "1 write waiting" in gateway.say("/pools", MEMBER, "PROJECT MEMORY: shop")
        gateway.say("/pools pending", TOPIC, "+ From a member.")
        gateway.say(f"/pools approve {elsewhere}", TOPIC, "No waiting write")
        gateway.say("/pools approve all", TOPIC, "Approved 1 write")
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
