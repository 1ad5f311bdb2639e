"""`hermes-pools hook`, given the events that the real agents send."""

import json
import os
import re
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_pools.agents.conversation import Conversation
from hermes_pools.agents.shortcuts import fixed_parts
from hermes_pools.base.file_times import CLOCK_TICK_SECONDS
from hermes_pools.base.locks import file_lock
from hermes_pools.pools.entries import Entry
from hermes_pools.pools.scopes import applies_to
from tests.harness.agents import AGENTS
from tests.harness.machine import PROGRAM, files_in, write

from .callers import event, hook, raw_hook, share_global, touch

FACT, SCOPED = "Deploy with the blue script.", "Amounts are whole cents."


@pytest.fixture
def shop(machine):
    folder = machine.project("shop", FACT)
    machine.pools("add", SCOPED, "--path", "src/billing/", cwd=folder)
    write(folder / "src/billing/tax.py")
    return folder


def started(machine, raw, *python_flags):
    command = [sys.executable, *python_flags, PROGRAM, "hook", "--agent", "claude"]
    return subprocess.run(command, input=raw, env=machine.environment, capture_output=True, check=True)


@pytest.mark.parametrize("agent", [*AGENTS, None])
def test_a_session_starts_with_its_projects_facts_and_no_others(machine, shop, agent):
    machine.project("blog", "Posts are in Markdown.")
    machine.write_global("The laptop runs Debian.")
    text = hook(machine, shop / "src", agent=agent)
    assert (text.count(FACT), "PROJECT MEMORY: shop" in text, "1 more entry archived" in text) == (1, True, True)
    assert not re.search("blog|Markdown|Debian|cents|/pools", text)


def test_inherited_and_also_pools_come_too_and_a_shared_text_comes_once(machine):
    root = machine.repository("code/mono", files={".hermes-project": "", "api/.hermes-project": ""})
    machine.project("acme", "Write British English.", FACT)
    machine.configure(memory={"projects": {"api": {"also": ["acme"]}}})
    machine.pools("add", "Use pnpm.", cwd=root)
    machine.pools("add", FACT, cwd=root / "api")
    text = hook(machine, root / "api")
    assert re.findall(r"PROJECT MEMORY: (\w+)", text) == ["api", "mono", "acme"]
    assert [text.count(each) for each in (FACT, "Use pnpm.", "British", 'project="acme"')] == [1, 1, 1, 1]


def test_a_fact_whose_file_has_gone_has_its_note(machine):
    root = machine.repository("code/shop", files={".hermes-project": "", "scripts/deploy.sh": "true\n"})
    machine.pools("add", "Deploy with scripts/deploy.sh today.", cwd=root)
    machine.git(root, "rm", "-q", "scripts/deploy.sh")
    assert "today. [may be out of date: scripts/deploy.sh is gone]" in hook(machine, root)


def test_what_the_repository_gives_is_left_out_but_not_its_stale_note(team):
    team.push({"scripts/deploy.sh": "true\n"})
    one = team.member("one")
    one.do("add", "Deploy with scripts/deploy.sh today.")
    one.sync()
    one.do("add", "Staging is on port 8100.")
    one.in_repo("rm", "-q", "scripts/deploy.sh")
    text = hook(one, one.repo)
    assert re.findall("today|8100|deploy.sh is gone", text) == ["8100", "deploy.sh is gone"]
    assert "today" in hook(one, one.repo, agent="codex")


def test_global_and_user_memory_come_only_to_an_agent_that_shares_them(machine, shop):
    machine.write_global("The laptop runs Debian.")
    machine.write_global("Likes short answers.", file="USER.md")
    share_global(machine, "claude")
    assert re.findall("Debian|short answers", hook(machine, shop)) == ["Debian", "short answers"]
    assert not re.search("Debian|short answers", hook(machine, shop, agent="codex"))
    assert hook(machine, machine.home) == ""


def test_it_claims_nothing_and_writes_nothing_outside_a_project(machine, shop):
    new, before = machine.folder("code/new", marker=""), files_in(machine.hermes_home)
    time.sleep(2 * CLOCK_TICK_SECONDS)  # Until then, the hook would write no cache anyway.
    assert hook(machine, machine.home) == ""
    assert files_in(machine.hermes_home) == before
    assert "PROJECT MEMORY: new" in hook(machine, new)
    assert all(
        "/hooks" in name or "/deliveries" in name for name in files_in(machine.hermes_home).keys() - before.keys()
    )


