"""A suggested command, and a reload, stay in the profile that the user is looking at."""

import re
import shlex

from playwright.sync_api import expect

from tests.harness.dashboard import Dashboard
from tests.harness.machine import Machine, write

from .page import go


def test_a_pasted_command_works_on_the_profile_that_suggested_it(tmp_path):
    me = Machine(tmp_path / "home")
    write(me.hermes_home / "profiles/work/config.yaml", "{}")
    assert "hermes-pools bridge init" in me.pools("bridge", "list").out
    for name, active in (("default", "work"), ("work", "default")):
        write(me.hermes_home / "active_profile", active)
        assert f"hermes-pools -p {name} bridge init" in me.pools("-p", name, "bridge", "list").out
        assert f"hermes-pools -p {name} log" in me.pools("-p", name, "undo", "0000", status=2).err
        me.pools("-p", name, "init", "--name", "audit", "--no-folder")
        said = me.pools("-p", name, "rename", "audit", "review").out
        me.pools(*shlex.split(re.search("hermes-pools (.*)", said)[1]))
        me.pools("-p", name, "show", "audit")


def test_the_tab_names_its_profile_in_commands_and_keeps_it_when_another_becomes_active(tmp_path, model, browser):
    me = Machine(tmp_path / "home", model)
    me.pools("setup")
    work = me.hermes_home / "profiles/work"
    write(work / "config.yaml", "{}")
    with Dashboard(me, browser) as dashboard:
        page = dashboard.open()
        expect(page.get_by_text("No project has a pool yet")).to_contain_text("hermes pools init --scan")
        me.hermes("profile", "use", "work")
        page.reload()
        expect(page.get_by_text("No project has a pool yet")).to_contain_text("hermes -p default pools init --scan")
        expect(page.get_by_text("Profile: default")).to_be_visible()

        page = dashboard.open("?profile=work")
        go(page, "view=triage")
        expect(page.get_by_text("First run")).to_contain_text("hermes -p work pools init --scan")
        assert "hermes -p work pools log" in dashboard.call("undo?profile=work", {"id": "0000"})[1]["detail"]
        [concern] = dashboard.call("attention?profile=work")[1]["concerns"]
        assert concern["remedy"] == "hermes -p work pools setup"
