"""Generated input: valid cases, ways to damage them, and noise."""

import json
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

ODD = [
    "",
    " ",
    ".",
    "..",
    "../x",
    "/x",
    "~",
    "~nobody",
    "a\0b",
    "\ud800",
    "\n§\n",
    "global",
    "-x",
    "x" * 300,
    "\x1b[2J",
    "%2F",
]
ODD += ["2026-01-01", "0001-01-01T00:00:00+23:00", "9999-12-31", "add", "remove", "patch", "project", "!", "\\", "["]
texts = st.sampled_from(ODD) | st.text(max_size=8)
scalars = texts | st.none() | st.booleans() | st.integers() | st.floats()


def documents(*keys):
    names = st.sampled_from(keys) | st.sampled_from(keys).map(str.upper) | texts
    anything = st.recursive(
        scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=4)
    )
    flat = st.fixed_dictionaries({}, optional=dict.fromkeys(keys, texts))
    return (
        anything | flat | st.dictionaries(st.sampled_from(keys), st.lists(flat | texts, max_size=3) | texts, max_size=3)
    )


def fields(*models):
    return [name for model in models for name in model.model_fields]


def soup(*pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=14).map("".join).map(str.encode)


def as_json(strategy):
    return strategy.map(json.dumps).map(str.encode) | soup(*'{}[]",:\n', "null", "\\u") | st.binary(max_size=20)


_PHRASES = ["Deploy with make ship", "ça va", "性能 🧪", "The port is 8080", "Drafts are in content/"]
# Each ends in its own "(n)", so that none is a part of another.
facts = st.builds("{} ({})".format, st.sampled_from(_PHRASES), st.integers(0, 99))


def some_facts(least=1):
    return st.lists(facts, min_size=least, max_size=4, unique=True)


@st.composite
def with_one_odd_value(draw, document):
    """The document with one value replaced or left out, at any depth."""
    if not document or not isinstance(document, dict | list):
        return draw(scalars | st.lists(texts, max_size=2))
    changed = document.copy()
    key = draw(st.sampled_from(list(document) if isinstance(document, dict) else range(len(document))))
    how = draw(st.sampled_from(["go deeper", "replace", "leave out"]))
    if how == "leave out":
        del changed[key]
    else:
        changed[key] = draw(with_one_odd_value(document[key] if how == "go deeper" else None))
    return changed


@st.composite
def with_a_splice(draw, content):
    """The bytes with a few of them overwritten."""
    start = draw(st.integers(0, len(content)))
    patch = draw(st.sampled_from([b"\xff", b"", b"\0", b'"', b"}", b"\n<<<<<<< HEAD\n", b"\x1b[2J"]))
    return content[:start] + patch + content[start + draw(st.integers(0, 8)) :]


def check_both_outcomes(is_accepted, valid, *damaged):
    """Call `is_accepted(input, expected)` with valid pairs of those, then with damaged input and None.

    Most examples are valid, and must be accepted. Of the others, some must be refused.
    """
    outcomes = Counter()

    def run(cases, share):
        @settings(max_examples=max(1, round(settings.default.max_examples * share)))
        @given(cases)
        def check(case):
            given_input, expected = case
            accepted = is_accepted(given_input, expected)
            assert accepted or expected is None, "valid input was refused"
            outcomes["accepted" if accepted else "refused"] += 1

        check()

    run(valid, 2 / 3)
    for inputs in damaged:
        run(st.tuples(inputs, st.none()), 1 / 6)
    assert outcomes.keys() == {"accepted", "refused"}, outcomes
