"""Importing a source again brings the pool in step with it."""

import json
import os
import shutil
import subprocess
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.agents.callers import Tools, event, hook, raw_hook, say
from tests.cli.test_overview import step
from tests.harness.machine import Machine, files_in, write
from tests.harness.model import memory, shell
from tests.harness.team import Member

from .conftest import Shop

YARN, PNPM = "Install packages with yarn.", "Install packages with pnpm."
SHIP, TABS = "Deploy the site with make ship.", "Indent every file with tabs."
GONE = "it is gone from notes.md"


def page(*bullets, heading=""):
    return heading + "".join(f"- {bullet}\n" for bullet in bullets)


def bring(shop, *bullets, flags=(), name="notes.md", **more):
    return shop.do("import", shop.file(page(*bullets, **more), name), "--apply", *flags)


def entry_of(shop, words):
    [entry] = [each for each in shop.entries() + shop.entries("archive") if words in each["text"]]
    return entry


def checked(shop):
    return shop.do("check", "--json", status=None).json


def test_one_change_adds_and_removes_after_a_preview_that_names_each_and_undo_takes_it_back(shop):
    bring(shop, YARN, SHIP)
    shop.do("add", TABS)
    source = shop.file(page(PNPM, SHIP))
    before = files_in(shop.machine.memories)
    preview = shop.do("import", source).out
    assert f"Loaded in every session:\n  + {PNPM}" in preview
    assert f"since the source has lost them:\n  - {YARN}" in preview
    assert shop.do("import", source, "--json").json["removed"] == [{"text": YARN, "why": "lost", "waits": False}]
    assert files_in(shop.machine.memories) == before

    assert YARN in shop.do("import", source, "--apply").out
    assert shop.texts() == [SHIP, TABS, PNPM]
    assert shop.do("import", source, "--apply", "--json").json["change"] is None
    shop.do("undo")
    assert shop.texts() == [YARN, SHIP, TABS]
    shop.do("import", source, "--apply")
    bring(shop, YARN, SHIP)
    assert shop.texts() == [SHIP, TABS, YARN]


def test_an_undone_import_can_be_made_again(shop):
    bring(shop, SHIP)
    bring(shop, SHIP, YARN)
    shop.do("undo")
    bring(shop, SHIP, YARN)
    assert shop.texts() == [SHIP, YARN]


def remove_by_hand(shop):
    path = shop.machine.memories / "projects/shop.json"
    pool = json.loads(path.read_text())
    write(path, json.dumps({**pool, "entries": pool["entries"][1:]}))


@pytest.mark.parametrize(
    ("act", "left"),
    [
        (lambda shop: shop.do("remove", "yarn"), [SHIP]),
        (lambda shop: shop.do("remove", "--purge", "yarn"), [SHIP]),
        (lambda shop: shop.do("replace", "yarn", PNPM), [PNPM, SHIP]),
        (lambda shop: shop.do("move", "yarn", "--to", "global"), [SHIP]),
        (remove_by_hand, [SHIP]),
    ],
)
def test_what_the_user_has_removed_or_reworded_stays_as_they_left_it(shop, act, left):
    bring(shop, YARN, SHIP)
    act(shop)
    assert "You have removed or reworded it" in bring(shop, YARN, SHIP).out
    assert (shop.texts(), checked(shop)["sources"]) == (left, [])
    bring(shop, SHIP)
    assert shop.texts() == left


def test_a_fact_that_somebody_wrote_is_not_the_sources_to_remove(shop):
    shop.do("add", YARN)
    bring(shop, YARN, SHIP)
    bring(shop, SHIP)
    assert (shop.texts(), checked(shop)["findings"]) == ([YARN, SHIP], [])


@pytest.mark.parametrize("content", [None, "", "# Only a heading\n", b"\0\1\2"])
def test_a_missing_empty_or_broken_source_loses_nothing(shop, content):
    bring(shop, YARN)
    source = shop.file(content or "")
    if content is None:
        source.unlink()
    shop.do("import", source, "--apply", status=2)
    assert (shop.texts(), checked(shop)["findings"], checked(shop)["sources"]) == ([YARN], [], [])


def test_an_include_loses_its_facts_when_its_line_goes_and_not_while_it_is_missing(shop):
    included = shop.file(page(YARN), "more.md")
    bring(shop, SHIP, heading="@more.md\n\n")
    included.unlink()
    assert checked(shop)["findings"] == []
    bring(shop, SHIP, heading="@more.md\n\n")
    bring(shop, SHIP, heading="@more.md\n\n")
    assert shop.texts() == [SHIP, YARN]
    bring(shop, SHIP)
    assert shop.texts() == [SHIP]


