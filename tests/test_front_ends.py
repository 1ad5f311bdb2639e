"""Each operation, from each front end, on a fact in each state, with room and without, against one table."""

import json
from contextlib import ExitStack
from typing import NamedTuple

import pytest

from tests.agents.callers import client
from tests.harness.dashboard import Dashboard
from tests.harness.machine import write
from tests.harness.model import memory

# The columns are for a pool that has room, one that is full, and one that is full with `when_full: archive`.
# A cell lists what the memory holds afterwards, apart from the filler. "!" is a refusal, which changes nothing.
TABLE = """
add            | loaded   | fact loaded, new loaded      | !                            | fact loaded, new archived
add-again      | loaded   | fact loaded                  | fact loaded                  | fact loaded
add-again      | archived | fact loaded                  | !                            | fact archived
add-again      | scoped   | fact archived +paths         | fact archived +paths         | fact archived +paths
add-to-archive | loaded   | fact archived                | fact archived                | fact archived
add-to-archive | archived | fact archived                | fact archived                | fact archived
add-to-archive | scoped   | fact archived +paths         | fact archived +paths         | fact archived +paths
replace        | loaded   | longer loaded                | !                            | !
replace        | archived | longer archived              | longer archived              | longer archived
replace        | scoped   | longer archived +paths       | longer archived +paths       | longer archived +paths
remove         | loaded   | nothing                      | nothing                      | nothing
remove         | archived | nothing                      | nothing                      | nothing
remove         | scoped   | nothing                      | nothing                      | nothing
archive        | loaded   | fact archived                | fact archived                | fact archived
archive        | archived | fact archived                | fact archived                | fact archived
archive        | scoped   | fact archived +paths         | fact archived +paths         | fact archived +paths
restore        | loaded   | fact loaded                  | fact loaded                  | fact loaded
restore        | archived | fact loaded                  | !                            | !
restore        | scoped   | fact loaded +paths           | !                            | !
move           | loaded   | fact loaded there            | !                            | fact archived there
move           | archived | fact archived there          | fact archived there          | fact archived there
move           | scoped   | fact archived +paths there   | fact archived +paths there   | fact archived +paths there
private        | loaded   | fact loaded private          | fact loaded private          | fact loaded private
private        | archived | fact archived private        | fact archived private        | fact archived private
private        | scoped   | fact archived +paths private | fact archived +paths private | fact archived +paths private
undo           | loaded   | fact loaded                  | !                            | !
undo           | archived | fact archived                | fact archived                | fact archived
undo           | scoped   | fact archived +paths         | fact archived +paths         | fact archived +paths
"""
COLUMNS = ("room", "full", "overflows")
FRONT_ENDS = {
    "tool": "add add-again add-to-archive replace remove archive restore",
    "mcp": "add add-again add-to-archive replace remove archive restore",
    "approved": "add add-again add-to-archive replace remove archive restore",
    "cli": "add add-again add-to-archive replace remove archive restore move private undo",
    "tab": "add add-again add-to-archive replace remove archive restore move private undo",
    "import": "add add-again add-to-archive",
    "triage": "move",
}
# Import and triage handle many facts at once: they archive what does not fit, and move no entry that is there already.
DIFFERENCES = {
    ("import", "add", "loaded", "full"): "fact loaded, new archived",
    ("import", "add-again", "archived", "room"): "fact archived",
    ("import", "add-again", "archived", "full"): "fact archived",
    ("import", "add-to-archive", "loaded", "room"): "fact loaded",
    ("import", "add-to-archive", "loaded", "full"): "fact loaded",
    ("import", "add-to-archive", "loaded", "overflows"): "fact loaded",
    ("triage", "move", "loaded", "full"): "fact archived there",
    ("triage", "move", "scoped", "room"): "fact archived +paths",
    ("triage", "move", "scoped", "full"): "fact archived +paths",
    ("triage", "move", "scoped", "overflows"): "fact archived +paths",
}

BUDGET, ID, PATTERN = 200, "fac7fac7fac7", "src/billing/"
NEW = "Invoices are numbered without gaps."


class Case(NamedTuple):
    number: int
    operation: str
    state: str
    column: str

    @property
    def project(self):
        return f"origin{self.number}x"

    @property
    def target(self):
        return f"target{self.number}x"

    @property
    def fact(self):
        """It names the target, so that triage moves it there. No word of it is in another case's fact."""
        return f"{self.target} deploys zq{self.number}ship."

    @property
    def longer(self):
        return f"{self.fact} Daily."

    @property
    def call(self):
        """As a model would make it."""
        return {
            "add": {"action": "add", "content": NEW},
            "add-again": {"action": "add", "content": self.fact},
            "add-to-archive": {"action": "add", "content": self.fact, "archive": True},
            "replace": {"action": "replace", "old_text": self.fact, "content": self.longer},
        }.get(self.operation, {"action": self.operation, "old_text": self.fact})


def rows():
    for line in TABLE.strip().splitlines():
        operation, state, *cells = (cell.strip() for cell in line.split("|"))
        yield operation, state, dict(zip(COLUMNS, cells, strict=True))


def put(machine, project, loaded, archived=(), *, is_full):
    if is_full:
        loaded = [*loaded, {"text": "x" * (BUDGET - sum(len(each["text"]) + len("\n§\n") for each in loaded))}]
    write(machine.memories / f"projects/{project}.json", json.dumps(loaded))
    if archived:
        write(machine.memories / f"projects/archive/{project}.json", json.dumps(archived))


