"""Print how often triage is right about the invented memory files: python -m benchmarks.triage [--errors]

A file has one user's projects and notes. A note is a line, with \\n for a line break. Before its " | " stands the
project that it belongs to, or "-" if it should stay global. The labels are a model's.
"""

import json
import sys
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from tests.harness.machine import Machine

SETS = sorted((Path(__file__).parent.parent / "tests/triage/memories").iterdir())


class Note(NamedTuple):
    text: str
    label: str | None
    proposed: str | None
    why: str


class Result(NamedTuple):
    notes: int
    belonging: int
    moves: int
    missed: list[Note]
    wrong: list[Note]


def _register(machine: Machine, name: str, project: dict[str, Any]) -> None:
    files = dict.fromkeys(project.get("files", []), "")
    if targets := project.get("targets"):
        files["Makefile"] = "".join(f"{target}:\n\ttrue\n" for target in targets)
    if scripts := project.get("scripts"):
        files["package.json"] = json.dumps({"scripts": dict.fromkeys(scripts, "true")})
    origin = project.get("origin") and f"git@example.invalid:{project['origin']}.git"
    machine.pools("init", "--name", name, machine.repository(project["folder"], origin, files))


def _triaged(path: Path) -> list[Note]:
    user = tomllib.loads(path.read_text(encoding="utf-8"))
    lines = (line.replace("\\n", "\n").partition(" | ") for line in user["notes"].splitlines())
    labels = {text: None if label == "-" else label for label, _, text in lines}
    with TemporaryDirectory() as home:
        machine = Machine(home)
        machine.configure(memory={"project_max_chars": 100_000})  # Only the rules are measured, not the budgets.
        for name, project in user["projects"].items():
            _register(machine, name, project)
        machine.write_global(*labels)
        entries = machine.pools("triage", "--json").json["entries"]
    return [Note(each["text"], labels[each["text"]], each["project"], each["why"]) for each in entries]


def measure(folder: Path) -> Result:
    notes = [note for path in sorted(folder.glob("*.toml")) for note in _triaged(path)]
    belonging, moves = [note for note in notes if note.label], [note for note in notes if note.proposed]
    missed = [note for note in belonging if note.proposed != note.label]
    wrong = [note for note in moves if note.proposed != note.label]
    return Result(len(notes), len(belonging), len(moves), missed, wrong)


def main() -> None:
    print("| Set | Entries | A project's entries that are moved | Wrong moves |\n|---|---|---|---|")
    for folder in SETS:
        result = measure(folder)
        found, wrong = result.belonging - len(result.missed), len(result.wrong)
        print(
            f"| `{folder.name}` | {result.notes} | {found} of {result.belonging} ({found / result.belonging:.1%}) "
            f"| {wrong} of {result.moves} ({wrong / result.moves:.1%}) |"
        )
        if "--errors" in sys.argv[1:]:
            for note in result.missed + result.wrong:
                print(f"    {note.label or '-'} | {note.text!r}\n        {note.proposed or 'stays'}: {note.why}")


if __name__ == "__main__":
    main()
