"""What holds for the project as a whole: its layers, its generated files, its examples and its links."""

import argparse
import ast
import json
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import distributions

import jsonschema
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from ruamel.yaml import YAML

import hermes_pools
from scripts import generate
from tests.harness.machine import HERMES_PYTHON, PROGRAM, ROOT, write

PACKAGE = ROOT / "hermes_pools"
LIBRARIES = {
    "pydantic",
    "pydantic_core",  # A part of pydantic, which pins it.
    "pathspec",
    "ruamel",
    "rich",
    "jsonschema",
    "markdown_it",
    "tomli_w",
    "tomlkit",
    "mcp",
    "anyio",
    "fastapi",
}


def test_every_import_is_relative_or_of_a_declared_library():
    """Hermes loads the package under another name, and its own modules are only ever looked up."""
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
                names = [node.module] if isinstance(node, ast.ImportFrom) else [each.name for each in node.names]
                assert {name.split(".")[0] for name in names} <= sys.stdlib_module_names | LIBRARIES, path


@pytest.mark.parametrize(
    ("module", "line", "contract"),
    [
        ("bridge/git/remote.py", "from ...manage.entries import write", "Imports point one way"),
        ("hermes/surface.py", "from .request import revise_request", "No package has a circle within it"),
    ],
)
def test_the_import_linter_catches_an_import_that_points_up_or_closes_a_circle(tmp_path, module, line, contract):
    shutil.copytree(PACKAGE, tmp_path / "hermes_pools", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    write(tmp_path / "hermes_pools" / module, f"{line}\n")
    result = subprocess.run([PROGRAM.with_name("lint-imports")], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1
    assert f"{contract} BROKEN" in result.stdout


def test_the_schemas_are_those_of_the_models():
    assert {path: path.read_text() for path in (ROOT / "schemas").iterdir()} == generate.schemas()


@pytest.mark.skipif(sys.version_info >= (3, 13), reason="argparse lays its help out differently from 3.13 on")
def test_the_command_reference_is_that_of_the_program():
    assert (ROOT / "docs/commands.md").read_text() == generate.reference()


def test_every_commands_example_parses():
    parser = argparse.ArgumentParser(prog="hermes-pools")
    generate.build(parser)
    for command in generate.commands(parser):
        assert parser.parse_args(shlex.split(command.epilog)[2:]).pools_handler


def test_the_examples_are_valid_and_work(machine):
    examples = {path.name: path for path in (ROOT / "examples").iterdir()}
    results = machine.pools("validate", "--json", *examples.values()).json["files"]
    assert [(result["valid"], result["notes"]) for result in results] == [(True, [])] * 4
    write(machine.hermes_home / "config.yaml", examples["config.yaml"].read_bytes())
    write(machine.memories / "projects/shop.json", examples["shop.json"].read_bytes())
    shop = machine.folder("code/shop-api", marker=examples[".hermes-project"].read_bytes())
    assert "PROJECT MEMORY: shop [2% -- 85/4,000 chars]" in machine.pools("status", cwd=shop).out


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        ("marker", {"name": ["x"]}),
        ("pool", {"entries": [{"id": "no text"}]}),
        ("settings", {"memory": {"project_max_chars": 0}}),
        ("bridges", {"bridge": [{"repository": "/x", "branch": "main", "pools": ["everything"]}]}),
    ],
)
def test_the_schemas_reject_what_the_models_reject(kind, data):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(data, json.loads((ROOT / f"schemas/{kind}.schema.json").read_text()))


def test_the_version_is_the_same_everywhere():
    assert f"\nversion: {hermes_pools.__version__}\n" in (PACKAGE / "plugin.yaml").read_text()
    assert json.loads((PACKAGE / "dashboard/manifest.json").read_text())["version"] == hermes_pools.__version__
    assert f"\n## {hermes_pools.__version__}\n" in (ROOT / "CHANGELOG.md").read_text()


def test_every_link_in_the_manual_leads_somewhere():
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").rglob("*.md")]:
        for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), (page, target)
            if anchor:
                titles = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles], anchor


@pytest.mark.parametrize(("group", "flag"), [([], "--commands"), (["bridge"], "--help")])
def test_help_lists_every_command_once_under_a_task(machine, group, flag):
    parser = argparse.ArgumentParser(prog="hermes-pools")
    generate.build(parser)
    names = [each.prog.split()[-1] for each in generate.commands(parser) if each.prog.split()[1:-1] == group][
        not group :
    ]
    listed = re.findall(r"^  ([a-z]+)  +(\S+)", machine.pools(*group, flag).out, re.MULTILINE)
    assert sorted(name for name, summary in listed if summary != "None") == sorted(names)
    assert len(listed) == len(names)


def test_the_manifest_declares_the_libraries_of_the_package():
    declared = YAML(typ="safe").load(PACKAGE / "plugin.yaml")["python_dependencies"]
    assert declared == tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]


def test_nothing_writes_to_sys_modules():
    """Hermes' catalog takes that for an override of its core."""
    for path in PACKAGE.rglob("*.py"):
        assert not re.search(r"sys\.modules(\[.*\] *=[^=]|\.(?!get\())", path.read_text()), path


def test_our_ranges_admit_the_versions_that_hermes_pins():
    folders = list(map(str, HERMES_PYTHON.parents[1].glob("lib/*/site-packages")))
    pins = [
        Requirement(line) for each in distributions(path=folders) if "hermes" in each.name for line in each.requires
    ]
    ours = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    ranges = {canonicalize_name(each.name): each.specifier for each in ours}
    pinned = [
        (name, each.version)
        for pin in pins
        if (name := canonicalize_name(pin.name)) in ranges
        for each in pin.specifier
        if each.operator == "=="
    ]
    assert "mcp" in dict(pinned)
    assert [(name, version) for name, version in pinned if version not in ranges[name]] == []


def test_every_source_file_that_the_architecture_names_exists():
    named = set(re.findall(r"`([a-z_/]+\.py)`", (ROOT / "docs/architecture.md").read_text()))
    assert len(named) > 20
    assert [name for name in named if not any(PACKAGE.rglob(name))] == []
