import sys

import pytest

from benchmarks.secrets import SETS, measure

PIECES = ["a1", "1 ", "a@b.", "://a:", "sk-", "eyJ-", "mysql", "pw=ab12,", "密码", "пароль"]
CHECK_LONG_LINES = """
import sys
from hermes_pools.bridge.gate.contacts import find_contacts
from hermes_pools.bridge.gate.secrets.find import masked

for piece in sys.argv[1:]:
    line = piece * (200_000 // len(piece))
    masked(line)
    find_contacts(line)
    print(piece, flush=True)
"""


@pytest.mark.parametrize("path", SETS, ids=lambda path: path.stem)
def test_nearly_all_secrets_are_masked_and_few_harmless_notes_are_held(path):
    result = measure(path)
    assert len(result.missed + result.left_visible) <= 0.05 * result.secrets, result
    assert len(result.false_alarms) <= 0.02 * result.harmless, result


@pytest.mark.slow
def test_a_very_long_line_does_not_hang_the_checks(machine):
    """A pattern that starts again at each character would take 20 billion steps, and the cap ends such a run."""
    capped = ("sh", "-c", 'ulimit -t 40; exec "$@"', "sh", sys.executable)
    checked = machine.run(*capped, "-c", CHECK_LONG_LINES, *PIECES)
    assert checked.out.splitlines() == PIECES
