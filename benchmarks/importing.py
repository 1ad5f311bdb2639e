"""What `import` and `undo` cost as a change grows."""

from tests.harness.machine import PROGRAM, Machine, write

from .samples import facts
from .timing import Row, side_by_side


def _import_of(folder, count):
    source = write(folder / f"{count}.md", "## Notes\n\n" + "".join(f"- {fact}\n" for fact in facts("note", count)))

    def prepare(number):
        machine = Machine(folder / f"{count}-{number}")
        project = machine.project("shop")
        return lambda: machine.run(PROGRAM, "import", source, "--apply", cwd=project)

    return prepare


def _undo_of_an_edit(folder, count):
    source = write(folder / f"{count}.md", "".join(f"- Draft {fact}\n" for fact in facts("note", count)))

    def prepare(number):
        machine = Machine(folder / f"undo-{count}-{number}")
        project = machine.project("shop")
        machine.pools("import", source, "--archive", "--apply", cwd=project)
        machine.pools("edit", "--archive", cwd=project, EDITOR="sed -i.bak s/^Draft/Final/")
        return lambda: machine.run(PROGRAM, "undo", cwd=project)

    return prepare


def importing(folder):
    times = side_by_side(3, _import_of(folder, 10_000), _import_of(folder, 1_000))
    yield Row("`import` of 10,000 facts / of 1,000", *times, 12)
    times = side_by_side(1, _undo_of_an_edit(folder, 10_000), _undo_of_an_edit(folder, 1_000))
    yield Row("`undo` of an edit to 10,000 entries / to 1,000", *times, 12)
