import json
import re

import pytest

from tests.harness.machine import files_in, write
from tests.harness.saved import SAVED_AS


def claude_memory(home, folder, files):
    memory = home / "projects" / re.sub("[^a-zA-Z0-9]", "-", str(folder)) / "memory"
    for name, content in files.items():
        write(memory / name, content)
    return memory


def task_group(title, cwd, fact):
    return f"""# Task Group: {title}

scope: Work on it.
applies_to: cwd={cwd}; reuse_rule=safe in this checkout, not in /elsewhere

## Task 1: Do it, success

### rollout_summary_files

- rollout_summaries/one.md (cwd={cwd}, thread_id=1)

### keywords

- tax, rounding

## Reusable knowledge

- {fact} [Task 1][Task 2]

"""


def test_claude_topics_and_index(shop):
    home = shop.machine.home / "elsewhere"
    rule = "Use the real database.\n\n**Why:** A mock hid a bug.\n\n**How to apply:**\n- In `tests/db`."
    files = {
        "MEMORY.md": "# Memory index\n- [Role](role.md) - a nurse\n- [Gone](gone.md) - a hook\n"
        "## Build\n- Use pnpm.\n- Works nights, see role.md",
        "real-db.md": f"---\nname: real-db\ndescription: tests: no mocks\ntype: feedback\n---\n\n{rule}\n",
        "role.md": SAVED_AS["BOM and CRLF"]("---\nname: role\nmetadata:\n  type: user\n---\nIs new to Go.\n"),
        "short.md": '---\ndescription: "Only a summary."\n---\n',
        "broken.md": b"ab\0\1\2\3\4",
    }
    claude_memory(home, shop.folder, files)
    claude_memory(home, shop.machine.project("shop-api"), {"MEMORY.md": "- Of the sibling."})
    before = files_in(home)
    assert "broken.md" in shop.do("import", "claude", "--apply", CLAUDE_CONFIG_DIR=str(home)).err
    assert {entry["text"]: entry["private"] for entry in shop.entries()} == {
        "Build: Use pnpm.": False,
        "Build: Works nights, see role.md": True,
        rule.replace("\n\n", "\n"): False,
        "Is new to Go.": True,
        "Only a summary.": False,
    }
    assert files_in(home) == before


def test_claude_from_a_worktree_a_subfolder_or_by_name(machine):
    main = machine.repository("code/shop", files={".hermes-project": "", "src/a.py": ""})
    machine.git(main, "worktree", "add", "-q", machine.home / "fix")
    claude_memory(machine.home / ".claude", main, {"MEMORY.md": "- Of the repository."})
    claude_memory(machine.home / ".claude", machine.home / "fix", {"MEMORY.md": "- Of the worktree."})
    for cwd, flags in ((machine.home / "fix/src", ()), (main / "src", ()), (machine.home, ("--project", "shop"))):
        listed = machine.pools("import", "claude", "--json", *flags, cwd=cwd).json["entries"]
        assert {entry["text"] for entry in listed} == {"Of the repository.", "Of the worktree."}
        machine.claim(main)


def test_claude_takes_a_subfolder_only_if_its_name_can_mean_nothing_else(shop):
    home = shop.machine.home
    folders = [shop.machine.folder(f"code/shop/{name}") for name in ("web", "api", "old")]
    shop.machine.project("shop-api")
    for folder in folders:
        claude_memory(home / ".claude", folder, {"MEMORY.md": f"- Of {folder.name}."})
    write(home / ".claude.json", json.dumps({"projects": {str(folder): {} for folder in folders[:2]}}))
    assert list(shop.found("claude")) == ["Of web."]
    assert "for ~/code/shop-api too" in shop.do("import", "claude").err


def test_claude_names_an_emoji_like_two_signs_so_their_folders_share_a_memory(machine):
    ours, other = machine.folder("code/shop\N{ROCKET}app", marker='{"name": "shop"}'), machine.project("shop--app")
    claude_memory(machine.home / ".claude", other, {"MEMORY.md": "- Of either project."})
    assert "for ~/code/shop--app too" in machine.pools("import", "claude", cwd=ours, status=2).err


