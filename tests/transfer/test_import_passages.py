"""Where a page is cut, and which of its parts are loaded. All pages are invented."""

import random
import re
from pathlib import Path

import pytest

from hermes_pools.projects.instruction_files import stands_in
from hermes_pools.transfer.pages import page_facts


def fates(shop, page):
    listed = shop.do("import", shop.file(page), "--json").json["entries"]
    return {entry["text"]: entry["fate"] for entry in listed}


def loaded(shop, page):
    return [text for text, fate in fates(shop, page).items() if fate == "loaded"]


@pytest.mark.parametrize(
    "page",
    [
        "Skip the review only if all of these hold:\n\n- The change is to a comment.\n- The build is green.",
        "以下の場合だけレビューを省略できます。\n\n- コメントの変更である。\n- ビルドが通っている。",
        "仅在以下条件全部满足时跳过评审：\n\n* 只改注释。\n* 构建通过。",
        "## Skip the review only if:\n\n- The change is to a comment.\n- The build is green.",
        "金額は整数で持つ。\n\n**理由:** 丸め誤差が出るため。",
        "金额用整数保存。\n\n**原因**：浮点数有误差。\n\n适用范围：所有账单。",
        "Beträge sind ganze Cent.\n\n*Grund:* Rundung.\n\n**Gilt für:**\n- Rechnungen\n- Belege",
        "- Amounts are cents.\n\n**Why:** Floats drift.",
        "Amounts are cents. " * 60 + "\n\n**Why:** Floats drift.",
        "## Polling\n\nAn idle till is asked once a minute.\n\nThis spares its battery.",
        "## Mock server\n\n- It listens on port 3001\n- It has two routes\n- Use that port in tests",
        "Write through the journal.\n\nGood:\n```\njournal.add(x)\n```\n\nBad:\n```\nrows.add(x)\n```",
    ],
)
def test_what_is_true_only_together_is_one_entry(shop, page):
    (text,) = fates(shop, page)
    assert re.findall(r"\w+", text) == re.findall(r"\w+", page)


@pytest.mark.parametrize("lead_in", ["Never touch these:", "以下は変更できません。"])
def test_each_item_of_a_long_list_repeats_its_lead_in(shop, lead_in):
    items = [f"The firing table of kiln number {number}." for number in range(40)]
    page = f"{lead_in}\n\n" + "".join(f"- {item}\n" for item in items)
    assert list(fates(shop, page)) == [f"{lead_in} {item}" for item in items]


def test_a_personal_list_is_not_joined_to_the_teams_paragraph(shop):
    page = "## Tools\n\nWe use pnpm.\n\n**My setup:**\n- A split keyboard\n\n**Why:** It is quick."
    assert shop.found(shop.file(page + "\n\nWe lint with ruff.")) == {
        "Tools: We use pnpm.": False,
        "Tools: **My setup:**\n- A split keyboard\n**Why:** It is quick.": True,
        "Tools: We lint with ruff.": False,
    }


RULE = "Every change to a balance goes through the journal, so that the audit can replay a whole day."


@pytest.mark.parametrize(
    "scrap",
    [
        "```\njournal.add(row_{0})\n```\n\n",
        "Avoid:\n```\nrows.add(row_{0})\n```\n\n",
        "**Correct usage {0}:**\n\n```\njournal.add(row_{0})\n```\n\n",
        "- `journal.add(row_{0})`\n",
        "Good: `journal.add(row_{0})`\n\n",
        "### Example {0}\n\n```\njournal.add(row_{0})\n```\n\n",
    ],
)
def test_a_rule_is_loaded_and_its_many_examples_are_not(shop, scrap):
    page = f"## Always use the journal\n\n{RULE}\n\n" + "".join(scrap.format(number) for number in range(24))
    found = fates(shop, page)
    assert [text for text in found if found[text] == "loaded"] == [f"Always use the journal: {RULE}"]
    assert "".join(found).count("(row_") == 24


