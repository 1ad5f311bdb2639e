"""`check`, against real repositories."""

import json
import shutil

import pytest

from hermes_pools.base.git import Git
from tests.harness.machine import write
from tests.harness.shop import FILES, Shop


@pytest.fixture
def shop(machine):
    return Shop(machine)


def test_it_flags_what_was_there_and_is_gone_and_nothing_else(shop):
    shop.commit({"dist/app.js": "built", "web/util.js": "a", "util.js": "b", "Notes.md": "c", "docs/My Notes.md": "d"})
    shop.commit({"Makefile": "test:\n", "package.json": '{"scripts": {"dev": "true"}}'})
    shop.remove("src/tax.py", "legacy", "dist", "util.js", "Notes.md")
    stale = ["Rates: src/tax.py:12.", "See tax.py!", "Avoid legacy/.", "Deploy with make ship.", "Run `npm run lint`."]
    stale += ["Open ~/code/shop/legacy/deep", "税率在src/tax.py里。", "./util.js is old"]
    fine = ["Tea and/or coffee, v1.2.3, Node.js", "https://example.com/src/tax.py", "Serve dist/app.js from dist/"]
    fine += ["util.js has it", "make test, make sure, npm run dev, npm run other", "src/cart.py", "../src/tax.py"]
    fine += ["Read `docs/My Notes.md`", "--output=x/y :(top)a/b :!src/*.py make -C --all x"]
    shop.add(*stale, *fine)
    assert shop.check() == dict.fromkeys(stale)
    assert len(shop.notes()) == len(stale)
    assert "the make target ship is gone" in shop.pools("check", status=1).out


def test_a_path_may_start_at_the_projects_root(shop):
    shop.commit({"src/glaze/a.py": "a", "etc/passwd": "b", "health/a.py": "c"})
    stale = ["Glazes are in `/src/glaze/`.", "Avoid /legacy/", "Rates: /src/tax.py:3"]
    shop.add(*stale, "Users are in /etc/passwd.", "GET /health answers 200.", "Logs: /srv/shop/log/", "/src/cart.py")
    shop.rename("src/tax.py", "lib/vat.py")
    shop.remove("src/glaze", "legacy", "etc", "health")
    assert len(shop.notes()) == len(stale)
    assert shop.check() == {stale[0]: None, stale[1]: None, stale[2]: "Rates: /lib/vat.py:3"}


def test_what_is_only_an_example_is_not_flagged(shop):
    shop.remove("src/tax.py", "legacy")
    examples = [
        "Name modules by a noun, e.g. `src/cart.py`, `src/tax.py` or legacy/.",
        "Keep names short, such as tax.py.",
        "Use names like `src/tax.py`.",
        "For example, write src/tax.py first.",
        "Give whole paths.\n**Example:**\n\n```sh\ncat a.py\ncat src/tax.py\n```",
        "Examples:\n- src/cart.py\n- /src/tax.py",
        "模块名要短，例如 src/tax.py。",
    ]
    stale = [
        "Old code (e.g. a.py) is in legacy/.",
        "Helpers, such as a.py, live in legacy/.",
        "Be brief, for example in names. Rates are in src/tax.py.",
        "See src/tax.py for an example.",
        "It looks like the bug is in src/tax.py.",
        "Run:\n```sh\npython src/tax.py\n```",
    ]
    shop.add(*examples, *stale)
    assert shop.check() == dict.fromkeys(stale)


def test_fix_corrects_pool_and_archive_as_one_change(shop, machine):
    shop.add("Rates are in src/tax.py:12.", "Carts: src/cart.py")
    shop.pools("add", "--private", "Zebulon owns legacy/one.py")
    shop.pools("add", "--archive", "Avoid legacy/ and tax.py")
    before = machine.texts("shop")
    shop.rename("src/tax.py", "src/vat.py")
    shop.rename("src/vat.py", "money/rates.py")
    shop.commit({"src/vat.py": "another file"})
    shop.rename("legacy", "old")
    shop.rename("old", "attic/code")
    shop.remove("src/cart.py")
    assert "Corrected: Rates are in money/rates.py:12." in shop.pools("check", status=1).out

    result = shop.pools("check", "--fix", "--json", status=1).json
    assert [each["text"] for each in result["findings"]] == ["Carts: src/cart.py"]
    entries = shop.pools("show", "--json").json["entries"]
    assert [(each["text"], each["private"]) for each in entries] == [
        ("Rates are in money/rates.py:12.", False),
        ("Carts: src/cart.py", False),
        ("Zebulon owns attic/code/one.py", True),
    ]
    assert "Avoid attic/code/ and rates.py" in (result["fixed"][-1]["corrected"])
    shop.pools("undo")
    assert machine.texts("shop") == before
    assert len(shop.check()) == 4