@pytest.mark.parametrize("as_claude_spells_it", ["caf\xe9", "cafe\u0301"])
def test_claude_memory_of_a_folder_that_the_finder_has_named(machine, as_claude_spells_it):
    folder = machine.folder("code/cafe\u0301", marker='{"name": "shop"}')
    claude_memory(machine.home / ".claude", folder.with_name(as_claude_spells_it), {"MEMORY.md": "- Use pnpm."})
    assert "Use pnpm." in machine.pools("import", "claude", cwd=folder).out
    machine.project(re.sub("[^a-z]", "_", as_claude_spells_it))
    assert "_ too" in machine.pools("import", "claude", cwd=folder, status=2).err


def test_a_note_is_one_entry_and_a_long_one_is_a_few(shop):
    note = "# Kiln\n\nFire on Mondays.\n\n## Cones\n\n- Six for mugs.\n- Ten for tiles.\n\nAsk Noor first.\n"
    steps = "".join(f"- Shelf {number} takes the glaze of batch {number}.\n" for number in range(60))
    files = {
        "MEMORY.md": "Topics:\n- [Kiln](kiln.md) - firing,\n  and cones\n- shelves.md: where\n- Port 5433 is in use.\n",
        "kiln.md": f"---\nname: kiln\ntype: project\n---\n{note}",
        "mixed.md": "Clay comes on Fridays.\n\n## User preferences\n\nLikes tea.\n",
        "shelves.md": steps,
    }
    claude_memory(shop.machine.home / ".claude", shop.folder, files)
    found = shop.found("claude")
    shelves = [text for text in found if text.startswith("shelves:")]
    assert [len(shelves), sum(text.count("- Shelf") for text in shelves)] == [2, 60]
    assert {text: private for text, private in found.items() if text not in shelves} == {
        "Port 5433 is in use.": False,
        "Kiln: Fire on Mondays.\n**Cones**\n- Six for mugs.\n- Ten for tiles.\nAsk Noor first.": False,
        "mixed: Clay comes on Fridays.": False,
        "mixed > User preferences: Likes tea.": True,
    }


def test_claude_memory_of_a_whole_monorepo_is_taken_only_by_its_path(machine):
    root = machine.repository("code/mono", files={"api/.hermes-project": ""})
    memory = claude_memory(machine.home / ".claude", root, {"MEMORY.md": "- Of any package."})
    said = machine.pools("import", "claude", "--apply", cwd=root / "api", status=2).err
    assert f"whole repository ~/code/mono. To take it all the same: hermes-pools import {memory}" in said
    machine.pools("import", memory, "--apply", cwd=root / "api")
    assert machine.texts("api") == ["Of any package."]


def test_claude_memory_that_all_projects_share_is_not_taken(shop):
    memory = shop.file("- Of any project.", "all/MEMORY.md").parent
    shop.file(json.dumps({"autoMemoryDirectory": str(memory)}), ".claude/settings.json")
    assert "every project" in shop.do("import", "claude", status=2).err


@pytest.mark.parametrize("save", [str.encode, *SAVED_AS.values()])
def test_codex_sections_of_this_project(shop, save):
    machine, here = shop.machine, shop.folder
    sibling, nested = machine.project("shop-api"), machine.folder("code/shop/admin", marker="")
    sections = [
        task_group("Tax", here, "Round half up.") + "## User preferences\n\n- Wants short answers. [Task 1]\n\n",
        task_group("Sibling", sibling, "No.") + "## User preferences\n\n- No.\n\n",
        task_group("Spaced", machine.folder("code/shop and more"), "No."),
        task_group("Nested", nested, "No."),
        task_group("Above", here.parent, "No."),
        task_group("Twin", machine.folder("other/shop", marker=""), "No."),
        task_group("Windows", r"C:\code\shop", "No."),
        task_group("Both", f"{here} and cwd={sibling}", "No."),
        "# Task Group: Nowhere\n\n- No.\n\n",
        task_group("Web", f"`{here}/web`, {machine.home}/.codex/worktrees/1/shop", "Use pnpm."),
    ]
    path = shop.file(save("".join(sections)), "codex/memories/MEMORY.md")
    home = {"CODEX_HOME": str(machine.home / "codex")}
    assert shop.found("codex", **home) == {
        "Tax: Round half up.": False,
        "Tax: Wants short answers.": True,
        "Web: Use pnpm.": False,
    }
    assert 'Passed over "Both"' in shop.do("import", "codex", **home).err
    assert shop.found(path) == shop.found("codex", **home)


