"""`search`, as a person uses it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_pools.pools.actor import agent, group_member
from hermes_pools.pools.entries import clean
from hermes_pools.pools.search.find import search
from tests.harness.machine import write

from .conftest import Shop, recall
from .labelled import recalled, searched

FACTS = (
    "Deployments go out on Mondays.",
    "Run make_ship before a release.",
    "Rounding lives in src/tax.py.",
    "Call fetchUserProfile for the avatar.",
    "Le café ferme à Besançon.",
    "Die Straße in Łódź ist gesperrt.",
    "数据库迁移必须在周五之前完成。",
    "本番環境へのデプロイは金曜日に禁止です。",
    "결제 서버는 매일 새벽에 재시작합니다.",
    "我的猫叫小白。",
    "Резервные копии хранятся неделю.",
    "भुगतान सर्वर रात में बंद रहता है",
    "We bought the GitHub plan.",
    "Python 3.11 is the oldest.",
)


@pytest.mark.parametrize(
    ("query", "number"),
    [
        ("When do we deploy?", 0),
        ("резервная копия", 10),
        ("what does make_ship do", 1),
        ("makeShip", 1),
        ("shipping", 1),
        ("what is in tax.py?", 2),
        ("open ./src/tax.py please", 2),
        ("user profiles", 3),
        ("fetch_user_profile", 3),
        ("besancon cafe", 4),
        ("CAFE\u0301 where", 4),
        ("strasse lodz", 5),
        ("什么时候做数据库迁移？", 6),
        ("デプロイはいつ禁止ですか", 7),
        ("ﾃﾞﾌﾟﾛｲ when", 7),
        ("결제 서버를 언제 재시작하나요?", 8),
        ("那只猫是谁", 9),
        ("где КОПИИ", 10),
        ("भुगतान कब", 11),
        ("what did we buy", 12),
        ("is github paid", 12),
        ("why 3.11?", 13),
    ],
)
@pytest.mark.parametrize("place", [Shop.load, Shop.archive])
def test_a_plain_question_finds_its_entry(shop, place, query, number):
    place(shop, *FACTS)
    assert shop.search(query)[0] == FACTS[number]


def test_a_whole_identifier_beats_its_parts():
    texts = ("Ship what you make.", "Run make_ship before a big release of the app.")
    assert searched(texts, "is make_ship slow?") == [texts[1], texts[0]]


def test_literal_matches_come_first_in_the_order_of_the_pools(shop):
    shop.machine.write_global("A long note in which a RED   fox turns up once.")
    shop.load("Foxes: red, red, red.", "Our tired foxglove.")
    shop.archive("The red fox.", "Unrelated.")
    Shop(shop.machine, "zoo").load("A red fox lives here.")
    assert shop.machine.pools("search", "red fox").out.splitlines() == [
        "global: A long note in which a RED   fox turns up once.",
        "zoo: A red fox lives here.",
        "shop (archived): The red fox.",
        "shop: Foxes: red, red, red.",
        "shop: Our tired foxglove.",
    ]
    found = shop.machine.pools("search", "red fox", "--project", "shop", "--json").json["matches"]
    assert [(each["pool"], each["archived"]) for each in found] == [("shop", True), ("shop", False), ("shop", False)]


def test_a_small_pools_match_is_ranked_fairly_against_a_large_archives(shop):
    shop.load("Invoices are rendered at night.")
    shop.archive(*(f"Invoice {number} is paid." for number in range(300)), "Invoices are rendered by WeasyPrint.")
    assert shop.search("does weasyprint render invoices")[:2] == [
        "Invoices are rendered by WeasyPrint.",
        "Invoices are rendered at night.",
    ]


def test_the_limit(shop):
    shop.archive(*(f"Deploy number {number}." for number in range(300)))
    assert len(shop.search("deploy")) == len(shop.search("")) == 300
    assert len(shop.search("deploying")) == 10
    assert shop.search("deploy", "--limit", 2) == ["Deploy number 0.", "Deploy number 1."]
    assert len(shop.search("deploying", "--limit", 250)) == 250
    assert len(shop.search("deploying", "--limit", 10**30)) == 300
    for bad in ("0", "-1"):
        assert "must be 1 or more" in shop.machine.pools("search", "deploy", "--limit", bad, status=2).err


def test_what_the_actor_may_not_read_does_not_use_up_the_limit(shop, profile):
    private = [{"text": f"Deploy key {number}.", "private": True} for number in range(250)]
    shop.archive(*private, "We deploy on Mondays, after lunch, unless it rains.")
    Shop(shop.machine, "blog").archive("Deploy the blog.")
    for query in ("deploy", "deploying"):
        [match] = search(profile, group_member("chat", "shop", is_admin=False), query, None, limit=1).matches
        assert match.entry.text.startswith("We deploy on Mondays")
    assert search(profile, agent("model", "shop"), "deploy", ["blog"]).matches == []
    assert search(profile, agent("model", "shop"), "deploy", []).matches == []


@pytest.mark.parametrize(
    "query",
    ["what is the", "?!...", '"', 'a" OR "b', "NEAR(x y)", "AND NOT", "de*", "terms:x", "^", "x\0y", "\udcff", "%"],
)
def test_nothing_typed_is_syntax(shop, profile, query):
    shop.archive("Deploy on Mondays.")
    assert search(profile, agent("model", "shop"), query, None) == ([], [])
    assert recall(profile, ["shop"], query) == []


@pytest.mark.parametrize("filling", ["x", "a.", "aB", "漢字", "e\u0301", " ", "\ufdfa"])
def test_a_question_is_found_after_a_huge_paste(filling):
    message = f"{filling * 100_000}\nWhen do deployments go out, on Mondays?"
    assert searched(FACTS, message)[0] == recalled(FACTS, message)[0] == FACTS[0]


@given(st.text(min_size=1), st.text())
def test_any_text_can_be_indexed_and_asked_for(text, query):
    texts = (clean(f"zebra {text}"),)
    assert searched(texts, f"{query} zebra") == list(texts)
    assert recalled(texts, query) in ([], list(texts))


def test_whole_words_come_before_parts_of_words_which_still_follow(machine):
    parts = [f"Renew certificate number {number}." for number in range(50)]
    folder = machine.project("shop", parts[0])
    write(machine.memories / "projects/archive/shop.json", json.dumps([*parts[1:], "Two cats.", "Feed the cat."]))
    found = machine.pools("search", "cat", "--json", cwd=folder).json["matches"]
    assert [each["text"] for each in found] == ["Feed the cat.", "Two cats.", *parts]
