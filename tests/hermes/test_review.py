"""Hermes' background review is asked for a project's facts, and nothing else in its requests changes."""

import copy
import json

import pytest

from hermes_pools.base.state_files import MARKER
from hermes_pools.hermes.request_shapes import texts_of
from hermes_pools.hermes.review import plan_review, with_review_message
from hermes_pools.projects.sessions import EMPTY_SNAPSHOT, Session
from tests.harness.gateway import Gateway, add_platform, until
from tests.harness.machine import HERMES, write
from tests.harness.model import memory, save, system_of
from tests.harness.terminal import Terminal

OPENING = "Review the conversation above"
ASKS = "Decisions, each with its reason."
RULE = "Never touch the executor package."


def messages(request):
    return request.get("messages") or request["input"]


def said_by_user(request):
    said = ["".join(texts_of(each["content"])) for each in messages(request) if each.get("role") == "user"]
    return list(filter(None, said))


def run_review(host, folder, *steps, words="", turn_steps=(), tools="memory"):
    """One turn in a terminal, and the review that follows it."""
    review = host.model.review = host.model.script(*steps)
    turn = host.model.script(*turn_steps)
    with Terminal(host, HERMES, "chat", "-t", tools, cwd=folder) as terminal:
        terminal.wait_for("❯")
        terminal.type(f"{turn.prompt} {words}".strip())
        terminal.until(lambda: len(review.requests) > len(steps))
    return turn, review


@pytest.mark.parametrize(
    ("mode", "path", "name"),
    [
        ("chat_completions", "/v1", "scripted"),
        ("anthropic_messages", "", "claude-scripted"),
        ("codex_responses", "/v1", "gpt-5-scripted"),
    ],
)
def test_every_request_of_a_review_asks_for_the_projects_facts(host, mode, path, name):
    address = host.model.url + path
    host.configure(
        memory={"nudge_interval": 1},
        model={"provider": "custom:scripted", "default": name, "api_mode": mode, "base_url": address},
        providers={"scripted": {"base_url": address, "api_key": "none", "api_mode": mode}},
    )
    turn, review = run_review(host, host.project("shop"), save(RULE), memory(action="list"))

    own, message = said_by_user(review.requests[0])
    assert message.startswith(OPENING)
    assert ASKS in message
    assert "target='project'" in message
    assert "project conventions" not in message
    assert said_by_user(turn.requests[0]) == [own]
    for request in review.requests:
        assert said_by_user(request) == [own, message]
        assert (system_of(request), request["tools"]) == (turn.system, turn.requests[0]["tools"])
    assert (host.texts("shop"), host.texts("global")) == ([RULE], [])


@pytest.mark.parametrize(("turns_between_memory_reviews", "is_revised"), [(1, True), (0, False)])
def test_a_review_of_skills_is_revised_only_if_it_is_about_memory_too(host, turns_between_memory_reviews, is_revised):
    host.configure(memory={"nudge_interval": turns_between_memory_reviews}, skills={"creation_nudge_interval": 1})
    shop = host.project("shop")
    _, review = run_review(host, shop, turn_steps=[memory(action="list")], tools="memory,skills")
    message = said_by_user(review.requests[0])[-1]
    assert "CLASS-LEVEL" in message
    assert (ASKS in message, "project conventions" in message) == (is_revised, False)


def test_without_a_project_a_review_is_revised_only_once_the_conversation_has_turned_to_one(host):
    host.configure(memory={"nudge_interval": 1})
    host.project("ledgerd", "A ledger fact.")
    elsewhere = host.folder("elsewhere")
    _, review = run_review(host, elsewhere)
    assert said_by_user(review.requests[0])[-1].endswith("do not attempt them.")

    saving = memory(action="add", project="ledgerd", content=RULE)
    _, review = run_review(host, elsewhere, saving, words="In the ledgerd project, leave the executor alone.")
    assert 'project="NAME"' in said_by_user(review.requests[0])[-1]
    assert host.texts("ledgerd") == ["A ledger fact.", RULE]


def test_the_review_of_a_blocked_project_is_told_to_keep_its_facts_out_of_global_memory(host):
    host.configure(memory={"nudge_interval": 1})
    shop = host.project("shop")
    write(shop / MARKER, "{ broken")
    _, review = run_review(host, shop)
    message = said_by_user(review.requests[0])[-1]
    assert "leave the facts about that project unsaved" in message
    assert (ASKS in message, "project conventions" in message) == (False, False)


def test_a_guests_review_is_asked_too_and_hears_of_no_private_fact(host):
    shop = host.project("shop")
    host.pools("add", "The client is Zorblatt.", "--private", cwd=shop)
    add_platform(host)
    host.configure(memory={"nudge_interval": 1}, terminal={"cwd": str(shop)})
    review = host.model.review = host.model.script(save(RULE))
    with Gateway(host) as gateway:
        gateway.turn({"chat_id": "dm-2", "chat_type": "dm", "user_id": "friend"})
        until(lambda: len(review.requests) == 2, gateway.details)
    assert ASKS in said_by_user(review.requests[0])[-1]
    assert "Zorblatt" not in json.dumps(review.requests)
    assert RULE in host.texts("shop")


@pytest.mark.parametrize("prompt", [f"{OPENING} and save to memory.\nBe brief.", "Look back.\nWhat is worth keeping?"])
@pytest.mark.parametrize("is_joined", [False, True])
def test_only_the_reviews_own_message_changes_however_it_is_worded(prompt, is_joined):
    def message(role, *texts):
        return {"role": role, "content": [{"text": text} for text in texts]}  # As Bedrock has it.

    unanswered = ["(target='memory'): are project conventions kept there?"] * is_joined
    earlier = [message("user", f"{prompt} I quote it."), message("assistant", "Fine.")]
    later = [message("assistant", ""), message("user", "Your answer was empty. Go on.")]
    first = {"messages": [*earlier, message("user", *unanswered, prompt)]}
    second = {"messages": first["messages"] + later}
    as_given = copy.deepcopy(second)

    review = plan_review(first, Session(project="shop", reason=""), EMPTY_SNAPSHOT)
    revised = [*earlier, message("user", *unanswered, f"{prompt}\n\n{review.addition}")]
    assert ASKS in review.addition
    assert with_review_message(first, review) == {"messages": revised}
    assert with_review_message(second, review) == {"messages": revised + later}
    assert second == as_given