def test_it_follows_memory_enabled(machine, shop):
    machine.configure(memory={"memory_enabled": False})
    assert (hook(machine, shop), touch(machine, shop, "src/billing/tax.py")) == ("", "")


@pytest.mark.parametrize(
    ("tool", "tool_input"),
    [
        ("Read", {"file_path": "src/billing/tax.py"}),
        ("read_many_files", {"include": ["README.md", "src/billing/*.py"]}),
        ("Grep", {"pattern": "x", "path": "src/billing"}),
        ("Bash", {"command": "sed -n 1,20p src/billing/tax.py | head"}),
        ("Bash", {"command": "cd src && cat billing/tax.py"}),
        ("run_shell_command", {"command": "ls", "dir_path": "src/billing"}),
        ("apply_patch", {"command": "*** Begin Patch\r\n*** Add File: src/billing/new.py \r\n+x\r\n*** End Patch"}),
    ],
)
def test_a_scoped_fact_comes_once_when_its_file_is_touched(machine, shop, tool, tool_input):
    assert touch(machine, shop, "README.md") == ""
    texts = [hook(machine, shop, "PostToolUse", tool_name=tool, tool_input=tool_input) for _ in range(2)]
    assert [text.count(SCOPED) for text in texts] == [1, 0]


def test_a_path_in_a_files_text_or_another_project_brings_nothing(machine, shop):
    patch = {"command": "*** Begin Patch\n*** Add File: notes.md\n+see src/billing/tax.py\n*** End Patch"}
    assert hook(machine, shop, "PostToolUse", tool_name="apply_patch", tool_input=patch) == ""
    blog = machine.project("blog")
    assert touch(machine, blog, shop / "src/billing/tax.py") == ""
    after_cd = event(shop, "PostToolUse", tool_input={"file_path": "src/billing/tax.py"})
    assert raw_hook(machine, after_cd, CLAUDE_PROJECT_DIR=str(blog)).out == ""


@pytest.mark.parametrize(
    ("agent", "source", "again"),
    [
        ("claude", "resume", (0, 0)),
        ("codex", "resume", (0, 0)),
        ("gemini", "resume", (1, 0)),
        ("claude", "compact", (1, 1)),
        ("claude", "clear", (1, 1)),
    ],
)
def test_facts_come_again_only_where_the_conversation_has_lost_them(machine, shop, agent, source, again):
    hook(machine, shop, agent=agent, source="startup")
    touch(machine, shop, "src/billing/tax.py", agent=agent)
    start = hook(machine, shop, agent=agent, source=source)
    assert (start.count(FACT), touch(machine, shop, "src/billing/tax.py", agent=agent).count(SCOPED)) == again


def test_a_resumed_session_gets_what_is_new_and_a_subagent_gets_everything(machine, shop):
    hook(machine, shop)
    touch(machine, shop, "src/billing/tax.py")
    assert hook(machine, shop, source="resume") == ""
    machine.pools("add", "Staging is on port 8100.", cwd=shop)
    assert re.findall("blue|8100", hook(machine, shop, source="resume")) == ["8100"]
    assert FACT in hook(machine, shop, "SubagentStart", agent_id="a1")
    assert SCOPED in touch(machine, shop, "src/billing/tax.py", agent_id="a1")
    assert FACT in hook(machine, shop, source="resume", session_id="from before connect")
    assert [hook(machine, shop, source=each, session_id="copy") for each in ("fork", "resume")] == ["", ""]


@pytest.mark.parametrize("letter", ["a", "语", "😀"])
@pytest.mark.parametrize(("agent", "encoding", "unit"), [("claude", "utf-16-le", 2), ("codex", "utf-8", 1)])
def test_a_large_pool_is_cut_at_an_entry_as_the_agent_counts(machine, shop, letter, agent, encoding, unit):
    facts = [f"Note {number}: {letter * 100} end." for number in range(200)]
    write(machine.memories / "projects/shop.json", json.dumps(["x" * 11_000, *facts]))
    text = hook(machine, shop, agent=agent)
    shown = re.findall(r"Note \d+: .*", text)
    assert shown == facts[: len(shown)]
    assert 9_400 < len(text.encode(encoding)) / unit <= 10_000
    assert text.endswith(
        f"{201 - len(shown)} more entries did not fit here. Call memory_read without arguments to read the rest."
    )


