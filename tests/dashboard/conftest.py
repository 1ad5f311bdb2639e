import pytest

from tests.harness.dashboard import Dashboard, chromium
from tests.harness.sample_home import sample_home


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def me(tmp_path, model):
    return sample_home(tmp_path, model)


@pytest.fixture
def dashboard(me, browser):
    with Dashboard(me, browser) as running:
        yield running
    assert running.script_errors == []
