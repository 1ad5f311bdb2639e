"""Where Hermes is installed: its program, its profiles and its source. Nothing here imports it."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from .errors import IS_PLUGIN_FOLDER, SUGGESTED_PROFILE, PoolsError
from .files import file_names, read_bytes, read_text
from .paths import expand
from .shell_scripts import commands_in
from .shells import to_paste
from .state_files import root_and_name
from .strings import excerpt

_LONGEST_LAUNCHER = 64 * 1024


def hermes_program() -> str | None:
    from shutil import which

    if "hermes_cli.main" in sys.modules and Path(sys.argv[0]).stem == "hermes":
        return os.path.abspath(sys.argv[0])
    found = which("hermes") or which("hermes", path=os.path.dirname(sys.executable))
    return found and os.path.abspath(found)


def required_program() -> str:
    if program := hermes_program():
        return program
    raise PoolsError("There is no `hermes` program on the PATH. Install Hermes Agent, or add its folder to PATH.")


def has_named_profiles(home: Path) -> bool:
    return bool(file_names(root_and_name(home)[0] / "profiles", ""))


def _home_in_environment() -> Path | None:
    typed = os.environ.get("HERMES_HOME", "").strip()
    return Path(os.path.abspath(expand(typed))) if typed else None


def _root() -> Path:
    """The default profile's home."""
    if chosen := _home_in_environment():
        return root_and_name(chosen)[0]
    suffix = os.environ.get("HERMES_DATA_DIR_SUFFIX", "")
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local") / f"hermes{suffix}"
    return Path.home() / f".hermes{suffix}"


def _active_profile(root: Path) -> str:
    """The one that `hermes profile use` has chosen."""
    return (read_text(root / "active_profile") or "").strip().lower() or "default"


def find_home(profile: str | None) -> Path:
    """The home that `hermes` would use with the same flags and environment."""
    root, chosen = _root(), _home_in_environment()
    if profile is None and chosen and chosen != root:
        return chosen
    name = (profile or _active_profile(root)).strip().lower() or "default"
    if name == "default":
        return root
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", name) or not (root / "profiles" / name).is_dir():
        raise PoolsError(f'There is no Hermes profile "{excerpt(name)}". See them with: hermes profile list')
    return root / "profiles" / name


def suggest_commands_for(home: Path) -> None:
    """Let the commands in this task's messages name the home's profile, unless it is the default one and active."""
    root, name = root_and_name(home)
    with suppress(PoolsError):
        if name == _active_profile(root) == "default":
            name = ""
    SUGGESTED_PROFILE.set(name)


def profile_flags(home: Path) -> list[str]:
    """Together with `environment_for`, these make `hermes` use this home, whichever profile is active."""
    return ["-p", root_and_name(home)[1]]


def own_command(home: Path) -> list[str]:
    """The command with which another program starts hermes-pools for this home.

    An environment's Python keeps its path through an upgrade. -P keeps a project's files from being imported.
    """
    if not IS_PLUGIN_FOLDER:
        return [os.path.abspath(sys.executable), "-P", "-m", "hermes_pools", *profile_flags(home)]
    return [required_program(), *profile_flags(home), "pools"]


def environment_for(home: Path) -> dict[str, str]:
    """The environment in which to start `hermes` for this home."""
    return {**os.environ, "HERMES_HOME": str(home)}


def _paths_in_launcher(program: Path) -> Iterator[Path]:
    """The paths that a shell script names. Hermes' installers write one that starts its Python or another script."""
    with suppress(PoolsError, ValueError):
        script = os.fsdecode(read_bytes(program, _LONGEST_LAUNCHER) or b"")
        if not script.startswith(("#!", "@echo")):
            return
        for command in commands_in(script):
            for word in command.words:
                named = [word, *re.findall(r"'([^'\n]+)'", word)]  # A word may be a program in Python, with paths.
                yield from (Path(path) for path in map(expand, named) if os.path.isabs(path) and "\n" not in path)


def _installations() -> Iterator[Path]:
    """The folders that may be a checkout of Hermes or its Python environment, the likeliest first."""
    if program := hermes_program():
        real = Path(os.path.realpath(program))
        for path in (real, *_paths_in_launcher(real)):
            yield from [path, *path.parents][:4]  # As from CHECKOUT/venv/bin/hermes.
    yield _root() / "hermes-agent"
    yield Path("/usr/local/lib/hermes-agent")


def _source_folders() -> Iterator[Path]:
    yield from (Path(folder) for folder in sys.path if os.path.isabs(folder))
    for folder in _installations():
        yield folder
        yield from folder.glob("lib/python3*/site-packages")
        yield folder / "Lib" / "site-packages"


def source_folder() -> Path | None:
    """The folder that Hermes is imported from, also where it has a Python environment of its own."""
    for folder in _source_folders():
        if os.path.isfile(folder / "hermes_constants.py"):
            return folder
    return None


def source_file(module: str) -> Path | None:
    """The file of one of Hermes' modules."""
    folder = source_folder()
    if folder is None:
        return None
    path = folder / f"{module.replace('.', '/')}.py"
    return path if os.path.isfile(path) else None


def missing_library(requirement: str) -> PoolsError:
    """The error for a library that this Python lacks, with the command that suits how we were installed."""
    from shutil import which

    has_pip = any(os.path.isdir(os.path.join(folder, "pip")) for folder in sys.path)
    if IS_PLUGIN_FOLDER and source_file("pm.plugin_declarations"):
        # This Hermes installs what plugin.yaml declares. It may replace its environment, with all that pip put there.
        remedy = ["hermes", "pm", "repair"]
    elif has_pip or not which("uv"):
        remedy = [sys.executable, "-m", "pip", "install", requirement]
    else:
        remedy = ["uv", "pip", "install", "--python", sys.executable, requirement]
    other = "\nOr install the hermes-pools program as its README shows, and run that." if IS_PLUGIN_FOLDER else ""
    return PoolsError(f"This needs the Python package {requirement}. To install it, run: {to_paste(remedy)}{other}")