def test_a_fact_of_two_sources_stays_until_both_have_lost_it(shop):
    bring(shop, YARN, SHIP)
    bring(shop, YARN, TABS, name="other.md")
    bring(shop, SHIP)
    assert (YARN in shop.texts(), checked(shop)["findings"]) == (True, [])
    bring(shop, TABS, name="other.md")
    assert shop.texts() == [SHIP, TABS]


def test_two_folders_of_a_project_have_a_source_each(shop):
    second = shop.machine.folder("code/shop-api")
    shop.do("link", "shop", cwd=second)
    for folder, fact in ((shop.folder, YARN), (second, SHIP)):
        shop.do("import", write(folder / "notes.md", page(fact)), "--apply")
    assert shop.texts() == [YARN, SHIP]


def test_a_file_is_the_same_source_in_a_worktree_after_a_move_and_after_a_rename(machine):
    title = "## Shop\n\n"
    folder = machine.repository("code/shop", files={".hermes-project": "", "notes.md": page(YARN, SHIP, heading=title)})
    machine.pools("import", "notes.md", "--apply", cwd=folder)
    machine.pools("rename", "shop", "store")
    assert machine.pools("check", "--json", cwd=folder).json["sources"] == []
    worktree = machine.home / "feature"
    machine.git(folder, "worktree", "add", "-q", worktree)
    write(worktree / "notes.md", page(PNPM, SHIP, heading=title))
    machine.pools("import", "./notes.md", "--apply", "--project", "store", cwd=worktree)
    assert machine.texts("store") == [SHIP, PNPM]

    shutil.rmtree(worktree)
    moved = folder.rename(machine.home / "code/moved")
    machine.pools("link", "store", cwd=moved)
    write(moved / "notes.md", page(SHIP, heading=title))
    machine.pools("import", "notes.md", "--apply", cwd=moved)
    assert machine.texts("store") == [SHIP]


def test_cues_stops_and_privacy_outlast_a_new_heading(shop):
    bring(shop, YARN, heading="## Tools\n\n")
    shop.do("replace", "yarn", "--stop", "run: npm install", "--when", "add a dependency")
    shop.do("audience", "me", "yarn")
    bring(shop, YARN, heading="## Packages\n\n")
    entry = entry_of(shop, "yarn")
    assert entry["text"] == f"Packages: {YARN}"
    assert (entry["stop"], entry["when"], entry["audience"]) == (["run: npm install"], ["add a dependency"], "me")


def test_a_known_text_gets_what_is_asked_and_what_the_user_then_does_stays(shop):
    shop.do("add", YARN, "--path", "web/")
    shop.do("add", SHIP)
    scoped = "---\npaths: api/\n---\n"
    assert "has more paths now" in bring(shop, YARN, heading=scoped, name="rule.md").out
    assert entry_of(shop, "yarn")["paths"] == ["web/", "api/"]
    bring(shop, SHIP, TABS, flags=["--audience", "me"])
    assert [entry["audience"] for entry in shop.entries()] == ["me", "me"]

    shop.do("audience", "team", "tabs")
    shop.do("archive", "tabs")
    bring(shop, SHIP, TABS, "Releases are cut on Thursdays.")
    assert (entry_of(shop, "tabs")["private"], TABS in shop.texts("archive")) == (False, True)
    assert entry_of(shop, "Thursdays")["audience"] == "me"


def test_a_rules_new_scope_takes_the_place_of_its_old_one(shop):
    bring(shop, YARN, heading="---\npaths: api/\n---\n")
    bring(shop, YARN, heading="---\npaths: web/\n---\n")
    assert entry_of(shop, "yarn")["paths"] == ["web/"]


def is_stopped(shop):
    call = event(shop.folder, "PreToolUse", tool_name="Bash", tool_input={"command": f"pnpm i {os.urandom(4).hex()}"})
    return "deny" in raw_hook(shop.machine, call).out


