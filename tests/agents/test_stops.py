"""Which calls a stop holds up, and for how long, through the hook that the other agents run."""

import json
import time

import pytest

from tests.harness.machine import write
from tests.harness.rules import RULES, teach

from .callers import Tools, event, hook, raw_hook, run

MARKERS, GENERATED, LOGGER = RULES


@pytest.fixture
def shop(machine):
    folder = machine.project("shop")
    teach(machine, folder)
    return folder


def stopped(machine, folder, tool, session="one", **arguments):
    """The text that the model gets in place of the result. Empty if the call may run."""
    raw = event(folder, "PreToolUse", tool_name=tool, tool_input=arguments, session_id=session)
    outcome = raw_hook(machine, raw)
    if not outcome.out:
        return ""
    assert outcome.json["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert outcome.json["systemMessage"].startswith("Not run")
    return outcome.json["hookSpecificOutput"]["permissionDecisionReason"]


def later(monkeypatch, seconds):
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + seconds)


def test_only_the_same_command_passes_and_only_for_five_minutes_in_that_conversation(machine, shop, monkeypatch):
    def is_stopped(command, session="one"):
        return MARKERS in stopped(machine, shop, "Bash", session, command=command)

    assert [is_stopped("touch a.marker") for _ in range(3)] == [True, False, False]
    assert [is_stopped("touch b.marker"), is_stopped("touch a.marker", "two"), is_stopped("touch a")] == [
        True,
        True,
        False,
    ]
    later(monkeypatch, 301)
    assert [is_stopped("touch a.marker") for _ in range(2)] == [True, False]


def test_a_repeated_edit_opens_its_stop_for_every_file_but_no_other_stop(machine, shop, monkeypatch):
    def writing(name, text="x"):
        return stopped(machine, shop, "Write", file_path=f"src/generated/{name}", content=text)

    assert [bool(writing(name)) for name in ("a", "b", "b", "c")] == [True, True, False, False]
    text = writing("b", "console.log(1)")
    assert (LOGGER in text, GENERATED in text) == (True, False)
    later(monkeypatch, 301)
    assert GENERATED in writing("d")


def patch(*lines):
    return "apply_patch", {"command": "\n".join(["*** Begin Patch", *lines, "*** End Patch"])}


LOGS = "console.log(1)"
CALLS = [
    (("Write", {"file_path": "new.js", "content": LOGS}), LOGGER),
    (("Write", {"file_path": "old.js", "content": f"// Moved.\n{LOGS}"}), None),
    (("Write", {"file_path": "old.js", "content": LOGS * 2}), LOGGER),
    (("Write", {"file_path": "new.js", "content": "Console.Log(1); console.logger"}), None),
    (("Edit", {"file_path": "old.js", "old_string": LOGS, "new_string": "console.log(2)"}), None),
    (("Edit", {"file_path": "old.js", "old_string": LOGS, "new_string": ""}), None),
    (("edit", {"filePath": "old.js", "oldString": "x", "newString": LOGS}), LOGGER),
    (("MultiEdit", {"file_path": "old.js", "edits": [{"old_string": "x", "new_string": LOGS}]}), LOGGER),
    (("NotebookEdit", {"notebook_path": "a.ipynb", "new_source": LOGS}), LOGGER),
    (patch("*** Update File: old.js", "@@", f" {LOGS}", "+done()"), None),
    (patch("*** Update File: old.js", f"-{LOGS}", f"+  {LOGS}"), None),
    (patch("*** Update File: old.js", f"-{LOGS}", "*** Add File: b.js", f"+{LOGS}"), LOGGER),
    (patch("*** Delete File: src/generated/api.js"), GENERATED),
    (patch("*** Update File: old.js", "*** Move to: src/generated/old.js"), GENERATED),
    (patch(*(f"*** Add File: {number}.js" for number in range(40)), "*** Add File: src/generated/z"), GENERATED),
    (patch("*** Add File: notes.md", "+touch a.marker", "+*** Add File: src/generated/a"), None),
    (("Write", {"file_path": "docs/../src/generated/deep/a.js", "content": ""}), GENERATED),
    (("Write", {"file_path": "link/a.js", "content": ""}), GENERATED),
    (("Write", {"file_path": "web/src/generated/a.js", "content": ""}), None),
    (("Write", {"file_path": "../blog/src/generated/a.js", "content": ""}), None),
    (("Read", {"file_path": "src/generated/api.js"}), None),
    (("Bash", {"command": f"cat src/generated/api.js | grep '{LOGS}'"}), None),
    (("Write", {"file_path": ["a"], "content": 5}), None),
]


def test_a_file_tool_is_stopped_by_what_it_changes_and_adds(machine, shop):
    write(shop / "old.js", LOGS)
    (shop / "link").symlink_to(write(shop / "src/generated/api.js", "").parent)
    for number, ((tool, arguments), rule) in enumerate(CALLS):
        text = stopped(machine, shop, tool, str(number), **arguments)
        assert [each for each in RULES if each in text] == ([rule] if rule else []), arguments


def test_a_worktree_inside_the_checkout_counts_from_its_own_root(machine):
    shop = machine.repository("code/shop")
    write(shop / ".hermes-project", "")
    teach(machine, shop)
    worktree = shop / ".claude/worktrees/w"
    machine.git(shop, "worktree", "add", "-q", worktree)
    for started_in in (shop, worktree):
        assert stopped(machine, started_in, "Write", str(started_in), file_path=str(worktree / "src/generated/a"))


def test_a_written_text_counts_only_in_the_entrys_paths(machine, shop):
    machine.pools("add", "No prints in the library.", "--path", "lib/", "--stop", "write: print(", cwd=shop)
    texts = [stopped(machine, shop, "Write", file_path=name, content="print(1)") for name in ("lib/a.py", "cli.py")]
    assert list(map(bool, texts)) == [True, False]


