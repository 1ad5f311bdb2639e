import pytest

from benchmarks.triage import SETS, measure
from hermes_pools.pools.actor import Actor, NotAllowed
from hermes_pools.pools.names import name_key
from hermes_pools.pools.store import read_pool
from hermes_pools.triage.proposals import preview
from tests.harness.machine import PROGRAM, files_in, write
from tests.harness.terminal import Terminal


@pytest.fixture
def projects(machine):
    for name in ("shop-web", "shop", "api", "quillon", "kiln", "新聞", "家庭記帳本", "docker"):
        machine.project(name)
    machine.pools(
        "init", "--name", "backend", machine.repository("work/srv", "git@example.invalid:acme/order-engine.git")
    )


CASES = {
    "shop-web uses pnpm.": "shop-web",
    "Quillon's tests need a running Redis.": "quillon",
    "The API key is in the vault.": None,
    "The api project deploys on Fridays.": "api",
    "api: listens on port 8080": "api",
    "Likes to shop on Sundays.": None,
    "Run make in ~/code/shop/tools first.": "shop",
    "Run make in ~/code/shopping first.": None,
    "Logs are in /var/log/quillon.": None,
    "order-engine needs Java 21.": "backend",
    "shop-web and quillon share a database.": None,
    "shop-web calls the API over gRPC.": "shop-web",
    "shop-web calls the api over gRPC.": "shop-web",
    "shop-web-v2 is a rewrite.": None,
    "Quillonite is a mineral.": None,
    "Owns a kiln, and fires the kiln on Sundays.": None,
    "Docker runs rootless here.": None,
    "All projects except quillon use ruff.": None,
    "quillon使用pnpm而不是npm": "quillon",
    "家庭記帳本的資料庫是SQLite": "家庭記帳本",
    "新聞專案每天早上六點部署": "新聞",
    "使用者每天早上看新聞": None,
    "Release steps:\n1. cd ~/code/shop-web\n2. make ship": "shop-web",
    "Prefers tabs.": None,
    "User prefers short answers.\nshop-web deploys with make ship.": None,
    "The machine is a Mac; shop-web uses pnpm.": None,
    "shop-web uses pnpm. User prefers tabs.": None,
    "Use uv for Python, not just in shop-web": None,
    "Use pnpm by default, but shop-web uses yarn": None,
    "Always run tests first (learned the hard way in shop-web).": None,
    "New projects should copy the lint config from ~/code/shop-web": None,
    "所有仓库都用pnpm，包括shop-web": None,
    "Shop calls shop-web over gRPC.": "shop",
    "In both shop-web and API, use pnpm": None,
    "User works at Quillon as an engineer.": None,
}


def test_only_sure_evidence_proposes_a_move_and_a_preview_moves_nothing(machine, projects):
    memory = machine.write_global(*CASES)
    before = memory.read_bytes()
    assert {each["text"]: each["project"] for each in machine.pools("triage", "--json").json["entries"]} == CASES
    shown = machine.pools("triage").out
    assert '-> backend, by its origin "order-engine"' in shown
    assert "stays: names several projects: shop-web, quillon" in shown
    assert "13 facts would move to 7 projects" in shown
    assert memory.read_bytes() == before


def archived(machine, project):
    with machine.profile() as profile:
        return [entry.text for entry in read_pool(profile, project).archived]


def proposed(machine, *flags):
    return {each["text"]: each["project"] for each in machine.pools("triage", "--json", *flags).json["entries"]}