def test_a_lost_fact_has_a_note_and_no_stop_until_the_source_regains_it_or_it_is_confirmed(shop):
    bring(shop, YARN, SHIP)
    shop.do("replace", "yarn", "--stop", "run: pnpm")
    assert is_stopped(shop)
    shop.file(page(PNPM, SHIP))
    with mock.patch.object(subprocess, "Popen", side_effect=AssertionError("A session starts no program.")):
        assert f"{YARN} [may be out of date: {GONE}]\n§\n{SHIP}" in hook(shop.machine, shop.folder)
        assert not is_stopped(shop)
    assert "its stops are off" in shop.do("why", "--command", "pnpm i", "--fact", "yarn").out
    report = shop.do("check", status=1).out
    assert GONE in report
    assert "has gained 1 fact and lost 1 fact. To bring the pool in step: hermes-pools import" in report

    shop.file(page(YARN, SHIP))
    assert is_stopped(shop)
    shop.file(page(SHIP))
    Tools(shop.machine, shop.folder).write(action="confirm", old_text=f"{YARN} [may be out of date: {GONE}]")
    bring(shop, SHIP)
    assert (shop.texts(), is_stopped(shop)) == ([YARN, SHIP], True)
    shop.do("undo")
    assert [each["lost_by"] for each in checked(shop)["findings"]] == ["notes.md"]


def test_claudes_notes_are_a_source_and_the_next_step_says_when_they_have_changed(tmp_path):
    user = Member(tmp_path / "home")
    user.repo = user.repository("code/shop", files={".hermes-project": ""})
    user.pools("setup")
    user.auto_memory({"tools.md": f"{YARN}\n", "deploy.md": f"{SHIP}\n"})
    user.do("import", "claude", "--apply")
    assert "has changed" not in step(user, user.repo)
    next(user.home.glob(".claude/projects/*/memory/tools.md")).unlink()
    user.auto_memory({"style.md": f"{TABS}\n"})
    assert "Claude Code's memory has changed" in step(user, user.repo)
    assert step(user, user.repo).endswith("Next: hermes-pools import claude --project shop")
    user.do("import", "claude", "--apply")
    assert user.texts("shop") == [SHIP, TABS]


def test_a_published_facts_removal_waits_and_no_repository_learns_where_the_source_lies(team):
    ana = team.member("ana")
    source = write(ana.home / "hidden-place/notes.md", page(YARN, SHIP))
    ana.do("import", source, "--apply")
    ana.sync()
    assert not any(map(team.ever_had, ("hidden-place", "notes.md", "imported")))

    write(source, page(PNPM, SHIP))
    for _ in range(2):
        assert "waits for your approval" in ana.do("import", source, "--apply").out
    assert [write["edits"] for write in ana.waiting()] == [[{"before": YARN, "after": None}]]
    assert YARN in ana.facts()
    write(source, page(YARN, PNPM, SHIP))
    ana.do("import", source, "--apply")
    assert ana.waiting() == []

    write(source, page(PNPM, SHIP))
    ana.do("import", source, "--apply")
    ana.do("approve", "all")
    ana.sync()
    assert "yarn" not in team.published()


RULES = (
    "# Shop\n\n## Tools\n\n" + page(YARN, "Install packages before every build.") + "\n## Deploying\n\n" + page(SHIP)
)


def test_a_file_that_hermes_loads_costs_no_budget_no_reading_and_no_tidying(shop):
    imported = shop.do("import", write(shop.folder / "AGENTS.md", RULES), "--apply").out
    assert ("lack of room" in imported, "tidy" in imported) == (False, False)
    assert (shop.texts(), len(shop.texts("archive")), checked(shop)["pairs"]) == ([], 3, [])
    codex = Tools(shop.machine, shop.folder, "codex")
    assert codex.write(action="tidy")["message"] == "Nothing to tidy."
    assert codex.list(topic="Tools")["entries"] == []
    assert "rchived" not in hook(shop.machine, shop.folder, agent="codex")

    assert "Tools (2)" in hook(shop.machine, shop.folder, agent="gemini", session_id="two")  # It reads GEMINI.md.
    assert len(Tools(shop.machine, shop.folder, "gemini").list(topic="Tools")["entries"]) == 2
    write(shop.folder / "AGENTS.md", RULES.replace("yarn", "pnpm"))
    recalled = say(shop.machine, shop.folder, "Do I install the packages with yarn?", agent="codex")
    assert f"{YARN} [may be out of date: it is gone from AGENTS.md]" in recalled


def test_hermes_is_not_sent_to_read_what_it_has_and_hears_what_is_gone(host):
    shop = Shop(host)
    shop.do("import", write(shop.folder / "CLAUDE.md", RULES), "--apply")
    shop.do("replace", "yarn", "--stop", "run: pnpm")
    first = host.chat(
        shop.folder, memory(action="list", topic="Tools"), shell("pnpm i"), flags=["-t", "memory,terminal"]
    )
    assert ("rchived" in first.block, first.results[0]["entries"]) == (False, [])
    assert "Not run" in first.results[1]["error"]

    write(shop.folder / "CLAUDE.md", RULES.replace("yarn", "pnpm"))
    second = host.chat(
        shop.folder, memory(action="list", topic="Tools"), shell("pnpm i"), flags=["-t", "memory,terminal"]
    )
    assert second.results[0]["entries"] == [f"Tools: {YARN} [may be out of date: it is gone from CLAUDE.md]"]
    assert "Not run" not in str(second.results[1])


