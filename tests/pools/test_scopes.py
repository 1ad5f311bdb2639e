"""Brackets in an entry's `paths`, which web frameworks have in the names of their files."""

import json

import pytest

from hermes_pools.pools.entries import Entry
from hermes_pools.pools.path_parts import fixed_parts
from hermes_pools.pools.scopes import applies_to, checked_patterns
from tests.agents.callers import Tools, touch
from tests.harness.machine import write
from tests.harness.team import Team

FACT, PAGE = "This page is rendered on the server.", "app/[id]/page.tsx"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        (PAGE, PAGE),
        ("app/[id]/", PAGE),
        ("[id]", PAGE),
        ("**/[id]/*.tsx", PAGE),
        ("app/[id]/*.[jt]sx", PAGE),
        (r"app/\[id\]/page.tsx", PAGE),
        ("app/[user-id]/page.tsx", "app/[user-id]/page.tsx"),
        ("app/(shop)/[[...slug]]/", "app/(shop)/[[...slug]]/page.tsx"),
        ("pages/[lang]/[...rest].vue", "pages/[lang]/[...rest].vue"),
        ("*.[ch]", "src/main.c"),
        ("[Dd]ocs/v[0-9]/", "docs/v2/index.md"),
    ],
)
def test_brackets_match_themselves_as_well_as_one_of_their_letters(pattern, path):
    entry = Entry(text=FACT, paths=checked_patterns([pattern]))
    assert entry.patterns == [pattern]
    assert (applies_to(entry, path), applies_to(entry, "app/[other]/page.tsx")) == (True, False)
    assert all(part in f"/{path}/" for part in fixed_parts(pattern))


def test_an_exception_may_have_brackets():
    entry = Entry(text=FACT, paths=["*.tsx", f"!{PAGE}"])
    assert (applies_to(entry, PAGE), applies_to(entry, "app/page.tsx")) == (False, True)


@pytest.mark.parametrize("way", ["command", "tool", "by hand", f"paths: {PAGE}", f'paths: ["{PAGE}"]'])
def test_a_path_with_brackets_brings_its_fact_however_it_was_saved(machine, way):
    shop = machine.project("shop", "Deploy with the blue script.")
    write(shop / PAGE)
    if way == "command":
        machine.pools("add", FACT, "--path", PAGE, cwd=shop)
    elif way == "tool":
        Tools(machine, shop).add(FACT, paths=[PAGE])
    elif way == "by hand":
        write(machine.memories / "projects/archive/shop.json", json.dumps([{"text": FACT, "paths": [PAGE]}]))
    else:  # Claude Code takes these brackets for a choice of letters, and so does not load the rule.
        rule = write(shop / ".claude/rules/page.md", f"---\n{way}\n---\n{FACT}\n")
        machine.pools("import", rule, "--apply", cwd=shop)
    assert touch(machine, shop, "app/page.tsx") == ""
    assert FACT in touch(machine, shop, PAGE)


def test_a_teammates_rule_matches_the_brackets_too(tmp_path):
    one = Team(tmp_path).member("one")
    one.pools("add", FACT, "--path", PAGE, cwd=one.repo)
    one.sync()
    assert any(
        f'  - "{PAGE}"\n  - "app/?id?/page.tsx"\n' in rule.read_text()
        for rule in one.repo.glob(".claude/rules/**/*.md")
    )
