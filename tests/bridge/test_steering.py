"""What a person is asked and told about a bridge, and how they change it."""

import json
import shutil
import tomllib

import pytest

from tests.harness.machine import PROGRAM, files_in, write
from tests.harness.stage import built_once
from tests.harness.team import BASICS, Member
from tests.harness.terminal import Terminal

FACT, LEAK = "Deploy with make ship.", "The staging password: plumtree99"


@built_once
def newcomer(team):
    """A machine with a project and no bridge."""
    member = Member(team.folder / "newcomer")
    member.repo = member.clone(team.remote, "shop")
    member.write_global(BASICS)
    member.do("init", "--no-marker")
    member.do("add", FACT)
    return member


def bridges(member):
    return member.pools("bridge", "list", "--json").json["bridges"]


def commit_as_another(member):
    member.in_repo("commit", "-q", "--allow-empty", "--author", "Mira Voss <mira@example.invalid>", "-m", "Work")
    member.in_repo("push", "-q")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answers", "pools"),
    [(("", ""), ["project"]), (("y", "y"), ["global", "project"]), (("n", "y"), ["global"]), (("n", "n"), [])],
)
def test_a_first_init_in_a_terminal_shows_what_would_leave_and_asks(team, newcomer, answers, pools):
    commit_as_another(newcomer)
    with Terminal(newcomer, PROGRAM, "bridge", "init", cwd=newcomer.repo) as terminal:
        terminal.wait_for("project memory?")
        assert all(text in terminal.text for text in (FACT, "Debian", "Mira Voss", "project alone"))
        assert bridges(newcomer) == []
        terminal.enter(answers[0])
        terminal.answer("global memory", answers[1])
        assert (terminal.finish() == 0) == bool(pools)
    assert [sorted(each["pools"]) for each in bridges(newcomer)] == ([pools] if pools else [])
    newcomer.pools("bridge", "sync", "--all")
    assert (team.ever_had(FACT), team.ever_had("Debian")) == ("project" in pools, "global" in pools)


@pytest.mark.slow
def test_leaving_the_question_unanswered_sets_nothing_up(newcomer):
    with Terminal(newcomer, PROGRAM, "bridge", "init", cwd=newcomer.repo) as terminal:
        terminal.wait_for("project memory?")
        terminal.end_input()
        assert terminal.finish() == 2
    assert (bridges(newcomer), "Traceback" in terminal.text) == ([], False)


@pytest.mark.slow
def test_setting_a_removed_bridge_up_again_asks_again(one):
    one.bridge("remove")
    with Terminal(one, PROGRAM, "bridge", "init", cwd=one.repo) as terminal:
        for question in ("project memory?", "global memory"):
            terminal.answer(question, "")
        assert terminal.finish() == 0
    assert bridges(one)[0]["pools"] == ["project"]


@pytest.mark.parametrize("is_shared", [True, False])
def test_without_a_terminal_the_defaults_stay_and_the_warning_comes_last(newcomer, is_shared):
    if is_shared:
        commit_as_another(newcomer)
    last = newcomer.bridge("init").out.splitlines()[-1]
    assert last.startswith("Warning: Global entries")
    assert ("Mira Voss" in last, "--pools project" in last) == (is_shared, is_shared)
    assert bridges(newcomer)[0]["pools"] == ["global", "project"]


def test_the_first_preview_warns_of_contact_details_and_holds_no_ordinary_word(newcomer):
    newcomer.project("docs")
    newcomer.pools("add", "--global", "Keep the docs short.")
    newcomer.do("add", "Write to mira.voss@quillonmail.net, or call +44 20 7946 0958.")
    said = newcomer.bridge("init").out
    assert all(text in said for text in ("email address", "phone number", "Keep the docs short."))
    assert "Held back" not in said


def test_list_shows_where_each_bridge_publishes_what(team, one):
    [listed] = bridges(one)
    assert (listed["repository"], listed["projects"], listed["synced"]) == (str(one.repo), ["shop"], None)
    one.sync()
    assert bridges(one)[0]["synced"]
    said = one.pools("bridge", "list").out
    assert all(text in said for text in ("~/shop", "origin/main", "global, project", str(team.folder)))