CONDITIONS = "Skip the review only if all of these hold:\n\n- The change is a typo.\n- The tests pass.\n\n"


@pytest.mark.slow
def test_the_entries_of_an_earlier_release_are_adopted_or_replaced(machine, release_0_3):
    shop = Shop(machine, claimed=False)
    source = shop.file(f"{CONDITIONS}## Tools\n\n{page(YARN, SHIP, TABS)}")
    release_0_3.run(shop.machine, "import", source, "--apply", cwd=shop.folder)
    release_0_3.run(shop.machine, "replace", "typo", "--when", "skip review", cwd=shop.folder)
    release_0_3.run(shop.machine, "remove", "tabs", cwd=shop.folder)
    assert len(shop.texts()) == 4

    shop.file(f"{CONDITIONS}## Tools\n\n{page(YARN, TABS)}")
    assert "Replaced by a larger entry" in shop.do("import", source, "--apply").out
    larger = entry_of(shop, "typo")
    assert ("tests pass" in larger["text"], larger["when"]) == (True, ["skip review"])
    assert shop.texts() == [f"Tools: {YARN}", f"Tools: {SHIP}", larger["text"]]  # What was lost before stays.
    shop.file(CONDITIONS)
    shop.do("import", source, "--apply")
    assert shop.texts() == [f"Tools: {SHIP}", larger["text"]]


@pytest.mark.slow
def test_a_larger_entry_does_not_bring_back_a_piece_that_the_user_has_removed(machine, release_0_3):
    shop = Shop(machine, claimed=False)
    source = shop.file(CONDITIONS)
    release_0_3.run(shop.machine, "import", source, "--apply", cwd=shop.folder)
    release_0_3.run(shop.machine, "remove", "typo", cwd=shop.folder)
    before = shop.texts()
    shop.do("import", source, "--apply")
    assert shop.texts() == before


def test_an_export_is_copied_once_and_brings_back_what_was_removed(shop):
    shop.do("add", YARN)
    export = shop.file(shop.do("show", "--markdown").out)
    shop.do("remove", "yarn")
    shop.do("import", export, "--apply")
    shop.file(page(SHIP))
    assert (shop.texts(), checked(shop)["findings"]) == ([YARN], [])


FACTS = [f"{verb} the {thing} every week." for verb in ("Clean", "Restart") for thing in ("cache", "queue", "proxy")]


@settings(max_examples=15)
@given(st.lists(st.tuples(st.sets(st.sampled_from(FACTS), min_size=1), st.sampled_from([None, *FACTS])), max_size=5))
def test_after_any_edits_the_pool_has_the_source_without_what_the_user_removed(tmp_path_factory, rounds):
    shop, removed = Shop(Machine(tmp_path_factory.mktemp("rounds") / "home")), set()
    for in_source, to_remove in rounds:
        bring(shop, *sorted(in_source))
        assert set(shop.texts()) == in_source - removed
        assert [checked(shop)[key] for key in ("findings", "sources", "pairs")] == [[], [], []]
        if to_remove in shop.texts():
            shop.do("remove", to_remove)
            removed.add(to_remove)


def test_a_sources_audience_outlasts_its_last_entry_and_its_place_holds_for_new_facts(shop):
    bring(shop, YARN, flags=["--audience", "me"])
    shop.do("remove", "yarn")
    bring(shop, YARN, SHIP, flags=["--archive"])
    bring(shop, YARN, SHIP, TABS)
    assert [(each["text"], each["audience"]) for each in shop.entries("archive")] == [(SHIP, "me"), (TABS, "me")]


def test_a_fact_that_the_source_rewords_keeps_its_audience_and_no_other_gets_it(shop):
    bring(shop, "Bob is on sick leave until May.", SHIP)
    shop.do("audience", "me", "Bob")
    bring(shop, "Bob is on medical leave until June.", SHIP, TABS)
    assert [each["private"] for each in shop.entries()] == [False, True, False]


def test_a_fact_stays_while_the_file_has_it_within_one_that_is_left_out(shop):
    bring(shop, "Use yarn", "Use tabs", heading="## Tools\n\n")
    shop.do("remove", "tabs")
    bring(shop, "Use yarn", "Use tabs", "Use make", heading="## Tools\n\n")
    assert (shop.texts(), checked(shop)["findings"]) == (["Tools: Use yarn"], [])


