"""A project in a git repository whose files come and go."""

from .machine import write

FILES = {
    "src/tax.py": "RATE = 19\n" * 20,
    "src/cart.py": "ITEMS = []\n" * 20,
    "legacy/one.py": "one = 1\n" * 20,
    "legacy/deep/two.py": "two = 2\n" * 20,
    "Makefile": "ship:\n\ttrue\ntest:\n\ttrue\n",
    "package.json": '{"scripts": {"lint": "true", "dev": "true"}}',
    ".gitignore": "dist/\n",
}


class Shop:
    def __init__(self, machine, folder=None):
        self.machine = machine
        self.folder = folder or machine.repository("code/shop", files=FILES)
        write(self.folder / ".hermes-project")
        self.name = machine.claim(self.folder)

    def pools(self, *arguments, **options):
        return self.machine.pools(*arguments, cwd=self.folder, **options)

    def add(self, *facts):
        for fact in facts:
            self.pools("add", "--", fact)

    def git(self, *arguments):
        return self.machine.git(self.folder, "--literal-pathspecs", *arguments)

    def commit(self, files=None):
        for name, content in (files or {}).items():
            write(self.folder / name, content)
            self.git("add", "-f", "--", name)
        self.git("commit", "-qam", "work")

    def remove(self, *paths):
        self.git("rm", "-rq", "--", *paths)
        self.commit()

    def rename(self, old, new):
        (self.folder / new).parent.mkdir(parents=True, exist_ok=True)
        self.git("mv", "--", old, new)
        self.commit()

    def check(self, cwd=None):
        """The corrected text, or None, for each text that `check` flags."""
        outcome = self.machine.pools("check", "--json", cwd=cwd or self.folder, status=None)
        findings = outcome.expect(1 if outcome.json["findings"] else 0).json["findings"]
        return {each["text"]: each["corrected"] for each in findings}

    def notes(self):
        """The texts with a note, as a model would see them."""
        from hermes_pools.pools.store import read_pool
        from hermes_pools.session.block import shown_texts

        with self.machine.profile() as profile:
            entries = read_pool(profile, self.name).entries
            return [text for text in shown_texts(profile, self.name, entries) if "may be out of date" in text]
