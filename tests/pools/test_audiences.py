"""Who a fact is for: giving, changing, showing and keeping an audience on one machine."""

import json

import pytest

from hermes_pools.manage.entries import write as write_as
from hermes_pools.pools.actor import agent
from hermes_pools.pools.operations import Operation
from tests.agents.callers import Tools, hook, share_global
from tests.harness.machine import write
from tests.harness.model import memory

SHIP, RAISE, VAULT = "Deploy with make ship.", "Quenby has asked for a raise.", "The vault is behind the zorblatt."


@pytest.fixture
def shop(machine):
    folder = machine.project("shop", SHIP)
    machine.pools("add", "--audience", "me", RAISE, cwd=folder)
    machine.pools("add", "--audience", "Private", VAULT, cwd=folder)
    return folder


def audiences(machine, pool="shop"):
    shown = machine.pools("show", "--project", pool, "--all", "--json").json
    return {entry["text"]: entry.get("audience", "team") for entry in (*shown["entries"], *shown.get("archive", []))}


def test_an_entry_is_stored_with_one_audience_and_its_origin(machine, shop):
    stored = json.loads((machine.memories / "projects/shop.json").read_text())
    marks = [
        {key: entry[key] for key in entry.keys() - {"id", "text", "created", "updated"}} for entry in stored["entries"]
    ]
    assert marks == [
        {},
        {"audience": "me", "audience_origin": "choice"},
        {"audience": "private", "audience_origin": "choice"},
    ]
    assert stored["version"] == 2  # A release that would look for `private` stops here.
    assert [entry["private"] for entry in machine.pools("show", "shop", "--json").json["entries"]] == [
        False,
        True,
        True,
    ]


MARKS = [
    ({"private": False, "for_me": True}, "team", None),
    ({"private": True}, "private", "choice"),
    ({"Private": "yes"}, "private", "choice"),
    ({"private": True, "for_me": True}, "me", "choice"),
    ({"private": True, "private_by_inference": True}, "private", "words"),
    ({"private": True, "private_by_inference": True, "for_me": True, "audience_by_default": True}, "me", "setting"),
    ({"audience": "private"}, "private", "choice"),
    ({"Audience": " Me ", "private": False}, "me", "choice"),
    ({"audience": "team", "private": True}, "private", "choice"),
    ({"audience": "me", "private": True}, "private", "choice"),
    ({"audience": "me", "audience_origin": "words", "private": True}, "me", "words"),
    ({"audience": None}, "team", None),
    ({"audience": "privat"}, "me", "setting"),
]


@pytest.mark.parametrize(("marks", "audience", "origin"), MARKS, ids=str)
@pytest.mark.parametrize("way", ["stored", "imported"])
def test_every_way_to_mark_an_entry_reads_as_one_audience(machine, marks, audience, origin, way):
    folder = machine.project("shop")
    pool = json.dumps({"version": 1, "entries": [{"text": RAISE, **marks}]})
    if way == "stored":
        write(machine.memories / "projects/shop.json", pool)
    else:
        machine.pools("import", write(machine.home / "pool.json", pool), "--apply", cwd=folder)
    machine.pools("add", SHIP, cwd=folder)
    entry = machine.pools("show", "--json", cwd=folder).json["entries"][0]
    assert (entry.get("audience", "team"), entry.get("audience_origin")) == (audience, origin)
    assert entry["private"] == (audience != "team")


def test_a_key_of_the_users_own_named_audience_keeps_its_value(machine):
    write(machine.memories / "projects/shop.json", json.dumps([{"text": SHIP, "audience": ["testers"]}]))
    machine.pools("add", "--project", "shop", RAISE)
    assert machine.pools("show", "shop", "--json").json["entries"][0]["audience_note"] == ["testers"]


@pytest.mark.parametrize("arguments", [["show"], ["search", "raise"], ["log"], ["triage"]])
def test_every_listing_shows_it(machine, shop, arguments):
    machine.pools("add", "--global", "--audience", "me", RAISE)
    assert f"[for me] {RAISE}" in machine.pools(*arguments, cwd=shop).out


