"""Recall brings the right fact, and otherwise keeps quiet."""

import pytest

from hermes_pools.pools.entries import Entry
from hermes_pools.pools.search.index import Index

from .labelled import FLEET, OUR_SETS, found_and_noise, recalled, recalled_from, searched


@pytest.mark.parametrize("name", OUR_SETS)
def test_cues_bring_facts_for_vague_prompts_with_little_noise(name):
    prompts = OUR_SETS[name].of_kind("prompt")
    (found, noise), (without_cues, _) = found_and_noise(prompts), found_and_noise(prompts.without_cues())
    assert found >= max(0.45, without_cues + 0.2)
    assert noise <= 0.12


@pytest.mark.parametrize("size", [1, None, pytest.param(5_000, marks=pytest.mark.slow)])
def test_a_question_finds_its_fact_in_an_archive_of_any_size(size):
    assert found_and_noise(FLEET.of_kind("question"), size)[0] >= 0.8
    assert found_and_noise(FLEET.of_kind("unrelated"), size)[1] <= (0.3 if size == 1 else 0.15)


@pytest.mark.parametrize("message", ["continue", "Yes", "go ahead", "ok, go ahead and do it", "yes please, continue"])
def test_a_message_that_only_says_to_go_on_brings_nothing(message):
    entry = Entry(text="Go ahead and continue only after a yes from legal.", when=["continue", "yes", "go ahead"])
    assert recalled_from(Index.of([entry]), message) == []


def test_a_cue_brings_a_fact_that_shares_no_word_with_the_message():
    entry = Entry(text="Acme still depends on the SSE transport.", when=["remove streaming", "delete old endpoints"])
    assert recalled_from(Index.of([entry]), "delete the old streaming code") == [entry.text]


def test_search_has_the_answer_in_its_first_five():
    texts = tuple(fact.text for fact in FLEET.facts)
    found = [bool(event.must & {*searched(texts, event.text)[:5]}) for event in FLEET.of_kind("question").events]
    assert sum(found) / len(found) >= 0.9


@pytest.mark.parametrize(
    ("fact", "related", "unrelated"),
    [
        ("Deploy with `make ship`.", "How do I deploy?", "make it shorter"),
        ("Releases are signed with the key in the blue safe.", "how do I sign a release", "is this code safe to run?"),
        ("HL7 messages arrive in Latin-1.", "garbled HL7 messages", "feed the list to the parser"),
        ("Never call reconcile_ledger twice.", "refactor reconcile_ledger", "call the function"),
        ("数据库迁移必须在周五之前完成。", "数据库迁移什么时候做？", "今天的天气怎么样？"),
        (
            "本番環境へのデプロイは金曜日に禁止です。",
            "金曜日にデプロイしてもいいですか",
            "この関数の名前を変えてください",
        ),
        (
            "결제 서버는 매일 새벽에 재시작합니다.",
            "결제 서버는 언제 재시작하나요?",
            "이 함수를 설명해 주시면 감사합니다",
        ),
        ("Les factures sont générées chaque nuit.", "quand sont generees les factures ?", "merci pour les conseils"),
    ],
)
def test_an_archive_of_one_entry(fact, related, unrelated):
    assert recalled((fact,), related) == [fact]
    assert recalled((fact,), unrelated) == []