def test_what_does_not_fit_goes_to_the_archive_as_the_preview_says_and_is_undone_as_one(machine, projects):
    texts = [
        f"{('quillon', 'Nothing', 'shop-web')[number % 3]} fact {number} ".ljust(272, "x") for number in range(120)
    ]
    memory = machine.write_global(*texts)
    before = memory.read_bytes()
    assert len(before.decode()) == 32_997

    shown, plan = machine.pools("triage").out, machine.pools("triage", "--json").json
    assert shown.count("to its archive, as the pool is full") == 62
    assert "quillon 0% → 98%, and 31 facts to its archive" in shown
    assert {pool["name"]: pool["to_archive"] for pool in plan["pools"]} == {"global": 0, "quillon": 31, "shop-web": 31}

    done = machine.pools("triage", "--apply", "--json").json
    assert done["pools"] == plan["pools"]
    assert sum(each["moved"] for each in done["entries"]) == 80
    assert machine.texts("global") == texts[1::3]
    assert machine.texts("quillon") + archived(machine, "quillon") == texts[0::3]
    in_archives = {*archived(machine, "quillon"), *archived(machine, "shop-web")}
    for report in (plan, done):
        assert {each["text"] for each in report["entries"] if each["to_archive"]} == in_archives

    machine.pools("add", "--project", "quillon", "later")
    machine.pools("undo", done["change"])
    assert memory.read_bytes() == before
    assert (machine.texts("quillon"), machine.texts("shop-web"), archived(machine, "quillon")) == (["later"], [], [])


@pytest.fixture
def tides(machine):
    everyones = {"Makefile": "test:\n", "src/main.py": "", "scripts/audit_fleet.sh": ""}
    own = {
        "Makefile": "test:\nseed-buoys:\nlint:\n",
        "src/tides/harmonics.py": "",
        "package.json": '{"scripts": {"build": "x", "draw:charts": "x"}}',
        "wrangler.toml": "",
    }
    for name, files in [("tide-watch", own), ("tide-admin", {"app/rosters.py": ""}), ("core", {})]:
        machine.pools("init", machine.repository(f"code/{name}", files=everyones | files))


TIDES = {
    "In tide-watch, keep generated files (e.g. the sitemap) out of git": "tide-watch",
    "tide-watch caches slow feeds, such as the buoys'": "tide-watch",
    "Keep generated files out of git (e.g. in tide-watch)": None,
    "Static sites such as tide-watch need no server": None,
    "Run make seed-buoys before the tests": "tide-watch",
    "The constants are in src/tides/harmonics.py": "tide-watch",
    "npm run draw:charts takes a minute": "tide-watch",
    "Run scripts/audit_fleet.sh monthly": None,
    "Run make lint and npm run build, and read wrangler.toml, README.md and src/": None,
    "Both app/rosters.py and src/tides/harmonics.py need Python 3.12": None,
    "In every project, add a target like make seed-buoys": None,
    "tide-watch copies its header from tide-admin": "tide-watch",
    "tide-watch and tide-admin share a host": None,
    "tide-watch uses pnpm. tide-admin uses yarn.": None,
    "PRs to acme/core need two reviews": "core",
    "Update @angular/core with ng update": None,
    "Tide Watch deploys on Mondays": "tide-watch",
    "The checkout at /Users/me/projects/tide-admin needs direnv": "tide-admin",
    "Hermes keeps its sessions in ~/code/tide-watch/.hermes": None,
}


def test_an_entry_moves_if_it_is_about_the_project_and_not_if_it_only_mentions_it(machine, tides):
    machine.write_global(*TIDES)
    assert proposed(machine) == TIDES
    shown = machine.pools("triage").out
    assert '-> tide-watch, by the make target "seed-buoys", which no other project has' in shown
    assert '-> tide-watch, by its name "tide-watch", which it leads with' in shown


@pytest.mark.slow
@pytest.mark.parametrize("folder", SETS, ids=lambda folder: folder.name)
def test_most_of_a_projects_entries_are_found_in_the_labelled_memories_and_few_moves_are_wrong(folder):
    result = measure(folder)
    assert len(result.missed) <= 0.2 * result.belonging, result.missed
    assert len(result.wrong) <= 0.02 * result.moves, result.wrong


