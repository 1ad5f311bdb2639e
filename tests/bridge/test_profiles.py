"""Named profiles: their copies, the gateway that serves several, and the home that holds them."""

import json
import shutil

import pytest

from hermes_pools.base.installation import find_home
from hermes_pools.base.locks import file_lock
from hermes_pools.bridge.machine import machine_id
from hermes_pools.bridge.schedule.scheduling import gateway_is_running
from tests.harness.machine import write
from tests.harness.team import BASICS


def use(member, home):
    member.environment["HERMES_HOME"] = str(home)


def id_of(member):
    with member.profile() as profile:
        return machine_id(profile)


@pytest.fixture
def work(team, one):
    """The folder of a named profile that has bridged the repository, and is now the machine's current one."""
    home = one.hermes_home / "profiles/work"
    write(home / "memories/MEMORY.md", BASICS)
    use(one, home)
    one.do("init", "--no-marker")
    one.bridge("init")
    one.sync()
    return home


def check_that_only_opting_in_publishes(team, copy, original_id):
    copy.do("add", "Said in the copy.")
    assert 'this profile is a copy of "work"' in copy.sync(status=2).text
    copy.bridge("export", status=2)
    assert not team.ever_had("Said in the copy.")
    copy.bridge("init")
    own_id = id_of(copy)
    copy.bridge("init")
    copy.sync()
    assert team.ever_had("Said in the copy.")
    assert original_id != own_id == id_of(copy)


@pytest.mark.hermes
def test_an_imported_profile_publishes_nothing_until_it_opts_in(team, one, work):
    original_id, archive = id_of(one), one.home / "work.tar.gz"
    use(one, one.hermes_home)
    one.hermes("profile", "export", "work", "-o", archive)
    one.hermes("profile", "import", archive, "--name", "copy")
    use(one, work.with_name("copy"))
    if not (work.with_name("copy") / "plugin-data/hermes-pools").exists():
        pytest.skip("this Hermes exports no plugin data")
    check_that_only_opting_in_publishes(team, one, original_id)
    use(one, work)
    one.sync()
    assert id_of(one) == original_id


def test_nor_does_it_under_the_same_name_on_another_computer(team, one, work):
    original_id = id_of(one)
    use(one, shutil.copytree(work, one.home / "another/profiles/work"))
    shutil.rmtree(one.hermes_home)
    check_that_only_opting_in_publishes(team, one, original_id)


@pytest.mark.parametrize("change", ["renamed", "whole home copied"])
def test_the_same_profile_keeps_syncing(team, one, work, change):
    if change == "renamed":
        use(one, work.rename(work.with_name("job")))
    else:
        use(one, shutil.copytree(one.hermes_home, one.home / "another") / "profiles/work")
    one.do("add", "Said afterwards.")
    one.sync()
    assert team.ever_had("Said afterwards.")


def test_a_gateway_counts_for_the_profiles_that_it_serves_while_it_runs(tmp_path):
    work, other = tmp_path / "profiles/work", tmp_path / "profiles/other"
    write(tmp_path / "gateway_state.json", json.dumps({"served_profiles": ["default", "work"]}))
    write(other / "gateway_state.json", "{broken")
    with file_lock(tmp_path / "gateway.lock"):
        assert (gateway_is_running(work), gateway_is_running(other)) == (True, False)
    assert not gateway_is_running(work)


def test_the_default_home_takes_hermes_suffix(tmp_path, monkeypatch):
    monkeypatch.setenv("HERMES_DATA_DIR_SUFFIX", "-beta")
    assert find_home(None) == tmp_path / ".hermes-beta"