def test_a_correction_keeps_the_spelling(shop):
    shop.commit({"docs/Größe 1.md": "sizes\n" * 9, "-rf/:(top)[a].py": "odd\n" * 9})
    shop.add("./src/tax.py", r"src\tax.py", "~/code/shop/src/tax.py", "`docs/Gro\u0308ße 1.md`", "-rf/")
    shop.add("src/tax.py became lib/vat.py")
    shop.rename("src/tax.py", "lib/vat.py")
    shop.rename("docs/Größe 1.md", "docs/Maße 2.md")
    shop.rename("-rf", "odd")
    corrected = ["./lib/vat.py", r"lib\vat.py", "~/code/shop/lib/vat.py", "`docs/Maße 2.md`", "odd/", None]
    assert list(shop.check().values()) == corrected


def test_a_new_name_with_spaces_stays_one_path(shop):
    shop.add("Rates: src/tax.py:12", "Run `cat src/tax.py`", "See `src/tax.py`", "See tax.py")
    shop.rename("src/tax.py", "src/tax rates.py")
    shop.pools("check", "--fix")
    shop.remove("src/tax rates.py")
    corrected = [r"Rates: src/tax\ rates.py:12", r"Run `cat src/tax\ rates.py`", "See `src/tax rates.py`"]
    assert list(shop.check()) == [*corrected, r"See tax\ rates.py"]


def test_a_folder_whose_files_were_scattered_was_not_renamed(shop):
    shop.add("Avoid legacy/")
    shop.remove("legacy/deep")
    shop.rename("legacy/one.py", "src/one.py")
    assert shop.check() == {"Avoid legacy/": None}


def test_a_correction_that_cannot_be_made_holds_no_other_back(shop, machine):
    shop.add("A src/tax.py", "A src/t.py", "B src/tax.py", "C src/cart.py")
    machine.configure(memory={"project_max_chars": 60})
    shop.rename("src/tax.py", "src/t.py")
    shop.rename("src/cart.py", "src/a_much_longer_name_for_the_cart.py")
    out = shop.pools("check", "--fix", status=1).out
    assert "Not fixed: Another entry" in out and 'Not fixed: Pool "shop" is at' in out
    assert machine.texts("shop") == ["A src/tax.py", "A src/t.py", "B src/t.py", "C src/cart.py"]


def test_uncommitted_changes_count(shop):
    (shop.folder / "src/cart.py").unlink()
    shop.git("mv", "src/tax.py", "src/vat.py")
    (shop.folder / "legacy/one.py").rename(shop.folder / "one.py")
    shop.add("src/cart.py", "src/tax.py", "See one.py")
    assert shop.check() == {"src/cart.py": None, "src/tax.py": "src/vat.py"}


def test_targets_in_other_makefiles(shop):
    shop.commit({"Makefile": "include mk/*.mk\nship:\nfmt:\n", "mk/a.mk": "seed:\n", "docs/Makefile": "html:\n"})
    moved = {"Makefile": "include mk/*.mk\n-include $(DEPS)\nALL = fmt\n$(ALL):\n", "mk/a.mk": "ship:\n"}
    shop.commit({**moved, "docs/Makefile": "pdf:\n", "package.json": "<<<<<<< in a merge"})
    shop.add("make ship", "make fmt", "make seed", "make -C docs html", "make html", "npm run lint")
    assert list(shop.check()) == ["make seed", "make -C docs html"]


def test_a_project_in_a_monorepo_is_checked_against_its_own_folder(machine):
    files = {f"apps/web/{name}": text for name, text in FILES.items()}
    root = machine.repository("code/all", files={**files, "top/a.py": "a", "apps/api/cart.py": "b"})
    web = Shop(machine, root / "apps/web")
    web.rename("src/tax.py", "src/vat.py")
    web.remove("../../top", "src/cart.py", "Makefile")
    web.add("src/tax.py", "apps/web/src/tax.py", "top/a.py", "See cart.py", "make ship")
    renamed = {"src/tax.py": "src/vat.py", "apps/web/src/tax.py": "apps/web/src/vat.py"}
    assert web.check() == {**renamed, "See cart.py": None, "make ship": None}


def test_a_worktree_is_checked_from_inside_it(shop, machine):
    shop.commit({".hermes-project": ""})
    shop.add("src/tax.py")
    tree = machine.home / "tree"
    shop.git("worktree", "add", "-q", tree)
    machine.git(tree, "rm", "-q", "src/tax.py")
    assert shop.check(cwd=tree) == {"src/tax.py": None}
    assert shop.check() == {} and shop.notes() == []