def test_list_does_not_show_a_password_in_the_remotes_address(newcomer):
    newcomer.in_repo("remote", "set-url", "origin", "https://mira:plumtree99@git.example.invalid/shop.git")
    said = newcomer.bridge("init", GIT_ALLOW_PROTOCOL="file").text
    said += newcomer.bridge("list", GIT_ALLOW_PROTOCOL="file").text
    assert ("git.example.invalid" in said, "plumtree" in said) == (True, False)
    assert not any(b"plumtree" in data for data in files_in(newcomer.state).values())


@pytest.mark.parametrize("how", ["from inside", "from a subfolder", "by path", "when it is gone"])
def test_remove_stops_the_bridge_and_leaves_memory_and_repository_alone(team, one, how):
    one.sync()
    tip = team.tip()
    one.pools("add", "--global", "Likes tea.")
    if how == "when it is gone":
        shutil.rmtree(one.repo)
        assert bridges(one)[0]["problem"]
    if how.startswith("from"):
        one.bridge("remove", cwd=one.repo if how == "from inside" else one.folder("shop/sub"))
    else:
        one.pools("bridge", "remove", "~/shop")
    assert "No repository is bridged" in one.pools("bridge", "list").out
    assert one.pools("bridge", "sync", "--all", "--quiet").text == ""
    assert (team.tip(), one.texts("shop")) == (tip, [FACT])


def test_remove_of_an_unknown_folder_removes_no_other_bridge(one):
    assert "bridge list" in one.bridge("remove", "nowhere", status=2).err
    assert len(bridges(one)) == 1


def test_pending_names_the_author_of_each_commit(team, one, two):
    for name, text in (("Mira Voss", "The port is 8080."), ("Jun Abara", '发布用 "make"。')):
        two.in_repo("config", "user.name", name)
        two.do("add", text)
        two.sync()
    one.sync()
    assert {each["edits"][0]["after"]: each["author"].partition(" <")[0] for each in one.waiting()} == {
        "The port is 8080.": "Mira Voss",
        '发布用 "make"。': "Jun Abara",
    }
    assert "Mira Voss" in one.pools("pending").out


def test_pending_names_who_removed_an_entry_and_not_who_wrote_it(team, one, two):
    two.in_repo("config", "user.name", "Mira Voss")
    two.do("remove", "make ship")
    two.sync()
    one.sync()
    assert [each["author"].partition(" <")[0] for each in one.waiting()] == ["Mira Voss"]


def test_a_held_entry_is_reported_once_and_with_the_reason_for_the_status(one):
    one.do("add", f"{LEAK}\nThe other password: quince1234")
    first = one.sync(status=1).out
    assert first.count("Held back") == 1
    assert "held back" in first.splitlines()[-1]
    assert "Held back" not in one.sync().out
    assert one.sync("--quiet").text == ""
    assert "Held back" in one.bridge("drift").out


@pytest.mark.parametrize("command", [("sync",), ("sync", "--quiet"), ("export",), ("drift", "--fix")], ids=" ".join)
def test_status_one_comes_with_its_reason(one, command):
    one.do("add", LEAK)
    assert "looks like a secret" in one.bridge(*command, status=1).text


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["LF", "CRLF"])
def test_comments_in_the_settings_survive_every_command(team, one, newline):
    second, path = one.clone(team.remote, "second"), one.state / "bridges.toml"
    text = (
        f'# 1 the top\nversion = 1\n\n# 2 the shop\n[[bridge]]\nrepository = "~/shop"  # 3 at work\nbranch = "main"\n'
        f'pools = ["project"]  # 4 no more\ndeny = [\n  "acme",  # 5 a client\n]\nallowed = [\n  # 6 none yet\n]\n\n'
        f'# 7 the second\n[[bridge]]\nrepository = "{second}"\nbranch = "main"  # 8 as usual\n# 9 the end\n'
    )
    write(path, text.replace("\n", newline))

    def settings(*numbers):
        saved = path.read_bytes().decode()
        assert [number for number in numbers if f"# {number} " not in saved] == [], saved
        assert saved.count("\n") == saved.count(newline)
        return tomllib.loads(saved).get("bridge", [])

    one.bridge("init", "--pools", "global,project", "--accept")
    assert settings(*range(1, 10))[0]["accept"] is True
    one.do("add", LEAK)
    one.bridge("allow", "staging")
    assert len(settings(*range(1, 10))[0]["allowed"]) == 1
    third = one.clone(team.remote, "third")
    one.bridge("init", cwd=third)
    assert len(settings(*range(1, 10))) == 3
    one.bridge("remove")
    assert [each["repository"] for each in settings(1, 7, 8, 9)] == [str(second), str(third)]
    for folder in (third, second):
        one.bridge("remove", folder)
    assert settings(1) == []
    one.bridge("init")
    assert len(settings(1)) == len(bridges(one)) == 1


