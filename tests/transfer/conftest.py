import pytest

from tests.harness.machine import write


class Shop:
    """A project, and the commands that these tests run in its folder."""

    def __init__(self, machine, claimed=True):
        self.machine = machine
        self.folder = machine.project("shop") if claimed else machine.folder("code/shop", marker="")

    def do(self, *arguments, **options):
        return self.machine.pools(*arguments, **{"cwd": self.folder, **options})

    def file(self, content, name="notes.md"):
        return write(self.machine.home / name, content)

    def entries(self, part="entries"):
        return self.do("show", "--all", "--json").json[part]

    def texts(self, part="entries"):
        return [entry["text"] for entry in self.entries(part)]

    def found(self, source, **options):
        """Each text that a preview lists, and whether it is private."""
        listed = self.do("import", source, "--json", **options).json["entries"]
        return {entry["text"]: entry["private"] for entry in listed}


@pytest.fixture
def shop(machine):
    return Shop(machine)