def test_what_is_not_checked_out_is_not_gone(shop):
    shop.add("legacy/one.py", "See two.py")
    shop.git("sparse-checkout", "set", "src")
    assert not (shop.folder / "legacy").exists()
    assert shop.check() == {} and shop.notes() == []


def test_a_shallow_clone_finds_more_once_it_is_deepened(machine):
    origin = machine.repository("origin", files=FILES)
    machine.git(origin, "rm", "-q", "src/tax.py")
    machine.git(origin, "commit", "-qm", "gone")
    machine.git(machine.home, "clone", "-q", "--depth=1", origin.as_uri(), "shop")
    shop = Shop(machine, machine.home / "shop")
    shop.add("src/tax.py")
    assert shop.check() == {}
    shop.git("fetch", "-q", "--unshallow")
    assert shop.check() == {"src/tax.py": None}


def test_what_came_and_went_since_the_last_check_is_found(shop):
    shop.add("src/new.py", "make new")
    assert shop.check() == {}
    shop.commit({"Makefile": "new:\n"})
    shop.commit({"Makefile": "old:\n"})
    assert list(shop.check()) == ["make new"]
    shop.pools("remove", "make new")
    shop.commit({"src/new.py": "new"})
    shop.remove("src/new.py")
    assert list(shop.check()) == ["src/new.py"]


def test_outside_a_project_it_checks_all_and_says_which_it_cannot(shop, machine):
    shop.add("src/tax.py")
    shop.remove("src/tax.py")
    machine.project("plain", "src/a.py")
    shutil.rmtree(machine.project("lost", "src/a.py"))
    machine.git(machine.project("new", "src/a.py and make x"), "init", "-q")
    out = machine.pools("check", status=1).out
    assert "plain: not checked, as ~/code/plain is not in a git repository." in out
    assert "lost: not checked, as its folder ~/code/lost is missing." in out
    assert "new: checked 1 entry" in out and "shop: 1 of 1 entry may be out of date." in out
    assert "it has no folder" in machine.pools("check", "--project", "global").out
    assert "Cannot run git" in machine.pools("check", status=2, PATH="/nowhere").err
    found = machine.pools("doctor", "--json", status=None, PATH="/usr/bin").json["checks"]
    assert [each["message"] for each in found if each["check"] == "stale-facts"] == [
        '1 entry of "shop" may be out of date'
    ]


def test_more_entries_mean_no_more_calls_of_git(shop, machine, mocker):
    shop.commit({f"old/{number}.py": f"{number}\n" for number in range(30)})
    shop.rename("old", "new")
    spy, calls = mocker.spy(Git, "attempt"), []
    for count in (1, 30):
        entries = [f"old/{number}.py, a/b{number}, make t{number}" for number in range(count)]
        write(machine.memories / "projects/shop.json", json.dumps(entries))
        spy.reset_mock()
        assert len(shop.check()) == count
        calls.append(spy.call_count)
    assert calls[0] == calls[1]


def test_a_pattern_follows_a_rename_or_is_flagged(shop, machine):
    for text, pattern in (("Round half up.", "src/tax.py"), ("Frozen.", "legacy/**/*.py"), ("No SQL here.", "*.sql")):
        shop.pools("add", text, "--path", pattern)
    shop.rename("src/tax.py", "src/vat.py")
    shop.remove("legacy")
    assert shop.check().keys() == {"Round half up.", "Frozen."}
    shop.pools("check", "--fix", status=1)
    assert shop.check().keys() == {"Frozen."}
    assert "Round half up." in shop.pools("why", "--file", "src/vat.py").out


def test_a_name_that_something_still_answers_to_is_not_flagged(shop):
    shop.commit({"cmd/main.go": "a", "api/routes.py": "b", "lib/util": "c", "web/Makefile": "ship:\n"})
    shop.commit({"internal/cmd/run.go": "d", "app/api/routes.py": "e", "lib/util.ts": "f", "Makefile": "test:\n"})
    shop.commit({"package.json": '{"devDependencies": {"lint": "1"}}'})
    shop.remove("cmd", "api", "lib/util", "src/tax.py")
    shop.add("Flags are parsed in `cmd`.", "See api/routes.py.", "Import lib/util.", "Run make ship.", "Run yarn lint.")
    shop.add("src/tax.py was removed in March.")
    stale = ["See ./api/routes.py first.", "The cart was renamed. Rates are in src/tax.py."]
    shop.add(*stale)
    assert shop.check() == dict.fromkeys(stale)
    assert len(shop.notes()) == len(stale)