def test_gemini_gets_all_of_a_large_pool_and_is_told_of_its_escapes(machine, shop):
    assert "&lt;" not in hook(machine, shop, agent="gemini")
    write(machine.memories / "projects/shop.json", json.dumps(["x" * 11_000, "Use List<int>."]))
    assert re.search(r"x{11000}\n§\nUse List<int>\.\n\n.*&lt; and &gt; stand for", hook(machine, shop, agent="gemini"))


@pytest.mark.parametrize(
    "raw",
    [
        *(
            b"",
            b"{",
            b"[]",
            b"null",
            b"7",
            b"\xff\xfe\x00",
            b"[" * 100_000,
            b"{}",
            b'{"cwd": 7}',
            b'{"cwd": "code/shop"}',
        ),
        *(b'{"cwd": "/a\\u0000"}', b'{"cwd": "/\\ud800"}', b'{"cwd": "/", "hook_event_name": "Stop"}'),
        b'{"cwd": "/", "hook_event_name": "AfterTool", "tool_input": [1]}',
        b'{"cwd": "/", "hook_event_name": "AfterTool", "tool_input": {"command": "cat \\"a\\u0000", "path": {}}}',
    ],
    ids=lambda raw: repr(raw[:60]),
)
def test_bad_input_gives_status_0_and_no_output(machine, shop, raw):
    assert raw_hook(machine, raw, cwd=shop).out == ""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_event_may_come_as_powershell_sends_it(machine, shop, encoding):
    assert FACT in raw_hook(machine, (event(shop).decode() + "\r\n").encode(encoding)).out


def test_broken_files_never_fail_the_session(machine, shop):
    assert "--agent takes claude" in raw_hook(machine, event(shop), "cursor").err
    hook(machine, shop)
    for record in (machine.state / "hooks").glob("*.json"):
        write(record, "{")
    write(machine.memories / "projects/archive/shop.json", "{")
    assert (FACT in hook(machine, shop, source="resume"), touch(machine, shop, "src/billing/tax.py")) == (True, "")
    write(machine.memories / "projects/shop.json", "{")
    assert "shop [could not be loaded; the user can see why with `hermes-pools doctor`]" in hook(machine, shop)
    write(shop / ".hermes-project", "{")
    assert hook(machine, shop) == ""
    write(machine.hermes_home / "config.yaml", "memory: [")
    assert raw_hook(machine, event(shop))[1:] == ("", "No memory was loaded. To see why, run: hermes-pools doctor\n")


def test_facts_come_although_nothing_can_be_recorded_or_a_lock_is_held(machine, shop, monkeypatch):
    monkeypatch.setattr("hermes_pools.agents.conversation._LOCK_SECONDS", 0)
    write(machine.state / "hooks", "in the way, as a read-only disk would be")
    with file_lock(machine.memories / "pools/write.lock"), file_lock(machine.state / "hooks.lock"):
        assert FACT in hook(machine, shop)
        assert SCOPED in touch(machine, shop, "src/billing/tax.py")


def test_records_hold_digests_only_and_are_pruned(machine, shop):
    hook(machine, shop, session_id="old")
    touch(machine, shop, "src/billing/tax.py", session_id="old")
    [old] = (machine.state / "hooks").glob("*.json")
    record = json.loads(old.read_text())
    assert record.keys() == {"version", "at_start", "by_path", "last_change"}
    assert all(re.fullmatch(r"\[pools ref \w{10}\]", tag) for tag in record["at_start"] + record["by_path"])
    for path in old.parent.iterdir():
        os.utime(path, (time.time() - 31 * 86400,) * 2)
    hook(machine, shop, session_id="new")
    assert (old.exists(), len(list(old.parent.glob("*.json")))) == (False, 1)


