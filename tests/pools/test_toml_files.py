"""The guard against long keys looks at keys alone."""

import pytest

from hermes_pools.base.errors import Unreadable
from hermes_pools.base.toml_files import read_toml
from tests.harness.machine import write

DOTS = ".".join("a" * 40)


@pytest.mark.parametrize(
    "value",
    [f'"{DOTS}"', f'"""\n{DOTS}\n\\""" {DOTS}""""', f"'''\nit's\n{DOTS}\n'''", f"1 # {DOTS}", f"[{'1.5, ' * 40}]"],
)
def test_dots_in_a_value_or_a_comment_are_no_key(tmp_path, value):
    assert "after" in read_toml(write(tmp_path / "config.toml", f"value = {value}\nafter = 1\n"))


@pytest.mark.parametrize("line", [f"{DOTS} = 1", f"[{DOTS}]", f"a = {{{DOTS} = 1}}", " . ".join(["'a'"] * 40) + " = 1"])
def test_a_long_key_is_refused(tmp_path, line):
    with pytest.raises(Unreadable, match="key with more parts"):
        read_toml(write(tmp_path / "config.toml", f"before = '''\n'''\n{line}\n"))