def test_another_agent_gets_facts_for_me_and_no_private_ones(machine, shop):
    assert [text in hook(machine, shop) for text in (SHIP, RAISE, VAULT)] == [True, True, False]
    assert Tools(machine, shop).list()["audiences"] == {RAISE: "me"}
    assert [each["audience"] for each in Tools(machine, shop).search("raise vault")["matches"]] == ["me"]


@pytest.mark.parametrize("old", ["team", "me", "private"])
@pytest.mark.parametrize("new", ["team", "me", "private"])
def test_the_user_changes_it_either_way_and_can_undo_that(machine, shop, old, new):
    text = {"team": SHIP, "me": RAISE, "private": VAULT}[old]
    machine.pools("audience", new, text, cwd=shop)
    machine.pools("confirm", text, cwd=shop)
    assert audiences(machine)[text] == new
    for change in machine.pools("log", "--json").json["changes"]:
        if change["action"] == "audience":
            machine.pools("undo", change["id"])
    assert audiences(machine)[text] == old


def test_an_unknown_audience_is_refused_with_the_right_ones(machine, shop):
    assert "'team', 'me', 'private'" in machine.pools("audience", "us", SHIP, cwd=shop, status=2).err
    assert '"team", "me" or "private"' in Tools(machine, shop).add("A fact.", audience="us")["error"]


def test_a_text_takes_the_narrowest_audience_of_the_words_that_it_takes_over(machine, shop):
    assert "is for me, since" in machine.pools("add", "Talk to Quenby first.", cwd=shop).out
    machine.pools("add", "--audience", "me", "Quenby knows of the zorblatt.", cwd=shop)
    assert list(audiences(machine).values())[3:] == ["me", "private"]


@pytest.mark.parametrize(
    ("call", "audience"),
    [
        ({"audience": "me"}, "me"),
        ({"private": True}, "private"),
        ({"private": "true", "audience": "team"}, "private"),
        ({"audience": None, "private": None}, "team"),
        ({"audience": "", "private": False}, "team"),
    ],
)
def test_a_model_gives_it_with_an_add_also_at_the_top_of_a_batch(machine, shop, call, audience):
    tools = Tools(machine, shop)
    assert tools.add("Rent is due.", **call)["success"]
    assert tools.write(operations=[{"action": "add", "content": "Plovers nest early."}], **call)["success"]
    assert list(audiences(machine).values())[3:] == [audience] * 2


def test_a_model_may_narrow_an_audience_and_never_widens_one(machine, shop):
    tools = Tools(machine, shop)
    assert tools.write(action="replace", old_text="ship", audience="me")["audience"] == "me"
    assert "only the user" in tools.write(action="replace", old_text="raise", audience="team")["error"]
    assert tools.add(RAISE, audience="team")["audience"] == "me"
    assert audiences(machine) == {SHIP: "me", RAISE: "me", VAULT: "private"}


def test_a_refused_fact_keeps_its_audience_when_it_is_rescued(machine, shop):
    machine.configure(memory={"project_max_chars": 10})
    tools = Tools(machine, shop)
    for _ in range(4):
        tools.add("Rent is due.", audience="me")
    tools = Tools(machine, shop)
    for _ in range(4):
        tools.write(action="replace", old_text="raise", content="x" * 99)
    assert (audiences(machine)["Rent is due."], audiences(machine)["x" * 99]) == ("me", "me")


REWORDED = "Our senior developer would like to be paid more."


REFUSED_CALLS = {
    "batch": {"operations": [{"action": "remove", "old_text": "raise"}, {"action": "add", "content": REWORDED * 3}]},
    "replace": {"action": "replace", "old_text": "raise", "content": REWORDED * 3},
    "add": {"action": "add", "content": REWORDED * 3, "audience": "me"},
}


