"""Each check, passing and failing."""

import json
import os
import shutil
import time
from types import SimpleNamespace

import pytest

from hermes_pools.base.locks import file_lock
from hermes_pools.pools import pending
from hermes_pools.pools.entries import new_entry
from tests.bridge.test_schedule import age
from tests.harness.gateway import Gateway, add_platform
from tests.harness.machine import write
from tests.harness.stage import built_once


@pytest.fixture(autouse=True)
def disk(mocker):
    usage = SimpleNamespace(used=50, free=50)
    mocker.patch("shutil.disk_usage", return_value=usage)
    return usage


@built_once
def one(team):
    """Without Hermes on the PATH, which only the plugin's own checks need."""
    member = team.member("one")
    member.sync()
    (member.bin / "hermes").unlink()
    return member


def states(machine, *flags):
    outcome = machine.pools("doctor", "--json", *flags, status=None)
    checks = outcome.json["checks"]
    worst = [each["status"] for each in checks if each["status"] in ("warning", "critical")]
    assert outcome.status == (2 if "critical" in worst else int(bool(worst)))
    assert all(each["remedy"] for each in checks if each["status"] in ("warning", "critical"))
    order = ["skipped", "info", "ok", "warning", "critical"]
    return {each["check"]: each["status"] for each in sorted(checks, key=lambda each: order.index(each["status"]))}


def schedule_job(member, **fields):
    job = {"id": "abc", "name": "sync", "script": "hermes-pools-sync.py", "enabled": True, **fields}
    write(member.hermes_home / "cron/jobs.json", json.dumps({"jobs": [job]}))
    write(member.state / "schedule.json", '{"kind": "hermes", "at": "04:00", "since": "2026-01-01"}')


def test_a_healthy_install_with_no_bridge_and_no_gateway(host):
    host.project("shop", "A fact.")
    found = states(host)
    assert {name for name, status in found.items() if status == "ok"} == {
        *("plugin", "copy", "settings", "markers", "folders", "approvals", "hermes-budgets", "project-budgets"),
        *("disk", "provider", "threat-scan"),
    }
    assert {found[name] for name in found if found[name] != "ok"} == {"skipped", "info"}
    assert len(found) == 27
    assert "| gateway | skipped |" in host.pools("doctor", "--markdown").out
    assert host.pools("doctor").out.endswith("All is well.\n")


def test_fix_enables_the_plugin_renews_its_copy_and_aligns_the_limits(host):
    host.configure(plugins={"enabled": []}, memory={"global_max_chars": 3000})
    write(host.hermes_home / "plugins/hermes-pools/base/text.py", "old = True")
    assert states(host).items() >= {"plugin": "critical", "copy": "warning", "limits": "warning"}.items()
    assert states(host, "--fix").items() >= {"plugin": "ok", "copy": "ok", "limits": "ok"}.items()


def test_a_plugin_that_hermes_cannot_load_is_critical(host):
    write(host.hermes_home / "plugins/hermes-pools/hermes/plugin.py", "raise ImportError")
    assert states(host)["plugin"] == "critical"


def test_settings_markers_pools_folders_and_approvals(one):
    one.configure(memory={"project_max_chars": "lots"})
    write(one.project("marked") / ".hermes-project", "{")
    shutil.rmtree(one.project("lost"))
    write(one.memories / "projects/shop.json", "{")
    with one.profile() as profile:
        pending.hold(
            profile, pending.PendingWrite(pool="lost", source="tool", edits=[pending.PendingEdit(after=new_entry("x"))])
        )
    expected = {"settings": "warning", "markers": "critical", "folders": "warning", "approvals": "warning"}
    assert states(one).items() >= {**expected, "project-budgets": "critical"}.items()
    write(one.hermes_home / "config.yaml", "a: [")
    assert states(one) == {"settings": "critical"}


def test_the_real_gateway_is_seen_up_and_down(host):
    add_platform(host)
    with Gateway(host):
        assert states(host)["gateway"] == "ok"
    assert states(host)["gateway"] == "skipped"
    schedule_job(host)
    assert states(host)["gateway"] == "critical"


def test_cron_jobs_their_output_and_the_last_sync(one):
    schedule_job(one, last_status="ok")
    output = write(one.hermes_home / "cron/output/abc/run.md")
    with file_lock(one.hermes_home / "gateway.lock"):
        assert (
            states(one).items() >= {"gateway": "ok", "cron-jobs": "ok", "cron-output": "ok", "last-sync": "ok"}.items()
        )
    os.utime(output, (0, time.time() - 27 * 3600))
    age(next(one.state.glob("runs/*")), 27, "succeeded")
    for fields in ({"enabled": False}, {"last_status": "error"}, {"script": "another.py"}):
        schedule_job(one, **fields)
        assert states(one)["cron-jobs"] == "warning"
    schedule_job(one)
    assert states(one).items() >= {"cron-output": "warning", "last-sync": "warning"}.items()
    write(one.hermes_home / "cron/jobs.json", "{")
    assert states(one)["cron-jobs"] == "critical"


@pytest.mark.parametrize(("share", "status"), [(0.9, "ok"), (0.92, "warning"), (1, "warning"), (1.01, "critical")])
@pytest.mark.parametrize(("file", "limit"), [("MEMORY.md", 2200), ("USER.md", 1375), ("projects/shop.json", 2500)])
def test_budgets(machine, file, limit, share, status):
    (machine.bin / "hermes").unlink()
    text = "性" * int(limit * share)
    write(machine.memories / file, text if file.endswith(".md") else json.dumps([text]))
    assert states(machine)["hermes-budgets" if file.endswith(".md") else "project-budgets"] == status


@pytest.mark.parametrize(("used", "status"), [(80, "ok"), (81, "warning"), (91, "critical")])
def test_the_disk(one, disk, used, status):
    disk.used, disk.free = used, 100 - used
    assert states(one)["disk"] == status


def test_drift_topics_the_snapshot_and_sizes(one):
    assert (
        states(one).items()
        >= {"drift": "ok", "topics": "skipped", "snapshot": "skipped", "claude-size": "skipped"}.items()
    )
    one.auto_memory({"MEMORY.md": "Index.", "feedback_a.md": "A."})
    assert states(one).items() >= {"drift": "warning", "topics": "warning", "snapshot": "warning"}.items()
    one.sync()
    assert states(one).items() >= {"drift": "ok", "topics": "ok", "snapshot": "ok", "claude-size": "info"}.items()


def test_unpushed_commits_here_in_watched_repositories_and_in_submodules(team, one):
    watched = one.clone(team.remote, "watched")
    one.settings(watch=["~/watched"])
    for folder in (one.repo, watched):
        one.git(folder, "-c", "protocol.file.allow=always", "submodule", "add", team.remote, "sub")
    names = ("unpushed", "watched", "submodules", "watched-submodules")
    for number in range(5):
        one.commit(one.repo, {"file": str(number)})
    assert [states(one)[name] for name in names] == ["ok"] * 4
    for folder in (one.repo, watched, one.repo / "sub", watched / "sub"):
        one.commit(folder, {"file": "more"})
    assert [states(one)[name] for name in names] == ["warning"] * 4


def test_markdown_keeps_a_name_as_text(one):
    shutil.rmtree(one.project("a|<b>"))
    assert 'Pool "a\\|\\<b\\>" has lost' in one.pools("doctor", "--markdown", status=1).out
