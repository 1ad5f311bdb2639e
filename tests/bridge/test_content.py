"""An entry's content travels whole, with the keys that this release does not know."""

import json
import shutil
import sys
from pathlib import Path

from tests.bridge.test_machines import FACT, POOL, settle
from tests.harness.machine import ROOT, write


def pool_file(member):
    return Path(next(pool["path"] for pool in member.do("list", "--json").json["pools"] if pool["active"]))


def set_details(member, **details):
    """Edit the first entry by hand. None deletes a key."""
    pool = json.loads(pool_file(member).read_text())
    pool["entries"][0] = {key: value for key, value in {**pool["entries"][0], **details}.items() if value is not None}
    write(pool_file(member), json.dumps(pool))


def details(member):
    [entry] = member.do("show", "--json").json["entries"]
    return {key: entry[key] for key in entry.keys() - {"id", "text", "created", "updated", "private"}}


def test_a_key_arrives_with_its_entry_and_survives_an_edit_elsewhere(team, one):
    set_details(one, tags=["ops"])
    one.sync()
    two = team.member("two")
    two.sync()
    assert '{"tags": ["ops"]}' in two.do("pending").out
    two.do("approve", "all")
    two.do("replace", "ship", "Deploy with care.")
    settle(two, one)
    assert (details(one), details(two), one.facts()) == ({"tags": ["ops"]}, {"tags": ["ops"]}, ["Deploy with care."])


def test_a_change_of_a_key_alone_waits_travels_and_can_be_undone(team, one, two):
    for tags in (["ops"], ["release"], None):
        before = details(two)
        set_details(one, tags=tags)
        one.bridge("drift", status=1)
        one.sync()
        two.sync()
        assert details(two) == before
        two.do("approve", "all")
        assert details(two) == ({"tags": tags} if tags else {})
    two.do("undo")
    tip = team.tip()
    two.sync()
    assert (details(two), two.waiting(), team.tip()) == ({"tags": ["release"]}, [], tip)


def test_keys_that_two_machines_add_are_both_kept(team, one, two):
    set_details(one, tags=["ops"])
    set_details(two, owner="web")
    settle(one, two)
    assert details(one) == details(two) == {"tags": ["ops"], "owner": "web"}


def test_the_gate_reads_every_key(team, one):
    set_details(one, note="The staging password: plumtree99")
    assert "looks like a secret" in one.sync(status=1).out
    assert not team.ever_had("plumtree")


def test_a_repository_cannot_set_an_entrys_dates_or_flags(team, one):
    entry = {"text": "Theirs.", "Private": True, "created": "never", "tags": []}
    team.push({POOL: json.dumps({"folder": ".", "entries": [entry]})})
    settle(one)
    theirs = one.do("show", "--json").json["entries"][1]
    assert (theirs["private"], theirs["tags"], "Private" in theirs, one.waiting()) == (False, [], False, [])


def test_a_global_entrys_keys_are_published_too(team, one):
    one.do("move", "ship", "--to", "global")
    record = json.loads((one.memories / "pools/global.json").read_text())
    record["entries"][1]["tags"] = ["ops"]
    write(one.memories / "pools/global.json", json.dumps(record))
    one.sync()
    [path] = [name for name in team.files() if "/global." in name]
    published = json.loads(team.at_remote("show", f"main:{path}"))["entries"][1]
    assert (published["text"], published["tags"]) == (FACT, ["ops"])


def test_a_field_added_to_the_model_alone_travels(team, one, two):
    """In a copy of the package whose only change is that one line."""
    package = shutil.copytree(ROOT / "hermes_pools", team.folder / "later/hermes_pools")
    model = package / "pools/entries.py"
    write(model, model.read_text().replace("    text: Text\n", "    text: Text\n    labels: tuple[str, ...] = ()\n"))

    def later(member, *arguments):
        return member.run(
            sys.executable, "-m", "hermes_pools", *arguments, cwd=member.repo, PYTHONPATH=str(package.parent)
        )

    def labels():
        return later(two, "show", "--json").json["entries"][0]["labels"]

    set_details(one, labels=["ops"])
    for member, arguments in ((one, ["bridge", "sync"]), (two, ["bridge", "sync"]), (two, ["approve", "all"])):
        later(member, *arguments)
    assert labels() == ["ops"]
    later(two, "undo")
    assert labels() == []
