"""How good and how quick search and recall are. `python -m benchmarks.recall` prints the quality figures."""

import json
import re
import sqlite3

from hermes_pools.pools.search.archives import recall
from hermes_pools.text.words import is_filler
from tests.harness.machine import Machine, write
from tests.pools.search.labelled import HELD_OUT, TUNING, padded, recall_shares, searched

from .timing import Row, side_by_side


def bare_search(texts, *, is_plain=False):
    """FTS5 alone: the message's words, joined by OR. Unless `is_plain`, with stemming and without stop words."""
    database = sqlite3.connect(":memory:")
    database.execute(
        f"CREATE VIRTUAL TABLE facts USING fts5(text, tokenize='{'' if is_plain else 'porter '}unicode61')"
    )
    database.executemany("INSERT INTO facts VALUES (?)", [[text] for text in texts])

    def search(message):
        words = dict.fromkeys(word for word in re.findall(r"\w+", message.lower()) if is_plain or not is_filler(word))
        query = " OR ".join(f'"{word}"' for word in words) or '""'
        rows = database.execute("SELECT text FROM facts WHERE facts MATCH ? ORDER BY rank LIMIT 10", [query])
        return [text for (text,) in rows]

    return search


def recall_speed(folder):
    machine, texts = Machine(folder / "home"), padded(HELD_OUT.facts, 10_000)
    machine.project("shop")
    write(machine.memories / "projects/archive/shop.json", json.dumps(texts))
    messages = [message for message, _ in HELD_OUT.related] + list(HELD_OUT.unrelated)
    bare = bare_search(texts)
    with machine.profile() as profile:
        assert recall(profile, ["shop"], texts[0])[0][1].text == bare(texts[0])[0] == texts[0]
        # Each message is asked once, as in a session, so that no cache has seen it.
        times = side_by_side(
            len(messages) - 1,
            lambda number: lambda: recall(profile, ["shop"], messages[number]),
            lambda number: lambda: bare(messages[number]),
        )
    yield Row("A turn's recall, 10,000 archived entries / the bare FTS5 query", *times, 3)


def print_quality():
    print("| Recall | Entries | Right fact in the first three | Anything for an unrelated message |\n|---|---|---|---|")
    for name, labelled in (("Held out", HELD_OUT), ("Tuned on", TUNING)):
        for size in (1, 10, len(labelled.facts), 5_000):
            right, noise = recall_shares(labelled, size)
            related, unrelated = len(labelled.related), len(labelled.unrelated)
            print(f"| {name} | {size:,} | {right:.0%} of {related} | {noise:.1%} of {unrelated} |")
    print("\n| Search, held out | Entries | Right fact first | In the first five |\n|---|---|---|---|")
    for texts in (HELD_OUT.facts, padded(HELD_OUT.facts, 5_000)):
        for name, search in {
            "Plain BM25": bare_search(texts, is_plain=True),
            "BM25 with stemming and stop words": bare_search(texts),
            "`search`": lambda message, texts=texts: searched(texts, message),
        }.items():
            first, five = (sum(fact in search(text)[:top] for text, fact in HELD_OUT.related) for top in (1, 5))
            count = len(HELD_OUT.related)
            print(f"| {name} | {len(texts):,} | {first / count:.0%} | {five / count:.0%} |")


if __name__ == "__main__":
    print_quality()