@pytest.mark.slow
def test_a_tool_call_with_nothing_to_give_skips_the_heavy_imports(machine, shop):
    def is_light(path):
        touching = event(shop, "PostToolUse", tool_input={"file_path": path})
        return not re.search(rb"pydantic|ruamel", started(machine, touching, "-X", "importtime").stderr)

    with closing(sqlite3.connect(machine.hermes_home / "projects.db")) as database:  # As Hermes keeps it.
        database.execute("PRAGMA journal_mode = WAL")
    started(machine, event(shop))
    assert [is_light("src/billing_form.py"), is_light("/usr/share/a.txt")] == [True, True]
    assert [is_light("src/billing/tax.py"), is_light("src/billing/tax.py")] == [False, True]  # It has come by then.


@pytest.fixture
def cached(machine, shop, monkeypatch, mocker):
    """The cache says that README.md brings nothing. Its wait for the file system's clock is left out."""
    monkeypatch.setattr("hermes_pools.agents.hook_files.CLOCK_TICK_SECONDS", -1)
    write(machine.memories / "projects/archive/style.json", '[{"text": "Titles are short.", "paths": "*.md"}]')
    touch(machine, shop, "README.md")
    asked = mocker.spy(Conversation, "give")
    assert (touch(machine, shop, "README.md"), asked.call_count) == ("", 0)


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("hermes/memories/projects/archive/shop.json", '[{"text": "Titles are short.", "paths": "*.md"}]'),
        ("code/shop/.hermes-project", '{"name": "style"}'),
        ("hermes/config.yaml", "memory: {projects: {shop: {also: [style]}, style: {}}}"),
    ],
)
def test_the_cache_notices_a_hand_edit(machine, shop, cached, file, content):
    write(machine.home / file, content)
    assert "Titles are short." in touch(machine, shop, "README.md")


@pytest.mark.parametrize("content", [b"", b"[]", b'{"files": 1}', b"\xff"])
def test_a_damaged_cache_hides_no_fact(machine, shop, cached, content):
    [cache] = (machine.state / "hooks").glob("*.quiet")
    write(cache, content)
    assert SCOPED in touch(machine, shop, "src/billing/tax.py")


def test_the_cache_hides_no_fact_of_a_project_above_or_after_a_compaction(machine, monkeypatch):
    monkeypatch.setattr("hermes_pools.agents.hook_files.CLOCK_TICK_SECONDS", -1)
    root = machine.repository("code/mono", files={"web/src/app.ts": ""})
    for folder in (root, root / "web"):
        machine.pools("init", cwd=folder)
    machine.pools("add", "Above.", "--path", "/web/src/", cwd=root)
    for source in ("startup", "compact"):
        hook(machine, root / "web", source=source)
        assert ["Above." in touch(machine, root / "web", "src/app.ts") for _ in range(2)] == [True, False]


def test_the_cache_hides_no_fact_after_a_compaction_in_another_folder_or_without_a_session_id(machine, shop, cached):
    assert SCOPED in touch(machine, shop, "src/billing/tax.py", agent="codex")
    hook(machine, shop / "src", agent="codex", source="compact")
    assert SCOPED in touch(machine, shop, "src/billing/tax.py", agent="codex")
    assert [SCOPED in touch(machine, shop, "src/billing/tax.py", session_id="") for _ in range(2)] == [True, True]


NAMES = st.text("ab.", min_size=1, max_size=3).filter(lambda name: name.strip("."))


@settings(max_examples=600)
@given(st.text("ab./*?[]\\ ", min_size=1, max_size=7), st.lists(NAMES, min_size=1, max_size=3), st.booleans())
def test_a_path_that_a_pattern_matches_has_all_its_fixed_parts(pattern, names, is_folder):
    path = "/".join(names)
    if applies_to(Entry(text="x", paths=[pattern]), path + "/" * is_folder):
        assert [part for part in fixed_parts(pattern) if part not in f"/{path}/"] == []


def test_linking_a_folder_during_a_session_brings_its_scoped_facts(machine, shop):
    other = machine.folder("code/other")
    assert touch(machine, other, "src/billing/tax.py") == ""
    machine.pools("link", "shop", cwd=other)
    assert SCOPED in touch(machine, other, "src/billing/tax.py")


@pytest.mark.slow
def test_parallel_tool_calls_bring_a_fact_once(machine, shop):
    touching = event(shop, "PostToolUse", tool_input={"file_path": "src/billing/tax.py"})
    with ThreadPoolExecutor() as threads:
        outputs = list(threads.map(lambda _: started(machine, touching).stdout, range(3)))
    assert sum(SCOPED.encode() in output for output in outputs) == 1