def test_of_two_unused_folders_with_one_name_only_this_one_counts(machine):
    ours, other = machine.folder("a/api", marker=""), machine.folder("b/api", marker="")
    write(machine.home / ".codex/memories/MEMORY.md", task_group("A", ours, "Yes.") + task_group("B", other, "No."))
    assert [each["text"] for each in machine.pools("import", "codex", "--json", cwd=ours).json["entries"]] == [
        "A: Yes."
    ]


def test_gemini_folders_of_this_project(shop):
    sibling = shop.machine.project("shop-api")
    ids = {shop.folder: "shop-1", shop.folder / "web": "web", sibling: "shop", shop.folder / "old": "stale"}
    shop.file(json.dumps({"projects": {str(path): name for path, name in ids.items()}}), "g/.gemini/projects.json")
    for name, content in {
        "shop-1/memory/MEMORY.md": "- [Database](db.md)\n- Port 5433 is in use.",
        "shop-1/memory/db.md": "# Database\nReset it weekly.",
        "shop-1/memory/skills/one/SKILL.md": "No.",
        "web/memory/GEMINI.md": "## Gemini Added Memories\n- Use pnpm.",
        "shop/memory/MEMORY.md": "No.",
        "stale/memory/MEMORY.md": "No.",
        "stale/.project_root": str(sibling),
    }.items():
        shop.file(content, f"g/.gemini/tmp/{name}")
    assert shop.found("gemini", GEMINI_CLI_HOME=str(shop.machine.home / "g")) == {
        "Port 5433 is in use.": True,
        "Database: Reset it weekly.": True,
        "Use pnpm.": True,
    }


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_an_agent_without_memories_says_where_it_looked(shop, agent):
    assert f'has no memories of "shop" in ~/.{agent}/' in shop.do("import", agent, status=2).err
    assert "by project" in shop.do("import", agent, "--global", status=2).err


def test_claude_memory_follows_the_users_local_settings_and_not_a_repositorys(machine):
    shop = machine.repository("code/shop", files={".hermes-project": ""})
    memory = write(machine.home / "notes/shop/MEMORY.md", "- Amounts are cents.").parent
    local = write(shop / ".claude/settings.local.json", json.dumps({"autoMemoryDirectory": str(memory)}))
    assert "Amounts are cents." in machine.pools("import", "claude", cwd=shop).out

    machine.git(shop, "add", local)
    assert "Amounts" not in machine.pools("import", "claude", cwd=shop, status=None).text
    machine.git(shop, "mv", ".claude", "shipped")
    (shop / ".claude").symlink_to("shipped")
    assert "Amounts" not in machine.pools("import", "claude", cwd=shop, status=None).text


def test_a_broken_character_in_codex_memory_costs_only_the_fact_that_has_it(shop):
    sections = [("Tax", shop.folder, "Round half up."), ("Menu", shop.folder, "Café"), ("Blog", "/srv/blog", "Café")]
    shop.file("".join(task_group(*each) for each in sections).encode("latin-1"), ".codex/memories/MEMORY.md")
    answer = shop.do("import", "codex", "--json").json
    assert [each["text"] for each in answer["entries"]] == ["Tax: Round half up."]
    assert ["broken character" in each["why"] for each in answer["skipped"]] == [True]


def test_codex_memory_that_was_written_at_another_path_has_a_way_in(shop):
    sections = task_group("Blog", "/srv/blog", "No.") + task_group("Tax", "/srv/old/shop", "Round half up.")
    path = shop.file(sections, ".codex/memories/MEMORY.md")
    for source in ("codex", path):
        assert "--from /srv/old/shop" in shop.do("import", source, status=2).err
    shop.do("import", "codex", "--from", "/srv/old/shop", "--apply")
    assert shop.texts() == ["Tax: Round half up."]
