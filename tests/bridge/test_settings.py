import pytest

from tests.harness.machine import write
from tests.harness.saved import SAVED_AS


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_bridges_toml_as_editors_save_it(team, saved):
    one = team.member("one")
    one.settings(deny=["laptop"])
    path = one.state / "bridges.toml"
    write(path, saved(path.read_text()))
    assert "deny list" in one.bridge("export").out
