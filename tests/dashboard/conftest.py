import pytest

from tests.harness.dashboard import SharedDashboard, chromium
from tests.harness.model import Model
from tests.harness.sample_home import sample_home
from tests.harness.stage import built_once


@pytest.fixture(scope="session")
def model():
    """One for all, since its address is in homes that are built once."""
    with Model() as server:
        yield server


@pytest.fixture(scope="package")  # No longer: while Playwright runs, no other test can use asyncio.
def browser():
    with chromium() as started:
        yield started


@built_once
def me(tmp_path, model):
    return sample_home(tmp_path, model)


@pytest.fixture(scope="package")
def shared_dashboard(browser, tmp_path_factory):
    shared = SharedDashboard(browser, tmp_path_factory.mktemp("dashboard"))
    yield shared
    shared.close()


@pytest.fixture
def dashboard(me, shared_dashboard):
    shared_dashboard.begin_test(me)
    yield shared_dashboard
    shared_dashboard.end_test()
    assert shared_dashboard.script_errors == []