def test_doctor_prints_what_needs_attention_and_one_summary(one):
    one.sync()
    (one.bin / "hermes").unlink()
    checks = one.pools("doctor", "--json", status=None).json["checks"]
    short, long = (one.pools("doctor", *flags, status=None).out for flags in ((), ("--verbose",)))
    assert {"ok"} < {each["status"] for each in checks}
    for each in checks:
        assert each["message"] in long
        assert (each["message"] in short) == (each["status"] in ("warning", "critical"))
    assert "--verbose" in short.splitlines()[-1]


@built_once
def fresh(team, one):
    """A machine with no MEMORY.md, and a clone of a hub that has three pools."""
    one.project("garden", "Water on Sundays.")
    one.project("ledger", "Close the books monthly.")
    one.bridge("init", "--pools", "all")
    one.sync()
    fresh = Member(team.folder / "fresh")
    fresh.repo = fresh.clone(team.remote, "hub")
    fresh.bridge("init", "--pools", "all")
    return fresh


def test_a_fresh_machine_syncs_a_hub_and_approves_all_its_pools(fresh):
    assert "Blocked" not in fresh.sync().text
    said = fresh.pools("approve", "all", status=2).err
    assert all(text in said for text in ("--project garden", "--project ledger", "--all-pools"))
    fresh.do("approve", "all", "--all-pools")
    assert (fresh.waiting(), fresh.texts("garden")) == ([], ["Water on Sundays."])


def test_approving_all_in_a_hubs_clone_names_the_pools_that_still_wait(fresh):
    fresh.sync()
    said = fresh.do("approve", "all", status=None).text
    assert all(text in said for text in ("garden", "ledger", "--all-pools"))


def test_a_missing_global_file_does_not_stop_a_projects_old_facts(team, one):
    (one.memories / "MEMORY.md").unlink()
    entries = [{"text": f"Fact {n}.", "created": "2020-01-01", "updated": "2020-01-01"} for n in range(7)]
    write(one.memories / "projects/shop.json", json.dumps(entries))
    quality = one.bridge("quality", "--json", status=2).json
    assert (quality["score"], quality["verdict"]) == (49, "block")
    one.sync()
    assert "Fact 6." in team.published()


def test_a_missing_global_file_still_counts_beside_a_pool_over_its_limit(team, one):
    (one.memories / "MEMORY.md").unlink()
    one.configure(memory={"project_max_chars": 5})
    assert "Blocked" in one.sync(status=2).err
    assert not team.ever_had(FACT)


@pytest.mark.slow
def test_thousands_of_waiting_changes_are_approved_under_a_processor_cap_and_undone_at_once(team, one, two):
    for member in (one, two):
        member.configure(memory={"project_max_chars": 500_000})
    write(one.memories / "projects/shop.json", json.dumps([FACT, *(f"Fact number {n}." for n in range(3000))]))
    one.sync()
    two.sync()
    two.run("sh", "-c", 'ulimit -t 15; exec "$@"', "sh", PROGRAM, "approve", "all", cwd=two.repo)
    assert len(two.facts()) == 3001
    two.do("undo")
    assert two.facts() == [FACT]