def test_with_nothing_to_move_it_does_not_suggest_apply(machine, tides):
    machine.write_global("Prefers tabs.")
    shown = machine.pools("triage").out
    assert "There is nothing to move" in shown
    assert "--apply" not in shown


def test_a_projects_pool_and_archive_give_up_only_what_is_another_projects(machine, tides):
    staying = [
        "Copies its header from tide-admin",
        "tide-admin reads the feed of tide-watch",
        "Run make seed-buoys first",
        "Uses pnpm.",
    ]
    for text in [*staying, "tide-admin needs Node 22.", "Shifts are planned in app/rosters.py"]:
        machine.pools("add", "--project", "tide-watch", text)
    machine.pools("add", "--project", "tide-watch", "--archive", "tide-admin once ran on Heroku.")
    machine.pools("add", "--project", "tide-watch", "--path", "src/**", "tide-admin imports these files.")
    machine.write_global("tide-admin has a dark mode.")

    shown = machine.pools("triage", "--project", "tide-watch").out
    assert "to its archive, as it is archived now" in shown
    assert "triage --project tide-watch --apply" in shown
    assert "Uses pnpm." not in shown
    assert "3 facts moved to 1 project" in machine.pools("triage", "--project", "tide-watch", "--apply").out
    assert (machine.texts("tide-watch"), archived(machine, "tide-watch")) == (
        staying,
        ["tide-admin imports these files."],
    )
    assert machine.texts("tide-admin") == ["tide-admin needs Node 22.", "Shifts are planned in app/rosters.py"]
    assert archived(machine, "tide-admin") == ["tide-admin once ran on Heroku."]
    assert machine.texts("global") == ["tide-admin has a dark mode."]


def test_only_global_memory_and_projects_that_exist_are_triaged(machine, tides):
    assert 'Did you mean "tide-watch"?' in machine.pools("triage", "--project", "tide-wach", status=2).err
    assert "move TEXT --project user --to NAME" in machine.pools("triage", "--project", "user", status=2).err


def test_nothing_of_an_isolated_project_is_moved_into_another(machine, tides):
    machine.pools("config", "isolated", "true", "--project", "tide-admin")
    machine.pools("add", "--project", "tide-admin", "tide-watch is up for sale.")
    assert "tide-admin is isolated" in machine.pools("triage", "--project", "tide-admin", "--apply").out
    assert machine.texts("tide-watch") == []

    machine.write_global("tide-watch copies its header from tide-admin", "tide-admin needs Node 22.")
    assert list(proposed(machine).values()) == [None, "tide-admin"]


def test_an_actor_hears_nothing_of_a_project_that_is_hidden_from_it(machine, tides):
    machine.write_global("tide-admin needs Node 22.")
    actor = Actor("tool", hidden=frozenset([name_key("tide-admin")]))
    with machine.profile() as profile:
        seen = preview(profile, actor)
        with pytest.raises(NotAllowed):
            preview(profile, actor, "tide-admin")
    assert (list(seen.planned.after), seen.proposals[0].candidates) == (["global"], [])


def test_a_file_with_no_delimiter_is_not_moved_for_one_of_its_lines(machine, projects):
    machine.write_global("- quillon uses pnpm.\n- Prefers tabs.\n- The laptop runs Debian.")
    assert "may hold other facts" in machine.pools("triage", "--apply").out
    assert machine.texts("quillon") == []


def test_in_a_terminal_each_entry_can_be_accepted_redirected_or_skipped(machine, projects):
    machine.write_global("quillon one", "quillon two", "quillon three", "The API key.", "Prefers tabs.")
    with Terminal(machine, PROGRAM, "triage") as terminal:
        for prompt, answer in [
            ("[q]uit?", "e"),
            *[("finish >", each) for each in ("", "typo", "shop", "-", "api", ".")],
        ]:
            terminal.answer(prompt, answer)
        assert terminal.finish() == 0
    assert [machine.texts(name) for name in ("quillon", "shop", "api", "global")] == [
        ["quillon one"],
        ["quillon two"],
        ["The API key."],
        ["quillon three", "Prefers tabs."],
    ]