def test_a_stop_needs_a_fact_that_this_reader_may_have_and_follows_every_change_at_once(machine, shop):
    sessions = iter(range(100))

    def is_stopped(folder=shop):
        time.sleep(0.03)  # The hook keeps its shortcut only for files that have settled.
        assert not stopped(machine, folder, "Bash", command="ls")
        return bool(stopped(machine, folder, "Bash", str(next(sessions)), command="make clean"))

    assert not is_stopped()
    Tools(machine, shop).add("Never run make clean.", stop="run: make clean")
    assert [is_stopped(), is_stopped(machine.project("blog")), is_stopped(machine.home)] == [True, False, False]
    changes = [
        (["audience", "private", "make clean"], ["audience", "me", "make clean"]),
        (["replace", "make clean", "--until", "2001-01-01"], ["replace", "make clean", "--until", "none"]),
        (["replace", "make clean", "--stop", "none"], ["undo"]),
        (["remove", "make clean"], ["undo"]),
        (["config", "stops", "false"], ["config", "stops", "true"]),
        (["config", "stops", "false", "--project", "shop"], ["config", "stops", "true", "--project", "shop"]),
    ]
    for off, on in changes:
        machine.pools(*off, cwd=shop)
        assert not is_stopped(), off
        machine.pools(*on, cwd=shop)
        assert is_stopped(), on
    pool = machine.memories / "projects/shop.json"
    pool.write_text(pool.read_text().replace("run: make clean", "run: make other"))
    assert not is_stopped()


def test_a_fault_of_ours_lets_the_call_go_on(machine, shop):
    write(machine.memories / "projects/archive/shop.json", "{")
    assert stopped(machine, shop, "Bash", command="touch a.marker")
    records = machine.hermes_home / "plugin-data/hermes-pools/stops"
    for record in records.iterdir():
        record.unlink()
    records.rmdir()
    write(records, "Not a folder.")
    assert not stopped(machine, shop, "Bash", command="touch b.marker")


def test_why_tries_a_call_and_lists_the_stops_without_the_command(machine, shop):
    assert MARKERS in machine.pools("why", "--command", "sudo touch x.marker", cwd=shop).out.partition("stopped by")[2]
    [stop] = machine.pools("why", "--file", "src/generated/a.js", "--json", cwd=shop).json["stops"]
    assert (stop["text"], stop["reason"]) == (GENERATED, "edit: src/generated/")
    for command in ("touch quillon.marker", "touch vexmoor.marker", "touch vexmoor.marker"):
        stopped(machine, shop, "Bash", command=command)
    said = machine.pools("why", cwd=shop).out
    assert [said.count(each) for each in ("did not make the call again", "The model made the call again")] == [1, 1]
    assert not any(b"quillon" in path.read_bytes() for path in machine.hermes_home.rglob("*") if path.is_file())


def test_a_purge_leaves_no_pattern_behind(machine, shop):
    machine.pools("add", "Keep away from it.", "--stop", "run: ssh quillon", "--archive", cwd=shop)
    time.sleep(0.03)
    assert stopped(machine, shop, "Bash", command="ssh quillon")
    machine.pools("remove", "--purge", "Keep away", cwd=shop)
    assert not any(b"quillon" in path.read_bytes() for path in machine.hermes_home.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    "command", ["cat <<EOF > src/billing/new.py\nx\nEOF", "sed -i s/a/b/ src/billing/*.py", "cd src && wc -l */t?x.py"]
)
def test_a_command_brings_the_fact_of_a_file_that_it_only_points_at(machine, shop, command):
    machine.pools("add", "Amounts are whole cents.", "--path", "src/billing/*.py", cwd=shop)
    for name in ("new.py", "tax.py"):
        write(shop / "src/billing" / name, "")
    assert not run(machine, shop, "find . -name 'src/billing/*.py'")
    assert "whole cents" in run(machine, shop, command)


def test_every_file_of_a_patch_brings_its_fact(machine, shop):
    machine.pools("add", "Amounts are whole cents.", "--path", "billing/", cwd=shop)
    tool, arguments = patch(*(f"*** Add File: {number}.js" for number in range(40)), "*** Add File: billing/a.js")
    assert "whole cents" in hook(machine, shop, "PostToolUse", "codex", tool_name=tool, tool_input=arguments)


def test_an_output_counts_as_an_error_where_the_status_could_hide_one(machine, shop):
    machine.pools("add", "--archive", "Mount the vault first.", "--when", "cannot access vault", cwd=shop)
    response = {"stdout": "ls: cannot access 'vault'", "stderr": ""}
    commands = ("cat log", "cd x && cat log", "sh t.sh 2>&1 | tail")
    assert [bool(run(machine, shop, each, tool_response=response)) for each in commands] == [False, False, True]


def test_connect_adds_the_hook_for_changing_tools_and_doctor_misses_it(machine, shop):
    machine.pools("connect", "claude")
    path = machine.home / ".claude/settings.json"
    settings = json.loads(path.read_text())
    [group] = settings["hooks"].pop("PreToolUse")
    assert set(group["matcher"].split("|")) == {"Bash", "PowerShell", "Edit", "MultiEdit", "Write", "NotebookEdit"}
    write(path, json.dumps(settings))
    said = machine.pools("doctor", cwd=shop, status=None).out
    assert ("PreToolUse" in said, "connect claude" in said) == (True, True)
    machine.pools("connect", "claude")
    machine.pools("connect", "claude", "--remove")
    assert not path.exists() or "PreToolUse" not in path.read_text()
