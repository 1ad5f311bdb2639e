"""Importing the instruction files of coding agents. All of them are invented."""

import pytest

from tests.agents.callers import hook, touch
from tests.harness.machine import write

TOUR = "".join(f"- The folder part{number} holds the code of feature number {number}.\n" for number in range(60))
CLAUDE_MD = f"""\
# CLAUDE.md

<p align="center"><img src="logo.png"></p>

[![Build](https://example.com/build.svg)](https://example.com/build)

## Layout

{TOUR}
## Git

- Always rebase before a merge.
- NEVER push to main.

<!-- BEGIN GENERATED: linter-rules -->
- Rule 17 is switched on.
<!-- END GENERATED: linter-rules -->
"""
CENTS = "Amounts are whole cents."


def preview(shop, source, *flags):
    return {each["text"]: each for each in shop.do("import", source, *flags, "--json").json["entries"]}


def files(shop, contents):
    for name, content in contents.items():
        write(shop.folder / name, content)


def test_rules_load_first_half_of_the_budget_stays_free_and_the_rest_has_topics(shop):
    files(shop, {"GEMINI.md": CLAUDE_MD})
    answer = shop.do("import", "GEMINI.md", "--apply", "--json").json
    assert {"Git: NEVER push to main.", "Git: Always rebase before a merge."} < set(shop.texts())
    assert 1_150 < answer["pool"]["after"] <= 1_250
    assert {entry["topic"] for entry in shop.entries("archive")} == {"Layout"}
    assert len(shop.texts() + shop.texts("archive")) == 62


def test_bullets_are_not_similar_by_their_headings_alone(shop):
    bullets = ["Use pnpm.", "Run on Fridays.", "Ask Priya.", "Avoid pnpm."]
    files(shop, {"GEMINI.md": "## Warehouse barcode scanner firmware\n" + "".join(f"- {each}\n" for each in bullets)})
    shop.do("import", "GEMINI.md", "--apply")
    assert shop.do("check", "--json").json["pairs"] == []
    copy = shop.file(shop.do("show", "--json").out, "copy.json")  # Like a teammate's, these have no source.
    shop.do("undo")
    shop.do("import", copy, "--apply")
    for host in ("kestrel", "merlin"):  # Here the words before the colon are the subject, and no heading.
        shop.do("add", f"Staging bastion gateway: {host}", "--topic", "Staging")
    pairs = shop.do("check", "--json").json["pairs"]
    found = {tuple(pair[side]["text"].partition(": ")[2] for side in ("older", "newer")) for pair in pairs}
    assert found == {("Use pnpm.", "Avoid pnpm."), ("kestrel", "merlin")}


def test_the_preview_says_what_is_loaded_archived_and_skipped_and_why(shop):
    files(shop, {"GEMINI.md": CLAUDE_MD})
    shown = shop.do("import", "GEMINI.md").out
    loaded, archived, skipped = (shown.index(each) for each in ("Loaded in", "half of the budget", "Skipped."))
    assert loaded < shown.index("NEVER push") < archived < shown.index("part59") < skipped < shown.index("[Build]")
    assert shown.rstrip().endswith('"tidy this project\'s memory"')


def test_a_list_stays_with_the_sentence_that_governs_it(shop):
    files(shop, {"GEMINI.md": "# Shop\n\n## Safety\n\nNever do any of these:\n\n- Drop a table\n- Skip a review\n"})
    texts = list(preview(shop, "GEMINI.md"))
    assert all("Never do any of these" in text for text in texts)
    assert all(item in "".join(texts) for item in ("Drop a table", "Skip a review"))


def test_a_fact_keeps_the_subject_of_its_file(shop):
    page = "---\nname: Invoice wording\ntype: project\n---\n## Form\n\n- No greeting\n- No slogan\n"
    files(shop, {"memory/wording.md": page})
    assert "Invoice wording > Form:\n- No greeting\n- No slogan" in preview(shop, "memory/wording.md")


def test_includes_are_followed_within_the_project_and_a_circle_ends(shop):
    shop.file("- The neighbour's secret.\n", "outside.md")
    (shop.folder / "link.md").symlink_to(shop.machine.home / "outside.md")
    page = f"- {CENTS}\n\n@CLAUDE.md\n@~/outside.md\n@link.md\n@gone.md\n"
    files(shop, {"CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": page})
    answer = shop.do("import", "CLAUDE.md", "--json").json
    assert [each["text"] for each in answer["entries"]] == [CENTS]
    assert ["outside the project" in answer["notes"][0], "There is no file" in answer["notes"][-1]] == [True, True]


def test_facts_of_a_personal_file_stay_private_whichever_file_includes_the_other(shop):
    shop.machine.git(shop.folder, "init", "-q")
    pages = {
        ".gitignore": "mine.md\n",
        "CLAUDE.md": f"- {CENTS}\n\n@CLAUDE.local.md\n@mine.md\n",
        "CLAUDE.local.md": "- My sandbox is quillon.\n\n@more.md\n",
        "more.md": "- My tunnel is vexmoor.\n",
        "mine.md": "- My desk is zorblatt.\n",
    }
    files(shop, pages)
    assert sorted(shop.found("CLAUDE.md").items(), key=lambda each: each[1])[0] == (CENTS, False)
    assert sorted(shop.found("CLAUDE.md").values()) == [False, True, True, True]


