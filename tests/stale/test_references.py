"""What a text names, and whether a folder has it."""

import pytest

from hermes_pools.stale.contents import Contents
from hermes_pools.stale.references import references_in
from tests.harness.saved import SAVED_AS


def named(text, kind):
    return [each.name for each in references_in(text) if each.kind == kind]


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("Rates are in src/tax.py.", ["src/tax.py"]),
        ("See (src/tax.py:12), **a.md** and [the guide](docs/b.md#top)!", ["src/tax.py", "a.md", "docs/b.md"]),
        ("Run tests/test_a.py::test_b --config=conf/x.toml", ["tests/test_a.py", "conf/x.toml"]),
        ("tax.py's twin is in legacy/, or old/*.py", ["tax.py", "legacy", "old"]),
        ("The `vendor` folder, the Dockerfile and .env", ["vendor", "Dockerfile", ".env"]),
        ("Pages: app/(shop)/[id]/page.tsx", ["app/(shop)/[id]/page.tsx"]),
        (r"Open src\tax.py or C:\shop\a.py or My\ Notes.md", ["src/tax.py", "C:/shop/a.py", "My Notes.md"]),
        ("Read `docs/Größe 2.md`", ["docs/Größe 2.md", "docs/Größe", "2.md"]),
        ("税率在src/tax.py里。", ["税率在src/tax.py里", "src/tax.py"]),
        ("https://example.com/a.py, git@example.com:a/b.git, 3.11, v1.2.3, 1/2 and the end.", []),
    ],
)
def test_paths(text, paths):
    assert named(text, "path") == paths


@pytest.mark.parametrize(
    ("text", "commands"),
    [
        ("Deploy with make ship.", [("ship", "")]),
        ("`make -j 4 clean build ENV=prod` first", [("clean", ""), ("build", "")]),
        ("make -C docs html, or cd api && make db-up", [("html", "docs"), ("db-up", "api")]),
        ("Try to make release notes short, and make sure of it. cmake build", []),
        ("npm run test:e2e, npm test, yarn lint.", [("test:e2e", ""), ("test", ""), ("lint", "")]),
        ("pnpm --dir web dev; bun run seed", [("dev", "web"), ("seed", "")]),
        ("npm install, yarn add x, bun test, pnpm --filter web build, npm run build -w web", []),
    ],
)
def test_commands(text, commands):
    found = [each for each in references_in(text) if each.kind != "path"]
    assert [(each.name, each.folder) for each in found] == commands
    assert all(text[each.start : each.end] == each.name for each in found)


def test_a_folder_has_its_own_files_targets_and_scripts_only(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    shop = tmp_path / "shop"
    files = {
        "secret.txt": "",
        "shop/src/tax.py": "",
        "shop/Makefile": "include $(wildcard mk/*.mk)\nCC := gcc\n.PHONY: old\nship pack: x\n\techo no: x\nt-%:\n%:\n",
        "shop/mk/db.mk": "migrate::\ndefine X\ninner: x\nendef\n",
        "shop/web/package.json": '{"scripts": {"dev": "vite"}}',
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (shop / "up").symlink_to(tmp_path)
    present = ["./src/tax.py", "src/", f"{shop}/src/tax.py", "~/shop/src", "make pack", "make migrate", "make t-unit"]
    present += ["cd web && npm run dev"]
    absent = ["../secret.txt", "~/secret.txt", "up/secret.txt", "and/or", "make old", "make CC", "make echo"]
    absent += ["make inner", "npm run dev", "make -C .. ship", "a/\0.py"]
    contents = Contents(shop)
    assert [text for text in present + absent if contents.has(references_in(text)[0])] == present


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_makefiles_and_packages_read_as_editors_save_them(tmp_path, save):
    (tmp_path / "Makefile").write_bytes(save("ship \\\n  pack: \n\ttrue\ntest:"))
    (tmp_path / "package.json").write_bytes(save('{"scripts":\n{"dev": "vite"}}'))
    found = map(Contents(tmp_path).has, references_in("`make ship pack test true`, yarn dev"))
    assert list(found) == [True, True, True, False, True]