def test_a_new_heading_brings_back_nothing_that_was_removed_reworded_or_archived(shop):
    bring(shop, YARN, SHIP, TABS, heading="## Tools\n\n")
    shop.do("replace", "yarn", PNPM)
    shop.do("remove", "ship")
    shop.do("archive", "tabs")
    bring(shop, YARN, SHIP, TABS, heading="## Tooling\n\n")
    assert (shop.texts(), shop.texts("archive")) == ([PNPM], [f"Tooling: {TABS}"])


def test_a_codex_memory_that_is_now_about_another_folder_too_loses_nothing(shop):
    def remember(*folders):
        first = f"# Task Group: Tools\napplies_to: cwd={' and '.join(map(str, folders))}\n\n- {YARN}\n"
        second = f"# Task Group: Site\napplies_to: cwd={shop.folder}\n\n- {SHIP}\n"
        shop.file(f"{first}\n{second}", ".codex/memories/MEMORY.md")
        shop.do("import", "codex", "--apply")

    remember(shop.folder)
    remember(shop.folder, shop.machine.project("blog"))
    assert (len(shop.texts()), checked(shop)["findings"]) == (2, [])


def test_undoing_an_import_drops_the_removals_that_it_left_waiting(team):
    ana = team.member("ana")
    for fact in (YARN, PNPM):
        ana.do("import", write(ana.home / "notes.md", page(fact)), "--apply")
        ana.sync()
    assert len(ana.waiting()) == 1
    ana.do("undo")
    assert (ana.waiting(), YARN in ana.facts(), PNPM in ana.facts()) == ([], True, False)


def test_a_rule_that_is_now_for_all_files_is_loaded(shop):
    bring(shop, YARN, heading="---\nglobs: api/\n---\n")
    bring(shop, YARN, heading="---\nalwaysApply: true\n---\n")
    assert shop.texts() == [YARN]


def test_check_names_a_changed_source_of_global_memory_and_a_new_file_in_a_subfolder(shop):
    bring(shop, YARN, flags=["--global"])
    shop.file(page(PNPM))
    assert "has gained 1 fact and lost 1 fact" in shop.do("check", "--project", "global").out

    rules = shop.file(page(SHIP), "rules/web/site.md").parents[1]
    shop.do("import", rules, "--apply")
    with mock.patch("hermes_pools.transfer.tracking.CLOCK_TICK_SECONDS", -1):  # So that this look is kept.
        assert checked(shop)["sources"] == []
    shop.file(page(TABS), "rules/web/style.md")
    assert [each["gained"] for each in checked(shop)["sources"]] == [1]


def test_nothing_is_imported_while_git_cannot_say_what_it_ignores(machine):
    folder = machine.repository("code/shop", files={".hermes-project": "", ".gitignore": "mine.md\n"})
    write(folder / "mine.md", page(YARN))
    refused = machine.pools("import", "mine.md", "--apply", cwd=folder, status=2, GIT_TEST_ASSUME_DIFFERENT_OWNER="1")
    assert "dubious ownership" in refused.err


@pytest.mark.parametrize(
    ("text", "together"),
    [
        ("# Rules\n\nNever do any of these:\n\n## Git\n\n- Force-push to main.\n- Skip a hook.\n", ("Never", "Skip")),
        ("# 規則\n\n以下は禁止です：\n\n## Git\n\n- mainへ直接プッシュする。\n", ("禁止", "プッシュ")),
        ("## Style\n\n- **Never do these:**\n- Commit a secret.\n- Skip a hook.\n", ("Never", "Skip")),
        ("- Keep every migration.\n- **Why:** Replicas replay them.\n- Use tabs.\n", ("migration", "Replicas")),
    ],
)
def test_a_line_is_not_parted_from_what_gives_it_its_sense(shop, text, together):
    [holder] = [each for each in shop.found(shop.file(text)) if together[1] in each]
    assert (together[0] in holder, "tabs" in holder) == (True, False)


def test_the_preview_names_the_stop_that_goes_with_a_lost_fact(shop):
    bring(shop, YARN, SHIP)
    shop.do("replace", "yarn", "--stop", "run: npm install")
    source = shop.file(page(SHIP))

    assert "has changed since it was imported: it has lost 1 fact. " in shop.do("check", status=1).out
    assert f"- {YARN}\n    [stop: run: npm install]" in shop.do("import", source).out


def test_an_import_without_a_preview_says_why_it_has_archived_a_file_that_hermes_loads(shop):
    source = write(shop.folder / "AGENTS.md", page(YARN, SHIP))
    assert "2 into its archive, 2 since Hermes loads their file anyway" in shop.do("import", source, "--apply").out
