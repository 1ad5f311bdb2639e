import time

import pytest

from benchmarks.secrets import SETS, measure
from hermes_pools.bridge.gate.contacts import find_contacts
from hermes_pools.bridge.gate.secrets.find import masked


@pytest.mark.parametrize("path", SETS, ids=lambda path: path.stem)
def test_nearly_all_secrets_are_masked_and_few_harmless_notes_are_held(path):
    result = measure(path)
    assert len(result.missed + result.left_visible) <= 0.05 * result.secrets, result
    assert len(result.false_alarms) <= 0.02 * result.harmless, result


@pytest.mark.parametrize("piece", ["a1", "1 ", "a@b.", "://a:", "sk-", "eyJ-", "mysql", "pw=ab12,", "密码", "пароль"])
def test_time_grows_only_with_the_length_of_a_line(piece):
    def seconds(length):
        text = piece * (length // len(piece))
        start = time.process_time()
        masked(text)
        find_contacts(text)
        return time.process_time() - start

    # Eight times the length would take 64 times as long if the time were quadratic.
    assert seconds(40_000) < 24 * seconds(5_000) + 0.1
