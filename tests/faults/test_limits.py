"""Input that is too large or too deep is refused before it can use up the machine."""

import pytest

from tests.faults.inputs import INPUTS
from tests.harness.machine import PROGRAM, write

pytestmark = pytest.mark.slow

LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 20))
TOO_MUCH = {
    **{f"{kind} of 8 GiB": (kind, None) for kind in INPUTS},
    **{f"{kind} too deep": (kind, "[" * 2_000_000) for kind in ("marker", "pool", "settings", "repository pool")},
    "pool with too many entries": ("pool", "[" + "{}," * 600_000 + "{}]"),
    "settings whose aliases multiply": ("settings", LAUGHS + "memory: {projects: {a: *a19}, global_max_chars: *a19}"),
    "settings that hold themselves": ("settings", "memory: &a {projects: *a}"),
    "bridges.toml too deep": ("bridges.toml", "a = " + "[" * 1_000_000),
    "bridges.toml with a long key": ("bridges.toml", "a." * 500_000 + "a = 1"),
    "bridges.toml with a long inline key": ("bridges.toml", "a = {" + "a." * 500_000 + "a = 1}"),
    "MEMORY.md with too many entries": ("MEMORY.md", "\n§\n".join(map(str, range(150_000)))),
}


@pytest.mark.parametrize(("kind", "content"), TOO_MUCH.values(), ids=TOO_MUCH)
def test_input_past_the_limits_is_refused_under_a_memory_and_processor_cap(team, kind, content):
    one = team.member("one")
    path, commands = INPUTS[kind]
    with open(write(one.home / path, content or ""), "ab") as file:
        file.truncate(len(content.encode()) if content else 8 * 2**30)
    capped = ("sh", "-c", 'ulimit -v 600000; ulimit -t 20; exec "$@"', "sh", PROGRAM)
    outcome = one.run(*capped, *commands[0], cwd=one.folder("shop/sub"), status=None)
    (one.home / path).unlink()
    assert outcome.status in (1, 2)
    assert "limit" in outcome.text or "It is ignored" in outcome.text
