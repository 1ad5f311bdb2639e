import shutil
import sys

import pytest

from tests.harness.machine import HERMES_PYTHON, PROGRAM, ROOT, Machine, files_in, write
from tests.harness.model import save
from tests.harness.terminal import Terminal

CONFIG = """\
# My Hermes
model:
  default: "big"   # the good one
  base_url: null
toolsets:
- memory
display:
  bell: off
plugins:
  enabled:
  - other  # keep
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_setup_adds_one_line_can_be_repeated_and_removal_leaves_the_memory(machine, newline):
    config = write(machine.hermes_home / "config.yaml", CONFIG.replace("\n", newline))
    machine.project("shop", "A fact.")
    assert "is now installed" in machine.pools("setup").out
    assert config.read_bytes().decode() == (CONFIG + "  - hermes-pools\n").replace("\n", newline)
    assert "is already installed" in machine.pools("setup").out

    assert "Removed the plugin" in machine.pools("setup", "--remove").out
    assert "is not installed" in machine.pools("setup", "--remove").out
    assert config.read_bytes().decode() == CONFIG.replace("\n", newline)
    assert files_in(machine.hermes_home / "plugins") == {}
    assert machine.texts("shop") == ["A fact."]


@pytest.mark.parametrize(
    "config", ["", "# only a comment\n", "plugins:\n", "plugins: {enabled: null, disabled: [hermes-pools]}\n"]
)
def test_setup_enables_the_plugin_whatever_the_config_has(machine, config):
    path = write(machine.hermes_home / "config.yaml", config)
    machine.pools("setup")
    with machine.profile() as profile:
        assert profile.config["plugins"]["enabled"] == ["hermes-pools"]
        assert not profile.config["plugins"].get("disabled")
    assert ("comment" in path.read_text()) == ("comment" in config)


def test_setup_leaves_someone_elses_folder_alone(machine):
    theirs = write(machine.hermes_home / "plugins/hermes-pools/notes.txt", "mine")
    machine.pools("setup", status=2)
    machine.pools("setup", "--remove", status=2)
    assert theirs.read_text() == "mine"


def test_setup_offers_to_align_the_global_limits(machine):
    config = write(machine.hermes_home / "config.yaml", "memory:\n  global_max_chars: 4000\n")
    assert "doctor --fix" in machine.pools("setup").out
    assert "memory_char_limit" not in config.read_text()
    with Terminal(machine, PROGRAM, "setup") as terminal:
        terminal.answer("[y/N]", "y")
        terminal.answer("[Y/n]", "n")
        terminal.answer("characters? [y/N]", "")
        assert terminal.finish() == 0
    assert "memory_char_limit: 4000" in config.read_text()


def assert_has_the_tab(host):
    installed = host.hermes_home / "plugins/hermes-pools"
    assert files_in(installed / "dashboard/page") == files_in(ROOT / "hermes_pools/dashboard/page")
    assert (installed / "dashboard/manifest.json").exists()
    assert (installed / "README.md").exists()


@pytest.fixture
def source(machine):
    """A git repository with the project's files as they are now."""
    folder = machine.repository("source")
    shutil.copytree(ROOT / "hermes_pools", folder / "hermes_pools", ignore=shutil.ignore_patterns("__pycache__"))
    machine.commit(folder, {name: (ROOT / name).read_bytes() for name in ("pyproject.toml", "README.md", "LICENSE")})
    machine.git(folder, "add", ".")
    machine.git(folder, "commit", "-m", "source")
    return folder


@pytest.mark.parametrize("route", ["wheel", "git URL"])
def test_an_installed_program_sets_up_a_working_plugin(tmp_path, model, source, route):
    host = Machine(tmp_path / "other", model)
    host.configure(plugins={"enabled": []})
    pip, offline = (sys.executable, "-m", "pip", "--no-input"), ("--no-deps", "--no-index", "--no-build-isolation")
    package = f"git+file://{source}"
    if route == "wheel":
        host.run(*pip, "wheel", *offline, "-w", "wheels", source)
        [package] = host.home.glob("wheels/*.whl")
    host.run(*pip, "install", *offline, "--target", "site", package)
    shutil.rmtree(source)
    site = {"PYTHONPATH": str(host.home / "site")}
    assert str(host.home) in host.run(sys.executable, "-c", "import hermes_pools as p; print(p.__file__)", **site).out
    host.run(host.home / "site/bin/hermes-pools", "setup", **site)

    host.chat(host.folder("shop", marker=""), save("A fact."))
    assert host.texts("shop") == ["A fact."]
    assert_has_the_tab(host)


def test_hermes_own_installer_needs_nothing_else(tmp_path, model, source):
    host = Machine(tmp_path / "other", model)
    host.configure(plugins={"enabled": []})
    if "validate" in host.hermes("plugins", "--help").out:
        pytest.skip("this Hermes' installer needs the internet")
    host.hermes("plugins", "install", f"file://{source}#hermes_pools", "--enable")
    shop = host.repository("shop")
    host.hermes("pools", "init", cwd=shop)
    host.chat(shop, save("A fact."))

    assert "A fact." in host.hermes("pools", "show", cwd=shop).out
    assert "hermes pools init" in host.hermes("pools", "add", "x", status=2).err
    host.hermes("pools", "remove", "absent", cwd=shop, status=1)
    assert "pip install jsonschema" in host.hermes("pools", "validate", status=2).err
    assert "pip install tomli-w" in host.hermes("pools", "bridge", "init", cwd=shop, status=2).err
    assert "pip install 'mcp" in host.hermes("pools", "connect", "claude", status=2).err
    assert not (host.home / ".claude.json").exists()
    assert "already installed" in host.hermes("pools", "setup").out
    assert_has_the_tab(host)


# Most users have Hermes as a checkout. Installed from a wheel, its validator takes every library for a part of Hermes.
AS_A_CHECKOUT = """
import importlib.metadata, os, pathlib, shutil, hermes_cli
site = pathlib.Path(hermes_cli.__file__).parents[1]
[name] = set(importlib.metadata.packages_distributions()["hermes_cli"])
own = {file.parts[0] for file in importlib.metadata.files(name)} - {"..", "__pycache__", "hermes_cli"}
shutil.copytree(site / "hermes_cli", "checkout/hermes_cli")
for each in own:
    os.symlink(site / each, f"checkout/{each}")
"""


def test_hermes_validator_accepts_the_plugin_without_a_warning(host):
    if "validate" not in host.hermes("plugins", "--help").out:
        pytest.skip("this Hermes has no `plugins validate`")
    host.run(HERMES_PYTHON, "-c", AS_A_CHECKOUT)
    folder = host.hermes_home / "plugins/hermes-pools"
    said = host.hermes("plugins", "validate", folder, PYTHONPATH=str(host.home / "checkout")).text
    assert "Validation passed" in said
    assert "security scan — safe" in said
    assert "spec '>=0.17' parses" in said
    assert "⚠" not in said
