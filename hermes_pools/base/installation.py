"""Where Hermes is installed: its program, its profiles and its source. Nothing here imports it."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from .errors import PROGRAM, PoolsError
from .files import file_names, read_text
from .paths import expand
from .text import excerpt

_PACKAGE = "hermes_agent"


def module_names(name: str) -> list[str]:
    """What one of Hermes' modules may be called, the likelier first. A later Hermes may have all in one package."""
    names = [name, f"{_PACKAGE}.{name}"]
    return names[::-1] if f"{_PACKAGE}.hermes_constants" in sys.modules else names


def is_loaded(module: str) -> bool:
    """Whether this process has imported one of Hermes' modules."""
    return any(name in sys.modules for name in module_names(module))


def hermes_program() -> str | None:
    from shutil import which

    if is_loaded("hermes_cli.main") and Path(sys.argv[0]).stem == "hermes":
        return os.path.abspath(sys.argv[0])
    found = which("hermes") or which("hermes", path=os.path.dirname(sys.executable))
    return found and os.path.abspath(found)


def required_program() -> str:
    if program := hermes_program():
        return program
    raise PoolsError("There is no `hermes` program on the PATH. Install Hermes Agent, or add its folder to PATH.")


def root_and_name(home: Path) -> tuple[Path, str]:
    """The default profile's home, which holds the named ones, and this home's profile."""
    return (home.parent.parent, home.name) if home.parent.name == "profiles" else (home, "default")


def has_named_profiles(home: Path) -> bool:
    return bool(file_names(root_and_name(home)[0] / "profiles", ""))


def _root() -> Path:
    if chosen := os.environ.get("HERMES_HOME", "").strip():
        return root_and_name(Path(os.path.abspath(expand(chosen))))[0]
    suffix = os.environ.get("HERMES_DATA_DIR_SUFFIX", "")
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local") / f"hermes{suffix}"
    return Path.home() / f".hermes{suffix}"


def find_home(profile: str | None) -> Path:
    """The home that `hermes` would use with the same flags and environment."""
    root = _root()
    chosen = Path(os.path.abspath(expand(os.environ.get("HERMES_HOME", "").strip() or str(root))))
    if profile is None and chosen != root:
        return chosen
    name = (profile or read_text(root / "active_profile") or "").strip().lower() or "default"
    if name == "default":
        return root
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", name) or not (root / "profiles" / name).is_dir():
        raise PoolsError(f'There is no Hermes profile "{excerpt(name)}". See them with: hermes profile list')
    return root / "profiles" / name


def profile_flags(home: Path) -> list[str]:
    """With `environment_for`, these make `hermes` use this home, whichever profile is the sticky one."""
    return ["-p", root_and_name(home)[1]]


def own_command(home: Path) -> list[str]:
    """How another program starts this one for a home.

    An environment's Python keeps its path through an upgrade. -P keeps a project's files from being imported.
    """
    if PROGRAM == "hermes-pools":
        return [os.path.abspath(sys.executable), "-P", "-m", "hermes_pools", *profile_flags(home)]
    return [required_program(), *profile_flags(home), "pools"]


def environment_for(home: Path) -> dict[str, str]:
    """The environment in which to start `hermes` for this home."""
    return {**os.environ, "HERMES_HOME": str(home)}


def source_folders() -> Iterator[Path]:
    """Where a Hermes that has its own environment may keep its modules."""
    if program := hermes_program():
        environment = Path(os.path.realpath(program)).parent.parent
        yield from environment.glob("lib/python3*/site-packages")
        yield environment / "Lib" / "site-packages"
        if (environment / "pyvenv.cfg").exists():
            yield environment.parent
    yield _root() / "hermes-agent"
