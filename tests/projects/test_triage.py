import pytest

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
    "shop-web calls the api over gRPC.": None,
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
    "Shop calls shop-web over gRPC.": None,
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
    assert "11 facts would move to 7 projects" in shown
    assert memory.read_bytes() == before


def test_a_large_memory_moves_as_far_as_it_fits_and_is_undone_as_one(machine, projects):
    texts = [
        f"{('quillon', 'Nothing', 'shop-web')[number % 3]} fact {number} ".ljust(272, "x") for number in range(120)
    ]
    memory = machine.write_global(*texts)
    before = memory.read_bytes()
    assert len(before.decode()) == 32_997

    assert "global 1499% → 1274%; 18 facts moved to 2 projects" in machine.pools("triage", "--apply").out
    assert sorted(machine.texts("global") + machine.texts("quillon") + machine.texts("shop-web")) == sorted(texts)
    change = machine.pools("log", "--json").json["changes"][0]["id"]
    machine.pools("add", "--project", "quillon", "later")
    machine.pools("undo", change)
    assert memory.read_bytes() == before
    assert (machine.texts("quillon"), machine.texts("shop-web")) == (["later"], [])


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
            terminal.wait_for(prompt)
            terminal.type(answer)
        assert terminal.finish() == 0
    assert [machine.texts(name) for name in ("quillon", "shop", "api", "global")] == [
        ["quillon one"],
        ["quillon two"],
        ["The API key."],
        ["quillon three", "Prefers tabs."],
    ]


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
        terminal.wait_for("Register 1 project? [y/N]")
        terminal.type("y")
        assert terminal.finish() == 0
    assert (one / ".hermes-project").exists()