@pytest.mark.parametrize("call", REFUSED_CALLS)
@pytest.mark.parametrize("retry", ["in the archive", "shorter", "after another fact", "a fourth try"])
def test_a_refused_text_has_the_audience_of_what_its_call_would_have_dropped(machine, shop, call, retry):
    machine.configure(memory={"project_max_chars": 140})
    tools = Tools(machine, shop)
    text = REWORDED * 3
    assert not tools.write(**REFUSED_CALLS[call])["success"]
    if retry == "a fourth try":
        for _ in range(3):
            tools.write(**REFUSED_CALLS[call])
    elif retry == "shorter":
        text = "Our developer wants more."
        assert tools.write(action="replace", old_text="ship", content="Ship.")["success"]
        assert tools.add(text)["success"]
        assert audiences(machine)["Ship."] == "team"
    else:
        if retry == "after another fact":
            tools.add("Plovers nest early.", archive=True)
        assert tools.add(text, archive=True, audience="team")["success"]
    assert audiences(machine)[text] == "me"
    tools.add("The port is 9090.", archive=True)
    assert audiences(machine)["The port is 9090."] == "team"


@pytest.mark.parametrize("archived", [False, True])
def test_a_rescued_replacement_is_as_private_as_any_entry_that_it_may_have_meant(machine, shop, archived):
    machine.pools("add", "Quenby likes tea.", cwd=shop)
    if archived:
        machine.pools("archive", "likes tea", "raise", cwd=shop)
    tools = Tools(machine, shop)
    for _ in range(4):
        tools.write(action="replace", old_text="Quenby", content=REWORDED)
    assert audiences(machine)[REWORDED] == "me"


def test_a_change_of_topic_in_a_refused_batch_neither_stops_the_rescue_nor_narrows_it(machine, shop):
    tools = Tools(machine, shop)
    batch = [
        {"action": "replace", "old_text": "nonesuch", "content": "The port is 9090."},
        {"action": "replace", "old_text": "raise", "topic": "people"},
    ]
    assert [tools.write(operations=batch) for _ in range(4)][-1]["archived"]
    assert audiences(machine)["The port is 9090."] == "team"


@pytest.mark.parametrize("settings", [{"audience": "me"}, {"projects": {"blog": {"audience": " Me"}}}])
def test_the_default_is_for_new_facts_alone_and_makes_no_words_private(machine, settings):
    blog, _ = machine.project("blog", SHIP), machine.project("wiki", RAISE)
    machine.configure(memory=settings)
    for text in (SHIP, RAISE):
        assert "words of a private" not in machine.pools("add", text, cwd=blog).out
    machine.pools("add", "--audience", "team", "Quenby writes the posts.", cwd=blog)
    machine.pools("import", write(machine.home / "notes.md", "- Plovers nest early.\n"), "--apply", cwd=blog)
    assert list(audiences(machine, "blog").values()) == ["team", "me", "team", "me"]
    assert audiences(machine, "wiki") == {RAISE: "team"}


def test_a_default_that_cannot_be_read_keeps_facts_from_the_team(machine):
    machine.configure(memory={"audience": "mee"})
    assert "memory.audience" in machine.pools("add", "--global", SHIP).err
    assert audiences(machine, "global") == {SHIP: "me"}


@pytest.mark.parametrize("form", ["--markdown", "--json"])
def test_an_export_keeps_each_audience_and_import_widens_none(machine, shop, tmp_path, form):
    machine.configure(memory={"audience": "me"})
    machine.pools("add", "Plovers nest early.", cwd=shop)
    exported = machine.pools("show", "--all", form, cwd=shop).out
    other = type(machine)(tmp_path / "other")
    other.project("shop")
    other.pools("import", write(other.home / "export", exported), "--project", "shop", "--audience", "team", "--apply")

    def entries(where):
        return [{**each, "id": ""} for each in where.pools("show", "shop", "--json").json["entries"]]

    assert entries(other) == entries(machine)