def test_a_rule_comes_before_examples_in_words(shop):
    scraps = "".join(f"- Refund {number} must be there.\n" for number in range(60))
    assert loaded(shop, f"## Always use the journal\n\n{RULE}\n\n{scraps}")[0].endswith(RULE)


def test_what_is_only_looked_up_is_archived_even_with_room(shop):
    page = """\
# GEMINI.md

This file guides an assistant.

## Layout

The folders of the shop are:

```
src/
├── till/
└── stock/
```

## Commands

```
make test
```

## Links

- [Handbook](https://example.invalid/handbook) - how we work
- https://example.invalid/board

## Ports

| Service | Port |
|---|---|
| till | 81 |

## Tools

We use these:

### Database

Never run:

```
make wipe
```

- Use `pnpm`.

### Web

- Flask

---

Last updated: May
"""
    assert loaded(shop, page) == [
        "Tools > Database: We use these: Never run:\n```\nmake wipe\n```",
        "Tools > Database: We use these: Use `pnpm`.",
    ]
    assert len(fates(shop, page)) == 10


@pytest.mark.parametrize("label", ["**Don't do this:**", "Never like this:", "禁止の例："])
def test_a_counterexample_that_was_cut_from_its_rule_is_not_loaded(shop, label):
    good = "\n".join(f"fire(batch_{number}, slowly=True)" for number in range(12))
    page = f"## Firing\n\nFire slowly.\n\n{label}\n```\nfire(all)\n```\n\nSo it cools evenly.\n\n```\n{good}\n```"
    assert not [text for text in loaded(shop, page) if "fire(all)" in text]


def test_a_subtitle_is_not_loaded(shop):
    assert loaded(shop, "# Shop\n\n> Draft 3\n\n## Money\n\nAmounts are cents.") == ["Money: Amounts are cents."]


def test_a_rule_too_long_for_the_budget_keeps_nothing_else_out(shop):
    assert loaded(shop, "- " + "Never fire wet clay. " * 70 + "\n- Amounts are cents.") == ["Amounts are cents."]


BLOCKS = [
    *("# Kiln {0}", "## Glaze {0}:", "### 釉薬{0}", "## " + "A very long title {0} " * 9, "Title {0}\n---", "---"),
    *("Fire batch {0} slowly.", "Wrapped line {0}\ngoes on here.", "Only if {0}:", "**Label {0}**", "以下{0}の場合："),
    *(
        "**Why:** crack {0}.",
        "理由：割れる{0}。",
        "> Quote {0}.",
        "Long sentence {0}. " * 40,
        "Note {0} <!-- aside -->",
    ),
    *("- One {0}.\n- Two {0}.", "* a{0}\n* b{0}\n  * c{0}\n* d{0}", "• Typed {0}", "1. Mix {0}\n2. Dip {0}"),
    "".join(f"- Item {number} of the long list {{0}}.\n" for number in range(60)),
    *("```\nfire({0})\n```", "| a | b |\n|---|---|\n| {0} | 2 |", "<details><summary>More {0}</summary>"),
]


@pytest.mark.parametrize("name", ["rules/glaze-rules.md", "memory/glaze.md"])
def test_every_entry_is_made_of_whole_lines_and_no_statement_is_lost(name):
    path = Path("/shop", name)
    for seed in range(150):
        chosen = random.Random(seed).choices(BLOCKS, k=seed % 12 + 1)
        blocks = [block.format(number) for number, block in enumerate(chosen)]
        page = "\n\n".join(blocks)
        entries = [fact.entry for fact in page_facts(page, path, "shop").facts]
        is_in_the_page = stands_in(lambda page=page: [f"## {path.name}\n{page}"])
        assert all(map(is_in_the_page, entries)), page
        kept = set(re.findall(r"\w+", " ".join(entry.text for entry in entries)))
        for block in blocks:
            if not block.startswith(("#", "Title", "<", "Note")):
                assert kept.issuperset(re.findall(r"\w+", block)), page