@pytest.mark.parametrize(
    ("source", "name", "front_matter", "paths"),
    [
        (
            ".cursor/rules",
            "/deep/money.mdc",
            "globs: *.{ts,tsx}, src/**\nalwaysApply: false",
            ["*.ts", "*.tsx", "src/**"],
        ),
        (".cursor/rules", "/money.mdc", "globs: *.ts\nalwaysApply: true", []),
        (".claude/rules", "/money.md", 'paths:\n  - "src/**/*.py"\n  - lib/', ["src/**/*.py", "lib/"]),
        (".github/instructions", "/money.instructions.md", 'applyTo: "**/*.go"', ["**/*.go"]),
        (".github/instructions", "/money.instructions.md", "applyTo: '**'", []),
        (".github/copilot-instructions.md", "", "", []),
        ("kiosk/AGENTS.md", "", "", ["/kiosk/"]),
        ("kiosk/.cursor/rules", "/money.mdc", "globs: *.ts", ["/kiosk/**/*.ts"]),
    ],
)
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_rule_keeps_its_scope(shop, source, name, front_matter, paths, encoding, line_end):
    page = f"---\n{front_matter}\n---\n{CENTS}\n" if front_matter else f"{CENTS}\n"
    write(shop.folder / (source + name)).write_bytes(page.replace("\n", line_end).encode(encoding))
    write(shop.folder / "AGENTS.md", "Hermes loads this file, and so none of the others.")
    entry = preview(shop, source)[CENTS]
    assert (entry["paths"], entry["fate"]) == (paths, "archived" if paths else "loaded")


@pytest.mark.parametrize(
    ("name", "front_matter", "paths", "fate"),
    [
        (".cursor/rules/deep/a.mdc", "description: Money\nglobs:\nalwaysApply: false", [], "archived"),
        (".cursor/rules/deep/a.mdc", "description: Money", [], "archived"),
        (".cursor/rules/deep/a.mdc", "alwaysApply: True # for now", [], "loaded"),
        (".windsurf/rules/a.md", "trigger: manual", [], "archived"),
        (".windsurf/rules/a.md", "trigger: model_decision\ndescription: Money", [], "archived"),
        (".windsurf/rules/a.md", "trigger: glob\nglobs: *.ts", ["*.ts"], "archived"),
        (".windsurf/rules/a.md", "trigger: always_on\nglobs: *.ts", [], "loaded"),
        (".kiro/steering/a.md", "inclusion: fileMatch\nfileMatchPattern: ['a/**', 'b/']", ["a/**", "b/"], "archived"),
        ("kiosk/.kiro/steering/a.md", "inclusion: fileMatch\nfileMatchPattern: '*.ts'", ["/kiosk/**/*.ts"], "archived"),
        (".kiro/steering/a.md", 'inclusion: "manual"', [], "archived"),
        (".kiro/steering/a.md", "inclusion: always", [], "loaded"),
        (".github/instructions/a.instructions.md", "description: Money", [], "archived"),
        (".claude/rules/a.md", "description: Money", [], "loaded"),
    ],
)
def test_a_rule_that_its_agent_does_not_always_load_is_archived_with_its_includes(
    shop, name, front_matter, paths, fate
):
    files(shop, {name: f"---\n{front_matter}\n---\n{CENTS}\n\n@{shop.folder}/more.md\n", "more.md": "Round up."})
    assert [(entry["paths"], entry["fate"]) for entry in preview(shop, name).values()] == [(paths, fate)] * 2


def test_only_a_reader_that_loads_the_source_goes_without_its_facts(shop):
    machine = shop.machine
    files(shop, {"GEMINI.md": f"## Money\n\n- **Cents:** {CENTS}\n"})
    shop.do("import", "GEMINI.md", "--apply")
    given = {
        agent: hook(machine, shop.folder, agent=agent, session_id=agent) for agent in ("gemini", "claude", "codex")
    }
    assert [CENTS in text for text in given.values()] == [False, True, True]
    files(shop, {"GEMINI.md": f"## Money\n\n- **Cents:** It is no longer so that {CENTS}\n"})
    assert CENTS in hook(machine, shop.folder, agent="gemini", session_id="later")


def test_a_folders_fact_comes_only_to_a_reader_that_does_not_load_its_file(shop):
    files(shop, {"kiosk/CLAUDE.md": f"- {CENTS}\n", "kiosk/till.py": ""})
    shop.do("import", "kiosk/CLAUDE.md", "--apply")
    till = shop.folder / "kiosk/till.py"
    given = [touch(shop.machine, shop.folder, till, agent=agent, session_id=agent) for agent in ("claude", "codex")]
    assert [CENTS in text for text in given] == [False, True]


def test_a_rule_that_git_ignores_is_private_when_its_folder_is_imported(shop):
    shop.machine.git(shop.folder, "init", "-q")
    rules = {".claude/rules/money.md": f"- {CENTS}\n", ".claude/rules/mine.md": "- My desk is zorblatt.\n"}
    files(shop, {".gitignore": "mine.md\n", **rules})
    assert shop.found(".claude/rules") == {f"money: {CENTS}": False, "mine: My desk is zorblatt.": True}
