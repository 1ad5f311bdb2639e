import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from hermes_pools.base.strings import printable
from hermes_pools.pools.entries import Entry
from hermes_pools.transfer.export import ExportedPool, parse, render
from tests.harness.machine import Machine, write
from tests.transfer.test_import_files import FORMS

PIECES = [
    *"\n\n\n \t\\`*_#-+>=|~[]()<&;!:.@§1a性\xa0\x1b\x00\u2028\ufeff\x85",
    *("```", "\n```\n", "\n```sh\n", "\n```", "````", "~~~", "<!--", "-->", "    ", "1. ", "- ", "# ", "`a b`"),
    *(" *(private)*", " <!-- 2026-01-01 -->", "&#32;", "&amp;", "[a](b)", "<b>", "\n§\n", "*1 entry.*", "#§"),
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=14).map("".join).filter(str.strip)
ENTRIES = st.builds(
    lambda text, privacy, paths: Entry(text=text, paths=paths or None, **privacy),
    TEXTS,
    st.sampled_from([{}, {"private": True}, {"created": "2026-01-02", "updated": "2026-03-04T05:06:07Z"}]),
    st.lists(TEXTS.map(lambda text: text.replace("\n", "/")), max_size=2),
)


@settings(max_examples=400)
@given(st.lists(ENTRIES, max_size=3), st.lists(ENTRIES, max_size=2))
def test_any_entries_read_back_exactly_and_stay_text(loaded, archived):
    page = render([ExportedPool("a_*b*", loaded, archived)])
    assert printable(page) == page
    assert parse(page, Path("page.md")) == [ExportedPool("a_*b*", loaded, archived)]
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(page)
    kinds = [token.type for token in tokens]
    assert kinds.count("list_item_open") == len(loaded) + len(archived)
    assert kinds.count("heading_open") == 1 + bool(loaded) + bool(archived)
    assert not {"blockquote_open", "table_open", "hr", "code_block", "ordered_list_open"} & set(kinds)
    for child in (child for token in tokens for child in token.children or []):
        assert child.type not in ("link_open", "image", "strong_open", "s_open")
        assert child.type != "html_inline" or child.content.startswith("<!-- 2026-01-02 2026")


def fill(shop):
    dates = {"created": "2026-01-02T03:04:05Z", "updated": "2026-02-03T04:05:06Z"}
    entries = [
        {"text": "Run `make test` in test_data, not <b>here</b>.", **dates},
        {"text": "# Reset:\n```sh\n- rm -r C:\\tmp\n```", "private": True, **dates},
    ]
    archived = [{"text": "税は切り捨て。\n§\n<!-- x", "paths": ["src/tax/**", "*.sql"], **dates}]
    write(shop.machine.memories / "projects/shop.json", json.dumps(entries))
    write(shop.machine.memories / "projects/archive/shop.json", json.dumps(archived))


def test_the_page_as_a_person_sees_it(shop):
    fill(shop)
    page = shop.do("show", "--all", "--markdown").out.replace("2026-01-02T03:04:05Z 2026-02-03T04:05:06Z", "DATES")
    assert page.partition("\n\n")[2] == (
        "# shop\n\n*3 entries.*\n\n## Loaded in every session\n\n"
        "- Run `make test` in test_data, not \\<b>here\\</b>. <!-- DATES -->\n"
        "- \\# Reset:\n  ```sh\n  - rm -r C:\\tmp\n  ```\n  *(private)* <!-- DATES -->\n\n## Archived\n\n"
        "- 税は切り捨て。\n  §\n  \\<!-- x *(path: `src/tax/**`)* *(path: `*.sql`)* <!-- DATES -->\n"
    )
    assert "Archived" not in shop.do("show", "--markdown").out
    assert "Loaded" not in shop.do("show", "--markdown", "--archive").out
    assert "has 1 private entry" in shop.do("show", "--markdown").err
    assert shop.do("show", "--markdown", "--archive").err == ""
    assert "either" in shop.do("show", "--markdown", "--json", status=2).err


@pytest.mark.parametrize(("flag", "form"), [("--json", "plain"), *(("--markdown", form) for form in FORMS)])
def test_another_machine_gets_the_same_entries(shop, tmp_path, flag, form):
    fill(shop)
    other = Machine(tmp_path / "other")
    folder = other.project("store")
    other.pools("import", shop.file(FORMS[form](shop.do("show", "--all", flag).out)), "--apply", cwd=folder)
    copy = other.pools("show", "--all", "--json", cwd=folder).json
    for part in ("entries", "archive"):
        assert [{**each, "id": ""} for each in copy[part]] == [{**each, "id": ""} for each in shop.entries(part)]


@pytest.mark.parametrize("flag", ["--markdown", "--json"])
def test_of_several_pools_each_goes_only_into_its_own(shop, tmp_path, flag):
    shop.do("add", "Of shop.\n# blog\n- Still of shop.")
    shop.machine.project("blog", "Of blog.")
    shop.machine.write_global("Of all.")
    source = shop.file(shop.machine.pools("show", "--all", flag).out)
    other = Machine(tmp_path / "other")
    assert "other pools (global, user, shop)" in other.pools("import", source, "--apply", cwd=other.project("blog")).err
    assert 'none is "wiki"' in other.pools("import", source, "--apply", cwd=other.project("wiki"), status=2).err
    assert "import each in turn" in other.pools("import", source, status=2).err
    other.pools("import", source, "--apply", "--global")
    assert [other.texts(name) for name in ("blog", "wiki", "global")] == [["Of blog."], [], ["Of all."]]


def test_what_a_person_adds_to_the_page_is_read_too(shop):
    shop.do("add", "--private", "one")
    page = shop.do("show", "--markdown").out
    source = shop.file(f"A first thought.\n\n{page}  and more\n* two\n\nthree\n")
    assert shop.found(source) == {"A first thought.": False, "one\nand more": True, "two": False, "three": False}
    assert "Upgrade" in shop.do("import", shop.file(page.replace("format 1", "format 2")), status=2).err


@pytest.mark.parametrize(
    "bullet",
    [
        "- Quenby is leaving. *(private)* <!-- 2026-01-02 -->\n  ```\n  make farewell\n  ```",
        "- Quenby is leaving. *(private)*\n  <!-- 2026-01-02 -->",
        "- Quenby is leaving. *(private)*\n  In May. *(topic: people)*",
        "- Quenby is leaving. *(private by\n  inference)*",
    ],
)
def test_an_entry_stays_private_however_a_person_has_wrapped_or_extended_it(bullet):
    [pool] = parse(f"# shop\n\n{bullet}\n", Path("export.md"))
    assert [(entry.private, "(private)" in entry.text) for entry in pool.loaded] == [(True, False)]
