"""Recall brings the right fact, and otherwise keeps quiet."""

import pytest

from hermes_pools.pools.entries import Entry
from hermes_pools.pools.search.index import Index
from hermes_pools.pools.search.relevance import good_matches

from .labelled import HELD_OUT, recall_shares, recalled, searched


@pytest.mark.parametrize("size", [1, 10, len(HELD_OUT.facts)])
def test_recall_meets_its_targets_on_the_held_out_project(size):
    right, noise = recall_shares(HELD_OUT, size)
    assert right >= 0.7
    assert noise <= 0.05


@pytest.mark.slow
def test_among_thousands_recall_finds_less_rather_than_more_noise():
    right, noise = recall_shares(HELD_OUT, 5_000)
    assert right >= 0.6
    assert noise <= 0.05


def test_search_has_the_answer_in_its_first_five():
    found = [fact in searched(HELD_OUT.facts, message)[:5] for message, fact in HELD_OUT.related]
    assert sum(found) / len(found) >= 0.9


@pytest.mark.parametrize(
    ("fact", "related", "unrelated"),
    [
        ("Deploy with `make ship`.", "How do I deploy?", "make it shorter"),
        ("Releases are signed with the key in the blue safe.", "how do I sign a release", "is this code safe to run?"),
        ("HL7 messages arrive in Latin-1.", "umlauts are garbled in the HL7 feed", "feed the list to the parser"),
        ("Never call reconcile_ledger twice.", "refactor reconcile_ledger", "call the function twice"),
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


def test_without_fts5_recall_still_picks_the_best_of_many(lose_fts5):
    lose_fts5()
    texts = [*(f"Invoice {number} went to Acme." for number in range(50)), "Invoice PDFs need libpango."]
    index = Index.of([Entry(text=text) for text in texts])
    assert [position for _, position in good_matches(index, "why does the invoice job want libpango?")] == [50]
    assert good_matches(index, "write a haiku about autumn") == []
