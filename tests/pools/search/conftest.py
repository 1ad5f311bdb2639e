import json

import pytest

from hermes_pools.cli.context import USER_AT_TERMINAL as USER
from hermes_pools.pools.search import archives
from hermes_pools.pools.search.relevance import best_entries, good_enough
from tests.harness.machine import write


class Shop:
    """A project whose pool and archive are written as by hand."""

    def __init__(self, machine, name="shop"):
        self.machine, self.name = machine, name
        self.folder = machine.project(name)
        self.archive_file = machine.memories / f"projects/archive/{name}.json"

    def load(self, *entries):
        write(self.machine.memories / f"projects/{self.name}.json", json.dumps(entries))

    def archive(self, *entries):
        write(self.archive_file, json.dumps(entries))

    def search(self, text, *flags):
        return [each["text"] for each in self.machine.pools("search", "--json", *flags, "--", text).json["matches"]]

    @property
    def index_files(self):
        return list(self.machine.state.glob("search/*"))


def as_a_new_process():
    archives._in_memory.clear()


@pytest.fixture
def shop(machine):
    return Shop(machine)


@pytest.fixture
def profile(shop):
    with shop.machine.profile() as profile:
        return profile


def recall(profile, projects, message):
    matches = good_enough(best_entries(archives.readable_archives(profile, USER, projects), message))
    return [(project, entry) for _, project, entry in matches]
