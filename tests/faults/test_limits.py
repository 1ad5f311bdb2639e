"""Input that is too large or too deep is refused before it can use up the machine."""

import re
from pathlib import Path

import pytest

from tests.faults.inputs import INPUTS
from tests.harness.machine import PROGRAM, write
from tests.harness.stage import built_once

pytestmark = pytest.mark.slow

LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 20))
TOO_LARGE = "it is larger than the limit of 2 MiB"
TOO_DEEP = "it nests past the limit of what can be read"
LONG_KEY = "it has a key with more parts than the limit of 32"
# The kind of input, its content, and why it is refused. No content stands for 8 GiB.
REFUSED = {
    **{f"{kind} of 8 GiB": (kind, None, TOO_LARGE) for kind in INPUTS},
    "marker too deep": ("marker", "[" * 2_000_000, TOO_DEEP),
    "pool too deep": ("pool", "[" * 2_000_000, TOO_DEEP),
    "settings too deep": ("settings", "[" * 2_000_000, TOO_DEEP),
    "repository pool too deep": ("repository pool", "[" * 2_000_000, TOO_DEEP),
    "bridges.toml too deep": ("bridges.toml", "a = " + "[" * 1_000_000, TOO_DEEP),
    "bridges.toml with a long key": ("bridges.toml", "a." * 500_000 + "a = 1", LONG_KEY),
    "bridges.toml with a long inline key": ("bridges.toml", "a = {" + "a." * 500_000 + "a = 1}", LONG_KEY),
    "pool with too many entries": (
        "pool",
        "[" + "{}," * 600_000 + "{}]",
        "entries: there are more than the limit of 20,000",
    ),
    "MEMORY.md with too many entries": (
        "MEMORY.md",
        "\n§\n".join(map(str, range(150_000))),
        "it has more entries than the limit of 20,000",
    ),
}
IGNORED_SETTINGS = {
    "aliases that multiply": (
        LAUGHS + "memory: {projects: {a: *a19}, global_max_chars: *a19}",
        "memory.global_max_chars: Input should be a valid integer. It is ignored",
    ),
    "settings that hold themselves": ("memory: &a {projects: *a}", "memory.projects.projects.projects is none of path"),
}


@built_once
def one(team):
    return team.member("one")


def read_under_a_memory_and_processor_cap(one, kind, content, status):
    path, commands = INPUTS[kind]
    with open(write(one.home / path, content or ""), "ab") as file:
        file.truncate(len(content.encode()) if content else 8 * 2**30)
    capped = ("sh", "-c", 'ulimit -v 600000; ulimit -t 20; exec "$@"', "sh", PROGRAM)
    try:
        return one.run(*capped, *commands[0], cwd=one.folder("shop/sub"), status=status).text
    finally:
        (one.home / path).unlink()


@pytest.mark.parametrize(("kind", "content", "reason"), REFUSED.values(), ids=REFUSED)
def test_input_past_a_limit_is_refused_with_its_file_and_that_limit(one, kind, content, reason):
    said = read_under_a_memory_and_processor_cap(one, kind, content, status=2)
    file_name = re.escape(Path(INPUTS[kind][0]).name)
    assert re.search(rf"Cannot read \S*{file_name}( in ~/shop)?: {re.escape(reason)}\.", said), said


@pytest.mark.parametrize(("content", "warning"), IGNORED_SETTINGS.values(), ids=IGNORED_SETTINGS)
def test_a_setting_without_end_is_named_and_ignored(one, content, warning):
    assert warning in read_under_a_memory_and_processor_cap(one, "settings", content, status=1)