def test_edit_shows_an_audience_and_keeps_it_through_a_rewording(machine, shop):
    said = machine.pools("edit", cwd=shop, EDITOR="sed -i.bak s/raise/bonus/").out
    assert "[for me] Quenby has asked for a bonus." in said
    [draft] = (machine.state / "drafts").iterdir()
    assert f"\n§\n#§ audience: me\n{RAISE}" in draft.read_text()


def test_it_outlasts_archiving_moving_renaming_deleting_and_a_restored_file(machine, shop):
    machine.project("blog")
    for arguments in ("archive raise", "move raise --to blog", "rename blog news", "delete news", "undo"):
        machine.pools(*arguments.split(), cwd=shop)
    assert audiences(machine, "news") == {RAISE: "me"}
    write(machine.memories / "projects/archive/news.json", json.dumps([RAISE]))
    assert audiences(machine, "news") == {RAISE: "me"}


def test_global_entries_have_one_too(machine, shop):
    share_global(machine)
    Tools(machine, shop).add("Rent is due.", target="memory", audience="me")
    machine.pools("add", "--global", "--private", "Plovers nest early.")
    assert Tools(machine, shop).list(target="memory")["entries"] == ["Rent is due."]


def test_hermes_writes_a_global_text_with_the_audience_that_the_model_or_the_setting_gave(host):
    host.write_global(SHIP)
    host.configure(memory={"audience": "private"})
    calls = [
        memory(action="add", target="memory", content=RAISE, audience="me"),
        memory(action="add", target="user", content="Plovers nest early."),
        memory(action="add", target="memory", content="Rent is due.", audience="team"),
        memory(action="replace", target="memory", old_text="ship", private=True),
    ]
    script = host.chat(host.project("shop"), *calls)
    assert [result["success"] for result in script.results] == [True] * 4
    assert "remarks about people, pay or plans" in json.dumps(script.requests[0]["tools"])
    assert audiences(host, "global") == {SHIP: "private", RAISE: "me", "Rent is due.": "team"}
    assert audiences(host, "user") == {"Plovers nest early.": "private"}


def test_the_model_is_told_when_a_text_that_hermes_writes_takes_a_private_entrys_words(host):
    host.pools("add", "--global", "--private", RAISE)
    calls = [memory(action="add", target="memory", content=text) for text in (SHIP, "Talk to Quenby first.")]
    plain, narrowed = host.chat(host.folder("elsewhere"), *calls).results
    assert ("audience team" in plain["message"], "audience team" in narrowed["message"]) == (False, True)
    assert audiences(host, "global")["Talk to Quenby first."] == "private"


def test_a_global_text_that_waits_in_hermes_own_queue_has_its_audience_once_it_is_written(host):
    host.configure(memory={"write_approval": True})
    script = host.model.script(memory(action="add", target="memory", content=RAISE, audience="me"))
    host.hermes("-z", script.prompt, "-t", "memory", cwd=host.project("shop"))  # `chat` would ask, and wait a minute.
    assert script.results[0]["staged"]
    assert audiences(host, "global") == {}
    host.write_global(RAISE)
    assert audiences(host, "global") == {RAISE: "me"}


@pytest.mark.parametrize("is_narrowed_later", [False, True])
def test_undoing_a_replacement_takes_back_only_the_audience_that_came_with_it(machine, is_narrowed_later):
    shop = machine.project("shop", "The port is 8080.")
    replacement = Operation("replace", "Ask the operator.", "8080", None if is_narrowed_later else "private")
    with machine.profile() as profile:
        change = write_as(profile, agent("hermes", "shop"), "shop", [replacement]).change
    if is_narrowed_later:
        machine.pools("audience", "private", "operator", cwd=shop)
    machine.pools("undo", change.id)
    [entry] = machine.pools("show", "shop", "--json").json["entries"]
    assert (entry["text"], entry["private"]) == ("The port is 8080.", is_narrowed_later)