@pytest.mark.slow
@pytest.mark.parametrize(("names", "accept", "rest"), [((), "y", "a"), (("a", "y"), "+", "*")])
def test_the_review_shows_a_key_to_accept_one_and_a_key_to_accept_the_rest(machine, names, accept, rest):
    for name in ("quillon", *names):
        machine.project(name)
    machine.write_global("Prefers tabs.", "quillon one", "quillon two", "quillon three", "quillon four")
    with Terminal(machine, PROGRAM, "triage") as terminal:
        for prompt, answer in [
            ("[q]uit?", "e"),
            (f"{accept} or Enter: move to quillon, {rest}: accept all 4 left", accept),
            ("accept all 3 left", "-"),
            ("accept all 2 left", rest),
        ]:
            terminal.answer(prompt, answer)
        assert terminal.finish() == 0
    assert machine.texts("quillon") == ["quillon one", "quillon three", "quillon four"]
    assert machine.texts("global") == ["Prefers tabs.", "quillon two"]


@pytest.mark.slow
def test_the_review_offers_the_one_project_that_an_unsure_entry_may_mean(machine, projects):
    machine.write_global("The API key.")
    with Terminal(machine, PROGRAM, "triage") as terminal:
        for prompt, answer in [("Go through [e]ach, or [q]uit?", "e"), ("y: move to api, Enter: skip", "y")]:
            terminal.answer(prompt, answer)
        assert terminal.finish() == 0
    assert machine.texts("api") == ["The API key."]


@pytest.mark.parametrize(("flags", "writes_markers"), [((), True), (("--no-marker",), False)])
def test_scan_says_that_it_writes_markers_even_when_it_does_not_ask(machine, flags, writes_markers):
    one = machine.repository("code/one")
    shown = machine.pools("init", "--scan", "code", "--yes", *flags).out
    assert ("writes a marker, .hermes-project, into each folder" in shown) == writes_markers
    assert (one / ".hermes-project").exists() == writes_markers


def test_a_second_scan_tells_registered_projects_from_new_ones(machine):
    machine.pools("init", cwd=machine.repository("code/one"))
    machine.repository("code/two")
    assert (
        '~/code/one (already uses the pool "one")\n  ~/code/two\n'
        in machine.pools("init", "--scan", "code", status=1).out
    )


def test_scan_registers_repositories_and_plain_folders_but_no_dependencies(machine):
    for path in ("code/one", "code/group/two", "code/build", "code/site/node_modules/dep", "code/group/dist/copy"):
        machine.repository(path)
    machine.git(machine.home / "code/one", "worktree", "add", "../one-feature")
    for path in (
        "site/package.json",
        "group/Makefile",
        "site/sub/package.json",
        "notes/todo.txt",
        "group/tool/go.mod",
        ".cache/x/go.mod",
    ):
        write(machine.home / "code" / path)
    (machine.home / "code/loop").symlink_to(machine.home)
    before = files_in(machine.home / "code")

    assert "add --yes" in machine.pools("init", "--scan", "code", status=1).err
    assert len(machine.pools("list", "--json").json["pools"]) == 2
    for _ in range(2):
        assert "Registered 6 projects" in machine.pools("init", "--scan", "code", "--yes", "--no-marker").out
    names = [pool["name"] for pool in machine.pools("list", "--json").json["pools"][2:]]
    assert names == ["build", "notes", "one", "site", "tool", "two"]
    assert files_in(machine.home / "code") == before


def test_scan_asks_once_in_a_terminal(machine):
    one = machine.repository("code/one")
    with Terminal(machine, PROGRAM, "init", "--scan", "code") as terminal:
        terminal.wait_for("With --no-marker, it does not.")
        terminal.answer("Register 1 project? [y/N]", "y")
        assert terminal.finish() == 0
    assert (one / ".hermes-project").exists()
