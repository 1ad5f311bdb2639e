"""How well recall and search do: `python -m benchmarks.recall [FILE...]`.

A file has `facts` (id, text, topic, when) and `events` (kind, text, and the ids of the facts that it `must` get one of
and that are `fine`). Its `later` facts each have a kind, a text, and the id that they are a repeat or reversal `of`.
Without a file, the project's own sets are used.
"""

import sys

from tests.pools.search.labelled import OUR_SETS, found_and_noise, read_set, searched, similar_found_and_noise


def print_recall(name, labelled):
    cases = {
        "With cues": found_and_noise(labelled),
        "Without cues": found_and_noise(labelled.without_cues()),
        "An archive of 1": found_and_noise(labelled, 1),
        "An archive of 5,000": found_and_noise(labelled, 5_000),
    }
    figures = " | ".join(f"{case}: {found:.0%} / {noise:.0%}" for case, (found, noise) in cases.items())
    print(f"| {name}, {len(labelled.events)} events | {figures} |")


def print_search(name, labelled):
    texts, events = tuple(fact.text for fact in labelled.facts), [event for event in labelled.events if event.must]
    found = sum(bool(event.must.intersection(searched(texts, event.text)[:5])) for event in events)
    print(f"| {name}: `search` without cues has a needed fact in its first five | {found} of {len(events)} |")


if __name__ == "__main__":
    print("Found / noise")
    for name, labelled in ({path: read_set(path) for path in sys.argv[1:]} or OUR_SETS).items():
        print_recall(name, labelled)
        for kind in dict.fromkeys(event.kind for event in labelled.events):
            print_recall(f"{name}, {kind}", labelled.of_kind(kind))
        print_search(name, labelled)
        if labelled.later:
            found, noise = similar_found_and_noise(labelled)
            print(f"| {name}: similar facts, {len(labelled.later)} later ones | {found:.0%} / {noise:.0%} |")
