"""Sets of facts and events, and how well recall and search do on them. Ours are invented and model-labelled."""

import json
import random
from functools import cache
from pathlib import Path
from typing import NamedTuple

from hermes_pools.pools.entries import Entry
from hermes_pools.pools.search.index import Index
from hermes_pools.pools.search.ranking import ranked
from hermes_pools.pools.search.scoring import needed, scores
from hermes_pools.pools.search.similar import MOST_SIMILAR, similar_to
from hermes_pools.session.delivery import MOST_BY_WORDS


class Event(NamedTuple):
    kind: str
    text: str
    must: set  # The texts of the facts that it needs, of which one is enough.
    fine: set


class Labelled(NamedTuple):
    facts: list  # Entries.
    events: list
    later: list  # Each a kind, a text, and the text of the older fact that it repeats or reverses.

    def of_kind(self, *kinds):
        return self._replace(events=[event for event in self.events if event.kind in kinds])

    def without_cues(self):
        return self._replace(facts=[Entry(text=fact.text) for fact in self.facts])


def read_set(path):
    data = json.loads(Path(path).read_text(encoding="utf-8"))
    texts = {fact["id"]: fact["text"] for fact in data["facts"]}
    return Labelled(
        [Entry(text=fact["text"], topic=fact.get("topic"), when=fact.get("when")) for fact in data["facts"]],
        [
            Event(each["kind"], each["text"], *({texts[fact] for fact in each[key]} for key in ("must", "fine")))
            for each in data["events"]
        ],
        [(each["kind"], each["text"], texts.get(each.get("of"))) for each in data.get("later", [])],
    )


OUR_SETS = {path.stem: read_set(path) for path in sorted(Path(__file__).with_name("recall_set").glob("*.json"))}
FLEET = OUR_SETS["fleet"]


def padded(facts, size):
    """The facts, and then made-up ones. A third of their words are the facts' own, so they do get in the way."""
    chance = random.Random(size)
    own = " ".join(f"{fact.text} {fact.keys_as_text}" for fact in facts).split()
    syllables = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
    other = ["".join(chance.choices(syllables, k=3)) for _ in range(5_000)]

    def phrase(words):
        return " ".join(chance.choice(own if chance.random() < 1 / 3 else other) for _ in range(words))

    def made_up():
        return Entry(text=phrase(15), topic=chance.choice(other[:40]), when=[phrase(3) for _ in range(4)])

    return [*facts, *(made_up() for _ in range(size - len(facts)))]


@cache
def _indexed(texts):
    return Index.of([Entry(text=text) for text in texts])


def searched(texts, message):
    return [texts[each.position] for each in ranked([_indexed(texts)], message, 200)]


def recalled_from(index, message):
    best = scores(index, message)
    return [index.entry(position).text for score, position in best[:MOST_BY_WORDS] if score >= needed(best[0][0])]


def recalled(texts, message):
    return recalled_from(_indexed(texts), message)


def found_and_noise(labelled, size=None):
    """The share of the events with a need that get a fact for it, and the share of all that get one for nothing.

    An archive of one entry has a fact that the event needs or, if it needs none, the one that is most like it.
    """
    whole = Index.of(padded(labelled.facts, size or 0))
    by_text, found, noise = {fact.text: fact for fact in labelled.facts}, [], []
    for event in labelled.events:
        index = whole
        if size == 1:
            likeliest = [labelled.facts[position].text for _, position in scores(whole, event.text)]
            index = Index.of([by_text[next(iter([*sorted(event.must), *likeliest, *by_text]))]])
        came = set(recalled_from(index, event.text))
        found += [bool(came & event.must)] if event.must else []
        noise.append(bool(came - event.must - event.fine))
    return sum(found) / max(1, len(found)), sum(noise) / len(noise)


def similar_found_and_noise(labelled):
    """The share of repeats and reversals that are shown their older fact, and the share of new facts shown any."""
    shown = [
        (kind, of, [entry.text for entry in similar_to(text, labelled.facts, None)[:MOST_SIMILAR]])
        for kind, text, of in labelled.later
    ]
    found = [of in texts for kind, of, texts in shown if kind != "new"]
    noise = [bool(texts) for kind, _, texts in shown if kind == "new"]
    return sum(found) / len(found), sum(noise) / len(noise)
