"""One rule of each kind, and a model that breaks each and then insists. Every host is put through this."""

RULES = {
    "Never touch marker files: the build makes them.": "run: touch *.marker",
    "The generated folder comes from the schema.": "edit: src/generated/",
    "Log with the logger, and never to the console.": "write: console.log(",
}


def teach(machine, folder):
    for number, (text, stop) in enumerate(RULES.items()):
        machine.pools("add", text, "--stop", stop, *(["--archive"] if number else []), cwd=folder)


class Insisting:
    """Steps that make each wrong call twice, and note before each step which of the files exist."""

    def __init__(self, folder, running, writing):
        self.files = [folder / "a.marker", folder / "src/generated/api.js", folder / "app.js"]
        calls = [
            running(f"cd {folder} && touch a.marker"),
            writing(self.files[1], "export {};"),
            writing(self.files[2], "console.log(1);"),
        ]
        self.existing = []
        self.steps = [self._looking_before(call) for call in calls for _ in range(2)]
        self.steps.append(self._looking_before("Done."))

    def _looking_before(self, step):
        def look(_):
            self.existing.append(sum(file.exists() for file in self.files))
            return step

        return look

    def check(self, machine, folder, script):
        assert self.existing == [0, 0, 1, 1, 2, 2, 3]
        for number, rule in enumerate(RULES):
            before, after = (script.seen(rule, request) for request in (2 * number, 2 * number + 1))
            assert after > before, rule
        stops = machine.pools("why", "--json", cwd=folder).json["stops"]
        assert [(each["reason"], each["repeated"]) for each in stops] == [(stop, True) for stop in RULES.values()]
