import argparse
import gc
import os
import shutil
from functools import cache

import pytest
from hypothesis import HealthCheck, settings

from hermes_pools.hermes import profiles
from tests.harness import quick_start
from tests.harness.hermes_watch import HermesWatch
from tests.harness.machine import HERMES_PYTHON, Machine
from tests.harness.model import Model
from tests.harness.release import extract
from tests.harness.stage import Stage, built_once
from tests.harness.team import Team

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("HERMES_POOLS_EXAMPLES", "60")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Every command builds the parser, and argparse would search the disk for a translation of each of its phrases.
argparse._ = cache(argparse._)
MEMORY_DISK = "/dev/shm"


def pytest_addoption(parser):
    tiers = {
        "quick": "leave out the tests that start Hermes or are slow",
        "usual": "the quick tests and those of the main job, unless a path, -k or -m chooses; scripts/test passes it",
        "all": "every test, as without any of these three; the last one given counts",
    }
    for tier, meaning in tiers.items():
        parser.addoption(f"--{tier}", dest="tier", action="store_const", const=tier, default="all", help=meaning)


def pytest_configure(config):
    """Keep the temporary folders in memory if there is room, and hooks may be run from there."""
    gc.set_threshold(200_000)  # As the program does. Most tests run it in this process.
    if os.access(MEMORY_DISK, os.W_OK):
        may_run_programs = not os.statvfs(MEMORY_DISK).f_flag & os.ST_NOEXEC
        if may_run_programs and shutil.disk_usage(MEMORY_DISK).free > 2**30:
            os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", MEMORY_DISK)


@pytest.hookimpl(tryfirst=True)  # Before -m looks at the markers.
def pytest_collection_modifyitems(config, items):
    for item in items:
        if "model" in item.fixturenames:  # Only Hermes and other agents talk to it. `host` uses it too.
            item.add_marker(pytest.mark.hermes)
    left_out = {item for item in items if not _is_in_tier(item, config.option)}
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]


def _is_in_tier(item, options):
    is_quick = not item.get_closest_marker("hermes") and not item.get_closest_marker("slow")
    if is_quick or options.tier == "all":
        return True
    if options.tier == "quick":
        return False
    user_has_chosen = options.file_or_dir or options.keyword or options.markexpr
    return bool(user_has_chosen or item.get_closest_marker("main_job"))


@pytest.fixture(autouse=True)
def _only_marked_tests_start_hermes(request, tmp_path):
    with pytest.MonkeyPatch.context() as monkeypatch:
        watch = HermesWatch(tmp_path, monkeypatch)
        yield
    if not request.node.get_closest_marker("hermes") and (signs := watch.signs()):
        pytest.fail(f"This test starts Hermes. Mark it with @pytest.mark.hermes. Seen: {signs[0]}", pytrace=False)


@pytest.fixture(autouse=True)
def _away_from_the_real_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in (
        "HERMES_HOME",
        "HERMES_PROJECT",
        "CLAUDE_CONFIG_DIR",
        "CODEX_HOME",
        "GEMINI_CLI_HOME",
        "XDG_CONFIG_HOME",
        "XDG_DATA_HOME",
    ):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True)
def _looks_for_hermes_afresh():
    """A process looks for Hermes' threat scan once, and some tests' machines have no Hermes."""
    profiles._scanner.cache_clear()
    yield
    profiles._scanner.cache_clear()


@pytest.fixture(autouse=True, scope="session")
def _programs_start_quickly(tmp_path_factory):
    Machine.quick_environment = quick_start.prepare(tmp_path_factory.mktemp("quick-start"))


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path / "home")


@pytest.fixture(scope="session")
def stage(tmp_path_factory):
    return Stage(tmp_path_factory.mktemp("stage"))


@pytest.fixture
def tmp_path(tmp_path, request):
    """The stage, for a test with a fixture that is built once. If it fails, its files are moved to the usual place."""
    if "stage" not in request.fixturenames:
        yield tmp_path
        return
    stage = request.getfixturevalue("stage")
    failures = request.session.testsfailed
    stage.begin()
    yield stage.folder
    stage.end(tmp_path, keep_as_it_is=request.session.testsfailed > failures)


@built_once
def team(tmp_path):
    return Team(tmp_path)


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """The program as an earlier release had it: `released.run(machine, "list")`."""
    return extract(tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="session")
def release_0_2(tmp_path_factory):
    return extract(tmp_path_factory.mktemp("release"), "1ffb0b3")


@pytest.fixture(scope="session")
def release_0_3(tmp_path_factory):
    return extract(tmp_path_factory.mktemp("release"), "d371cb8")


@pytest.fixture
def windows(monkeypatch):
    """Commands that run in this process write and split command lines as on Windows."""
    monkeypatch.setattr("hermes_pools.base.shells.on_windows", lambda: True)


@pytest.fixture
def model():
    with Model() as server:
        yield server


@pytest.fixture(scope="session")
def installed_plugins(tmp_path_factory):
    """The folder that `setup` makes, with the bytecode that Hermes would otherwise write anew in every test."""
    machine = Machine(tmp_path_factory.mktemp("installed") / "home")
    machine.pools("setup")
    plugins = machine.hermes_home / "plugins"
    machine.run(HERMES_PYTHON, "-m", "compileall", "-q", plugins)
    return plugins


@pytest.fixture
def host(tmp_path, model, installed_plugins):
    """A machine whose Hermes has the plugin, and talks to the scripted model."""
    machine = Machine(tmp_path / "home", model)
    shutil.copytree(installed_plugins, machine.hermes_home / "plugins")
    return machine