def prepare(machine, case):
    entry = {"id": ID, "text": case.fact, **({"paths": [PATTERN]} if case.state == "scoped" else {})}
    loaded, archived = ([entry], []) if case.state == "loaded" else ([], [entry])
    put(machine, case.project, loaded, archived, is_full=case.column != "room")
    if case.operation == "move":
        put(machine, case.target, [], is_full=case.column != "room")
    if case.operation == "undo":  # The removal is what is undone, and its room has been taken since.
        machine.pools("remove", case.fact, "--project", case.project)
        put(machine, case.project, [], is_full=case.column != "room")


def held(machine, case):
    names, found = {case.fact: "fact", case.longer: "longer", NEW: "new"}, []
    for project in (case.project, case.target) if case.operation == "move" else (case.project,):
        shown = machine.pools("show", "--all", "--json", "--project", project).json
        for key, state in (("entries", "loaded"), ("archive", "archived")):
            for entry in (each for each in shown[key] if each["text"] in names):
                marks = {
                    "+paths": entry.get("paths") == [PATTERN],
                    "private": entry["private"],
                    "there": project == case.target,
                    "anew": entry["text"] != NEW and entry["id"] != ID,
                }
                found.append(" ".join([names[entry["text"]], state, *filter(marks.get, marks)]))
    return ", ".join(sorted(found)) or "nothing"


def by_tool(machine, cases):
    calls = [memory(project=case.project, **case.call) for case in cases]
    # A model is told to stop at its fourth failure in a row, so every third call is followed by one that succeeds.
    spare = memory(action="add", project="spare", content=NEW)
    steps = [step for at in range(0, len(calls), 3) for step in (*calls[at : at + 3], spare)]
    put(machine, "spare", [], is_full=False)
    machine.configure(agent={"max_turns": 500}, tool_loop_guardrails={"warnings_enabled": False})
    results = machine.chat(machine.home, *steps).results
    return [result["success"] for step, result in zip(steps, results, strict=True) if step is not spare]


def by_mcp(machine, cases):
    machine.configure(memory={"projects": {"spare": {"also": [case.project for case in cases]}}})
    with client(machine, machine.project("spare")) as server:
        answers = []
        for case in cases:
            answers.append(server.call("memory_write", project=case.project, **case.call))
            server.call("memory_write", action="add", content=NEW)
    return [answer["success"] for answer in answers]


def by_approved(machine, cases):
    machine.configure(memory={"write_approval": True})
    before = [held(machine, case) for case in cases]
    accepted = by_mcp(machine, cases)
    assert [held(machine, case) for case in cases] == before
    machine.pools("approve", "all", "--all-pools")
    return accepted


def by_cli(machine, cases):
    def arguments(case):
        return {
            "add": ["add", NEW],
            "add-again": ["add", case.fact],
            "add-to-archive": ["add", "--archive", case.fact],
            "replace": ["replace", case.fact, case.longer],
            "move": ["move", case.fact, "--to", case.target],
            "undo": ["undo"],
        }.get(case.operation, [case.operation, case.fact])

    return [not machine.pools(*arguments(case), "--project", case.project, status=None).status for case in cases]


def by_tab(machine, cases, dashboard):
    def request(case):
        pool = {"pool": case.project}
        if case.operation.startswith("add"):
            return "add", {**pool, "text": case.call["content"], "archive": "archive" in case.call}
        if case.operation == "move":
            return "move", {**pool, "text": case.fact, "to": case.target}
        if case.operation == "undo":
            return "undo", {"id": dashboard.call(f"history?pool={case.project}")[1]["changes"][0]["id"]}
        seen = dashboard.call(f"entry?pool={case.project}&id={ID}")[1]["entry"]["seen"]
        return "change", {**pool, "action": case.operation, "id": ID, "seen": seen, "text": case.longer}

    return [dashboard.call(*request(case))[0] == 200 for case in cases]


def by_import(machine, cases):
    def succeeds(case):
        source = write(machine.home / "notes.md", f"- {case.call['content']}\n")
        flags = ["--archive"] if "archive" in case.call else []
        return not machine.pools("import", source, "--apply", *flags, "--project", case.project, status=None).status

    return list(map(succeeds, cases))


def by_triage(machine, cases):
    return [not machine.pools("triage", "--apply", "--project", case.project, status=None).status for case in cases]


@pytest.mark.parametrize(
    "front_end",
    [
        pytest.param(name, marks=[pytest.mark.hermes] if name in ("tool", "tab") else [pytest.mark.slow])
        for name in FRONT_ENDS
    ],
)
def test_every_front_end_does_what_the_table_says(request, front_end):
    machine = request.getfixturevalue("host" if front_end in ("tool", "tab") else "machine")
    wanted = {
        (operation, state, column): DIFFERENCES.get((front_end, operation, state, column), cell)
        for operation, state, cells in rows()
        for column, cell in cells.items()
        if operation in FRONT_ENDS[front_end].split()
    }
    cases, found = [Case(number, *key) for number, key in enumerate(wanted)], {}
    with ExitStack() as stack:
        extra = [stack.enter_context(Dashboard(machine))] if front_end == "tab" else []
        for when_full in ("refuse", "archive"):
            machine.configure(memory={"when_full": when_full, "project_max_chars": BUDGET})
            now = [case for case in cases if (case.column == "overflows") == (when_full == "archive")]
            for case in now:
                prepare(machine, case)
            before = [held(machine, case) for case in now]
            for case, was, succeeded in zip(
                now, before, globals()[f"by_{front_end}"](machine, now, *extra), strict=True
            ):
                assert succeeded or held(machine, case) == was, case
                found[case[1:]] = held(machine, case) if succeeded else "!"
    assert found == wanted
